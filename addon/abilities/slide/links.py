"""Slides under low things, for the search and for Measure."""

from collections.abc import Iterator

from ...analysis.lanes import Lane, Lanes, block
from ...core.vectors import STILL, Vec2, Vec3, along, between, blend, dot
from ...navigation.flights import AHEAD
from ...navigation.gaps import Gap, Reach, run_up_for, walk_back
from ...navigation.moves import Moves
from ...navigation.rollout import Attempt, Phase, passed, rollout, rule
from ...routes.steering import EXACT, Steering
from ...simulation.settings import Settings
from . import rules

LONGEST_SLIDE = 20.0
"""In seconds."""
HEADROOM = 1.02
"""Of the tunnel that it is measured in, in crouch heights."""


def reach(settings: Settings, moves: Moves) -> Reach:
    can_crawl = "crouch" in moves and settings.crouch_speed  # A crawl gets wherever a slide does.
    length = -settings.height if can_crawl else min(rules.length_of(settings), 20.0)
    return Reach.level(settings, -settings.height, settings.step_height, length)


def attempts(gap: Gap) -> Iterator[Attempt]:
    site, settings, ends = gap.site, gap.site.settings, (gap.site.start, gap.target)
    heights = settings.crouch_height / 2, settings.height - settings.radius
    low, high = (site.ray(*(along(each, STILL, 0, height) for each in ends)) for height in heights)
    is_barred = site.surfaces.hazards.bar(blend(*ends, 0.5), settings.height)
    if not low and (high or is_barred or site.is_timed) and gap.has_ground():
        yield _slide(site.steering, gap.direction, gap.away)


def _slide(steering: Steering, direction: Vec2, length: float) -> Attempt:
    """It is low by where it stands now, and stands up when it has gone so far and has room."""
    settings, mouth = steering.settings, steering.state.position
    lead = settings.top_speed * (settings.crouch_time + 0.5 / settings.tick_rate)
    run_up = Phase(direction, steering.fastest, passed(along(mouth, direction, -lead), direction))
    is_through = _is_through(along(mouth, direction, length), direction)
    drop = Phase(direction, ("crouch",), seconds=EXACT)
    slide = Phase(direction, ("crouch",), is_through, LONGEST_SLIDE)
    start = walk_back(steering, direction, run_up_for(settings, settings.top_speed) + lead)
    return Attempt(start, (run_up, drop, slide, Phase(seconds=EXACT)))


@rule
def _is_through(steering: Steering, end: Vec3, direction: Vec2) -> bool:
    state, capsule = steering.state, steering.controller.context.capsule
    is_past = dot(between(state.position, end), direction) < 0
    is_out = is_past and not capsule.resized(steering.settings.height).obstacle(state.position)
    return is_out or state.activity != rules.SLIDING


def tunnel(lanes: Lanes, length: float) -> Lane:
    roof = block(
        lanes.front, lanes.front + length, HEADROOM * lanes.settings.crouch_height, lanes.roof
    )
    return lanes.lane(length, 0, roof)


def sizes(lanes: Lanes) -> tuple[float, float]:
    return lanes.settings.radius / 10, rules.length_of(lanes.settings) + lanes.unit


def go_through(steering: Steering, lane: Lane, _moves: tuple[str, ...]) -> Iterator[None]:
    radius = steering.settings.radius
    steering.go_to((lane.front - radius, 0.0, 0.0), radius / 6, stop=True)
    slide = _slide(steering, AHEAD, 2 * radius)
    is_played = steering.go_to(slide.start, EXACT, stop=True) and rollout(steering, slide)
    if is_played and not steering.state.crouched:
        yield
