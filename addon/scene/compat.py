"""What differs between Blender versions. Most of all, actions have slots from 4.4 on."""

from typing import Any

import bpy

SETS_HANDLE_TYPES_AT_ONCE = bpy.app.version >= (4, 3)
"""An older Blender silently ignores a `foreach_set` of them."""
SLOT_PROPERTIES = (
    *("slots", "layers", "action_slot", "action_slot_handle", "action_suitable_slots"),
    "last_slot_identifier",
)
"""Those that slots brought to actions and to NLA strips."""


def assign_action(owner: bpy.types.ID, action: bpy.types.Action | None, slot: str = "") -> None:
    """Make an action the owner's, by the named slot or else by the one that suits it."""
    animation: Any = owner.animation_data_create()
    animation.action = action
    if chosen := slot_for(action, owner, slot):
        animation.action_slot = chosen


def choose_strip_slot(strip: Any, slot: str = "") -> None:
    if chosen := slot_for(strip.action, strip.id_data, slot):
        strip.action_slot = chosen


def slot_for(action: Any, owner: Any, name: str = "") -> Any:
    """The named slot, or else the one with most curves for the owner's bones, then its own."""
    kinds = (owner.id_type, "UNSPECIFIED")
    slots = [slot for slot in getattr(action, "slots", ()) if slot.target_id_type in kinds]
    pose = getattr(owner, "pose", None) if len(slots) > 1 else None
    bones = {bone.path_from_id() for bone in pose.bones} if pose else set()

    def fit(slot: Any) -> tuple[bool, int, bool]:
        curves = _slot_fcurves(action, slot) if bones else ()
        keyed = sum(curve.data_path.rpartition(".")[0] in bones for curve in curves)
        return slot.identifier == name, keyed, slot.name_display == owner.name

    return max(slots, key=fit, default=None)


def slot_of(owner: Any) -> str:
    return slot_played_by(owner.animation_data)


def slot_played_by(player: Any) -> str:
    """By some animation data or a strip."""
    slot = getattr(player, "action_slot", None)
    return slot.identifier if slot else ""


def fcurves_of(action: Any, slot: str = "", kind: str = "OBJECT") -> Any:
    """The curves of an action's named or first slot, for writing. Makes what is missing."""
    if not hasattr(action, "slots"):
        return action.fcurves
    chosen = action.slots.get(slot) or (action.slots[0] if action.slots else None)
    chosen = chosen or action.slots.new(kind, action.name)
    layer = action.layers[0] if action.layers else action.layers.new("Layer")
    strip = layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")
    return strip.channelbag(chosen, ensure=True).fcurves


def all_fcurves(action: Any) -> list[Any]:
    """The curves of every slot, for reading."""
    if not hasattr(action, "slots"):
        return list(action.fcurves)
    return [curve for bag in channelbags(action) for curve in bag.fcurves]


def channelbags(action: Any) -> list[Any]:
    """Each holds the curves and the groups of one slot. There are none before Blender 4.4."""
    strips = (strip for layer in getattr(action, "layers", ()) for strip in layer.strips)
    return [bag for strip in strips for bag in strip.channelbags]


def fcurves_for(action: Any, owner: Any) -> list[Any]:
    """The curves that an action would play on an owner."""
    return _slot_fcurves(action, slot_for(action, owner))


def played_fcurves(player: Any) -> list[Any]:
    """The curves that some animation data or a strip plays."""
    action = player.action
    return _slot_fcurves(action, getattr(player, "action_slot", None)) if action else []


def _slot_fcurves(action: Any, slot: Any) -> list[Any]:
    if not hasattr(action, "slots"):
        return list(action.fcurves)
    strips = (strip for layer in action.layers for strip in layer.strips) if slot else ()
    bags = (strip.channelbag(slot) for strip in strips)
    return [curve for bag in bags if bag for curve in bag.fcurves]


def new_fcurve(fcurves: Any, path: str, index: int, group: str) -> Any:
    parameters = fcurves.bl_rna.functions["new"].parameters
    keywords = {name: group for name in ("action_group", "group_name") if name in parameters}
    return fcurves.new(path, index=index, **keywords)


def has_custom_inputs(modifier: Any) -> bool:
    """Before Blender 5.2, a Geometry Nodes modifier's inputs are its custom properties."""
    return not hasattr(modifier, "properties")


def modifier_input(modifier: Any, identifier: str) -> Any:
    if has_custom_inputs(modifier):
        return modifier.get(identifier)
    return getattr(modifier.properties.inputs, identifier).value


def importer_of(suffix: str) -> Any:
    """Blender 4.5 gained an FBX importer that is many times quicker, and reads text files too."""
    if suffix != ".fbx":
        return bpy.ops.import_scene.gltf
    operators: Any = bpy.ops.wm
    return operators.fbx_import if "fbx_import" in dir(operators) else bpy.ops.import_scene.fbx
