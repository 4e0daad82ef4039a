"""Wall runs for the search, and for Measure."""

import math
from collections.abc import Iterator

from ...analysis.lanes import HALF_WIDTH, Lane, Lanes, Prism, block
from ...collision.roles import SOLID
from ...core.vectors import STILL, Vec2, Vec3, along, between, dot, unit
from ...kinematics import ballistics
from ...navigation.flights import AHEAD, Plan
from ...navigation.gaps import Gap, Reach, Site, run_up_for, walk_back, walk_to
from ...navigation.memo import Rectangle, around
from ...navigation.moves import AirMove, Moves, all_moves
from ...navigation.raster import DIRECTIONS
from ...navigation.rollout import Aim, Attempt, Phase, in_state, passed, rollout, rule, towards
from ...routes.steering import EXACT, Steering
from ...simulation.settings import Settings
from . import rules

MOST_WALLS = 3
ASIDE = 2.0
"""In heights: how far off a wall is looked for."""
STAND_OFF, CLOSING = 0.5, 0.2
"""The run-up's distance from the wall in radii, and how steeply the jump closes in on it."""


def _walls(site: Site) -> list[tuple[Vec3, Vec2]]:
    """A point and the normal of each that is near, at the top of a jump."""

    def make() -> tuple[list[tuple[Vec3, Vec2]], Rectangle]:
        eye = along(site.start, STILL, 0, _rise(settings) + settings.height / 2)
        found: dict[tuple[int, int], tuple[Vec3, Vec2]] = {}
        for direction in map(unit, DIRECTIONS):
            hit = site.ray(eye, along(eye, direction, ASIDE * settings.height))
            if hit and hit.owner.role == SOLID and abs(hit.normal[2]) < 0.5:
                x, y = normal = unit(hit.normal)
                found.setdefault((round(2 * x), round(2 * y)), (hit.point, normal))
        return list(found.values()), around([eye], ASIDE * settings.height)

    settings = site.settings
    can_run = "jump" in site.moves and not site.surfaces.capsule.locked
    return site.remembered("walls", make) if can_run else []


def _rise(settings: Settings) -> float:
    return min(ballistics.jump_height(settings), 10.0)


def _leap(settings: Settings) -> float:
    return settings.top_speed * min(ballistics.jump_time(settings), 2.0)


def origins(site: Site) -> list[Vec3]:
    """Along each wall, for as far as a few runs in a row might go."""
    settings, found = site.settings, []
    length, leap = settings.top_speed * settings.wall_run_time, _leap(settings) or 1
    for _, normal in _walls(site):
        count = math.ceil(min(MOST_WALLS * (length + leap), 60) / leap)
        for side in (1, -1):
            tangent = rules.tangent_of(normal, side)
            rises = (_rise(settings) * (1 + MOST_WALLS * step / count) for step in range(1, count))
            found += [along(site.start, tangent, leap * n, rise) for n, rise in enumerate(rises, 1)]
    return found


def reach(settings: Settings, _moves: Moves) -> Reach:
    return Reach.level(settings, -math.inf, settings.hand_reach, _leap(settings))


def attempts(gap: Gap) -> Iterator[Attempt]:
    site = gap.site
    usable = (each for each in all_moves(site.settings) if each.name in site.moves)
    air_moves = tuple(each for each in usable if isinstance(each, AirMove))
    kicks = ["", *["jump"] * ("wall_jump" in site.moves)]
    plans = [*map(Plan, kicks), *[Plan(kicks[-1], air_moves=air_moves)] * bool(air_moves)]
    late = site.settings.height * bool(site.settings.coyote_time)
    for point, normal in _walls(site):
        tangent = rules.tangent_of(normal, dot(gap.direction, rules.tangent_of(normal, 1)))
        is_along = dot(gap.direction, tangent) > 0.85 and gap.away > _leap(site.settings) / 2
        for plan in plans if is_along and gap.is_seen(_rise(site.settings)) else ():
            attempt = _run(
                site.steering, point, normal, tangent, gap.further(gap.depth / 2), plan, late
            )
            yield attempt._replace(lowest=gap.lowest(site.settings.hand_reach))


