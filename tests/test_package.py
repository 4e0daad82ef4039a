"""What is installed, and what it leaves behind."""

import ast
from pathlib import Path

import bpy
import demo
import pytest

from bl_ext.user_default import traverse
from bl_ext.user_default.traverse.operators import manual
from support.scenes import add_floor, blender

CYCLES = """
import addon_utils, bpy
NAME = "bl_ext.user_default.traverse"

def marks():
    handlers = [getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)]
    keymaps = bpy.context.window_manager.keyconfigs.addon.keymaps
    return (
        sum(len(each) for each in handlers if isinstance(each, list)),
        sum("traverse" in item.idname for keymap in keymaps for item in keymap.keymap_items),
        sum(name.startswith("TRAVERSE") for name in dir(bpy.types)),
        sum("traverse" in kind.bl_rna.properties for kind in (bpy.types.Object, bpy.types.Scene)),
    )

first = marks()
addon_utils.disable(NAME, default_set=True)
off = marks()
for _ in range(50):
    addon_utils.enable(NAME, default_set=True)
    assert marks() == first, (marks(), first)
    addon_utils.disable(NAME, default_set=True)
    assert marks() == off, (marks(), off)
print("left", off[1:], "of", min(first) > 0)
"""


def test_the_package_holds_only_what_runs_and_its_manual():
    folder = Path(traverse.__file__).parent
    files = [p for p in folder.rglob("*") if p.is_file() and "__pycache__" not in p.parts]
    assert {
        path.name
        for path in files
        if not path.with_suffix(".py").exists() and "docs" not in path.parts
    } == {
        "LICENSE",
        "blender_manifest.toml",
        "demo_route.json",
    }
    assert {p.relative_to(folder).parts[0] for p in files if p.suffix == ".py"} == {
        "__init__.py",
        "addon",
        "operators",
        "panels",
    }
    assert (manual.MANUAL / "tutorial.md").is_file()


@pytest.mark.slow
def test_enabling_and_disabling_leaves_nothing_behind():
    done = blender("--background", "--python-expr", CYCLES)
    assert "left (0, 0, 0) of True" in done.stdout, done.stdout + done.stderr


@pytest.mark.slow
def test_a_level_s_scripts_run_only_if_blender_is_told_to_allow_them(scene, tmp_path):
    add_floor()
    script = bpy.data.texts.new("greeting.py")
    script.write(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    script.use_module = True
    level, route = tmp_path / "level.blend", tmp_path / "route.json"
    bpy.ops.wm.save_as_mainfile(filepath=str(level))
    route.write_text('{"steps": []}')
    for options in ([], ["--enable-autoexec"]):
        done = blender(*options, "--command", "traverse", "run", level, route)
        assert done.returncode == 0
        assert (tmp_path / "ran").exists() == bool(options)


@pytest.mark.slow
def test_the_demo_plays_itself_with_no_display(tmp_path, monkeypatch):
    monkeypatch.setenv("BLENDER", bpy.app.binary_path)
    monkeypatch.setattr(demo, "has_display", lambda: False)
    monkeypatch.setattr(demo, "BUILD", tmp_path)
    assert demo.main() == 0
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "demo.blend"))
    assert bpy.data.objects["Runner"].animation_data.action


def test_the_scripts_import_only_what_there_is():
    """They are not run with the tests, so nothing else would notice a name that has moved."""
    scripts = (Path(__file__).parents[1] / "scripts").rglob("*.py")
    for path in (each for each in scripts if each.name != "released_maps.py"):  # It runs in 0.1.0.
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith(
                ("bl_", "support")
            ):
                exec(ast.unparse(node), {})
