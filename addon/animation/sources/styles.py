"""The built-in styles. Each changes the posture and the swing of whatever plays under it."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.vectors import Floats
from ..body import BACK, HIPS, LEFT, UP, BodyPose, about
from ..pose_arrays import blended, without_flips
from ..signals import averaged
from ..skeleton import ROTATION

CHANGING = 0.45
"""In seconds, to each side of where a style starts or ends."""
STRIDE = 1.2
"""In seconds, to each side: long enough for the swing of any gait to average out."""


class Style(NamedTuple):
    drop: float = 0.0
    """Of the hips, in leg lengths."""
    bow: float = 0.0
    nod: float = 0.0
    shrug: float = 0.0
    arms_ahead: float = 0.0
    arms_out: float = 0.0
    elbows: float = 0.0
    """These six are in degrees."""
    arm_swing: float = 1.0
    sway: float = 1.0
    lift: float = 1.0
    """Factors of the arms' swing, of the back's, and of the height that a foot is raised to."""


STYLES = {
    name: Style(**values)
    for name, values in tomllib.loads(Path(__file__).with_suffix(".toml").read_text()).items()
}


def apply(pose: BodyPose, names: Sequence[str], weights: Floats, rate: float) -> None:
    """`names` has the style of each frame, and `weights` how free the body is to show it."""
    if STYLES.keys().isdisjoint(names):
        return
    plain, body = np.array(Style()), pose.body
    changes = np.array([STYLES.get(name, plain) for name in names]) - plain
    changes = averaged(changes, CHANGING * rate) * weights[:, None]
    drop, bow, nod, shrug, ahead, out, elbows, swing, sway, lift = changes.T
    feet, rows = pose.copy(), pose.rows()
    rows[..., ROTATION] = without_flips(rows[..., ROTATION])
    arms = [joint for arm in body.arms for joint in body.below[arm.upper]]
    for joints, more in ((arms, swing), (body.spine, sway)):
        rows[:, joints] = blended(rows[:, joints], averaged(rows[:, joints], STRIDE * rate), -more)
    plain_pose, pose = pose, body.from_rows(rows)

    # The hips go back as the back bows, or the body would topple.
    pose.translate(body.leg * (np.outer(np.radians(bow) / 6, BACK) - np.outer(drop, UP)))
    for joint in (HIPS, *body.spine):
        pose.rotate(joint, about(LEFT, bow / (1 + len(body.spine))))
    pose.rotate(body.head, about(LEFT, nod))
    for arm in body.arms:
        raised = shrug * ((collarbone := body.parents[arm.upper]) not in (HIPS, *body.spine))
        pose.rotate(collarbone, about(-BACK, raised * arm.side))
        pose.rotate(arm.upper, about(-BACK, (out - raised) * arm.side) @ about(LEFT, -ahead))
        # An elbow that is bent already, as in a run, has less to add. None bends backwards.
        bends = 2 * np.degrees(np.arccos(pose.stretches()[:, body.limbs.index(arm)].clip(0, 1)))
        more = np.maximum(elbows * np.maximum(1 - bends / 120, 0), -bends / 2)
        pose.rotate(arm.lower, about(pose.hinge(arm), -more))
    for leg in body.legs:
        lowest = np.min([feet.point(leg.end, p)[:, 2] for p in body.soles[leg.side < 0][:2]], 0)
        feet.positions[:, leg.end, 2] += lift * np.maximum(lowest, 0)
    pose.keep_feet(feet)
    at = changes.any(axis=1)
    plain_pose.positions[at], plain_pose.rotations[at] = pose.positions[at], pose.rotations[at]
