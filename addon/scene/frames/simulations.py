"""Objects that are simulated, so that each frame of theirs comes from the one before."""

from collections.abc import Collection
from typing import Any

import bpy

from . import timeline


def is_simulated(block: Any, scene: bpy.types.Scene) -> bool:
    return block.id_type == "OBJECT" and (_has_zone(block) or bool(_caches(block, scene)))


def needs_playback(block: Any, scene: bpy.types.Scene) -> bool:
    """Whether it is an object with physics that are not baked, or with a Simulation Zone."""
    is_object = block.id_type == "OBJECT"
    return is_object and (_has_zone(block) or not all(c.is_baked for c in _caches(block, scene)))


def first_frame_of(simulations: Collection[bpy.types.Object], scene: bpy.types.Scene) -> int:
    """On the timeline. Physics may start before the scene does, to settle."""
    caches = (cache for obj in simulations for cache in _caches(obj, scene))
    return min([scene.frame_start, *(cache.frame_start for cache in caches)])


def last_frame_of(simulations: Collection[bpy.types.Object], scene: bpy.types.Scene) -> int:
    """On the timeline."""
    caches = (cache for obj in simulations for cache in _caches(obj, scene))
    return max([scene.frame_end, *(cache.frame_end for cache in caches)])


def rewind(guard: timeline.FrameGuard, simulations: Collection[bpy.types.Object]) -> int:
    """Go to their first frame, ready to play, and give it."""
    first = first_frame_of(simulations, guard.scene)
    guard.go_to(first / timeline.stretch(guard.scene))
    for obj in filter(_has_zone, simulations):
        obj.update_tag(refresh={"DATA"})  # A jump of the playhead spoils a zone's cache.
    return first


def _caches(obj: Any, scene: bpy.types.Scene) -> list[Any]:
    caches = [each.point_cache for each in obj.modifiers if hasattr(each, "point_cache")]
    for system in obj.particle_systems:
        if system.settings.type != "HAIR" or system.use_hair_dynamics:
            caches.append(system.point_cache)
    body, world = obj.rigid_body, scene.rigidbody_world
    if body and world and body.type == "ACTIVE" and not body.kinematic:
        caches.append(world.point_cache)
    return caches


def _has_zone(obj: Any) -> bool:
    nodes = (bake.node for each in obj.modifiers for bake in getattr(each, "bakes", ()))
    return any(node and node.type == "SIMULATION_OUTPUT" for node in nodes)
