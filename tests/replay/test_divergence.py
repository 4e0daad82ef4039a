"""The cause that is given for a change of path is one that the two runs show."""

import numpy as np
import pytest

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.collision.world import World
from bl_ext.user_default.traverse.addon.replay.divergence import divergence
from support.levels import box, piece, ramp
from support.runs import EAST

NEAR = {"Near": box(-9, 1, -9, 9, -1, 0)}
FAR = {"Far": box(2.5, 99, -9, 9, -1, 0)}
FLOOR = {"Floor": box(-9, 99, -9, 9, -1, 0)}
RAMP = {"Ramp": ramp([(2, 0), (9, 2)])}
RAIL = {"Rail": box(0, 2.8, 0.3, 1, 0, 9)}
CUBE = {"Cube": box(3, 5, -1, 1, 0, 1.5)}


def run(parts, *hold, **settings):
    world = World([piece(np.array(triangles), name) for name, triangles in parts.items()])
    character = api.Character(world, (0, 0, 0), settings)
    for tick in range(120):
        character.tick(EAST, hold if tick > 15 else ())
    return character.trace


@pytest.mark.parametrize(
    ("before", "after", "hold", "cause"),
    [
        (NEAR, NEAR | FAR, "jump", 'it now lands on "Far"'),
        (NEAR | FAR, NEAR, "jump", 'it no longer lands on "Far"'),
        (FLOOR, NEAR, "sprint", 'it no longer stands on "Floor"'),
        (FLOOR | RAMP, FLOOR, "sprint", 'it now stands on "Floor", not "Ramp"'),
        (FLOOR | RAIL | CUBE, FLOOR | RAIL, "climb", 'it no longer climbs "Cube"'),
        (FLOOR, FLOOR | CUBE, "sprint", '"Cube" is in the way'),
        (FLOOR | CUBE, FLOOR, "sprint", 'it no longer meets "Cube"'),
        (FLOOR, FLOOR | CUBE, "climb", 'it now climbs "Cube"'),
        (FLOOR | CUBE, FLOOR, "climb", 'it no longer climbs "Cube"'),
        (FLOOR | CUBE, FLOOR | {"Cube": box(3, 5, -1, 1, 0, 2)}, "climb", '"Cube" has moved or'),
    ],
)
def test_the_cause(before, after, hold, cause):
    assert divergence(run(before, hold), run(after, hold)).cause.startswith(cause)


def test_a_changed_setting_does_not_hide_a_changed_level():
    found = divergence(run(FLOOR), run(NEAR, crouch_speed=1))
    assert found.cause == 'it no longer stands on "Floor", and Crouch Speed changed'