def _run(
    steering: Steering, wall: Vec3, normal: Vec2, tangent: Vec2, aim: Aim, plan: Plan, late: float
) -> Attempt:
    """From as near the wall as it can get, and at an edge if one comes within `late` metres.

    It leaves each wall in time to land on the aim.
    """
    settings, here, fastest = steering.settings, steering.state.position, steering.fastest
    spare = dot(between(wall, here), normal) - (1 + STAND_OFF) * settings.radius
    take_off = walk_back(steering, normal, spare)
    gap = dot(between(wall, take_off), normal) - settings.radius
    slant = min(CLOSING + max(0.0, gap - STAND_OFF * settings.radius) / settings.height, 0.9)
    inward = unit(along((*tangent, 0), normal, -slant))
    run, is_running = tangent if slant < 2 * CLOSING else inward, in_state(rules.WALL_RUNNING)
    start = walk_to(steering, along(take_off, run, -run_up_for(settings, settings.top_speed)))
    held = *fastest, *steering.grab
    run_up = Phase(run, fastest, passed(along(take_off, run, late), run))
    jump = Phase(inward, fastest, is_running, press="jump")
    stay = Phase(tangent, fastest, _is_due(aim.point, bool(plan.press)))
    is_off = in_state(rules.WALL_RUNNING, False)
    leave = Phase(tangent if plan.press else STILL, fastest, is_off, EXACT, plan.press)
    if plan.air_moves:
        return Attempt(start, (run_up, jump, stay, leave, *plan.in_air(tangent, held, aim)))
    onward = Phase(towards(aim, tangent), held, is_running)
    return Attempt(start, (run_up, jump, *(stay, leave, onward) * MOST_WALLS))


@rule
def _is_due(steering: Steering, target: Vec3, kicks: bool) -> bool:
    state, settings = steering.state, steering.settings
    rising = settings.wall_jump_speed if kicks else state.velocity[2]
    seconds = ballistics.time_to_fall(rising, target[2] - state.position[2], settings) or 0.0
    left = dot(between(state.position, target), unit(state.input_velocity))
    is_last = rules.MEMORY.read(state).time > settings.wall_run_time - 1.5 / settings.tick_rate
    is_near = left < math.hypot(*state.input_velocity) * seconds * (1 - settings.air_share / 2)
    return state.activity != rules.WALL_RUNNING or is_near or (is_last and kicks)


def _longest(lanes: Lanes) -> float:
    settings: Settings = lanes.settings
    return float(lanes.longest_jump + settings.top_speed * settings.wall_run_time + lanes.unit)


def walled_gap(lanes: Lanes, size: float) -> Lane:
    length, half = max(size, _longest(lanes)), lanes.half_width
    wall = block(lanes.front - lanes.unit, lanes.front + length, -lanes.unit, lanes.out_of_reach)
    return lanes.lane(length, 0, Prism(wall, (half, half + lanes.unit / 6)), gap=size)


def sizes(lanes: Lanes) -> tuple[float, float]:
    return lanes.longest_jump / 2, _longest(lanes)


def run_across(steering: Steering, lane: Lane, _moves: tuple[str, ...]) -> Iterator[None]:
    wall = (lane.front, HALF_WIDTH * steering.settings.height, 0.0)
    steering.go_to((lane.front, 0.0, 0.0), EXACT, stop=True)
    half_a_stride = steering.settings.top_speed / steering.settings.tick_rate / 2
    aim = Aim(along(lane.goal, AHEAD, 1e3))
    run = _run(steering, wall, (0.0, -1.0), AHEAD, aim, Plan(), half_a_stride)
    if steering.go_to(run.start, EXACT, stop=True) and rollout(steering, run):
        yield
