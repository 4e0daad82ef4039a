"""A humanoid's skin as a few small patches on each joint, which are quick to test."""

import itertools

import numpy as np

from ..core.vectors import Floats
from .hands import flattened
from .humanoid_map import HumanoidMap, lineage
from .pose_arrays import transformed
from .skeleton import Skeleton

SPLITS = 3
SMALL = 0.08
"""In heights of the shoulders. A patch with a radius under this is not split."""
_COARSE, _FINE = (
    np.array([each for each in itertools.product(steps, repeat=3) if 1 in np.abs(each)])
    for steps in ((-1, -0.4, 0, 0.4, 1), (-1, -0.55, -0.25, 0, 0.25, 0.55, 1))
)
LARGE = 0.3
"""In metres across. A larger patch needs more of its points, to keep as near to its shape."""


def _outermost(skeleton: Skeleton, bone: int, points: Floats) -> Floats:
    """Takes points in the rest pose, and gives those that shape them in a bone's space."""
    directions = _FINE if np.ptp(points, axis=0).max() > LARGE else _COARSE
    chosen = points[np.unique((directions @ points.T).argmax(axis=1))]
    return transformed(np.array(skeleton.rest[bone].inverted_safe(), float), chosen)


def add_outline(skeleton: Skeleton, skin: dict[int, Floats]) -> None:
    skeleton.outline |= {bone: _outermost(skeleton, bone, points) for bone, points in skin.items()}


def add_patches(skeleton: Skeleton, body: HumanoidMap, skin: dict[int, Floats]) -> None:
    pose, flat = flattened(skeleton, skin)
    hands = {
        bone: flat[bone] for bone in flat if {a.end for a in body.arms} & skeleton.lineages[bone]
    }
    skeleton.patches = _patches(skeleton, body, skin)
    skeleton.flat_hands = pose, _patches(skeleton, body, hands)


def _patches(
    skeleton: Skeleton, body: HumanoidMap, skin: dict[int, Floats]
) -> dict[int, list[Floats]]:
    """From each bone's points in the rest pose. Fingers and the like go with the joint above."""
    limbs = [b for limb in body.limbs for b in (limb.upper, limb.lower, limb.end, limb.tip)]
    joints = {body.hips, *body.spine, body.head, *limbs}

    def above(bone: int) -> int:
        return next((each for each in lineage(skeleton.parents, bone) if each in joints), body.hips)

    # A rig may rest lying down.
    shoulder, toe = skeleton.rest_at(body.arms[0].upper), skeleton.rest_at(body.legs[0].tip)
    small, patches = SMALL * max(shoulder.z, (shoulder - toe).length), {}
    for joint in joints:
        if groups := [points for bone, points in skin.items() if above(bone) == joint]:
            parts = _split(np.concatenate(groups), small, SPLITS)
            patches[joint] = [_outermost(skeleton, joint, part) for part in parts]
    return patches


def _split(points: Floats, small: float, times: int) -> list[Floats]:
    sizes = np.ptp(points, axis=0)
    if not times or np.linalg.norm(sizes) < 2 * small:
        return [points]
    along = points[:, sizes.argmax()]
    is_low = along < along.min() + sizes.max() / 2
    return [part for half in (is_low, ~is_low) for part in _split(points[half], small, times - 1)]
