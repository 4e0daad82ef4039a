"""A scene's evaluated meshes as a collision world."""

import hashlib
import math
from collections.abc import Iterable, Iterator
from typing import Any

import bpy
import numpy as np

from ..collision.mesh import Mesh, Piece
from ..collision.results import Owner
from ..collision.world import World
from ..errors import TraverseError
from . import timeline, units
from .animation import Survey
from .bounds import GEOMETRY
from .colliders import Selection
from .context import current
from .tracks import Track, Tracks

MOST_TRIANGLES = 200_000_000
"""Instances included. The index of that many takes about half a gigabyte."""
MOST_DISTINCT = 50_000_000
"""Counting each mesh once. Sorting one mesh of that many takes about 13 GB."""

UNUSED_ID = 2**31 - 1

_last_meshes: dict[bytes, Mesh] = {}
"""The last load's meshes by content, so that loading again sorts and builds only what changed."""


def load_world(scene: bpy.types.Scene, frame: float, stay_if_still: bool = False) -> World:
    """The scene's world. What changes shape is taken as it is on `frame`.

    With `stay_if_still`, a scene in which nothing is seen to change is read on the frame it is on.
    """
    layer = timeline.view_layer_of(scene)
    if layer != current().view_layer:
        layer.update()  # Blender 5 leaves the collections of a scene that is not shown out of date.
    selection, survey = Selection(scene, layer), Survey()
    objects = [*selection.shown, *selection.hidden_proxies]
    # Read from one frame whatever the start, so that rounding is the same in every run.
    has_movers = any(map(survey.moves, objects))
    if (has_movers or stay_if_still) and not deforming(objects, survey):
        frame = scene.frame_start if has_movers else timeline.current_frame(scene)
    with timeline.excursion(scene) as away:
        away.be_on(frame)
        groups = _read_pieces(away, selection, survey)
        still = groups.pop(None, [])
        if not (still or groups):
            raise TraverseError(
                f'there is nothing to collide with: the scene "{scene.name}" is empty, '
                "or its meshes are all hidden, left out, or part of a character"
            )
        tracks = sorted(filter(None, groups), key=lambda track: groups[track][0].owner.mover)
        moving, poses = [groups[track] for track in tracks], Tracks(scene, tracks).at
        return World(still, units.frame_rate(scene), scene.frame_start, moving, poses)


def deforming(objects: Iterable[bpy.types.Object], survey: Survey) -> list[bpy.types.Object]:
    """Those that have geometry which changes shape over time."""

    def changes_shape(obj: bpy.types.Object) -> bool:
        members = obj.instance_collection.all_objects if obj.instance_collection else ()
        return any(each.type in GEOMETRY and survey.deforms(each) for each in (obj, *members))

    return sorted(filter(changes_shape, objects), key=lambda obj: obj.name)


def forget_meshes() -> None:
    _last_meshes.clear()


def _read_pieces(
    away: timeline.Excursion, selection: Selection, survey: Survey
) -> dict[Track | None, list[Piece]]:
    """The pieces, by what moves them. A moving piece's matrix is relative to its track's."""
    scale = units.metres_per_unit(away.scene)
    by_address: dict[int, Mesh] = {}
    by_content: dict[bytes, Mesh] = {}
    groups: dict[Track | None, list[Piece]] = {}
    _check_size(instance.object.data for _, instance in _colliding_instances(away, selection))
    for source, instance in _colliding_instances(away, selection):
        address = instance.object.data.as_pointer()
        if address not in by_address:
            by_address[address] = _read_mesh(instance.object, by_content)
        mesh = by_address[address]
        track = _track_of(source, instance, survey)
        if track is None:
            owner, matrix = Owner(source.name), units.in_metres(instance.matrix_world, scale)
        else:
            owner, matrix = Owner(source.name, _mover_key(track)), np.eye(4)
            if instance.is_instance and track.instance is None:
                outer = np.array(instance.parent.matrix_world, dtype=float)
                matrix = np.linalg.pinv(outer) @ np.array(instance.matrix_world, dtype=float)
        if len(mesh.triangles) and math.isfinite(matrix.sum()):
            groups.setdefault(track, []).append(Piece(owner, mesh, matrix))
    away.drop_stand_ins()
    _last_meshes.clear()
    _last_meshes.update(by_content)
    # Blender's order of objects changes with the file's history; a run must not.
    groups.get(None, []).sort(key=lambda piece: piece.owner.name)
    return groups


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


def _track_of(source: bpy.types.Object, instance: Any, survey: Survey) -> Track | None:
    if instance.is_instance and (survey.has_moving_instances(source)):
        return Track(source, instance.persistent_id[:])
    return Track(source) if survey.moves(source) else None


def _mover_key(track: Track) -> str:
    numbers = [str(number) for number in track.instance or () if number != UNUSED_ID]
    return " / ".join([track.obj.name_full, *numbers])


def _colliding_instances(
    away: timeline.Excursion, selection: Selection
) -> Iterator[tuple[bpy.types.Object, Any]]:
    """Each colliding mesh, with the scene's object that it is or that instances it."""
    sources = {obj: obj for obj in selection.shown}
    sources |= {away.stand_in(obj): obj for obj in selection.hidden_proxies}
    instance: Any
    for instance in timeline.depsgraph_of(away.scene).object_instances:
        obj = instance.object
        # Curves and text are listed twice, and the second time as a mesh.
        if obj.type == "MESH" and instance.show_self:
            source = sources.get((instance.parent if instance.is_instance else obj).original)
            if source and selection.allows(obj.original):
                yield source, instance


def _read_mesh(obj: Any, by_content: dict[bytes, Mesh]) -> Mesh:
    # In Edit Mode the evaluated data is only a wrapper round the mesh being edited.
    is_wrapper = "position" not in obj.data.attributes or obj.data.is_editmode
    data = obj.to_mesh() if is_wrapper else obj.data
    vertices = np.empty((len(data.vertices), 3), np.float32)
    triangles = np.empty((len(data.loop_triangles), 3), np.int32)
    if len(triangles):
        data.attributes["position"].data.foreach_get("vector", vertices.ravel())
        corners = np.empty(len(data.loops), np.int32)
        data.attributes[".corner_vert"].data.foreach_get("value", corners)
        data.loop_triangles.foreach_get("loops", triangles.ravel())
        triangles = corners[triangles]
    else:
        vertices = vertices[:0]
    if is_wrapper:
        obj.to_mesh_clear()

    digest = hashlib.sha1(vertices.tobytes(), usedforsecurity=False)
    digest.update(triangles.tobytes())
    content = digest.digest()
    if content not in by_content:
        by_content[content] = _last_meshes.get(content) or Mesh(vertices, triangles)
    return by_content[content]
