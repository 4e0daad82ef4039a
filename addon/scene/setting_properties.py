"""A character's settings as Blender's properties. They come and go with the abilities."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from ..abilities.crouch import fitted_height
from ..core.errors import TraverseError
from ..formats import blend
from ..simulation import registry
from ..simulation.ability import Ability, Figure, Setting
from ..simulation.settings import LONGEST, Settings, checked_value, with_values
from .character import capsule_mesh, mannequin_size
from .context import Context
from .enums import items_of
from .property_kinds import announce_change, overridable
from .units import as_typed

_attached: dict[str, tuple[Setting, str]] = {}


class TraverseSettings(bpy.types.PropertyGroup):
    """Users' abilities keep theirs in two properties that are always there.

    Blender drops a library override of a property that is not, as the file opens.
    """

    if TYPE_CHECKING:
        abilities: str
        own_values: str
    else:
        abilities: overridable(
            StringProperty,
            description="The users' own abilities that are on, whether or not they are installed",
            update=announce_change,
        )
        own_values: overridable(StringProperty, description="Their settings, as JSON", default="{}")

    def read(self) -> Settings:
        """The checked settings. Each is the number that was typed, not its float32 neighbour."""
        values = {name: getattr(self, name) for name in registry.declared(Setting)}
        values |= {n: as_typed(v) for n, v in values.items() if isinstance(v, float)}
        # One that its ability no longer allows shows as the default, and must not be run as that.
        stored, on = json.loads(self.own_values), self.abilities.split()
        for name in stored.keys() & values:
            if registry.owner_of(Setting, name).id in on:
                values[name] = stored[name]
        return with_values(Settings(registry.missing(on)), values)

    def write(self, settings: Settings) -> None:
        self.abilities, values = " ".join(registry.missing(settings.abilities)), settings.to_dict()
        # In order of declaration, so the crouch height is set after what would refit it.
        for name, declared in registry.declared(Setting).items():
            if name in values or name == registry.owner_of(Setting, name).switch:
                setattr(self, name, values.get(name, declared.default))

    def set_ability(self, ability: str, is_on: bool) -> None:
        """One of the users' own."""
        others = [each for each in self.abilities.split() if each != ability]
        self.abilities = " ".join([*others, ability] if is_on else others)


def follow_registry() -> None:
    """A value stays in the file while its property is away."""
    wanted = {
        name: (setting, registry.owner_of(Setting, name).id)
        for name, setting in registry.declared(Setting).items()
    }
    _detach([name for name in _attached if wanted.get(name) != _attached[name]])
    for name, (setting, _) in wanted.items():
        if name not in _attached:
            setattr(TraverseSettings, name, _property(setting))
    _attached.update(wanted)
    for name, figure in registry.declared(Figure).items():
        setattr(TraverseSettings, name, _field(figure))


def detach() -> None:
    _detach(list(_attached))
    for name in registry.declared(Figure):
        delattr(TraverseSettings, name)


def _detach(names: list[str]) -> None:
    for name in names:
        delattr(TraverseSettings, name)
        del _attached[name]


def _resized(group: Any, _context: Context) -> None:
    fitted = fitted_height(group.crouch_height, group.radius, group.height)
    if fitted != group.crouch_height:
        group.crouch_height = fitted
    capsule_mesh.fit(group.id_data, group.radius, group.height)
    mannequin_size.fit(group.id_data, group.height)


def _property(setting: Setting) -> Any:
    default, owner = setting.default, registry.owner_of(Setting, setting.name)
    # The unit is in the label. Blender's own units would show metres times the scene's scale.
    common: dict[str, Any] = {
        "name": f"{setting.label} ({setting.unit})" if setting.unit else setting.label,
        "description": setting.description,
        "default": default,
        "update": _resized if setting.name in ("radius", "height") else announce_change,
    }
    if not owner.is_built_in:
        common["get"], common["set"] = _accessors(setting, owner)
    if isinstance(default, str):
        return overridable(EnumProperty, items=items_of(setting.choices, blend.LOCK_AXES), **common)
    if isinstance(default, bool):
        return overridable(BoolProperty, **common)
    if isinstance(default, int):
        return overridable(IntProperty, min=int(setting.low), max=int(setting.high), **common)
    step, soft_max = min(max(1, round(default)), 100), min(setting.high, max(1.0, 5 * default))
    return overridable(
        FloatProperty, min=setting.low, max=setting.high, soft_max=soft_max, step=step, **common
    )


def _field(figure: Figure) -> Any:
    """It holds nothing itself."""

    def typed(group: TraverseSettings) -> Settings:
        return Settings(**{name: getattr(group, name) for name in registry.declared(Setting)})

    def put(group: TraverseSettings, value: float) -> None:
        for name, each in figure.settings_for(typed(group), as_typed(value)).items():
            setattr(group, name, each)

    return FloatProperty(
        name=f"{figure.label} ({figure.unit})",
        description=figure.description,
        min=0.01,
        max=LONGEST,
        options=set(),
        get=lambda group: min(figure.of(typed(group)), LONGEST),
        set=put,
    )


def _accessors(setting: Setting, owner: Ability) -> tuple[Callable[..., Any], Callable[..., Any]]:
    if setting.name == owner.switch:
        return (
            lambda group: owner.id in group.abilities.split(),
            lambda group, is_on: group.set_ability(owner.id, is_on),
        )
    numbers = {name: number for name, _, _, number in items_of(setting.choices, blend.LOCK_AXES)}
    names = {number: name for name, number in numbers.items()}

    def get(group: TraverseSettings) -> Any:
        value = setting.default
        with suppress(TraverseError, KeyError):
            value = checked_value(setting, json.loads(group.own_values)[setting.name])
        return numbers[str(value)] if numbers else value

    def put(group: TraverseSettings, value: Any) -> None:
        value = names[value] if names else as_typed(value) if type(value) is float else value
        group.own_values = json.dumps(json.loads(group.own_values) | {setting.name: value})

    return get, put
