"""What a bone's name says of it. That is evidence, which the skeleton's shape has to bear out."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

SURE_WORDS = {
    "Toes": "toe|toebase|ball|つま先|足先",
    "Foot": "foot|足首",
    "UpperLeg": "thigh|up(?:per)? ?leg|leg ?up(?:per)?|femur",
    "LowerLeg": "shin|calf|(?:low(?:er)?|fore) ?leg|leg ?low(?:er)?|knee|tibia|ひざ|膝",
    "Hand": "hand|手首",
    "LowerArm": "(?:low(?:er)?|fore) ?arm|arm ?low(?:er)?|elbow|radius|ひじ|肘",
    "UpperArm": "up(?:per)? ?arm|arm ?up(?:per)?|humerus",
    "Shoulder": "collar|collarbone|clav|clavicle|肩",
    "head": "head|頭",
}
"""Each of these is one part of the body, whoever made the rig."""
VAGUE_WORDS = {
    "hip|pelvis|下半身": ("UpperLeg", "hips"),
    "shoulder|shldr": ("UpperArm", "Shoulder"),
    "ankle": ("Foot",),
    "wrist": ("Hand",),
    "palm": ("Hand",),
    # These come last, since "Arm_Wrist" is a wrist.
    "leg|足": ("UpperLeg", "LowerLeg"),
    "arm|腕": ("UpperArm",),
}
"""These are different bones in different rigs, or stand beside a bone with a surer name."""
HELPER_WORDS = "ik|pole|target|ctrl|control|roll|twist|tweak|heel|slot|mch|org|捩"
TIP_WORDS = "end|nub|top|tip|site|leaf|先"
EYE_WORDS = "(?:eye|eye ?ball|目)(?: (?:bone|joint|jnt|bind|def))?$"
BESIDE_EYE_WORDS = "lid|brow|lash|socket|master|upper|lower|under"
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[左右捩]|[^\W\dA-Za-z_左右捩]+")
_SIDES = {"left": 1, "l": 1, "lf": 1, "左": 1, "right": -1, "r": -1, "rt": -1, "右": -1}


class BoneName(NamedTuple):
    word: str
    """The pattern that it matched, or nothing."""
    parts: tuple[str, ...]
    """What that word can mean."""
    is_sure: bool
    side: int
    """1 on the left, -1 on the right, and 0 if it does not say."""
    is_helper: bool
    """A control, a twist bone or the like."""
    is_tip: bool
    """It only marks where its parent ends."""


@lru_cache(maxsize=4096)
def read_name(name: str) -> BoneName:
    text, side = _words_of(name)
    is_helper, is_tip = (bool(_find(each, text)) for each in (HELPER_WORDS, TIP_WORDS))
    sure = ((word, (part,)) for part, word in SURE_WORDS.items())
    for word, parts in (*sure, *VAGUE_WORDS.items()):
        if found := _find(word, text):
            side = side or _SIDES.get(found[1], 0)
            return BoneName(word, parts, word not in VAGUE_WORDS, side, is_helper, is_tip)
    return BoneName("", (), False, side, is_helper, is_tip)


def eye_side(name: str) -> int:
    """The side of the eyeball that it names, or 0."""
    text, side = _words_of(name)
    found = None if _find(BESIDE_EYE_WORDS, text) else _find(EYE_WORDS, text)
    return side or _SIDES.get(found[1], 0) if found else 0


def _words_of(name: str) -> tuple[str, int]:
    """All but those for its side, and that side."""
    plain = unicodedata.normalize("NFKC", name).rpartition(":")[2]
    words = [word.lower() for word in _WORD.findall(plain)]
    side = next((_SIDES[word] for word in words if word in _SIDES), 0)
    return " ".join(word for word in words if word not in _SIDES), side


def _find(word: str, text: str) -> re.Match[str] | None:
    """As a whole word, though a side may be joined to it, as in "lfemur"."""
    return re.search(rf"\b(left|right|l|r|)(?:{word})s?\b", text)
