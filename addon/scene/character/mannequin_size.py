"""The mannequin is scaled along with its character's capsule."""

from typing import Any

from mathutils import Vector

from .. import units
from ..context import custom

MODEL_HEIGHT = "traverse_model_height"
"""Marks the mannequin, and holds its height at a scale of 1."""


def is_mannequin(obj: Any) -> bool:
    return MODEL_HEIGHT in custom(obj)


def fit(root: Any, height: float) -> None:
    scale = units.metres_per_unit(root.users_scene[0]) if root.users_scene else 1.0
    for child in filter(is_mannequin, root.children):
        if not child.library:
            child.scale = Vector([height / scale / child[MODEL_HEIGHT]] * 3)
            if child == root.traverse.rig.armature:
                root.traverse.rig.height = height
