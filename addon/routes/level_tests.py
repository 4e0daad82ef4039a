"""A level test's results: where each failure happened, and what was in the way."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..core.checks import coordinates
from ..core.vectors import Vec3
from ..kinematics.capsule import Surface
from ..replay.divergence import Divergence, divergence
from ..simulation.trace import Trace
from .runner import Outcome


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

    @property
    def message(self) -> str:
        if self.passed:
            return self.detail
        return f"{self.detail}. On frame {self.frame} at {coordinates(self.position)}, {self.cause}"

    def __str__(self) -> str:
        return f"{'ok    ' if self.passed else 'FAILED'} {self.test}: {self.name}: {self.message}"


def cases_of(
    test: str, outcome: Outcome, frame_rate: float, take: Trace | None = None
) -> list[Case]:
    """A failure is put down to where the run left the path of its take, if it has one."""
    trace, cases = outcome.trace, []
    left = take and divergence(take, trace)
    for verdict in outcome.verdicts:
        if take:
            tick, cause, _ = left or Divergence(verdict.tick, "it is still on the take's own path")
        else:
            tick, cause, _ = _hindrance(trace, verdict.tick)
        frame = trace.first_frame_showing(tick, frame_rate)
        where = frame, trace.states[tick].position, cause, trace
        cases.append(Case(test, verdict.name, verdict.passed, verdict.detail, *where))
    return cases


def _hindrance(trace: Trace, tick: int) -> Divergence:
    """What the character ran into, within a second of a tick."""
    ticks = range(max(0, tick - trace.tick_rate), min(len(trace.states), tick + trace.tick_rate))
    for near in sorted(ticks, key=lambda other: abs(other - tick)):
        for surface, _, _, name in trace.touches[near]:
            if surface != Surface.GROUND:
                return Divergence(near, f'"{name}" is in the way', name)
    return Divergence(tick, "nothing is in the way")


def tally(cases: Sequence[Case]) -> str:
    passes = sum(case.passed for case in cases)
    return f"{passes} passed, {len(cases) - passes} failed"
