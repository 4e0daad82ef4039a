"""Tell from an object's animation how long it has to be watched."""

from collections.abc import Iterable
from typing import Any

import bpy

from ...collision.movers import Timing
from .. import compat
from ..fcurves import drivers_of, players_of, points_of, scene_frames
from . import timeline
from .simulations import is_simulated, last_frame_of


def timing_of(blocks: Iterable[Any], scene: bpy.types.Scene, is_scripted: bool = False) -> Timing:
    """Of whatever is made from some blocks of data."""
    last, cycles, is_open, simulated = [-1e9], set[float](), is_scripted, []
    for block in blocks:
        simulated += [block] * is_simulated(block, scene)
        # Nodes, modifiers such as Wave, and constraints such as Follow Path can read the time.
        readers = [*getattr(block, "modifiers", ()), *getattr(block, "constraints", ())]
        is_open = is_open or bool(drivers_of(block) or readers)
        for player in players_of(block):
            is_strip = hasattr(player, "repeat")
            last += [player.frame_end] if is_strip else []
            for curve in compat.played_fcurves(player):
                frames = points_of(curve)[0, :, 0]
                modifiers = [each for each in curve.modifiers if not each.mute]
                if len(frames) > 1 and not is_strip and list(map(_repeats, modifiers)) == [True]:
                    cycles.add(float(frames[-1] - frames[0]))
                    frames = frames[:1]
                elif modifiers or curve.extrapolation != "CONSTANT" or curve.sampled_points:
                    is_open = True
                    last += [_end_of(each, frames) for each in modifiers]
                last += scene_frames(player, frames[-1:]).tolist()
    if is_open or simulated:
        last.append(timeline.frame_range(scene)[1])
    if simulated:
        last.append(last_frame_of(simulated, scene) / timeline.stretch(scene))
    return Timing(max(last), tuple(sorted(cycles)), is_open, bool(simulated))


def _repeats(modifier: Any) -> bool:
    """For ever, and the same each time."""
    is_cycle = modifier.type == "CYCLES" and not modifier.use_restricted_range
    return bool(is_cycle and modifier.mode_after == "REPEAT" and not modifier.cycles_after)


def _end_of(modifier: Any, frames: Any) -> float:
    """The frame until which a modifier is sure to bring something new."""
    if modifier.use_restricted_range:
        return float(modifier.frame_end)
    if modifier.type == "CYCLES" and len(frames):
        return float(frames[-1] + (frames[-1] - frames[0]) * (modifier.cycles_after or 1))
    return -1e9
