"""Guess which of a rig's actions are which clips."""

import itertools
import re
from collections.abc import Sequence

from .clip_types import clip_types

FILLER = {
    *("loop", "cycle", "rig", "armature", "mixamo", "com", "layer", "anim", "take"),
    *("fwd", "forward", "in", "place", "inplace", "ip", "rm"),
    *("a", "f", "mm", "mf", "default", "normal"),
}
LAST_RESORTS = ({"stand": "idle"}, {"walk": "walk", "sprint": "run"})
"""A rig with none of such a group takes an action in some style, such as "Run Anime"."""
OTHER_MOVES = {
    *("left", "right", "l", "r", "back", "backward", "backwards", "bwd", "strafe", "turn"),
    *("start", "stop", "end", "jump", "fall", "crouch", "slide", "hang", "climb", "swim", "sit"),
}
SYNONYMS = {
    "walking": "walk",
    "running": "run",
    "jogging": "jog",
    "sprinting": "sprint",
    "jumping": "jump",
    "falling": "fall",
    "landing": "land",
    "crouching": "crouch",
    "crouched": "crouch",
    "standing": "stand",
    "hanging": "hang",
    "climbing": "climb",
    "sliding": "slide",
    "sneaking": "sneak",
}


def words_of(name: str, rig: str = "") -> list[str]:
    # Or "rig" would be cut out of "right". A capital begins a word wherever it is.
    whole_word = rf"(?:(?<![a-z])|(?=[A-Z])){re.escape(rig)}(?![a-z])"
    name = re.sub(r"\.\d+$", "", re.sub(whole_word, " ", name) if rig else name)
    words = re.findall(r"[a-z]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower())
    return [SYNONYMS.get(word, word) for word in words]


def guess(actions: Sequence[str], rig: str) -> list[tuple[str, str]]:
    """Pairs of a clip and an action's name. Of equal matches, the earlier action is taken."""
    spelt = {action: words_of(action, rig) for action in actions}
    pairs = []
    for clip, declared in clip_types().items():
        for group in declared.spellings:
            fits = (action for spelling in group for action in _matches(spelling, clip, spelt))
            if best := next(fits, None):
                pairs.append((clip, best))
    for rows in LAST_RESORTS:
        if not {clip for clip, _ in pairs} & rows.keys():
            for clip, word in rows.items():
                styled = (a for a, words in spelt.items() if _is_style_of(word, words))
                pairs += [(clip, action) for action in itertools.islice(styled, 1)]
    return pairs


def _is_style_of(word: str, words: list[str]) -> bool:
    told = [each for each in words if each not in FILLER]
    return len(told) == 2 and told[0] == word and told[1] not in OTHER_MOVES


def _matches(spelling: str, clip: str, spelt: dict[str, list[str]]) -> list[str]:
    wanted, found = set(spelling.split()), []
    for action, words in spelt.items():
        # "Crouch_Fwd" is the walk and "Crouch" the idle; "Jump_Loop" is the fall.
        says_forward = bool({"fwd", "forward"} & set(words))
        if spelling == "crouch" and says_forward != (clip == "crouch_walk"):
            continue
        if spelling == "jump" and "loop" in words:
            continue
        if set(words) - (FILLER - wanted) == wanted:
            found.append(action)
    return sorted(found, key=lambda action: "rm" in spelt[action])
