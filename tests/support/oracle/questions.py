"""What to ask of a level, chosen from what random play did there, and what each question means."""

import math
import random
from dataclasses import dataclass, field
from functools import cached_property

import bpy
import numpy as np

from ..scenes import add_object
from .level import BOUNDS, GOAL
from .play import is_in_the_air
from .shapes import Box, Boxes, Sphere, capsule_gaps

AVOIDED, COIN = "Oracle Keep Off", "Oracle Coin"
WITHIN, WINDOW = 0.5, 0.1
"""The defaults, in metres and seconds."""
MARGIN = 0.15
"""In metres. Play counts only if it meets a question's terms with this much to spare."""
REGION = 2.0
"""In metres. Places are chosen from cubes of this size."""


@dataclass
class Place:
    """A point, an empty at that point, or a solid to stand on."""

    point: tuple
    name: str = ""
    solid: Box | None = None

    @property
    def in_a_route(self):
        return self.name or list(self.point)

    def is_reached(self, states, radius, slack):
        """For each state. `slack` is in metres: over 0 it is generous, and under 0 strict."""
        feet = np.array([state.position for state in states])
        if self.solid:
            beyond = np.abs(self.solid.local(feet))[:, :2] - self.solid.half_size[:2]
            rim = radius if slack > 0 else 0.0
            is_level = np.abs(feet[:, 2] - self.point[2]) < rim + abs(slack)
            is_over = beyond.max(axis=1) < rim + slack
            return is_level & is_over & [state.grounded for state in states]
        if self.name:
            return capsule_gaps(Sphere(self.point, 0), states, radius) <= WITHIN + slack
        return np.linalg.norm(feet - self.point, axis=1) <= WITHIN + slack

    def is_surely_reached(self, states, radius):
        """So near that no wall can be between. An empty is then inside the capsule."""
        return self.is_reached(states, radius, -WITHIN if self.name and not self.solid else -MARGIN)


@dataclass
class Question:
    kind: str
    place: Place | None = None
    terms: dict = field(default_factory=dict)
    avoided: Box | Boxes | Sphere | None = None

    @property
    def in_a_route(self):
        subject = BOUNDS if self.kind == "inside" else self.place.in_a_route if self.place else True
        avoid = {"avoid": [AVOIDED]} if self.avoided else {}
        return {self.kind: subject, **self.terms, **avoid}


