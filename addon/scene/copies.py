"""Make copies of objects work with one another, as their originals do."""

from collections.abc import Mapping
from typing import Any

import bpy

TARGETS = ("object", "target", "pole_target", "space_object")


def aim_at_copies(copy: Any, copies: Mapping[Any, Any]) -> None:
    """Point a copy's modifiers and constraints, its bones' too, at copies of their targets."""
    bones = copy.pose.bones if copy.pose else ()
    for holder in (*copy.modifiers, *copy.constraints, *(c for b in bones for c in b.constraints)):
        for part in (holder, *getattr(holder, "targets", ())):
            for name in TARGETS:
                target = getattr(part, name, None)
                if isinstance(target, bpy.types.Object) and target in copies:
                    setattr(part, name, copies[target])
