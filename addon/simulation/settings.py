"""Every setting, declared once. The panel, the file checks and the manual all come from here."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from ..core import checks
from ..core.errors import TraverseError

TOP_SPEED = 300.0
INSTANT = 100_000.0
"""The highest acceleration and turn speed: either is over within a tick."""
LONGEST = 100.0


@dataclass(frozen=True)
class Declaration:
    group: str
    label: str
    description: str
    unit: str = ""
    low: float = 0.0
    high: float = 1.0
    choices: tuple[str, ...] = ()


def _setting(default: Any, *declaration: Any, choices: tuple[str, ...] = ()) -> Any:
    metadata = {"declaration": dataclasses.replace(Declaration(*declaration), choices=choices)}
    return dataclasses.field(default=default, metadata=metadata)


# fmt: off
@dataclass(unsafe_hash=True, slots=True)
class Settings:
    radius: float = _setting(
        0.3, "Body", "Radius", "Half the width of the capsule", "m", 0.01, 10)
    height: float = _setting(
        1.8, "Body", "Height", "Standing height, at least twice the radius", "m", 0.02, LONGEST)
    crouch_height: float = _setting(
        0.9, "Body", "Crouch Height", "Height when crouched, from twice the radius to the height",
        "m", 0.02, LONGEST)
    crouch_time: float = _setting(
        0.15, "Body", "Crouch Time", "Time to crouch, or to stand up again", "s", 0, 10)

    walk_speed: float = _setting(
        4.0, "Ground", "Walk Speed", "Speed at full input", "m/s", 0, TOP_SPEED)
    sprint_speed: float = _setting(
        7.0, "Ground", "Sprint Speed", "Speed while sprint is held", "m/s", 0, TOP_SPEED)
    crouch_speed: float = _setting(
        1.5, "Ground", "Crouch Speed", "Speed when crouched. At 0 a crouch stands still",
        "m/s", 0, TOP_SPEED)
    acceleration: float = _setting(
        40.0, "Ground", "Acceleration", "How fast the speed follows the input, and brakes",
        "m/s²", 0, INSTANT)
    turn_speed: float = _setting(
        720.0, "Ground", "Turn Speed", "How fast the character turns to face the input",
        "°/s", 0, INSTANT)
    max_slope: float = _setting(
        50.0, "Ground", "Max Slope", "The steepest ground that can be stood on", "°", 0, 89)
    step_height: float = _setting(
        0.4, "Ground", "Step Height", "The highest obstacle that is walked over", "m", 0, LONGEST)
    snap_distance: float = _setting(
        0.5, "Ground", "Snap Distance", "The deepest step down that is taken without falling",
        "m", 0, LONGEST)

    jump_speed: float = _setting(
        7.5, "Jump", "Jump Speed", "Upward speed at take-off", "m/s", 0, TOP_SPEED)
    gravity: float = _setting(
        20.0, "Jump", "Gravity", "Downward acceleration. The scene's own gravity is not used",
        "m/s²", 0, INSTANT)
    jump_cut: float = _setting(
        1.0, "Jump", "Jump Cut",
        "The share of upward speed that is kept when jump is released. Under 1, a tap is a hop")
    fall_gravity_scale: float = _setting(
        1.0, "Jump", "Fall Gravity", "Multiplies gravity on the way down", "", 0, 100)
    terminal_speed: float = _setting(
        50.0, "Jump", "Terminal Speed", "The fastest fall", "m/s", 0, TOP_SPEED)
    air_control: float = _setting(
        0.3, "Jump", "Air Control", "How far the input bends a jump: 0 not at all, 1 freely")
    turn_in_air: bool = _setting(
        False, "Jump", "Turn in Air", "Turn to face the input in the air too")
    coyote_time: float = _setting(
        0.1, "Jump", "Coyote Time", "How long after leaving the ground or a wall a jump works",
        "s", 0, 10)
    jump_buffer: float = _setting(
        0.1, "Jump", "Jump Buffer", "How long before reaching the ground or a wall a press counts",
        "s", 0, 10)

    wall_jump: bool = _setting(
        True, "Walls", "Wall Jump", "Jump off a wall when jump is pressed in the air")
    wall_jump_speed: float = _setting(
        8.0, "Walls", "Wall Jump Speed", "Upward speed of a wall jump", "m/s", 0, TOP_SPEED)
    wall_jump_push: float = _setting(
        5.0, "Walls", "Wall Jump Push", "Speed away from the wall", "m/s", 0, TOP_SPEED)
    impulse_drag: float = _setting(
        0.5, "Walls", "Push Drag", "How fast a wall jump's push dies away", "1/s", 0, 1000)
    wall_slide: bool = _setting(
        True, "Walls", "Wall Slide", "Fall slowly while pressing into a wall")
    wall_slide_speed: float = _setting(
        3.0, "Walls", "Slide Speed", "The fastest fall in a wall slide", "m/s", 0, TOP_SPEED)

    auto_grab: bool = _setting(
        True, "Ledges", "Auto Grab", "Catch a ledge when falling past it, with no button")
    ledge_look_ahead: float = _setting(
        1.0, "Ledges", "Look Ahead", "How far from the capsule's axis a ledge is looked for",
        "m", 0, LONGEST)
    ledge_min: float = _setting(
        0.5, "Ledges", "Lowest Ledge",
        "The lowest ledge, above the capsule's centre. A lower one is mantled",
        "m", -LONGEST, LONGEST)
    ledge_max: float = _setting(
        2.5, "Ledges", "Highest Ledge", "The highest ledge, above the capsule's centre",
        "m", -LONGEST, LONGEST)
    hand_reach: float = _setting(
        2.0, "Ledges", "Hand Reach", "The height of the hands above the feet when hanging",
        "m", 0, LONGEST)
    climb_time: float = _setting(
        0.6, "Ledges", "Climb Time", "Time to climb up and over a ledge", "s", 0, 60)
    shimmy_speed: float = _setting(
        1.0, "Ledges", "Shimmy Speed", "Speed along a ledge when hanging", "m/s", 0, TOP_SPEED)

    lock_axis: str = _setting(
        "none", "Simulation", "Lock Axis", "Travel along one axis only, as in a side-scroller",
        choices=("none", "x", "y"))
    tick_rate: int = _setting(
        60, "Simulation", "Tick Rate", "Simulation steps a second, whatever the scene's frame rate",
        "Hz", 10, 480)
# fmt: on


DEFAULTS = Settings()
DECLARATIONS: dict[str, Declaration] = {
    field.name: field.metadata["declaration"] for field in dataclasses.fields(Settings)
}


def with_values(base: Settings, values: Any) -> Settings:
    """The settings with a user's values over them, checked one by one and together."""
    given = checks.mapping(values, "settings", DECLARATIONS, kind="setting")
    settings = dataclasses.replace(base, **{name: _checked(name, given[name]) for name in given})
    check_height(settings.height, settings.radius, "height")
    if "crouch_height" not in given:
        # Someone who only resizes the body should not be blamed for a value that they never set.
        fitted = min(max(settings.crouch_height, 2 * settings.radius), settings.height)
        settings = dataclasses.replace(settings, crouch_height=fitted)
    check_height(settings.crouch_height, settings.radius, "crouch_height")
    for lesser, greater in (("crouch_height", "height"), ("ledge_min", "ledge_max")):
        low, high = getattr(settings, lesser), getattr(settings, greater)
        if low > high:
            raise TraverseError(f"{lesser} ({low:g} m) must not be over {greater} ({high:g} m)")
    return settings


def check_height(height: float, radius: float, name: str) -> None:
    if height < 2 * radius:
        raise TraverseError(
            f"{name} ({height:g} m) must be at least twice the radius ({2 * radius:g} m)"
        )


def _checked(name: str, value: Any) -> Any:
    declaration, default = DECLARATIONS[name], getattr(DEFAULTS, name)
    if declaration.choices:
        return checks.choice(value, name, declaration.choices)
    if isinstance(default, bool):
        return checks.boolean(value, name)
    if isinstance(default, int):
        return checks.whole_number(value, name, int(declaration.low), int(declaration.high))
    return checks.number(value, name, declaration.low, declaration.high)
