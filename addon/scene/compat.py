"""What differs between Blender versions: actions have slots and layers from 4.4 on."""

from typing import Any

import bpy


def assign_action(owner: bpy.types.ID, action: bpy.types.Action | None, slot: str = "") -> None:
    """Make an action the owner's, by the named slot or else by its first."""
    animation: Any = owner.animation_data_create()
    animation.action = action
    if slots := getattr(action, "slots", None):
        animation.action_slot = slots.get(slot) or slots[0]


def slot_of(owner: Any) -> str:
    slot = getattr(owner.animation_data, "action_slot", None)
    return slot.identifier if slot else ""


def fcurves_of(action: Any, slot: str = "") -> Any:
    """The curves of an action's named or first slot, for writing. Makes what is missing."""
    if not hasattr(action, "slots"):
        return action.fcurves
    chosen = action.slots.get(slot) or (action.slots[0] if action.slots else None)
    chosen = chosen or action.slots.new("OBJECT", action.name)
    layer = action.layers[0] if action.layers else action.layers.new("Layer")
    strip = layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")
    return strip.channelbag(chosen, ensure=True).fcurves


def all_fcurves(action: Any) -> list[Any]:
    """The curves of every slot, for reading."""
    if not hasattr(action, "slots"):
        return list(action.fcurves)
    strips = (strip for layer in action.layers for strip in layer.strips)
    return [curve for strip in strips for bag in strip.channelbags for curve in bag.fcurves]


def new_fcurve(fcurves: Any, path: str, index: int, group: str) -> Any:
    parameters = fcurves.bl_rna.functions["new"].parameters
    keywords = {name: group for name in ("action_group", "group_name") if name in parameters}
    return fcurves.new(path, index=index, **keywords)


def choose_strip_slot(strip: Any, slot: str) -> None:
    if slots := getattr(strip.action, "slots", None):
        strip.action_slot = slots.get(slot) or slots[0]
