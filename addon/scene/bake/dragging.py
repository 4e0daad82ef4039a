"""Find how the user has retimed a bake's keys, so that the next bake can have that timing too."""

import itertools
from collections.abc import Collection

import numpy as np

from ...curves import key_table
from ...curves.hand_edits import common_delays, delays_of_keys
from ...directing.retiming import UNCHANGED, Retiming
from ..rigs import binding
from .splicing import Reel, Splicer


def _drags_in(reel: Reel) -> dict[str, Retiming]:
    """For each take whose keys have moved: from the frames that they were baked on, to theirs."""
    found = _drags(reel, with_repeats=False)
    middles = [found.get(s.take, UNCHANGED)((s.first + s.last) / 2) for s in reel.sections]
    # Keys that repeat a value tell of a wait too, unless their takes have changed places.
    if (np.diff(middles) > 0).all():
        found = _drags(reel, with_repeats=True)
    for earlier, later in itertools.pairwise(reel.sections):
        if earlier.last == later.first and {earlier.take, later.take} <= found.keys():
            before, after = found[earlier.take], found[later.take]
            if abs(after.delays[0] - before.delays[-1]) <= 1:
                after.delays[0] = before.delays[-1]
    return {take: drag for take, drag in found.items() if drag.delays.any()}


def _drags(reel: Reel, with_repeats: bool) -> dict[str, Retiming]:
    moves, found = delays_of_keys(reel.baked, reel.keys, with_repeats), {}
    for section in reel.sections if moves[:, -1].any() else ():
        # A key that two takes share has gone with only one of them.
        inside = section.first + (not with_repeats), section.last - (not with_repeats)
        if len(rows := moves[key_table.within(moves, *inside)]):
            frames, delays = common_delays(rows)
            # Keys that have passed one another were not dragged with the rest.
            now = frames + delays
            is_in_order = np.maximum.accumulate(now) < np.minimum.accumulate(now[::-1])[::-1] + 0.01
            if is_in_order.any():
                drag = Retiming(frames[is_in_order], delays[is_in_order])
                found[section.take] = drag.between(section.first, section.last)
    return found


def line_up_root(splicer: Splicer) -> set[str]:
    """Gives the takes that it has moved. A rig that agrees has more keys, so it tells more."""
    drags, rig = drags_of(splicer), binding.rig_of(splicer.object)
    for take, finer in drags_of(Splicer(rig)).items() if drags and rig else ():
        if (own := drags.get(take)) and np.allclose(finer(own.frames), own(own.frames), 0, 1):
            drags[take] = finer
    _line_up(splicer, drags)
    return set(drags)


def line_up_child(splicer: Splicer, with_root: Collection[str]) -> None:
    """A drag inside a take that the root does not share is left as an edit, which is carried."""
    drags = drags_of(splicer).items()
    _line_up(
        splicer, {t: drag for t, drag in drags if t in with_root or drag.delays[[0, -1]].any()}
    )


def drags_of(splicer: Splicer) -> dict[str, Retiming]:
    return {take: drag for reel in splicer.reels for take, drag in _drags_in(reel).items()}


def _line_up(splicer: Splicer, drags: dict[str, Retiming]) -> None:
    """Move each bake's record to where its keys are, so that only their values seem edited."""
    for reel in splicer.reels:
        if dragged := [each for each in reel.sections if each.take in drags]:
            reel.baked, reel.covered = (
                _dragged(reel, t, drags) for t in (reel.baked, reel.covered)
            )
            for section in dragged:
                section.retime(drags[section.take])
            reel.sections.sort(key=lambda section: section.first)


def _dragged(reel: Reel, table: key_table.Table, drags: dict[str, Retiming]) -> key_table.Table:
    parts = []
    for section in reel.sections:
        part = table[key_table.within(table, section.first, section.last)]
        parts.append(
            key_table.retimed(part, drags[section.take]) if section.take in drags else part
        )
    return key_table.merged(parts)
