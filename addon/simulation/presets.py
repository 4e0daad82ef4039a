"""The built-in presets, by how they differ from the defaults."""

import math
from typing import Any

from .settings import INSTANT, TOP_SPEED

EARTH_GRAVITY = 9.81
_PLAIN = {
    "wall_jump": False,
    "wall_slide": False,
    "climb": False,
    "crouch": False,
    "coyote_time": 0.0,
    "jump_buffer": 0.0,
}
"""An engine's template has none of these."""

TEMPLATES = {
    "Godot": "Godot 4.6's CharacterBody3D script",
    "Unreal": "Unreal 5.6's Third Person template",
    "Unity": "Unity's Starter Assets third-person controller, for Unity 2020.3 LTS and later",
}
"""What each engine's preset copies. Files hold the presets' names, so those have no version."""

PRESETS: dict[str, dict[str, Any]] = {
    "Action": {},
    "Platformer": {"gravity": EARTH_GRAVITY, "jump_speed": 10.0, "wall_jump_speed": 10.0},
    "Human": {
        "gravity": EARTH_GRAVITY,
        "walk_speed": 1.4,
        "sprint_speed": 5.0,
        "acceleration": 4.0,  # In capture, a run starts at 4.2 and stops at 2.5 to 5.
        "turn_speed": 270.0,  # In capture, hips turn at 160 to 230, and at 600 in a pivot.
        "jump_speed": round(math.sqrt(2 * EARTH_GRAVITY * 0.5), 5),  # A jump of 0.5 m.
        "air_control": 0.1,  # A person has none. A little stands in for reaching with the legs.
        "ledge_max": 1.6,  # 2.5 m above the feet.
        "climb_time": 2.0,
        "shimmy_speed": 0.4,
        "ladder_speed": 0.6,  # Two rungs a second.
        "crouch_speed": 0.9,  # As in capture.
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
    "Parkour": {"air_jumps": 1, "dash": True, "slide": True, "vault": True, "wall_run": True},
    "Godot": {
        "radius": 0.5,
        "height": 2.0,
        "crouch_height": 1.0,
        "walk_speed": 5.0,
        "sprint_speed": 5.0,
        "acceleration": INSTANT,
        "max_slope": 45.0,
        "step_height": 0.0,
        "snap_distance": 0.1,
        "gravity": 9.8,
        "terminal_speed": TOP_SPEED,
        "jump_speed": 4.5,
        "air_control": 1.0,
        **_PLAIN,
    },
    "Unreal": {
        "radius": 0.42,
        "height": 1.92,
        "walk_speed": 5.0,
        "sprint_speed": 5.0,
        "acceleration": 20.48,
        "braking": 20.0,
        "turn_speed": 500.0,
        "max_slope": 44.765,
        "step_height": 0.45,
        "snap_distance": 0.45,
        "gravity": 9.8,
        "terminal_speed": 40.0,
        "jump_speed": 5.0,
        "air_acceleration": 7.3,  # Its own is 7.17, and twice that for a moment from rest.
        "air_braking": 15.0,
        "turn_in_air": True,
        **_PLAIN,
    },
    "Unity": {
        "radius": 0.28,
        "walk_speed": 2.0,
        "sprint_speed": 5.335,
        "easing": 12.0,  # Its 10 a second, applied before each move at 60 fps, lags as much.
        "instant_direction": True,
        "max_slope": 45.0,
        "step_height": 0.25,
        "snap_distance": 0.25,
        "gravity": 15.0,
        "jump_speed": 6.0,  # A jump of 1.2 m.
        "jump_cooldown": 0.5,
        "air_control": 1.0,
        "turn_in_air": True,
        **_PLAIN,
    },
}
