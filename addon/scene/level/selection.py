"""Which of a scene's objects collide."""

import functools
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

import bpy

from ...collision.roles import LADDER, LAUNCH, SOLID, VOLUMES
from ..bounds import GEOMETRY
from ..character.followers import (
    Followers,
    acts_always,
    acts_now,
    is_character_or_lender,
    is_lender,
)
from ..fcurves import curves_of
from ..frames import timeline
from ..frames.dependencies import Dependencies
from ..frames.evaluation import has_keyed_switch, is_switched_off, kit_of
from ..options import collision_mode, scene_options
from .engine_names import NO_HINT, hint_of, is_convex, left_out_by
from .roles import Roles

Objects = set[bpy.types.Object]

_SWITCHES = ("hide_viewport", "display_type", "instance_", "show_instancer_for_viewport")
_SCATTERING = ("NODES", "PARTICLE_SYSTEM")


class Selection:
    """What is seen collides, and so do proxies. The user's own choice outranks every other rule."""

    def __init__(self, scene: bpy.types.Scene, toggled: Collection[bpy.types.Object] = ()) -> None:
        """Those that are `toggled` may be shown on any frame, by a script."""
        self.scenes, self.toggled = with_backgrounds(scene), frozenset(toggled)
        self.roles = Roles(self.scenes)
        self._followers = Followers(acts_always, is_character_or_lender)
        self._at_times = Followers()
        self._replaced: dict[bpy.types.Collection, Objects] = {}
        # Most levels have no such names, and are spared reading them again for each instance.
        hints = {obj: hint for obj in bpy.data.objects if (hint := hint_of(obj)) != NO_HINT}
        self._has_hints = bool(hints)
        self._hiding_proxies: dict[bpy.types.Collection, bool] = {}
        chosen = [scene_options(each) for each in self.scenes if each.is_property_set("traverse")]
        self._left_out = _members(options.leave_out for options in chosen)
        self._proxies = _members(options.proxies for options in chosen)
        objects = {obj for each in self.scenes for obj in each.objects}
        shown = {*visible_objects(scene, has_keyed_switch), *objects.intersection(toggled)}

        shown_at_all = shown
        proxies = self._proxies | {obj for obj in objects if collision_mode(obj) == "ALWAYS"}
        # A kit's own copy of a proxy is put away with the kit, and acts only through instances.
        engine = {obj for obj, hint in hints.items() if hint.is_proxy and obj in objects}
        if engine - shown:
            kits = {obj.instance_collection for obj in bpy.data.objects}
            engine -= _members(kit for kit in kits if kit and shown.isdisjoint(kit.all_objects))
        only = scene_options(scene).collide_only if scene.is_property_set("traverse") else None
        if only:
            kept = _members([only])
            shown, engine = shown & (kept | proxies), engine & kept
            if all(obj.display_type == "WIRE" for obj in kept if obj.type in GEOMETRY):
                self._proxies |= {obj for obj in shown if obj.type in GEOMETRY}
        engine = set(filter(self._allows, engine))
        sources = set(filter(self._allows, shown | proxies | engine))
        sources -= self._replaced_by(engine, objects) | self._aimed_volumes()

        always = {obj for obj in sources & (proxies | engine) if is_switched_off(obj)}
        self.hidden = (sources - shown) | always | set(filter(self._hides_a_proxy, sources))
        """Those that Blender does not show whole, though all of them collides."""
        self.shown = sources - self.hidden
        self._always = proxies | engine
        forced = proxies & self.roles.volumes
        self._in_sight = shown_at_all | forced
        self._out_of_sight = {o for o in forced if o not in shown_at_all or is_switched_off(o)}

        layers = (layer for each in self.scenes for layer in shown_layers(each, each == scene))
        used = _tree([only]) if only else {layer.collection for layer in layers}
        self.collections = used | _tree(options.proxies for options in chosen)
        """Those whose objects are let in."""
        self.collections -= _tree(options.leave_out for options in chosen)

    def is_proxy(self, obj: bpy.types.Object) -> bool:
        """Whether it collides however it is drawn, or if it is not."""
        return hint_of(obj).is_proxy or self._is_chosen(obj)

    def is_convex(self, source: bpy.types.Object, instance: Any) -> bool:
        return self._has_hints and is_convex(source, instance)

    def must_show(self, source: bpy.types.Object) -> bool:
        return source in self._always

    def follows_at_times(self, obj: bpy.types.Object) -> bool:
        """As a crate does that a character picks up."""
        return collision_mode(obj) != "ALWAYS" and self._at_times.leader_of(obj) is not None

    def is_hidden_proxy(self, member: bpy.types.Object) -> bool:
        """Of an object in an instanced collection."""
        if not (self.is_proxy(member) and self._allows(member)):
            return False
        return is_switched_off(member) or any(c.hide_viewport for c in member.users_collection)

    def admits(self, source: bpy.types.Object, instance: Any) -> bool:
        """Whether a mesh that a colliding object is, or instances, collides on this frame."""
        drawn, obj = instance.object.display_type, instance.object.original
        role = self.roles.owner(source, instance).role if self.roles.of else SOLID
        if role in VOLUMES:
            return False
        if obj != source:
            kit = source.instance_collection
            if not self._allows(obj) or (kit and obj in self._replaced_in(source)):
                return False
        elif self.follows_at_times(obj) and Followers(acts_now).leader_of(instance.object):
            return False
        is_helper = drawn == "WIRE" or (drawn == "BOUNDS" and obj in self.cutters)
        return not is_helper or role == LADDER or self.is_proxy(source) or self.is_proxy(obj)

    def roles_of(self, sources: Iterable[bpy.types.Object]) -> frozenset[str]:
        """All that these may show."""
        return self.roles.names_among(sources) - VOLUMES

    def _aimed_volumes(self) -> Objects:
        """A pad with no target is left as a solid, so that it can be named."""
        roles = self.roles
        return {obj for obj in roles.volumes if roles.of[obj].name != LAUNCH or roles.is_aimed(obj)}

    def _is_chosen(self, obj: bpy.types.Object) -> bool:
        return obj in self._proxies or collision_mode(obj) == "ALWAYS"

    def _allows(self, obj: bpy.types.Object) -> bool:
        mode = collision_mode(obj)
        if mode == "NEVER" or obj in self._left_out:
            return False
        if mode == "ALWAYS":
            return True
        leader = self._followers.leader_of(obj)
        if obj in self._proxies:
            return leader is None or is_lender(leader)
        return not (leader or (self._has_hints and left_out_by(obj)))

    def _hides_a_proxy(self, source: bpy.types.Object) -> bool:
        kit = source.instance_collection
        if kit and kit not in self._hiding_proxies:
            self._hiding_proxies[kit] = any(map(self.is_hidden_proxy, kit_of(source)))
        return bool(kit and self._hiding_proxies[kit])

    def _replaced_in(self, source: Any) -> Objects:
        if source.instance_collection not in self._replaced:
            members = set(kit_of(source))
            proxies = [obj for obj in members if obj.type in GEOMETRY and self._allows(obj)]
            self._replaced[source.instance_collection] = self._replaced_by(proxies, members)
        return self._replaced[source.instance_collection]

    def _replaced_by(self, proxies: Iterable[bpy.types.Object], objects: Objects) -> Objects:
        """The meshes that an engine's proxies are named for."""
        wanted = [(obj.library, names) for obj in proxies if (names := hint_of(obj).stands_for)]
        by_name = {(obj.library, obj.name): obj for obj in objects} if wanted else {}
        found = (
            next((by_name[library, name] for name in names if (library, name) in by_name), None)
            for library, names in wanted
        )
        return {obj for obj in found if obj and obj.type in GEOMETRY and not self._is_chosen(obj)}

    @functools.cached_property
    def cutters(self) -> Objects:
        modifiers: Iterable[Any] = (each for obj in bpy.data.objects for each in obj.modifiers)
        booleans = [modifier for modifier in modifiers if modifier.type == "BOOLEAN"]
        groups = (each.collection for each in booleans if each.operand_type == "COLLECTION")
        return _members(groups) | {each.object for each in booleans if each.object}


