"""What a take looks at or faces over some frames: an object, a character or a point."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...core import checks
from ...core.errors import TraverseError
from ...core.vectors import Floats, Vec3
from .. import units
from ..character import characters
from ..character.followers import root_of
from ..fcurves import curves_of
from ..frames.evaluation import evaluator_of
from ..level.names import SceneNames
from ..properties import is_character
from ..rigs import binding
from . import ranges
from .store import Take

EYE_HEIGHT = 0.93
"""In heights of a character's capsule."""

Target = bpy.types.Object | Vec3 | None


class Aim(NamedTuple):
    target: Target
    first_frame: int
    last_frame: int


def checked(take: Take, target: Any, first_frame: object, last_frame: object) -> Aim:
    return Aim(checked_target(take, target), *ranges.range_in(take, first_frame, last_frame))


def checked_target(take: Take, target: Any) -> bpy.types.Object | Vec3:
    scene = characters.scene_of(take.character)
    characters.check_local(take.character)
    if isinstance(target, str):
        target = SceneNames(scene).object(target)
    if not isinstance(target, bpy.types.Object):
        return checks.point(target, "the target, if it is not an object,")
    try:
        characters.check_in_scene(scene, target)
    except ReferenceError:
        raise TraverseError("the target has been deleted") from None
    if root_of(target) == take.character:
        raise TraverseError(f'"{target.name}" is part of the character, and goes with it')
    return target


def whole_of(target: bpy.types.Object) -> bpy.types.Object:
    """A character's rig and skin stand for it. What hangs on one of its bones is itself."""
    root, part = root_of(target), target
    while root and part != root and part.parent and part.parent_type in ("OBJECT", "ARMATURE"):
        part = part.parent
    return part if part == root else target


def look_at(take: Take, target: Any, first_frame: object, last_frame: object) -> None:
    aim = checked(take, target, first_frame, last_frame)
    check_can_look(take.character)
    write(take.item.looks, ranges.with_range(read(take.item.looks), aim))


def check_can_look(root: bpy.types.Object) -> None:
    rig = binding.required_rig(root)
    if not binding.performer_of(root).skeleton.humanoid:
        raise TraverseError(f'the rig "{rig.name}" is not a humanoid, so it has no head to turn')


def read(rows: Any) -> list[Aim]:
    return [Aim(target_of(row), row.first_frame, row.last_frame) for row in rows]


def write(rows: Any, aims: Sequence[Aim]) -> None:
    rows.clear()
    for target, first, last in aims:
        row = rows.add()
        row.first_frame, row.length = first, last - first
        if isinstance(target, tuple):
            row.has_point, row.point = True, target
        else:
            row.target = target


def target_of(row: Any) -> Target:
    x, y, z = map(units.as_typed, row.point)
    return row.target or ((x, y, z) if row.has_point else None)


def name_of(row: Any) -> str:
    target = target_of(row)
    return (
        checks.coordinates(target, ".1f")
        if isinstance(target, tuple)
        else getattr(target, "name", "")
    )


def points_of(take: Take, aim: Aim, frames: Floats) -> Floats:
    """[frames, 3], in metres. An object's is its origin, and a character's is at its eyes."""
    scene, target = characters.scene_of(take.character), aim.target
    if isinstance(target, tuple):
        return np.tile(target, (len(frames), 1))
    if target is None or scene not in target.users_scene:
        raise TraverseError(
            f'what "{take.name}" aims at from frame {aim.first_frame} has been deleted; '
            "choose another target under Takes > Look and Face, or remove that range"
        )
    shown, points = whole_of(target), []
    # The height is keyed by a bake, so that it follows a crouch.
    is_baked = is_character(shown) and any(c.data_path == '["height"]' for c in curves_of(shown))
    standing = characters.settings_of(shown).height if is_character(shown) else 0.0
    with evaluator_of(scene, [shown]) as evaluator:
        for frame in frames.tolist():
            placed = evaluator.evaluated(shown, evaluator.go_to(frame))
            height = placed.get("height", standing) if is_baked else standing
            points.append((*placed.matrix_world.translation[:], height))
    table = np.array(points)
    eyes = np.outer(table[:, 3] * EYE_HEIGHT, (0, 0, 1))
    return np.asarray(table[:, :3] * units.metres_per_unit(scene) + eyes)
