"""Splice bakes into what an object plays already.

An object's shot is as a rule one action: the user's own keys, with each take's bake on its own
frames among them. The user's action is never changed. It is copied, and kept. A bake gets an action
and a strip of its own only if asked, or if there are other strips that it must play over.

A `Splicer` holds the keys of those actions in tables, and changes nothing until it is written.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...core import checks
from ...core.vectors import Floats, Integers
from ...curves import key_table
from ...curves.hand_edits import Edit, edits_between, with_edit
from ...curves.key_table import CHANNEL, FRAME, INTERPOLATION, KEY_TYPE, NO_KEYS, VALUE, Table
from ...curves.keys import Interpolation
from ...curves.sampled_fit import Marks
from ...directing.retiming import UNCHANGED, Retiming
from ...formats.bakes import unpack_original
from .. import compat
from ..fcurves import scene_frames
from . import actions, strips
from .sections import Section, check_readable, sections_of
from .tables import Channels

GENERATED = 5
"""Blender's type for a key that nobody set. Ours only hold the user's last value up to a bake."""
JUMP = 0.5
"""A value that changes by this much more than its slopes explain is cut to, and not eased to."""


@dataclass
class Reel:
    """One action, and what plays it."""

    action: bpy.types.Action | None = None
    track: Any = None
    """None for the active action, and for a new one."""
    slot: str = ""
    sections: list[Section] = field(default_factory=list)
    keys: Table = field(default_factory=lambda: NO_KEYS)
    baked: Table = field(default_factory=lambda: NO_KEYS)
    covered: Table = field(default_factory=lambda: NO_KEYS)
    """The user's keys on the frames of the sections. They come back when a section goes."""
    as_read: Table = field(default_factory=lambda: NO_KEYS)
    is_changed: bool = False
    has_hand_work: bool = False
    """It carries edits of the user's, or channels that only they have keyed."""
    is_carried: bool = False
    """A bake in it goes on with all that the user has done to its curves."""
    has_lost_edits: bool = False

    def are_hand_keys(self) -> Marks:
        is_ours = self.keys[:, KEY_TYPE] == GENERATED
        for section in self.sections:
            is_ours |= key_table.within(self.keys, section.first, section.last)
        return np.asarray(~is_ours)


class Lifted(NamedTuple):
    """What some sections held."""

    baked: Table
    edits: list[Edit]
    homes: dict[str, Reel]
    """Of each take."""
    moved_keys: int
    takes: set[str]


