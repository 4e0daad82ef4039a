"""Bake a take into its character's shot.

`arranging.py` says which other bakes it replaces, meets or moves along. Those are lifted out of the
curves, and all that is left is retimed if a note has moved its beats. Each run of takes is then
planned between its neighbours and put back, with the user's edits. Only then is anything written.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, cast

import bpy
import numpy as np

from ...animation.blending import END, START, Neighbour
from ...curves import key_table
from ...curves.key_table import Table
from ...directing.retiming import UNCHANGED
from ...simulation.trace import Trace
from .. import units
from ..character.characters import add_channels, check_not_linked, scene_of
from ..character.visuals import squash_of
from ..context import custom
from ..frames import timeline
from ..options import scene_options
from ..rigs import binding, body_tracks, own_pose, switches
from ..takes import store
from ..takes.store import Take
from ..takes.take_fit import check_fits
from . import (
    actions,
    bodies,
    conforming,
    dragging,
    key_poses,
    markers,
    neighbours,
    planning,
    polish,
    sections,
)
from .arranging import Arrangement, arrange
from .installing import install
from .neighbours import Side
from .planning import Options, Plan, clock_of
from .runs import Part, Run
from .splicing import Lifted, Splicer
from .transforms import LocalSpace


@dataclass
class Baked:
    action: bpy.types.Action
    report: str
    said: list[str] = field(default_factory=list)
    """Sentences on what else has moved, and on where it could not blend."""
    is_noted: bool = False
    """Notes or the user's retiming have changed it since the bake that it took the place of."""
    planted: list[Take] = field(default_factory=list)
    """Those whose bodies had been fitted to the root's edited curves, and must be again."""

    def __str__(self) -> str:
        return ". ".join([self.report, *self.said])


def timeline_range(scene: bpy.types.Scene, trace: Trace) -> tuple[int, int]:
    """The frames of the timeline that hold a trace."""
    clock, stretch = clock_of(scene, trace), timeline.stretch(scene)
    return int(np.floor(clock.first * stretch)), int(np.ceil(clock.last * stretch))


def extend_frame_range(scene: bpy.types.Scene, trace: Trace) -> None:
    first, last = timeline_range(scene, trace)
    scene.frame_start, scene.frame_end = min(scene.frame_start, first), max(scene.frame_end, last)


def bake(root: bpy.types.Object, take: Take, options: Options, moves_cameras: bool = True) -> Baked:
    scene = scene_of(root)
    for obj in filter(None, (root, binding.rig_of(root))):
        check_not_linked(obj)
        actions.check_assignable(obj)
    conforming.follow_slides(root)
    check_fits(scene, take.trace, take.name)
    with timeline.preserve_frame(scene), store.restored_on_error(root):
        shot = Shot(root, take, options)
        shot.key()
    baked = shot.write()
    timeline.show_new_keys(scene, *filter(None, (root, binding.rig_of(root))))
    if scene_options(scene).polish_follows:
        baked.said += polish.move(root, shot.arranged.retiming, shot.moved_keys, moves_cameras)
    return baked


