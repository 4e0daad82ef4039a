"""The first pass: the path that the body takes, which leads and trails the capsule's.

A capsule starts, stops and turns almost at once. The body's path is the capsule's, smoothed both
ways in time, so it has time for drive steps and braking steps. It stays within the capsule's radius
and out of the level, and in free flight it is the capsule's own. Motion is measured over whatever
is stood on or held, so a body on a lift stands still.
"""

import itertools
import math
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..collision import affine
from ..collision.deformation import change_at
from ..collision.results import Level
from ..collision.world import World, mover_in
from ..core.vectors import UP, Floats, Vec3, heading_of
from ..curves.easing import smoothed
from ..curves.sampled_fit import Marks
from ..replay.sampler import Sampler
from ..simulation.state import CROUCHING, JUMPING, STANDING, WALKING, State
from ..simulation.trace import Trace
from .body import HUMAN_LEG, Body
from .pose_arrays import inverted, lengths, rotated, yaws
from .signals import averaged, delayed, dilated, nearness, runs_of, slopes_of, smoothstep
from .strafing import WIDEST, faced_on, leg_yaws
from .turning import Footwork, leads, step_round, trailing

ON_FOOT = (STANDING, WALKING, CROUCHING)
POSING = "Posing the body"
SMOOTHING = 0.4
"""In seconds, to each side."""
BODY_WIDTH = 0.8
"""In capsule radii: the room that the body keeps from walls, and the most that it leads."""
SHORTEST_FLIGHT = 0.2
"""In seconds. A drop that is over sooner is taken in a stride."""
HILL = 0.1
"""The least grade."""
HILL_LEAD = 0.25
"""In leg lengths, by which the feet are uphill of the body on a grade of one."""
SLOW = 0.5
"""In m/s."""
SLOWEST = 0.05
"""In m/s. A body that moves faster than this takes steps."""
SETTLING = 0.18
"""In seconds. The feet go on stepping for this long after the body stops, to come together."""
ABRUPT = 0.9
"""In m/s². An acceleration that is this far from its own average has jumped."""
ABOUT_TURN = 160
"""In degrees a second: how fast a performer turns right round."""
WALL_PUSH = 0.1
"""In seconds. For this long after it touches a wall, the body may still be pushing off."""


class Flight(NamedTuple):
    start: float
    end: float
    launch: float
    """The upward speed that it starts with."""
    impact: float
    """The downward speed that it lands with, or 0 if it does not land."""
    speeds: tuple[float, float]
    """In plan, at the start and at the end."""
    from_ground: bool
    is_backwards: bool = False


class Stage:
    """The level at the times of a trace. A take outlives its level, so there may be none."""

    def __init__(self, world: World | None, trace: Trace) -> None:
        self._world, self._frame, self._levels = world, trace.frame, dict[float, Level]()

    def at(self, time: float) -> Level | None:
        if self._world and time not in self._levels:
            self._levels[time] = self._world.at(self._frame + time * self._world.frame_rate)
        return self._levels.get(time)

    def carrying(self, mover: str, point: Vec3, time: float, times: Floats) -> Floats:
        """[times, 4, 4] that move a point of a mover from where it is at one time."""
        matrices = np.tile(np.identity(4), (len(times), 1, 1))
        if mover and (level := self.at(time)) and (start := mover_in(level, mover)):
            for matrix, later in zip(matrices, times.tolist(), strict=True):
                moved = mover_in(self.at(later) or level, mover)
                if change := moved and change_at(start, moved, point):
                    matrix[:] = affine.to_array(change)
        return matrices


