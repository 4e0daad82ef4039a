"""Lifts and ferries: wait for one, get on, perhaps change to another, and get off."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..collision.movers import Mover
from ..collision.world import World
from ..core.vectors import DOWN, STILL, Floats, Place, Vec2, Vec3, fixed
from ..kinematics import ballistics
from ..kinematics.capsule import Capsule
from ..routes.steering import Steering
from ..simulation.platforms import in_space_of
from ..simulation.settings import Settings
from ..simulation.state import State
from .approach import approach
from .stage import AT_REST, Stage, Traveller
from .surfaces import Floor, Surfaces

LONGEST_WAIT, LOOK = 40.0, 0.25
"""In seconds: for a platform, and between the moments at which going is weighed."""
MOST_TRIES, MOST_DOCKS, MOST_CHANGES = 5, 12, 6
DOCK_SPACING, DEEPEST_DROP = 2.0, 3.0
"""In heights."""
EASY = 0.75
"""The share of its longest jump that is asked of a character that boards."""
NEAR_BEST = 0.3
"""In metres. It goes at the first moment that is this near to the best of an approach."""
PASSES = (0.3, False, ()), (0.4, False, ("jump",)), (0.5, True, ()), (0.4, True, ("jump",))
"""Seconds ahead, whether it steers, and the buttons."""
LONG = 4.0
"""Times its width. Such a platform, as a turning arm is, is boarded at its ends too."""
NOWHERE = (1e9, 1e9, 1e9)
"""Where a platform is while it is hidden."""
SPOTS: tuple[Vec2, ...] = ((0.5, 0.5), (0.3, 0.3), (0.7, 0.7), (0.3, 0.7), (0.7, 0.3))
"""Shares of a platform's box, where its deck is looked for."""


@dataclass(frozen=True)
class Stop:
    """Somewhere to go next."""

    place: Place
    size: float = 0.0
    """How far from the place its edge is."""
    platform: str = ""
    is_passed: Callable[[State, float], bool] | None = None
    """If it is enough to go by it, as by a coin: whether a state does, on a frame."""


@dataclass(frozen=True)
class Ride:
    start: Vec3
    stops: tuple[Stop, ...]

    def play(self, steering: Steering) -> bool:
        sizes = (0.0, *(stop.size for stop in self.stops))
        return all(map(functools.partial(go_when_near, steering), sizes, self.stops))


def _reach(settings: Settings) -> tuple[float, float]:
    """How wide a gap, and how high a rise."""
    time = min(ballistics.jump_time(settings), 5)
    rise = min(ballistics.jump_height(settings), 50) + settings.hand_reach * settings.climb
    return EASY * time * settings.top_speed + settings.radius, max(
        EASY * rise, settings.step_height
    )


def _hardness(settings: Settings, ways: Floats, size: float) -> Floats:
    """Of going each way, less the size of what is left and what is boarded. inf is too hard."""
    (wide, high), (dx, dy, dz) = _reach(settings), np.moveaxis(ways, -1, 0)
    gaps = np.maximum(np.hypot(dx, dy) - size, 0)
    is_within = (gaps <= wide) & (dz <= high) & (dz >= -DEEPEST_DROP * settings.height)
    return np.where(is_within, gaps + 2 * np.abs(dz), np.inf)


def go_when_near(steering: Steering, size: float, stop: Stop) -> bool:
    """Wait, on the ground or on a platform of a size, for the best moment to go to a stop."""
    controller, state, began = steering.controller, steering.state, steering.checkpoint()
    if stop.platform and state.platform == stop.platform:
        return True
    waits = np.arange(0, LONGEST_WAIT, LOOK)
    frames = (controller.frame + waits * controller.world.frame_rate).tolist()
    here = _carried(steering)
    ways = np.array([np.subtract(stop.place(frame), here(frame)) for frame in frames])
    if stop.is_passed and _pass_by(
        steering, stop, float(waits[np.linalg.norm(ways, axis=1).round(1).argmin()]), ways
    ):
        return True
    for wait in waits[_moments(_hardness(steering.settings, ways, size + stop.size))].tolist():
        steering.wait(wait)
        is_there = approach(steering, stop.place) and steering.come_to_rest(may_fall=False)
        if is_there and steering.state.respawns == began.state.respawns:
            return True
        steering.restore(began)
    return False


