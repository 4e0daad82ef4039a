"""Drive a character through triangles, and hold every tick to the rules that always apply."""

import math

import numpy as np

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.simulation.controller import Controller
from bl_ext.user_default.traverse.addon.simulation.settings import Settings

from .judge import Judge
from .levels import join, piece, solid_triangles, triangles_of, turn_z, world_of

DEFAULTS = Settings()
EAST, WEST, NORTH, SOUTH, IDLE = (1, 0), (-1, 0), (0, 1), (0, -1), (0, 0)
INSTANT = {"acceleration": 100_000}
MM = 1e-3
RATES = (10, 24, 60, 240)
VARIANTS = ("plain", "shuffled", "flipped", "turned")
TURN = 37


def towards(degrees, length=1):
    return length * math.cos(math.radians(degrees)), length * math.sin(math.radians(degrees))


class Run:
    """A character in a level. In every variant, inputs and results are in the level's axes."""

    def __init__(self, *parts, at=(0, 0, 0), heading=0, variant="plain", **settings):
        self.turn = turn_z(TURN if variant == "turned" else 0)

        def varied(triangles):
            if variant == "shuffled":
                triangles = np.random.default_rng(1).permutation(triangles)
            return (triangles[:, ::-1] if variant == "flipped" else triangles) @ self.turn.T

        def placed(each):
            name, _, role, target = each.owner
            target = target and tuple((self.turn @ target).tolist())
            return piece(varied(triangles_of(each)), name, role, target)

        plain = join(*(each for each in parts if isinstance(each, np.ndarray)))
        self.parts = [varied(plain), *(placed(p) for p in parts if not isinstance(p, np.ndarray))]
        self.triangles, self.world = solid_triangles(*self.parts), world_of(*self.parts)
        self.character = api.Character(self.world, self.turn @ at, settings, heading)
        self.trace = self.character.trace

    def tick(self, move=IDLE, *hold):
        self.character.tick((self.turn @ (*move, 0))[:2], hold)
        return self

    def go(self, seconds, move=IDLE, *hold):
        for _ in range(round(seconds * self.trace.tick_rate)):
            self.tick(move, *hold)
        return self

    def until(self, condition, move=IDLE, *hold, seconds=10):
        """Go on until an event comes, or until a function of the run is true."""
        for _ in range(round(seconds * self.trace.tick_rate)):
            self.tick(move, *hold)
            if condition(self) if callable(condition) else self.now in self.ticks_of(condition):
                return self
        raise AssertionError(f"{condition} never came; ended at {self.position}, {self.events}")

    @property
    def now(self):
        return len(self.trace.commands)

    @property
    def position(self):
        return self.character.position @ self.turn

    @property
    def velocity(self):
        return self.character.velocity @ self.turn

    @property
    def path(self):
        return self.column("position") @ self.turn

    @property
    def speeds(self):
        """The velocity that the positions show, from each tick to the next."""
        return np.diff(self.path, axis=0) * self.trace.tick_rate

    @property
    def grounded(self):
        return self.column("grounded")

    @property
    def events(self):
        return [event.type for event in self.trace.events]

    @property
    def probe(self):
        return self.trace.probes[-1]

    @property
    def ledge(self):
        return list(self.probe.ledge.stand) if self.probe and self.probe.ledge else None

    def column(self, name):
        return np.array([getattr(state, name) for state in self.trace.states])

    def ticks_of(self, kind):
        return [event.tick for event in self.trace.events if event.type == kind]

    def seconds_in(self, state):
        return np.count_nonzero(self.column("activity") == state) / self.trace.tick_rate

    def is_at_rest(self, seconds):
        recent = self.path[-round(seconds * self.trace.tick_rate) - 1 :]
        return np.linalg.norm(np.diff(recent, axis=0), axis=1).max() < 0.1 * MM

    def verify(self):
        check_states(self.trace)
        gaps = Judge(self.triangles).gaps(
            self.column("position"), self.column("height"), self.trace.settings.radius
        )
        assert gaps.min() >= -MM, f"{-gaps.min()} m inside the level at tick {gaps.argmin()}"
        assert replay(self.trace, world_of(*self.parts)).states == self.trace.states
        return self


def replay(trace, world):
    controller = Controller(world, trace.settings, trace.start, trace.frame)
    for command in trace.commands:
        controller.tick(command)
    return controller.trace


def check_states(trace):
    """Values are finite, and the one body flag that is set agrees with the velocity."""
    rows = np.array([(*s.position, *s.velocity, s.heading, s.height) for s in trace.states])
    assert np.isfinite(rows).all()
    for tick, state in enumerate(trace.states):
        rise = state.velocity[2]
        in_air = 2 if rise > 2 else 4 if rise < -2 else 8
        assert state.flag_bits & 15 == (1 if state.grounded else in_air), tick


def without_repeats(values):
    return [value for index, value in enumerate(values) if not index or value != values[index - 1]]