@dataclass
class MotionSample:
    """One frame of the body's path."""

    trace: Trace
    time: float
    state: State
    position: Vec3
    heading: float
    level: Level | None
    flight: Flight | None
    """The one that is under way, or else the next."""
    ridden: Floats
    """How far movers have carried it."""
    pace: float
    """The body's own speed in plan, which changes more gently than the capsule's."""

    @property
    def tick_time(self) -> float:
        """That of its state."""
        return math.floor(self.time * self.trace.tick_rate + 1e-6) / self.trace.tick_rate

    def local(self, point: Vec3) -> Floats:
        return self.direction(np.subtract(point, self.position))

    def direction(self, vector: Vec3 | Floats) -> Floats:
        cos, sin = math.cos(math.radians(self.heading)), math.sin(math.radians(self.heading))
        x, y, z = vector
        return np.array([x * cos + y * sin, y * cos - x * sin, z])

    @property
    def speed(self) -> float:
        """Over the ground that it stands on."""
        return math.hypot(*self.state.input_velocity)

    def yaw_towards(self, outward: Vec3) -> float:
        """The turn in degrees that faces a wall with this normal."""
        x, y, _ = self.direction(outward).tolist()
        return heading_of(-x, -y)


class BodyPath:
    """For evenly spaced times with no respawn among them. Arrays are in the world's axes."""

    def __init__(
        self,
        sampler: Sampler,
        times: Floats,
        rate: float,
        stage: Stage,
        is_matched: bool = False,
        body: Body | None = None,
        shown: Footwork | None = None,
    ) -> None:
        """One that `is_matched` to capture is as gentle as it can be, as a performer is.

        In Play, a turn on the spot goes on from the steps that have been `shown`.
        """
        self.trace, self.times, self.rate, self.stage = sampler.trace, times, rate, stage
        self._ticks = ticks = _ticks_showing(sampler, times)
        self.states = [self.trace.states[tick] for tick in ticks]
        self.capsule, self.heights = sampler.position(times), sampler.height(times)
        self.centres: Floats = self.capsule + np.outer(self.heights / 2, UP)
        self.is_short: Marks = self.heights < self.trace.settings.height - 1e-6
        self.flights = _flights(self.trace, ticks[0], ticks[-1])
        in_air = np.zeros(len(times), bool)
        for flight in self.flights:
            in_air[self.between(flight.start, flight.end)] = True
        is_loose = np.array([state.activity == JUMPING for state in self.states])
        self.grounded: Marks = np.array([s.grounded for s in self.states]) | (is_loose & ~in_air)
        self.ground_runs = runs_of(self.grounded)
        on_wall = dilated([state.on_wall for state in self.states], 0, WALL_PUSH * rate) > 0
        self.is_flying: Marks = is_loose & in_air & ~on_wall

        self._ridden, spin = self._ride(ticks[0], ticks[-1])
        spun, steps = yaws(np.radians(spin)), np.diff(self.capsule - self._ridden, axis=0)
        if len(steps) > 1 and times[-1] > self.trace.duration + 1e-6:
            steps[-1] = steps[-2]  # A take that ends between two frames does not brake for that.
        own = np.vstack([np.zeros(3), np.cumsum(rotated(inverted(spun[1:]), steps), axis=0)])
        smooth = self._smoothed(own, spun, is_matched)
        self.positions: Floats = self.capsule + rotated(spun, smooth - own)
        self.velocities = rotated(spun, slopes_of(smooth)) * rate
        self.accelerations = rotated(spun, slopes_of(slopes_of(smooth))) * rate**2
        self.speeds = lengths(self.velocities[:, :2])[:, 0]
        rises = np.zeros(len(times))
        for run in self.ground_runs:
            rises[run] = slopes_of(smooth[run, 2]) * rate
        self.grades = averaged(np.clip(rises / (self.speeds + SLOW / 2), -1, 1), rate / 4)
        is_steep = dilated(np.abs(self.grades) > HILL, rate / 4, rate / 4) > 0
        self.is_hill: Marks = is_steep & self.grounded
        # A turn on the spot has no run to keep up with, and takes its time.
        heading = sampler.heading(times) - spin
        quick, slow = (smoothed(heading, round(n * SMOOTHING * rate)) for n in (0.5, 1.25))
        facing = quick + (slow - quick) * (
            1 - nearness((self.speeds > SLOW) | ~self.grounded, 2 * SMOOTHING * rate)
        )
        is_faced = faced_on(self.trace, ticks)
        self.faced = nearness(dilated(is_faced, *[SMOOTHING * rate] * 2) > 0, SMOOTHING * rate)
        """1 round the frames on which it is told which way to face, whichever way it moves."""
        facing = self._facing_travel(facing, spin) if is_matched else facing
        self.twists = np.zeros(len(times))
        """In degrees, by which the chest is then to the left of the legs."""
        if is_faced.any():
            # The legs take two steps to turn. The chest keeps pace, or they would swing about.
            reach, leg = round(SMOOTHING * rate), body.leg if body else HUMAN_LEG
            self.twists = -averaged(leg_yaws(self.trace, ticks, leg) * is_faced, reach + 1)
            facing = facing + (smoothed(heading, reach) - facing) * self.faced - self.twists
        is_on_foot = self.grounded & [state.activity in ON_FOOT for state in self.states]
        is_moving = dilated(self.speeds > SLOWEST, 0, SETTLING * rate) > 0
        self.is_still: Marks = is_on_foot & ~is_moving & bool(body)
        """Where a humanoid steps round any turn, and plays no gait for it."""
        if shown and is_faced.any() and not np.interp(shown.times[-1], times, self.is_still):
            # A strafe's steps are planned for the way that the legs were last seen to point.
            behind = trailing(shown, times, rate, spin, facing)
            facing, self.twists = facing + behind, np.clip(self.twists - behind, -WIDEST, WIDEST)
        self.footwork, legs = step_round(times, rate, spin, heading, facing, self.is_still, shown)
        self.splays: Floats = self.footwork.headings - legs[:, None]
        """[frames, 2], in degrees, by which each foot is then to the left of the legs."""
        chest, self.glances = leads(facing, legs, rate)
        """In degrees, by which the head is then to the left of the chest."""
        self.twists += chest
        self.headings: Floats = legs + spin
        """Those of the legs."""
        self.turning = slopes_of(legs) * rate
        """In degrees a second."""
        self.rotations = yaws(np.radians(self.headings))
        backwards = self.local(self.velocities)[:, 1] / (self.speeds + SLOW / 5)
        self.backing = averaged(smoothstep(2 * backwards), rate / 6) * self.faced
        """1 where the legs walk backwards."""
        self.flights = [
            each._replace(is_backwards=bool(np.interp(each.start, times, self.backing) > 0.5))
            for each in self.flights
        ]

    def __len__(self) -> int:
        return len(self.times)

    def between(self, start: float, end: float) -> slice:
        """The frames from one time to another, with both."""
        return slice(*np.searchsorted(self.times, (start - 1e-6, end + 1e-6)).tolist())

    def ground_run_at(self, frame: int) -> slice | None:
        number = bisect_right(self.ground_runs, frame, key=lambda run: run.start) - 1
        is_in_it = number >= 0 and frame < self.ground_runs[number].stop
        return self.ground_runs[number] if is_in_it else None

    def local(self, vectors: Floats) -> Floats:
        return rotated(inverted(self.rotations), vectors)

    def sample(self, frame: int) -> MotionSample:
        time, (x, y, z) = float(self.times[frame]), self.positions[frame].tolist()
        # A push in the air starts its flight a tick before the state shows it.
        shown = (self._ticks[frame] - 1e-3) / self.trace.tick_rate
        return MotionSample(
            self.trace,
            time,
            self.states[frame],
            (x, y, z),
            float(self.headings[frame]),
            self.stage.at(time),
            self.flight_from(min(time, shown) if self.is_flying[frame] else time),
            self._ridden[frame],
            float(self.speeds[frame]),
        )

    def first_sample(self, frame: int) -> MotionSample:
        """Of the move that starts on a frame. In Play, the first frame's move may be older."""
        trace, sample, tick = self.trace, self.sample(frame), self._ticks[frame]
        began = 0 if frame else _run_at(trace, tick, lambda s: (s.clip, s.respawns)).start
        early = 0 if frame else int((tick - began + 0.5) / trace.tick_rate * self.rate)
        if not early:
            return sample
        time = sample.time - early / self.rate
        since = trace.states[max(int(time * trace.tick_rate + 1e-6), began) : tick + 1]
        carried = np.sum([state.base_velocity for state in since[1:]], axis=0) / trace.tick_rate
        flights = [each for each in _flights(trace, began, began) if each.end > time]
        return replace(
            sample,
            time=time,
            state=since[0],
            position=since[0].position,
            heading=since[0].heading,
            level=self.stage.at(time),
            flight=flights[0] if flights else None,
            ridden=sample.ridden - carried,
        )

    def flight_from(self, time: float) -> Flight | None:
        """The one that is under way, or else the next."""
        number = bisect_right(self.flights, time, key=lambda flight: flight.end)
        return self.flights[min(number, len(self.flights) - 1)] if self.flights else None

    def _ride(self, first: int, last: int) -> tuple[Floats, Floats]:
        """How far movers have carried it, and by how many degrees they have turned it."""
        states, ticks = self.trace.states[first : last + 2], self.times * self.trace.tick_rate
        carried = np.cumsum([state.base_velocity for state in states], 0) / self.trace.tick_rate
        axes = [np.interp(ticks - first, range(len(states)), axis) for axis in carried.T]
        turns = np.zeros(len(self))
        for frame, state in enumerate(self.states[:-1]):
            if state.platform:
                now, later = self.times[frame], self.times[frame + 1 : frame + 2]
                [matrix] = self.stage.carrying(state.platform, state.position, now, later)
                turns[frame + 1] = math.degrees(math.atan2(matrix[1, 0], matrix[0, 0]))
        return np.column_stack(axes), np.cumsum(turns)

    def _facing_travel(self, facing: Floats, spin: Floats) -> Floats:
        """A capsule turns to its input at once, but a performer turns as the travel does."""
        reach, (x, y, _) = SMOOTHING * self.rate, self.velocities.T
        # At a reversal, this tells which way round it is.
        lagging = delayed(averaged(facing[:, None], 2 * reach), reach)[:, 0]
        travel = lagging + (np.degrees(np.arctan2(x, -y)) - spin - lagging + 180) % 360 - 180
        is_on_foot = np.array([state.activity in ON_FOOT for state in self.states])
        weights = (1 - nearness(~is_on_foot, reach)) * (1 - self.faced)
        turned = facing + (travel - facing) * smoothstep(self.speeds / SLOW * 2 - 0.5) * weights
        quick, slow = (smoothed(turned, round(span * reach)) for span in (1, 2.5))
        # The further it has to turn, the longer it takes.
        sizes = averaged(dilated(np.abs(slopes_of(slow)) * self.rate, reach, reach), 2 * reach)
        turned = quick + (slow - quick) * smoothstep(sizes / ABOUT_TURN * 2 - 1)
        return np.asarray(facing + (turned - facing) * weights)

    def _smoothed(self, own: Floats, spun: Floats, is_gentle: bool) -> Floats:
        reach, path = SMOOTHING * self.rate, own.copy()
        freedom = 1 - nearness(self.is_flying, reach / 2)[:, None]
        width = BODY_WIDTH * self.trace.settings.radius
        rounds = [(reach, freedom), *((reach / n, 1.0 * ~self.is_flying[:, None]) for n in (2, 4))]
        if is_gentle:  # Input that is as smooth as a person's own travel needs no more.
            near, wide = (slopes_of(slopes_of(smoothed(own, round(n)))) for n in (reach / 4, reach))
            is_abrupt, span = lengths((near - wide)[:, :2]) * self.rate**2 > ABRUPT, 2 * reach
            rounds.insert(0, (span, freedom * averaged(dilated(is_abrupt, span, span), span)))
        # Each round rounds off, more finely, the corners that the limits left in the last.
        for span, weights in rounds:
            path[:, :2] = smoothed(path[:, :2], round(span))
            offsets = (path - own) * weights
            offsets *= width / np.maximum(lengths(offsets), width)
            path = own + rotated(inverted(spun), self._in_the_open(rotated(spun, offsets), width))
        # The height is smoothed on the ground, so that stairs are a ramp.
        for run in self.ground_runs:
            path[run, 2] = smoothed(own[run, 2], round(reach * 0.7))
        return path

    def within_reach(self, frames: slice, moves: Floats) -> Floats:
        """As much of some moves from this path as keeps the body in its capsule and in the open."""
        own, radius = (
            (self.positions - self.capsule)[frames] * (1, 1, 0),
            self.trace.settings.radius,
        )
        moves = moves * (1 - nearness(self.is_flying, SMOOTHING * self.rate))[frames, None]
        for span in (SMOOTHING * self.rate, SMOOTHING * self.rate / 2):
            offsets = own + moves
            offsets *= radius / np.maximum(lengths(offsets), radius)
            cuts = self._in_the_open(offsets, BODY_WIDTH * radius, frames.start) - own - moves
            moves += averaged(cuts, span)
        return moves

    def _in_the_open(self, offsets: Floats, width: float, first: int = 0) -> Floats:
        """A smoothed path cuts corners, where there may be a wall."""
        knee = self.trace.settings.step_height
        for row in np.flatnonzero(lengths(offsets) > (1 - BODY_WIDTH) * width).tolist():
            frame = first + row
            (x, y, z), height = (self.capsule[frame] + offsets[row]).tolist(), self.heights[frame]
            if level := self.stage.at(self.times[frame]):
                for each in level.contacts(x, y, z + knee, width, max(height - knee, 2 * width), 0):
                    offsets[row, :2] -= np.multiply(each.normal[:2], each.gap)
        return offsets