class VolumeSelection(Selection):
    """Volumes act while they are shown, as wire too. No choice of what collides affects them."""

    def __init__(self, solids: Selection) -> None:
        vars(self).update(vars(solids))
        sources = {
            o for o in self._in_sight if self.roles_of([o]) and not self._followers.leader_of(o)
        }
        self.hidden = {obj for obj in sources if obj in self._out_of_sight}
        self.shown = sources - self.hidden

    def must_show(self, source: bpy.types.Object) -> bool:
        return source in self.hidden

    def roles_of(self, sources: Iterable[bpy.types.Object]) -> frozenset[str]:
        return self.roles.names_among(sources) & VOLUMES

    def admits(self, source: bpy.types.Object, instance: Any) -> bool:
        return self.roles.owner(source, instance).role in VOLUMES


def left_out_for_hiding(scene: bpy.types.Scene) -> Objects:
    """The objects that would collide, or act as volumes, if only they were shown.

    What is put away to be instanced, or to cut something else, was never meant to.
    """
    objects = {obj for each in with_backgrounds(scene) for obj in each.objects}
    hidden = set(filter(_has_surface, objects.difference(visible_objects(scene, has_keyed_switch))))
    if not hidden:
        return hidden
    now, if_shown = Selection(scene), Selection(scene, hidden)
    solid = {obj for obj in if_shown.shown if obj.display_type != "WIRE" or if_shown.is_proxy(obj)}
    ladders = {obj for obj, role in if_shown.roles.of.items() if role.name == LADDER}
    hidden &= solid | (ladders & if_shown.shown) | VolumeSelection(if_shown).shown
    hidden -= now.shown | now.hidden | VolumeSelection(now).hidden
    return hidden - now.cutters - _ingredients(objects)


