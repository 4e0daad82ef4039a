"""Whether a take's motion still belongs in its scene, whose units and frame rate can change."""

import copy

import bpy

from ...core.errors import TraverseError
from ...replay.divergence import divergence
from ...replay.rerun import rerun
from ...simulation import registry
from ...simulation.trace import Trace
from .. import units
from ..frames import timeline
from ..level import loading


def check_fits(scene: bpy.types.Scene, trace: Trace, name: str) -> None:
    """A take from release 0.1.0 does not say what either was, and is taken on trust."""
    scale, rate = units.metres_per_unit(scene), units.frame_rate(scene)
    cure = "Set that back, or use Run Again to make the take anew"
    if trace.unit_scale not in (None, scale):
        raise TraverseError(
            f'"{name}" was made at a Unit Scale of {trace.unit_scale:g}, and the scene\'s is now '
            f"{scale:g}. {cure}"
        )
    if trace.frame_rate not in (None, rate) and _is_spoilt_by_movers(scene, trace):
        raise TraverseError(
            f'"{name}" was made at {trace.frame_rate:g} fps, and at {rate:g} the moving objects '
            f"are no longer where it met them. {cure}"
        )


def _is_spoilt_by_movers(scene: bpy.types.Scene, trace: Trace) -> bool:
    with timeline.preserve_frame(scene):
        try:
            world = loading.load_world(scene)
        except TraverseError:
            return False  # A take outlives its level.
        if registry.missing(trace.settings.abilities):
            met = {touch.object for each in trace.touches for touch in each}
            return bool(world.movers and met & world.movers.names)
        if not (world.is_timed and trace.frame_rate):
            return False
        as_made = copy.copy(world)
        as_made.frame_rate = trace.frame_rate
        try:
            new, old = (rerun(trace, each, trace.settings) for each in (world, as_made))
        except TraverseError:
            return True
    # An edit to what stands still is no reason: a take keeps its motion through those.
    return bool(divergence(trace, new) and divergence(old, new))
