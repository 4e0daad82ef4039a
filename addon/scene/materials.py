"""The plain materials of what Traverse builds."""

from typing import Any

import bpy


def plain_material(name: str, color: tuple[float, float, float, float]) -> bpy.types.Material:
    """A plain colour, shared by all that ask for it."""
    made: Any = bpy.data.materials.get(name)
    if made is None:
        made = bpy.data.materials.new(name)
        made.diffuse_color, made.roughness = color, 0.7
        for node in made.node_tree.nodes if made.node_tree else ():
            if node.type == "BSDF_PRINCIPLED":
                node.inputs["Base Color"].default_value = color
    return made  # type: ignore[no-any-return]