def _has_surface(obj: Any) -> bool:
    if obj.type == "MESH":
        return bool(obj.data.polygons or obj.modifiers)
    if obj.type == "CURVE":
        curve = obj.data
        is_thick = curve.bevel_depth or curve.extrude or curve.bevel_object
        return bool(is_thick or curve.dimensions == "2D" or obj.modifiers)
    return bool(obj.type in GEOMETRY or obj.instance_collection)


def _ingredients(objects: Objects) -> Objects:
    """What these instance or scatter, and the shapes of their bones."""
    bones = (bone for obj in objects if obj.pose for bone in obj.pose.bones)
    found = {bone.custom_shape for bone in bones if bone.custom_shape}
    users = {obj.instance_collection: obj for obj in objects if obj.instance_collection}
    found.update(member for obj in users.values() for member in kit_of(obj))
    if scatterers := [o for o in objects if any(m.type in _SCATTERING for m in o.modifiers)]:
        # Each uses its parent too, which is no part of it.
        parents = {obj.parent for obj in objects}
        found |= Dependencies().upstream(scatterers).difference(scatterers, parents)
    return found


def rule_for(scene: bpy.types.Scene, obj: bpy.types.Object) -> str:
    """In words, the rule that decides how an object collides, if that is not plain to see."""
    hint, mode = hint_of(obj), collision_mode(obj)
    proxies = scene_options(scene).proxies
    if mode == "VISIBLE" and obj not in _members([proxies]):
        if leader := Followers(acts_always, is_character_or_lender).leader_of(obj):
            job = "lends its clips" if is_lender(leader) else "is a character"
            return f'It does not collide, since "{leader.name}" {job}.'
        if named := left_out_by(obj):
            return f'It does not collide, since Godot gives "{named.name}" no collision.'
    if mode == "NEVER" or not (hint.is_proxy or hint.is_convex):
        return ""
    shape = "convex hull collides" if hint.is_convex else "faces collide"
    return f"By its name, its {shape}{', even when it is hidden' * hint.is_proxy}."


def with_backgrounds(scene: bpy.types.Scene) -> list[bpy.types.Scene]:
    scenes = [scene]
    while (background := scenes[-1].background_set) and background not in scenes:
        scenes.append(background)
    return scenes


def has_keyed_visibility(obj: bpy.types.Object) -> bool:
    return any(curve.data_path.startswith(_SWITCHES) for curve in curves_of(obj))


def shown_layers(scene: bpy.types.Scene, is_main: bool) -> Iterator[bpy.types.LayerCollection]:
    layers = [_view_layer(scene, is_main).layer_collection]
    for layer in layers:
        if not (layer.hide_viewport or layer.collection.hide_viewport):
            layers += layer.children
            if not layer.exclude:
                yield layer


def _view_layer(scene: bpy.types.Scene, is_main: bool) -> bpy.types.ViewLayer:
    return timeline.view_layer_of(scene) if is_main else timeline.default_view_layer(scene)


def visible_objects(
    scene: bpy.types.Scene, may_be_on: Callable[[Any], bool] = lambda _obj: False
) -> Iterator[bpy.types.Object]:
    """With its backgrounds'. Not by `visible_get`, which follows local view."""
    for each in with_backgrounds(scene):
        view_layer = _view_layer(each, each == scene)
        for layer in shown_layers(each, each == scene):
            for obj in layer.collection.objects:
                is_on = not obj.hide_viewport or may_be_on(obj)
                if is_on and not obj.hide_get(view_layer=view_layer):
                    yield obj


def _members(collections: Iterable[bpy.types.Collection | None]) -> Objects:
    return {obj for collection in collections if collection for obj in collection.all_objects}


def _tree(collections: Iterable[bpy.types.Collection | None]) -> set[bpy.types.Collection]:
    return {each for top in collections if top for each in (top, *top.children_recursive)}
