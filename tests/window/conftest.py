import os
import shutil
from pathlib import Path

import pytest

from support.window import Window

STAGE = f"""
import sys
sys.path += {[str(Path(module).parents[1]) for module in (__file__, pytest.__file__)]}
from support import levels, scenes
bpy.data.batch_remove(list(bpy.data.objects))
scenes.add_floor()
space.overlay.show_floor = space.show_gizmo = space.shading.show_object_outline = False
bpy.ops.traverse.add_character()
root = bpy.context.view_layer.objects.active
root.rotation_euler.z = 3.14159265 / 2
"""


@pytest.fixture(scope="module")
def blender_window(tmp_path_factory):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        # CI is the one place where nobody would read that they did not run.
        (pytest.fail if os.environ.get("CI") else pytest.skip)("that need Xvfb and xdotool")
    window = Window(tmp_path_factory.mktemp("window"))
    yield window
    window.close()


@pytest.fixture
def window(blender_window):
    """A floor, and a character that faces +X."""
    window = blender_window
    if window.blender.poll() is not None:
        window.start_blender()
    window.do("bpy.ops.wm.read_homefile(use_factory_startup=True)")
    window.do(STAGE)
    window.new_output()
    yield window
    window.up("w", "a", "s", "d", "c", "space")
    assert "Traceback" not in window.new_output()
