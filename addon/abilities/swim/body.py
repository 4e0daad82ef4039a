"""A body in water: upright when it treads, and laid along its way for the breaststroke."""

import math
from dataclasses import replace

import numpy as np

from ...animation.body import HIPS, Body
from ...animation.sources.playing import Playing
from ...animation.sources.shapes import Shape, key_poses
from .rules import draught_of

POSES = key_poses(__file__)
PRONE, STEEPEST_DIVE = 70.0, 40.0
NECK = 0.06
"""In leg lengths: the height of the head's joint over the surface."""
LEAD = 0.2
"""In leg lengths: how far ahead of the capsule's axis the head goes."""
NEAR = np.linspace(-0.15, 0.5, 14)
"""Seconds from now. It goes by its speed over these, so it stands up before it meets a bank."""


def stroke(body: Body, playing: Playing) -> Shape:
    trace, time = playing.sample.trace, playing.sample.time
    ticks = np.clip((time + NEAR) * trace.tick_rate, 0, len(trace.states) - 1).astype(int)
    speeds = [
        (math.hypot(*trace.states[t].input_velocity), -trace.states[t].velocity[2]) for t in ticks
    ]
    pace, dive = np.clip(np.divide(speeds, trace.settings.swim_speed or 1), -1, 1).mean(axis=0)
    return _afloat(
        body, playing, POSES["stroke"].at(playing.time), pace * (PRONE + STEEPEST_DIVE * dive)
    )


def tread(body: Body, playing: Playing) -> Shape:
    return _afloat(body, playing, POSES["tread"].at(playing.time), 0.0)


def _afloat(body: Body, playing: Playing, shape: Shape, tilt: float) -> Shape:
    """With its head at the surface, however it lies."""
    _, behind, above = (body.stance[body.head] - body.stance[HIPS]) / body.leg
    back, angle = math.hypot(behind, above), math.atan2(-behind, above)
    angle += math.radians(tilt + shape.lean + shape.curl / 2)
    depth = (draught_of(playing.sample.trace.settings) - body.stance[HIPS, 2]) / body.leg
    return replace(
        shape,
        tilt=tilt,
        nod=shape.nod - 0.7 * tilt,
        advance=LEAD * tilt / PRONE - back * math.sin(angle),
        rise=depth + NECK + shape.drop - back * math.cos(angle),
    )
