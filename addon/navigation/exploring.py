"""Seeded, varied play from the edges of what is reached, aimed at what is not.

It knows no move, only the buttons. So it finds what the set manoeuvres miss, such as a slanting
wall jump, and whatever a user's own ability can do.
"""

import functools
import math
import random
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core import caches
from ..core.vectors import ORIGIN, STILL, Floats, Vec2, Vec3, portable
from ..routes.steering import Meter, Steering
from ..simulation import registry
from ..simulation.ability import Button
from ..simulation.controller import Controller
from ..simulation.settings import Settings
from ..simulation.trace import Start
from .air_moves import open_space
from .drop_links import Descent
from .links import LONGEST_FLIGHT, has_landed, step_in, walk_back
from .planner import Boundary, LinkCandidate, Planner
from .surfaces import Floor, Patch

SLANT = 0.6
"""In radians: the spread of the run-up about the line to the target."""
RUN_UPS = (0.0, 0.5, 1.0, 1.5)
"""In heights."""
LONGEST_RUN, PHASE = 1.2, (0.1, 0.5)
"""In seconds: on the ground, and for one way of steering in the air."""
LONGEST_WIND_UP = 2.0
"""In seconds, for a move that is charged by holding its button."""
OWN_SHARE = 0.6
"""Of the take-offs, that are made with a user's own button; and of those, that wind it up."""
FREE_FLIGHTS = 60
CHAINED = 3.0
"""How many times as high as from open ground a character may get, by way of walls and slopes."""
FURTHEST = 40.0
TRIES, MOST_TRIES = 3, 48
"""At each patch: always, and while there are tries to spare."""
LOOKS = 3
"""Places that a patch is looked at from, for each try."""
HARDEST, CHOICE = 1.05, 0.5
"""Of a try, and by how much one may be harder than the easiest for its patch."""
SMALLEST = 0.25
"""In square cells."""