class Splicer:
    def __init__(self, obj: bpy.types.Object, ignored: Collection[Any] = ()) -> None:
        """The `ignored` tracks are about to go."""
        self.object, self.channels, self.reels = obj, Channels(), list[Reel]()
        self.beneath: list[Any] = []
        """The user's strips that the bakes play over, and any active action that will be one."""
        self.moved: list[Any] = []
        """The strips of bakes that the user has moved or stretched."""
        animation: Any = obj.animation_data
        if animation is None:
            return
        above: list[Any] = []

        for track, strip in strips.strips_of(obj) if animation.use_nla else ():
            if track.mute or strip.mute or track in ignored:
                continue
            if sections_of(strip.action) and strips.plays_as_keyed(strip):
                self.reels.append(self._read(strip, track))
                self.beneath, above = self.beneath + above, []
            elif not strips.is_a_layer(track):
                above.append(strip)
                self.moved += [strip] * bool(sections_of(strip.action))
        is_solid = animation.action and not strips.is_action_a_layer(animation)
        # The user's tracks over our bakes stay there, as their layers do.
        self.beneath += above if is_solid or not self.reels else []
        if is_solid and (sections_of(animation.action) or self._can_be_spliced(animation)):
            self.reels.append(self._read(animation))
        elif is_solid:
            self.beneath.append(animation)

    def _can_be_spliced(self, animation: Any) -> bool:
        is_alone = not (self.reels or self.beneath)
        return is_alone and all(map(strips.is_plain, compat.played_fcurves(animation)))

    def _read(self, player: Any, track: Any = None) -> Reel:
        action, keys = player.action, self.channels.read(compat.played_fcurves(player))
        check_readable(action)
        reel = Reel(action, track, compat.slot_played_by(player), sections_of(action, True), keys)
        reel.as_read, reel.baked = keys, keys if reel.sections else NO_KEYS
        if isinstance(blob := actions.notes(action).get("original"), bytes):
            with checks.error_context(f'the bake "{action.name}" cannot be read'):
                names, *tables = unpack_original(blob)
            reel.baked, reel.covered = (self.channels.renumbered(each, names) for each in tables)
        return reel

    @property
    def sections(self) -> list[Section]:
        return sorted(
            (each for reel in self.reels for each in reel.sections), key=lambda s: s.first
        )

    def drop(
        self, is_dropped: Callable[[Section], bool], lifted: Collection[str] = ()
    ) -> dict[str, Reel]:
        """Gives where each take's was. A moved strip that has one, or a `lifted` one, stops."""
        for strip in self.moved:
            moved = (_as_played(strip, each) for each in sections_of(strip.action))
            if strip in self.beneath and any(is_dropped(s) or s.take in lifted for s in moved):
                self.beneath.remove(strip)
        dropped = {each.take: False for each in self.sections if is_dropped(each)}
        return self.lift(dropped, UNCHANGED, False).homes

    def lift(self, takes: dict[str, bool], retiming: Retiming, edits_follow: bool) -> Lifted:
        """Take out the bakes of some takes. For each, it says whether its edits are to be kept."""
        is_noted = retiming is not UNCHANGED
        takes = {take: keeps and (edits_follow or not is_noted) for take, keeps in takes.items()}
        found = [(s, reel) for reel in self.reels for s in reel.sections if s.take in takes]
        parts, kept = [], []
        for section, reel in sorted(found, key=lambda each: each[0].first):
            first, last = section.first, section.last
            parts.append(baked := key_table.part(reel.baked, first, last))
            edits = list(edits_between(baked, key_table.part(reel.keys, first, last), first, last))
            kept += edits * takes[section.take]
            is_edited = bool(edits or np.ptp(section.warp.delays))
            reel.has_lost_edits |= is_edited and not takes[section.take]
        # All are fenced first, or the keys that one gives back would seem to be beside the next.
        for section, reel in found:
            _fence(reel, section)
        for section, reel in found:
            _clear(reel, section)
            reel.is_carried |= takes[section.take]
        moved = [edit.retimed(retiming) for edit in kept]
        count = sum(
            _moved(a.edited, b.edited)[1:-1].sum() for a, b in zip(kept, moved, strict=True)
        )
        table = key_table.retimed(key_table.merged(parts), retiming)
        homes = {section.take: reel for section, reel in found}
        return Lifted(table, moved, homes, int(count), set(homes))

    def retime(self, retiming: Retiming, hand_keys_follow: bool) -> int:
        """Gives the number of the user's keys that have moved."""
        count = 0
        for reel in self.reels if retiming is not UNCHANGED else ():
            old, is_theirs = reel.keys, reel.are_hand_keys()
            reel.keys, reel.baked, reel.covered = (
                key_table.retimed(each, retiming, stays_whole=True)
                for each in (reel.keys, reel.baked, reel.covered)
            )
            if not hand_keys_follow:
                reel.keys = key_table.merged([old[is_theirs], reel.keys[~is_theirs]])
            else:
                count += _moved(old, reel.keys)[is_theirs].sum()
            for each in reel.sections:
                each.retime(retiming)
            reel.is_changed |= not np.array_equal(old, reel.keys)
        return int(count)

    def add_to_hand_keys(self, channel: int, first: float, last: float, value: float) -> None:
        for reel in self.reels:
            is_chosen = key_table.within(reel.keys, first, last) & (
                reel.keys[:, CHANNEL] == channel
            )
            reel.keys = reel.keys.copy()
            reel.keys[is_chosen, key_table.VALUES] += value
            reel.is_changed |= bool(is_chosen.any())

    def hand_keyed(self) -> Integers:
        """The channels that only the user has keyed."""
        theirs = (np.setdiff1d(r.keys[:, CHANNEL], r.baked[:, CHANNEL]) for r in self.reels)
        return np.concatenate([[], *theirs]).astype(int)

    def _home_for(self, earlier: Reel | None, as_strip: bool) -> Reel:
        """`earlier` held the bake that is being replaced."""
        if earlier is None and (as_strip or self.beneath or len(self.reels) != 1):
            # The user's own action then goes down whole, and not as a copy.
            if self.reels and self.reels[-1].action and not sections_of(self.reels[-1].action):
                self.reels.pop()
                self.beneath.append(self.object.animation_data)
            self.reels.append(Reel())
        return earlier or self.reels[-1]

    def curves_beneath(self) -> list[Any]:
        return [curve for player in self.beneath for curve in compat.played_fcurves(player)]

    def spans_beneath(self, channels: Integers) -> Floats:
        """[players, 2]: the first and last frames of what is beneath and keys any of these."""
        wanted = {self.channels.names[number] for number in channels.tolist()}
        spans = [
            strips.span_of(player)
            for player in self.beneath
            if not player.action
            or any((c.data_path, c.array_index) in wanted for c in compat.played_fcurves(player))
        ]
        return np.reshape(spans, (-1, 2))

    def put_run(
        self,
        sections: list[Section],
        baked: Table,
        lifted: Lifted,
        olds: list[str],
        as_strip: bool,
        tolerance: float,
    ) -> None:
        """Each section goes where that of an old take was, with the edits that those had."""
        curves = key_table.by_channel(baked) if lifted.edits else {}
        for edit in lifted.edits:
            if (channel := int(edit.edited[0, CHANNEL])) in curves:
                curves[channel] = with_edit(curves[channel], edit, tolerance)
        tables = [baked, *([np.concatenate(list(curves.values()))] if curves else [])]
        homes = [
            self._home_for(lifted.homes.get(old) or lifted.homes.get(section.take), as_strip)
            for old, section in zip(olds, sections, strict=True)
        ]
        for home in {id(each): each for each in homes}.values():
            own = [section for section, reel in zip(sections, homes, strict=True) if reel is home]
            self._put(home, own, *(key_table.part(t, own[0].first, own[-1].last) for t in tables))

    def _put(
        self, reel: Reel, sections: list[Section], baked: Table, edited: Table | None = None
    ) -> None:
        """Both tables hold the sections' frames. The second has the user's edits, if any."""
        played = baked if edited is None else edited
        first, last = sections[0].first, sections[-1].last
        channels = key_table.channels_in(played)
        keys, reel.is_changed = _with_pins(self.object, reel, self.channels, channels), True
        reel.keys = keys
        is_theirs = reel.are_hand_keys() & np.isin(keys[:, CHANNEL], channels)
        for frame, sign in ((first - 1, -1), (last + 1, 1)):
            keys = _cut_for_hand_keys(keys, reel.keys, is_theirs, frame, sign)
        for frame in (first, last):  # So the covered keys have the whole of their shape.
            theirs = reel.keys[is_theirs]
            before, after = (theirs[s * (theirs[:, FRAME] - frame) > 0, CHANNEL] for s in (-1, 1))
            keys = key_table.cut(keys, np.intersect1d(before, after), frame)
        is_inside = key_table.within(keys, first - 0.9, last + 0.9)
        is_inside &= np.isin(keys[:, CHANNEL], channels)
        reel.keys = keys
        is_covered = is_inside & reel.are_hand_keys()
        reel.covered = key_table.merged([reel.covered, keys[is_covered]])

        keys = keys[~is_covered]
        followed = keys[keys[:, FRAME] > last, CHANNEL]
        reel.has_hand_work |= (
            played is not baked
            or len(np.setdiff1d(keys[:, CHANNEL], channels)) > 0
            or any(section.warp is not UNCHANGED for section in sections)
        )
        played, baked = (key_table.cut(each, followed, last) for each in (played, baked))
        for seam in (section.first for section in sections[1:]):  # Each can then go by itself.
            played, baked = (
                key_table.cut(each, each[each[:, FRAME] > seam, CHANNEL], seam)
                for each in (played, baked)
            )
        reel.sections = sorted([*reel.sections, *sections], key=lambda each: each.first)
        reel.keys = _joined(keys, played, first, last)
        reel.baked = _joined(reel.baked, baked, first, last)
        _mend_joins(reel)


