"""A level as the search sees it: what stands still, what travels, and what is only a backdrop."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..collision.mesh import Piece
from ..collision.movers import stopped
from ..collision.results import EVERYWHERE
from ..collision.solid import Solid
from ..collision.world import World
from ..core.vectors import DOWN, UP, Floats, Vec3
from ..simulation.settings import Settings
from ..simulation.spawn import FALL_LIMIT
from .memo import boxes_of

HORIZON, STEP = 60.0, 0.5
"""In seconds: how far ahead moving objects are watched, and how often."""
MOST_MOVERS = 64
"""With more, they all count as standing still."""
WIDEST_TRAVELLER = 12.0
"""In heights. Anything wider both ways is ground, such as a heaving sea."""
BACKDROP_AREA = 1.5
"""Times that of the rest, seen from above."""


class Traveller(NamedTuple):
    key: str
    name: str
    boxes: Floats
    """At each step of time, the low corner and the high. NaN where it is not there."""

    @property
    def sweep(self) -> Floats:
        return np.concatenate([np.nanmin(self.boxes[:, :3], 0), np.nanmax(self.boxes[:, 3:], 0)])


@dataclass(frozen=True)
class Stage:
    world: World
    frame: float
    still: World
    travellers: list[Traveller]
    backdrops: list[str]

    def frame_of(self, step: float) -> float:
        return self.frame + step * STEP * self.world.frame_rate


def stage_of(
    world: World, settings: Settings, start: Vec3, frame: float, frozen: bool = False
) -> Stage:
    """If `frozen`, every moving object counts as it is on that frame."""
    pieces, backdrops = _without_backdrops(list(world.pieces), start)
    movers = world.movers.within(frame, EVERYWHERE) if world.movers else []
    is_few = world.movers and len(world.movers.names) <= MOST_MOVERS and len(movers) <= MOST_MOVERS
    travellers = _travellers(world, settings, frame) if is_few and not frozen else []
    keys = {traveller.key for traveller in travellers}
    pieces += stopped([mover for mover in movers if mover.key not in keys])
    if not pieces:
        return stage_of(world, settings, start, frame, frozen=True)
    is_same = not (world.movers or backdrops)
    still = (
        world
        if is_same
        else World(pieces, world.frame_rate, world.first_frame, None, world.unit_scale)
    )
    return Stage(world, frame, still, travellers, backdrops)


def _travellers(world: World, settings: Settings, frame: float) -> list[Traveller]:
    assert world.movers
    found, steps = dict[str, Traveller](), round(HORIZON / STEP) + 1
    for step in range(steps):
        for mover in world.movers.within(frame + step * STEP * world.frame_rate, EVERYWHERE):
            blank = Traveller(mover.key, mover.name, np.full((steps, 6), np.nan))
            found.setdefault(mover.key, blank).boxes[step] = mover.box

    def travels(traveller: Traveller) -> bool:
        low, high = np.reshape(np.nanmean(traveller.boxes, axis=0), (2, 3))
        is_ground = (high - low)[:2].min() > WIDEST_TRAVELLER * settings.height
        return not (is_ground or np.ptp(traveller.boxes, axis=0).max() <= settings.radius)

    return [found[key] for key in sorted(found) if travels(found[key])][:MOST_MOVERS]


def _without_backdrops(pieces: list[Piece], start: Vec3) -> tuple[list[Piece], list[str]]:
    """A sky is far wider than all else, lies over it, and has no floor near it."""
    names: list[str] = []
    while len(solid := [piece for piece in pieces if len(piece.mesh.triangles)]) > 1:
        boxes = boxes_of(solid)
        name = solid[int((boxes[:, 3:5] - boxes[:, :2]).prod(axis=1).argmax())].owner.name
        is_its = np.array([piece.owner.name == name for piece in solid])
        if is_its.all():
            break
        (low, high), (inner_low, inner_high) = (
            (part[:, :3].min(axis=0), part[:, 3:].max(axis=0))
            for part in (boxes[is_its], boxes[~is_its])
        )
        is_round = (low[:2] < inner_low[:2]).all() and (high > inner_high).all()
        if (
            not is_round
            or (high - low)[:2].prod() < BACKDROP_AREA * (inner_high - inner_low)[:2].prod()
        ):
            break
        shell, (x, y, z) = Solid([piece for piece in solid if piece.owner.name == name]), start
        depth = max(z - inner_low[2], 0) + FALL_LIMIT
        if shell.ray((x, y, z + 1), DOWN, depth + 1) or not shell.ray(
            (x, y, z + 1), UP, high[2] - z
        ):
            break
        pieces, names = [piece for piece in pieces if piece.owner.name != name], [*names, name]
    return pieces, names
