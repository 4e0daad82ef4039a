"""A scripted run: who starts where, the steps, and what must happen."""

from dataclasses import dataclass

from ..simulation.commands import Command
from ..simulation.settings import Settings
from ..simulation.state import Flags
from ..simulation.trace import Start
from .expectations import Expectation
from .targets import Target

LONGEST_ROUTE = 3600
"""Seconds."""
FLAG_BITS = {name.lower(): int(flag) for name, flag in Flags.__members__.items()}


@dataclass(frozen=True, slots=True)
class Step:
    ticks: int
    command: Command
    toward: Target | None = None
    until: str | None = None
    faced: Target | None = None


@dataclass(frozen=True)
class Route:
    start: Start
    settings: Settings
    frame: float
    steps: list[Step]
    expectations: list[Expectation]
    character: str | None = None
