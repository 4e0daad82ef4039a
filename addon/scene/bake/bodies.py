"""A take as keys on a character's rig."""

import itertools
import json
import math
import zlib

import bpy

from ...animation.sources.directions import Directions, Placement
from ...core.errors import TraverseError
from ...core.vectors import Floats
from ...replay.sampler import Sampler
from .. import units
from ..character.characters import scene_of
from ..libraries import is_local
from ..motion import directing, libraries
from ..rigs import binding, body_tracks, placed_clips, switches
from ..rigs.bone_keys import Tolerance
from ..rigs.posing import Performance, perform
from ..takes.store import Take
from . import actions
from .strips import NOTES


def performance_of(
    take: Take,
    root: bpy.types.Object,
    sampler: Sampler,
    root_bone: str = "",
    misses: Floats | float = 0.0,
    turns: Floats | float = 0.0,
) -> Performance:
    scene, rows = scene_of(root), [row for row in take.item.placed if row.action]
    excerpts, trace = [placed_clips.excerpt_of(row) for row in rows], sampler.trace
    performer, rate, placements = binding.performer_of(root, excerpts), units.frame_rate(scene), []
    for row, excerpt in zip(rows, excerpts, strict=True):
        if not (clip := performer.extras.get(excerpt)):
            raise TraverseError(
                f'the placed clip "{row.action.name}" does not move this rig; '
                "remove it under Takes > Placed Clips"
            )
        whole = math.inf if row.loop else clip.seconds / row.speed
        start, seconds = (row.frame - trace.frame) / rate, min(whole, row.length / rate or math.inf)
        placements.append(Placement(clip, start, row.speed, seconds, row.loop, row.upper_body))
    styles = directing.style_ranges(take, trace.frame, rate)
    directions = Directions(placements, styles, take.item.performance - 1, take.choices)
    database = libraries.database_of(root)
    return perform(scene, performer, sampler, directions, database, root_bone, misses, turns)


def write(
    root: bpy.types.Object,
    performance: Performance,
    take: Take,
    as_strip: bool,
    tolerance: Tolerance,
) -> None:
    rig = binding.required_rig(root)
    switches.note(root, rig, performance.performer.bone_map)
    body_tracks.write(rig, performance, take, as_strip, tolerance)
    if action := actions.bake_in_use(root, take.uid):
        noted = action[NOTES]
        noted["placed"], noted["listed"] = _placed_in(take), _listed_by(root)
        noted["directed"], noted["sources"] = _directed_in(take), _stretches_of(performance)


def keep_choices(performance: Performance, take: Take) -> None:
    if performance.choices and is_local(take.character):
        take.choices = performance.choices


def _stretches_of(performance: Performance) -> str:
    rows, first = [], int(performance.frames[0])
    for source, frames in itertools.groupby(performance.sources if performance.choices else ()):
        rows.append([first, (first := first + len(list(frames))) - 1, *source[:2]])
    return json.dumps(rows)


def stretches_in(take: Take) -> list[tuple[int, int, str, str]]:
    """Of its bake: the first and last frames of each, and the kind and the name of its source."""
    noted = actions.notes(actions.bake_in_use(take.character, take.uid))
    is_current = noted.get("revision") == str(take.revision)
    return [tuple(row) for row in json.loads(noted.get("sources", "[]"))] if is_current else []


def stretch_on(take: Take, frame: int) -> tuple[int, int, str, str] | None:
    return next((each for each in stretches_in(take) if each[0] <= frame <= each[1]), None)


def _listed_by(root: bpy.types.Object) -> str:
    listed = repr([(name, action.name_full) for name, action in binding.mapped_clips(root)])
    state = libraries.state_of(root)
    return listed + f"{zlib.crc32(repr(state).encode()):x}" * bool(state)


def has_other_clips(action: bpy.types.Action | None, root: bpy.types.Object) -> bool:
    """Whether the clips or the capture have changed since a root's bake was made."""
    return bool(actions.notes(action).get("listed", now := _listed_by(root)) != now)


def _placed_in(take: Take) -> str:
    rows = take.item.placed
    return repr(
        [(row.action.name_full, row.offset, row.length, row.speed) for row in rows if row.action]
    )


def _directed_in(take: Take) -> str:
    """Nothing for a take that asks no more than which clips play when."""
    item = take.item
    cuts = [(row.trim_start, row.trim_end, row.loop, row.upper_body) for row in item.placed]
    styles = [(row.style, row.offset, row.length) for row in item.styles]
    is_plain = not (any(map(any, cuts)) or styles or item.performance > 1)
    return "" if is_plain else repr((cuts, styles, item.performance))


def directions_are_baked(action: bpy.types.Action | None, take: Take) -> bool:
    """Whether a root's bake was made with all that the take now asks of the body."""
    noted = actions.notes(action)
    baked = noted.get("placed", "[]"), noted.get("directed", "")
    return not binding.rig_of(take.character) or baked == (_placed_in(take), _directed_in(take))