@dataclass(frozen=True)
class RandomLink:
    start: Vec3
    way: Vec2
    target: Vec3
    seed: int
    jumps: bool = True
    run_up: float = 0.0
    """How far on the place is that it was chosen for."""

    def play(self, steering: Steering) -> bool:
        rng, settings = random.Random(self.seed), steering.settings
        buttons = registry.declared(Button, settings.abilities)
        taps = [
            name
            for name, each in buttons.items()
            if each.is_tapped and (self.jumps or name != "jump")
        ]
        holds = {name: _odds(name) for name, each in buttons.items() if not each.is_tapped}
        steering.is_crouching = False
        held = [name for name in holds if name == "sprint" and rng.random() < holds[name]]
        own = own_buttons(settings)
        button = rng.choice(own) if own and rng.random() < OWN_SHARE else None
        if not self._run_up(steering, rng, held, taps, list(holds), button):
            return steering.state.grounded
        floor = min(self.target[2], self.start[2]) - 2 * settings.height
        respawns, left, patience, aim, tap = steering.state.respawns, 0, 0, 0.0, -1
        # Half are played as a beginner would: straight on, with the same buttons down.
        is_steady, kicks = rng.random() < 0.5, rng.choice((0, 1, 2, 99, 99))
        for _ in range(steering.ticks(LONGEST_FLIGHT)):
            is_down, state = has_landed(steering), steering.state
            if is_down or state.position[2] < floor or state.respawns != respawns:
                break
            if (left := left - 1) <= 0:
                left, aim = steering.ticks(rng.uniform(*PHASE)), rng.random() * (not is_steady)
                held = [
                    name for name in holds if (0.5 if is_steady else rng.random()) <= holds[name]
                ]
                tap, patience = rng.randrange(2 * left), rng.randrange(steering.ticks(0.25))
            # A button is worth most at a wall, and late in a rise.
            is_late = state.vertical_speed < settings.gravity * patience / settings.tick_rate
            is_due = (is_late and kicks > 0) if state.on_wall else left == tap
            wants = taps and is_due and not state.ledge
            pressed = [rng.choice(taps)] if wants else []
            down = [name for name in taps if name in state.buttons and state.vertical_speed > 0]
            tapped = [] if set(pressed) & state.buttons else pressed or down
            kicks -= state.on_wall and bool(pressed) and tapped == pressed
            steering.tick(self._steer(steering, aim), *held, *tapped)
        return steering.state.grounded and step_in(steering, steering.way_to(self.target)[:2])

    def _run_up(
        self,
        steering: Steering,
        rng: random.Random,
        held: list[str],
        taps: list[str],
        holds: list[str],
        own: Button | None,
    ) -> bool:
        """Until it is in the air. It presses something at an edge, at a wall, or at some moment.

        A user's own button may be held from the start, and let go then.
        """
        ticks, rise = steering.ticks(LONGEST_RUN), self.target[2] - self.start[2]
        lead = rng.uniform(0.2, 1.2) * steering.settings.height
        moment = rng.randrange(ticks if rng.random() < 0.3 else 9 * ticks)
        mark = self.run_up if rng.random() < 0.4 else math.inf
        extra = rng.choice([*taps, *taps, *holds])
        pressed = "jump" if "jump" in taps and rng.random() < 0.8 else extra
        pressed = own.name if own else pressed
        is_wound_up = bool(own and not own.is_tapped and rng.random() < OWN_SHARE)
        if is_wound_up and not wind_up(steering, pressed, rng.uniform(0.5, 1) * LONGEST_WIND_UP):
            return True
        for tick in range(ticks):
            state = steering.state
            is_near = rise > 0 and steering.way_to(self.target)[2] < lead + rise / 2
            is_near = is_near or steering.way_to(self.start)[2] >= mark
            is_due = tick >= moment or is_near or state.on_wall or not state.grounded
            is_down = is_due and (pressed in holds or pressed not in state.buttons)
            steering.tick(self.way, *held, *[pressed] * (not is_due if is_wound_up else is_down))
            if is_due and not steering.state.grounded:
                return True
        return False

    def _steer(self, steering: Steering, aim: float) -> Vec2:
        state = steering.state
        if state.ledge and state.input_velocity == STILL:
            return -state.ledge.normal[0], -state.ledge.normal[1]
        if aim < 0.6:
            return steering.way_to(self.target)[:2]
        if aim < 0.8 and any(state.wall_normal):
            return -state.wall_normal[0], -state.wall_normal[1]
        return self.way if aim < 0.92 else _turned(self.way, (aim - 0.96) * 50)


def own_buttons(settings: Settings) -> list[Button]:
    """Those of the user's abilities that are on."""
    buttons = registry.declared(Button, settings.abilities).values()
    return [each for each in buttons if not registry.owner_of(Button, each.name).is_built_in]


def wind_up(steering: Steering, button: str, seconds: float) -> bool:
    """Stand with a button down. Whether it is still on the ground."""
    return all(steering.tick(STILL, button).grounded for _ in range(steering.ticks(seconds)))


def _odds(button: str) -> float:
    return {"sprint": 0.9, "climb": 0.85, "crouch": 0.05}.get(button, 0.5)


def _turned(way: Vec2, angle: float) -> Vec2:
    cos, sin = portable(math.cos(angle)), portable(math.sin(angle))
    return way[0] * cos - way[1] * sin, way[0] * sin + way[1] * cos


def random_link(steering: Steering, target: Vec3, seed: int, jumps: bool = True) -> RandomLink:
    """From about where the character stands."""
    rng, (x, y, away) = random.Random(seed), steering.way_to(target)
    slant = SLANT * (rng.random() + rng.random() + rng.random() - 1.5) * 2
    way = _turned(
        (x, y) if away else (1.0, 0.0), 0.0 if steering.settings.lock_axis != "none" else slant
    )
    start = walk_back(steering, way, rng.choice(RUN_UPS) * steering.settings.height)
    return RandomLink(start, way, target, seed + 1, jumps, steering.way_to(start)[2])


