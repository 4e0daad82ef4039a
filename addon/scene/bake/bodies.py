"""A run of takes as keys on a character's rig. After a change, only what is near it is posed."""

import itertools
from collections.abc import Sequence
from typing import Any, cast

import bpy
import numpy as np

from ...animation.matching.choices import Choices
from ...animation.signals import taken
from ...animation.sources.timeline import FrameSource
from ...core.vectors import Floats
from ...curves import key_table
from ...curves.key_table import NO_KEYS, Table
from ...directing.retiming import UNCHANGED, Retiming
from ...formats.bakes import pack_trail
from ..character.characters import scene_of
from ..motion import libraries
from ..rigs import binding, bone_keys
from ..rigs.own_pose import posed_bones
from ..rigs.posing import Performance, Poser, Route
from ..takes import store
from ..takes.store import Take
from . import directions, key_poses, neighbours
from .arranging import Arrangement
from .neighbours import Side
from .patching import Earlier, Patch, channels_of
from .planning import Options, Plan
from .runs import Part, Run
from .sections import Section
from .splicing import Lifted, Splicer


def performance_of(root: bpy.types.Object, run: Run, plan: Plan) -> Performance:
    """On all its frames."""
    takes = [part.take for part in run.parts if part.take]
    performer = binding.performer_of(root, directions.excerpts_of(takes))
    poser = Poser(scene_of(root), performer, libraries.database_of(root))
    return poser.perform(plan.route, directions.directions_of(run, performer), slice(None))


