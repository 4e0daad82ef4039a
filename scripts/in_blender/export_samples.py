"""Arguments: pytest's folder, and the folder to write to."""

import sys
from pathlib import Path

import bpy

sys.path += [sys.argv[-2], str(Path(__file__).resolve().parents[2] / "tests")]

from bl_ext.user_default.traverse import api
from support import awkward
from support.runs import EAST, NORTH
from support.scenes import add_floor, add_take


def add_mannequin() -> bpy.types.Object:
    root = api.add_character()
    api.add_mannequin(root)
    return root


CHARACTERS = {
    "capsule": api.add_character,
    "mannequin": add_mannequin,
    "awkward_capsule": lambda: awkward.unrigged(1),
    "awkward_rig": lambda: awkward.rigged(1),
}

for name, add in CHARACTERS.items():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    add_floor()
    take = add_take(add(), (0.4, EAST), (0.4, NORTH, "jump"), (0.7, NORTH, "crouch"))
    camera = api.bake_camera(take, follow=True)
    api.export(take.character, take, Path(sys.argv[-1]) / f"{name}.glb", camera)
