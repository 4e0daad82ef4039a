"""Random notes on random play. `scripts/notes_trial.py` gives many more."""

from contextlib import suppress

import numpy as np
import pytest

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.scene.level import level_files
from support import levels, notes
from support.random_play import random_level
from support.scenes import ASSETS, REAL_LEVELS, add_mesh, needs_assets
from support.takes import check_kept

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


def test_frames_heights_and_holds_keep_every_move(scene):
    rng = np.random.default_rng(5)
    add_mesh("Room", random_level(np.random.default_rng(4)))
    take = api.add_take(
        api.add_character(), notes.played_take(api.load_world(), (0, 0, 5.5), rng, 8)
    )
    jumps = [index for index, beat in enumerate(take.beats) if beat.type == "jump"]
    accepted = 0
    for index in rng.choice(jumps, 3).tolist():
        frame, height = take.beats[index].frame + rng.integers(2, 20), rng.uniform(1.45, 1.7)
        with suppress(api.TraverseError):
            check_kept(take, new := api.direct(take, index, frame=frame))
            assert min(abs(beat.frame - frame) for beat in new.beats if beat.type == "jump") <= 0.5
            check_kept(take, api.pause(take, take.beats[index].frame - 3, 12))
            accepted += 1
            check_kept(take, api.direct(take, index, height=height))
    assert accepted >= 2
