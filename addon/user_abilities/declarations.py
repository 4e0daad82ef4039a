"""Check a user's declaration, so that a slip in it is an error now and not a broken panel later."""

import keyword
import re
from collections.abc import Collection, Iterable
from typing import Any, cast

import bpy

from ..analysis.obstacles import Obstacle
from ..analysis.reach import NOT_REACHED
from ..animation.sources.clip_types import ClipType
from ..collision.roles import ROLES
from ..core import checks
from ..core.errors import TraverseError
from ..formats import blend
from ..navigation.moves import AirMove, Move
from ..play import bindings
from ..replay.editing import MOVE
from ..routes.route import FLAG_BITS
from ..scene.setting_properties import TraverseSettings
from ..simulation import registry
from ..simulation.ability import (
    Ability,
    Activity,
    Button,
    CallType,
    EventType,
    Memory,
    Mode,
    Part,
    Setting,
)
from ..simulation.settings import Settings, checked_value

ID = re.compile(r"[a-z][a-z0-9_]{0,29}\.[a-z][a-z0-9_]{0,29}")
NAME, STATE_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}"), re.compile(r"[A-Z][A-Z0-9_]{0,39}")
KINDS = (Setting, Button, EventType, Activity, CallType, Memory, ClipType, Move, Obstacle)
FIRST_STATE, LAST_STATE = 100, 10_000
"""Lower numbers are kept for Traverse's own."""
MOST_MOVES = 31
"""Blender keeps the set that is allowed in the bits of one number."""
LONGEST_OVERLAP = 10.0
"""In seconds, of a clip's anticipation and of its follow-through."""


def check(ability: Any) -> None:
    """Against all that is installed, but for an earlier ability with the same id."""
    if not isinstance(ability, Ability):
        raise TraverseError(f"ability must be an api.Ability, not {checks.shown(ability)}")
    if not ID.fullmatch(checks.text(ability.id, "an ability's id")):
        raise TraverseError(
            f'the id "{ability.id[:80]}" must be two words of lower-case letters, digits and _ '
            'with a dot between, such as "studio.glide"'
        )
    with checks.error_context(f'the ability "{ability.id}"'):
        checks.text(ability.label, "its label")
        if ability.role not in ("", *ROLES):
            raise TraverseError(f"its role is one of {', '.join(ROLES)}")
        for part in checks.sequence(ability.parts, "its parts"):
            if not isinstance(part, KINDS):
                kinds = ", ".join(kind.__name__ for kind in KINDS)
                raise TraverseError(f"a part is one of {kinds}, not {checks.shown(part)}")
        others = [each for each in registry.installed.values() if each.id != ability.id]
        everyone = [*others, ability]
        for kind in KINDS:
            _check_names(kind, ability, others)
        for part in ability.parts:
            with checks.error_context(f'the {type(part).__name__} "{part.name}"'):
                _check_part(part, everyone)
        switches = [
            each.name for each in registry.parts_of(ability, Setting) if each.default is False
        ]
        if ability.switch not in switches:
            raise TraverseError(
                "its switch must name one of its settings, with False as the default"
            )
        if len(_parts(Move, [ability])) > 1:
            raise TraverseError("it can have one Move, since a search turns all of it on or off")
        if len(_parts(Move, everyone)) > MOST_MOVES:
            raise TraverseError(f"the search takes up to {MOST_MOVES} moves")


def _parts(kind: Any, abilities: Iterable[Ability]) -> list[Any]:
    return [part for each in abilities for part in registry.parts_of(each, kind)]


def _names(kind: Any, abilities: Iterable[Ability]) -> list[str]:
    return [part.name for part in _parts(kind, abilities)]


def _reserved(kind: type[Part]) -> Collection[str]:
    """Names that mean something else wherever a part of that kind is named."""
    group: Any = bpy.types.PropertyGroup
    attributes = {*dir(Settings), *vars(TraverseSettings), *dir(group), *keyword.kwlist}
    attributes -= registry.declared(Setting).keys()
    taken: dict[type[Part], Collection[str]] = {
        Setting: {"abilities", "own_values", "name", "rna_type", *attributes},
        Button: {MOVE, *bindings.STEERING, *bindings.CONTROLS},
        EventType: FLAG_BITS,
        Move: {NOT_REACHED, "trap", "start"},
    }
    return taken.get(kind, ())


