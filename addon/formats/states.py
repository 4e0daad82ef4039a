"""The names under which a state is stored, and a whole one as plain data."""

import collections
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ..animation.sources.clip_types import clip_types
from ..core import checks
from ..core.errors import TraverseError
from ..kinematics.climb_path import Ledge
from ..simulation import registry
from ..simulation.ability import Activity, Memory, Mode
from ..simulation.commands import button_names, checked_buttons, shared_buttons
from ..simulation.settings import Settings, check_height
from ..simulation.state import State, limit_of
from . import format_1

FORMAT = 2

# From the stored name, which never changes, to the field's, which may.
PLAYBACK = {
    "position": "position",
    "velocity": "velocity",
    "heading": "heading",
    "height": "height",
    "standing_height": "standing_height",
    "crouched": "crouched",
    "state": "activity",
    "clip": "clip",
    "wish_direction": "wish_direction",
    "buttons": "buttons",
    "grounded": "grounded",
    "ground_normal": "ground_normal",
    "ground_level": "ground_level",
    "on_wall": "on_wall",
    "wall_normal": "wall_normal",
    "input_velocity": "input_velocity",
    "base_velocity": "base_velocity",
    "respawns": "respawns",
}
"""With the ledge that is held, what a bake, a pose and the overlay read."""
RESUME = {
    "is_on_face": "is_on_face",
    "is_wall_no_climb": "is_wall_no_climb",
    "take_off_velocity": "take_off_velocity",
    "impulse": "impulse",
    "vertical_speed": "vertical_speed",
    "turning_to": "turning_to",
    "platform": "platform",
    "platform_position": "platform_position",
    "safe_position": "safe_position",
    "safe_height": "safe_height",
    "safe_platform": "safe_platform",
    "has_safe_ground": "has_safe_ground",
    "ground_coyote": "ground_coyote",
    "wall_coyote": "wall_coyote",
    "landing": "landing",
}
"""With the abilities' memory, what only the next tick reads."""
LEDGE = {
    "stand": "stand",
    "lip": "lip",
    "normal": "normal",
    "rest": "rest",
    "clearance": "clearance",
    "mover": "mover",
}


def state_to_dict(state: State) -> dict[str, Any]:
    """Every value that differs from a new state's."""
    blank, data = State(), dict[str, Any](format=FORMAT)
    for name, field in (PLAYBACK | RESUME).items():
        if (value := getattr(state, field)) != getattr(blank, field):
            data[name] = _plain(value)
    if state.ledge:
        data["ledge"] = {name: _plain(getattr(state.ledge, field)) for name, field in LEDGE.items()}
    for name, record in sorted(state.memory.items()):
        data |= {f"memory.{name}.{key}": _plain(value) for key, value in record._asdict().items()}
    return data


def _plain(value: Any) -> Any:
    if isinstance(value, frozenset):
        return button_names(value)
    return list(value) if isinstance(value, tuple) else value


def read_state(data: Any, settings: Settings) -> State:
    """One to go on from."""
    memories = registry.declared(Memory).values()
    known = {
        f"memory.{each.name}.{key}": sample
        for each in memories
        for key, sample in each.blank._asdict().items()
    }
    given = checks.mapping(
        _migrated(data), "state", ("format", "ledge", *PLAYBACK, *RESUME, *known)
    )
    for name, sample in known.items():
        _like(sample, given.get(name, sample), name)
    state = recall_state(given | {"format": FORMAT})
    state.buttons = checked_buttons(list(state.buttons))
    state.clip = checks.choice(state.clip, "clip", clip_types())
    activities = registry.declared(Activity)
    state.activity = checks.choice(state.activity, "state", activities)
    for name in ("height", "standing_height", "safe_height"):
        check_height(getattr(state, name), settings.radius, name)
    if state.ledge:
        check_height(state.ledge.clearance, settings.radius, "clearance")
    if isinstance(mode := activities[state.activity], Mode) and mode.check:
        mode.check(state)
    elif state.ledge and not isinstance(mode, Mode):
        raise TraverseError(f"no ledge can be held while {state.activity}")
    return state


def recall_state(data: Any) -> State:
    """With no regard to what is installed. A value that is missing takes its default."""
    given, state = _migrated(data), State()
    names = checks.sequence(given.pop("buttons", []), "buttons")
    state.buttons = shared_buttons(*(checks.text(name, "a button") for name in names))
    for name, field in (PLAYBACK | RESUME).items():
        if name in given:
            setattr(state, field, _like(getattr(state, field), given[name], name))
    if "ledge" in given:
        held = checks.mapping(given["ledge"], "ledge", LEDGE)
        values = {
            LEDGE[name]: _like(getattr(Ledge(), LEDGE[name]), held[name], name) for name in held
        }
        state.ledge = Ledge(**values)

    memories = collections.defaultdict[str, dict[str, Any]](dict)
    for name, value in given.items():
        if name.startswith("memory."):
            memory, _, key = name.removeprefix("memory.").rpartition(".")
            memories[memory][key] = value
    for name, values in memories.items():
        blank = blank_of(name, values)
        kept = {}
        for key in values.keys() & blank._fields:
            with suppress(TraverseError):  # The ability has changed what kind of value that is.
                kept[key] = _like(getattr(blank, key), values[key], f"memory.{name}.{key}")
        if (record := blank._replace(**kept)) != blank or name not in registry.declared(Memory):
            state.memory = {**state.memory, name: record}
    return state


def blank_of(name: str, sample: Mapping[str, Any]) -> Any:
    """A memory's. If its ability is not installed, the sample shows how to keep it all the same."""
    if memory := registry.declared(Memory).get(name):
        return memory.blank
    values = (tuple(value) if isinstance(value, list) else value for value in sample.values())
    record: Any = collections.namedtuple("Memory", sample)  # type: ignore[misc]
    return record(*values)


def _migrated(data: Any) -> dict[str, Any]:
    given = checks.mapping(data, "state", data)
    is_old = checks.format_version(given.get("format", 1), FORMAT) == 1
    return format_1.state(given) if is_old else given


def _like(sample: Any, value: Any, name: str) -> Any:
    return checks.like(sample, value, name, limit_of(name))
