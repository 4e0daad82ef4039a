"""Every edge of a level that can be grabbed, and those that are refused, with the reason."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..collision import triangles
from ..collision.world import World
from ..core.errors import TraverseError
from ..core.vectors import DOWN, Floats, Vec2, Vec3
from ..core.work import Work
from ..kinematics import ledges
from ..kinematics.capsule import TOUCH, Capsule
from ..kinematics.depenetration import resolve_penetration
from ..simulation.settings import Settings

SPACING = 1.5
"""In radii."""
MOST_TRIANGLES = 3_000_000
NO_ROOM_IN_FRONT = "no room in front of it"
NOT_LEDGES = (
    ledges.Refusal.NONE,
    ledges.Refusal.NO_TOP,
    ledges.Refusal.BURIED,
    ledges.Refusal.BEHIND_WALL,
    ledges.Refusal.TOO_HIGH,
)
HOPELESS = ledges.Refusal.BURIED, ledges.Refusal.BEHIND_WALL
SLANTS = (1.0, 0.0), (0.8, 0.6), (0.8, -0.6), (0.6, 0.8), (0.6, -0.8)
"""Cosines and sines."""


class Stretch(NamedTuple):
    start: Vec3
    end: Vec3
    refusal: str
    """Empty if it can be grabbed."""


def ledge_map(world: World, settings: Settings, frame: float) -> Work[list[Stretch]]:
    if not settings.climb:
        raise TraverseError("the character grabs no ledge, since its Climb setting is off")
    still = world.frozen(frame)
    capsule = Capsule.of(settings, still.solid, settings.height)
    found: dict[tuple[float, ...], Stretch] = {}
    edges = yield from _outline(still, capsule)
    for done, (start, end) in enumerate(edges):
        count = math.ceil(math.dist(start, end) / (SPACING * settings.radius))
        points = [tuple(point) for point in np.linspace(start, end, 2 * count + 1).tolist()]
        run = math.dist(start[:2], end[:2])
        x, y = (end[1] - start[1]) / run, (start[0] - end[0]) / run
        for index in range(count):
            yield f"Looking at edges: {done / len(edges):.0%}"
            first, middle, last = points[2 * index : 2 * index + 3]
            for refusal in _verdicts(capsule, settings, middle, x, y):
                key = tuple(round(axis, 3) for axis in middle)
                if key not in found or not refusal:
                    found[key] = Stretch(first, last, refusal)
    return list(found.values())


def length_of(stretches: list[Stretch]) -> float:
    """Of those that can be grabbed."""
    return sum(math.dist(start, end) for start, end, refusal in stretches if not refusal)


def _outline(world: World, capsule: Capsule) -> Work[list[list[list[float]]]]:
    """The edges that end a surface as seen from above, and are level enough to hold."""
    if sum(len(piece.mesh.triangles) for piece in world.pieces) > MOST_TRIANGLES:
        raise TraverseError(
            f"a ledge map takes up to {MOST_TRIANGLES:,} triangles; "
            "limit collision to a part of the level"
        )
    found: list[Floats] = [np.empty((0, 2, 3))]
    for piece in world.pieces:
        yield "Finding edges"
        corners = piece.all_corners()
        planes, kept = triangles.planes(corners)
        # A top ends where it meets anything steep, so the two kinds of face are outlined apart.
        is_top = np.abs(planes[:, 2]) >= capsule.ground_z
        for part in (is_top, ~is_top):
            if part.any():
                found.append(triangles.outline(corners[kept][part], planes[part])[0])
    edges = np.concatenate(found)
    runs = edges[:, 1] - edges[:, 0]
    level = edges[np.abs(runs[:, 2]) <= capsule.max_gradient * np.hypot(runs[:, 0], runs[:, 1])]
    ordered = {tuple(sorted(map(tuple, edge))) for edge in np.round(level, 5).tolist()}
    return [[list(start), list(end)] for start, end in sorted(ordered) if start[:2] != end[:2]]


def _verdicts(
    capsule: Capsule, settings: Settings, lip: Vec3, normal_x: float, normal_y: float
) -> Iterator[str]:
    """For each side of an edge that has a drop on it, what a character hanging there is told."""
    (x, y, z), radius, level = lip, settings.radius, capsule.level
    for nx, ny in ((normal_x, normal_y), (-normal_x, -normal_y)):
        over = x - nx * 4 * TOUCH, y - ny * 4 * TOUCH, z + radius / 8
        if level.ray(over, DOWN, radius / 4) is None:
            continue
        if (position := _before(capsule, settings, lip, (nx, ny), radius + TOUCH)) is None:
            continue
        probe = ledges.probe_lip(capsule, settings, position, (-nx, -ny), z)
        is_ledge = probe and (probe.ledge or probe.refusal not in NOT_LEDGES)
        reason = NO_ROOM_IN_FRONT if capsule.obstacle(position) else probe and probe.reason
        if (probe and probe.ledge and not reason) or (
            not (probe and probe.refusal in HOPELESS)
            and _is_taken_aslant(capsule, settings, lip, (nx, ny))
        ):
            yield ""
        elif is_ledge and reason:
            yield reason


def _before(capsule: Capsule, settings: Settings, lip: Vec3, way: Vec2, away: float) -> Vec3 | None:
    """Standing or hanging, so far from a lip. None if the lip is only a step up from there."""
    x, y, z, radius = lip[0] + way[0] * away, lip[1] + way[1] * away, lip[2], settings.radius
    feet = z - settings.hand_reach
    if ground := capsule.level.ray((x, y, z + radius / 2), DOWN, radius / 2 + settings.hand_reach):
        feet = ground.point[2] + radius * (1 / max(ground.normal[2], 0.5) - 1) + TOUCH
        if z - feet <= settings.step_height and ground.normal[2] >= capsule.ground_z:
            return None
    placed = resolve_penetration(capsule, (x, y, feet), (x, y, feet))
    return placed.position if placed else (x, y, feet)


def _is_taken_aslant(capsule: Capsule, settings: Settings, lip: Vec3, normal: Vec2) -> bool:
    """A corner or a rough cliff may give a hold only from one side, or from further back."""
    for cos, sin in SLANTS:
        x, y = normal[0] * cos - normal[1] * sin, normal[0] * sin + normal[1] * cos
        away = min(2 * settings.radius / cos, max(settings.ledge_look_ahead, settings.radius))
        position = _before(capsule, settings, lip, (x, y), away)
        if position and not capsule.obstacle(position):
            probe = ledges.probe_lip(capsule, settings, position, (-x, -y), lip[2])
            if probe and probe.ledge and math.dist(probe.ledge.lip, lip) < settings.radius:
                return True
    return False
