"""The one step that every clip goes through, from a skeleton's poses to a `Motion`."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from mathutils import Matrix

from ...core.errors import TraverseError
from ...core.vectors import Floats
from ..body import UP
from ..humanoid_map import HumanoidMap
from ..pose_arrays import PoseArray, between, normalized, transforms
from ..skeleton import Skeleton
from ..stance import is_on_all_fours, is_splayed, stage_of, stance_of
from .grounding import LEANING, Stages, grounding, up_of
from .motion import CONTACT, Motion

LONGEST_CLIP = 1200
"""In seconds."""
GLITCH = 15.0
"""In leg lengths a second. No body starts a clip as fast as this, and then never again."""
LEAD_IN = 4
"""The most samples that a clip's first frame is spread over."""
MOST_SHOWN = 2000
"""Frames that a stance is found from."""


class Recording(NamedTuple):
    poses: Floats
    """[frames, bones, 10], evenly spaced, with both ends."""
    seconds: float


def check_length(seconds: float, name: str) -> None:
    if seconds > LONGEST_CLIP:
        raise TraverseError(
            f"{name} lasts {seconds / 60:.0f} minutes; a clip's limit is {LONGEST_CLIP // 60}"
        )


def stand_up(
    skeleton: Skeleton,
    body: HumanoidMap,
    axes: Matrix,
    evidence: Callable[[], Sequence[Recording]],
    may_be_an_animal: bool = False,
) -> Stages:
    """Put a skeleton in its stance. Gives the stage that its rest pose stood in, if it did.

    `evidence` is asked for some of its motion only if the rest pose is not enough.
    """
    stage, rest = stage_of(skeleton, body, axes), PoseArray.at_rest(skeleton)
    shown, is_upright = None, False
    if (stage is None or is_splayed(rest, body)) and (recordings := evidence()):
        shown, is_upright = _upright_frames(skeleton, body, recordings)
    # An animal's bones may have a human's names, and it must not be stood on its hind legs.
    if stage or is_upright or not (may_be_an_animal and is_on_all_fours(skeleton, body)):
        stance = stance_of(skeleton, body, stage, shown if is_upright else None)
        skeleton.stand_in(stance.poses[0], stance.matrices(range(len(skeleton.names)))[0])
    if not stage:
        return Stages([])
    rise = (stage @ axes.translation).z / skeleton.length(body.legs[0])
    return Stages([np.array(stage, float)], abs(rise) < CONTACT)


def _upright_frames(
    skeleton: Skeleton, body: HumanoidMap, recordings: Sequence[Recording]
) -> tuple[PoseArray, bool]:
    """The more upright half, turned so that Z is up, and whether they are upright at all."""
    poses = np.concatenate([each.poses[len(each.poses) > 1 :] for each in recordings])
    shown = PoseArray(skeleton, poses[:: 1 + len(poses) // MOST_SHOWN])
    shoulders, hips, feet = (
        shown.positions(getattr(limb, part) for limb in limbs).mean(axis=1)
        for limbs, part in ((body.arms, "upper"), (body.legs, "upper"), (body.legs, "end"))
    )
    up = up_of(normalized(shoulders - feet))
    rises = np.minimum(normalized(shoulders - hips) @ up, normalized(hips - feet) @ up)
    shown = PoseArray(skeleton, shown.poses[rises >= np.median(rises)])
    shown.carry(body.hips, transforms(between(up, UP), np.zeros(3)))
    return shown, bool(rises.max() > (1 - LEANING) * 3)


def grounded(
    skeleton: Skeleton, body: HumanoidMap, recording: Recording, stages: Stages
) -> tuple[PoseArray, Motion]:
    """The poses on the floor at the origin, upright and facing -Y, and their motion."""
    poses = PoseArray(skeleton, recording.poses)
    motion = Motion.of(poses, body, recording.seconds)
    steps = np.linalg.norm(np.diff(list(motion.positions.values()), axis=1), axis=2).max(axis=0)
    # Many converters put a T-pose before the capture.
    glitches = np.flatnonzero(steps * motion.rate > GLITCH * motion.leg)
    leading = glitches[glitches < LEAD_IN]
    if len(leading) and steps[0] > 3 * np.percentile(steps, 90):
        poses = PoseArray(skeleton, poses.poses[np.maximum(range(len(motion)), leading[-1] + 1)])
        motion = Motion.of(poses, body, recording.seconds)
    placement = grounding(motion, stages)
    poses.carry(body.hips, placement)
    return poses, motion.moved(placement)
