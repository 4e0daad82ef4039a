"""Play in a real window with SDL's virtual pad."""

import math

import pytest
from pytest import approx

from tooling import wheels

pytestmark = pytest.mark.skipif(
    not wheels.this_platform(), reason="for which there is no SDL wheel"
)
STATE, LAST = "session.controller.state", "session.trace.commands[-1]"
PLUG_IN = """
from support.virtual_pad import VirtualPad
from bl_ext.user_default.traverse.addon.overlay.hud import key_hints
pad = VirtualPad()
"""


@pytest.fixture
def playing(window):
    """The pad is plugged in after play has begun."""
    window.play()
    window.do(PLUG_IN)
    window.wait("session.gamepad.is_in_use")
    yield window
    window.do("pad and pad.pull_out(); bpy.ops.traverse.reset_keys()")


def press(window, button, until):
    window.do(f"pad.set({button}=1)")
    window.wait(until)
    window.do(f"pad.set({button}={-1 if 'trigger' in button else 0})")
    window.settle()


def test_the_sticks_steer_and_look_and_the_buttons_act_and_bake(playing):
    window = playing
    window.do("pad.set(leftx=0.1, lefty=-0.1)")
    window.settle()
    assert window.get(f"{LAST}.wish_direction") == (0, 0)
    window.do("pad.set(leftx=0.3, lefty=-0.4)")
    length = (0.5 - 0.2) / (0.95 - 0.2)
    wish = window.wait(f"any({LAST}.wish_direction) and {LAST}.wish_direction")
    assert wish == approx((0.8 * length, -0.6 * length), abs=1e-3)
    press(window, "a", "'jump' in [event.type for event in session.trace.events]")
    press(window, "b", f"{STATE}.crouched")
    press(window, "righttrigger", f"'sprint' in {LAST}.buttons")
    press(window, "rightx", "session.camera.view.yaw < 80")
    press(window, "dpdown", "session.transport.speed == 0.5")
    press(window, "y", "session.camera.view.mode == 1")
    press(window, "dpup", "session.transport.is_paused")
    head = window.get("session.transport.head")
    press(window, "dpright", f"session.transport.head == {head + 1}")
    press(window, "leftshoulder", f"session.transport.head < {head}")
    press(window, "start", "session is None and not window.modal_operators")
    assert window.get("len(api.takes(root)), bool(root.animation_data.action)") == (1, True)


def test_the_prompts_are_of_what_was_used_last_and_a_pad_can_be_pulled_out(playing):
    window = playing
    assert ("A", "Jump") in window.get("key_hints(session)")
    window.tap("c")
    window.wait("('Space', 'Jump') in key_hints(session)")
    window.do("pad.set(lefty=-1, b=1)")
    window.wait(f"('A', 'Jump') in key_hints(session) and 'crouch' in {LAST}.buttons")
    window.do("pad.pull_out(); pad = None")
    window.wait(f"{LAST}[:2] == ((0, 0), set()) and ('Space', 'Jump') in key_hints(session)")
    window.end()


def test_it_is_ignored_while_another_window_has_the_focus(playing):
    window = playing
    window.do("pad.set(lefty=-1)")
    window.wait(f"any({LAST}.wish_direction)")
    window.give_focus_away()
    window.wait(f"not any({LAST}.wish_direction)")
    window.do("pad.set(back=1)")
    window.point_at(300, 200)
    ticks = window.get("len(session.trace.commands)")
    window.wait(f"len(session.trace.commands) > {ticks + 30}")
    assert not window.get(f"any({LAST}.wish_direction)")
    window.do("pad.set(back=0)")
    window.take_focus()
    assert math.hypot(*window.wait(f"any({LAST}.wish_direction) and {LAST}[0]")) == approx(1, 1e-3)
    press(window, "back", "session is None")


def test_a_button_can_be_rebound(playing):
    window = playing
    window.end()
    window.do("bpy.ops.traverse.bind_pad(action='jump', button='b')")
    window.play()
    press(window, "b", f"'jump' in {LAST}.buttons")
    press(window, "a", f"'crouch' in {LAST}.buttons")
    window.end()


def test_a_newer_release_s_buttons_are_neither_read_nor_changed(playing):
    window = playing
    window.end()
    window.do("""
        from bl_ext.user_default.traverse.addon.play import pad_bindings
        pad_bindings.bind("jump", "y")
        pad_bindings.preferences().pad_format += 1
        try:
            refusal = pad_bindings.bind("jump", "b")
        except api.TraverseError as error:
            refusal = str(error)
        jump = pad_bindings.current_buttons()["jump"]
        stored = pad_bindings.preferences().pad_buttons["jump"].button
        pad_bindings.reset()
    """)
    assert window.get("[jump, stored]") == ["a", "y"]
    assert "newer" in window.get("refusal")
