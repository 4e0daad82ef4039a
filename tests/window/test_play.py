"""Play with real keys in a real window."""

import bpy
import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.navigation.surfaces import CELL

STATE = "session.controller.state"
VIEW = """(
    space.region_3d.view_location[:], space.region_3d.view_rotation[:],
    space.region_3d.view_distance, space.region_3d.view_perspective, space.clip_start,
    space.lens,
)"""
EYE = "space.region_3d.view_matrix.inverted().translation[:]"


def test_keys_crouch_jump_wall_jump_and_climb_and_the_take_replays(window, tmp_path):
    window.do("""
        scenes.add_mesh("Ledge", levels.block(4, 3.2, depth=60))
        # Floaty and with no grab, so that a slow display leaves time for the second press.
        settings = root.traverse.settings
        settings.gravity, settings.jump_speed, settings.auto_grab = 0.5, 1, False
        settings.wall_jump_speed, settings.wall_jump_push, settings.fall_gravity_scale = 0.3, 2, 2
        scene.render.fps = 60
    """)
    window.play()
    window.down("c")
    window.wait(f"{STATE}.height == 0.9")
    window.up("c")
    window.down("w")
    window.wait(f"{STATE}.on_wall and {STATE}.height == 1.8")
    window.tap("space")
    window.wait_for("jump")
    window.tap("space")
    window.wait_for("wall_jump")
    window.wait(f"{STATE}.on_wall and {STATE}.grounded")
    window.tap("e")
    window.wait_for("climb_end")
    window.up("w")
    window.end("Return")

    trace = window.get("api.takes(root)[0].trace.to_dict()")
    wanted = ["crouch", "stand", "jump", "wall_jump", "land", "climb", "climb_end"]
    ticks = {event["type"]: event["tick"] for event in trace["events"] if event["type"] in wanted}
    assert list(ticks) == wanted
    markers = window.get("scene.timeline_markers.keys()")
    assert [name for name in markers if name in wanted] == wanted
    frames = f"range(1, {len(trace['ticks']) + 1})"
    read = "lambda: (*root.location, root['flags'], root['state'], root.children[0].scale.z)"
    baked = np.array(window.get(f"scenes.on_frames({frames}, {read}).tolist()"))
    assert baked[:, :3] == approx(np.array([t["position"] for t in trace["ticks"]]), abs=0.005)
    assert list(baked[:, 3]) == [tick["flags"] for tick in trace["ticks"]]
    assert baked[ticks["stand"] - 1, 4:] == approx((2, 0.5), abs=0.005)
    assert baked[ticks["jump"], 4] == 3
    assert baked[ticks["wall_jump"] + 10, 0] < 3.7 - 0.05
    assert (baked[ticks["climb"] + 1, 4], baked[-1, 2]) == approx((5, 3.2), abs=0.005)

    path = str(tmp_path / "played.blend")
    window.do(f"bpy.ops.wm.save_as_mainfile(filepath={path!r})")
    bpy.ops.wm.open_mainfile(filepath=path)
    [take] = api.takes(bpy.data.objects["Character"])
    assert api.simulate(take.to_route()).to_dict() == trace
    assert take.recording.views.shape == (len(trace["ticks"]), 4)


def test_escape_puts_everything_back_and_keeps_the_take(window):
    window.do("""
        scenes.key_linear(root, "location", {1: (0, 0, 0), 21: (0, 2, 0)})
        scene.frame_set(11)
        root.location.x = 3
    """)
    before = window.get("scenes.snapshot()"), window.get(VIEW)
    window.play()
    window.down("w", "c")
    window.wait("root.matrix_world.translation.x > 4 and scene.frame_current > 11")
    assert window.get("root.children[0].scale.z") == approx(0.5)
    window.end("Escape")
    assert (window.get("scenes.snapshot()"), window.get(VIEW)) == before
    start = window.get("(api.takes(root)[0].trace.frame, *api.takes(root)[0].trace.start.position)")
    assert start == approx((11, 3, 1, 0))