def _check_names(kind: type[Part], ability: Ability, others: list[Ability]) -> None:
    owners = {blend.number_of(name): f'"{o.label}"' for o in others for name in _names(kind, [o])}
    owners |= {blend.number_of(name): "Traverse" for name in _reserved(kind)}
    pattern, case = (STATE_NAME, "upper") if kind is Activity else (NAME, "lower")
    for name in _names(kind, [ability]):
        said = f"the {kind.__name__} {checks.shown(name)}"
        if not (isinstance(name, str) and pattern.fullmatch(name)):
            raise TraverseError(
                f"{said} needs a name of up to 40 {case}-case letters, digits and _"
            )
        if owner := owners.get(blend.number_of(name)):
            raise TraverseError(f"{said} needs another name: {owner} has that one")
        owners[blend.number_of(name)] = "another of its parts"


def _check_part(part: Part, everyone: list[Ability]) -> None:
    for field in ("label", "description", "unit"):
        checks.text(getattr(part, field, ""), field)
    if isinstance(part, Setting):
        _check_setting(part)
    elif isinstance(part, Button):
        _check_button(part)
    elif isinstance(part, Activity):
        checks.whole_number(part.number, "its number", FIRST_STATE, LAST_STATE)
        if [each.number for each in _parts(Activity, everyone)].count(part.number) > 1:
            raise TraverseError(f"another state has the number {part.number}")
    elif isinstance(part, Memory):
        if not (isinstance(part.blank, tuple) and part.blank and hasattr(part.blank, "_fields")):
            raise TraverseError("its blank must be an instance of a named tuple with some fields")
        for key, value in cast(Any, part.blank)._asdict().items():
            if isinstance(value, tuple) and not (value and all(type(n) is float for n in value)):
                raise TraverseError(f"{key} must be a tuple of floats, such as (0.0, 0.0)")
            checks.like(value, value, key)
    elif isinstance(part, CallType):
        for key, highest in checks.mapping(part.limits, "its limits", part.limits).items():
            checks.number(highest, checks.text(key, "an argument"), 0)
    elif isinstance(part, ClipType):
        for name in ("anticipation", "follow_through"):
            checks.number(getattr(part, name), name, 0, LONGEST_OVERLAP)
        checks.boolean(part.places_clip, "places_clip")
    elif isinstance(part, Move):
        checks.like((0, 0, 0), part.color, "its color", 255)
        checks.whole_number(part.rank, "its rank", 1, 10**6)
        checks.number(part.cost, "its cost", 0)
    for kind, names in _references(part):
        known = _names(kind, everyone)
        if unknown := [name for name in names if name not in known]:
            raise TraverseError(f"no {kind.__name__} is called {checks.shown(unknown[0])}")


def _references(part: Part) -> list[tuple[type[Part], list[str]]]:
    """The other parts that it names."""
    if isinstance(part, ClipType):
        stand_ins, lengths = ([name] if name else [] for name in (part.stand_in, part.lasts))
        return [(ClipType, stand_ins), (Setting, lengths)]
    if isinstance(part, Mode):
        return [(ClipType, [part.clip, part.idle_clip or part.clip])]
    if isinstance(part, AirMove):
        return [(Button, [part.button])]
    return [(Move, checks.sequence(part.moves, "its moves"))] if isinstance(part, Obstacle) else []


def _check_setting(setting: Setting) -> None:
    if isinstance(setting.default, str) or setting.choices:
        for choice in checks.sequence(setting.choices, "its choices"):
            if not NAME.fullmatch(checks.text(choice, "a choice")):
                raise TraverseError(f'the choice "{choice[:80]}" must be a lower-case word')
    for limit in (setting.low, setting.high):
        checks.number(limit, "a limit", -1e9, 1e9)
    if checked_value(setting, setting.default) != setting.default:
        raise TraverseError("its default must be one of its choices")


def _check_button(button: Button) -> None:
    events: Any = bpy.types.Event.bl_rna.properties["type"]
    layout: Any = bpy.types.UILayout.bl_rna
    keys = [key for key in events.enum_items.keys() if key != "NONE"]  # noqa: SIM118
    if not checks.sequence(button.keys, "its keys"):
        raise TraverseError("it needs a key")
    for kind, name, known in (
        *(("key", key, keys) for key in button.keys),
        ("icon", button.icon, layout.functions["label"].parameters["icon"].enum_items.keys()),
    ):
        if (spelt := checks.choice(name, kind, known)) != name:
            raise TraverseError(f'Blender spells that {kind} "{spelt}"')
    taken = dict.fromkeys((*bindings.BAKE_KEYS, *bindings.STOP_KEYS), "Stop")
    for action in (bindings.STEERING | bindings.CONTROLS).values():
        taken |= dict.fromkeys(action.keys, action.label)
    for key in button.keys:
        if key in taken:
            raise TraverseError(f"play uses the key {key} for {taken[key]}")
