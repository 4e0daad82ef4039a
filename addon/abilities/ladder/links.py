"""Ladders for Measure. The search needs only their role, since moving into one takes hold."""

from collections.abc import Iterator

from ...analysis.lanes import LEAD, Lane, Lanes, Prism, block
from ...collision.roles import LADDER, NO_CLIMB
from ...navigation.flights import AHEAD, Plan, long_jump
from ...navigation.rollout import rollout
from ...routes.steering import EXACT, Steering


def gap_before_ladder(lanes: Lanes, size: float) -> Lane:
    """The ladder is as wide as the lane, and its foot is level with the take-off."""
    face, top, radius = lanes.front + size, lanes.out_of_reach, lanes.settings.radius
    tower = block(face + radius / 3, face + 1.2 * lanes.unit, 0, top)
    half = lanes.half_width
    ladder = Prism(block(face, face + radius / 3, 0, top), (-half, half), role=LADDER)
    return lanes.lane(
        size, top, Prism(tower, (-half, half), role=NO_CLIMB), ladder, gap=size + radius / 3
    )


def jump_across(steering: Steering, _lane: Lane, _moves: tuple[str, ...]) -> Iterator[None]:
    jump = long_jump(steering, AHEAD, Plan("jump"), (), LEAD)
    if jump and steering.go_to(jump.start, EXACT, stop=True) and rollout(steering, jump):
        yield
