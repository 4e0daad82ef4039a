"""What the tick does by itself: it walks, falls and respawns. Declared as any other move is."""

from collections.abc import Collection

from ..analysis.lanes import Lanes
from ..analysis.obstacles import Obstacle, walk_through
from ..animation.body import Body
from ..animation.sources.clip_types import ClipType
from ..animation.sources.flight import WIND_UP
from ..animation.sources.playing import Playing
from ..animation.sources.shapes import Shape, key_poses
from ..navigation import walks
from ..navigation.moves import Move
from ..simulation import time_scale
from ..simulation.ability import Ability, Activity, Button, EventType, Setting
from ..simulation.settings import INSTANT, LONGEST, TOP_SPEED, Settings, check_height
from ..simulation.state import JUMPING, STANDING, WALKING

POSES = key_poses(__file__)


def _check_body(settings: Settings, _given: Collection[str]) -> Settings:
    check_height(settings.height, settings.radius, "height")
    return settings


def standing_pose(_body: Body, playing: Playing) -> Shape:
    return POSES["stand"].at(playing.sample.time)


# fmt: off
BODY = Ability("body", "Body", fit_settings=_check_body, parts=(
    Setting("radius", 0.3, "Radius", "Half the width of the capsule", "m", 0.01, 10),
    Setting("height", 1.8, "Height", "Standing height, at least twice the radius",
            "m", 0.02, LONGEST),
    EventType("crush", "A moving `object` leaves it no room"),
    EventType("respawn", "It is put back. An `object` is the kill volume", is_support=True),
))

GROUND = Ability("walk", "Ground", parts=(
    Setting("walk_speed", 4.0, "Walk Speed", "Speed at full input", "m/s", 0, TOP_SPEED),
    Setting("sprint_speed", 7.0, "Sprint Speed", "Speed while sprint is held", "m/s", 0, TOP_SPEED),
    Setting("acceleration", 40.0, "Acceleration",
            "How fast the velocity follows the input", "m/s²", 0, INSTANT),
    Setting("braking", 0.0, "Braking",
            "How fast it stops with no input. At 0 it is the acceleration", "m/s²", 0, INSTANT),
    Setting("easing", 0.0, "Easing",
            "Over 0, the gap to the input's velocity dies away at this rate, in place of any "
            "acceleration or braking", "1/s", 0, 1000),
    Setting("instant_direction", False, "Instant Direction",
            "It goes the way of the input at once, and only its speed takes time"),
    Setting("turn_speed", 720.0, "Turn Speed", "How fast the character turns to face the input",
            "°/s", 0, INSTANT),
    Setting("max_slope", 50.0, "Max Slope", "The steepest ground that can be stood on", "°", 0, 89),
    Setting("step_height", 0.4, "Step Height", "The highest obstacle that is walked over",
            "m", 0, LONGEST),
    Setting("snap_distance", 0.5, "Snap Distance",
            "The deepest step down that is taken without falling", "m", 0, LONGEST),
    Button("sprint", ("LEFT_SHIFT", "RIGHT_SHIFT"), "Sprint", "FF"),
    Activity(STANDING, 0, "On the ground with no input"),
    Activity(WALKING, 1, "On the ground with an input"),
    ClipType("stand", "Standing still", loops=True, pose=standing_pose,
             spellings=[["idle", "stand idle", "stand", "breathing idle", "unarmed idle"]]),
    ClipType("land", "Standing, for 0.3 s after a landing", stand_in="stand", follow_through=0.3,
             pose=lambda _, playing: POSES["land"].at(playing.time).led_by(playing.lead),
             spellings=[["jump land", "land", "fall land", "fall to land", "jump end",
                         "hard land"]]),
    ClipType("walk", "Walking", stand_in="sprint", loops=True,
             spellings=[["walk", "standard walk"], ["jog", "run", "slow run", "standard run"]]),
    ClipType("sprint", "Walking with sprint held", stand_in="walk", loops=True,
             spellings=[["sprint", "fast run", "run", "standard run", "jog"]]),
    Move("walk", rank=0, color=(140, 200, 150), cost=4, reach=walks.reach, attempts=walks.attempts),
    Obstacle("step", "Highest step", (), Lanes.raised, walk_through,
             lambda lanes: (1e-3, lanes.settings.step_height + lanes.unit)),
    Obstacle("door", "Narrowest door", (), Lanes.door, walk_through,
             lambda lanes: (3 * lanes.settings.radius, lanes.settings.radius)),
    Obstacle("slope", "Steepest slope", (), Lanes.slope, walk_through,
             lambda lanes: (1.5, 90 - 1e-3), unit="°"),
))

AIR = Ability("fall", "Air", parts=(
    Setting("gravity", 20.0, "Gravity",
            "Downward acceleration. The scene's own gravity is not used", "m/s²", 0, INSTANT),
    Setting("fall_gravity_scale", 1.0, "Fall Gravity", "Multiplies gravity on the way down",
            "", 0, 100),
    Setting("terminal_speed", 50.0, "Terminal Speed", "The fastest fall", "m/s", 0, TOP_SPEED),
    Setting("air_control", 0.3, "Air Control",
            "How far the input bends a jump: 0 not at all, 1 freely"),
    Setting("air_acceleration", 0.0, "Air Acceleration",
            "Over 0, the input steers a jump at this rate, in place of Air Control",
            "m/s²", 0, INSTANT),
    Setting("air_braking", 0.0, "Air Braking",
            "With Air Acceleration, how fast it slows in the air with no input",
            "m/s²", 0, INSTANT),
    Setting("turn_in_air", False, "Turn in Air", "Turn to face the input in the air too"),
    Setting("impulse_drag", 0.5, "Push Drag", "How fast a wall jump's push dies away",
            "1/s", 0, 1000),
    Setting("coyote_time", 0.1, "Coyote Time",
            "How long after leaving the ground or a wall a jump works", "s", 0, 10),
    Activity(JUMPING, 3, "In the air, for any reason"),
    EventType("apex", "It stops rising", is_keyed=True, is_beat=False),
    EventType("land", "It lands, at a downward `speed` relative to the ground", is_keyed=True,
              is_support=True),
    EventType("head_bump", "A ceiling ends its rise", is_keyed=True, is_beat=False),
    EventType("boost", "A directed move goes higher or faster than the character can",
              at_start=True, is_beat=False),
    ClipType("jump", "Rising", stand_in="fall", is_take_off=True, anticipation=WIND_UP,
             spellings=[["jump start", "jump up", "jump", "run jump", "jump full short"]]),
    ClipType("fall", "Falling", stand_in="jump", loops=True,
             spellings=[["fall", "fall idle", "jump idle", "jump loop", "jump air", "air"]]),
))

SIMULATION = Ability("simulation", "Simulation", parts=(
    Setting("lock_axis", "none", "Lock Axis", "Travel along one axis only, as in a side-scroller",
            choices=("none", "x", "y")),
    Setting("tick_rate", 60, "Tick Rate",
            "Simulation steps a second, whatever the scene's frame rate", "Hz", 10, 480),
    time_scale.CALL,
    time_scale.MEMORY,
))
# fmt: on
