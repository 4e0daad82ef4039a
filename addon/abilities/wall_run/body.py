"""A body on a wall: it leans out, and its feet take their strides on the wall's face."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...animation.body import Body
from ...animation.solve.contacts import LIMBS, LimbContact
from ...animation.sources.playing import Playing
from ...animation.sources.shapes import Shape, key_poses
from ...core.vectors import along, unit
from ...simulation.time_scale import mean_scale

POSES = key_poses(__file__)
CADENCE = 1.65
"""In strides a second, at a person's size."""
FIRST_PHASE = -0.22
"""The inner foot is about to land. At 0 it is in the middle of its contact."""
CONTACT = 0.5
"""In leg lengths. A foot is on the wall while the body is this near to passing it."""
HEIGHTS = (0.42, 0.2)
"""In leg lengths: of the inner foot's steps, and of the outer's."""


def _inner(playing: Playing) -> int:
    """0 if the wall is on the left."""
    state = playing.first.state
    (x, y), (nx, ny, _) = state.input_velocity, state.ledge.normal if state.ledge else (0, 0, 0)
    return int(x * ny - y * nx > 0)


def _stride_time(body: Body, playing: Playing) -> float:
    """A run that is slowed or hurried takes the same strides."""
    return body.pace / CADENCE / mean_scale(playing.last.state)


def _phase(body: Body, playing: Playing) -> float:
    return FIRST_PHASE + playing.time / _stride_time(body, playing)


def pose(body: Body, playing: Playing) -> Shape:
    shape = POSES["run"].at(_phase(body, playing))
    gap = playing.sample.trace.settings.radius / body.leg
    return replace(shape, aside=shape.aside + gap).led_by(1 - 2 * _inner(playing))


def contacts(body: Body, moments: Sequence[Playing]) -> Iterator[LimbContact]:
    for step, group in itertools.groupby(moments, lambda each: round(2 * _phase(body, each))):
        nearest = min(group, key=lambda each: abs(2 * _phase(body, each) - step))
        sample, stride = nearest.sample, _stride_time(body, nearest)
        wait = (step / 2 - _phase(body, nearest)) * stride
        if not (sample.level and (wall := sample.state.ledge)) or abs(wait) > 0.05:
            continue
        ahead, inward = unit(sample.state.input_velocity), (-wall.normal[0], -wall.normal[1], 0.0)
        start = along(sample.position, ahead, sample.speed * wait, HEIGHTS[step % 2] * body.leg)
        if hit := sample.level.ray(start, inward, 3 * sample.trace.settings.radius):
            half = min(CONTACT * body.leg / max(sample.speed, 1.0), 0.2 * stride)
            times = sample.time + wait - half, sample.time + wait + half
            limb = LIMBS[(step + _inner(nearest)) % 2]
            yield LimbContact(
                limb,
                *times,
                hit.point,
                hit.normal,
                (*ahead, math.sin(0.4)),
                15.0,
                hit.owner.mover,
                sample.time,
            )