@pytest.mark.parametrize("mode", ["OBJECT", "EDIT"])
def test_the_take_and_the_bake_are_separate_undo_steps(window, mode):
    window.do(f"""
        bpy.context.view_layer.objects.active = bpy.data.objects["Floor"]
        bpy.ops.object.mode_set(mode={mode!r})
        bpy.ops.ed.undo_push(message="Stage")
    """)
    window.play()
    window.end("Return")
    counts = "(len(api.takes(bpy.data.objects['Character'])), len(bpy.data.actions))"
    assert window.get(counts) == (1, 1)
    for expected in ((1, 0), (0, 0)):
        window.tap("ctrl+z")
        window.wait(f"{counts} == {expected}")


def test_play_under_a_low_roof_starts_crouched_and_climb_works_on_the_spot(window):
    window.do('scenes.add_mesh("Roof", levels.box(-3, 3, -3, 3, 1.2, 3.4))')
    window.play()
    assert window.get(f"{STATE}.position[2], {STATE}.height") == approx((0, 0.9), abs=1e-3)
    window.end()
    window.do("root.location.x = -3.5")
    window.play()
    window.tap("e")
    window.wait_for("climb_end")
    window.end()
    assert window.get(
        "all(api.simulate(t.to_route()).states == t.trace.states for t in api.takes(root))"
    )


def test_the_mouse_steers_and_the_wheel_sets_the_pace(window):
    window.play()
    window.xdotool("mousemove_relative", 100, 0)
    window.xdotool("click", "--repeat", 4, "--delay", 20, 5)
    window.wait("session.controls.pace == 0.35 and session.camera.view.yaw < 90")
    window.down("w")
    window.wait(f"abs(sum(v * v for v in {STATE}.velocity) - 1.4**2) < 1e-4")
    x, y, _ = window.get(f"{STATE}.velocity")
    assert np.degrees(np.arctan2(y, x)) == approx(-100 * 0.15, abs=0.5)
    window.end()


def test_the_mouse_looks_all_the_way_round_with_continuous_grab_off(window):
    inputs = "bpy.context.preferences.inputs"
    window.do(f"{inputs}.use_mouse_continuous = False")
    window.play()
    for _ in range(15):
        window.xdotool("mousemove_relative", 100, 0)
        window.settle()
    assert window.get("session.camera.view.yaw") < 90 - 0.15 * window.size[0] * 1.5
    window.end()
    assert not window.get(f"{inputs}.use_mouse_continuous")
    window.do(f"{inputs}.use_mouse_continuous = True")


def test_play_starts_from_the_object_menu(window):
    window.point_at(260, 300)
    window.do("bpy.ops.wm.call_menu(name='TRAVERSE_MT_object')")
    window.settle()
    window.tap("p")
    window.wait("session is not None and session.trace.commands != []")
    window.end()


