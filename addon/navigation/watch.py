"""Watch all that moves, for as long as the scene animates it.

After `settles`, each thing stands still or repeats itself, and all that they can do together comes
round again within `repeats`. So a search needs only a few such laps more.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..collision import affine
from ..collision.mesh import Mesh, Piece, boxes_of
from ..collision.movers import Mover, Shape, Timing, stopped
from ..collision.results import EVERYWHERE, Box, Owner
from ..collision.roles import SOLID, VOLUMES
from ..collision.world import World
from ..core.work import Work
from ..routes.route import LONGEST_ROUTE
from ..routes.steering import Meter
from ..routes.targets import Bounds, Volume
from .hazards import meets
from .terms import Terms
from .tracks import AVOIDED, GOAL, UNMOVED, Track

STEP, COARSEST = 0.1, 0.5
"""In seconds: between two looks, and the most that a crowd of movers may stretch that to."""
MOST_LOOKS = 300_000
"""At one object each."""
UNKNOWN_CYCLE, LONGEST_LAP = 30.0, 120.0
"""In seconds. The first is for what a driver or a script moves."""
PROBES = np.arange(0.0, 600.0, 4.7)
"""Seconds at which such a thing is looked at too, in case it has something still to come."""
NEAR = 6.0
"""In heights. Two things that come this near have to be seen in all their phases together."""


class Doubt(NamedTuple):
    """Something that a search does not have as it really is. It matters if the search gets near."""

    words: str
    box: Box = EVERYWHERE


class OutOfTimeError(Exception):
    """A search has got to something that moves, too near the end of the watch."""


class _Source(NamedTuple):
    role: str
    """Empty for the level's own movers, which have theirs."""
    read: Callable[[float], Iterable[Mover]]
    timings: dict[str, Timing]