def _moved(old: Table, new: Table) -> Marks:
    return np.asarray(old[:, FRAME] != new[:, FRAME])


def _as_played(strip: Any, section: Section) -> Section:
    ends = scene_frames(strip, np.array([section.first, section.last], float))
    return Section(section.take, round(ends.min()), round(ends.max()), section.facts)


def _joined(table: Table, new: Table, first: int, last: int) -> Table:
    is_before = table[:, FRAME] < (first + last) / 2
    return key_table.merged([table[is_before], new, table[~is_before]])


def _fence(reel: Reel, section: Section) -> None:
    """So that the user's curves beside a section no longer depend on its keys."""
    first, last = section.first, section.last
    ours = key_table.channels_in(reel.baked)
    is_theirs = reel.are_hand_keys() & np.isin(reel.keys[:, CHANNEL], ours)
    is_theirs &= ~key_table.within(reel.keys, first, last)
    keys = reel.keys
    for frame, sign in ((first - 1, -1), (last + 1, 1)):
        keys = _cut_for_hand_keys(keys, reel.keys, is_theirs, frame, sign)
    reel.keys = keys


def _clear(reel: Reel, section: Section) -> None:
    """Take out a section's keys, and put back the user's that it covered."""
    ours, first, last = key_table.channels_in(reel.baked), section.first, section.last
    keys, theirs = reel.keys.copy(), reel.keys[reel.are_hand_keys()]
    reel.sections.remove(section)
    # With keys on both sides, the user's curve would run from one to the other without our hold.
    sides = theirs[theirs[:, FRAME] < first, CHANNEL], theirs[theirs[:, FRAME] > last, CHANNEL]
    is_hold = key_table.within(keys, first - 1, last + 1) & (keys[:, KEY_TYPE] == GENERATED)
    is_needed = is_hold & np.isin(keys[:, CHANNEL], np.intersect1d(*sides))
    keys[is_needed & (keys[:, FRAME] < first), INTERPOLATION] = Interpolation.CONSTANT
    reel.keys = keys[~(is_hold & ~is_needed & np.isin(keys[:, CHANNEL], ours))]

    def without(table: Table) -> Table:
        is_ours = key_table.within(table, first - 0.9, last + 0.9)
        for other in reel.sections:
            is_ours &= ~key_table.within(table, other.first, other.last)
        return np.asarray(table[~(is_ours & np.isin(table[:, CHANNEL], ours))])

    is_back = key_table.within(reel.covered, first - 0.9, last + 0.9)
    for other in reel.sections:
        is_back &= ~key_table.within(reel.covered, other.first, other.last)
    reel.keys = key_table.merged([without(reel.keys), reel.covered[is_back]])
    reel.baked, reel.covered = without(reel.baked), reel.covered[~is_back]
    reel.is_changed = True


