"""Find a humanoid's parts among bones, by the names that riggers and exporters give them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

HELPERS = re.compile(r"ik|pole|target|ctrl|control|roll|twist|tweak|heel|slot|^mch|^org|end$|nub$")
UPPER_LEG = re.compile(r"thigh|upleg|upperleg|^hip$")
LOWER_LEG = re.compile(r"shin|calf|lowerleg|knee|^leg$")
UPPER_ARM = re.compile(r"upperarm|uparm|^arm$")
LOWER_ARM = re.compile(r"forearm|lowerarm|elbow")
FOOT, TOE = re.compile(r"foot$|ankle$"), re.compile(r"toe|ball")
HAND, HEAD = re.compile(r"hand$"), re.compile(r"head$")
_PREFIX = re.compile(r"^(.*:|mixamorig\d*|def[-_]|bip\d*[ _]|cc_base_|j_bip_(c_)?)")
_SIDE = re.compile(r"(left|right)|(?:^|[ ._-])([lr])(?=$|[ ._-])")


@dataclass(frozen=True)
class Limb:
    upper: int
    lower: int
    end: int
    """The hand or the foot."""
    tip: int
    """The toe, or else `end` again."""
    side: int
    """1 on the left, -1 on the right."""


@dataclass(frozen=True)
class HumanoidMap:
    hips: int
    spine: tuple[int, ...]
    """From above the hips to the chest."""
    head: int
    legs: tuple[Limb, Limb]
    arms: tuple[Limb, Limb]
    """Each pair has the left first."""


def split_name(name: str) -> tuple[str, int]:
    """A bone's name as plain letters, and its side or 0."""
    plain = _PREFIX.sub("", name.lower())
    found = _SIDE.search(plain)
    side = {"l": 1, "r": -1}[(found[1] or found[2])[0]] if found else 0
    return re.sub(r"[^a-z]", "", _SIDE.sub("", plain)), side


def lineage(parents: Sequence[int], bone: int) -> list[int]:
    """A bone, then its parent, and so on."""
    line = []
    while bone >= 0:
        line.append(bone)
        bone = parents[bone]
    return line


def find_feet(names: Sequence[str]) -> list[int]:
    """Left then right: a toe, or else a foot. Even a rig of loose controls has these."""
    parts, feet = [split_name(name) for name in names], []
    for side in (1, -1):
        for pattern in (TOE, FOOT):
            matches = [
                i
                for i, (word, s) in enumerate(parts)
                if s == side and pattern.search(word) and not HELPERS.search(word)
            ]
            if matches:
                feet.append(min(matches, key=lambda i: not names[i].lower().startswith("def")))
                break
    return feet if len(feet) == 2 else []


def find_anatomy(names: Sequence[str], parents: Sequence[int]) -> HumanoidMap | None:
    parts = [split_name(name) for name in names]

    def matching(pattern: re.Pattern[str], side: int, among: Sequence[int]) -> list[int]:
        return [
            i
            for i in among
            if parts[i][1] == side
            and pattern.search(parts[i][0])
            and not HELPERS.search(parts[i][0])
        ]

    def limb(
        upper: re.Pattern[str], lower: re.Pattern[str], end: re.Pattern[str], side: int
    ) -> Limb | None:
        for last in matching(end, side, range(len(names))):
            line = lineage(parents, last)[1:]
            uppers, lowers = matching(upper, side, line), matching(lower, side, line)
            if uppers and lowers and line.index(lowers[-1]) < line.index(uppers[-1]):
                children = [i for i, parent in enumerate(parents) if parent == last]
                return Limb(
                    uppers[-1], lowers[-1], last, (*matching(TOE, side, children), last)[0], side
                )
        return None

    left_leg, right_leg = (limb(UPPER_LEG, LOWER_LEG, FOOT, side) for side in (1, -1))
    left_arm, right_arm = (limb(UPPER_ARM, LOWER_ARM, HAND, side) for side in (1, -1))
    if not (left_leg and right_leg and left_arm and right_arm):
        return None

    def fork(*limbs: Limb) -> int:
        lines = [lineage(parents, each.upper) for each in limbs]
        return next((bone for bone in lines[0] if all(bone in line for line in lines)), -1)

    hips, chest = fork(left_leg, right_leg, left_arm, right_arm), fork(left_arm, right_arm)
    if hips < 0:
        return None
    trunk = lineage(parents, chest)
    spine = tuple(reversed(trunk[: trunk.index(hips)]))
    heads = [i for i in matching(HEAD, 0, range(len(names))) if chest in lineage(parents, i)]
    return HumanoidMap(
        hips, spine, (*heads, chest)[0], (left_leg, right_leg), (left_arm, right_arm)
    )
