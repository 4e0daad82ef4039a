"""Whether what a character plays is a take's bake, and whether that is up to date."""

from typing import Any

import bpy
import numpy as np

from ...core.vectors import Floats
from ..fcurves import players_of, scene_frames
from ..rigs import binding, body_tracks
from ..takes.store import Take
from . import actions, directions, dragging, sections, strips
from .planning import Options, travel_of
from .sections import Section
from .splicing import Splicer

Facts = dict[str, Any]


def playing_bake(
    root: bpy.types.Object, take: Take, options: Options
) -> tuple[bpy.types.Action, Section] | None:
    """The root's, if the scene plays the bake that these options would make of a take."""
    found, active = sections.find(root, take.uid), actions.action_of(root)
    is_covered = active and not (
        actions.notes(active) or strips.is_action_a_layer(root.animation_data)
    )
    if not found or is_covered:
        return None
    rig = binding.rig_of(root)
    is_posed = not rig or body_tracks.is_baked(rig, take.uid)
    return found if is_posed and is_current(found[1].facts, take, options) else None


def played_ranges(
    obj: bpy.types.Object, action: bpy.types.Action, section: Section
) -> tuple[Floats, Floats]:
    """The scene's frames that a bake has been moved to; and those with the keys that lengthen it.

    In an action that held more than this bake, no key can be told to lengthen it.
    """
    if len(sections.sections_of(action)) == 1 and not actions.notes(action).get("has_hand_keys"):
        ranges = np.array([sections.marked_range(action), action.curve_frame_range[:]])
    else:
        dragging.line_up_root(splicer := Splicer(obj))
        section = next((each for each in splicer.sections if each.take == section.take), section)
        ranges = np.array([[section.first, section.last]] * 2, float)
    player = next(each for each in players_of(obj) if each.action == action)
    return scene_frames(player, ranges[0]), scene_frames(player, ranges[1])


def is_of_take(facts: Facts, take: Take) -> bool:
    """Whether a root's section was baked from the take as it is now."""
    return facts.get("revision") == str(take.revision) and directions.are_baked(facts, take)


def is_current(facts: Facts, take: Take, options: Options) -> bool:
    """The same, and whether it travels as these options say."""
    return is_of_take(facts, take) and facts.get("travel") == travel_of(take.character, options)


def stretches_in(take: Take) -> list[tuple[int, int, str, str]]:
    """Of its bake: the first and last frames of each, and the kind and the name of its source."""
    facts = sections.facts_of(take.character, take.uid)
    is_current = facts.get("revision") == str(take.revision)
    return [tuple(row) for row in facts.get("sources", ())] if is_current else []


def stretch_on(take: Take, frame: int) -> tuple[int, int, str, str] | None:
    return next((each for each in stretches_in(take) if each[0] <= frame <= each[1]), None)