def _cut_for_hand_keys(keys: Table, old: Table, is_theirs: Marks, frame: int, sign: int) -> Table:
    """Key a frame of each channel whose next key that way is the user's, so its curve stays."""
    beyond = np.flatnonzero(sign * (old[:, FRAME] - frame) > -0.1)[::sign]
    nearest = beyond[np.unique(old[beyond, CHANNEL], return_index=True)[1]]
    channels = old[nearest[is_theirs[nearest]], CHANNEL]
    is_held = ~np.isin(channels, old[sign * (old[:, FRAME] - frame) < 0.1, CHANNEL])
    keys = key_table.cut(keys, channels, frame)
    is_new = key_table.within(keys, frame, frame) & np.isin(keys[:, CHANNEL], channels[is_held])
    keys[is_new, KEY_TYPE] = GENERATED
    return keys


def _with_pins(obj: bpy.types.Object, reel: Reel, channels: Channels, keyed: Integers) -> Table:
    """Among the user's keys, a channel that they left unkeyed keeps the value that it has."""
    frames = reel.keys[reel.are_hand_keys() & np.isin(reel.keys[:, CHANNEL], keyed), FRAME]
    if not len(frames) or sections_of(reel.action):
        return reel.keys
    names = [
        channels.names[each] for each in np.setdiff1d(keyed, reel.keys[:, CHANNEL]).astype(int)
    ]
    pins = actions.as_they_are(obj, names, np.unique([frames.min(), frames.max()]))
    return key_table.merged([reel.keys, channels.table_of(pins)])


def _mend_joins(reel: Reel) -> None:
    """A bake holds its last pose until the next one. Into and out of hand keys it has one frame."""
    keys = reel.keys
    numbers = np.full(len(keys), -1)
    for number, section in enumerate(reel.sections):
        numbers[key_table.within(keys, section.first, section.last)] = number
    is_ours = np.isin(keys[:, CHANNEL], reel.baked[:, CHANNEL])
    rows = np.flatnonzero((np.diff(numbers) != 0) & (np.diff(keys[:, CHANNEL]) == 0) & is_ours[1:])
    before, after = keys[rows], keys[rows + 1]
    lasts = np.array([*(each.last for each in reel.sections), -np.inf])[numbers[rows]]
    is_join = after[:, FRAME] > lasts + 0.1
    rows, before, after = rows[is_join], before[is_join], after[is_join]
    slopes = [
        np.abs(np.divide(*(each[:, side] - each[:, key_table.POINT] + (1e-9, 0)).T[::-1]))
        for each, side in ((before, key_table.LEFT), (after, key_table.RIGHT))
    ]
    is_cut = np.abs(after[:, VALUE] - before[:, VALUE]) > JUMP + 2 * np.maximum(*slopes)
    is_cut |= (numbers[rows] >= 0) & (numbers[rows + 1] >= 0)
    is_cut |= before[:, INTERPOLATION] == Interpolation.CONSTANT
    is_near = after[:, FRAME] - before[:, FRAME] < 1.1
    keys[rows[is_near], INTERPOLATION] = Interpolation.LINEAR
    keys[rows[is_cut & (is_near | (numbers[rows] >= 0))], INTERPOLATION] = Interpolation.CONSTANT
