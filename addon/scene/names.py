"""Look up the objects, characters and presets that a route names."""

import unicodedata

import bpy

from ..errors import unknown
from ..movement.settings import Settings
from ..movement.trace import Start
from ..routes.targets import Bounds
from . import characters, presets, timeline, units
from .animation import Survey
from .bounds import own_bounds
from .tracks import Track, Tracks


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
        with timeline.excursion(self.scene) as away:
            away.be_on(frame)
            return characters.place_of(self.scene, away.evaluated(obj))

    def bounds(self, name: str, frame: float) -> Bounds:
        if name not in self._bounds:
            obj = self.object(name)
            with timeline.excursion(self.scene) as away:
                away.be_on(frame)
                shown = away.evaluated(obj)
                matrix = units.in_metres(shown.matrix_world, units.metres_per_unit(self.scene))
                low, high = own_bounds(shown)
            track = Tracks(self.scene, [Track(obj)]) if Survey().moves(obj) else None
            self._bounds[name] = Bounds(
                obj.name, low, high, lambda frame: track.at(frame)[0] if track else matrix
            )
        return self._bounds[name]

    def settings(self, character: str) -> Settings:
        return characters.settings_of(characters.checked_character(self.object(character)))

    def preset(self, name: str) -> Settings:
        return presets.load(name)
