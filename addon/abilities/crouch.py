"""The capsule's height: crouching, standing up, and heights that are asked for."""

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ..analysis.lanes import Lane, Lanes
from ..analysis.obstacles import Obstacle
from ..animation.sources.clip_types import ClipType
from ..core.bisection import bisect
from ..kinematics.capsule import Capsule
from ..navigation import walks
from ..navigation.gaps import Gap
from ..navigation.moves import Move
from ..navigation.rollout import Attempt
from ..routes.steering import Steering
from ..simulation.ability import Ability, Activity, Button, CallType, EventType, Memory, Setting
from ..simulation.context import TickContext
from ..simulation.settings import LONGEST, TOP_SPEED, Settings, check_height, check_order
from ..simulation.state import CROUCHING, WALKING, State
from .basics import standing_pose

LEAST_CHANGE = 1e-3
BISECTIONS = 20


class _Stance(NamedTuple):
    resize_speed: float = 0.0
    """How fast the height is going to the standing height. Zero is at once."""
    is_cramped: bool = False
    """It would be taller if there were room."""


MEMORY = Memory("crouch", _Stance())


def _before_move(context: TickContext) -> None:
    state = context.state
    is_held = "crouch" in state.buttons and context.settings.crouch
    if is_held and (state.crouched or "crouch" not in context.claimed):
        follow(context, is_down=True)
    elif state.crouched or state.height != state.standing_height:
        follow(context, is_down=False)
    elif state.memory:
        MEMORY.forget(state)


def follow(context: TickContext, is_down: bool) -> None:
    """A tick of crouching, or of standing up if there is room. A mode has to ask for it."""
    state = context.state
    if is_down:
        crouch(context)
    elif state.crouched and _fits(context.capsule, state, state.standing_height):
        state.crouched = False
        MEMORY.update(state, resize_speed=crouch_speed(context))
        context.emit("stand")

    if state.crouched:
        goal = min(context.settings.crouch_height, state.standing_height)
        _resize(context, goal, crouch_speed(context) * context.dt or math.inf)
    elif state.height != state.standing_height:
        _resize(
            context, state.standing_height, MEMORY.read(state).resize_speed * context.dt or math.inf
        )
    else:
        MEMORY.forget(state)


def _describe(context: TickContext) -> None:
    state = context.state
    if state.grounded and (state.crouched or (state.memory and MEMORY.read(state).is_cramped)):
        is_walking = state.activity == WALKING
        state.activity, state.clip = CROUCHING, "crouch_walk" if is_walking else "crouch"


def crouch(context: TickContext) -> None:
    if not context.state.crouched:
        context.state.crouched = True
        context.emit("crouch")


def duck_to(context: TickContext, height: float, rise: float) -> None:
    """At least as fast as the feet rise, for a way that was proved for a crouch only."""
    if context.state.height > height:
        least = crouch_speed(context) * context.dt or math.inf
        context.resize(max(height, context.state.height - max(least, rise)))


def crouch_speed(context: TickContext) -> float:
    """How fast the height changes in a crouch. Zero is at once."""
    settings = context.settings
    depth = max(0.0, context.state.standing_height - settings.crouch_height)
    return depth / settings.crouch_time if settings.crouch_time else 0.0


def _set_height(context: TickContext, height: float, seconds: float) -> bool:
    state = context.state
    if abs(height - state.height) < LEAST_CHANGE:
        height = state.height
    state.standing_height = height
    MEMORY.update(state, resize_speed=abs(height - state.height) / seconds if seconds else 0.0)
    if not seconds and (height < state.height or not state.crouched):
        _resize(context, height, math.inf)
    return True


def _resize(context: TickContext, goal: float, most: float) -> None:
    state = context.state
    change = goal - state.height
    # The slack lets a run of equal steps end on the goal.
    height = goal if abs(change) <= most + 1e-9 else state.height + math.copysign(most, change)
    is_cramped = change > 0 and not _fits(context.capsule, state, height)
    if is_cramped != MEMORY.read(state).is_cramped:
        MEMORY.update(state, is_cramped=is_cramped)
    context.resize(_tallest(context.capsule, state, height) if is_cramped else height)


