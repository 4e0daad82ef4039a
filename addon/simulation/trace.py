"""A run: its causes, and every state that they gave."""

import math
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..collision.object_poses import ObjectPose
from ..collision.results import Contact
from ..core.vectors import Vec3
from ..kinematics.capsule import Surface
from ..kinematics.ledges import Probe
from . import registry
from .commands import Command
from .settings import Settings
from .state import State


class Touch(NamedTuple):
    surface: Surface
    normal: Vec3
    offset: Vec3
    """From the feet to the point that is touched."""
    object: str

    @staticmethod
    def of(surface: Surface, contact: Contact, feet: Vec3) -> "Touch":
        (x, y, z), (u, v, w) = feet, contact.point
        return Touch(surface, contact.normal, (u - x, v - y, w - z), contact.owner.name)


class Event(NamedTuple):
    tick: int
    """The first tick whose state shows it."""
    type: str
    share: float | None = None
    """How far through that tick an apex or an impact came."""
    speed: float | None = None
    object: str | None = None
    """What crushed or killed the character, or the pad or checkpoint that it touched."""


class Start(NamedTuple):
    position: Vec3
    heading: float = 0.0
    state: State | None = None
    """To go on from exactly, instead of settling at `position`."""
    crouched: bool = False

    @classmethod
    def from_state(cls, state: State) -> "Start":
        return cls(state.position, state.heading, state)


@dataclass
class Trace:
    """`states[0]` is the start; `commands[n]` leads from `states[n]` to `states[n + 1]`."""

    start: Start
    settings: Settings
    frame: float
    """The scene frame at time 0."""
    commands: list[Command] = field(default_factory=list)
    states: list[State] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    probes: list[Probe | None] = field(default_factory=list)
    touches: list[tuple[Touch, ...]] = field(default_factory=list)
    frame_rate: float | None = None
    unit_scale: float | None = None
    """With `frame_rate`, the scene's when it was run, if that is known."""
    legend: registry.Legend = field(default_factory=registry.legend)
    poses: Mapping[str, ObjectPose] = field(default_factory=dict, compare=False)
    """Where the still objects were when it was run."""

    def __repr__(self) -> str:
        return f"<Trace of {self.duration:g} s with {len(self.events)} events>"

    @property
    def tick_rate(self) -> int:
        return self.settings.tick_rate

    @property
    def duration(self) -> float:
        return len(self.commands) / self.tick_rate

    @property
    def respawn_ticks(self) -> list[int]:
        return [event.tick for event in self.events if event.type == "respawn"]

    def events_in(self, first: int, stop: int) -> list[Event]:
        """Those of a range of ticks."""
        ends = (
            bisect_left(self.events, tick, key=lambda each: each.tick) for tick in (first, stop)
        )
        return self.events[slice(*ends)]

    def frame_of(self, tick: float, frame_rate: float) -> float:
        return self.frame + tick / self.tick_rate * frame_rate

    def first_frame_showing(self, tick: int, frame_rate: float) -> int:
        return math.ceil(self.frame_of(tick, frame_rate) - 1e-6)

    def time_of(self, event: Event) -> float:
        share = event.share
        if share is None:
            share = 0.0 if self.legend.events[event.type].at_start else 1.0
        return (event.tick - 1 + share) / self.tick_rate

    def to_dict(self) -> dict[str, Any]:
        from ..formats.traces import trace_to_dict  # A later layer, which holds all stored forms.

        return trace_to_dict(self)
