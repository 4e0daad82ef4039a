"""Go on from a take or from hand keys, and face the view, with real keys in a real window."""

import numpy as np
from pytest import approx

STATE = "session.controller.state"


def speeds_of(window, trace):
    return np.hypot(*np.array(window.get(f"[s.velocity[:2] for s in {trace}.states]")).T)


def test_continue_joins_a_take_that_is_not_baked_and_enter_bakes_both(window):
    window.do("""
        first = scenes.add_take(root, (1.05, (0, 1)))
        scene.frame_set(7)
        bpy.ops.ed.undo_push(message="Stage")
    """)
    window.point_at(260, 300)
    window.do("""
        bpy.ops.traverse.play('INVOKE_DEFAULT', from_end=True)
        Session.current.transport.toggle_pause()  # A slow display must not outlast the lead-in.
    """)
    window.tap("period")
    window.wait("len(session.trace.commands) == 1")
    window.down("w")
    window.tap("p")
    window.wait("session.trace.duration > 1")
    window.end("Return")
    assert window.get("scene.frame_current") == 7
    assert speeds_of(window, "api.takes(root)[1].trace") == approx(4, abs=1e-3)
    path = np.array(window.get("scenes.world_path(root, range(12, 48)).tolist()"))
    assert np.diff(path, axis=0) == approx(np.tile((0, 4 / 24, 0), (35, 1)), abs=0.01)
    window.tap("ctrl+z")
    window.wait("not bpy.data.actions and len(api.takes(bpy.data.objects['Character'])) == 2")


def test_play_goes_on_as_hand_keys_move_and_the_right_button_faces_the_view(window):
    window.do("""
        scenes.key_linear(root, "location", {1: (0, 0, 0), 25: (0, 3, 0)})
        scene.frame_set(25)
    """)
    window.play()
    window.wait(f"session.trace.duration > 1 and not any({STATE}.velocity)")
    assert speeds_of(window, "session.trace")[:30] == approx(3, abs=1e-3)
    window.xdotool("mousedown", 3)
    window.down("s")
    window.wait(f"{STATE}.velocity[1] < -3.9")
    assert window.get(f"{STATE}.heading") % 360 == approx(180)
    window.xdotool("mouseup", 3)
    window.wait(f"abs(({STATE}.heading + 180) % 360 - 180) < 1")
    window.end()
    [frames] = window.get("[(r.first_frame, r.last_frame) for r in api.takes(root)[0].item.faces]")
    faces = window.get("[any(each.face) for each in api.takes(root)[0].trace.commands]")
    assert frames == approx(25 + np.flatnonzero(faces)[[0, -1]] * 24 / 60, abs=0.5)
