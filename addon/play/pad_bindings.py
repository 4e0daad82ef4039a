"""What each of a gamepad's buttons does, which the user can change, and what it is called."""

from typing import Any

from ..core import checks
from ..formats.blend import PAD_FORMAT
from ..scene.profile import preferences
from . import bindings

# fmt: off
NAMES = {
    #                 Xbox           PlayStation    Nintendo
    "a":             ("A",           "Cross",       "B"),
    "b":             ("B",           "Circle",      "A"),
    "x":             ("X",           "Square",      "Y"),
    "y":             ("Y",           "Triangle",    "X"),
    "leftshoulder":  ("LB",          "L1",          "L"),
    "rightshoulder": ("RB",          "R1",          "R"),
    "lefttrigger":   ("LT",          "L2",          "ZL"),
    "righttrigger":  ("RT",          "R2",          "ZR"),
    "leftstick":     ("LS Click",    "L3",          "LS Click"),
    "rightstick":    ("RS Click",    "R3",          "RS Click"),
    "back":          ("View",        "Share",       "Minus"),
    "start":         ("Menu",        "Options",     "Plus"),
    "dpup":          ("D-pad Up",) * 3,
    "dpdown":        ("D-pad Down",) * 3,
    "dpleft":        ("D-pad Left",) * 3,
    "dpright":       ("D-pad Right",) * 3,
}
DEFAULTS = {
    "jump": "a", "crouch": "b", "climb": "x", "sprint": "righttrigger", "dash": "rightshoulder",
    "rewind": "leftshoulder", "pause": "dpup", "tick": "dpright", "slow_motion": "dpdown",
    "restart": "dpleft", "view": "y", "leave_out": "rightstick", "Bake": "start", "Stop": "back",
}
# fmt: on
MAKES = ("xbox", "playstation", "nintendo")
UNBOUND = "none"
BAKE, STOP = "Bake", "Stop"
"""With capitals, which the name of a user's own button cannot have."""


def name_of(button: str, make: str = MAKES[0]) -> str:
    return NAMES[button][MAKES.index(make)] if button in NAMES else "None"


def labels() -> dict[str, str]:
    """Of the actions that can have a button. The sticks steer and look, and set the pace."""
    of_keys = {name: action.label for name, action in bindings.actions().items()}
    left_out = (*bindings.STEERING, "faster", "slower")
    kept = {name: label for name, label in of_keys.items() if name not in left_out}
    return kept | {BAKE: BAKE, STOP: STOP}


def current_buttons() -> dict[str, str]:
    """The spare buttons go to the user's own abilities, and then to Face the View.

    A newer release's choices are not read.
    """
    rows = _rows() if preferences().pad_format <= PAD_FORMAT else ()
    chosen = DEFAULTS | {row.name: row.button for row in rows}
    spare = (button for button in NAMES if button not in chosen.values())
    return {action: chosen.get(action) or next(spare, UNBOUND) for action in labels()}


def bind(action: str, button: str) -> None:
    """An action that had the button gets this one's in exchange."""
    with checks.error_context("the gamepad's buttons"):
        checks.format_version(preferences().pad_format, PAD_FORMAT)
    now, preferences().pad_format = current_buttons(), PAD_FORMAT
    others = (other for other in now if now[other] == button != UNBOUND)
    for name, new in (dict.fromkeys(others, now[action]) | {action: button}).items():
        row = _rows().get(name) or _rows().add()
        row.name, row.button = name, new


def reset() -> None:
    _rows().clear()
    preferences().pad_format = PAD_FORMAT


def _rows() -> Any:
    return preferences().pad_buttons
