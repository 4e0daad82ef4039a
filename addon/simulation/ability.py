"""A move, declared once. `docs/abilities.md` is the manual of it.

An ability is its rules, and a list of parts. Each tool asks the registry for the parts of the kind
that it knows: those of the tick are here, and clips, search moves and obstacles are by their tools.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ..core.vectors import Vec3

if TYPE_CHECKING:
    from .context import TickContext
    from .settings import Settings
    from .state import State
    from .trace import Event

Record = TypeVar("Record", bound=tuple[Any, ...])


@dataclass(frozen=True)
class Part:
    name: str
    """Files hold it, so it never changes."""


@dataclass(frozen=True)
class Setting(Part):
    default: bool | int | float | str
    label: str
    description: str
    unit: str = ""
    low: float = 0.0
    high: float = 1.0
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Figure(Part):
    """What some settings come to, such as a jump's height. Typing it in the panel sets them."""

    label: str
    description: str
    unit: str
    of: Callable[[Settings], float]
    settings_for: Callable[[Settings, float], Mapping[str, float]]


@dataclass(frozen=True)
class Button(Part):
    keys: tuple[str, ...]
    """By Blender's names for them. The user can choose others."""
    description: str
    icon: str = "DOT"
    is_tapped: bool = False
    """It acts on a press, so a curve's mark presses it, and does not hold it."""


@dataclass(frozen=True)
class EventType(Part):
    description: str = ""
    at_start: bool = False
    """It acts as its tick begins, as a jump does."""
    is_keyed: bool = False
    """A bake always keys the height there."""
    is_support: bool = False
    """Something holds the character up again, which gives back the moves of the air."""
    is_beat: bool = True
    """It is a move that can be directed, and not a detail of one, such as an apex."""
    gives_way: bool = False
    """It only ends a move, so on a tick that begins another it is no beat of its own."""


@dataclass(frozen=True)
class Activity(Part):
    """A value of the state, such as WALKING."""

    number: int
    """What a bake keys for it."""
    description: str


@dataclass(frozen=True)
class Mode(Activity):
    """A state in which one ability moves the character, in place of walking and falling."""

    clip: str
    move: Callable[[TickContext], object]
    on_input: Callable[[TickContext], bool | None] | None = None
    """Only if it gives True, having ended the mode, do the abilities get this tick's presses."""
    _: KW_ONLY
    idle_clip: str = ""
    """In place of the clip, while there is no input."""
    on_exit: Callable[[TickContext], object] | None = None
    """However it ends: by itself, or by a launch, another mode or a respawn."""
    carry: Callable[[State, Callable[[Vec3], Vec3]], object] | None = None
    """Moves the points that it remembers along with a ledge that is held."""
    check: Callable[[State], object] | None = None
    """Raises if a state that comes from a file cannot be gone on from."""
    leap_time: Callable[[State, Settings], float] | None = None
    """From its first state: the seconds that it begins in the air, which are never slowed."""
    can_rest: bool = False
    """With no input it stays as it is, so a hold can be put there."""
    is_shared: bool = False
    """Other abilities start it too, so it is there even with its own ability off."""


@dataclass(frozen=True)
class CallType(Part):
    """A move that a script or a route asks for by name, even with the ability off."""

    limits: Mapping[str, float]
    """Its arguments in order, with their highest values."""
    run: Callable[..., bool]
    """Takes the context and the arguments, and says whether it happened."""
    check: Callable[..., object] | None = None
    """Takes the settings and the arguments, and raises if they do not go together."""
    fit: Callable[..., tuple[float, ...]] | None = None
    """Takes the same, and gives the nearest arguments that do."""


@dataclass(frozen=True)
class Memory(Part, Generic[Record]):
    """What an ability keeps between ticks. It is in the state, so it is rewound and stored too."""

    blank: Record
    """A named tuple of the defaults: switches, numbers, names, and tuples of numbers.

    Files hold the names of its fields, so those never change.
    """

    def read(self, state: State) -> Record:
        return state.memory.get(self.name, self.blank)  # type: ignore[no-any-return]

    def update(self, state: State, **values: Any) -> None:
        record: Any = self.read(state)
        if (record := record._replace(**values)) == self.blank:
            self.forget(state)
        else:
            state.memory = {**state.memory, self.name: record}

    def forget(self, state: State) -> None:
        if self.name in state.memory:
            state.memory = {name: kept for name, kept in state.memory.items() if name != self.name}


@dataclass(frozen=True, eq=False)
class Ability:
    id: str
    """Files hold it. A user's has a dot, as in "studio.grapple"."""
    label: str
    parts: tuple[Part, ...]
    _: KW_ONLY
    switch: str = ""
    """The setting that turns it off, by being false or zero. With none, it is always on."""
    role: str = ""
    """With one, its rules run only in a level where something has that role."""
    summary: Callable[[Settings], list[str]] | None = None
    """What its settings come to, as lines for the panel."""
    fit_settings: Callable[[Settings, Collection[str]], Settings] | None = None
    """Checks them together, and may fit those that are not among the names that the user gave."""

    # The rules, in the order of a tick. The first three are not called during a mode.
    on_press: Callable[[TickContext, str], bool | None] | None = None
    """Gives True if it acted, and then later abilities are not asked."""
    on_input: Callable[[TickContext], object] | None = None
    before_move: Callable[[TickContext], object] | None = None
    after_move: Callable[[TickContext], object] | None = None
    describe: Callable[[TickContext], object] | None = None
    """May name the state and the clip. It is not called during a mode either."""

    on_start: Callable[[TickContext], object] | None = None
    """Before the first tick. It may look at the level, and must not change the state."""
    on_event: Callable[[TickContext, Event], object] | None = None
    on_support: Callable[[TickContext], object] | None = None
    """At an event that `is_support`, such as a landing or a grab."""
    on_reset: Callable[[TickContext], object] | None = None
    """The motion has been replaced: by a launch, a new mode or a respawn."""

    @property
    def is_built_in(self) -> bool:
        return "." not in self.id
