"""Vaults for the search, and for Measure."""

from collections.abc import Iterator

from ...analysis.lanes import Lane, Lanes, block
from ...core.vectors import STILL, Vec2, along, dot
from ...navigation.flights import AHEAD
from ...navigation.gaps import Gap, Reach, run_up_for, walk_back
from ...navigation.moves import Moves
from ...navigation.rollout import Attempt, Phase, rollout, rule
from ...routes.steering import EXACT, Steering
from ...simulation.settings import Settings
from . import rules


def reach(settings: Settings, _moves: Moves) -> Reach:
    depth = settings.vault_depth + 3 * settings.radius
    return Reach.level(settings, -settings.height, settings.step_height, depth)


def attempts(gap: Gap) -> Iterator[Attempt]:
    site, settings, ends = gap.site, gap.site.settings, (gap.site.start, gap.target)
    heights = 1.05 * settings.step_height, settings.vault_height + settings.radius / 2
    low, high = (site.ray(*(along(each, STILL, 0, height) for each in ends)) for height in heights)
    if not high and (low or gap.has_ground()):
        yield _vault(site.steering, gap.direction)


def _vault(steering: Steering, direction: Vec2) -> Attempt:
    settings = steering.settings
    run_up = run_up_for(settings, settings.walk_speed) + settings.ledge_look_ahead
    seconds = 2 * run_up / (settings.walk_speed or 1)
    phases = (
        Phase(direction, (), _is_running(direction), seconds),
        Phase(direction, ("climb",), None, seconds),
    )
    return Attempt(walk_back(steering, direction, run_up), phases)


@rule
def _is_running(steering: Steering, direction: Vec2) -> bool:
    return dot(steering.state.input_velocity, direction) >= rules.least_speed(steering.settings)


def fence(lanes: Lanes, height: float) -> Lane:
    depth = min(lanes.unit / 9, lanes.settings.vault_depth / 2)
    return lanes.lane(2 * lanes.unit, 0, block(lanes.front, lanes.front + depth, 0, height))


def sizes(lanes: Lanes) -> tuple[float, float]:
    settings = lanes.settings
    return settings.step_height + settings.radius / 6, settings.vault_height + lanes.unit / 2


def go_over(steering: Steering, _lane: Lane, _moves: tuple[str, ...]) -> Iterator[None]:
    vault = _vault(steering, AHEAD)
    if steering.go_to(vault.start, EXACT, stop=True) and rollout(steering, vault):
        yield
