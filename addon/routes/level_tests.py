"""A level test's results: where each failure happened, and what was in the way."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..core.checks import coordinates
from ..core.vectors import Vec3
from ..kinematics.capsule import Surface
from ..replay.divergence import Divergence, death_on, divergence
from ..simulation.trace import Trace
from .expectations import Verdict
from .runner import Outcome

SAME, CHANGED, BROKEN = "same", "changed", "broken"


@dataclass(frozen=True)
class Case:
    """One expectation of one test."""

    test: str
    name: str
    passed: bool
    detail: str
    frame: int
    position: Vec3
    cause: str
    trace: Trace | None = None
    take: object = None
    """The key of the take that it is a test of, if it is not a route's."""
    is_found: bool = False
    """`trace` is a way that a search or a refit found, and that can be kept as a take."""
    places: Sequence[Vec3] = ()
    """As a verdict has them."""
    status: str = ""
    """Of a test that lasts: "same", "changed" or "broken"."""
    played: Trace | None = None
    """The take, as it was."""
    character: str = ""
    """The name of who was tested, if that is one of the scene's."""
    basis: str = ""
    """As a verdict has it."""

    @property
    def is_news(self) -> bool:
        return not self.passed or self.status == CHANGED

    @property
    def message(self) -> str:
        said = f"{self.status}: {self.detail}" if self.status else self.detail
        if not (self.cause and self.is_news):
            return said
        return f"{said}. On frame {self.frame} at {coordinates(self.position)}, {self.cause}"

    def __str__(self) -> str:
        return f"{'ok    ' if self.passed else 'FAILED'} {self.test}: {self.name}: {self.message}"


def cases_of(
    test: str, outcome: Outcome, frame_rate: float, take: Trace | None = None
) -> list[Case]:
    """A failure is put down to where the run left the path of its take, if it has one."""
    trace, cases = outcome.trace, []
    left = take and divergence(take, trace)
    for verdict in outcome.verdicts:
        if verdict.places:
            cases.append(answer_to(test, verdict, trace.frame, frame_rate))
            continue
        if take:
            tick, cause, _ = left or Divergence(verdict.tick, "it is still on the take's own path")
        else:
            tick, cause, _ = _hindrance(trace, verdict.tick)
        frame = trace.first_frame_showing(tick, frame_rate)
        where = frame, trace.states[tick].position, cause, trace
        cases.append(Case(test, verdict.name, verdict.passed, verdict.detail, *where, played=take))
    return cases


def answer_to(test: str, verdict: Verdict, frame: float, frame_rate: float) -> Case:
    """For a question, which was asked on a frame."""
    way, name, detail = verdict.trace, verdict.name, verdict.detail
    shown = way.first_frame_showing(verdict.tick, frame_rate) if way else round(frame)
    where = shown, verdict.places[0], "", way
    found = None, way is not None, verdict.places
    return Case(test, name, verdict.passed, detail, *where, *found, basis=verdict.basis)


def _hindrance(trace: Trace, tick: int) -> Divergence:
    """What the character ran into or died of, within a second of a tick."""
    ticks = range(max(0, tick - trace.tick_rate), min(len(trace.states), tick + trace.tick_rate))
    for near in sorted(ticks, key=lambda other: abs(other - tick)):
        if death := death_on(trace, near):
            return death
        for surface, _, _, name in trace.touches[near]:
            if surface != Surface.GROUND:
                return Divergence(near, f'"{name}" is in the way', name)
    return Divergence(tick, "nothing is in the way")


def tally(cases: Sequence[Case]) -> str:
    passes = sum(case.passed for case in cases)
    changed = len({case.test for case in cases if case.status == CHANGED})
    return f"{passes} passed, {len(cases) - passes} failed" + f"; {changed} changed" * bool(changed)
