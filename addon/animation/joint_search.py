"""Guess which bones are a humanoid's joints: the limbs first, and the trunk from them."""

from .humanoid_map import SIDES, Bones, Joints, fork, lineage, missing
from .limb_names import limbs_by_name, named
from .limb_shapes import limbs_by_shape, longest_chains


def find_joints(bones: Bones, given: Joints) -> Joints:
    """What is given stands, and the rest is fitted round it."""
    limbs = limbs_by_name(bones) | given
    if missing({"hips", *limbs}):
        limbs = (limbs_by_shape(bones) or limbs) | given
    if missing({"hips", *limbs}):
        return limbs
    trunk = _trunk(bones, limbs)
    return {joint: bone for joint, bone in trunk.items() if bone not in limbs.values()} | limbs


def _trunk(bones: Bones, limbs: Joints) -> Joints:
    parents, heads = bones.parents, bones.heads
    thighs, arms = ([limbs[side + part] for side in SIDES] for part in ("UpperLeg", "UpperArm"))
    top, base = fork(parents, *arms), fork(parents, *thighs, *arms)
    if top < 0:
        return {}
    line = lineage(parents, top)[::-1]
    line = line[line.index(base) :] if base >= 0 else line
    # Where the legs and the spine both hang from a root on the floor, that is not the hips.
    thigh = (heads[limbs["leftLowerLeg"]] - heads[thighs[0]]).length
    if len(line) > 1 and heads[thighs[0]].z - heads[line[0]].z > thigh:
        pelvis = fork(parents, *thighs)
        line = [pelvis, *line[1:]] if pelvis != base else line[1:]
    hips, *spine = line
    if len(spine) > 3:
        spine = [spine[0], spine[len(spine) // 2], spine[-1]]
    joints = dict(zip(("hips", "spine", "chest", "upperChest"), (hips, *spine), strict=False))
    for side, arm in zip(SIDES, arms, strict=True):
        if parents[arm] != top:
            joints[f"{side}Shoulder"] = lineage(parents, arm)[lineage(parents, arm).index(top) - 1]
    taken = {bone for limb in (*thighs, *arms) for bone in lineage(parents, limb)}
    return joints | _neck_and_head(bones, top, taken)


def _neck_and_head(bones: Bones, top: int, taken: set[int]) -> Joints:
    parents, heads = bones.parents, bones.heads
    branches = [bone for bone, above in enumerate(parents) if above == top and bone not in taken]
    below = [bone for bone in range(len(parents)) if set(branches) & {*lineage(parents, bone)}]
    if found := named(bones.names, "head", 0, below):
        line = lineage(parents, found[0])
        line = line[: line.index(top)][::-1]
    else:
        chains = longest_chains(bones)
        line = max((chains[bone] for bone in branches), key=lambda c: heads[c[0]].z, default=[])
        line = [bone for bone in line if (heads[bone] - heads[parents[bone]]).length > 1e-5]
        # The eyes and the jaw branch from the head, and an exporter may add a bone at its top.
        forks = [index for index, bone in enumerate(line) if parents.count(bone) > 1]
        if forks:
            line = line[: forks[0] + 1]
        elif len(line) > 2:
            gap, last = heads[line[-1]] - heads[line[-2]], bones.tails[line[-1]] - heads[line[-1]]
            line = line if last.length > 1.5 * gap.length else line[:-1]
    return dict(zip(("head", "neck"), line[-1:] + line[:-1][:1], strict=False))