def test_the_views_take_turns_and_never_move_the_camera(window):
    window.do("""
        scenes.add_mesh("Wall", levels.box(-3, -2, -9, 9, 0, 9))
        camera = scenes.add_object("Camera", bpy.data.cameras.new("Camera"), location=(0, -9, 2))
        scene.camera, space.lock_camera = camera, True
        scenes.add_mesh("Screen", levels.box(-9, 9, -1, -0.3, 0, 9))
        own = root.traverse.play_camera
        own.distance, own.height, own.lens = 10, 4, 35
    """)
    window.play()
    window.settle()
    assert -2 < window.get(EYE)[0] < -1.5
    window.tap("v")
    window.wait(f"abs({EYE}[0]) < 0.01 and root.children[0].hide_get()")
    assert window.get(EYE) == approx((0, 0, 1.5), abs=0.01)
    window.tap("v")
    window.wait(f"abs({EYE}[1]) > 9 and not root.children[0].hide_get()")
    # The screen touches the capsule, so the view levels out and is cut between the two.
    window.wait(f"abs({EYE}[2] - 1.5) < 0.01")
    assert window.get(f"{EYE}[1], space.clip_start") == approx((-10, 10 - 0.3), abs=0.01)
    red, _, blue = window.pixels()[window.pixel_of((0.12, 0, 1.1))[::-1]].astype(int)
    assert red > blue + 20, "the capsule is orange, and the level is grey"
    # Half of the picture's width is half of the sensor over the lens.
    assert window.get("space.region_3d.window_matrix[0][0]") == approx(35 / 18)
    window.tap("v")
    window.wait("space.region_3d.view_perspective == 'CAMERA'")
    assert window.get("space.clip_start") < 0.02
    window.tap("v")
    window.wait("space.region_3d.view_perspective == 'PERSP'")
    window.end()
    assert window.get("camera.location[:], camera.rotation_euler[:]") == ((0, -9, 2), (0, 0, 0))


def test_a_key_can_be_rebound(window):
    window.do("""
        from bl_ext.user_default.traverse.addon.play import bindings
        bindings.user_items()["jump"][0].type = "J"
    """)
    window.play()
    window.tap("space")
    window.settle()
    assert window.get("len(session.trace.events)") == 0
    window.tap("j")
    window.wait_for("jump")
    window.end()
    window.do("bpy.ops.traverse.reset_keys()")
    assert window.get('bindings.current_keys()["jump"]') == ["SPACE"]


def test_losing_focus_releases_held_keys(window):
    window.play()
    blender_id = window.xdotool("search", "--name", "Blender").split()[-1]
    window.xdotool("windowfocus", blender_id)
    window.down("w")
    window.wait(f"{STATE}.activity == 'WALKING'")
    window.give_focus_away()
    window.wait(f"{STATE}.activity == 'STANDING'")
    window.up("w")
    window.xdotool("windowfocus", blender_id)
    window.end()


def count_timer_events(window):
    """Any timer in the window wakes a modal operator, so one that only listens can find it."""
    window.do("""
        class Listener(bpy.types.Operator):
            bl_idname, bl_label, heard, done = "test.listen", "Listen", 0, False
            def execute(self, context):
                context.window_manager.modal_handler_add(self)
                return {"RUNNING_MODAL"}
            def modal(self, context, event):
                Listener.heard += event.type == "TIMER"
                return {"FINISHED" if Listener.done else "PASS_THROUGH"}
        bpy.utils.register_class(Listener)
        bpy.ops.test.listen()
    """)
    window.settle()
    heard = window.get("Listener.heard")
    window.do("Listener.done = True")
    window.point_at(200, 300)
    window.do("bpy.utils.unregister_class(Listener)")
    return heard


EXTENSION = "module='bl_ext.user_default.traverse'"
INTERRUPTIONS = {
    "error": ("session.controller.tick = lambda command: 1 / 0", False),
    "file load": ("bpy.ops.wm.revert_mainfile()", True),
    "deletion": ("bpy.data.objects.remove(root)", True),
    "disabling": (f"bpy.ops.preferences.addon_disable({EXTENSION})", False),
}