class Shot:
    """The keys of a character's root, its rig and its visual, while a take is baked among them."""

    def __init__(self, root: bpy.types.Object, take: Take, options: Options) -> None:
        self._scene, self._take, self._options = scene_of(root), take, options
        rig = binding.rig_of(root)
        self._squash = None if rig else squash_of(self._scene, root)
        actions.check_playable(root, planning.root_channels(root))
        self._root = Splicer(root)
        if rig:
            actions.check_playable(rig, ())
        self._body = bodies.BodyKeyer(root, self._root.sections, take) if rig else None
        self._dragged = dragging.line_up_root(self._root)
        is_directed_anew = self._body.is_directed_anew if self._body else lambda _: False
        self.arranged = arrange(take, self._root.sections, self._dragged, is_directed_anew)

        self._layouts = []
        if rig:
            kept = {each.take for each in self._root.sections if not self.arranged.drops(each)}
            kept -= self.arranged.kept
            self._layouts = [each for each in body_tracks.laid_out_takes(rig) if each not in kept]
        self._second = None
        """Of the rig, or else of the visual."""
        if child := rig or (self._squash and self._squash.visual):
            self._second = Splicer(
                child, body_tracks.layout_tracks(rig, self._layouts) if rig else ()
            )
            dragging.line_up_child(self._second, with_root=self._dragged)
        self._splicers = list(filter(None, (self._root, self._second)))
        self._noted: dict[str, Any] = {}
        self._planted: list[Take] = []
        self.moved_keys = 0

    def key(self) -> None:
        arranged, follows = self.arranged, scene_options(self._scene).polish_follows
        frames = {each.take: (each.first, each.last) for each in self._root.sections}
        lifted = [self._lift(splicer, frames, follows) for splicer in self._splicers]
        for splicer in self._splicers:
            self.moved_keys += splicer.retime(arranged.retiming, follows)
        if follows:
            self._displace_hand_keys()
        for number, run in enumerate(arranged.runs):
            # What comes later is still to be put back, and is no hand key to blend into.
            later = [each.ends[0] for each in arranged.runs[number + 1 :]]
            self._key_run(run, [each[number] for each in lifted], later[:1])

    def _lift(
        self, splicer: Splicer, frames: dict[str, tuple[int, int]], follows: bool
    ) -> list[Lifted]:
        """For each run. `frames` are those that each take has on the root."""
        arranged, lifted = self.arranged, []
        home = next(iter(splicer.drop(arranged.drops, arranged.kept).values()), None)
        # A body that is not on its root's frames is of no use to the next bake.
        astray = {s.take for s in splicer.sections if frames.get(s.take) != (s.first, s.last)}
        homes = splicer.lift(dict.fromkeys(astray & arranged.kept, False), UNCHANGED, False).homes
        homes |= {self._take.uid: home} if home else {}
        reset = arranged.own if arranged.is_reset else None
        for run in arranged.runs:
            takes = {part.old.take: part is not reset for part in run.parts if part.old}
            lifted.append(splicer.lift(takes, arranged.retiming, follows))
            lifted[-1].homes.update(homes)
        return lifted

    def _displace_hand_keys(self) -> None:
        scale, root = units.metres_per_unit(self._scene), self._root
        starts = [part.placed.first for run in self.arranged.runs for part in run.parts]
        for part, displacement in self.arranged.displacements:
            last = part.placed.last
            space = LocalSpace(self._scene, root.object, np.array([float(last)]))
            moved = space.in_its_channels(displacement / scale)
            until = min((each for each in starts if each >= last), default=np.inf)
            for axis, channel in enumerate(
                root.channels.numbers(("location", n) for n in range(3))
            ):
                root.add_to_hand_keys(channel, last, until, moved[axis])

    def _key_run(self, run: Run, lifted: list[Lifted], later: list[int]) -> None:
        own = self.arranged.own
        is_own = own in run.parts
        options = self._options if is_own else self._options.as_noted(run.parts[0].section.facts)
        beside = {}
        for end, frame in zip((START, END), run.ends, strict=True):
            sides = [
                Side(s, its, end, frame, later)
                for s, its in zip(self._splicers, lifted, strict=True)
            ]
            poses = (
                self._body.poses_beside(self._second, sides[1])
                if self._body and self._second and options.blend
                else None
            )
            beside[end] = Neighbour(
                neighbours.root_beside(self._scene, self._root, sides[0]), poses
            )
        plan = planning.plan_root(self._root.object, run, options, beside)
        for part in run.parts:
            self._note(run, part, plan, options)
        was_planted = [
            part.section.facts.pop("is_planted", False)
            or (part.old and part.old.facts.get("is_planted"))
            for part in run.parts
        ]
        if any(was_planted) and (lifted[0].edits or run.warp is not UNCHANGED):
            self._planted += [part.take for part in run.parts if part.take][:1]
        if self._body and self._second:
            plan, table = self._body.keys(
                run, plan, options, self.arranged, self._second, lifted[1]
            )
            self._put(self._second, run, table, lifted[1], run.bare_sections(), options)
        elif options.key_poses:
            plan, visual = key_poses.keyed(plan, options)
            plan = replace(plan, visual=visual)
        if self._second and plan.squash and plan.visual:
            actions.check_playable(plan.squash.visual, plan.visual)
            moves = any(path.endswith("location") for path, _ in plan.visual)
            self._noted = {"rest": plan.squash.rest, "moves": moves, "prefix": plan.squash.prefix}
            table = self._second.channels.table_of(plan.visual)
            self._put(self._second, run, table, lifted[1], run.bare_sections(), options)
        for part in run.parts:
            part.section.facts["report"] = plan.report(part.section.first, part.section.last)
            part.section.facts["error"] = float(plan.errors[run.slice_of(part)].max())
        table = self._root.channels.table_of(plan.root)
        self._put(self._root, run, table, lifted[0], [part.placed for part in run.parts], options)

    def _note(self, run: Run, part: Part, plan: Plan, options: Options) -> None:
        trace, section, facts = part.trace, part.section, part.section.facts
        if part.take and part.is_current:
            facts |= {"revision": str(part.take.revision), "origin": part.take.origin}
            facts["start_frame"] = part.take.start_frame
            section.blobs["take"] = custom(part.take.item)["data"]
        clock = clock_of(self._scene, trace)
        events = ((e.type, round(clock.frame_at(trace.time_of(e)))) for e in trace.events)
        facts["events"] = [(n, round(float(part.warp(f)))) for n, f in events if f <= section.last]
        facts |= {"options": vars(options), "stays": plan.stays, "stays_at": plan.stays_at}
        facts["rate"] = run.rate
        facts["travel"] = planning.travel_of(self._root.object, options)
        facts["starts_with_a_cut"] = START in plan.cuts and part is run.parts[0]
        facts["ends_in_a_cut"] = END in plan.cuts and part is run.parts[-1]

    def _put(
        self,
        splicer: Splicer,
        run: Run,
        baked: Table,
        lifted: Lifted,
        its: list[sections.Section],
        options: Options,
    ) -> None:
        takes = [(part.old or part.section).take for part in run.parts]
        tolerance = options.tolerance / units.metres_per_unit(self._scene)
        baked = baked if run.warp is UNCHANGED else key_table.retimed(baked, run.warp)
        splicer.put_run(its, baked, lifted, takes, options.as_strip, tolerance)
        self.moved_keys += lifted.moved_keys

    def write(self) -> Baked:
        root, take, options = self._root.object, self._take, self._options
        add_channels(root)
        edited = [r.action for each in self._splicers for r in each.reels if r.has_lost_edits]
        action = install(self._root, take, not options.as_strip, [])
        assert action
        if self._body and self._second:
            rig = self._second.object
            switches.note(root, rig, self._body.performer.bone_map)
            own_pose.note_pose(root, self._body.performer.own_pose)
            write_body(
                self._second, take, options.key_poses and not options.as_strip, self._layouts
            )
            self._body.keep_choices()
        elif self._second and any(reel.is_changed for reel in self._second.reels):
            install(self._second, take, not options.as_strip, [], **self._noted)
        facts = [each.facts for each in self._root.sections]
        events = [tuple(event) for each in facts for event in each.get("events", ())]
        is_marked = scene_options(self._scene).timeline_markers
        markers.replace(self._scene, root, cast(Any, events) if is_marked else [])

        arranged, kept = self.arranged, [each.name for each in edited if each]
        said = [
            *_changes(arranged, options),
            *(f'Your edits to the bake are kept in "{n}"' for n in kept),
        ]
        is_noted = arranged.retiming is not UNCHANGED or bool(self._dragged)
        return Baked(action, arranged.own.section.facts["report"], said, is_noted, self._planted)


