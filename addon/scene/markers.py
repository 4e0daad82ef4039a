"""A bake's markers on the scene's timeline."""

import json
from collections import Counter

import bpy

from .properties import character_data


def replace(scene: bpy.types.Scene, root: bpy.types.Object, markers: list[tuple[str, int]]) -> None:
    """Replace the markers of the last bake. One that the user moved or renamed is theirs."""
    data = character_data(root)
    counts = Counter((name, frame) for name, frame in json.loads(data.markers or "[]"))
    for marker in list(scene.timeline_markers):
        key = (marker.name, marker.frame)
        if counts[key] and marker.camera is None:
            counts[key] -= 1
            scene.timeline_markers.remove(marker)
    for name, frame in markers:
        scene.timeline_markers.new(name, frame=frame).select = False
    data.markers = json.dumps(markers)
