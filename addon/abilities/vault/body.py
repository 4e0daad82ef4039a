"""A vaulting body: one hand on the top, and both legs swung over on the other side."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...animation.body import Body
from ...animation.solve.contacts import LimbContact
from ...animation.sources.playing import Playing
from ...animation.sources.shapes import Shape, key_poses
from ...core.vectors import UP, Vec3, along, between, dot, unit
from ...kinematics.climb_path import Ledge

POSES = key_poses(__file__)
HAND_IN, HAND_OUT = 0.15, 0.42
"""In leg lengths: the furthest onto the top that the hand goes, and how far to the side."""
HAND_ON = (-0.6, 0.2)
"""In leg lengths, by which the body is past the hand as that lands and leaves."""
COMING_DOWN = 0.2
"""In seconds. The capsule stays up until it is clear, and the body takes this long to rejoin it."""


def _fence(playing: Playing) -> Ledge:
    return playing.sample.state.ledge or playing.last.state.ledge or Ledge()


def _past(playing: Playing, point: Vec3) -> float:
    fence = _fence(playing)
    return dot(between(point, playing.sample.position), unit(between(fence.lip, fence.rest)))


def pose(body: Body, playing: Playing) -> Shape:
    fence = _fence(playing)
    before, after = _past(playing, fence.lip), _past(playing, fence.rest)
    place = before / body.leg if before < 0 else before / (before - after or 1)
    shape = POSES["vault"].at(1 + after / body.leg if after > 0 else place)
    # It goes over the top as low as it can, however far the capsule has risen by then.
    lift = (fence.lip[2] - playing.sample.position[2]) / body.leg
    return replace(
        shape, rise=shape.rise + lift * float(np.interp(place, (-1, -0.3, 0.5, 1), (0, 1, 1, 0)))
    )


def contacts(body: Body, moments: Sequence[Playing]) -> Iterator[LimbContact]:
    first = moments[0]._replace(sample=moments[0].first)
    fence = _fence(first)
    x, y = unit(between(fence.lip, fence.rest))
    depth = max(0.0, math.dist(fence.lip[:2], fence.rest[:2]) - first.sample.trace.settings.radius)
    inside = max(depth / 2, depth - HAND_IN * body.leg)
    spot = along(along(fence.lip, (x, y), inside), (-y, x), HAND_OUT * body.leg)
    pasts = ((each, (_past(each, _fence(each).lip) - inside) / body.leg) for each in moments)
    if held := [each.sample.time for each, past in pasts if HAND_ON[0] <= past <= HAND_ON[1]]:
        fingers = (x - y / 2, y + x / 2, 0.0)
        yield LimbContact(
            "left_hand",
            held[0],
            held[-1],
            spot,
            UP,
            fingers,
            0.0,
            fence.mover,
            first.sample.tick_time,
        )
