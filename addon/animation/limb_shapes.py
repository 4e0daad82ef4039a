"""Find limbs among bones by the skeleton's shape, whatever they are called and however posed."""

import itertools
from typing import NamedTuple

from mathutils import Vector

from .humanoid_map import ARM, LEG, SIDES, Bones, Joints, lineage
from .limb_names import split_name

TWIN_LIKENESS = 0.9
"""The shorter of two limbs that mirror each other, against the longer."""
EVENNESS = 0.45
"""The shorter half of a limb, against the longer."""
SPLIT_LIKENESS, SPLIT_ANGLE = 0.97, 0.02
"""A twist bone halves a straight bone. The angle is in radians."""
MORE_LEGS = 0.7
"""With three pairs of limbs as alike as this in size, it is an insect."""
UPRIGHT = 0.7
"""The rise from the hips to the shoulders, against their distance. A dog's is near 0."""


class _Limb(NamedTuple):
    bones: list[int]
    """The upper, the lower, the end, and what follows that."""
    size: float
    """The length of its shorter half."""


def longest_chains(bones: Bones) -> list[list[int]]:
    """From each bone, the way down that is longest from head to head."""
    count = len(bones.names)
    chains, reaches = [[bone] for bone in range(count)], [0.0] * count
    for bone in sorted(range(count), key=lambda each: -len(lineage(bones.parents, each))):
        if (parent := bones.parents[bone]) >= 0:
            reach = reaches[bone] + (bones.heads[bone] - bones.heads[parent]).length
            if reach > reaches[parent] or len(chains[parent]) == 1:
                chains[parent], reaches[parent] = [parent, *chains[bone]], reach
    return chains


def limbs_by_shape(bones: Bones) -> Joints:
    """All four limbs, or nothing."""
    pairs, heads = _twins(bones), bones.heads

    def middle(pair: tuple[_Limb, _Limb], part: int) -> Vector:
        return (heads[pair[0].bones[part]] + heads[pair[1].bones[part]]) / 2

    # Fingers and ears come in pairs too, but are far smaller.
    pairs = [pair for pair in pairs if pair[0].size > 0.3 * pairs[0][0].size]
    if len(pairs) < 2:
        return {}
    legs = min(pairs, key=lambda pair: middle(pair, 2).z)
    if sum(_likeness(pair[0].size, legs[0].size) > MORE_LEGS for pair in pairs) > 2:
        return {}
    backs = {index: middle(pair, 0) - middle(legs, 0) for index, pair in enumerate(pairs)}
    above = [
        pairs[index]
        for index, back in backs.items()
        if back.z > UPRIGHT * back.length and back.length > 0.3 * legs[0].size
    ]
    if not above:
        return {}
    leftward, joints = _leftward(bones, legs), Joints()
    for pair, parts in ((legs, LEG), (above[0], ARM[1:])):
        ordered = sorted(pair, key=lambda limb: -heads[limb.bones[0]].dot(leftward))
        for side, limb in zip(SIDES, ordered, strict=True):
            joints |= {side + part: bone for part, bone in zip(parts, limb.bones, strict=False)}
    return joints


def _twins(bones: Bones) -> list[tuple[_Limb, _Limb]]:
    """Limbs that branch from one bone and mirror each other, with the largest first."""
    branches: dict[int, list[_Limb]] = {}
    for chain in longest_chains(bones):
        if limb := _limb_in(bones, chain):
            branches.setdefault(bones.parents[chain[0]], []).append(limb)
    pairs = [
        (one, other)
        for limbs in branches.values()
        for one, other in itertools.combinations(limbs, 2)
        if _likeness(one.size, other.size) > TWIN_LIKENESS and len(one.bones) == len(other.bones)
    ]
    return sorted(pairs, key=lambda pair: -min(limb.size for limb in pair))


def _likeness(one: float, other: float) -> float:
    return min(one, other) / max(one, other, 1e-12)


def _limb_in(bones: Bones, chain: list[int]) -> _Limb | None:
    """The two longest bones in a row: a collarbone comes before them, and a hand after."""
    found = []
    for joints in (chain, _without_twists(bones, chain)):
        lengths = [(bones.heads[b] - bones.heads[a]).length for a, b in itertools.pairwise(joints)]
        found += [
            _Limb(joints[index:], min(halves))
            for index, halves in enumerate(itertools.pairwise(lengths))
            if _likeness(*halves) > EVENNESS
        ]
    return max(found, key=lambda limb: limb.size, default=None)


def _without_twists(bones: Bones, chain: list[int]) -> list[int]:
    kept = chain[:1]
    for bone, after in itertools.pairwise(chain[1:]):
        up, down = bones.heads[bone] - bones.heads[kept[-1]], bones.heads[after] - bones.heads[bone]
        is_split = _likeness(up.length, down.length) > SPLIT_LIKENESS
        if not (is_split and up.angle(down, 1.0) < SPLIT_ANGLE):
            kept.append(bone)
    return kept + chain[1:][-1:]


def _leftward(bones: Bones, legs: tuple[_Limb, _Limb]) -> Vector:
    """By a name that gives a side, or else by the way that the toes and the knees point."""
    across = bones.heads[legs[0].bones[0]] - bones.heads[legs[1].bones[0]]
    if side := split_name(bones.names[legs[0].bones[0]])[1]:
        return across * side
    ahead = Vector()
    for limb in legs:
        hip, knee, ankle, *toes = (bones.heads[bone] for bone in limb.bones)
        bend = (knee - hip) - (knee - hip).project(ankle - hip)
        ahead += (toes[0] if toes else bones.tails[limb.bones[2]]) - ankle + 2 * bend
    return across if Vector((0, 0, 1)).cross(ahead).dot(across) > 0 else -across
