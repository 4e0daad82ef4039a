"""The built-in presets, by how they differ from the defaults."""

import math
from typing import Any

from .settings import INSTANT

EARTH_GRAVITY = 9.81

PRESETS: dict[str, dict[str, Any]] = {
    "Action": {},
    "Platformer": {"gravity": EARTH_GRAVITY, "jump_speed": 10.0, "wall_jump_speed": 10.0},
    "Human": {
        "gravity": EARTH_GRAVITY,
        "walk_speed": 1.4,
        "sprint_speed": 5.0,
        "jump_speed": round(math.sqrt(2 * EARTH_GRAVITY * 0.5), 5),  # A jump of 0.5 m.
        "ledge_max": 1.6,  # 2.5 m above the feet.
        "wall_jump": False,
    },
    "Side-scroller": {
        "lock_axis": "x",
        "gravity": 37.5,
        "jump_speed": 17.8,
        "terminal_speed": 8.1,
        "walk_speed": 2.9,
        "air_control": 1.0,
        "acceleration": INSTANT,
        "turn_speed": INSTANT,
        "crouch_speed": 0.0,
        "wall_jump": False,
        "wall_slide": False,
        "auto_grab": False,
        "coyote_time": 0.0,
        "jump_buffer": 0.0,
    },
}
