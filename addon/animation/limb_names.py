"""Find limbs among bones, by the names that riggers and exporters give them."""

import re
from collections.abc import Iterable, Sequence

from .humanoid_map import SIDES, Bones, Joints, lineage

HELPERS = re.compile(r"ik|pole|target|ctrl|control|roll|twist|tweak|heel|slot|^mch|^org|end$|nub$")
SPELLINGS = {
    "UpperLeg": ("thigh|upleg|upperleg|legupper", "^hip$", "^leg$"),
    "LowerLeg": ("shin|calf|lowerleg|leglower|knee", "^leg$"),
    "Foot": ("foot$", "ankle$"),
    "Toes": ("toe|ball",),
    "UpperArm": ("upperarm|uparm|armupper", "^arm$"),
    "LowerArm": ("forearm|lowerarm|armlower|elbow",),
    "Hand": ("hand$", "wrist$"),
    "head": ("head$",),
}
"""With the surest first."""
_PREFIX = re.compile(r"^(.*:|mixamorig\d*|def[-_]|bip\d*[ _]|cc_base_|j_bip_(c_)?)")
_SIDE = re.compile(r"(left|right)|(?:^|[ ._-])([lr])(?=$|[ ._-])")
_JOINED_SIDE = re.compile(r"(?<=[a-z])([LR])$|^([LR])(?=[A-Z][a-z])")


def split_name(name: str) -> tuple[str, int]:
    """A bone's name as plain letters, and its side or 0."""
    plain = _PREFIX.sub("", _JOINED_SIDE.sub(r" \1\2 ", name).lower())
    found = _SIDE.search(plain)
    side = {"l": 1, "r": -1}[(found[1] or found[2])[0]] if found else 0
    return re.sub(r"[^a-z]", "", _SIDE.sub("", plain)), side


def named(names: Sequence[str], part: str, side: int, among: Iterable[int]) -> list[int]:
    """The bones that may be a part, with the likeliest first."""
    split = {bone: split_name(names[bone]) for bone in among}
    words = {bone: w for bone, (w, own) in split.items() if own == side and not HELPERS.search(w)}
    return [
        bone
        for spelling in SPELLINGS[part]
        for bone, word in words.items()
        if re.search(spelling, word)
    ]


def find_feet(names: Sequence[str]) -> list[int]:
    """Left then right: a toe, or else a foot. Even a rig of loose controls has these."""
    every = sorted(range(len(names)), key=lambda bone: not names[bone].lower().startswith("def"))
    found = [
        [*named(names, "Toes", side, every), *named(names, "Foot", side, every)]
        for side in SIDES.values()
    ]
    return [feet[0] for feet in found] if all(found) else []


def limbs_by_name(bones: Bones) -> Joints:
    """As much of each limb as its names give."""
    joints: Joints = {}
    for side in SIDES:
        for parts in (("UpperLeg", "LowerLeg", "Foot", "Toes"), ("UpperArm", "LowerArm", "Hand")):
            tops = named(bones.names, parts[0], SIDES[side], range(len(bones.names)))
            chains = (_chain(bones, top, parts[1:], SIDES[side]) for top in tops)
            found = max(chains, key=lambda chain: min(len(chain), 3), default=[])
            joints |= {side + part: bone for part, bone in zip(parts, found, strict=False)}
    return joints


def _chain(bones: Bones, top: int, parts: Sequence[str], side: int) -> list[int]:
    chain, every = [top], range(len(bones.names))
    for part in parts:
        below = [bone for bone in every if chain[-1] in lineage(bones.parents, bone)[1:]]
        found = named(bones.names, part, side, below)
        if not found and part == "Foot":  # A foot that is its own IK target hangs from the root.
            found = named(bones.names, part, side, every)
        if not found:
            break
        chain.append(found[0])
    return chain
