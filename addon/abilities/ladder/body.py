"""A body on a ladder: each hand moves with the opposite foot, from rung to rung."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...animation.body import Body
from ...animation.path import MotionSample
from ...animation.solve.contacts import LIMBS, LimbContact
from ...animation.sources.playing import Playing, holds_along
from ...animation.sources.shapes import Shape, key_poses
from ...collision.roles import LADDER
from ...core.vectors import DOWN, UP, Vec3, along
from ...kinematics.climb_path import Ledge

POSES = key_poses(__file__)
PACES, PACE_TIME = (0.6, 0.8), 0.6
"""A limb goes between these leg lengths at a time, and takes about these seconds if it can."""
FOOT, HAND = 0.4, 0.02
"""In leg lengths: a foot's usual height, and a hand's over the shoulder."""
SNAP = 0.2
"""In leg lengths: how far a limb looks for a rung."""
DEPTHS = (0.012, 0.04, 0.07)
"""In metres behind the front of the rails, at which rungs are looked for."""


def pose(_body: Body, playing: Playing) -> Shape:
    held = playing.sample.state.ledge
    shape = POSES["ladder"].at(playing.time)
    return replace(shape, yaw=playing.sample.yaw_towards(held.normal)) if held else shape


def contacts(body: Body, moments: Sequence[Playing]) -> Iterator[LimbContact]:
    heights = np.array([each.sample.position[2] - each.sample.ridden[2] for each in moments])
    first = moments[0].first
    pace = np.clip(first.trace.settings.ladder_speed * PACE_TIME / body.leg, *PACES) * body.leg
    paces = (heights - first.position[2] + first.ridden[2]) / pace
    for limb, name in enumerate(LIMBS):
        for held, (sample, *_) in holds_along(moments, paces, limb in (1, 2)):
            if not (ladder := sample.state.ledge):
                continue
            (nx, ny, _), is_hand = ladder.normal, limb >= 2
            aside = float(body.stance[body.limbs[limb].upper, 0]) * (0.8 if is_hand else 1.1)
            height = body.shoulder_height + HAND * body.leg if is_hand else FOOT * body.leg
            point = along(ladder.lip, (ny, -nx), aside, sample.position[2] + height - ladder.lip[2])
            rung, times = _rung(sample, ladder, point, body.leg), [m.sample.time for m in held]
            toes = along(rung, (nx, ny), 0.06 * body.leg)
            contact = LimbContact(name, times[0], times[-1], toes, direction=(-nx, -ny, 0.0))
            if is_hand:
                wrist = along(rung, (nx, ny), 0.02 * body.leg, -0.04 * body.leg)
                contact = contact._replace(
                    position=wrist, normal=ladder.normal, direction=UP, pitch=-25
                )
            yield contact._replace(mover=ladder.mover, time=sample.time, lift=SNAP * body.leg / 2)


def _rung(sample: MotionSample, ladder: Ledge, point: Vec3, leg: float) -> Vec3:
    """The nearest to a point, or the ladder's top. A plain box is held anywhere."""
    if not (level := sample.level):
        return point
    radius, inward = sample.trace.settings.radius, (-ladder.normal[0], -ladder.normal[1])
    height = point[2] - sample.position[2]
    face = level.ray(along(point, inward, -radius), (*inward, 0.0), radius + 0.3 * height)
    point = face.point if face and face.owner.role == LADDER else point
    for weight, depth in itertools.product((1, 0.5), DEPTHS):  # The first may be inside a rung.
        over = along(point, inward, depth, weight * SNAP * leg)
        top = level.ray(over, DOWN, max(2 * SNAP * leg, height + SNAP * leg))
        if top and not top.is_back and top.owner.role == LADDER:
            return point[0], point[1], top.point[2]
    return point
