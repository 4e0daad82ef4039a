"""Name the joints of a figure: its limbs by their sides, and then the trunk between them."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np
from mathutils import Vector

from ..humanoid_map import ARM, LEG, SIDES, Joints, fork, missing
from .figure import Figure
from .limbs import (
    ARM_PARTS,
    LEG_PARTS,
    LIKENESS,
    ON_ALL_FOURS,
    SKINNED,
    Pair,
    find_limbs,
    likeness,
    name_score,
)

APART = 0.04
"""In lengths of a thigh. Bones whose heads are any nearer are at one joint."""
PLAIN_FEET = 0.1
"""In lengths of a thigh. Feet that point this far forwards outweigh the sides in their names."""


def find_joints(figure: Figure, given: Joints) -> Joints:
    """What is given stands, and the rest is fitted round it."""
    legs, arms = find_limbs(figure)
    limbs, left = Joints(), _leftward(figure, legs, arms)
    for pair, parts in ((legs, LEG_PARTS), (arms, ARM_PARTS)):
        for side, sign in SIDES.items():
            bones = (
                _on_side(figure, pair, left, sign) if pair else _named(figure, parts, left, sign)
            )
            limbs |= {side + part: bone for part, bone in zip(parts, bones, strict=False)}
    limbs |= given
    for side in SIDES:
        if all(side + part in limbs for part in LEG_PARTS):
            toes = _toes(figure, limbs[side + "LowerLeg"], limbs[side + "Foot"])
            limbs = dict(zip([side + "Toes"], toes, strict=False)) | limbs
    if missing({"hips", *limbs}):
        return limbs
    trunk = _trunk(figure, limbs)
    return {joint: bone for joint, bone in trunk.items() if bone not in limbs.values()} | limbs


def find_feet(figure: Figure) -> list[int]:
    """Left then right: a toe, or else a foot. Even a rig that is no humanoid may name these."""
    every = range(len(figure.names))
    found = [
        [bone for part in ("Toes", "Foot") for bone in _best_named(figure, part, sign, every)]
        for sign in SIDES.values()
    ]
    return [feet[0] for feet in found] if all(found) else []


def has_knees_backwards(figure: Figure, joints: Joints) -> bool:
    """As a bird has, or a rig with misplaced knees. A skeleton with no skin may rest anyhow."""
    legs = [[figure.heads[joints[side + part]] for part in LEG_PARTS] for side in SIDES]
    left = (legs[0][0] - legs[1][0]).normalized()
    sines = (
        (knee - hip).normalized().cross((ankle - knee).normalized()).dot(left)
        for hip, knee, ankle in legs
    )
    return bool(figure.body) and max(sines) < -0.5


def twins_of(figure: Figure, joints: Joints) -> dict[str, list[int]]:
    """For each joint, the bones that start at it too, and are neither above nor below any."""
    near = APART * figure.distance(joints["leftUpperLeg"], joints["leftLowerLeg"])
    taken = {above for bone in joints.values() for above in figure.lineages[bone]}
    twins: dict[str, list[int]] = {joint: [] for joint in joints}
    for bone in sorted(set(range(len(figure.names))) - taken):
        joint = min(joints, key=lambda each: figure.distance(joints[each], bone))
        own = joints[joint]
        if figure.distance(own, bone) < near and own not in figure.lineages[bone]:
            twins[joint].append(bone)
    return twins


def moves_the_limb(figure: Figure, joints: Joints, joint: str, bone: int) -> bool:
    """Whether a twin's skin lies along its joint's part of a limb, as a twist bone's does."""
    side = next((each for each in SIDES if joint.startswith(each)), "")
    after = dict((*itertools.pairwise(LEG[:3]), *itertools.pairwise(ARM[1:])))
    part, points = joint.removeprefix(side), figure.points_under(bone)
    if not len(points) or part not in (*LEG, *ARM[1:]):
        return False
    if part not in after:
        return True
    along = figure.heads[joints[side + after[part]]] - figure.heads[bone]
    offset = Vector(points.mean(axis=0)) - figure.heads[bone]
    return offset.angle(along, np.pi) < ON_ALL_FOURS


