"""A scene's evaluated meshes as a collision world."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import bpy

from ...collision.mesh import Piece
from ...collision.world import World
from ...core import caches
from ...core.errors import TraverseError
from .. import units
from ..bounds import GEOMETRY
from ..context import current
from ..frames import timeline
from ..frames.evaluation import Evaluator
from .meshes import MeshReader, mesh_instances
from .motion_detection import Changes, changes_in
from .mover_reading import Source
from .mover_sampler import MoverSampler
from .names import SceneNames
from .omissions import omissions
from .selection import (
    Objects,
    Selection,
    VolumeSelection,
    has_keyed_visibility,
    left_out_for_hiding,
    with_backgrounds,
)

MOST_TRIANGLES = 200_000_000
"""Instances included. The index of that many takes about half a gigabyte."""
MOST_DISTINCT = 50_000_000
"""Counting each mesh once. Sorting one mesh of that many takes about 13 GB."""

_last_pieces: list[Piece] = caches.of_the_file([])
"""Keeps the last load's meshes alive, so that loading again sorts and builds only what changed."""

StandIns = Mapping[bpy.types.Object, bpy.types.Object]
"""From what is evaluated to the scene's object that it stands for."""


def load_world(scene: bpy.types.Scene) -> World:
    """The scene's world, which is the same wherever the playhead is."""
    for each in with_backgrounds(scene):
        with timeline.preserve_frame_within(each):
            # Blender 5 leaves the collections of a scene that is not shown out of date.
            for layer in each.view_layers if each != current().scene else ():
                layer.update()
    with timeline.preserve_frame(scene) as guard:
        with timeline.preserve_frame_within(scene) as inner:
            changes = changes_in(inner)
            selection = Selection(scene, changes.toggled)
            selections = (
                [selection, VolumeSelection(selection)] if selection.roles.volumes else [selection]
            )
            shown = [_read_shown(scene, each, changes) for each in selections]
        (still, movers), *others = [
            _completed(guard, each, changes, *found)
            for each, found in zip(selections, shown, strict=True)
        ]
        volumes, moving_volumes = others[0] if others else ([], None)
        names = SceneNames(scene)
        targets = {name: names.bounds(name).top_on for name in selection.roles.targets}
    _last_pieces[:] = still + volumes
    left_out = omissions(scene, selection)
    if not (still or movers):
        causes = left_out or [
            f'the scene "{scene.name}" is empty, '
            "or its meshes are all hidden, drawn as wire, left out, volumes, "
            "or part of a character or of a rig that lends its clips"
        ]
        raise TraverseError(f"there is nothing to collide with: {'; '.join(causes)}")
    scale, (first, _) = units.metres_per_unit(scene), timeline.frame_range(scene)
    world = World(
        still + volumes, units.frame_rate(scene), first, movers, scale, moving_volumes, targets
    )
    world.omissions = left_out
    return world


def load_whole_world(scene: bpy.types.Scene) -> World:
    """For an answer that someone will rely on."""
    world = load_world(scene)
    world.check_whole()
    return world


