import itertools
from types import SimpleNamespace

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
def steady_clock(monkeypatch):
    """Each pass of Play's body takes 2.5 ms, whatever the machine's speed."""
    clock = itertools.count(step=0.0025)
    monkeypatch.setattr(live, "time", SimpleNamespace(perf_counter=lambda: next(clock)))


@pytest.fixture
def scene():
    """An empty file. Reading factory settings instead would disable the extension."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy.context.scene


@pytest.fixture(scope="session")
def studio(tmp_path_factory):
    """A folder of capture."""
    from support.studio import write_studio  # Only now are its assertions rewritten.

    return write_studio(tmp_path_factory.mktemp("studio"))
