"""A bake's markers on the scene's timeline."""

import json
from collections import Counter

import bpy

from ..character.characters import characters_in
from ..frames import timeline
from ..properties import character_data


def replace(
    scene: bpy.types.Scene, root: bpy.types.Object, events: list[tuple[str, float]]
) -> None:
    """Replace the markers of the last bake. One that the user moved or renamed is theirs."""
    plain = [marker for marker in scene.timeline_markers if marker.camera is None]
    # A duplicate of a character lays claim to its original's markers, so the two share them.
    others = (_claimed_by(other) for other in characters_in(scene) if other != root)
    shared = Counter((marker.name, marker.frame) for marker in plain) & sum(others, Counter())
    spare = (Counter((marker.name, marker.frame) for marker in plain) - shared) & _claimed_by(root)
    for marker in plain:
        if spare[marker.name, marker.frame]:
            spare[marker.name, marker.frame] -= 1
            scene.timeline_markers.remove(marker)
    markers = [(name, round(frame * timeline.stretch(scene))) for name, frame in events]
    for name, frame in (Counter(markers) - shared).elements():
        scene.timeline_markers.new(name, frame=frame).select = False
    character_data(root).markers = json.dumps(markers)


def _claimed_by(root: bpy.types.Object) -> Counter[tuple[str, int]]:
    return Counter(
        (name, frame) for name, frame in json.loads(character_data(root).markers or "[]")
    )