def _fits(capsule: Capsule, state: State, height: float) -> bool:
    return height <= state.height or capsule.resized(height).obstacle(state.position) is None


def _tallest(capsule: Capsule, state: State, too_tall: float) -> float:
    fitting = state.height
    if too_tall - fitting < LEAST_CHANGE or not _fits(capsule, state, fitting + LEAST_CHANGE):
        return fitting
    fitting, _ = bisect(lambda tall: _fits(capsule, state, tall), fitting, too_tall, BISECTIONS)
    # Leave the head clear, not just inside the overlap that is put up with.
    return max(state.height, fitting - LEAST_CHANGE / 10)


def fitted_height(crouch_height: float, radius: float, height: float) -> float:
    return min(max(crouch_height, 2 * radius), height)


def _fit_settings(settings: Settings, given: Collection[str]) -> Settings:
    fitted = fitted_height(settings.crouch_height, settings.radius, settings.height)
    if "crouch_height" not in given and fitted != settings.crouch_height:
        # Someone who only resizes the body should not be blamed for a value that they never set.
        settings = settings.replace(crouch_height=fitted)
    check_height(settings.crouch_height, settings.radius, "crouch_height")
    check_order(settings, "crouch_height", "height")
    return settings


def _attempts(gap: Gap) -> Iterator[Attempt]:
    """Under what moves. Crawls under what stands still are in the raster."""
    settings = gap.site.settings
    if gap.site.is_timed and settings.crouch_speed and gap.rise > -settings.crouch_height:
        yield from walks.attempts(gap, ("crouch",))


def _crawl(steering: Steering, _lane: Lane, _moves: tuple[str, ...]) -> Iterator[None]:
    steering.is_crouching = steering.settings.crouch_speed > 0
    yield


# fmt: off
PARTS = (
    # It is not the ability's switch: heights can still be set, and files that list their abilities
    # without this one still crouch.
    Setting("crouch", True, "Crouch",
            "Crouch when the button is held, and to climb into a low space"),
    Setting("crouch_height", 0.9, "Crouch Height",
            "Height when crouched, from twice the radius to the height", "m", 0.02, LONGEST),
    Setting("crouch_time", 0.15, "Crouch Time", "Time to crouch, or to stand up again", "s", 0, 10),
    Setting("crouch_speed", 1.5, "Crouch Speed", "Speed when crouched. At 0 a crouch stands still",
            "m/s", 0, TOP_SPEED),
    MEMORY,
    Button("crouch", ("C",), "Crouch, or drop from a ledge", "TRIA_DOWN"),
    Activity(CROUCHING, 2, "On the ground, crouched or with no room to stand"),
    EventType("crouch", "It starts to crouch", is_beat=False),
    EventType("stand", "It starts to stand up", is_beat=False),
    CallType("set_height", {"height": LONGEST, "seconds": 3600}, _set_height,
             check=lambda settings, height, _: check_height(height, settings.radius, "height"),
             fit=lambda settings, height, seconds: (max(height, 2 * settings.radius), seconds)),
    ClipType("crouch", "Crouched and still", stand_in="stand", loops=True, pose=standing_pose,
             spellings=[["crouch idle", "crouch", "idle crouch", "sneak idle"]]),
    ClipType("crouch_walk", "Crouched and walking", stand_in="walk", loops=True,
             spellings=[["crouch walk", "crouch", "crouch move", "sneak", "sneak walk"]]),
    Move("crouch", rank=1, color=(20, 140, 135), switch="crouch", reach=walks.reach,
         attempts=_attempts),
    Obstacle("crawlspace", "Lowest crawlspace", ("crouch",), Lanes.crawlspace, _crawl,
             lambda lanes: (1.1 * lanes.unit, lanes.settings.radius)),
)
# fmt: on

ABILITY = Ability(
    "crouch",
    "Crouch",
    PARTS,
    fit_settings=_fit_settings,
    before_move=_before_move,
    describe=_describe,
)