def _leftward(figure: Figure, legs: Pair | None, arms: Pair | None) -> tuple[Vector, int]:
    """The direction of the figure's own left, and -1 if its bones' names have that as the right."""
    swap = -1 if np.linalg.det(figure.matrices[0, :3, :3]) < 0 else 1
    if legs is None:
        return Vector((1, 0, 0)), swap
    first, second = legs.bones_at(0)
    across, named = figure.heads[first] - figure.heads[second], figure.meanings[first].side
    hips = figure.middle(first, second)
    up = hips - figure.middle(*legs.bones_at(2))
    back = figure.middle(*arms.bones_at(0)) - hips if arms else up
    ahead = across.normalized().cross(back.normalized()) / (2 * legs.size)
    feet, knees = (
        sum(pointing(figure, *chain.bones).dot(ahead) for chain in legs.chains)
        for pointing in (_foot_direction, _knee_direction)
    )
    # The rest pose of raw capture may be no pose that a body can take, and then shows no sides.
    is_plain = abs(feet) > PLAIN_FEET and back.angle(up, np.pi) < ON_ALL_FOURS
    shaped = feet if is_plain else feet + knees
    sign = named * swap if named and not is_plain else 1 if shaped > 0 else -1
    return across * sign, sign * named or swap


def _foot_direction(figure: Figure, _hip: int, knee: int, ankle: int) -> Vector:
    heads, skin = figure.heads, figure.points_under(ankle)
    tips = [heads[bone] for bone in _toes(figure, knee, ankle)]
    tips += [Vector(skin.min(axis=0) + skin.max(axis=0)) / 2] if len(skin) else []
    return sum((tip - heads[ankle] for tip in tips), Vector())


def _knee_direction(figure: Figure, hip: int, knee: int, ankle: int) -> Vector:
    thigh, line = (figure.heads[bone] - figure.heads[hip] for bone in (knee, ankle))
    return thigh - thigh.project(line)


def _on_side(figure: Figure, pair: Pair, left: tuple[Vector, int], sign: int) -> Sequence[int]:
    def leftness(bones: Sequence[int]) -> tuple[int, float]:
        return figure.meanings[bones[0]].side * left[1], figure.heads[bones[0]].dot(left[0])

    return sorted((chain.bones for chain in pair.chains), key=leftness)[sign > 0]


def _named(figure: Figure, parts: Sequence[str], left: tuple[Vector, int], sign: int) -> list[int]:
    """As much of a limb as its names give, where its bones are not a whole chain."""
    bones, every = list[int](), range(len(figure.names))
    for part in parts:
        below = figure.subtrees[bones[-1]][1:] if bones else every
        # A foot that is its own IK target hangs from the root.
        places = (below, every) if part == "Foot" else (below,)
        found = [
            bone for each in places for bone in _best_named(figure, part, sign * left[1], each)
        ]
        if not found:
            break
        bones.append(found[0])
    return bones


def _best_named(figure: Figure, part: str, side: int, among: Iterable[int]) -> list[int]:
    """One bone, or none."""
    scores = {
        bone: score + SKINNED * bool(figure.weights[bone])
        for bone in among
        if figure.meanings[bone].side == side and (score := name_score(figure, bone, part)) > 0
    }
    return sorted(scores, key=lambda bone: -scores[bone])[:1]


def _toes(figure: Figure, knee: int, ankle: int) -> list[int]:
    """One bone, or none."""
    near = APART * figure.distance(knee, ankle)
    below = [
        bone
        for bone in figure.subtrees[ankle][1:]
        if figure.distance(bone, ankle) > 2 * near and not figure.meanings[bone].is_helper
    ]
    named = [bone for bone in below if name_score(figure, bone, "Toes") > 0]
    firsts = [bone for bone in below if not set(figure.lineages[bone][1:]) & set(below)]
    return named[:1] or sorted(firsts, key=lambda bone: -figure.distance(bone, ankle))[:1]


