"""A vaulting body: one hand on the top, and both legs swung over on the other side."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...animation.body import Body
from ...animation.solve.contacts import LimbContact
from ...animation.sources.playing import Playing
from ...animation.sources.shapes import Shape, key_poses
from ...core.vectors import UP, Vec3, along, between, dot, eased, unit
from ...kinematics.climb_path import Ledge

POSES = key_poses(__file__)
HAND_IN, HAND_OUT = 0.15, 0.42
"""In leg lengths: the furthest onto the top that the hand goes, and how far to the side."""
HAND_ON = (-0.68, 0.25)
"""In leg lengths, by which the body is past the hand as that lands and leaves."""
LOW = (-1, -0.3, 0.5, 1), (0, 1, 1, 0)
"""Places in the key poses, and how far the body's height is from the top's at each."""
APPROACH, COMING_DOWN = 0.14, 0.36
"""In seconds: the least that the body takes to gather, and the most to rejoin the capsule."""


def _fence(playing: Playing) -> Ledge:
    return playing.sample.state.ledge or playing.last.state.ledge or Ledge()


def _past(playing: Playing, point: Vec3) -> float:
    fence = _fence(playing)
    return dot(between(point, playing.sample.position), unit(between(fence.lip, fence.rest)))


def pose(body: Body, playing: Playing) -> Shape:
    fence, sample = _fence(playing), playing.sample
    before, after = _past(playing, fence.lip), _past(playing, fence.rest)
    if (since := playing.time - playing.duration) > 0:
        # The capsule is still up. The body stays lower, and the two come down together.
        falling = min(sample.flight.end - sample.flight.start, COMING_DOWN) if sample.flight else 0
        shape = POSES["vault"].at(1 + since / COMING_DOWN)
        shape = shape.towards(shape.led_by(playing.lead), eased(2 * since / COMING_DOWN))
        return replace(shape, rise=shape.rise * (1 - min(since / max(falling, since), 1) ** 2))
    approach = max(body.leg, APPROACH * sample.pace)
    place = before / approach if before < 0 else before / (before - after or 1)
    shape = POSES["vault"].at(min(place, 1))
    # It goes over the top as low as it can, however far the capsule has risen by then.
    lift = (fence.lip[2] - sample.position[2]) / body.leg
    return replace(shape, rise=shape.rise + lift * float(np.interp(place, *LOW)))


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
