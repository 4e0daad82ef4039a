"""Leave an object out of the level in the middle of a run, or keep one in that is hidden."""

from collections.abc import Sequence

import bpy

from ...core.errors import TraverseError
from ...kinematics.capsule import Surface
from ...simulation.trace import Trace
from ..libraries import is_linked, is_local
from ..options import scene_options
from .selection import with_backgrounds

RECENT = 1.0
"""Seconds. A touch this long ago is still the same meeting."""


def obstacle_of(trace: Trace) -> tuple[str, int]:
    """The name of what is in the way, and the tick on which this meeting with it began."""
    last, gap = len(trace.commands), round(RECENT * trace.tick_rate)

    def touched(tick: int) -> list[str]:
        return [touch.object for touch in trace.touches[tick] if touch.surface != Surface.GROUND]

    began = next((tick for tick in range(last, max(last - gap, -1), -1) if touched(tick)), None)
    if began is None:
        raise TraverseError("nothing is in the way: run into it first")
    name = touched(began)[0]
    floors = (
        [t.object for t in each if t.surface == Surface.GROUND] for each in trace.touches[::-1]
    )
    if name in next(filter(None, floors), [name]):
        raise TraverseError(f'"{name}" is also the floor, so it stays')
    for tick in range(began, -1, -1):
        if began - tick > gap:
            break
        began = tick if name in touched(tick) else began
    return name, began


def leave_out(scene: bpy.types.Scene, name: str) -> None:
    objects = (obj for each in with_backgrounds(scene) for obj in each.objects)
    obj = next((obj for obj in objects if obj.name == name), None)
    if obj and is_local(obj):
        obj.traverse_collision = "NEVER"  # type: ignore[attr-defined]
        return
    # A change to a linked object would not be saved.
    options = scene_options(scene)
    group = options.leave_out or bpy.data.collections.new("Left Out")
    if obj is None or group.library:
        raise TraverseError(f'"{name}" is from another file; add it to the Leave Out collection')
    group.objects.link(obj)
    options.leave_out = group


def keep_in(scene: bpy.types.Scene, objects: Sequence[bpy.types.Object]) -> None:
    """Have them collide, or act as volumes, whether or not they are shown."""
    options, linked = scene_options(scene), [obj for obj in objects if is_linked(obj)]
    if linked:
        # A change to a linked object would not be saved.
        if options.proxies and not is_local(options.proxies):
            raise TraverseError(
                f'"{linked[0].name}" is from another file; add it to the Proxies collection'
            )
        group = options.proxies = options.proxies or bpy.data.collections.new("Proxies")
        for obj in set(linked).difference(group.objects):
            group.objects.link(obj)
    for obj in set(objects).difference(linked):
        obj.traverse_collision = "ALWAYS"  # type: ignore[attr-defined]
