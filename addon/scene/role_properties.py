"""The role that an object or a collection has been given, as a .blend keeps it."""

from typing import TYPE_CHECKING, Any, NamedTuple

import bpy
from bpy.props import EnumProperty, PointerProperty

from ..collision import roles
from ..formats import blend
from .property_kinds import overridable

UNSET = "inherit"
Holder = bpy.types.Object | bpy.types.Collection


class Role(NamedTuple):
    name: str
    target: bpy.types.Object | None = None


def label_of(role: str) -> str:
    labels = {roles.LAUNCH: "Launch Pad", UNSET: "From Collection"}
    return labels.get(role) or role.replace("_", " ").title()


ITEMS = [
    (UNSET, label_of(UNSET), "That of its collection, or else solid", 0),
    *((name, label_of(name), words, blend.number_of(name)) for name, words in roles.ROLES.items()),
]


def _announce(holder: Any, context: Any) -> None:
    """A collection's own change is not heard by what follows the scene."""
    holder.id_data.update_tag()
    if context.scene:
        context.scene.update_tag()


def _role() -> Any:
    return overridable(EnumProperty, name="Role", items=ITEMS, update=_announce)


def _target() -> Any:
    words = "Where a launch pad throws to: an empty, or the middle of an object's top"
    return overridable(
        PointerProperty, type=bpy.types.Object, name="Target", description=words, update=_announce
    )


class TraverseLinkedRole(bpy.types.PropertyGroup):
    """A change to linked data would not be saved, so the scene keeps its role."""

    if TYPE_CHECKING:
        holder: Holder | None
    else:
        holder: PointerProperty(type=bpy.types.ID)
        traverse_role: _role()
        traverse_target: _target()


def read(record: Any) -> Role | None:
    """Of an object, a collection or a `TraverseLinkedRole`."""
    name = record.traverse_role
    if name == UNSET:
        return None
    return Role(name, record.traverse_target if name == roles.LAUNCH else None)


def attach() -> None:
    kind: Any
    for kind in (bpy.types.Object, bpy.types.Collection):
        kind.traverse_role, kind.traverse_target = _role(), _target()


def detach() -> None:
    kind: Any
    for kind in (bpy.types.Object, bpy.types.Collection):
        del kind.traverse_role, kind.traverse_target
