"""Which role each object and instance of a scene has."""

from collections.abc import Iterable, Sequence
from typing import Any

import bpy

from ...collision.results import Owner
from ...collision.roles import LAUNCH, ROLES, SOLID, VOLUMES
from ...core import checks
from ...core.errors import TraverseError
from ...core.vectors import Vec3
from .. import role_properties
from ..bounds import GEOMETRY, top_of
from ..character.characters import check_local_scene
from ..character.followers import Followers, acts_always
from ..context import Context
from ..frames.evaluation import instanced_children, kit_of
from ..libraries import is_linked
from ..options import scene_options
from ..properties import is_character
from ..role_properties import UNSET, Holder, Role


class Roles:
    """An object's own outranks its parent empty's, and that its collection's. An instancer's
    outranks those of what it instances."""

    def __init__(self, scenes: Sequence[bpy.types.Scene]) -> None:
        holders = (*bpy.data.collections, *(each.collection for each in scenes), *bpy.data.objects)
        given = {each: role for each in holders if (role := role_properties.read(each))}
        for row in (row for scene in reversed(scenes) for row in _rows(scene)):
            if row.holder and (role := role_properties.read(row)):
                given[row.holder] = role
        groups = [each for each in given if isinstance(each, bpy.types.Collection)]
        groups.sort(key=lambda each: (-len(each.children_recursive), each.name_full))
        self.of = {obj: given[group] for group in groups for obj in group.all_objects}
        own = {obj: role for obj, role in given.items() if isinstance(obj, bpy.types.Object)}
        families = [(obj.children_recursive, obj) for obj in own if obj.type == "EMPTY"]
        for children, empty in sorted(families, key=lambda family: -len(family[0])):
            self.of |= dict.fromkeys(children, own[empty])
        self.of |= own
        self._scenes = scenes
        self.names = frozenset(role.name for role in self.of.values())
        self.volumes = {obj for obj, role in self.of.items() if role.name in VOLUMES}
        self.targets = {
            role.target.name for role in self.of.values() if role.target and self._is_here(role)
        }
        """The names of those that are in the level."""
        self.unaimed: set[str] = set()
        """The names of the pads that have been met, and that have no target. They are solid."""

    def _is_here(self, role: Role) -> bool:
        return bool(role.target and not set(role.target.users_scene).isdisjoint(self._scenes))

    def is_aimed(self, pad: bpy.types.Object) -> bool:
        return self._is_here(self.of[pad])

    def unaimed_here(self) -> set[str]:
        """As `unaimed`, with no need to read the level, and so less those that are instanced."""
        pads = (
            obj for obj, role in self.of.items() if role.name == LAUNCH and obj.type in GEOMETRY
        )
        return {o.name for o in pads if not self.is_aimed(o) and o.name in self._scenes[0].objects}

    def names_among(self, sources: Iterable[bpy.types.Object]) -> frozenset[str]:
        """The roles that some objects have, or that what they instance may have."""
        names = set[str]()
        for obj in sources if self.of else ():
            if obj in self.of:
                names.add(self.of[obj].name)
            elif obj.particle_systems or any(each.type == "NODES" for each in obj.modifiers):
                return self.names
            else:
                parts = (*kit_of(obj), *instanced_children(obj))
                names.update(self.of[part].name for part in parts if part in self.of)
        return frozenset(names)

    def owner(self, source: bpy.types.Object, instance: Any) -> Owner:
        if not self.of:
            return Owner(source.name)
        holder = source if source in self.of else instance.object.original
        role = self.of.get(holder, Role(SOLID))
        if role.name != LAUNCH:
            return Owner(source.name, "", role.name)
        if role.target and holder != source and role.target in kit_of(source):
            return Owner(source.name, "", LAUNCH, _in_space_of(holder, role.target))
        if role.target and role.target.name in self.targets:
            return Owner(source.name, "", LAUNCH, role.target.name)
        self.unaimed.add(holder.name)
        return Owner(source.name)


def _in_space_of(pad: bpy.types.Object, target: bpy.types.Object) -> Vec3:
    """Each instance of a collection that holds both then has a target of its own."""
    x, y, z = (pad.matrix_world.inverted_safe() @ top_of(target))[:]
    return x, y, z


def _rows(scene: bpy.types.Scene) -> Any:
    return scene_options(scene).linked_roles if scene.is_property_set("traverse") else ()


def record_of(scene: bpy.types.Scene, holder: Holder) -> Any:
    """What has its role and its target. None for linked data that has been given no role here."""
    if not is_linked(holder):
        return holder
    return next((row for row in _rows(scene) if row.holder == holder), None)


def selected(context: Context) -> list[bpy.types.Object]:
    """Less any character and its body, and what has no faces, so that Select All does no harm."""
    followers, chosen = Followers(acts_always), filter(None, context.view_layer.objects.selected)
    return [obj for obj in chosen if _can_act(obj) and not followers.leader_of(obj)]


def _can_act(obj: bpy.types.Object) -> bool:
    is_group = obj.type == "EMPTY" and (obj.instance_collection or obj.children)
    return bool(obj.type in GEOMETRY or obj.modifiers or is_group)


def set_role(scene: bpy.types.Scene, holders: Sequence[Any], name: Any, target: Any) -> None:
    spelt = checks.text(name, "role").strip().replace(" ", "_").replace("-", "_")
    name = checks.choice(spelt, "role", [*ROLES, UNSET])
    for holder in holders:
        if not isinstance(holder, Holder):
            raise TraverseError(
                f"a role is for an object or a collection, not {checks.shown(holder)}"
            )
        if isinstance(holder, bpy.types.Object) and is_character(holder):
            raise TraverseError(f'"{holder.name}" is a character, which can have no role')
        if isinstance(holder, bpy.types.Object) and name != UNSET and not _can_act(holder):
            raise TraverseError(f'"{holder.name}" has no faces to act by. Give a mesh the role')
        if is_linked(holder):
            check_local_scene(scene)
    if name == LAUNCH and not isinstance(target, bpy.types.Object):
        raise TraverseError(
            f"a launch pad needs an object as its target, not {checks.shown(target)}"
        )
    if name != LAUNCH and target is not None:
        raise TraverseError(f'only a launch pad has a target, and the role is "{name}"')
    for holder in holders:
        if (record := record_of(scene, holder)) is None:
            record = scene_options(scene).linked_roles.add()
            record.holder = holder
        record.traverse_role, record.traverse_target = name, target
