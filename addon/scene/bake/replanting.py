"""Fit the body again to a root whose baked curves the user has edited."""

import math
from dataclasses import replace

import bpy
import numpy as np

from ...animation import edited_paths
from ...animation.blending import END, START, Neighbour
from ...core.errors import TraverseError
from ...core.vectors import Floats
from ...curves.clock import Clock
from ...curves.key_table import FRAME
from ...directing.retiming import UNCHANGED
from ...simulation.trace import Trace
from .. import units
from ..character.characters import check_not_linked, position_and_heading, scene_of
from ..frames import timeline
from ..frames.evaluation import evaluator_of
from ..rigs import binding, body_tracks
from ..rigs.posing import Route
from ..takes.store import Take
from ..takes.take_fit import check_fits
from . import actions, arranging, dragging, sections, status
from .baking import write_body
from .bodies import BodyKeyer
from .neighbours import Side
from .planning import Options
from .sections import Section
from .splicing import Splicer

MOST_FRAMES = 15_000
"""Each is compared with each of the take's."""
STILL = 1e-3
"""In metres. A path that is no longer than this goes nowhere."""
MUST_TRAVEL = "the root must travel: bake with no Root Motion bone, and not In Place"


def baked_section(take: Take) -> tuple[bpy.types.Action, Section]:
    """The root's. It is refused unless the body can be fitted to it."""
    root = take.character
    rig, found = binding.required_rig(root), sections.find(root, take.uid)
    if found is None:
        raise TraverseError(f'bake "{take.name}" first, and then edit the curves of "{root.name}"')
    if found[1].facts.get("revision") != str(take.revision):
        raise TraverseError(f'"{take.name}" has changed since it was baked; bake it again')
    if found[1].facts.get("rate", rate := units.frame_rate(scene_of(root))) != rate:
        raise TraverseError(
            f'the frame rate has changed since "{take.name}" was baked; bake it again'
        )
    if found[1].facts.get("stays"):
        raise TraverseError(MUST_TRAVEL)
    check_not_linked(rig)
    actions.check_assignable(rig)
    return found


def plant_feet(take: Take, keeps_edits: bool = False) -> None:
    """For all the takes that it meets too. The root's own animation is left as it is."""
    root, facts = take.character, baked_section(take)[1].facts
    scene, rig, run = scene_of(root), binding.required_rig(root), arranging.run_with(take)
    assert run
    check_fits(scene, run.trace, take.name)
    actions.check_playable(rig, ())
    baked = [sections.find(root, part.section.take) for part in run.parts]
    ranges = [status.played_ranges(root, *each)[1] for each in baked if each]
    options = replace(Options.of(scene), as_strip=facts.get("options", {}).get("as_strip", False))
    with timeline.preserve_frame(scene):
        takes = [part.section.take for part in run.parts]
        layouts = [each for each in body_tracks.laid_out_takes(rig) if each in takes]
        splicer = Splicer(rig, body_tracks.layout_tracks(rig, layouts))
        dragging.line_up_child(splicer, ())
        ends = _within_hand_keys(splicer, np.concatenate(ranges), *run.ends)
        path = _path_of(root, ends, run.trace.duration * run.rate)
        # Release 0.1.0 did not note this, so the bake itself has to tell.
        if "stays" not in facts and _stays(path, run.trace):
            raise TraverseError(MUST_TRAVEL)
        sampler, yaws = edited_paths.along(run.trace, path, run.rate)
        frames, own = path.first + np.arange(len(yaws), dtype=float), run.bare_sections()
        own[0].first, own[-1].last = path.first, round(frames[-1])

        keyer = BodyKeyer(root, sections.in_use(root), take)
        lifted = splicer.lift(
            {each: keeps_edits or each != take.uid for each in takes}, UNCHANGED, False
        )
        splicer.drop(Section(take.uid, own[0].first, own[-1].last).overlaps)
        sides = {end: Side(splicer, lifted, end, round(frames[end]), []) for end in (START, END)}
        poses = {end: keyer.poses_beside(splicer, side) for end, side in sides.items()}
        beside = {
            end: Neighbour(np.full((2, 4), np.nan), each)
            for end, each in poses.items()
            if each is not None and options.blend
        }
        times, cuts = (
            (frames - path.first) / run.rate,
            Clock(sampler.trace, run.rate).frames_of("respawn"),
        )
        route = Route(sampler, frames, times, cuts, np.zeros(3), -yaws, "", beside, options.blend)
        table = keyer.keys_along(run, route, options, splicer)
        splicer.put_run(own, table, lifted, takes, options.as_strip, options.tolerance)
    write_body(splicer, take, False, layouts)
    for action, _ in filter(None, baked):
        sections.note_planted(action, takes)


def _within_hand_keys(splicer: Splicer, ends: Floats, first: int, last: int) -> Floats:
    """Keys on the root may lengthen a bake, but not over the user's keys on the rig."""
    theirs = (reel.keys[reel.are_hand_keys(), FRAME] for reel in splicer.reels)
    frames = np.concatenate([[-np.inf, np.inf], *theirs])
    return np.asarray(ends.clip(frames[frames < first].max() + 1, frames[frames > last].min() - 1))


def _stays(path: edited_paths.Path, trace: Trace) -> bool:
    """In Place keeps the root still in plan, and a Root Motion bone keeps it still altogether."""
    baked, played = (
        np.ptp(positions, axis=0) > STILL
        for positions in (path.positions, [state.position for state in trace.states])
    )
    return any(played[:axes].any() and not baked[:axes].any() for axes in (2, 3))


def _path_of(root: bpy.types.Object, ends: Floats, played: float) -> edited_paths.Path:
    first, last = math.floor(ends.min() + 1e-3), math.ceil(ends.max() - 1e-3)
    if max(last - first, played) > MOST_FRAMES:
        raise TraverseError(f"the feet can be planted again for {MOST_FRAMES:,} frames at most")
    scene, rows = scene_of(root), []
    with evaluator_of(scene, [root]) as evaluator:
        for frame in range(first, max(last, first + 1) + 1):
            shown = evaluator.evaluated(root, evaluator.go_to(frame))
            rows.append([*position_and_heading(scene, shown), shown.get("height", 0.0)])
    table = np.array(rows)
    return edited_paths.Path(first, table[:, :3], np.unwrap(table[:, 3], period=360), table[:, 4])
