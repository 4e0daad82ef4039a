"""Random notes on random play. `scripts/notes_trial.py` gives many more."""

import numpy as np
import pytest

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.scene.level import level_files
from support import levels, notes
from support.random_play import random_level
from support.scenes import ASSETS, REAL_LEVELS, needs_assets

pytestmark = pytest.mark.slow


def check_notes(world, starts, count):
    done = [(note, notes.directed(*note)) for note in notes.notes_on(world, starts, count, seed=3)]
    faults = [notes.faults(*note, *result) for note, result in done if result]
    assert (len(faults) > count / 2, [each for each in faults if each]) == (True, [])


def test_in_a_cluttered_room():
    check_notes(levels.world_of(random_level(np.random.default_rng(4))), [(0, 0, 5.5)], 6)


@needs_assets
@pytest.mark.parametrize("name", ["gdquest_playground.glb", "recast_undulating.obj"])
def test_in_a_real_level(scene, name):
    level_files.open_level(ASSETS / "levels" / name)
    check_notes(api.load_world(), REAL_LEVELS[name], 8)