class Watch:
    def __init__(self, world: World, terms: Terms, goal: Bounds | None, meter: Meter) -> None:
        self._world, self._terms, self._meter = world, terms, meter
        self.step = math.ceil(STEP * terms.settings.tick_rate) / terms.settings.tick_rate
        self.settles = self.repeats = self.ends = 0.0
        """In seconds from the start. Nothing moves for good if `repeats` is zero."""
        self.tracks: list[Track] = []
        """Of all that moves, and of all that is to be avoided."""
        self.unmoved: list[Piece] = []
        self.may_move_later = False
        """Something that never moved may do so after the watch."""
        self.doubts: list[Doubt] = []
        self._sources = [
            _Source("", lambda frame, m=each: m.within(frame, EVERYWHERE), each.timings())  # type: ignore[misc]
            for each in filter(None, (world.movers, world.moving_volumes))
        ]
        named = [*((AVOIDED, each) for each in terms.avoid), *[(GOAL, goal)] * bool(goal)]
        for role, each in named:
            assert each
            timings = {each.object_name: each.timing} if each.timing != Timing() else {}
            self._sources.append(_Source(role, lambda f, e=each: [_mover_of(e, f)], timings))  # type: ignore[misc]
        self._looks: dict[float, dict[tuple[str, str], Mover]] = {}

    def frame_of(self, seconds: float) -> float:
        rate = self._terms.settings.tick_rate
        return self._terms.frame + round(seconds * rate) / rate * self._world.frame_rate

    def look(self, laps: int) -> Work[None]:
        """Until so many laps after all has settled."""
        rate, self.doubts = self._world.frame_rate, []
        timings = {name: each for source in self._sources for name, each in source.timings.items()}
        last_keys, cycles = dict[str, float](), dict[str, list[float]]()
        for name, timing in timings.items():
            last_keys[name] = max(0.0, (timing.last - self._terms.frame) / rate)
            cycles[name] = [each / rate for each in timing.cycles] + [
                UNKNOWN_CYCLE
            ] * timing.is_open
        last = max(last_keys.values(), default=0.0)
        longest_cycle = max(itertools.chain(*cycles.values()), default=0.0)
        yield from self._sample(last + longest_cycle, 1 + laps * bool(longest_cycle))

        # Keys do not say when a driver or a script will act, so those are probed far ahead.
        driven = [name for name, each in timings.items() if each.is_open]
        can_probe = not any(each.is_simulated for each in timings.values())
        probes = PROBES[self.ends < PROBES].tolist() if driven and can_probe else []
        later = yield from self._tracks_at(probes)
        if (last_news := self._last_news(later, probes, last, longest_cycle)) > last:
            yield from self._sample(last_news + longest_cycle, 1)
            last = last_news

        endless = [each for each in self.tracks if longest_cycle and self._moves_after(each, last)]
        stops = [
            (each.changes[-1] + 1) * self.step
            for each in self.tracks
            if len(each.changes) and each not in endless
        ]
        self.settles = float(max([0.0, *stops, *(last_keys.get(e.name, 0.0) for e in endless)]))
        self.repeats = self._lap(endless, cycles)
        yield from self._sample(self.settles + laps * self.repeats, 0)

        self._doubt_drifters(later, {each.key for each in endless})
        unmoved = {piece.owner.name: piece for piece in self.unmoved}
        for name in (
            each
            for each in driven
            if each in unmoved and not (can_probe or timings[each].is_simulated)
        ):
            box = tuple(boxes_of([unmoved[name]])[0])
            self.doubts.append(Doubt(f'"{name}" was watched for only {self.ends:.0f} s', box))
        if self.settles >= LONGEST_ROUTE or last > LONGEST_ROUTE:
            name = max(last_keys, key=last_keys.__getitem__)
            self.doubts.append(Doubt(f'"{name}" was watched for only the first hour'))
        self.may_move_later = bool(unmoved and (self.doubts or unmoved.keys() & set(driven)))

    def _sample(self, seconds: float, spare: int) -> Work[None]:
        """With `spare`, the step is chosen so that so many times as long could be watched."""
        seconds, count = min(seconds, LONGEST_ROUTE), len(self._look_at(0.0))
        while spare and count * spare * seconds / self.step > MOST_LOOKS:
            self.step *= 2
        if self.step > COARSEST:
            name = next(iter(self._look_at(0.0).values())).name
            said = f'"{name}" and {count - 1:,} more were looked at only every {self.step:g} s'
            self.doubts = [Doubt(said)]
        times = self.step * np.arange(math.ceil(seconds / self.step) + 1 + bool(seconds))
        tracks, self.ends = (yield from self._tracks_at(times.tolist())), float(times[-1])
        self.tracks = [each for each in tracks if len(each.changes) or each.role == AVOIDED]
        still = (each for each in tracks if each not in self.tracks and each.role != GOAL)
        self.unmoved = stopped([each.movers[0] for each in still])

    def _tracks_at(self, times: Sequence[float]) -> Work[list[Track]]:
        looks = []
        for number, seconds in enumerate(times):
            looks.append(self._look_at(seconds))
            if number % 16 == 15:
                yield f"Watching what moves: {seconds:.0f} s"
        tracks = []
        for role, key in sorted({key for look in looks for key in look}):
            movers = [look.get((role, key)) for look in looks]
            own = next(filter(None, movers)).shape.pieces[0].owner.role
            tracks.append(Track(movers, role or (own if own in VOLUMES else SOLID)))
        return tracks

    def _look_at(self, seconds: float) -> dict[tuple[str, str], Mover]:
        if (frame := self.frame_of(seconds)) not in self._looks:
            movers = (
                (source.role, each) for source in self._sources for each in source.read(frame)
            )
            self._looks[frame] = {(role, each.key): each for role, each in movers}
            self._meter.ticks += 2 + len(self._looks[frame])
        return self._looks[frame]

    def _moves_after(self, track: Track, seconds: float) -> bool:
        return bool(len(track.changes)) and track.changes[-1] * self.step > seconds

    def _last_news(
        self, later: list[Track], probes: Sequence[float], last: float, lap: float
    ) -> float:
        """When the last thing happens that had seemed to stand still, or that stops in the end."""
        moving = {each.key for each in self.tracks if self._moves_after(each, last + lap / 2)}
        for track in later:
            now = self._look_at(self.ends).get(
                (track.role * (track.role in (AVOIDED, GOAL)), track.key)
            )
            is_new = not (
                now and track.is_there[0] and np.allclose(now.box, track.boxes[0], 0, UNMOVED)
            )
            index = int(track.changes[-1]) + 1 if len(track.changes) else 0
            if (index or is_new) and (track.key not in moving or index < len(probes) / 2):
                last = max(last, probes[index])
        stops = (each for each in self.tracks if len(each.changes) and each.key not in moving)
        return max([last, *((each.changes[-1] + 1) * self.step for each in stops if lap)])

    def _lap(self, endless: list[Track], cycles: dict[str, list[float]]) -> float:
        reach, lap = NEAR * self._terms.settings.height, 0.0
        for one, other in itertools.combinations_with_replacement(endless, 2):
            if meets(one.sweep, other.sweep[:3] - reach, other.sweep[3:] + reach):
                periods = {*cycles.get(one.name, ()), *cycles.get(other.name, ())}
                known = sorted(periods - {UNKNOWN_CYCLE}) or [UNKNOWN_CYCLE]
                frames = math.lcm(*(round(each * self._world.frame_rate) or 1 for each in known))
                whole = frames / self._world.frame_rate
                lap = max(lap, min(whole, LONGEST_LAP), max(periods, default=0.0))
                beats = (a * b / (b - a) for a, b in itertools.pairwise(known))
                if whole > lap and max(beats, default=0.0) > lap:
                    said = f'"{one.name}" and "{other.name}" were not seen in all their phases'
                    self.doubts.append(Doubt(said, tuple(one.sweep)))
        return lap

    def _doubt_drifters(self, later: list[Track], endless: set[str]) -> None:
        sweeps, radius = {each.key: each.sweep for each in self.tracks}, self._terms.settings.radius
        for track in later:
            if track.key in endless:
                beyond = (track.sweep - sweeps[track.key]) * np.repeat([-1, 1], 3)
                if beyond.max() > radius:
                    said = f'"{track.name}" goes on to new places after {self.ends:.0f} s'
                    self.doubts.append(Doubt(said, tuple(track.sweep)))


_POINT = Shape([Piece(Owner(""), Mesh(np.zeros((3, 3)), np.array([[0, 1, 2]])))], affine.IDENTITY)


def _mover_of(target: Bounds, frame: float) -> Mover:
    if isinstance(target, Volume):
        return target.mover_on(frame)
    low, high, matrix = target.box_on(frame)
    box = affine.placed_boxes(np.array(low), np.array(high), matrix).tolist()
    name = target.object_name
    return Mover(name, name, _POINT, affine.from_array(matrix), tuple(box))
