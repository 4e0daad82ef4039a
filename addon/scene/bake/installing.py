"""Write a splicer's keys to actions, and have its object play them."""

from contextlib import nullcontext
from typing import Any

import bpy
import numpy as np

from ...curves import key_table
from ...formats.bakes import Original, pack_original
from .. import compat
from ..takes.store import Take
from . import actions, strips, tables
from .sections import noting, sections_of
from .splicing import Reel, Splicer
from .strips import NOTES


def install(
    splicer: Splicer,
    take: Take,
    is_active: bool,
    replaced: list[Any],
    keeps_displaced: bool = True,
    **more: Any,
) -> bpy.types.Action | None:
    """Gives the action that holds the take's bake. `more` is noted on it.

    With `is_active`, the latest is the active action, unless a layer of the user's must stay over
    it. The others are strips, where the `replaced` tracks were or else under the layers.
    """
    obj, reels = splicer.object, [reel for reel in splicer.reels if reel.sections]
    reels.sort(key=lambda reel: reel.sections[0].first)
    animation: Any = obj.animation_data_create()
    ours = [reel.track for reel in splicer.reels if reel.track]
    is_active &= not strips.has_layers(obj)
    has_strips = bool(ours or splicer.beneath or len(reels) > is_active)
    keyed = key_table.channels_in(key_table.merged(reel.baked for reel in reels))
    spans, made = splicer.spans_beneath(keyed), None

    with strips.place_for_a_bake(obj, ours + replaced) if has_strips else nullcontext() as after:
        for strip in splicer.moved:
            if strip not in splicer.beneath:
                strips.shelve(strips.track_of(obj, strip))
        if animation in splicer.beneath:
            after = strips.push_down(obj, after)
        if animation.action and not strips.is_action_a_layer(animation):
            compat.assign_action(obj, None)
        if (
            len(spans)
            and reels
            and (
                spans.min() < reels[0].sections[0].first
                or spans.max() > reels[-1].sections[-1].last
            )
        ):
            after = _pin_the_rest(splicer, after, keyed, float(spans.min()))

        names = {
            id(reel): reel.action.name
            if reel.action and not _holds(reel, take)
            else f"{obj.name} {take.name}"
            for reel in reels
        }
        written = {id(reel): _written(splicer, reel, take, more) for reel in reels}
        for reel in splicer.reels:
            _retire(obj, reel, written.get(id(reel)), take, keeps_displaced)
        actions.remove_untouched(obj, take.uid, but=written.values())

        for number, reel in enumerate(reels):
            action = written[id(reel)]
            if reel.is_changed:
                action.name = names[id(reel)]
            made = action if _holds(reel, take) else made
            first, last = reel.sections[0].first, reel.sections[-1].last
            earlier = [(each.sections[0].first, each.sections[-1].last) for each in reels[:number]]
            starts, ends = np.vstack([spans, *earlier, (first, last)]).T
            # What holds a pose past its own frames would hide all that is beneath it there.
            holds = "HOLD" if starts.min() > first - 0.5 else "HOLD_FORWARD"
            holds = "NOTHING" if ends.max() > last + 0.5 else holds
            if is_active and reel is reels[-1]:
                compat.assign_action(obj, action, reel.slot)
                animation.action_blend_type, animation.action_influence = "REPLACE", 1.0
                animation.action_extrapolation = holds
            elif not any(strip.action == action for _, strip in strips.strips_of(obj)):
                after = strips.add_bake(obj, after, action, reel.slot, holds)
            if reel.is_changed:
                actions.seal(action)
    return made


def _holds(reel: Reel, take: Take) -> bool:
    return any(section.take == take.uid for section in reel.sections)


def _written(splicer: Splicer, reel: Reel, take: Take, more: dict[str, Any]) -> bpy.types.Action:
    """The bake of a take is a new action. Another's is changed in place, while it is only ours."""
    old, obj = reel.action, splicer.object
    if old and not reel.is_changed:
        return old
    noted = dict(actions.notes(old))
    if not (
        old
        and (
            reel.are_hand_keys().any()
            or len(reel.sections) > 1
            or reel.has_hand_work
            or reel.is_carried
        )
    ):
        action, reel.as_read, reel.slot = bpy.data.actions.new(take.name), key_table.NO_KEYS, ""
    elif (
        _holds(reel, take)
        or reel.has_lost_edits
        or old.library
        or old.users > 1
        or actions.is_edited(old)
    ):
        action = old.copy()
        action.asset_clear()
        action.use_fake_user = action.use_frame_range = False
    else:
        action = old
    splicer.channels.write(compat.fcurves_of(action, reel.slot), reel.keys, reel.as_read)

    events = [(n, frame) for each in reel.sections for n, frame in each.facts.get("events", ())]
    stale = [tuple(event) for s in sections_of(old) for event in s.facts.get("events", ())]
    for marker in [each for each in action.pose_markers if (each.name, each.frame) in stale]:
        action.pose_markers.remove(marker)
    for name, frame in events:
        action.pose_markers.new(name).frame = frame

    title = {"take": take.uid, "revision": str(take.revision)}
    title |= {} if _holds(reel, take) else {name: noted[name] for name in title.keys() & noted}
    original = pack_original(Original(splicer.channels.names, reel.baked, reel.covered))
    action[NOTES] = {"owner": obj.name, **title, **more, **noting(reel.sections)}
    action[NOTES]["original"] = original
    action[NOTES]["has_hand_keys"] = bool(reel.are_hand_keys().any())
    action[NOTES]["has_hand_work"] = reel.has_hand_work or bool(reel.are_hand_keys().any())
    return action


def _retire(
    obj: bpy.types.Object,
    reel: Reel,
    new: bpy.types.Action | None,
    take: Take,
    keeps_displaced: bool,
) -> None:
    """Take a reel's old action off the object. It is deleted only if nothing goes with it."""
    if (old := reel.action) is None:
        return
    is_replaced = old != new
    is_wanted = is_replaced and (
        reel.has_lost_edits or not actions.notes(old) or actions.is_edited(old)
    )
    if reel.has_lost_edits and actions.notes(old):
        old[NOTES]["digest"] = ""  # It holds edits that an earlier bake carried over.
    if reel.track:
        strip = next(each for each in reel.track.strips if each.action == old)
        if strips.is_untouched(reel.track, strip) and not is_wanted:
            strips.remove(obj, reel.track, strip)
        elif is_replaced:
            strips.shelve(reel.track)
    if is_replaced and not old.users:
        is_anothers = actions.notes(old).get("take") != take.uid
        if is_wanted or (keeps_displaced and is_anothers) or old.library:
            actions.keep(old)
        else:
            bpy.data.actions.remove(old)
    elif is_replaced and not reel.track:
        actions.keep(old)


def _pin_the_rest(splicer: Splicer, after: Any, keyed: Any, frame: float) -> Any:
    """Where no strip plays on a channel, Blender resets it. So those get a strip of their own."""
    obj, names = splicer.object, splicer.channels.names
    players = (strip for track, strip in strips.strips_of(obj) if not strips.is_a_layer(track))
    theirs = {
        (curve.data_path, curve.array_index)
        for strip in players
        if not sections_of(strip.action)
        for curve in compat.played_fcurves(strip)
    }
    if not (rest := [names[number] for number in keyed if names[number] not in theirs]):
        return after
    action = bpy.data.actions.new(f"{obj.name} Unkeyed")
    tables.write_curves(action, actions.as_they_are(obj, rest, np.array([frame])))
    action[NOTES] = {"owner": obj.name}
    return strips.add_bake(obj, after, action, "", "HOLD")