class BodyKeyer:
    def __init__(self, root: bpy.types.Object, sections: Sequence[Section], take: Take) -> None:
        """`sections` are the root's."""
        baked = {section.take for section in sections}
        takes = [take, *(each for each in store.takes_of(root) if each.uid in baked)]
        self._root, self._rig = root, cast(Any, binding.required_rig(root))
        self.performer = binding.performer_of(root, directions.excerpts_of(takes))
        self._poser = Poser(scene_of(root), self.performer, libraries.database_of(root))
        self._choices: list[tuple[Run, Choices]] = []
        skeleton, posed = self.performer.skeleton, posed_bones(self._rig, self.performer.bone_map)
        posed |= {skeleton.names[bone] for bone in self.performer.held}
        bones = (bone for bone in self._rig.pose.bones if bone.name not in posed)
        self._spare = {bone.path_from_id() for bone in bones}
        """The bones that the user may go on animating through a take, such as a jaw."""

    def is_directed_anew(self, part: Part) -> bool:
        old = part.old.facts.get("ranges", []) if part.old else []
        return bool(directions.ranges_of(part, self._poser.rate) != old)

    def poses_beside(self, splicer: Splicer, side: Side) -> Floats | None:
        names = splicer.channels.names + [
            (curve.data_path, curve.array_index) for curve in splicer.curves_beneath()
        ]
        bones = ((path, index) for path, index in names if path.startswith("pose.bones"))
        is_humanoid = self.performer.skeleton.humanoid
        bodily = (n for n in bones if not is_humanoid or n[0].rpartition(".")[0] not in self._spare)
        return neighbours.poses_beside(
            splicer, side, self.performer, splicer.channels.numbers(bodily)
        )

    def keys(
        self,
        run: Run,
        plan: Plan,
        options: Options,
        arranged: Arrangement,
        splicer: Splicer,
        lifted: Lifted,
    ) -> tuple[Plan, Table]:
        """With key poses the root's keys change too. It notes what it did in the run's sections."""
        earlier, asked = (
            self._earlier(run, plan, options, arranged, lifted),
            directions.directions_of(run, self.performer),
        )
        old = lifted.baked
        if run.warp is not UNCHANGED:
            old = key_table.retimed(old, run.warp.inverse)
        patch = Patch(self._poser, run, plan.route, earlier, splicer, old)
        if not patch.pose(asked):
            earlier.has_keys[:] = False
            (patch := Patch(self._poser, run, plan.route, earlier, splicer, NO_KEYS)).pose(asked)
        if options.key_poses:
            whole = slice(0, len(run.frames))
            error = max(p.old.facts.get("error", 0) if p.old else 0 for p in run.parts)
            kept = key_poses.Kept(patch.is_kept, np.unique(old[:, key_table.FRAME]), error)
            posed = key_poses.Posed(self._rig, patch.performance(whole), patch.values(whole))
            plan, curves = key_poses.keyed(plan, options, posed, kept)
            table = splicer.channels.table_of(curves)
        else:
            table = patch.keys(options.for_bones)
        if patch.choices:
            self._choices.append((run, patch.choices))
        for part in run.parts:
            frames, section = run.slice_of(part), part.section
            section.blobs["trail"] = pack_trail(taken(patch.trail, frames))
            section.facts["sources"] = _stretches(patch.sources[frames], section.first) * bool(
                patch.choices
            )
            section.facts["is_fresh"] = not earlier.has_strides.any()
        return plan, self._less_the_users(splicer, table)

    def keys_along(self, run: Run, route: Route, options: Options, splicer: Splicer) -> Table:
        """For a route that is not the run's own."""
        asked = directions.directions_of(run, self.performer, route.frames[0])
        performance = self._poser.perform(route, asked, slice(None))
        channels = channels_of(self._rig, performance)
        curves = bone_keys.curves_of(self._rig, channels, performance, options.for_bones)
        return self._less_the_users(splicer, splicer.channels.table_of(curves))

    def _earlier(
        self, run: Run, plan: Plan, options: Options, arranged: Arrangement, lifted: Lifted
    ) -> Earlier:
        earlier, body = Earlier(run), self._poser.digest + directions.listed_by(self._root)
        made_with = [
            repr((options.for_bones, options.key_poses)),
            plan.route.digest,
            self._poser.level_digest,
        ]
        is_noted = arranged.own.retiming is not UNCHANGED and arranged.own in run.parts
        for part in run.parts:
            facts, ranges = part.section.facts, directions.ranges_of(part, run.rate)
            old = part.old.facts if part.old and "trail" in part.old.blobs else {}
            is_own = part is arranged.own
            # A neighbour keeps its motion whatever has changed since, as it was not asked for.
            is_same_body = old and (not is_own or old["body"] in (body, None))
            is_again = (
                is_own and old.get("revision") == facts["revision"] and old["ranges"] == ranges
            )
            if is_same_body and not (is_again and old["is_fresh"]):
                assert part.old
                has_keys = part.old.take in lifted.takes and old["made_with"][:2] == made_with[:2]
                has_keys &= not is_own or (old["made_with"] == made_with and not is_again)
                earlier.add(run, part, has_keys)
                for first, last in _differences(old["ranges"], ranges, part.retiming):
                    earlier.has_keys[(run.frames >= first) & (run.frames <= last)] = False
            edges = [plan.edge_digests(end) if part is run.parts[end] else None for end in (0, -1)]
            for end in (0, -1):
                # A note is local, so it starts no blend with keys that have been set beside it.
                was, now = old.get("edges", edges)[end], edges[end]
                if was != now and not (is_noted and now and was == [now[0], ""]):
                    frame = range(len(run.frames))[run.slice_of(part)][end]
                    earlier.has_keys[frame] = earlier.has_strides[frame] = False
            facts |= {"made_with": made_with, "edges": edges, "ranges": ranges}
            if is_own or not old.get("body"):
                facts |= {"body": body, "listed": directions.listed_by(self._root)}
            facts |= directions.facts_of(part.take) if part.take else {}
        return earlier

    def _less_the_users(self, splicer: Splicer, table: Table) -> Table:
        """Without the bones that it only holds at rest, and that the user has keyed."""
        names, theirs = splicer.channels.names, splicer.hand_keyed().tolist()
        spare = [number for number in theirs if names[number][0].rpartition(".")[0] in self._spare]
        curves = key_table.by_channel(key_table.of_channels(table, spare))
        still = [
            n for n, keys in curves.items() if np.ptp(keys[:, key_table.VALUE]) < bone_keys.STILL
        ]
        return key_table.of_channels(
            table, still * bool(self.performer.skeleton.humanoid), invert=True
        )

    def keep_choices(self) -> None:
        for run, choices in self._choices:
            directions.keep_choices(run, choices)


def _differences(old: list[Any], new: list[Any], retiming: Retiming) -> list[tuple[float, float]]:
    """The frames of the ranges that only one of two bakes has."""
    old = [[*retiming([first, last]).tolist(), what] for first, last, what in old]

    def is_in(row: Any, rows: list[Any]) -> bool:
        return any(row[2] == each[2] and np.allclose(row[:2], each[:2], 0, 0.51) for each in rows)

    pairs = itertools.chain(((row, new) for row in old), ((row, old) for row in new))
    return [(row[0], row[1]) for row, others in pairs if not is_in(row, others)]


def _stretches(sources: Sequence[FrameSource], first: int) -> list[list[Any]]:
    rows = []
    for source, frames in itertools.groupby(sources):
        rows.append([first, (first := first + len(list(frames))) - 1, *source[:2]])
    return rows
