"""A run: its causes, and every state that they gave."""

import dataclasses
import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..collision.results import Contact
from ..core.vectors import Vec3
from ..kinematics.capsule import Surface
from ..kinematics.ledges import Probe
from .commands import Command, button_names
from .settings import Settings
from .state import State
from .state_fields import state_to_dict

FORMAT = 1
EVENT_TYPES = (
    *("jump", "apex", "land", "wall_jump", "head_bump", "crouch", "stand"),
    *("grab", "drop", "climb", "climb_end", "crush", "respawn"),
)

Touch = tuple[Surface, Contact]


class Event(NamedTuple):
    tick: int
    """The first tick whose state shows it."""
    type: str
    share: float | None = None
    """How far through that tick an apex or an impact came."""
    speed: float | None = None
    object: str | None = None
    """What crushed the character."""


class Start(NamedTuple):
    position: Vec3
    heading: float = 0.0
    state: State | None = None
    """To go on from exactly, instead of settling at `position`."""
    crouched: bool = False

    def to_dict(self) -> dict[str, Any]:
        start: dict[str, Any] = {"position": list(self.position), "heading": self.heading}
        if self.crouched:
            start["crouched"] = True
        return start if self.state is None else start | {"state": state_to_dict(self.state)}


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

    def __repr__(self) -> str:
        return f"<Trace of {self.duration:g} s with {len(self.events)} events>"

    @property
    def tick_rate(self) -> int:
        return self.settings.tick_rate

    @property
    def duration(self) -> float:
        return len(self.commands) / self.tick_rate

    def frame_of(self, tick: float, frame_rate: float) -> float:
        return self.frame + tick / self.tick_rate * frame_rate

    def first_frame_showing(self, tick: int, frame_rate: float) -> int:
        return math.ceil(self.frame_of(tick, frame_rate) - 1e-6)

    def time_of(self, event: Event) -> float:
        """When an event happened. A jump leaves the ground as its tick begins."""
        share = event.type not in ("jump", "wall_jump") if event.share is None else event.share
        return (event.tick - 1 + share) / self.tick_rate

    def event_to_dict(self, event: Event) -> dict[str, Any]:
        time = None if event.share is None else self.time_of(event)
        extras = {"time": time, "speed": event.speed, "object": event.object}
        return {"tick": event.tick, "type": event.type} | {
            k: v for k, v in extras.items() if v is not None
        }

    def tick_to_dict(self, tick: int) -> dict[str, Any]:
        state, probe = self.states[tick], self.probes[tick]
        return {
            "time": tick / self.tick_rate,
            "position": list(state.position),
            "velocity": list(state.velocity),
            "heading": state.heading,
            "height": state.height,
            "flags": state.flag_bits,
            "state": state.activity,
            "clip": state.clip,
            "ledge": list(probe.ledge.stand) if probe and probe.ledge else None,
        }

    def steps(self) -> list[dict[str, Any]]:
        """The commands as the steps of a route, with equal neighbours joined."""
        steps: list[dict[str, Any]] = []
        previous = None
        for move, buttons, calls in self.commands:
            if calls or (move, buttons) != previous:
                step: dict[str, Any] = {"ticks": 0}
                if any(move):
                    step["move"] = list(move)
                if buttons:
                    step["hold"] = button_names(buttons)
                if calls:
                    step["call"] = [[call.name, *call.arguments] for call in calls]
                steps.append(step)
            steps[-1]["ticks"] += 1
            previous = (move, buttons)
        return steps

    def causes(self) -> dict[str, Any]:
        """All that is needed to make the trace again, under the keys of a route."""
        return {
            "start": self.start.to_dict(),
            "frame": self.frame,
            "settings": dataclasses.asdict(self.settings),
            "steps": self.steps(),
        }

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "tick_rate": self.tick_rate,
            **self.causes(),
            "events": [self.event_to_dict(event) for event in self.events],
            "ticks": [self.tick_to_dict(tick) for tick in range(len(self.states))],
        }