def _pass_by(steering: Steering, stop: Stop, nearest: float, ways: Floats) -> bool:
    """Round the time when it is nearest: stand, step towards it, or jump."""
    assert stop.is_passed
    began, controller, settings = steering.checkpoint(), steering.controller, steering.settings
    if np.linalg.norm(ways, axis=1).min() > sum(_reach(settings)) + settings.height:
        return False
    for lead, steers, held in PASSES:
        steering.wait(max(0.0, nearest - lead))
        for _ in range(steering.ticks(lead + 1)):
            wish = steering.way_to(stop.place(controller.frame))[:2] if steers else STILL
            if stop.is_passed(steering.tick(wish, *held), controller.frame):
                return True
        steering.restore(began)
    return False


def _moments(hardness: Floats) -> list[int]:
    """In each approach of a platform: just before its nearest, at it, and as it comes in range."""
    found, is_near = [], np.isfinite(hardness)
    for steps in np.split(np.arange(len(hardness)), np.flatnonzero(np.diff(is_near)) + 1):
        if is_near[steps[0]]:
            best = steps[(hardness[steps] <= hardness[steps].min() + NEAR_BEST).argmax()]
            found += [best, max(steps[0], best - 3), (steps[0] + best) // 2]
    return [int(each) for each in dict.fromkeys(found)][:MOST_TRIES]


def _carried(steering: Steering) -> Place:
    position, key, movers = (
        steering.state.position,
        steering.state.platform,
        steering.controller.world.movers,
    )
    own = (
        in_space_of(movers.find(steering.controller.frame, key), position)
        if movers and key
        else None
    )
    return _on(steering.controller.world, key, own) if own else fixed(position)


def _on(world: World, key: str, own: Vec3) -> Place:
    def place(frame: float) -> Vec3:
        mover = world.movers.find(frame, key) if world.movers else None
        return mover.to_world(own) if mover else NOWHERE

    return place


@dataclass(frozen=True, eq=False)
class Deck:
    stop: Stop
    path: Floats
    """At each of the stage's steps of time."""
    docks: list[Floor]
    """Floors beside its path, from which it can be boarded."""
    name: str

    @property
    def last_step(self) -> int | None:
        """The one on which it stops for good, if it does."""
        moves = np.flatnonzero(np.abs(np.diff(self.path, axis=0)).max(axis=1) > 1e-4)
        last = int(moves.max(initial=-1)) + 1
        return last if last <= len(self.path) - AT_REST else None

    @property
    def places(self) -> list[Vec3]:
        """Those of its path, once each."""
        return [(x, y, z) for x, y, z in np.unique(self.path, axis=0).tolist() if x != NOWHERE[0]]


def decks_of(stage: Stage, settings: Settings, surfaces: Surfaces) -> list[Deck]:
    decks = []
    for traveller in stage.travellers:
        for stop in _tops_of(stage, settings, traveller):
            frames = map(stage.frame_of, range(len(traveller.boxes)))
            path = np.array([stop.place(frame) for frame in frames])
            docks = _docks(settings, surfaces, traveller, path, stop.size)
            decks.append(Deck(stop, path, docks, traveller.name))
    return decks


def _tops_of(stage: Stage, settings: Settings, traveller: Traveller) -> Iterator[Stop]:
    """It is looked at when its box fits it best."""
    sizes, movers = traveller.boxes[:, 3:] - traveller.boxes[:, :3], stage.world.movers
    step = int(np.nanargmin((sizes + settings.radius).prod(axis=1).round(2)))
    mover = movers.find(stage.frame_of(step), traveller.key) if movers else None
    if mover is None or (width := sizes[step, :2].min()) < settings.radius:
        return
    groups, length = [(SPOTS, math.hypot(*sizes[step, :2]) / 2)], sizes[step, :2].max()
    if length > LONG * width and not traveller.comes_to_rest:
        for end in (width / 2 / length, 1 - width / 2 / length):
            groups.append((((end, 0.5) if sizes[step, 0] == length else (0.5, end),), width / 2))
    for spots, size in groups:
        feet = next(filter(None, (_floor_of(mover, settings, spot) for spot in spots)), None)
        if feet and (own := in_space_of(mover, feet)):
            yield Stop(_on(stage.world, traveller.key, own), float(size), traveller.key)


def _floor_of(mover: Mover, settings: Settings, spot: Vec2) -> Vec3 | None:
    """The lowest that has room to stand, as a lift with a roof has."""
    level, (x0, y0, z0, x1, y1, z1) = mover.shape.posed(mover.matrix), mover.box
    capsule = Capsule.of(settings, level, settings.height)
    x, y, z, found = x0 + spot[0] * (x1 - x0), y0 + spot[1] * (y1 - y0), z1 + 1, None
    while hit := level.ray((x, y, z), DOWN, z - z0):
        z, lift = hit.point[2] - 0.01, settings.radius * (1 / max(hit.normal[2], 0.1) - 1)
        feet, is_floor = (x, y, hit.point[2] + lift + 0.01), hit.normal[2] >= capsule.ground_z
        if is_floor and not (found and hit.is_back) and not capsule.obstacle(feet):
            found = feet
    return found


def _docks(
    settings: Settings, surfaces: Surfaces, traveller: Traveller, path: Floats, size: float
) -> list[Floor]:
    sweep, wide = traveller.sweep, _reach(settings)[0]
    middle, half = (sweep[:3] + sweep[3:]) / 2, float((sweep[3:5] - sweep[:2]).max()) / 2
    tiles = map(surfaces.tile, surfaces.tiles_near(tuple(middle), min(half, 200) + wide))
    floors = [floor for tile in tiles for column in tile.floors.values() for floor in column]
    floors = [floor for floor in floors if not floor.depth and floor.area > surfaces.cell**2 / 2]
    feet = np.reshape([floor.feet for floor in floors], (-1, 3))
    best, is_safe = np.full(len(floors), np.inf), np.ones(len(floors), bool)
    clear = np.array([settings.radius + surfaces.cell / 2] * 2 + [0])
    body = np.array([0, 0, settings.height])
    for box, place in zip(traveller.boxes, path, strict=True):
        is_safe &= ~((feet + clear + body > box[:3]) & (feet - clear + (0, 0, 0.1) < box[3:])).all(
            axis=1
        )
        # Either way will do: a dock may be only for getting on, or only for getting off.
        ways = place - feet
        easiest = np.minimum(_hardness(settings, ways, size), _hardness(settings, -ways, size))
        best = np.minimum(best, easiest + np.hypot(*ways[:, :2].T) / 10)
    docks: list[Floor] = []
    for number in np.argsort(best, kind="stable")[: np.isfinite(best).sum()].tolist():
        x, y, z = floors[number].feet
        gaps = (math.hypot(x - u, y - v, 3 * (z - w)) for u, v, w in (dock.feet for dock in docks))
        if (
            is_safe[number]
            and min(gaps, default=math.inf) > DOCK_SPACING * settings.height
            and surfaces.stand(floors[number])
        ):
            docks.append(floors[number])
        if len(docks) == MOST_DOCKS:
            break
    return docks


def rides_from(
    steering: Steering, first: Deck, decks: Sequence[Deck], ends: Callable[[Deck], Iterator[Stop]]
) -> Iterator[Ride]:
    """Each that works from where the character stands, by way of a deck. It is then at the end."""
    start, boarded = steering.state.position, {first}

    def onward(deck: Deck, stops: tuple[Stop, ...]) -> Iterator[Ride]:
        aboard = steering.checkpoint()
        yield Ride(start, stops)
        for end in ends(deck):
            steering.restore(aboard)
            if go_when_near(steering, deck.stop.size, end):
                yield Ride(start, (*stops, end))
        for other in decks if len(stops) < MOST_CHANGES else ():
            size = deck.stop.size + other.stop.size
            if (
                other not in boarded
                and np.isfinite(_hardness(steering.settings, other.path - deck.path, size)).any()
            ):
                steering.restore(aboard)
                if go_when_near(steering, deck.stop.size, other.stop):
                    boarded.add(other)
                    yield from onward(other, (*stops, other.stop))

    if go_when_near(steering, 0.0, first.stop):
        yield from onward(first, (first.stop,))
