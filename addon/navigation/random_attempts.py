"""Seeded, varied attempts that know only the buttons."""

import math
import random

from ..core.vectors import STILL, Vec2, Vec3, along, between, portable, unit
from ..routes.steering import Steering
from ..simulation import registry
from ..simulation.ability import Button
from .flights import WIND_UPS
from .gaps import Site, walk_back
from .memo import around
from .nav_mesh import NavMesh
from .rollout import Aim, Held, Phase, passed, rule, tops_out, towards

SLANT = 0.7
"""In radians: the spread of a run-up about the line to its aim."""
ODDS = {"sprint": 0.9, "climb": 0.85, "crouch": 0.05}
"""That a button is held. For any other they are even."""


class RandomAttempt:
    """The parts of one attempt, from some feet towards an aim."""

    def __init__(self, mesh: NavMesh, feet: Vec3, aim: Aim, seed: int) -> None:
        self._settings, self._aim, self._rng = mesh.settings, aim, random.Random(seed)
        barred = {"jump", "crouch"} - mesh.move_names
        buttons = registry.declared(Button, mesh.settings.abilities).values()
        self._taps = [b.name for b in buttons if b.is_tapped and b.name not in barred]
        self._holds = [b.name for b in buttons if not b.is_tapped and b.name not in barred]
        self._direct = unit(between(feet, aim.point)) if feet[:2] != aim.point[:2] else (1.0, 0.0)
        slant = self._rng.gauss(0, SLANT) if self._happens(0.8) else 0.0
        self._direction = unit(mesh.surfaces.capsule.in_plane(*_turned(self._direct, slant)))

    def run_up(self, site: Site, seconds: float | None) -> tuple[Vec3, list[Phase]]:
        """With where it starts."""
        rng, direction, height = self._rng, self._direction, self._settings.height
        back = rng.choice((0.0, 0.5, 1.0, 1.5)) * height
        start = site.remembered(
            (direction, back, seconds),
            lambda: (walk_back(site.steering, direction, back), around([site.start], back + 1)),
        )
        own = [name for name in self._holds if name not in ODDS]
        wound_up = (rng.choice(own),) if own and self._happens(0.3) else ()
        phases = [Phase(STILL, wound_up, seconds=rng.choice(WIND_UPS))] if wound_up else []
        take_off = along(site.start, direction, rng.uniform(-0.5, 1.5) * height)
        held = (*wound_up, "sprint") if self._happens(ODDS["sprint"]) else wound_up
        return start, [*phases, Phase(direction, held, passed(take_off, direction), 1.5)]

    def flight(self, is_in_the_air: bool) -> list[Phase]:
        """A few presses, and then it heads for the aim."""
        rng, aimed, phases = self._rng, towards(self._aim, self._direct), list[Phase]()
        for _ in range(rng.randint(1, 3)):
            by_wall = _by_wall(_turned((1.0, 0.0), rng.uniform(-math.pi, math.pi)), self._direct)
            steer = rng.choice((self._direction, self._direction, aimed, by_wall))
            until = tops_out() if self._happens(0.7) else None
            seconds = rng.uniform(0.1, 1.2 if until else 0.6) * (3 if self._happens(0.15) else 1)
            # Only raw input leaves a ledge or a ladder by anything but its top.
            is_raw = self._happens(0.5 if is_in_the_air and not phases else 0.1)
            phases.append(Phase(steer, self._held(), until, seconds, self._press(0.9), is_raw))
        return [*phases, Phase(aimed, self._held(), press=self._press(0.6))]

    def _happens(self, odds: float) -> bool:
        return self._rng.random() < odds

    def _held(self) -> Held:
        return tuple(name for name in self._holds if self._happens(ODDS.get(name, 0.5)))

    def _press(self, odds: float) -> str:
        return self._rng.choice(self._taps) if self._taps and self._happens(odds) else ""


@rule
def _by_wall(steering: Steering, turn: Vec2, otherwise: Vec2) -> Vec2:
    """At an angle to the last wall that it touched."""
    (x, y), (cos, sin) = steering.state.wall_normal, turn
    return (x * cos - y * sin, x * sin + y * cos) if x or y else otherwise


def _turned(direction: Vec2, angle: float) -> Vec2:
    cos, sin = portable(math.cos(angle)), portable(math.sin(angle))
    return direction[0] * cos - direction[1] * sin, direction[0] * sin + direction[1] * cos
