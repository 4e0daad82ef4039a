"""A sliding body: back on one hip, a leg out ahead, and a hand trailing on the ground."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...animation.body import Body
from ...animation.solve.contacts import LimbContact
from ...animation.sources.playing import Playing
from ...animation.sources.shapes import Shape, key_poses
from ...core.vectors import DOWN, along, facing

POSES = key_poses(__file__)
HAND, HAND_ANGLE, FINGER_ANGLE = 0.6, -135.0, -110.0
"""Leg lengths from the hips, and degrees from ahead."""
HAND_DOWN = 0.2
"""In seconds."""


def pose(_body: Body, playing: Playing) -> Shape:
    state = playing.sample.state
    left, back, up = (
        playing.sample.direction(state.ground_normal) * state.is_on_face * state.grounded
    )
    tilt, roll = (math.degrees(math.atan2(each, up or 1)) for each in (-back, left))
    return replace(POSES["slide"].at(playing.time), tilt=tilt, roll=roll)


def contacts(body: Body, moments: Sequence[Playing]) -> Iterator[LimbContact]:
    """The hand slides too, so each frame has a contact of its own."""
    for sample, time, *_ in moments:
        over = along(
            sample.position, facing(sample.heading + HAND_ANGLE), HAND * body.leg, body.leg / 2
        )
        if time > HAND_DOWN and (hit := sample.level and sample.level.ray(over, DOWN, body.leg)):
            fingers = (*facing(sample.heading + FINGER_ANGLE), 0.0)
            yield LimbContact(
                "right_hand", sample.time, sample.time, hit.point, hit.normal, fingers
            )
