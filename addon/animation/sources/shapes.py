"""A humanoid's pose in a few numbers that suit any proportions, and series of key poses.

Legs are measured in leg lengths and arms in arm lengths. Angles are in degrees.
"""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...core.vectors import Floats
from ...curves.keys import hermite


class Foot(NamedTuple):
    """The toe, from its place in the stance."""

    ahead: float = 0.0
    up: float = 0.0
    pitch: float = 0.0
    """By which the heel is raised."""
    out: float = 0.02


class Hand(NamedTuple):
    """The wrist, from the shoulder."""

    ahead: float = 0.08
    up: float = -0.95
    out: float = 0.16


@dataclass
class Shape:
    feet: tuple[Foot, Foot] = (Foot(0.03, out=0.05), Foot(-0.03, out=0.05))
    hands: tuple[Hand, Hand] = (Hand(), Hand())
    drop: float = 0.015
    ahead: float = 0.0
    lean: float = 1.0
    twist: float = 0.0
    """By which the left hip leads; the shoulders turn the other way."""
    yaw: float = 0.0
    curl: float = 0.0
    """Of the back: forwards, or arched if it is negative."""
    nod: float = 0.0
    sway: float = 0.0
    """Of the hips, to the left."""
    tilt: float = 0.0
    roll: float = 0.0
    """These two turn the whole figure about its hips: forwards, and to its left."""
    advance: float = 0.0
    aside: float = 0.0
    rise: float = 0.0
    """These three move the whole figure: ahead, to its left, and up."""
    look: float = 0.0
    """By which the head turns to its left."""
    splay: float = 0.0
    """By which the knees turn out."""
    flare: float = 0.0
    """At 1, the elbows point out and up."""

    def numbers(self) -> Floats:
        limbs = (number for limb in (*self.feet, *self.hands) for number in limb)
        return np.array([*limbs, *(getattr(self, name) for name in TRUNK)], float)

    @staticmethod
    def of(numbers: Floats) -> "Shape":
        row = numbers.tolist()
        feet, hands = (Foot(*row[:4]), Foot(*row[4:8])), (Hand(*row[8:11]), Hand(*row[11:14]))
        return Shape(feet, hands, *row[14:])

    def led_by(self, side: int) -> "Shape":
        """Key poses lead with the left, which is 1. With -1 it is mirrored."""
        if side > 0:
            return self
        sided = ("twist", "yaw", "sway", "roll", "aside", "look")
        turned = {name: -getattr(self, name) for name in sided}
        return replace(self, feet=self.feet[::-1], hands=self.hands[::-1], **turned)

    def towards(self, other: "Shape", share: float) -> "Shape":
        return Shape.of(lerp(self.numbers(), other.numbers(), share)) if share else self


TRUNK = tuple(field.name for field in fields(Shape)[2:])
"""The names of the numbers that are no limb's."""


def lerp(low: Any, high: Any, weight: Any) -> Any:
    return low + (high - low) * weight


class KeyPoses:
    """Shapes at places along a move, and a smooth way through them."""

    def __init__(self, places: Sequence[float], shapes: Sequence[Shape], period: float) -> None:
        """With a period it loops."""
        self._period, rows = period, np.array([shape.numbers() for shape in shapes])
        self._first, self._places = places[0], np.array(places, float)
        if period:
            self._places = np.concatenate([self._places + lap * period for lap in (-1, 0, 1, 2)])
            rows = np.tile(rows, (4, 1))
        self._rows = rows
        self._slopes = np.gradient(rows, self._places, axis=0) if len(rows) > 1 else rows

    def at(self, place: float) -> Shape:
        places, rows, slopes = self._places, self._rows, self._slopes
        if self._period:
            place = self._first + (place - self._first) % self._period
        if not places[0] < place < places[-1]:
            return Shape.of(rows[0 if place <= places[0] else -1])
        end = int(np.searchsorted(places, place))
        span = places[end] - places[end - 1]
        share, ends = (place - places[end - 1]) / span, slice(end - 1, end + 1)
        return Shape.of(hermite(share, *rows[ends], *slopes[ends] * span))


def key_poses(module: str) -> dict[str, KeyPoses]:
    """From the TOML file beside a module, by name. `docs/architecture.md` gives its form."""
    tables = tomllib.loads(Path(module).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: _series(**table) for name, table in tables.items()}


def _series(period: float = 0.0, mirrors: bool = False, **poses: Mapping[str, Any]) -> KeyPoses:
    places, shapes = [pose.get("at", 0.0) for pose in poses.values()], map(_shape, poses.values())
    keys = list(zip(places, shapes, strict=True))
    keys += [(place + period / 2, shape.led_by(-1)) for place, shape in keys if mirrors]
    return KeyPoses([place for place, _ in keys], [shape for _, shape in keys], period)


def _shape(pose: Mapping[str, Any]) -> Shape:
    values = {name: value for name, value in pose.items() if name != "at"}
    for name, kind in (("feet", Foot), ("hands", Hand)):
        if pair := values.get(name):
            values[name] = kind(**pair[0]), kind(**pair[-1])
    return Shape(**values)
