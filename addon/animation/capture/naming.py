"""Guess which actions are which clips: by their names, and else by their motion."""

import re
from collections.abc import Collection, Mapping, Sequence

from ..sources.clip_types import GAITS, RESTS, clip_types
from .judging import Verdict

FILLER = {
    *("loop", "cycle", "rig", "armature", "mixamo", "com", "layer", "anim", "take"),
    *("fwd", "forward", "in", "place", "inplace", "ip", "rm"),
    *("a", "f", "mm", "mf", "default", "normal"),
}
JUDGED = {
    "stand": (("stand",), {"idle"}, ("fidget",)),
    "walk": (("walk",), {"walk"}, ("run", "crouch_walk")),
    "run": (("walk", "sprint"), {"run", "jog", "sprint"}, ("walk",)),
    "crouch": (("crouch",), {"crouch"}, ()),
    "crouch_walk": (("crouch_walk",), {"crouch", "sneak"}, ()),
    "jump": (("jump",), {"jump"}, ()),
}
"""For each kind of motion: the clips that it is, the words for it, and the near kinds that one of
those words makes it."""
PLAINLY = 0.55
"""The least purity of a motion that has no name to bear it out."""
PLAIN_KINDS = ("stand", "walk", "run", "crouch_walk")
"""Their motion is unmistakable. A cheer can look like a jump, and a bow like a crouch."""
OTHER_MOVES = {
    *("left", "right", "l", "r", "back", "backward", "backwards", "bwd", "strafe", "turn"),
    *("start", "stop", "end", "land", "fall", "slide", "hang", "climb", "swim", "sit", "pose"),
    "to",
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
    name = re.sub(r"\.\d+$", "", name)
    # Blender's BVH importer gives the rig and its action one name.
    name = re.sub(whole_word, " ", name) if rig and rig != name else name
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
    return pairs


def choose(
    verdicts: Mapping[str, Verdict], rig: str, listed: Collection[str] = ()
) -> list[tuple[str, str]]:
    """The same, with the motion that is most plainly so for each kind that no name gives.

    `listed` are the clips that the character has already.
    """
    # "Crouching" may be a walk.
    pairs = [
        (clip, action)
        for clip, action in guess(list(verdicts), rig)
        if not (clip in RESTS and verdicts[action].kind in (*GAITS, "run"))
    ]
    for kind, (clips, _, _) in JUDGED.items():
        taken = {action for _, action in pairs}
        runs = {action for clip, action in pairs if clip == "sprint"}
        # A run is offered as a walk too, but does not take the place of one.
        if any(clip == clips[-1] and (kind != "walk" or each not in runs) for clip, each in pairs):
            continue
        ranks = {
            action: rank
            for action, verdict in verdicts.items()
            if action not in taken and (rank := _rank(kind, verdict, set(words_of(action, rig))))
            if _may_be_listed(kind, verdict, action, rank[0], clips[-1] in listed)
        }
        if ranks:
            pairs += [(clip, max(ranks, key=ranks.__getitem__)) for clip in clips]
    return pairs


def _may_be_listed(kind: str, verdict: Verdict, name: str, is_named: bool, is_taken: bool) -> bool:
    """Its name or its motion is enough for an empty row. To take one over, it needs both."""
    is_plain = kind in PLAIN_KINDS and verdict.kind == kind and verdict.purity >= PLAINLY
    if is_taken:
        return is_named and is_plain
    return is_named or is_plain or _is_a_number(name)


def _is_a_number(name: str) -> bool:
    """As a take from a shoot is, whose name says nothing of what is in it."""
    return bool(re.search(r"\d", re.sub(r"\.\d+$", "", name)))


def _rank(kind: str, verdict: Verdict, words: set[str]) -> tuple[bool, bool, float] | None:
    """None if it is not of that kind. Of two that are named for it, the plainer name is better."""
    _, own_words, near_kinds = JUDGED[kind]
    is_named = bool(words & own_words)
    others = {word for _, each, _ in JUDGED.values() for word in each} - own_words
    others -= {"idle", "walk"} if kind.startswith("crouch") else set()
    if words & (OTHER_MOVES | others) or verdict.kind not in (kind, *near_kinds * is_named):
        return None
    if not is_named and verdict.purity < PLAINLY:
        return None
    return is_named, verdict.kind == kind, verdict.purity - is_named * len(words - FILLER)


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
