"""A whole state as plain data, for routes that go on from the middle of a run."""

import math
from typing import Any

from ..core import checks
from ..core.errors import TraverseError
from ..kinematics.climb_path import Ledge
from .commands import BUTTONS
from .settings import LONGEST, Settings, check_height
from .state import ACTIVITIES, CLIPS, FIELDS, ON_LEDGE, State, values_of

FASTEST = 100_000.0
_LIMITS = dict.fromkeys(
    ("velocity", "steered", "take_off", "impulse", "vertical_speed", "carried"), FASTEST
) | dict.fromkeys(("height", "standing_height", "safe_height", "clearance"), LONGEST)
_LIMITS |= dict.fromkeys(("move", "ground_normal", "wall_normal", "turning_to", "normal"), 1.001)


def state_to_dict(state: State) -> dict[str, Any]:
    """Every field that differs from a new state's."""
    pairs = zip(FIELDS, values_of(state), values_of(State()), strict=True)
    return {name: _plain(value) for name, value, default in pairs if value != default}


def _plain(value: Any) -> Any:
    if isinstance(value, Ledge):
        return {name: _plain(part) for name, part in value._asdict().items()}
    return list(value) if isinstance(value, tuple) else value


def state_from_dict(data: Any, settings: Settings) -> State:
    given = checks.mapping(data, "state", FIELDS)
    blank = State()
    state = State(**{name: _like(getattr(blank, name), given[name], name) for name in given})
    state.activity = checks.choice(state.activity, "activity", ACTIVITIES)
    state.clip = checks.choice(state.clip, "clip", CLIPS)
    heights = {name: getattr(state, name) for name in ("height", "standing_height", "safe_height")}
    if state.activity in ON_LEDGE:
        heights["clearance"] = state.held.clearance
        way = (state.path_start, state.held.lip, state.held.rest, state.position)
        if max(math.dist(point, state.position) for point in way) > 4 * LONGEST:
            raise TraverseError("the held ledge is out of reach")
    for name, height in heights.items():
        check_height(height, settings.radius, name)
    return state


def _like(default: Any, value: Any, name: str) -> Any:
    """A checked value of the same kind as a field's default."""
    if isinstance(default, Ledge):
        given = checks.mapping(value, name, Ledge._fields)
        return Ledge(**{key: _like(getattr(default, key), given[key], key) for key in given})
    if isinstance(default, tuple):
        return tuple(_like(0.0, part, name) for part in checks.sequence(value, name, len(default)))
    if isinstance(default, bool):
        return checks.boolean(value, name)
    if isinstance(default, int):
        return checks.whole_number(
            value, name, 0, sum(BUTTONS.values()) if name == "buttons" else 2**30
        )
    if isinstance(default, str):
        return checks.text(value, name)
    limit = _LIMITS.get(name, 1000 * checks.FARTHEST)
    return checks.number(value, name, -limit, limit)
