"""Bake one take, and leave other characters as they are."""

import bpy

from ..bake import baking, replanting, sections
from ..bake.planning import Options
from ..character import characters
from ..takes.store import Take


def bake(root: bpy.types.Object, take: Take, options: Options, moves_cameras: bool) -> baking.Baked:
    baked = baking.bake(root, take, options, moves_cameras)
    for planted in baked.planted:
        replanting.plant_feet(planted, keeps_edits=True)
    return baked


def bake_as_before(take: Take, section: sections.Section) -> None:
    options = Options.of(characters.scene_of(take.character)).as_noted(section.facts)
    bake(take.character, take, options, moves_cameras=False)