def hidden_from(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    """What the level lacks only because it is hidden, in order of name. A result names these."""
    if hidden := left_out_for_hiding(scene):
        with timeline.preserve_frame(scene) as guard:
            hidden -= changes_in(guard).toggled  # A script shows them when they are wanted.
    return sorted(hidden, key=lambda obj: obj.name_full)


def _read_shown(
    scene: bpy.types.Scene, selection: Selection, changes: Changes
) -> tuple[list[Piece], list[Source]]:
    objects = {obj: obj for obj in selection.shown}
    return _read(scene, selection, timeline.depsgraph_of(scene), changes, objects)


def _completed(
    guard: timeline.FrameGuard,
    selection: Selection,
    changes: Changes,
    still: list[Piece],
    sources: list[Source],
) -> tuple[list[Piece], MoverSampler | None]:
    """With what is hidden."""
    if selection.hidden:
        more = _read_hidden(guard, selection, changes.scripted)
        still, sources = still + more[0], sources + more[1]
    # Blender's order of objects changes with the file's history; a run must not.
    still.sort(key=lambda piece: piece.owner.name)
    sources.sort(key=lambda source: source.key)
    return still, MoverSampler(guard, selection, sources) if sources else None


def _read_hidden(
    guard: timeline.FrameGuard, selection: Selection, scripted: Objects
) -> tuple[list[Piece], list[Source]]:
    scene, evaluator, changes = guard.scene, Evaluator(guard), Changes()
    try:
        for obj in sorted(selection.hidden, key=lambda obj: obj.name_full):
            evaluator.reveal(obj, selection.is_hidden_proxy, selection.must_show(obj))
        depsgraph = evaluator.go_to(timeline.frame_range(scene)[0])
        changes.watch_again(evaluator.scene, evaluator.scene.view_layers[0])
        objects = {evaluator.shown[obj]: obj for obj in selection.hidden}
        changes.scripted = scripted | {shown for shown, obj in objects.items() if obj in scripted}
        return _read(scene, selection, depsgraph, changes, objects)
    finally:
        evaluator.close()


def _read(
    scene: bpy.types.Scene,
    selection: Selection,
    depsgraph: bpy.types.Depsgraph,
    changes: Changes,
    objects: StandIns,
) -> tuple[list[Piece], list[Source]]:
    """The pieces that stand still, and the sources of all the others."""
    _check_size(instance.object.data for _, instance in mesh_instances(depsgraph, objects))
    sources = {}
    for shown, obj in objects.items():
        if source := _source_of(shown, obj, changes, selection):
            sources[obj] = source
    scale, meshes, pieces = units.metres_per_unit(scene), MeshReader(), []
    for obj, instance in mesh_instances(depsgraph, objects):
        source = sources.get(obj)
        if source and (source.parts is None or instance.object.original in source.parts):
            continue
        if selection.admits(obj, instance) and (
            mesh := meshes.read(instance.object, selection.is_convex(obj, instance))
        ):
            matrix = units.in_metres(instance.matrix_world, scale)
            if math.isfinite(matrix.sum()):
                pieces.append(Piece(selection.roles.owner(obj, instance), mesh, matrix))
    return pieces, list(sources.values())


def _source_of(
    shown: bpy.types.Object, obj: bpy.types.Object, changes: Changes, selection: Selection
) -> Source | None:
    """None for what never changes, or has no surface to change."""
    if not (shown.type in GEOMETRY or shown.instance_collection or shown.modifiers):
        return None
    parts, is_scripted = changes.changing_parts(shown), shown in changes.scripted
    if is_scripted or shown in changes.reshaped or has_keyed_visibility(shown):
        return Source(obj, is_scripted)
    if changes.moves(shown):
        return Source(obj, is_scripted, is_rigid=not (parts or selection.follows_at_times(obj)))
    if not parts:
        return None
    # An instance says which object it is of, but not which others it was instanced through.
    is_plain = shown == obj and all(part.type == "MESH" and not part.is_instancer for part in parts)
    return Source(obj, not changes.scripted.isdisjoint(parts), parts if is_plain else None)


def _check_size(meshes: Iterable[Any]) -> None:
    """Counted before any is read, so that a refusal comes at once."""
    sizes = [(mesh.as_pointer(), len(mesh.loops) - 2 * len(mesh.polygons)) for mesh in meshes]
    for count, most, kind in (
        (sum(dict(sizes).values()), MOST_DISTINCT, "that are not instances"),
        (sum(size for _, size in sizes), MOST_TRIANGLES, "with its instances"),
    ):
        if count > most:
            raise TraverseError(
                f"the scene has {count:,} triangles {kind}, and the limit is {most:,}; "
                "leave some out, or collide with proxies"
            )
