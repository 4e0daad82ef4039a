"""What the solver gives: new inputs, or by how much they miss."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.errors import TraverseError, sentence
from ..core.vectors import Floats, Vec3
from ..core.work import quiet_collector
from ..kinematics.capsule import TOUCH, Capsule
from ..simulation.commands import Command
from ..simulation.controller import Controller
from ..simulation.trace import Trace
from .beats import INVOLUNTARY, WAYPOINT, Beat, is_cut_off, moves_of
from .plans import Plan
from .rehearsal import Arrival, Played
from .shooting import ACCEPTED, Shot

SAME_FRAME, MOST_NAMED = 0.5, 3
IN_LINE = 0.5
"""A cosine. A miss that is further out of line than this is neither short nor long."""


class Shortfall(NamedTuple):
    message: str
    brief: str
    """For a label, such as "0.42 m short"."""
    wanted: Vec3
    nearest: Vec3
    path: Floats
    """Of the best try, where it is not the old one."""


class ShortfallError(TraverseError):
    def __init__(self, shortfall: Shortfall) -> None:
        super().__init__(shortfall.message)
        self.shortfall = shortfall


def unplayed(message: str, brief: str, wanted: Vec3) -> ShortfallError:
    """For what is plain without trying."""
    return ShortfallError(Shortfall(message, brief, wanted, wanted, np.empty((0, 3))))


@dataclass(frozen=True)
class Solution:
    plan: Plan
    commands: list[Command]
    """A preview's end early."""
    path: Floats
    beats: list[Beat]
    """For each of the plan's legs, with the new places and times."""

    @classmethod
    def of(cls, plan: Plan, played: list[Played]) -> "Solution":
        commands = [command for each in played for command in each.commands]
        rejoined = plan.legs[len(played) - 1].end if played else 0
        points = [plan.start.position, *(point for each in played for point in each.path)]
        arrivals = [each.arrival[1:] for each in played]
        shift = len(commands) - rejoined
        arrivals += [(leg.beat.tick + shift, leg.beat.position) for leg in plan.legs[len(played) :]]
        beats = [
            leg.beat._replace(tick=tick, frame=plan.frame_of(tick), position=position)
            for leg, (tick, position) in zip(plan.legs, arrivals, strict=True)
        ]
        return cls(
            plan, commands, np.concatenate([points, plan.source.path[rejoined + 1 :]]), beats
        )

    @quiet_collector()
    def trace(self) -> Trace:
        """Played from the start, as any take is."""
        plan = self.plan
        controller = Controller(plan.source.world, plan.settings, plan.start, plan.frame)
        for command in self.commands:
            controller.tick(command)
        old, new = ([e.type for e in moves_of(t)] for t in (plan.source.trace, controller.trace))
        may_land = is_cut_off(plan.source.trace, plan.source.beats[-1])
        if new != old and not (may_land and new == [*old, "land"]):
            raise TraverseError("the new inputs do not make the same moves when they are replayed")
        return controller.trace

    def as_solved(self, beat: Beat) -> Beat:
        source = self.plan.source
        rows = zip(self.plan.legs, self.beats, strict=True)
        started = beat._replace(frame=self.plan.frame, position=self.plan.start.position)
        same = (
            now
            for leg, now in rows
            if now.type == beat.type and source.old_frame(leg.beat.tick) == beat.frame
        )
        return next(same, started)

    @property
    def frames(self) -> Floats:
        """Two rows: the old frame of the start, each beat and a splice's ends, and the new."""
        source = self.plan.source
        ticks = [0, *(leg.beat.tick for leg in self.plan.legs)]
        news = [self.plan.frame, *(beat.frame for beat in self.beats)]
        if source.splice:
            known, ticks = ticks, sorted([*ticks, source.splice.first, source.splice.new_stop])
            news = np.interp(ticks, known, news).tolist()
        return np.array([[source.old_frame(tick) for tick in ticks], news])

    @property
    def note(self) -> str:
        """What changed that was not asked for."""
        plan, said = self.plan, [self.plan.source.note]
        if plan.followers:
            said.append(f"{sentence(_listed(plan.followers))} moved with it")
        for goal, beat in zip(plan.goals, self.beats, strict=True) if plan.leeway else ():
            away = math.dist(goal.place(beat.frame), beat.position)
            if goal.weight == 1 and away > ACCEPTED and len(said) <= MOST_NAMED:
                said.append(f"{sentence(beat.name)} is {away:.2f} m from its place")
        return ". ".join(filter(None, [*said, *self._changes_of_time()]))

    def _changes_of_time(self) -> Iterator[str]:
        """Of the first beat that is off its frame by itself, and of all those at the end."""
        rows = zip(self.plan.legs, self.plan.goals, self.beats, strict=True)
        shifts = [
            (new, new.frame - self.plan.source.old_frame(leg.beat.tick))
            for leg, goal, new in rows
            if new.type != WAYPOINT and goal.frame is None
        ]
        if not shifts:
            return
        last, since = shifts[-1][1], len(shifts) - 1
        while since and abs(shifts[since - 1][1] - last) <= SAME_FRAME:
            since -= 1
        odd = [(beat, shift) for beat, shift in shifts[:since] if abs(shift) > SAME_FRAME]
        for beat, shift in odd[:1]:
            more = f", and {len(odd) - 1} more of the beats shifted" * (len(odd) > 1)
            yield f"{sentence(beat.name)} is {_shifted(shift)}{more}"
        if abs(last) > SAME_FRAME:
            yield f"From {shifts[since][0].name}, beats are {_shifted(last)}"

    @property
    def pins(self) -> frozenset[int]:
        rows = zip(self.plan.goals, self.beats, strict=True)
        pinned = (beat for goal, beat in rows if goal.is_pinned or goal.frame is not None)
        return frozenset(beat.tick for beat in pinned if beat.type != WAYPOINT)