def _changes(arranged: Arrangement, options: Options) -> Iterator[str]:
    """Sentences on what has become of other takes, and on where it could not blend."""
    if arranged.is_evened:
        yield "It is back at its own pace"
    if arranged.moved:
        yield f"It moved {', and '.join(arranged.moved)}"
    if arranged.replaced:
        yield f"It replaced the bake of {', and '.join(arranged.replaced)}"
    for part in (part for run in arranged.runs for part in run.parts if part is not arranged.own):
        was_cut = part.old and part.old.facts.get("starts_with_a_cut")
        if part.section.facts["starts_with_a_cut"] and not was_cut:
            yield f"It now cuts to the bake on frame {part.placed.first}"
    for name, words in (("starts_with_a_cut", "before"), ("ends_in_a_cut", "after")):
        if arranged.own.section.facts[name] and options.blend:
            yield f"What is keyed {words} it is too far away to blend with, so it cuts"


def write_body(splicer: Splicer, take: Take, is_active: bool, layouts: list[str]) -> None:
    """It replaces the `layouts` of those takes, from before 0.3.0."""
    rig: Any = splicer.object
    install(
        splicer, take, is_active, body_tracks.layout_tracks(rig, layouts), keeps_displaced=False
    )
    body_tracks.remove_layouts(rig, layouts)
    if not actions.action_of(rig):
        # Or the first key that the user sets would freeze its bone for the whole shot.
        rig.animation_data.action_blend_type = "COMBINE"
        rig.animation_data.action_extrapolation = "HOLD"