def _trunk(figure: Figure, limbs: Joints) -> Joints:
    parents = figure.parents
    thighs, arms = ([limbs[side + part] for side in SIDES] for part in ("UpperLeg", "UpperArm"))
    top = fork(parents, *arms)
    if top < 0:
        return {}
    head = _head(figure, top, thighs, arms)
    # In a 3ds Max Biped, the collarbones hang from the neck.
    is_neck = "neck" in figure.names[top].lower() and parents[top] >= 0
    chest = parents[top] if is_neck else top
    hips, *spine = _spine(figure, chest, thighs, figure.distance(thighs[0], limbs["leftLowerLeg"]))
    if len(spine) > 3:
        spine = [spine[0], spine[len(spine) // 2], spine[-1]]
    joints = dict(zip(("hips", "spine", "chest", "upperChest"), (hips, *spine), strict=False))
    for side, arm in zip(SIDES, arms, strict=True):
        between = figure.lineages[arm][1 : figure.lineages[arm].index(top)][::-1]
        named = [bone for bone in between if name_score(figure, bone, "Shoulder") > 0]
        joints |= {f"{side}Shoulder": bone for bone in (named or between)[:1]}
    line = [bone for each in head for bone in figure.lineages[each]]
    line = line[: line.index(chest)] if line else []
    return joints | dict(zip(("head", "neck"), line[:1] + line[1:][-1:], strict=False))


def _spine(figure: Figure, chest: int, thighs: list[int], thigh_length: float) -> list[int]:
    """The hips, and then each bone up to the chest."""
    line, middle = figure.lineages[chest], figure.middle(*thighs)
    pelvis = fork(figure.parents, *thighs)
    base = next((bone for bone in line if pelvis >= 0 and bone in figure.lineages[pelvis]), None)

    def is_near(bone: int) -> bool:
        return (figure.heads[bone] - middle).length < thigh_length * 1.5

    if base is None or not is_near(base):
        # The legs and the spine hang side by side from a root, or from nothing.
        above = line if base is None else line[: line.index(base)] or line[:1]
        return [pelvis] * (pelvis not in (base, -1)) + above[::-1]
    # The thighs may hang from the spine, under which the skin or a name shows the pelvis.
    upwards = list(itertools.takewhile(is_near, line[line.index(base) :]))
    named = [bone for bone in upwards if "hips" in figure.meanings[bone].parts][:1]
    hips = max([base, *named, *filter(figure.body.__contains__, upwards)], key=line.index)
    return line[: line.index(hips) + 1][::-1]


def _head(figure: Figure, top: int, thighs: list[int], arms: list[int]) -> list[int]:
    """One bone, or none."""
    limbs = {bone for limb in (*thighs, *arms) for bone in figure.lineages[limb]}
    branches = [bone for bone, above in enumerate(figure.parents) if above == top]
    below = [bone for each in branches if each not in limbs for bone in figure.subtrees[each]]
    if named := _best_named(figure, "head", 0, below):
        return named
    shoulders = figure.middle(*arms)
    back = shoulders - figure.middle(*thighs)
    up = back.normalized()
    # Of the bones that carry skin over the shoulders and over themselves, the skull's is largest.
    skinned = {
        bone: float(np.ptp(points, axis=0).prod())
        for bone in below
        if len(points := figure.body.get(bone, np.empty(0)))
        and Vector(points.mean(axis=0)).dot(up) > max(shoulders.dot(up), figure.heads[bone].dot(up))
    }
    if skinned:
        skull = max(skinned, key=skinned.__getitem__)
        # A marker at the top of the head may have been given the crown.
        under = figure.parents[skull]
        is_marker = len(figure.subtrees[skull]) == 1 and figure.parents[under] in below
        widths = [np.ptp(figure.body.get(each, [[0] * 3]), axis=0).max() for each in (under, skull)]
        return [under if is_marker and likeness(*widths) > LIKENESS else skull]
    highest = max(below, key=lambda bone: figure.heads[bone].dot(up), default=top)
    line = figure.lineages[highest]
    line = line[: line.index(top)][::-1]
    # The eyes and the jaw branch from the head, and an exporter may add a bone at its top.
    forks = [bone for bone in line if figure.parents.count(bone) > 1]
    return forks[:1] or (line[-2:-1] if len(line) > 2 else line[-1:])
