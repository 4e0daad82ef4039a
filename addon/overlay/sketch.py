"""What to draw for one tick of a trace, as lines and labels in metres."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..collision.results import Level
from ..core.vectors import DOWN, Floats, Vec3, facing
from ..kinematics.capsule import Surface
from ..kinematics.climb_path import Ledge
from ..kinematics.ledges import BEYOND, Probe, chest_height
from ..replay.capsule_poses import CapsulePose
from ..simulation.settings import Settings
from ..simulation.state import State
from ..simulation.trace import Touch
from . import paint, shapes
from .paint import Color

SURFACE_COLORS = {
    Surface.GROUND: paint.GREEN,
    Surface.WALL: paint.ORANGE,
    Surface.CEILING: paint.BLUE,
    Surface.STEEP: paint.PINK,
}
PLUMB_DEPTH = 8
"""In standing heights."""
PROUD = 0.03
"""In radii. Wires stand this far off the surfaces that they lie on, so that they show."""


class Stroke(NamedTuple):
    points: Floats
    color: Color
    width: float = 2.0
    hides_behind: bool = False


class Label(NamedTuple):
    point: Vec3
    words: str
    color: Color


@dataclass
class Sketch:
    settings: Settings
    pose: CapsulePose
    strokes: list[Stroke] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)

    def capsule(self) -> None:
        radius, (x, y, z) = self.settings.radius, self.pose.position
        proud = PROUD * radius
        wire = shapes.capsule(radius + proud, self.pose.height + 2 * proud) + np.array(
            [x, y, z - proud]
        )
        self.strokes.append(Stroke(wire, paint.WHITE, 1.2, hides_behind=True))
        dx, dy = facing(self.pose.heading)
        start = (x + dx * radius, y + dy * radius, z + radius)
        arrow = shapes.arrow(start, (dx, dy, 0), 2.5 * radius, 0.8 * radius)
        self.strokes.append(Stroke(arrow, paint.WHITE, hides_behind=True))

    def plumb_line(self, level: Level) -> None:
        """Mark the ground under a character in the air. With no shadow, a jump is hard to aim."""
        radius, feet = self.settings.radius, self.pose.position
        if hit := level.ray(feet, DOWN, PLUMB_DEPTH * self.settings.height):
            x, y, z = hit.point
            points = [
                shapes.ring((x, y, z + PROUD * radius), radius),
                shapes.dashed(feet, hit.point),
            ]
            self.strokes.append(Stroke(np.concatenate(points), paint.GREY, 1.2, hides_behind=True))

    def contacts(self, touches: tuple[Touch, ...]) -> None:
        radius = self.settings.radius
        for surface, normal, offset, name in touches:
            x, y, z = np.add(self.pose.position, offset).tolist()
            color = SURFACE_COLORS[surface]
            arrow = shapes.arrow((x, y, z), normal, 1.5 * radius, radius / 3)
            self.strokes.append(Stroke(arrow, color, 3))
            self.labels.append(Label((x, y, z), f"{surface.name.lower()}: {name}", color))

    def ledge_probe(self, state: State, probe: Probe | None) -> None:
        length, settings = math.hypot(*state.wish_direction), self.settings
        if state.ledge:
            if state.is_on_ledge:
                self._ledge(state.ledge)
            return
        if not length:
            return
        (x, y, z), dx, dy = (
            state.position,
            state.wish_direction[0] / length,
            state.wish_direction[1] / length,
        )
        chest, head = z + chest_height(state.height, settings.radius), settings.radius / 3

        def ahead(distance: float, height: float) -> Vec3:
            return x + dx * distance, y + dy * distance, height

        if probe is None or not (probe.ledge or probe.refusal):
            ray = shapes.dashed(ahead(0, chest), ahead(settings.ledge_look_ahead, chest))
            self.strokes.append(Stroke(ray, paint.GREY, 1.5, hides_behind=True))
            return
        color = paint.YELLOW if probe.ledge else paint.RED
        high, low = (
            z + state.height / 2 + limit for limit in (settings.ledge_max, settings.ledge_min)
        )
        beyond = probe.wall + settings.radius + BEYOND
        if probe.ledge:
            stand = probe.ledge.stand
            beyond, low = math.hypot(stand[0] - x, stand[1] - y), stand[2]
        self.strokes += [
            Stroke(shapes.arrow(ahead(0, chest), (dx, dy, 0), probe.wall, head), color),
            Stroke(shapes.dashed(ahead(probe.wall, chest), ahead(beyond, chest)), color),
            Stroke(shapes.dashed(ahead(beyond, chest), ahead(beyond, low)), color, 1),
            Stroke(shapes.arrow(ahead(beyond, high), DOWN, high - low, head), color),
        ]
        if probe.ledge:
            self._ledge(probe.ledge)
        else:
            self.strokes.append(Stroke(shapes.cross(ahead(probe.wall, chest), head), color, 3))
            self.labels.insert(0, Label(ahead(probe.wall, chest), probe.reason, color))

    def _ledge(self, ledge: Ledge) -> None:
        radius, (x, y, z), (nx, ny, _) = self.settings.radius, ledge.lip, ledge.normal
        ends = [(x - ny * reach, y + nx * reach, z) for reach in (-2 * radius, 2 * radius)]
        self.strokes += [
            Stroke(np.array(ends), paint.YELLOW, 4),
            Stroke(shapes.capsule(radius, ledge.clearance) + ledge.rest, paint.YELLOW, 1.2),
        ]
        words = f"ledge {z - self.pose.position[2]:.2f} m"
        self.labels.insert(0, Label(ledge.lip, words, paint.YELLOW))
