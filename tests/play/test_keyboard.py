import pytest
from pytest import approx

from bl_ext.user_default.traverse.addon.play import bindings
from bl_ext.user_default.traverse.addon.play.keyboard import Keyboard


@pytest.fixture
def keyboard():
    return Keyboard(bindings.current_keys(), ["jump", "crouch", "sprint"])


def test_taps_between_two_ticks_each_count(keyboard):
    for _ in range(2):
        keyboard.key("SPACE", True)
        keyboard.key("SPACE", False)
    assert [keyboard.command(0, "none").buttons for _ in range(5)] == [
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
def test_moves_are_relative_to_the_view(keyboard, keys, yaw, move):
    for key in keys:
        keyboard.key(key, True)
    assert keyboard.command(yaw, "none").wish_direction == approx(move, abs=1e-5)


def test_with_a_locked_axis_up_jumps_and_down_crouches(keyboard):
    for key in ("UP_ARROW", "DOWN_ARROW", "RIGHT_ARROW"):
        keyboard.key(key, True)
    assert keyboard.command(180, "x")[:2] == ((1, 0), {"jump", "crouch"})
    assert keyboard.command(270, "y").wish_direction == (0, 1)


def test_an_action_lasts_while_either_of_its_keys_is_down(keyboard):
    for key, is_down in (("LEFT_SHIFT", True), ("RIGHT_SHIFT", True), ("LEFT_SHIFT", False)):
        keyboard.key(key, is_down)
    assert [keyboard.command(0, "none").buttons for _ in range(3)] == [{"sprint"}] * 3


def test_scrolling_on_a_trackpad_acts_as_the_wheel(keyboard):
    slower = [action for _ in range(20) for action in keyboard.swipe(-5)]
    assert (slower, keyboard.swipe(60)) == (["slower"] * 2, ["faster"])


def test_a_button_that_the_character_lacks_is_not_pressed(keyboard):
    keyboard.key("E", True)
    assert keyboard.command(0, "none") == ((0, 0), set(), ())
