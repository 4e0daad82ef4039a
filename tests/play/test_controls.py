import pytest
from pytest import approx

from bl_ext.user_default.traverse.addon.play import bindings
from bl_ext.user_default.traverse.addon.play.controls import Controls
from bl_ext.user_default.traverse.addon.play.gamepad import RIM, past_dead_zone
from bl_ext.user_default.traverse.addon.play.lead_in import LeadIn
from bl_ext.user_default.traverse.addon.simulation.commands import Command


@pytest.fixture
def controls():
    return Controls(bindings.current_keys(), ["jump", "crouch", "sprint"])


def test_taps_between_two_ticks_each_count(controls):
    for _ in range(2):
        controls.key("SPACE", True)
        controls.key("SPACE", False)
    assert [controls.command(0, "none").buttons for _ in range(5)] == [
        {"jump"},
        set(),
        {"jump"},
        set(),
        set(),
    ]


@pytest.mark.parametrize(
    ("keys", "yaw", "move"),
    [
        (["W"], 0, (0, -1)),
        (["UP_ARROW"], 90, (1, 0)),
        (["D"], 180, (1, 0)),
        (["W", "A"], 180, (-(0.5**0.5), 0.5**0.5)),
    ],
)
def test_moves_are_relative_to_the_view(controls, keys, yaw, move):
    for key in keys:
        controls.key(key, True)
    assert controls.command(yaw, "none").wish_direction == approx(move, abs=1e-5)


def test_with_a_locked_axis_up_jumps_and_down_crouches(controls):
    for key in ("UP_ARROW", "DOWN_ARROW", "RIGHT_ARROW"):
        controls.key(key, True)
    assert controls.command(180, "x")[:2] == ((1, 0), {"jump", "crouch"})
    assert controls.command(270, "y").wish_direction == (0, 1)


def test_an_action_lasts_while_either_of_its_keys_is_down(controls):
    for key, is_down in (("LEFT_SHIFT", True), ("RIGHT_SHIFT", True), ("LEFT_SHIFT", False)):
        controls.key(key, is_down)
    assert [controls.command(0, "none").buttons for _ in range(3)] == [{"sprint"}] * 3


def test_scrolling_on_a_trackpad_acts_as_the_wheel(controls):
    slower = [action for _ in range(20) for action in controls.swipe(-5)]
    assert (slower, controls.swipe(60)) == (["slower"] * 2, ["faster"])


def test_a_button_that_the_character_lacks_is_not_pressed(controls):
    controls.key("E", True)
    assert controls.command(0, "none") == Command()


@pytest.mark.parametrize(("tilt", "length"), [(0.2, 0), (0.21, 0.01 / (RIM - 0.2)), (1.4, 1)])
def test_the_dead_zone_is_round_and_nothing_jumps_at_its_edge(tilt, length):
    assert past_dead_zone((0.6 * tilt, -0.8 * tilt), 0.2) == approx((0.6 * length, -0.8 * length))


def test_a_stick_gives_any_speed_along_a_locked_axis_and_keys_outrank_it(controls):
    controls.stick = 0.3, 0.9
    assert controls.command(180, "x")[:2] == (approx((0.3, 0)), set())
    controls.key("A", True)
    assert controls.command(180, "x").wish_direction == (-1, 0)


@pytest.mark.parametrize("key", ["RIGHTMOUSE", "F"])
def test_it_faces_the_view_while_the_key_is_held(controls, key):
    controls.key("S", True)
    controls.key(key, True)
    assert controls.command(90, "none") == Command((-1, 0), face=(1, 0))
    controls.key(key, False)
    assert controls.command(90, "none") == Command((-1, 0))


def test_facing_the_view_gives_way_to_a_button_that_has_its_key():
    controls = Controls(bindings.current_keys() | {"dash": ["F"]}, ["dash"])
    controls.key("F", True)
    assert controls.command(0, "none") == Command(buttons=frozenset({"dash"}))


@pytest.mark.parametrize(("length", "pace"), [(0.35, 0.35), (0.3, 1)])
def test_it_takes_up_a_pace_that_the_wheel_has(controls, length, pace):
    controls.take_up_pace(length)
    assert controls.pace == pace


def test_a_lead_in_lasts_a_moment_or_until_the_player_steers():
    running, own = Command((1, 0), frozenset({"sprint"})), Command((0, 1))
    lead_in, jump = LeadIn(running, 60), Command(buttons=frozenset({"jump"}))
    commands = [lead_in.command(tick, Command(), False) for tick in range(60)]
    assert (commands[:30], commands[-1]) == ([running] * 30, Command())
    assert lead_in.command(0, jump, False) == Command((1, 0), {"sprint", "jump"})
    assert lead_in.command(1, own, True) == own
    assert lead_in.command(2, Command(), False) == Command()
    assert lead_in.command(0, Command(), False) == running  # After a restart.
