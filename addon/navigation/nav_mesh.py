"""The places of a level: where each is at any time, and the intervals in which it is free.

What stands still is rasterised once. So is each attitude of each mover, as a body that carries its
floors about. Times are in seconds from the start of a search.
"""

import functools
import itertools
import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from ..collision import affine
from ..collision.mesh import Mesh, Piece, boxes_of
from ..collision.movers import Mover, Shape, stopped
from ..collision.results import Box, Owner
from ..collision.roles import KILL, LADDER, SOLID, VOLUMES
from ..collision.solid import Solid
from ..collision.world import World
from ..core.vectors import Floats, Integers, Vec3, blend
from ..core.work import Work
from ..routes.route import LONGEST_ROUTE
from ..routes.steering import EXACT, Meter
from ..routes.targets import Bounds, Target
from .hazards import Hazards, meets
from .memo import memo_of
from .moves import OTHER, buttons_of, moves_in
from .raster import Flags
from .rollout import REBOUND
from .sky import without_skies
from .surfaces import Floor, Patch, Surfaces
from .terms import Terms
from .topology import BLOCK
from .tracks import AVOIDED, GOAL, Track
from .watch import Doubt, OutOfTimeError, Watch

BUDGET = 3_000_000
"""For a whole question: plain ticks, or their worth in other work."""
FIRST_LAPS = 3
VAST = 100.0
"""In metres: half the side of the largest mover that has all of its floors found."""

Result = TypeVar("Result")
Interval = tuple[float, float]
ALWAYS: Sequence[Interval] = ((0.0, math.inf),)


class Body(NamedTuple):
    track: Track
    is_there: Flags
    changes: Floats
    """[steps, 3, 4]: from the pose that its floors were found in."""
    step: int
    """That of that pose."""

    @classmethod
    def of(cls, track: Track, step: int, is_there: Flags) -> "Body":
        matrices = [affine.with_three_axes(each.matrix) for each in track.movers]
        undone = affine.to_array(affine.inverse(matrices[step]) or affine.IDENTITY)
        changes = (np.reshape(matrices, (-1, 3, 4, 1)) * undone).sum(axis=2)
        return cls(track, is_there, changes, step)

    def positions(self, feet: Sequence[float], steps: Integers) -> Floats:
        changes = self.changes[self.track.clipped(steps)]
        return np.asarray((changes[..., :3] * feet).sum(axis=-1) + changes[..., 3])


