"""Look up the objects, characters and presets that a route names."""

import dataclasses
import functools
import unicodedata
from collections.abc import Callable

import bpy

from ...collision import affine
from ...collision.mesh import Piece
from ...collision.movers import Mover, Shape, Timing
from ...core.errors import TraverseError, unknown
from ...core.vectors import Vec3
from ...routes.targets import Bounds, PlacedBox, Volume
from ...simulation.settings import Settings
from ...simulation.trace import Start
from .. import units
from ..bounds import own_bounds
from ..character import characters, presets
from ..frames import timeline
from ..frames.evaluation import dependencies, evaluator_of
from ..frames.frame_handlers import has_scripts
from ..frames.timing import timing_of
from .motion_detection import changes_in, never_changes
from .selection import with_backgrounds
from .volumes import closed, drawn_shape, pieces_of

REMEMBERED_FRAMES = 100_000


class SceneNames:
    def __init__(self, scene: bpy.types.Scene) -> None:
        self.scene = scene
        self.first_frame, _ = timeline.frame_range(scene)
        self._bounds: dict[str, Bounds] = {}

    def object(self, name: str) -> bpy.types.Object:
        named = {obj.name: obj for scene in with_backgrounds(self.scene) for obj in scene.objects}
        if name in named:
            return named[name]
        # An accent can be typed as one character or as two.
        spelt = {unicodedata.normalize("NFC", each): obj for each, obj in named.items()}
        if found := spelt.get(unicodedata.normalize("NFC", name)):
            return found
        raise unknown("object", name, spelt)

    def start_of(self, name: str, frame: float) -> Start:
        """On the frame on screen, that is where it has been put, keyed or not."""
        obj = self.object(name)
        if (frame == timeline.current_frame(self.scene) or self._never_changes(obj)) and (
            shown := self._shown(obj)
        ):
            return characters.placement_of(self.scene, shown)
        with evaluator_of(self.scene, [obj], obj in self._scripted) as evaluator:
            return characters.placement_of(
                self.scene, evaluator.evaluated(obj, evaluator.go_to(frame))
            )

    def bounds(self, name: str) -> Bounds:
        if name not in self._bounds:
            obj = self.object(name)
            if self._never_changes(obj) and (shown := self._shown(obj)):
                box = self._box_of(shown)
                box_on = lambda _frame: box  # noqa: E731
            else:
                box_on = functools.lru_cache(REMEMBERED_FRAMES)(functools.partial(self._box, obj))
            children = frozenset(each.name for each in obj.children_recursive)
            self._bounds[name] = Bounds(obj.name, children, box_on)
        return self._bounds[name]

    def goal(self, name: str) -> Bounds:
        """An object's shape, or its origin if it has none."""
        return self._with_shape(name, lambda pieces: pieces)

    def volume(self, name: str, is_closed: bool = False) -> Volume:
        """As `goal`, but an empty is as large as it is drawn."""
        obj = self.object(name)
        found = self._with_shape(
            name,
            lambda pieces: [*map(closed, pieces)] if is_closed else pieces,
            obj.type == "EMPTY",
        )
        if not isinstance(found, Volume):
            raise TraverseError(f"{found.name} has no faces")
        return found

    def _with_shape(
        self, name: str, finish: Callable[[list[Piece]], list[Piece]], is_drawn: bool = False
    ) -> Bounds:
        obj, bounds, timing = self.object(name), self.bounds(name), Timing()
        if not self._never_changes(obj):
            with timeline.preserve_frame(self.scene) as guard:
                blocks = dependencies(guard).upstream([obj])
                timing = timing_of(blocks, self.scene, obj in self._scripted)
        shapes: dict[tuple[Vec3, Vec3], Shape | None] = {}

        def shape_on(frame: float) -> Shape | None:
            """It is read again only when its own box has changed."""
            if (key := bounds.box_on(frame)[:2]) not in shapes:
                pieces = finish(self._pieces(obj, frame)) or [drawn_shape(obj, *key)] * is_drawn
                shapes[key] = Shape(pieces, affine.IDENTITY) if pieces else None
            return shapes[key]

        if (first := shape_on(self.first_frame)) is None:
            return dataclasses.replace(bounds, timing=timing)

        @functools.lru_cache(REMEMBERED_FRAMES)
        def mover_on(frame: float) -> Mover:
            shape, matrix = shape_on(frame) or first, bounds.box_on(frame).matrix
            box = affine.placed_boxes(shape.bounds[:3], shape.bounds[3:], matrix).tolist()
            return Mover(obj.name, obj.name, shape, affine.from_array(matrix), tuple(box))

        always = (lambda _frame: mover_on(self.first_frame)) if timing == Timing() else mover_on
        return Volume(obj.name, bounds.children, bounds.box_on, timing, mover_on=always)

    def _pieces(self, obj: bpy.types.Object, frame: float) -> list[Piece]:
        if self._never_changes(obj) and (shown := self._shown(obj)):
            return pieces_of(shown, timeline.depsgraph_of(self.scene), obj.name)
        with evaluator_of(self.scene, [obj], obj in self._scripted) as evaluator:
            depsgraph = evaluator.go_to(frame)
            return pieces_of(evaluator.evaluated(obj, depsgraph), depsgraph, obj.name)

    def volumes(self, names: list[str]) -> list[Volume]:
        """Of the objects and all their children."""
        families = (
            each
            for name in names
            for each in (self.object(name), *self.object(name).children_recursive)
        )
        # A child that was deleted from the scene can still be in the file.
        present = {obj for scene in with_backgrounds(self.scene) for obj in scene.objects}
        shaped = (obj for obj in dict.fromkeys(families) if obj in present and _has_bounds(obj))
        # A rig's shape is that of its children, and a bare curve has only its box.
        found = (
            self._with_shape(obj.name, list, obj.type == "EMPTY" or not obj.children)
            for obj in shaped
        )
        return [each for each in found if isinstance(each, Volume)]

    def members(self, name: str) -> list[str]:
        """The object of that name, or else those of the collection."""
        scenes = with_backgrounds(self.scene)
        groups = {
            each.name: each for scene in scenes for each in scene.collection.children_recursive
        }
        if name in groups and not any(name in scene.objects for scene in scenes):
            return members_of(groups[name])
        try:
            return [self.object(name).name]
        except TraverseError:
            raise unknown(
                "object or collection", name, [*groups, *self.scene.objects.keys()]
            ) from None

    @functools.cached_property
    def _scripted(self) -> set[bpy.types.Object]:
        with timeline.preserve_frame_within(self.scene) as guard:
            return changes_in(guard).scripted if has_scripts() else set()

    def _never_changes(self, obj: bpy.types.Object) -> bool:
        """Anything else is looked at on each frame."""
        return never_changes(obj) and obj not in self._scripted

    def _shown(self, obj: bpy.types.Object) -> bpy.types.Object | None:
        shown = obj.evaluated_get(timeline.depsgraph_of(self.scene))
        return shown if shown.is_evaluated and not obj.hide_viewport else None

    def _box(self, obj: bpy.types.Object, frame: float) -> PlacedBox:
        try:
            with evaluator_of(self.scene, [obj], obj in self._scripted) as evaluator:
                return self._box_of(evaluator.evaluated(obj, evaluator.go_to(frame)))
        except ReferenceError:
            raise TraverseError("the goal has been deleted") from None

    def _box_of(self, shown: bpy.types.Object) -> PlacedBox:
        matrix = units.in_metres(shown.matrix_world, units.metres_per_unit(self.scene))
        return PlacedBox(*own_bounds(shown), matrix)

    def settings(self, character: str) -> Settings:
        return characters.settings_of(characters.checked_character(self.object(character)))

    def preset(self, name: str) -> Settings:
        return presets.load(name)


def members_of(collection: bpy.types.Collection) -> list[str]:
    if not (names := sorted(obj.name for obj in collection.all_objects if _has_bounds(obj))):
        raise TraverseError(f'the collection "{collection.name}" has no objects')
    return names


def _has_bounds(obj: bpy.types.Object) -> bool:
    """And not a light, a camera, or an empty that only groups others."""
    is_shape = obj.instance_collection or obj.empty_display_type in ("CUBE", "SPHERE")
    is_group = obj.type == "EMPTY" and obj.children and not is_shape
    return not is_group and obj.type not in ("CAMERA", "LIGHT")
