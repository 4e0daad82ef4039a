"""The built-in jump and fall: from the push, through the top, to reaching for the ground."""

import math

from ..core.vectors import eased
from .motion_samples import MotionSample, Playing
from .procedural_poses import ProceduralPoses
from .shapes import Shape, key_poses

POSES = key_poses(__file__)
LEAP_SPEED = 3.0
"""In m/s. At this a jump is all a leap, and at rest it is all a hop."""
REACH_TIME, GATHERED = 0.4, 0.65
"""In seconds; and the place in the poses at which a body waits for the ground."""
FLAILING = (1.0, 1.6)
"""In jump speeds: the fall at which the arms start to wheel, and at which that is all they do."""


def landing_share(sample: MotionSample) -> float:
    """From 0 to 1 as a landing comes near. Play cannot tell."""
    coming = sample.events_near("land", 0.0, REACH_TIME)
    return 1 + coming[0][1] / REACH_TIME if coming else 0.0


def airborne_pose(_poses: ProceduralPoses, playing: Playing) -> Shape:
    state, settings = playing.sample.state, playing.sample.trace.settings
    rise = state.velocity[2] / max(settings.jump_speed, 1.0)
    stride = eased(math.hypot(*state.velocity[:2]) / LEAP_SPEED)
    near = landing_share(playing.sample)
    place = max(min(-rise, GATHERED), 2 * near**0.5 - 1)
    shape = POSES["hop"].at(place).towards(POSES["leap"].at(place), stride)
    flailing = eased((-rise - FLAILING[0]) / (FLAILING[1] - FLAILING[0])) * eased(1 - near)
    return shape.towards(POSES["fall"].at(playing.sample.time), flailing).led_by(playing.lead)
