"""The built-in presets."""

import math

from .settings import DEFAULTS, INSTANT, Settings

EARTH_GRAVITY = 9.81

PRESETS = {
    "Action": DEFAULTS,
    "Platformer": Settings(
        gravity=EARTH_GRAVITY, jump_speed=10.0, wall_jump_speed=10.0, wall_jump_push=5.0
    ),
    "Human": Settings(
        gravity=EARTH_GRAVITY,
        walk_speed=1.4,
        sprint_speed=5.0,
        jump_speed=round(math.sqrt(2 * EARTH_GRAVITY * 0.5), 5),  # A jump of 0.5 m.
        ledge_max=2.5 - DEFAULTS.height / 2,  # 2.5 m above the feet.
        wall_jump=False,
    ),
    "Side-scroller": Settings(
        lock_axis="x",
        gravity=37.5,
        jump_speed=17.8,
        terminal_speed=8.1,
        walk_speed=2.9,
        air_control=1.0,
        acceleration=INSTANT,
        turn_speed=INSTANT,
        crouch_speed=0.0,
        wall_jump=False,
        wall_slide=False,
        auto_grab=False,
        coyote_time=0.0,
        jump_buffer=0.0,
    ),
}
