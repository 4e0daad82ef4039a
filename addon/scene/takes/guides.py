"""A curve and the empties beside it, as a guide to follow."""

import re
from typing import Any

import bpy
import numpy as np

from ...core import checks
from ...core.errors import TraverseError
from ...core.vectors import Floats
from ...routes.guide import Guide, Mark
from ...simulation import registry
from ...simulation.ability import Button
from ...simulation.controller import Controller
from ...simulation.trace import Start, Trace
from .. import units
from ..character import characters
from ..frames import timeline
from ..frames.evaluation import evaluator_of
from ..level import loading

NEAR_CURVE = 2.0
"""In metres. An empty with no parent marks any curve that passes this near."""
MARK_SIZE = 1.0


def follow_curve(root: bpy.types.Object, curve: Any) -> tuple[Trace, bool]:
    """The character's run along a curve, and whether it got to the end."""
    if not isinstance(curve, bpy.types.Object) or curve.type != "CURVE":
        raise TraverseError("choose a curve to follow")
    scene, settings = characters.scene_of(root), characters.settings_of(root)
    characters.check_in_scene(scene, curve)
    frame = timeline.current_frame(scene)
    with timeline.preserve_frame(scene), checks.error_context(f'"{curve.name}"'):
        points = _points(curve, scene)
        guide = Guide(points, _marks(curve, scene, points))
        start = Start(checks.point(guide.start, "its start"), guide.heading)
        controller = Controller(loading.load_world(scene), settings, start, frame)
        return controller.trace, guide.follow(controller)


def _points(curve: Any, scene: bpy.types.Scene) -> Floats:
    data = curve.data
    if (
        data.bevel_depth
        or data.extrude
        or data.bevel_object
        or (
            data.dimensions == "2D"
            and data.fill_mode != "NONE"
            and any(s.use_cyclic_u for s in data.splines)
        )
    ):
        raise TraverseError(
            "a curve to follow must be a bare line, with no bevel, extrusion or fill"
        )
    if len(data.splines) != 1:
        raise TraverseError(f"a curve to follow must be one line, not {len(data.splines)}")
    with evaluator_of(scene, [curve]) as evaluator:
        shown = evaluator.evaluated(curve, evaluator.go_to(timeline.current_frame(scene)))
        mesh: Any = shown.to_mesh()
        local = [vertex.co[:] for vertex in mesh.vertices] if mesh else []
        matrix = units.in_metres(shown.matrix_world, units.metres_per_unit(scene))
        shown.to_mesh_clear()
    local += local[: data.splines[0].use_cyclic_u]
    return np.asarray(np.reshape(local or [0, 0, 0], (-1, 3)) @ matrix[:3, :3].T + matrix[:3, 3])


def _marks(curve: bpy.types.Object, scene: bpy.types.Scene, points: Floats) -> list[Mark]:
    scale, marks = units.metres_per_unit(scene), []
    buttons = "|".join(sorted(registry.declared(Button), key=len, reverse=True))
    for obj in scene.objects:
        named = re.match(rf"({buttons})(?![a-z])", obj.name, re.IGNORECASE)
        if named and obj.type == "EMPTY" and obj.parent in (curve, None):
            position = characters.placement_of(scene, obj).position
            radius = obj.empty_display_size * max(map(abs, obj.matrix_world.to_scale()[:])) * scale
            if obj.parent or _distance(points, np.array(position)) <= NEAR_CURVE:
                marks.append(Mark(named[1].lower(), position, radius))
    return marks


def _distance(line: Floats, point: Floats) -> float:
    starts, runs = line[:-1], np.diff(line, axis=0)
    shares = ((point - starts) * runs).sum(axis=1) / np.maximum((runs * runs).sum(axis=1), 1e-12)
    gaps = starts + runs * np.clip(shares, 0, 1)[:, None] - point
    return float(np.linalg.norm(gaps, axis=1).min(initial=np.inf))


def add_mark(scene: bpy.types.Scene, curve: bpy.types.Object, button: str) -> bpy.types.Object:
    """An empty at the 3D cursor that belongs to a curve."""
    characters.check_in_scene(scene, curve)
    mark = bpy.data.objects.new(button.capitalize(), None)
    is_tapped = registry.declared(Button)[button].is_tapped
    mark.empty_display_type = "SINGLE_ARROW" if is_tapped else "SPHERE"
    mark.empty_display_size, mark.show_name = MARK_SIZE / units.metres_per_unit(scene), True
    mark.parent, mark.matrix_parent_inverse = curve, curve.matrix_world.inverted_safe()
    mark.location = scene.cursor.location
    scene.collection.objects.link(mark)
    return mark