def seed_of(*values: object) -> int:
    """By place and not by order, so that an edit elsewhere changes nothing here."""
    return zlib.crc32(repr(values).encode())


@caches.of_the_file
@functools.lru_cache(maxsize=8)
def envelope(settings: Settings, jumps: bool) -> tuple[float, float]:
    """How far and how high such play gets from the ground, in open space."""
    world, furthest, highest = open_space(floor=True), 0.0, 0.0
    settings = settings.replace(lock_axis="none")
    for seed in range(FREE_FLIGHTS):
        meter = Meter()
        steering = Steering(Controller(world, settings, Start(ORIGIN), 0, is_traced=False), meter)
        RandomLink(ORIGIN, (1.0, 0.0), (settings.height, 0.0, 1.0), seed, jumps).play(steering)
        RandomLink(steering.state.position, (1.0, 0.0), (1e3, 0.0, 1e4), seed, jumps).play(steering)
        path = np.array(meter.visited)
        aloft = np.split(path[:, 0], np.flatnonzero(path[:, 2] < 0.01))
        furthest = max(furthest, *(np.ptp(part) for part in aloft if len(part)))
        highest = max(highest, path[:, 2].max())
    return float(furthest), float(highest)


class Aim(NamedTuple):
    hardness: float
    floor: Floor
    area: float
    nearest: list[int]
    highest: list[int]
    """Both are of the places to try it from, the best first."""

    def sources(self, number: int) -> list[int]:
        """For one try. Later ones go further down the lists."""
        ranking, rng = (
            (self.nearest, self.highest)[number % 2],
            random.Random(seed_of(self.floor.feet, number)),
        )
        return [
            ranking[rng.randrange(1 + number + 4 * look) % len(ranking)] for look in range(LOOKS)
        ]


def aims_from(planner: Planner, places: Floats, patches: Sequence[Patch]) -> list[Aim]:
    """Those patches that are worth trying for from some places, the easiest first."""
    order, found = np.argsort(places[:, 0], kind="stable"), []
    places, (furthest, highest) = places[order], reach_of(planner)
    for floor, area in patches:
        first, last = places[:, 0].searchsorted(
            (floor.feet[0] - furthest, floor.feet[0] + furthest)
        )
        if area < SMALLEST * planner.surfaces.cell**2 or first == last:
            continue
        dx, dy, dz = (floor.feet - places[first:last]).T
        hardness = np.sqrt((dx * dx + dy * dy) / furthest**2 + (np.maximum(dz, 0) / highest) ** 2)
        near = np.flatnonzero(hardness < min(HARDEST, hardness.min() + CHOICE))
        if len(near):
            # A player tries from the nearest place, and from the highest.
            rankings = (
                order[first + near[np.argsort(by[near], kind="stable")]] for by in (hardness, dz)
            )
            found.append(
                Aim(float(hardness.min()), floor, area, *(each.tolist() for each in rankings))
            )
    return sorted(found, key=lambda aim: aim.hardness)


def random_candidate(
    planner: Planner, boundary: Boundary, feet: Vec3, number: int
) -> LinkCandidate:
    seed, jumps = seed_of(boundary.key, feet, number), "jump" in planner.moves
    make = functools.partial(random_link, target=feet, seed=seed, jumps=jumps)
    tries = [(seed, planner.playing(boundary, make))]
    if number == 0 and feet[2] < boundary.footing.position[2] - planner.settings.step_height:
        tries.append((0, planner.playing(boundary, Descent(boundary.footing.position, feet))))
    return LinkCandidate(boundary, ("random",), feet, tries, 1.0, is_aimed=False)


def reach_of(planner: Planner) -> tuple[float, float]:
    """How far off, and how high up, a floor can be and still be worth trying for."""
    furthest, highest = envelope(planner.settings, "jump" in planner.moves)
    body = planner.settings.height
    high = CHAINED * highest + planner.hands + body / 4
    if own_buttons(planner.settings):
        high = max(high, FURTHEST)  # Open space does not show what a move does at a wall.
    return min(1.3 * furthest + body, FURTHEST), high
