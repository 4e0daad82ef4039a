import math

import numpy as np
import pytest

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.simulation import registry
from bl_ext.user_default.traverse.addon.simulation.ability import Setting
from bl_ext.user_default.traverse.addon.simulation.commands import rounded_move
from bl_ext.user_default.traverse.addon.simulation.presets import PRESETS
from bl_ext.user_default.traverse.addon.simulation.settings import (
    Settings,
    with_values,
)
from support.levels import block, floor, stairs
from support.runs import DEFAULTS, EAST, IDLE, Run

PUBLIC_DEFAULTS = {
    "radius": 0.3, "height": 1.8, "crouch_height": 0.9, "crouch_time": 0.15, "walk_speed": 4,
    "sprint_speed": 7, "crouch_speed": 1.5, "acceleration": 40, "turn_speed": 720,
    "turn_in_air": False, "lock_axis": "none", "tick_rate": 60, "gravity": 20,
    "jump_speed": 7.5, "jump_cut": 1, "fall_gravity_scale": 1, "terminal_speed": 50,
    "air_control": 0.3, "impulse_drag": 0.5, "coyote_time": 0.1, "jump_buffer": 0.1,
    "max_slope": 50, "step_height": 0.4, "snap_distance": 0.5, "wall_jump": True,
    "wall_jump_speed": 8, "wall_jump_push": 5, "wall_slide": True, "wall_slide_speed": 3,
    "ledge_look_ahead": 1, "ledge_min": 0.5, "ledge_max": 2.5, "hand_reach": 2,
    "auto_grab": True, "climb_time": 0.6, "shimmy_speed": 1, "climb": True,
}  # fmt: skip


def test_the_public_names_and_defaults():
    assert DEFAULTS.to_dict().items() >= PUBLIC_DEFAULTS.items()


PRESET_CHANGES = {
    "Action": {},
    "Platformer": {"gravity": 9.81, "jump_speed": 10, "wall_jump_speed": 10, "wall_jump_push": 5},
    "Human": {
        "gravity": 9.81,
        "walk_speed": 1.4,
        "sprint_speed": 5,
        "jump_speed": math.sqrt(2 * 9.81 * 0.5),
        "acceleration": 4,
        "turn_speed": 270,
        "air_control": 0.1,
        "ledge_max": 2.5 - 0.9,
        "climb_time": 2,
        "shimmy_speed": 0.4,
        "ladder_speed": 0.6,
        "crouch_speed": 0.9,
        "wall_jump": False,
    },
    "Side-scroller": {
        "lock_axis": "x",
        "gravity": 37.5,
        "jump_speed": 17.8,
        "terminal_speed": 8.1,
        "walk_speed": 2.9,
        "air_control": 1,
        "acceleration": 100_000,
        "turn_speed": 100_000,
        "crouch_speed": 0,
        **dict.fromkeys(("wall_jump", "wall_slide", "auto_grab"), False),
        **dict.fromkeys(("coyote_time", "jump_buffer"), 0),
    },
}


@pytest.mark.parametrize("name", PRESET_CHANGES)
def test_the_presets(name):
    expected = DEFAULTS.to_dict() | PRESET_CHANGES[name]
    assert Settings(**PRESETS[name]).to_dict() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"jump_sped": 1}, 'unknown setting "jump_sped"; did you mean "jump_speed"'),
        ({"gravity": -1}, "gravity must be from 0 to 100,000, not -1"),
        ({"gravity": math.nan}, "gravity must be a finite number"),
        ({"gravity": "9"}, 'gravity must be a number, not "9"'),
        ({"gravity": True}, "gravity must be a number, not true"),
        ({"gravity": 10**400}, "not a huge number"),
        ({"tick_rate": 30.5}, "tick_rate must be a whole number"),
        ({"wall_jump": 1}, "wall_jump must be true or false"),
        ({"lock_axis": "z"}, "choose from none, x, y"),
        ({"height": 0.5}, "height .* at least twice the radius"),
        ({"crouch_height": 2}, "crouch_height .* must not be over height"),
        ({"ledge_min": 3}, "ledge_min .* must not be over ledge_max"),
    ],
)
def test_a_bad_setting_is_named(values, message):
    with pytest.raises(api.TraverseError, match=message):
        with_values(DEFAULTS, values)


def test_values_as_people_type_them():
    settings = with_values(
        DEFAULTS, {"tick_rate": 30.0, "lock_axis": "X", "radius": np.float32(0.5)}
    )
    assert (settings.tick_rate, settings.lock_axis, settings.crouch_height) == (30, "x", 1.0)


DECLARATIONS = registry.declared(Setting)
NUMBERS = [name for name in DECLARATIONS if type(getattr(DEFAULTS, name)) in (int, float)]
SIZES = ("radius", "height", "crouch_height", "ledge_min", "ledge_max")


@pytest.mark.parametrize("end", ["low", "high"])
@pytest.mark.parametrize("name", [name for name in NUMBERS if name not in SIZES])
def test_each_end_of_each_range_can_be_played(name, end):
    level = floor(30), stairs(1, 3, 0.3, 0.2, 9), block(4, 3.5)
    run = Run(*level, **{name: getattr(DECLARATIONS[name], end)})
    for hold in ((), ("jump",), ("sprint",), ("jump",), ("crouch",), ("climb",), ("jump", "climb")):
        run.go(0.3, EAST, *hold)
    run.go(0.5, IDLE).verify()


def test_rounding_a_move_twice_changes_nothing():
    for x, y in np.random.default_rng(3).normal(size=(2000, 2)).tolist():
        once = rounded_move(x, y)
        assert math.hypot(*once) <= 1
        assert rounded_move(*once) == once