@pytest.mark.parametrize("name", INTERRUPTIONS)
def test_an_interruption_leaves_nothing_running_and_loses_nothing(window, tmp_path, name):
    source, needs_recovery = INTERRUPTIONS[name]
    window.do(f"bpy.ops.wm.save_as_mainfile(filepath={str(tmp_path / 'level.blend')!r})")
    view = window.get(VIEW)
    window.play()
    assert window.is_pointer_grabbed()
    window.do(f"played = session.trace\n{source}")
    window.wait("session is None and not window.modal_operators")
    window.settle()
    assert not window.is_pointer_grabbed()
    assert count_timer_events(window) == 0
    assert window.get(VIEW) == view
    assert ("Traceback" in window.new_output()) == (name == "error")

    if name == "disabling":
        assert window.get("dir(bpy.ops.traverse)") == []
        window.do(f"bpy.ops.preferences.addon_enable({EXTENSION})")
    if name == "deletion":
        window.do("bpy.data.objects.remove(bpy.data.objects['Character Capsule'])")
        window.do("bpy.ops.traverse.add_character()")
    if needs_recovery:
        window.do("bpy.ops.traverse.recover_play()")
    assert not window.get("bpy.ops.traverse.recover_play.poll()")
    kept = "[take.trace.states for take in api.takes(bpy.data.objects['Character'])]"
    assert window.get(f"[[s.position for s in t] for t in {kept}]") == window.get(
        "[[s.position for s in played.states]]"
    )
    window.play()
    window.end()


def test_quitting_during_play_is_clean(window):
    window.play()
    window.do(
        "bpy.app.timers.register(lambda: bpy.ops.wm.quit_blender() and None, first_interval=0.5)"
    )
    assert window.blender.wait(60) == 0


def test_the_rig_moves_during_play_and_is_put_back(window):
    window.do("""
        rig = api.add_mannequin(root)
        tall = rig.pose.bones["head"].head.z
        def stride():
            left, right = (rig.pose.bones[name].head.y for name in ("foot.L", "foot.R"))
            return abs(left - right)
    """)
    standing = window.get("stride()")
    window.play()
    window.down("w")
    window.wait("stride() > 0.5")
    window.down("c")
    window.wait("rig.pose.bones['head'].head.z < 0.8 * tall and rig.scale.z == rig.scale.x")
    assert not window.get("space.overlay.show_bones")
    window.end()
    assert window.get("space.overlay.show_bones")
    assert window.get("stride()") == approx(standing, abs=1e-5)


def test_one_button_adds_a_character_where_the_level_is_and_plays(window):
    window.do("""
        bpy.data.batch_remove(list(bpy.data.objects))
        scenes.add_mesh("Island", levels.box(490, 510, -10, 10, 0, 3))
    """)
    window.point_at(260, 300)
    window.do("bpy.ops.traverse.add_and_play('INVOKE_DEFAULT')")
    window.wait("session.trace.commands != []")
    assert window.is_pointer_grabbed()
    window.end("Return")
    root = "bpy.data.objects['Character']"
    assert window.get(f"{root}.location[:]") == approx((500, 0, 3), abs=CELL * 0.3 / 2 + 1e-3)
    assert window.get("space.region_3d.view_location.x") > 480
    assert window.get(f"{root}.animation_data.action.name") == "Character Take 1"


def test_play_from_inside_a_block_says_so(window):
    window.do('scenes.add_mesh("Pillar", levels.box(-1, 1, -1, 1, -1, 9))')
    window.play()
    window.do("session.transport.restart(); note = session.note")
    assert window.get("note").startswith('The character is inside "Pillar"')
    window.end()


def test_the_follow_view_levels_out_in_a_crawlspace_and_tilts_back_outside(window):
    window.do("scenes.add_mesh('Roof', levels.box(-9, 1, -9, 9, 1, 1.2))")
    window.play()
    # At its usual 15 degrees it could be under 1 m back.
    window.wait("session.camera.view.distance > 0.9 * 1.5 * 1.8 and len(session.trace.states) > 60")
    assert window.get(EYE)[2] < 1
    window.tap("r")
    window.down("w")
    window.wait(f"{STATE}.position[0] > 6 and session.camera.view.pitch < -14")
    window.end()


def test_play_can_be_given_a_shortcut(window):
    window.do("""
        from bl_ext.user_default.traverse.addon.play import bindings
        bindings.shortcuts()[0].type = "J"
    """)
    window.point_at(300, 300)
    window.tap("j")
    window.wait("session is not None")
    window.end()
    window.do("bindings.shortcuts()[0].type = 'NONE'")