class Evidence:
    """A play's ticks as columns."""

    def __init__(self, play):
        self.play, self.states = play, [tick.state for tick in play.ticks]
        self.feet = np.array([state.position for state in self.states])
        self.seconds = np.array([tick.saved.tick for tick in play.ticks]) / play.settings.tick_rate
        self.stands = np.array([state.grounded for state in self.states])
        self.on_still_ground = self.stands & [not state.platform for state in self.states]
        self.is_alive = np.array([not state.respawns for state in self.states])

    @cached_property
    def furthest_falls(self):
        """So far, each from the top of its flight, which is the most that a fall can mean."""
        peaks, falls = self.feet[:, 2].tolist(), [0.0] * len(self.states)
        for index, tick in enumerate(self.play.ticks[1:], 1):
            falls[index] = max(falls[tick.before], peaks[tick.before] - peaks[index])
            if not tick.state.grounded:
                peaks[index] = max(peaks[index], peaks[tick.before])
        return np.array(falls)

    def keeps_off(self, shape):
        gaps = capsule_gaps(shape, self.states, self.play.settings.radius)
        return self.play.all_along(gaps > MARGIN)

    def earliest(self, mask):
        """The index of the soonest of some ticks, or None."""
        return int(np.where(mask, self.seconds, np.inf).argmin()) if mask.any() else None

    def regions(self, mask):
        """The soonest of some ticks in each cube that has any, those found last first."""
        indices = np.flatnonzero(mask)
        indices = indices[np.argsort(self.seconds[indices], kind="stable")]
        firsts = np.unique(self.feet[indices] // REGION, axis=0, return_index=True)[1]
        return sorted(indices[firsts].tolist(), reverse=True)

    def place(self, index):
        return Place(tuple(np.round(self.feet[index], 3).tolist()))


def choose(level, evidence, unmapped=()):
    """The questions, whose objects it adds to the scene. `unmapped` are ticks to ask about too."""
    rng, feet = random.Random(level.seed), evidence.feet
    stood = evidence.regions(evidence.stands) or [0]
    lived = evidence.regions(evidence.on_still_ground & evidence.is_alive) or [0]
    flies = np.array([is_in_the_air(state) for state in evidence.states])
    flown = evidence.regions(flies & (feet[:, 2] > feet[stood, 2].min() - 1)) or [0]

    def hard(indices):
        """The highest, the one that took longest to get to, and one that was found late."""
        late = rng.choice(indices[: 1 + len(indices) // 5])
        return [
            max(indices, key=lambda i: feet[i, 2]),
            max(indices, key=evidence.seconds.item),
            late,
        ]

    asked = dict.fromkeys([*unmapped, *hard(stood)])
    questions = [Question("unreachable", evidence.place(index)) for index in asked]
    high, slow, late = hard(lived)
    questions += [
        Question("reachable", evidence.place(high), {"window": 0}),
        Question("reachable", evidence.place(late), _terms(rng, evidence, late)),
    ]

    # A coin hangs in the way of some flight, or a little over it.
    over = feet[rng.choice(flown)] + (0, 0, evidence.play.settings.height + rng.uniform(-1, 0.8))
    places = [Place(tuple(over.tolist()), COIN)]
    add_object(COIN, location=over / evidence.play.world.unit_scale, empty_display_size=0.001)
    places += [Place(each) for each in rng.sample(level.sights, min(1, len(level.sights)))]
    goal = evidence.place(slow)
    if box := level.goal:
        goal = Place((*box.centre[:2], box.centre[2] + box.half_size[2]), GOAL, box)
        places.append(goal)
    questions += [
        Question(kind, place) for place in places for kind in ("reachable", "unreachable")
    ]

    # Each of these needs an exploration of its own, so a level has only one.
    if rng.random() < 0.3:
        moves = {"moves": [rng.choice(["jump", "climb"])]}
        questions.append(Question("reachable", evidence.place(late), moves))
    elif avoided := _add_avoided(rng, evidence, late):
        clear = evidence.regions(evidence.stands & evidence.keeps_off(avoided))
        if clear:
            questions.append(Question("unreachable", evidence.place(hard(clear)[1]), {}, avoided))
        questions.append(Question("reachable", evidence.place(late), {}, avoided))
    named = Question("no_traps", goal, {"name": "It goes forward"})
    bpy.context.view_layer.update()
    return [*questions, Question("no_traps"), named, Question("inside")]


def _terms(rng, evidence, index):
    """Some that play kept on its way there, and some that are too hard for it."""
    terms = {
        "before": round(evidence.seconds.item(index) * rng.choice([0.5, 1]) + 1, 2),
        "fall": round(evidence.furthest_falls.item(index) * rng.choice([0.5, 1]) + 0.5, 2),
        "window": rng.choice([0, 0, 0.2, 0.3]),
    }
    return {key: terms[key] for key in rng.sample(list(terms), rng.randint(1, 3))}


def _add_avoided(rng, evidence, index):
    """Something on play's way to a tick, and clear of the start."""
    play, yaw = evidence.play, rng.uniform(0, 180)
    x, y, z = rng.choice(play.lineage(index)).state.position
    u, v = 2 * math.cos(math.radians(yaw)), 2 * math.sin(math.radians(yaw))
    strips = [Box((x + side * u, y + side * v, z), (0.2, 2, 0.3), yaw) for side in (-1, 1)]
    shapes = [
        Sphere((x, y, z), rng.uniform(0.8, 2)),
        Box((x, y, z), (0.3, 2, 3), yaw),
        Boxes(strips),
    ]
    rng.shuffle(shapes)
    for shape in shapes if play.world.unit_scale == 1 else ():
        if capsule_gaps(shape, evidence.states[:1], play.settings.radius)[0] > 0.5:
            shape.add_to_scene(AVOIDED)
            return shape
    return None
