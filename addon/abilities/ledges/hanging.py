"""A hanging body: it swings as it catches the lip, and a shimmy goes hand over hand."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ...animation.body import Body
from ...animation.solve.contacts import LimbContact
from ...animation.sources.playing import Playing, holds_along
from ...animation.sources.shapes import Shape, key_poses
from ...core.vectors import eased
from .grips import HANGING, HOOK, WALL_FEET, from_lip, ledge_of, on_lip, on_wall, reaching

POSES = key_poses(__file__)
SHIMMY, LIFT = 0.8, 0.012
"""How far each hand goes at a time, in arm lengths, and how high, in metres."""
ROCKING, PULL = (-7.0, 0.05), 0.025
"""In a shimmy: degrees of roll and leg lengths aside, and leg lengths up."""
FEET_ON = (0.2, 0.3)
"""Seconds after a grab, at which the left foot and the right find the wall."""


def pose(body: Body, playing: Playing) -> Shape:
    catch, hang = (POSES[name].at(playing.time) for name in ("catch", "hang"))
    shape = from_lip(body, playing, catch.towards(hang, eased(playing.time - 1)), HANGING)
    # In a shimmy the weight goes under the hand that holds, and the body pulls up for each reach.
    ledge, sample, first = ledge_of(playing), playing.sample, playing.first
    x, y, _ = np.subtract(sample.position, first.position) - sample.ridden + first.ridden
    angle = math.tau * (x * ledge.normal[1] - y * ledge.normal[0]) / (SHIMMY * body.arm)
    weight = eased(2 * sample.pace / (sample.trace.settings.shimmy_speed or 1)) * eased(
        playing.time
    )
    shape.roll, shape.aside = (each * weight * math.sin(angle) for each in ROCKING)
    shape.rise += PULL * weight * (1 - math.cos(2 * angle))
    return reaching(body, playing, shape) if playing.time < 0 else shape


def contacts(body: Body, moments: Sequence[Playing]) -> Iterator[LimbContact]:
    moments = [each for each in moments if each.time >= 0]
    lips = np.array([ledge_of(each).lip - each.sample.ridden for each in moments])
    normals = np.array([ledge_of(each).normal for each in moments])
    is_moving = np.array([any(each.sample.state.wish_direction) for each in moments])
    first, is_moving[0] = moments[0]._replace(sample=moments[0].first), True
    moves = np.diff(lips, axis=0, prepend=[ledge_of(first).lip - first.sample.ridden])
    distances = np.cumsum((moves[:, 0] * normals[:, 1] - moves[:, 1] * normals[:, 0]) * is_moving)
    for limb in range(4):
        for held, anchor in holds_along(moments, distances / (SHIMMY * body.arm), limb in (1, 2)):
            if limb >= 2:
                yield on_lip(body, limb, held, anchor)._replace(pitch=HOOK, lift=LIFT)
            else:
                found = [each for each in held if each.time > FEET_ON[limb]]
                yield from on_wall(body, limb, found, anchor, WALL_FEET[limb])
