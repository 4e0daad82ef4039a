"""A take as an action on the character's root."""

import math
from collections import Counter

import bpy
import numpy as np

from ..collision.results import Floats
from ..curves.keys import Keys, on_every_frame, stepped
from ..curves.sampler import Sampler
from ..errors import TraverseError
from ..movement.checks import LAST_FRAME
from ..movement.trace import Trace
from . import actions, compat, transforms, units
from .characters import add_channels, check_editable, scene_of
from .properties import character_data, scene_options
from .takes import Take
from .visuals import Squash, squash_of


def frame_span(scene: bpy.types.Scene, trace: Trace) -> tuple[int, int]:
    """The whole frames that hold a trace."""
    last = trace.frame + trace.duration * units.frame_rate(scene)
    return math.floor(trace.frame), math.ceil(last - 1e-6)


def extend_frame_range(scene: bpy.types.Scene, trace: Trace) -> None:
    first, last = frame_span(scene, trace)
    scene.frame_start, scene.frame_end = min(scene.frame_start, first), max(scene.frame_end, last)


def bake(root: bpy.types.Object, take: Take) -> bpy.types.Action:
    scene, trace = scene_of(root), take.trace
    check_editable(root)
    actions.check_assignable(root)
    first, last = frame_span(scene, trace)
    if last > LAST_FRAME:
        raise TraverseError(f"the take ends on frame {last:,}, past Blender's last, {LAST_FRAME:,}")

    sampler, rate = Sampler(trace), units.frame_rate(scene)
    frames = np.arange(first, last + 1, dtype=float)
    times = (frames - trace.frame) / rate
    cuts = trace.frame + np.array(sampler.respawns) / trace.tick_rate * rate - 1e-6
    spaces = transforms.outer_spaces(scene, root, frames)
    points = sampler.position(times) / units.metres_per_unit(scene)
    channels = transforms.locations(root, spaces, points)
    channels |= transforms.rotations(root, spaces, sampler.heading(times))
    channels |= {('["speed"]', 0): sampler.speed(times), ('["height"]', 0): sampler.height(times)}
    curves = {name: on_every_frame(frames, values, cuts) for name, values in channels.items()}
    ticks = sampler.ticks_at(times)
    curves['["flags"]', 0] = stepped(frames, sampler.flags[ticks].astype(float))
    curves['["state"]', 0] = stepped(frames, sampler.activities[ticks].astype(float))
    squash = squash_of(scene, root)
    visual_curves = _visual_curves(squash, frames, sampler.height(times) / trace.settings.height)
    markers = [(e.type, round(trace.frame + trace.time_of(e) * rate)) for e in trace.events]

    # Everything that can fail is behind us.
    add_channels(root)
    action = bpy.data.actions.new(take.name)
    actions.write_curves(action, curves)
    for name, frame in markers:
        action.pose_markers.new(name).frame = frame
    actions.install(root, action, f"{root.name} {take.name}", take.uid)
    if squash and visual_curves:
        _bake_visual(squash, visual_curves, take)
    _mark_timeline(scene, root, markers if scene_options(scene).timeline_markers else [])
    return action


def _visual_curves(
    squash: Squash | None, frames: Floats, ratios: Floats
) -> dict[tuple[str, int], Keys]:
    if squash is None:
        return {}
    was_keyed = "rest" in actions.notes(actions.action_of(squash.visual))
    if not (was_keyed or squash.moves_at_rest) and (ratios == 1).all():
        return {}
    actions.check_assignable(squash.visual)
    values = squash.values(ratios)
    return {name: on_every_frame(frames, values[name], np.empty(0)) for name in values}


def _bake_visual(squash: Squash, curves: actions.Curves, take: Take) -> None:
    # A copy, so that whatever else the user has keyed on the visual goes on playing.
    earlier = actions.action_of(squash.visual)
    action = earlier.copy() if earlier else bpy.data.actions.new(take.name)
    actions.write_curves(action, curves, compat.slot_of(squash.visual))
    name = f"{squash.visual.name} {take.name}"
    actions.install(squash.visual, action, name, take.uid, rest=squash.rest)


def _mark_timeline(
    scene: bpy.types.Scene, root: bpy.types.Object, markers: list[tuple[str, int]]
) -> None:
    """Replace the markers of the last bake. One that the user moved or renamed is theirs."""
    ours = character_data(root).markers
    counts = Counter((noted.name, noted.frame) for noted in ours)
    for marker in reversed(list(scene.timeline_markers)):
        key = (marker.name, marker.frame)
        if counts[key] and marker.camera is None:
            counts[key] -= 1
            scene.timeline_markers.remove(marker)
    ours.clear()
    for name, frame in markers:
        scene.timeline_markers.new(name, frame=frame).select = False
        noted = ours.add()
        noted.name, noted.frame = name, frame