def _shifted(frames: float) -> str:
    return f"{frames_in_words(frames)} {'later' if frames > 0 else 'earlier'}"


def _listed(beats: list[Beat]) -> str:
    return " and ".join(beat.name for beat in beats[:MOST_NAMED]) + ", and more," * (
        len(beats) > MOST_NAMED
    )


def frames_in_words(count: float) -> str:
    return f"{round(abs(count), 1):g} frame{'s' * (round(abs(count), 1) != 1)}"


def missed(plan: Plan, shot: Shot) -> Shortfall:
    """A miss may be shared out among the legs. It is put down to the last with a large share."""
    errors = [each.error if each.is_made else math.inf for each in shot.played]
    number = max(n for n, error in enumerate(errors) if error >= max(errors) / 2)
    last, index = shot.played[number], shot.first + number
    beat, goal = plan.legs[index].beat, plan.goals[index]
    wanted = goal.place(plan.frame_of(last.arrival.tick))
    away = math.dist(wanted, last.arrival.position)
    away += sum(each.error for each in shot.played if each is not last) * shot.is_made
    path = [shot.before.checkpoint.state.position, *(p for each in shot.played for p in each.path)]
    way = _way_of_miss([shot.before, *shot.played][number].arrival.position, wanted, last.arrival)
    brief = f"{away:.2f} m {way}" if away > ACCEPTED else f"no {beat.title.lower()} there"

    legs = range(shot.first, shot.first + len(shot.controls))
    asked = next((n for n in reversed(legs) if plan.goals[n].is_asked), index)
    subject = "it" if asked == index else goal.name or beat.name
    reasons = [f"{subject} would be {brief}" if away > ACCEPTED else f"there is {brief}"]
    reasons += _causes(plan, index, last)
    name = plan.goals[asked].name or plan.legs[asked].beat.name
    message = f"{name} cannot be made: {', and '.join(reasons)}"
    if not goal.name and (advice := _advice(plan, index, asked, way)):
        message += f". {advice}"
    return Shortfall(message, brief, wanted, last.arrival.position, np.array(path))


def _way_of_miss(start: Vec3, wanted: Vec3, arrival: Arrival) -> str:
    way, miss = np.subtract(wanted, start), np.subtract(arrival.position, wanted)
    if abs(way @ miss) <= IN_LINE * np.linalg.norm(way) * np.linalg.norm(miss):
        return "off"
    return "too far" if way @ miss > 0 else "short"


def _causes(plan: Plan, index: int, played: Played) -> Iterator[str]:
    beat, movers = plan.legs[index].beat, plan.source.world.movers
    if not played.is_made and played.arrival.type:
        yield f"a {beat._replace(type=played.arrival.type).title.lower()} comes first"
    met = [leg.beat.object for leg in plan.legs[max(index - 1, 0) : index + 1]]
    if name := _in_the_way(plan, played, met):
        yield f'"{name}" is in the way'
    if mover := next((name for name in met if movers and name in movers.names), ""):
        yield f'"{mover}" is not where it was'


def _advice(plan: Plan, index: int, asked: int, way: str) -> str:
    """For a miss at the end of the leg of that index."""
    leg, take_off = plan.legs[index], plan.legs[index - 1]
    if not index or leg.run or leg.beat.type in INVOLUNTARY:
        return ""
    has_stopped = index > 1 and plan.legs[index - 2].run and take_off.wait and not take_off.run
    if way == "short" and has_stopped and take_off.beat.height:
        return "It jumps from a standstill: take out the hold before it, for a run-up"
    if asked < index:
        return f"Try moving the {leg.beat.title.lower()} first"
    if leg.beat.type == "land" and take_off.beat.height:
        height = {"short": ", or a higher jump", "too far": ", or a lower jump"}.get(way, "")
        return f"Try moving its take-off{height}"
    return ""


def _in_the_way(plan: Plan, played: Played, ends: list[str]) -> str:
    """The last thing that it met from the side or from below, other than those at its ends."""
    settings, first = plan.settings, played.checkpoint.tick - len(played.path) + 1
    height = played.checkpoint.state.height
    for tick in range(played.arrival.tick, first - 1, -1):
        level = plan.source.world.at(plan.frame_of(tick))
        ground_z = Capsule.of(settings, level, height).ground_z
        for contact in level.contacts(*played.path[tick - first], settings.radius, height, TOUCH):
            if contact.normal[2] < ground_z and contact.owner.name not in ends:
                return contact.owner.name
    return ""


def late(plan: Plan, index: int, frame: float, ticks: int) -> Shortfall:
    goal, frames = plan.goals[index], plan.frame_of(ticks) - plan.frame
    way, end, rounded = (
        ("late", "earliest", math.ceil) if ticks > 0 else ("early", "latest", math.floor)
    )
    name, wanted = goal.name or plan.legs[index].beat.name, goal.place(frame)
    message = f"{name} cannot be on frame {frame:g}: the {end} is about {rounded(frame + frames)}"
    return Shortfall(message, f"{frames_in_words(frames)} {way}", wanted, wanted, np.empty((0, 3)))
