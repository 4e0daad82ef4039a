"""The keys of play, which the user can rebind.

An add-on cannot have a modal keymap. So each key is an item of the 3D View keymap for an operator
that never runs, and play matches events against those items itself.
"""

from typing import Any, NamedTuple

import bpy

from ..scene.context import current
from ..scene.enums import title_of
from ..simulation import registry
from ..simulation.ability import Button
from ..simulation.commands import button_names

KEYMAP = "3D View"
OPERATOR, PLAY = "traverse.key", "traverse.play"


class Action(NamedTuple):
    label: str
    keys: tuple[str, ...]


STEERING = {
    "forward": Action("Forward", ("W", "UP_ARROW")),
    "left": Action("Left", ("A", "LEFT_ARROW")),
    "back": Action("Back", ("S", "DOWN_ARROW")),
    "right": Action("Right", ("D", "RIGHT_ARROW")),
}
CONTROLS = {
    "rewind": Action("Rewind", ("R",)),
    "pause": Action("Pause", ("P",)),
    "tick": Action("One Tick", ("PERIOD",)),
    "slow_motion": Action("Slow Motion", ("T",)),
    "restart": Action("Restart", ("BACK_SPACE",)),
    "view": Action("View", ("V",)),
    "faster": Action("Faster Pace", ("WHEELUPMOUSE",)),
    "slower": Action("Slower Pace", ("WHEELDOWNMOUSE",)),
    "leave_out": Action("Leave Out", ("X",)),
}
FACE = "Face"
"""With a capital, which the name of a user's own button cannot have."""
FACING = {FACE: Action("Face the View", ("RIGHTMOUSE", "F"))}
"""Its keys are not reserved: it gives way to any other action that has one of them."""
# Not in the keymap: no rebinding may take away the way out.
BAKE_KEYS, STOP_KEYS = ("RET", "NUMPAD_ENTER"), ("ESC",)
SHORT_NAMES = {
    "SPACE": "Space",
    "BACK_SPACE": "Backspace",
    "LEFT_SHIFT": "Shift",
    "LEFT_CTRL": "Ctrl",
    "RIGHTMOUSE": "RMB",
    "WHEELUPMOUSE": "Wheel",
    "WHEELDOWNMOUSE": "Wheel",
}


def actions() -> dict[str, Action]:
    declared = registry.declared(Button)
    buttons = {n: Action(title_of(n), declared[n].keys) for n in button_names(declared)}
    return STEERING | buttons | CONTROLS | FACING


def follow_registry() -> None:
    """The user's changes are kept apart by Blender, and apply again to an item that comes back."""
    remove_defaults()
    addon: Any = current().window_manager.keyconfigs.addon
    if addon is None:
        return
    keymap = addon.keymaps.new(KEYMAP, space_type="VIEW_3D")
    keymap.keymap_items.new(PLAY, "NONE", "PRESS")  # For the user to give a key.
    for name, action in actions().items():
        for slot, key in enumerate(action.keys):
            item = keymap.keymap_items.new(OPERATOR, key, "PRESS", any=True)
            item.properties.action, item.properties.slot = name, slot


def remove_defaults() -> None:
    addon: Any = current().window_manager.keyconfigs.addon
    for item in (*_items(addon), *_items(addon, PLAY)):
        addon.keymaps[KEYMAP].keymap_items.remove(item)


def user_items() -> dict[str, list[Any]]:
    """The keymap items of each action, with the user's changes."""
    configs = current().window_manager.keyconfigs
    items: dict[str, list[Any]] = {name: [] for name in actions()}
    for item in sorted(
        _items(configs.user) or _items(configs.addon), key=lambda i: i.properties.slot
    ):
        items.get(item.properties.action, []).append(item)
    return items


def shortcuts() -> list[Any]:
    """The keymap items that start play."""
    configs = current().window_manager.keyconfigs
    return _items(configs.user, PLAY) or _items(configs.addon, PLAY)


def reset() -> None:
    for name, items in user_items().items():
        for item, key in zip(items, actions()[name].keys, strict=False):
            item.type, item.active = key, True
    current().preferences.is_dirty = True


def current_keys() -> dict[str, list[str]]:
    return {
        name: [item.type for item in items if item.active and item.type != "NONE"]
        for name, items in user_items().items()
    }


def key_name(key: str) -> str:
    types: Any = bpy.types.Event.bl_rna.properties["type"]
    return SHORT_NAMES.get(key) or str(types.enum_items[key].name)


def _items(config: Any, operator: str = OPERATOR) -> list[Any]:
    keymap = config.keymaps.get(KEYMAP) if config else None
    return [item for item in keymap.keymap_items if item.idname == operator] if keymap else []
