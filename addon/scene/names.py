"""Look up the objects, characters and presets that a route names."""

import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager

import bpy

from ..errors import unknown
from ..movement.settings import Settings
from ..movement.trace import Start
from ..routes.targets import Bounds
from . import characters, presets, timeline, units
from .bounds import own_bounds
from .colliders import stand_ins


class SceneNames:
    def __init__(self, scene: bpy.types.Scene) -> None:
        self.scene = scene
        self.first_frame = float(scene.frame_start)
        self._bounds: dict[str, Bounds] = {}

    def object(self, name: str) -> bpy.types.Object:
        # An accent can be typed as one character or as two.
        spelt = {unicodedata.normalize("NFC", obj.name): obj for obj in self.scene.objects}
        exact = [obj for obj in self.scene.objects if obj.name == name]
        found = exact[0] if exact else spelt.get(unicodedata.normalize("NFC", name))
        if found is None:
            raise unknown("object", name, spelt)
        return found

    def place(self, name: str, frame: float) -> Start:
        obj = self.object(name)
        with timeline.visiting(self.scene, frame), self._evaluated(obj) as shown:
            return characters.place_of(self.scene, shown)

    def bounds(self, name: str, frame: float) -> Bounds:
        if name not in self._bounds:
            obj = self.object(name)
            with timeline.visiting(self.scene, frame), self._evaluated(obj) as shown:
                matrix = units.in_metres(shown.matrix_world, units.metres_per_unit(self.scene))
                low, high = own_bounds(shown)
            self._bounds[name] = Bounds(obj.name, low, high, lambda _frame: matrix)
        return self._bounds[name]

    def settings(self, character: str) -> Settings:
        return characters.settings_of(characters.checked_character(self.object(character)))

    def preset(self, name: str) -> Settings:
        return presets.load(name)

    @contextmanager
    def _evaluated(self, obj: bpy.types.Object) -> Iterator[bpy.types.Object]:
        """The object, or a shown copy if it is switched off, when its matrix would be stale."""
        is_stale = not obj.evaluated_get(timeline.depsgraph_of(self.scene)).is_evaluated
        with stand_ins(self.scene, [obj] if is_stale else []) as copies:
            yield next(iter(copies), obj).evaluated_get(timeline.depsgraph_of(self.scene))
