"""An end of a take that is on the run goes along with a beat that is too near to come back from."""

import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from support import levels
from support.runs import EAST, IDLE
from support.scenes import add_floor, add_mesh, add_take, key_linear, world_path
from support.shots import take_from
from support.takes import beat, check_kept, index_of

OFFSET = 0.5, -0.7, 0
JUMP = (1.17, EAST), (0.2, EAST, "jump"), (0.97, EAST)
"""It lands 0.4 s before its end."""


@pytest.fixture
def root(scene):
    add_floor()
    return api.add_character()


def dragged(take, kind):
    return api.direct(
        take, index_of(take, kind), position=np.add(beat(take, kind).position, OFFSET)
    )


def moved_by(old, new, index):
    return np.subtract(new.beats[index].position, old.beats[index].position)


@pytest.mark.parametrize("seconds", [0.5, 2])
def test_the_end_goes_with_a_landing_and_neither_take_swerves(root, seconds):
    api.bake(root, take := add_take(root, *JUMP))
    api.bake(root, take_from(root, 57, (seconds, EAST)))
    api.bake(root, new := dragged(take, "land"))
    assert moved_by(take, new, -1) == approx(OFFSET, abs=0.05)
    assert "The end on frame 57 moved with it" in new.item.note
    check_kept(take, new, but=[2, 3], shift=lambda _: 0)
    x, y, _ = np.diff(world_path(root, range(45, 57 + int(24 * seconds))), axis=0).T * 24
    # The jump itself goes 0.7 m aside in 3.5 m, which is 11 degrees.
    assert np.degrees(np.abs(np.arctan2(y, x))).max() < 12
    assert np.hypot(x, y).min() > 3.5


@pytest.mark.parametrize("case", ["room", "at rest", "pinned"])
def test_an_end_that_has_room_or_that_was_chosen_stays(root, case):
    take = add_take(root, *JUMP, *{"room": [(1, EAST)], "at rest": [(0.2, IDLE)]}.get(case, []))
    if case == "pinned":
        take = api.direct(take, -1, frame=58)
    check_kept(take, dragged(take, "land"), but=[2])


def test_an_end_does_not_go_over_an_edge(scene):
    add_mesh(
        "Floor", levels.join(levels.box(-9, 20, -0.2, 9, -1, 0), levels.box(-9, 8.8, -9, 0, -1, 0))
    )
    take = add_take(api.add_character(), *JUMP)
    check_kept(take, dragged(take, "land"), but=[2])


def test_a_start_that_was_trimmed_goes_with_a_take_off(root):
    take = add_take(root, *JUMP, (2, EAST))
    api.trim_take(take, 20, 100)
    new = dragged(take, "jump")
    assert moved_by(take, new, 0) == approx(OFFSET, abs=0.01)
    assert "The start on frame 20 moved with it" in new.item.note
    check_kept(take, new, but=[0, 1])


@pytest.mark.parametrize("before", ["take", "keys"])
def test_a_start_that_something_leads_up_to_stays(root, before):
    if before == "take":
        api.bake(root, add_take(root, (1, EAST)))
    else:
        key_linear(root, "location", {1: (0, 0, 0), 25: (4, 0, 0)})
    take = take_from(root, 25, (0.4, EAST), (0.1, EAST, "jump"), (2, EAST))
    check_kept(take, dragged(take, "jump"), but=[1])
