"""Wall jumps for the search, and for Measure. Only a chain that nears its target is played."""

import itertools
import math
from collections.abc import Iterator

from ...analysis.lanes import Lane
from ...core.vectors import STILL, Vec2, Vec3, along, between, dot, unit
from ...kinematics import ballistics
from ...navigation.flights import AHEAD, lip_of
from ...navigation.gaps import Gap, Reach, Site, run_up_for, walk_to
from ...navigation.moves import Moves
from ...navigation.rollout import Attempt, Phase, Rule, passed, rollout, rule, tops_out, towards
from ...routes.steering import EXACT, Steering
from ...simulation.settings import Settings
from .chains import Kick, kicks_from

CHAINS_A_GAP = 2
MOST_IN_A_ROW = 12
"""For Measure."""


def origins(site: Site) -> list[Vec3]:
    """Where each jump drifts to by its top, and by the time that it has fallen as far again."""
    settings = site.settings
    times = [each * settings.wall_jump_speed / (settings.gravity or 1) for each in (1.2, 1.9)]
    return [kick.after(each, STILL, settings) for kick in kicks_from(site) for each in times]


def _hands(settings: Settings) -> float:
    return float(max(lip_of(settings), settings.hand_reach * settings.climb))


def reach(settings: Settings, _moves: Moves) -> Reach:
    """What steering adds to the drift."""
    seconds = 1.6 * settings.wall_jump_speed / (settings.gravity or 1)
    steered = min(settings.air_share * settings.top_speed * seconds, 10.0)
    return Reach.level(settings, -settings.height, _hands(settings) + settings.radius / 2, steered)


def _miss(kick: Kick, target: Vec3, settings: Settings) -> float:
    """How far short the jump from a kick falls, however it is steered."""
    rise = target[2] - kick.position[2] - _hands(settings)
    if not (latest := ballistics.time_to_fall(settings.wall_jump_speed, rise, settings)):
        return math.inf
    control = settings.air_share * settings.top_speed
    return min(
        math.dist(kick.after(seconds, STILL, settings)[:2], target[:2]) - control * seconds
        for seconds in (0.6 * latest, 0.8 * latest, latest)
    )


def attempts(gap: Gap) -> Iterator[Attempt]:
    site, settings = gap.site, gap.site.settings
    misses = ((_miss(kick, gap.target, settings), kick) for kick in kicks_from(site))
    near = sorted(
        (len(kick.steers) + max(miss, -1), kick)
        for miss, kick in misses
        if miss < 3 * settings.radius
    )
    peak = settings.wall_jump_speed**2 / (2 * settings.gravity)
    seen = (kick for _, kick in near if site.sees(kick.position, gap.target, peak, gap.is_passed))
    for kick in itertools.islice(seen, CHAINS_A_GAP):
        steering, run = site.steering, kick.steers[0]
        aimed = towards(gap.further(settings.radius), unit(between(kick.position, gap.target)))
        run_up = Phase(run, steering.fastest, passed(kick.take_off, run), 2.0)
        start = walk_to(
            steering, along(kick.take_off, run, -run_up_for(settings, settings.top_speed))
        )
        # Beside the target's own wall, pushing into that catches its ledge anywhere along it.
        is_beside = abs(dot(kick.normal, gap.direction)) < 0.5 and gap.away < settings.height
        steers, shortcut = kick.steers, None
        if kick.is_in_shaft and len(steers) > 2:
            # What each kick gains is known only roughly, so it goes on until it is high enough.
            steers, shortcut = (*steers, *steers[-2:] * (1 + len(steers) // 2)), _is_up_at(kick)
        phases = run_up, *_chain(steering, steers, gap.direction if is_beside else aimed)
        yield Attempt(start, phases, shortcut, gap.lowest(_hands(settings)))


@rule
def _is_up_at(steering: Steering, kick: Kick) -> bool:
    state = steering.state
    is_there = state.position[2] >= kick.position[2] and dot(state.wall_normal, kick.normal) > 0
    return is_there and tops_out()(steering)


def _chain(steering: Steering, steers: tuple[Vec2, ...], last: Vec2 | Rule) -> list[Phase]:
    jumps = [Phase(steer, steering.fastest, tops_out(), press="jump") for steer in steers]
    return [*jumps, Phase(last, (*steering.fastest, *steering.grab), press="jump")]


def go_up_shaft(steering: Steering, lane: Lane, _moves: tuple[str, ...]) -> Iterator[None]:
    # Near enough to the end wall to catch its ledge, and then across to the side.
    corner = (lane.front - 1.5 * steering.settings.radius, lane.width, 0.0)
    steering.go_to(corner, EXACT, stop=False)
    began = steering.checkpoint()
    for count in range(1, MOST_IN_A_ROW + 1):
        steers = tuple((0.0, (-1.0) ** number) for number in range(count))
        steering.restore(began)
        if rollout(steering, Attempt(corner, tuple(_chain(steering, steers, AHEAD)))):
            yield
        if sum(event.type == "wall_jump" for event in steering.trace.events) < count:
            return
