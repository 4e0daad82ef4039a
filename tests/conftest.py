import bpy
import pytest

pytest.register_assert_rewrite("support")


@pytest.fixture
def scene():
    """An empty file. Reading factory settings instead would disable the extension."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy.context.scene