def _ticks_showing(sampler: Sampler, times: Floats) -> list[int]:
    """The last before each time, or the next if an event of that has already happened."""
    trace, ticks = sampler.trace, sampler.ticks_at(times)
    starts = np.full(ticks[-1] - ticks[0] + 1, np.inf)
    for event in trace.events_in(ticks[0] + 1, ticks[-1] + 2):
        if event.type != "respawn":
            before = event.tick - 1 - ticks[0]
            starts[before] = min(starts[before], trace.time_of(event))
    return list((ticks + (times > starts[ticks - ticks[0]] + 1e-6)).tolist())


def _run_at(trace: Trace, tick: int, key: Callable[[State], object]) -> slice:
    """The ticks round one whose states have the same key as its own."""
    states, start, stop = trace.states, tick, tick + 1
    while start and key(states[start - 1]) == key(states[tick]):
        start -= 1
    while stop < len(states) and key(states[stop]) == key(states[tick]):
        stop += 1
    return slice(start, stop)


def _flights(trace: Trace, first: int, last: int) -> list[Flight]:
    """Those that touch some ticks. A new one starts at each push, on the ground or not."""
    states, rate, flights = trace.states, trace.tick_rate, []
    first, last = (min(tick, len(states) - 1) for tick in (first, last + 1))
    is_loose = np.array([state.activity == JUMPING for state in states[first : last + 1]])
    for part in runs_of(is_loose):
        run = _run_at(trace, first + part.start, lambda state: state.activity)
        events = trace.events_in(run.start, run.stop + 1)
        landings = {event.tick: event for event in events if event.type == "land"}
        rises = np.array([state.vertical_speed for state in states[run]])
        pushes = (run.start + 1 + np.flatnonzero((np.diff(rises) > 0) & (rises[1:] > 0))).tolist()
        for start, stop in itertools.pairwise([run.start, *pushes, run.stop]):
            landing, before = landings.get(stop), states[max(start - 1, 0)]
            launch = max(states[start].vertical_speed, 0.0)
            end = trace.time_of(landing) if landing else (stop - (stop < run.stop)) / rate
            if stop == len(states):  # It is still in the air, and may come down where it went up.
                end = max(
                    end + SMOOTHING, start / rate + 2 * launch / (trace.settings.gravity or 1)
                )
            one, other = (
                math.dist(s.velocity[:2], s.base_velocity[:2])
                for s in (states[start], states[stop - 1])
            )
            impact = (landing.speed or 0.0) if landing else 0.0
            flight = Flight((start - 1) / rate, end, launch, impact, (one, other), before.grounded)
            if launch or not (landing and before.grounded) or end - flight.start > SHORTEST_FLIGHT:
                flights.append(flight)
    return flights