class NavMesh:
    def __init__(self, world: World, terms: Terms, watch: Watch, meter: Meter) -> None:
        settings, frame, start = terms.settings, terms.frame, terms.start.position
        self.terms, self.settings, self.watch, self.meter = terms, settings, watch, meter
        pieces, skies = without_skies(list(world.pieces), start)
        self.notes = [f'"{name}" is taken for a sky, and left out' for name in skies]
        self.world = world.with_pieces(pieces) if skies else world
        # What acts on a character is looked for where it is at first. Only a try sees it move.
        acting = [t for t in watch.tracks if t.role in VOLUMES - {KILL} or _has(t, LADDER)]
        frozen = stopped([each.movers[0] for each in acting])
        pieces = [*pieces, *watch.unmoved, *(each for each in frozen if each.owner.role in VOLUMES)]
        solid = [p for p in pieces if p.owner.role not in VOLUMES and len(p.mesh.triangles)]
        self.still = self.world.made_of(pieces, frame) if solid and world.is_timed else self.world
        """Tries that come near nothing that moves are played here, which is quicker."""
        self.solid_pieces = solid
        self.volumes = [*world.volumes, *(each for each in pieces if each.owner.role in VOLUMES)]
        self.ladders = [each for each in (*solid, *frozen) if each.owner.role == LADDER]
        self.doubts = [*watch.doubts, *self._moving_aims(acting)]
        self.moves = {m.name: m for m in moves_in(settings, world.roles) if m.name in terms.moves}
        self.move_names = frozenset(self.moves)
        is_known = (
            m.reach or m.name == "jump" or not buttons_of(m, settings)
            for m in (*self.moves.values(), OTHER)
        )
        self.rebound = EXACT if all(is_known) else REBOUND
        """Only a move that is known by its buttons alone might answer a landing with a bounce."""
        crawls = "crouch" in self.moves
        height, level = settings.crouch_height if crawls else settings.height, self.still.solid
        locked = None if settings.locked_index is None else start[settings.locked_index]
        timing = world.is_timed and (frame, world.contents[1:])
        memo = memo_of(
            [*solid, *self.volumes], (settings, height, locked, timing, self.still.lowest)
        )
        self._surfaces_of = functools.partial(
            Surfaces, settings=settings, height=height, through=start, memo=memo, meter=meter
        )
        self.surfaces = self._surfaces_of(level, Hazards(self.volumes, level, settings))
        self.bodies = dict(self._bodies())
        self._surfaces: dict[Hashable, Surfaces] = {None: self.surfaces}
        self._sweeps = np.reshape([each.sweep for each in watch.tracks], (-1, 6))
        self._surroundings: dict[str, list[Track]] = {}
        self._boxes: dict[Patch, Box] = {}
        self._roomy: dict[Patch, list[Floor]] = {}
        self._near: dict[Patch, list[Track]] = {}
        self._intervals: dict[Floor, Sequence[Interval]] = {}
        self._bans: list[tuple[Floor, float]] = []

    @property
    def is_spent(self) -> bool:
        return self.meter.ticks > BUDGET

    @property
    def is_plain(self) -> bool:
        """Every place is free for good."""
        return not (self.watch.tracks or self._bans)

    def _moving_aims(self, acting: list[Track]) -> Iterator[Doubt]:
        said, watch = '"{}" moves, and was looked for only where it is at the start', self.watch
        for track in acting:
            if np.ptp(track.boxes, axis=0).max() > self.settings.radius:
                yield Doubt(said.format(track.name), tuple(track.sweep))
        for name, place in sorted(self.world.targets.items()):
            places = [
                place(watch.frame_of(seconds)) for seconds in (0, *np.geomspace(0.1, 600, 30))
            ]
            if np.ptp(places, axis=0).max() > self.settings.radius:
                yield Doubt(said.format(name))

    def _bodies(self) -> Iterator[tuple[Hashable, Body]]:
        for track in self.watch.tracks:
            if track.role == GOAL:
                yield GOAL, Body.of(track, 0, track.is_there)
            elif track.role == SOLID:
                if _is_vast(track):
                    said = f'"{track.name}" was looked at only within {VAST:g} m of the start'
                    self.doubts.append(Doubt(said, tuple(track.sweep)))
                attitudes = track.attitudes(self.settings.radius)
                yield from (((track.key, n), Body.of(track, n, steps)) for n, steps in attitudes)
                if sum(steps.sum() for _, steps in attitudes) < track.is_there.sum():
                    said = f'"{track.name}" takes more shapes than were looked at'
                    self.doubts.append(Doubt(said, tuple(track.sweep)))

    def surfaces_of(self, key: Hashable) -> Surfaces:
        if key not in self._surfaces:
            level = Solid(stopped([self.bodies[key].track.movers[self.bodies[key].step]]))
            self._surfaces[key] = self._surfaces_of(
                level, Hazards([], level, self.settings), body=key
            )
        return self._surfaces[key]

    def patches_of(self, key: Hashable) -> list[Patch]:
        """All those of a body."""
        body, surfaces = self.bodies[key], self.surfaces_of(key)
        corners = body.track.boxes[body.step].reshape(2, 3)[:, :2]
        if _is_vast(body.track):
            start = np.array(self.terms.start.position[:2])
            corners = corners.clip(start - VAST, start + VAST)
        x0, y0, x1, y1 = corners.ravel().tolist()
        return [
            p for index in surfaces.tiles_over(x0, y0, x1, y1) for p in surfaces.tile(index).patches
        ]

    def has_room(self, patch: Patch, depth: int) -> list[Floor]:
        """Its clear floors, or else the first few that can be stood on. None if it is buried."""
        if patch not in self._roomy:
            surfaces = self.surfaces_of(patch.body)
            floors = [f for f in patch.floors if not f.layer]
            standing = itertools.islice(filter(surfaces.stand, patch.floors), BLOCK)
            is_buried = surfaces.is_buried(patch.floors[0], depth)
            self._roomy[patch] = [] if is_buried else floors or list(standing)
        return self._roomy[patch]

    def step_of(self, seconds: float) -> int:
        return round(min(seconds, self.watch.ends) / self.watch.step)

    def positions(self, body: Hashable, feet: Vec3, steps: Integers) -> Floats:
        """Of a place in the raster of a body, or of what stands still."""
        return self.bodies[body].positions(feet, steps) if body else np.tile(feet, (len(steps), 1))

    def position(self, body: Hashable, feet: Vec3, seconds: float) -> Vec3:
        if body is None:
            return feet
        step, share = divmod(min(seconds, self.watch.ends) / self.watch.step + 1e-9, 1)
        early, late = self.positions(body, feet, int(step) + np.arange(2)).tolist()
        return blend(early, late, share)

    def body_under(self, platform: str, seconds: float) -> Hashable:
        """None for a platform that never moves."""
        step = self.step_of(seconds)
        own = [(key, body) for key, body in self.bodies.items() if body.track.key == platform]
        own = [(key, body) for key, body in own if key != GOAL]
        return max(own, key=lambda each: each[1].is_there[step], default=(None,))[0]

    def box_of(self, patch: Patch) -> Box:
        """Round all the places that it is ever in."""
        if patch.body is None:
            return patch.box
        if patch not in self._boxes:
            body = self.bodies[patch.body]
            low = np.array(patch.box[:3])
            high = np.array(patch.box[3:])
            boxes = affine.placed_boxes(low, high, body.changes[body.is_there])
            self._boxes[patch] = (
                *boxes[:, :3].min(axis=0).tolist(),
                *boxes[:, 3:].max(axis=0).tolist(),
            )
        return self._boxes[patch]

    def goal_box(self, target: Target | None) -> Box | None:
        """Round all the places that a search's goal is ever in."""
        if not isinstance(target, Bounds):
            return None if target is None else (*target.position, *target.position)
        if GOAL in self.bodies:
            return tuple(self.bodies[GOAL].track.sweep.tolist())
        low, high, matrix = target.box_on(self.terms.frame)
        return tuple(affine.placed_boxes(np.array(low), np.array(high), matrix).tolist())

    def tracks_near(self, box: Sequence[float], margin: float = 0.0) -> list[Track]:
        """Those that a capsule may ever meet, with its feet in a box."""
        if not self.watch.tracks:
            return []
        reach = margin + 2 * self.settings.radius
        low, high = np.subtract(box[:3], reach), np.add(box[3:], reach)
        high[2] += self.settings.height
        return [self.watch.tracks[n] for n in np.flatnonzero(meets(self._sweeps, low, high))]

    def stopped_by(self, seconds: float, rider_of: Hashable) -> list[Mover]:
        """The solids that have stopped for good by a time, but for one that is ridden."""
        own, step = rider_of and self.bodies[rider_of].track, self.step_of(seconds)
        last = min(step, self.step_of(self.watch.settles))
        return [
            track.movers[-1]
            for track in self.watch.tracks
            if track.role == SOLID
            and track is not own
            and track.is_there[-1]
            and track.changes[-1] < last
        ]

    def obstacles_near(self, patch: Patch) -> list[Track]:
        if patch not in self._near:
            own = patch.body and self.bodies[patch.body].track
            near = self.tracks_near(self.box_of(patch), BLOCK * self.surfaces.cell)
            near = [
                each for each in near if each.role in (SOLID, KILL, AVOIDED) and each is not own
            ]
            self._near[patch] = near + (self._still_round(own) if isinstance(own, Track) else [])
        return self._near[patch]

    def is_cramped(self, patch: Patch) -> bool:
        """As far as is known yet."""
        return not self._roomy.get(patch, True)

    def is_live(self, patch: Patch) -> bool:
        """Whether there is more to walking across it than the raster shows."""
        if self.is_plain:
            return False
        reach = 2 * BLOCK * self.surfaces.cell
        is_banned = any(math.dist(floor.feet, patch.box[:3]) < reach for floor, _ in self._bans)
        return bool(patch.body or is_banned or self.obstacles_near(patch))

    def _still_round(self, track: Track) -> list[Track]:
        """What stands still and may stop or kill a rider."""
        if track.key not in self._surroundings:
            low = track.sweep[:3] - self.settings.height
            high = track.sweep[3:] + self.settings.height
            runs = self.still.solid.grid.under(low[0], low[1], high[0], high[1])
            parts = [piece.corners(numbers) for piece, numbers in runs]
            points = np.concatenate([np.empty((0, 3, 3)), *parts]).reshape(-1, 3)
            mesh = Mesh(points, np.arange(len(points)).reshape(-1, 3))
            killers = [each for each in self.volumes if each.owner.role == KILL]
            groups = [([Piece(Owner(""), mesh)], SOLID)] * bool(parts)
            groups += [([k], KILL) for k in killers if meets(boxes_of([k])[0], low, high)]
            self._surroundings[track.key] = [_still_track(*each) for each in groups]
        return self._surroundings[track.key]

    def blocked(
        self, tracks: Sequence[Track], feet: Floats, steps: Integers, height: float
    ) -> Flags:
        heights, found = np.full(len(steps), height), np.zeros(len(steps), bool)
        for track in tracks:
            found |= track.blocks(feet, steps, self.settings.radius, heights, self.meter)
        return found

    def intervals(self, floor: Floor) -> Sequence[Interval]:
        """The times at which a capsule can be there. One that lasts a whole lap never ends."""
        assert floor.patch
        if not self.is_live(floor.patch):
            return ALWAYS
        if floor not in self._intervals:
            watch, body = self.watch, floor.patch.body
            steps = np.arange(self.step_of(watch.ends) + 1)
            height = self.settings.height if floor.layer == 0 else self.surfaces.capsule.height
            feet = self.positions(body, floor.feet, steps)
            is_free = ~self.blocked(self.obstacles_near(floor.patch), feet, steps, height)
            is_free &= self.bodies[body].is_there if body else True
            edges = np.flatnonzero(np.diff(is_free, prepend=False, append=False)).reshape(-1, 2)
            found = [(a, b) for a, b in ((edges - (0, 1)) * watch.step).tolist()]
            if is_free[-1] and found[-1][0] <= watch.ends - watch.repeats:
                found[-1] = found[-1][0], math.inf
            for other, seconds in self._bans:
                if math.dist(other.feet, floor.feet) < 1.5 * self.surfaces.cell:
                    found = [(a, b) for a, b in found if not a <= seconds <= b]
            self._intervals[floor] = found
        return self._intervals[floor]

    def is_free(self, floor: Floor, seconds: float | None) -> bool:
        """With no time, whether it ever is."""
        return any(seconds is None or a <= seconds <= b for a, b in self.intervals(floor))

    def ban(self, floor: Floor, seconds: float) -> None:
        """The places round one that could not be walked to, for the interval that was tried."""
        self._bans.append((floor, seconds))
        self._intervals.clear()

    def lap_after(self, seconds: float) -> float:
        """The time by which one who waits from another has seen all that there is to see."""
        watch = self.watch
        latest = max(seconds, watch.settles) + watch.repeats
        if watch.repeats and watch.ends < min(latest, LONGEST_ROUTE):
            raise OutOfTimeError
        return latest


def on_nav_mesh(
    world: World,
    terms: Terms,
    goal: object,
    job: Callable[[NavMesh], Work[Result]],
    meter: Meter | None = None,
) -> Work[Result]:
    """Do a job, and again with a longer watch if it needs one. All of that has one budget."""
    terms, meter, laps = terms.applied_to(world), meter or Meter(), FIRST_LAPS
    watch = Watch(world, terms, goal if isinstance(goal, Bounds) else None, meter)
    while True:
        yield from watch.look(laps)
        try:
            return (yield from job(NavMesh(world, terms, watch, meter)))
        except OutOfTimeError:
            laps *= 3


def _is_vast(track: Track) -> bool:
    return bool(np.prod(track.boxes[0, 3:5] - track.boxes[0, :2]) > (2 * VAST) ** 2)


def _has(track: Track, role: str) -> bool:
    return track.role == SOLID and any(p.owner.role == role for p in track.movers[0].shape.pieces)


def _still_track(pieces: list[Piece], role: str) -> Track:
    shape, name = Shape(pieces, affine.IDENTITY), pieces[0].owner.name
    return Track([Mover(name, name, shape, affine.IDENTITY, tuple(shape.bounds))], role)
