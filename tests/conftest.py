import bpy
import pytest

from bl_ext.user_default.traverse.addon.animation import live
from bl_ext.user_default.traverse.addon.scene.profile import user_folder
from bl_ext.user_default.traverse.addon.scene.takes import recovery

pytest.register_assert_rewrite("support")
pytest_plugins = ["support.selection"]


@pytest.fixture(autouse=True)
def _no_play_to_recover():
    """A test that cuts a play off leaves its journal in the profile, which all tests share."""
    for journal in user_folder(recovery.FOLDER).glob("*"):
        journal.unlink()


@pytest.fixture
def unhurried(monkeypatch):
    """So that the body that Play shows does not depend on the machine's speed."""
    for name in ("BUDGET", "HURRIED"):
        monkeypatch.setattr(live, name, float("inf"))


@pytest.fixture
def scene():
    """An empty file. Reading factory settings instead would disable the extension."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy.context.scene
