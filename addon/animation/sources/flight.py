"""The built-in jump and fall: from the wind-up, through the top, to reaching for the ground."""

import numpy as np

from ...core.vectors import eased
from ..body import Body
from .playing import Playing
from .shapes import Shape, key_poses

POSES = key_poses(__file__)
LEAP_SPEED = 2.5
"""In m/s. At this a jump is all a leap, and at rest it is all a hop."""
WIND_UP, RISE, REACH = 0.45, 0.45, 0.25
"""The longest that each part takes, in seconds."""
GATHERED = 0.55
"""The place in the poses at which a body waits for the ground."""
FLAILING = 0.5
"""In seconds of flight, after which the arms wheel."""


def leap_weight(body: Body, speed: float) -> float:
    return eased(speed / LEAP_SPEED / min(body.pace, 1))


def airborne_pose(body: Body, playing: Playing) -> Shape:
    if not (flight := playing.sample.flight):
        return POSES["fall"].at(playing.sample.time)
    since, length = playing.sample.time - flight.start, flight.end - flight.start
    if not flight.impact:  # It is cut short by another move, and never reaches for the ground.
        length = max(length + REACH, 2 * RISE)
    times = [-WIND_UP, 0, min(RISE, length / 2), length - min(REACH, length / 4), length]
    places = [-2, -1, 0, GATHERED, 1] if flight.launch else [0.3, 0.3, 0.45, GATHERED, 1]
    place = float(np.interp(since, times, places))
    # Nobody leaps backwards, so that is a hop.
    speed = float(np.interp(since, (0, length), flight.speeds)) * (not flight.is_backwards)
    shape = POSES["hop"].at(place).towards(POSES["leap"].at(place), leap_weight(body, speed))
    falling = since - FLAILING + RISE * (not flight.launch)
    flailing = eased(falling / REACH) * eased((length - since - REACH / 2) / RISE)
    shape = shape.towards(POSES["fall"].at(since), flailing) if flailing else shape
    return shape.led_by(playing.lead)
