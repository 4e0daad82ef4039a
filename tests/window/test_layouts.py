"""Play with quad view, a second window and a second scene."""

import pytest
from pytest import approx

VIEWS = """[
    (view.view_matrix.copy().freeze(), view.view_perspective) for view in space.region_quadviews
]"""
SECOND_WINDOW = """
bpy.ops.wm.window_new_main()
other = bpy.context.window_manager.windows[1]
"""


def walk_a_metre(window):
    window.down("w")
    window.wait("session.controller.state.position[0] > 1")
    window.up("w")


def test_quad_view_follows_in_its_main_quarter_alone(window):
    window.do("bpy.ops.screen.region_quadview()")
    window.settle()
    window.do(f"before = {VIEWS}")
    window.play()
    walk_a_metre(window)
    assert window.get(f"[a == b for a, b in zip(before, {VIEWS})]") == [True, True, True, False]
    window.end("Return")
    window.pixels()
    assert window.get(f"before == {VIEWS}, len(api.takes(root))") == (True, 1)


def test_an_undo_from_another_window_ends_play_and_the_take_is_kept(window):
    window.do("bpy.ops.ed.undo_push(); root.location.y = 1; bpy.ops.ed.undo_push()")
    window.play()
    walk_a_metre(window)
    window.do("bpy.ops.ed.undo()")
    window.wait("session is None and not window.modal_operators")
    assert (
        window.get("api.takes(bpy.data.objects['Character'])[0].trace.states[-1].position[0]") > 1
    )


def test_play_leaves_another_window_s_scene_alone_and_shuts_out_its_operators(window):
    window.do(SECOND_WINDOW)
    window.do("""
        other.scene = bpy.data.scenes.new("Other")
        other.scene.frame_current = 40
        def can_add():
            with bpy.context.temp_override(window=other):
                return bpy.ops.traverse.add_character.poll()
    """)
    assert window.get("can_add()")
    window.do("bpy.ops.traverse.play('INVOKE_DEFAULT')")
    window.wait("scene.frame_current > 3")
    assert not window.get("can_add()")
    window.do("session.end()")
    window.wait("not window.modal_operators")
    window.do("bpy.ops.traverse.bake(); bpy.ops.traverse.add_gym('INVOKE_DEFAULT')")
    with pytest.raises(AssertionError, match="Wait for the work under way"):
        window.do("with bpy.context.temp_override(window=other): bpy.ops.traverse.add_character()")
    window.wait("not window.modal_operators")
    assert window.get("other.scene.frame_current, len(other.scene.objects)") == (40, 0)
    assert window.get("scene.frame_current, api.takes(root)[0].trace.frame") == approx((1, 1))
    window.do("with bpy.context.temp_override(window=other): bpy.ops.wm.window_close()")


def test_an_export_leaves_the_viewport_in_its_camera(window, tmp_path):
    window.do(f"""
        scenes.add_take(root, (0.2, (1, 0)))
        bpy.ops.traverse.bake_camera()
        space.region_3d.view_perspective = "CAMERA"
        bpy.ops.traverse.export(filepath={str(tmp_path / "shot.glb")!r}, with_camera=False)
    """)
    window.settle()
    looks = window.get("space.region_3d.view_perspective, space.camera.name")
    assert looks == ("CAMERA", "Take 1 Follow Camera")
