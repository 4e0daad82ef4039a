"""Find from a clip's own motion which way is up, where its floor is, and which way it faces.

A clip that was made for its rig is left where it is: a fall floats, and a death lies down. So each
question is first put to the `stages`, the spaces that the clip may have been made in, and a stage
is overruled only by what the body is seen to do.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.vectors import Floats
from ..body import UP
from ..pose_arrays import between, normalized, transforms, yaws
from .motion import CONTACT, Motion

LEANING = math.cos(math.radians(35))
"""A body is upright within this of an axis, and a foot is flat."""
MOSTLY = 0.8
"""Of a clip's frames."""
LOW = 5
"""The percentile of a body's lowest point that is taken for the floor, so that no glitch is."""
MISCALIBRATED = math.tan(math.radians(2.5))
"""A studio's axes may be this far from level. Anything steeper is a ramp."""
FOOTFALLS = 5
"""It takes this many to show a slope."""
SLACK = 0.02
"""In heights of the shoulders. An animator's floor may be this far from the soles."""
HOVERING = 0.25
"""In leg lengths. Feet that are further than this from an animator's floor are meant to be."""
AT_HOME = 0.5
"""In leg lengths. A clip that starts further than this from a stage's origin was not made in it."""
FACING = math.radians(60)
"""The same for its heading."""


class Stages(NamedTuple):
    matrices: Sequence[Floats]
    is_authored: bool = False
    """The rig rests standing on its own origin, so its clips were most likely made there too."""


def grounding(motion: Motion, stages: Stages) -> Floats:
    """The matrix that puts a motion on the floor at the origin, upright and facing -Y."""
    upright = _upright_stages(motion, stages.matrices)
    staged = [motion.moved(stage) for stage in upright]
    homes = [index for index, each in enumerate(staged) if _is_at_home(each, stages.is_authored)]
    best = min(homes or range(len(staged)), key=lambda index: abs(_bottom(staged[index])))
    levelling = transforms(between(_floor_normal(staged[best]), UP), np.zeros(3))
    moved, turn, shift = staged[best].moved(levelling), np.identity(3), np.zeros(3)
    if not homes:
        turn = yaws(-moved.headings[0])
        shift = (moved.standing_hips - turn @ moved.hips[0]) * (1, 1, 0)
    floor = _floor(moved, stages.is_authored) if homes else _bottom(moved)
    placement = transforms(turn, shift - UP * floor)
    return np.asarray(placement @ levelling @ upright[best])


def up_of(backs: Floats) -> Floats:
    """The axis that some directions are nearest to."""
    mean = backs.mean(axis=0)
    return np.asarray(np.sign(mean) * (np.arange(3) == np.abs(mean).argmax()))


def _upright_stages(motion: Motion, stages: Sequence[Floats]) -> list[Floats]:
    """Those in which the body is the right way up, or else one that is made for it."""
    shoulders, feet = (motion.both(part).mean(axis=1) for part in ("UpperArm", "Foot"))
    axes = normalized(shoulders - feet)
    agreeing = [each for each in stages if np.mean(axes @ each[2, :3] > LEANING) > 1 - MOSTLY]
    if agreeing:
        return agreeing
    turned = transforms(between(up_of(axes), UP), np.zeros(3))
    stood = motion.moved(turned)
    lies = any(abs(_bottom(motion.moved(each))) < 2 * CONTACT * motion.leg for each in stages)
    stands = abs(_bottom(stood)) < 2 * CONTACT * motion.leg and _stands(stood)
    return [turned] if _walks(stood) or (stands and not lies) else list(stages)


def _floor_normal(motion: Motion) -> Floats:
    """That of a plane through its footfalls, if they lie in one and it is nearly level."""
    if len(frames := [step.middle for step in motion.steps]) < FOOTFALLS:
        return np.asarray(UP)
    places, heights = motion.hips[frames, :2], motion.soles[frames].min(axis=1)
    places, heights = places - places.mean(axis=0), heights - heights.mean()
    # A straight walk shows nothing of the slope across it, which this keeps at zero.
    spread = np.cov(places.T, bias=True) + np.identity(2) * (motion.leg / 4) ** 2
    slope = np.linalg.solve(spread, heights @ places / len(frames))
    is_flat = np.abs(heights - places @ slope).max() < CONTACT * motion.leg
    return np.append(-slope, 1) if is_flat and np.linalg.norm(slope) < MISCALIBRATED else UP


def _bottom(motion: Motion) -> float:
    return float(np.percentile(motion.lowest, LOW))


def _is_at_home(motion: Motion, is_authored: bool) -> bool:
    """Whether it starts where a clip that was made in this stage would."""
    distance = np.linalg.norm((motion.hips[0] - motion.standing_hips)[:2])
    is_upright = motion.back[0, 2] > LEANING
    is_down = abs(motion.soles[0].min()) < HOVERING * motion.leg
    if is_authored and not (is_upright and is_down and not motion.is_crouched[0]):
        # It may go on from another clip, which sat or fell down a little way off.
        return bool(distance < motion.stance["leftUpperArm"][2])
    # A fighter stands side-on, but looks ahead.
    gaze = motion.rotations.get("head", motion.rotations["hips"])[0, 1, 1]
    is_facing = max(math.cos(motion.headings[0]), gaze) > math.cos(FACING)
    return bool(distance < AT_HOME * motion.leg and (is_facing or not is_upright))


def _floor(motion: Motion, is_authored: bool) -> float:
    """Its height in the stage that a clip is at home in."""
    bottom, slack = _bottom(motion), SLACK * motion.stance["leftUpperArm"][2]
    is_on_the_floor = _standing(motion) & (np.abs(motion.lowest) < slack)
    if abs(bottom) < slack or is_on_the_floor[[0, -1]].any():
        return 0.0
    # An animator may let the toes dig in as they push off.
    if is_authored and motion.steps and -2 * slack < bottom < 0:
        return 0.0
    is_borne = bool(motion.steps) or _stands(motion)
    if not is_authored:
        return bottom if is_borne or not 0 < bottom < motion.leg else 0.0
    if abs(bottom) < HOVERING * motion.leg:
        # It may have been made on a figure of another size.
        return bottom if is_borne else 0.0
    is_sunk = bottom < 0 and (_stands(motion) or _keeps_its_feet_put(motion))
    return bottom if is_sunk or _walks(motion) else 0.0


def _keeps_its_feet_put(motion: Motion) -> bool:
    strays = np.linalg.norm(motion.tips - np.median(motion.tips, axis=0), axis=2)
    return bool(np.mean(strays < 2 * CONTACT * motion.leg) > MOSTLY)


def _standing(motion: Motion) -> NDArray[np.bool_]:
    """For each frame, whether both feet lie flat and level under an upright body."""
    flat = np.min([motion.rotations[side][:, 2, 2] for side in ("leftFoot", "rightFoot")], axis=0)
    is_level = np.ptp(motion.soles, axis=1) < CONTACT * motion.leg / 2
    return np.asarray(is_level & (flat > (1 + LEANING) / 2) & (motion.back[:, 2] > LEANING))


def _stands(motion: Motion) -> bool:
    return bool(_standing(motion).mean() > 1 - MOSTLY)


def _walks(motion: Motion) -> bool:
    """Whether it travels over a level floor, from one planted foot to the next."""
    spans = np.ptp(motion.hips, axis=0)
    is_level = np.linalg.norm(spans[:2]) > max(motion.leg, 2 * spans[2])
    return bool(is_level and motion.steps and np.mean(motion.back[:, 2] > LEANING) > 1 - MOSTLY)
