"""Each of an animator's notes, given with a real mouse. Each test counts its actions."""

import math

import numpy as np
import pytest
from pytest import approx

STAGE = """
import math, mathutils
from bl_ext.user_default.traverse.addon.overlay.handles import Pointer
from bl_ext.user_default.traverse.addon.scene.bake import actions
from support import takes
def take():
    root = bpy.data.objects["Character"]
    return api.takes(root)[root.traverse.active_take]
space.show_gizmo, space.show_gizmo_navigate, space.show_region_toolbar = True, False, False
scene.traverse.show_flags = scene.traverse.show_state = False
view = space.region_3d
view.view_location, view.view_distance = (7, 0, 0.5), 13
view.view_rotation = mathutils.Euler((math.radians(55), 0, 0)).to_quaternion()
scenes.add_mesh("Block", levels.block(12, 3.1, depth=9, width=3))
east = (1, 0)
hop = (1.2, east), (0.1, east, "jump")
api.bake(root, scenes.add_take(root, *hop, (0.35, east), *hop, (2.5, east)))
bpy.ops.ed.undo_push()
"""
MOVES = "start jump land jump grab climb climb_end end"


@pytest.fixture
def beats(window):
    window.do(STAGE)
    window.settle()
    assert window.get("takes.kinds(take())") == MOVES
    return beats_in(window)


def beats_in(window):
    return window.get("[(each.position, each.frame) for each in take().beats]")


def reds(window):
    pixels = window.pixels().astype(int)[60:450, :600]
    red, green, blue = pixels.transpose(2, 0, 1)
    return int(((red > 240) & (abs(green - blue) < 25) & (green < 190)).sum())


def test_land_on_this_mark_at_this_frame_and_undo_it(window, beats):
    """Drag, and type the frame."""
    place, frame = beats[2]
    mark = np.add(place, (0.6, -0.8, 0))
    window.drag(window.pixel_of(place), window.pixel_of(mark))
    window.do(f"mark = {mark.tolist()}")
    window.wait("any(math.dist(each.position, mark) < 0.1 for each in Pointer.preview.beats)")
    assert window.get("len(api.takes(root))") == 1
    window.tap("5", "3")
    window.let_go()
    now = beats_in(window)
    assert now[2] == (approx(mark, abs=0.06), approx(53, abs=0.5))
    assert [each[0] for each in now[5:]] == [approx(each[0], abs=0.05) for each in beats[5:]]
    baked = "scenes.world_path(take().character, [{}])[0].tolist()"
    assert window.get(baked.format(now[2][1])) == approx(now[2][0], abs=0.01)
    window.tap("ctrl+z")
    window.wait("take().name == 'Take 1' and len(api.takes(take().character)) == 1")
    assert window.get(baked.format(frame)) == approx(place, abs=0.01)


def test_higher_with_the_same_landing_then_along_the_ledge(window, beats):
    """One drag each."""
    apex = np.add(beats[1][0], beats[2][0]) / 2 + (0, 0, 7.5**2 / 40)
    window.drag(window.pixel_of(apex), window.pixel_of(apex + (0, 0, 1)))
    window.let_go()
    assert window.get("take().beats[1].height, take().beats[1].is_boosted") == (
        approx(2.4, abs=0.1),
        True,
    )
    assert beats_in(window)[2][0] == approx(beats[2][0], abs=0.05)

    grab = beats_in(window)[4][0]
    window.drag(window.pixel_of(grab), window.pixel_of(np.add(grab, (0, -0.9, 0))))
    window.let_go()
    assert window.get("take().beats[6].position[1]") == approx(-0.9, abs=0.15)
    assert window.get("takes.kinds(take()), len(api.takes(root))") == (MOVES, 2)


def test_a_metre_to_the_left_then_hold_half_a_second(window, beats):
    """One drag each."""
    window.drag(window.pixel_of((2.4, 0, 0)), window.pixel_of((2.4, 1, 0)))
    window.let_go()
    path = np.array(window.get("[state.position for state in take().trace.states]"))
    assert path[path[:, 1].argmax()] == approx((2.4, 1, 0), abs=0.15)
    assert beats_in(window) == [(approx(p, abs=0.05), approx(f, abs=0.5)) for p, f in beats]

    x, y = window.pixel_of((9.2, 0, 0))
    window.down("ctrl")
    window.drag((x, y), (x + 12 * 6, y))
    window.up("ctrl")
    window.let_go()
    assert window.get("takes.kinds(take())") == MOVES.replace("land", "land stop")
    assert beats_in(window)[4:] == [
        (approx(p, abs=0.05), approx(f + 12, abs=0.5)) for p, f in beats[3:]
    ]


def test_a_frame_is_dragged_and_esc_and_a_miss_change_nothing(window, beats):
    start, plain = window.pixel_of(beats[2][0]), reds(window)
    window.drag(start, window.pixel_of(np.add(beats[2][0], (0, 1, 0))))
    window.wait("Pointer.preview.beats")
    window.tap("Escape")
    window.let_go()
    assert (beats_in(window), window.get("Pointer.preview")) == (beats, None)

    window.drag(start, window.pixel_of((11, 0, 0)))
    short = 11 - beats[1][0][0] - 7 * 46 / 60
    assert float(
        window.wait("Pointer.preview.shortfall and Pointer.preview.words").split()[0]
    ) == approx(short, abs=0.15)
    window.let_go()
    assert reds(window) > plain + 50
    assert (beats_in(window), window.get("len(api.takes(root))")) == (beats, 1)

    window.tap("Escape")
    window.click(*start)
    window.drag((start[0], start[1] - 25), (start[0] + 4 * 6, start[1] - 25))
    window.let_go()
    assert beats_in(window)[2] == (
        approx(beats[2][0], abs=0.05),
        approx(round(beats[2][1]) + 4, abs=0.5),
    )


def test_marks_are_clicked_and_a_dragged_platform_drags_the_jump(window, beats):
    window.do("""
        bpy.data.batch_remove([bpy.data.objects[name] for name in ("Floor", "Block")])
        scenes.add_mesh("Near", levels.box(-1, 5, -2, 2, -1, 0))
        far = scenes.add_mesh("Far", levels.box(7, 12, -1, 1, -1, 0))
        from bl_ext.user_default.traverse.addon.live import previews
        def landing():
            trace = (preview := previews.preview_of(scene, take())) and preview.trace
            landed = trace and next(each for each in trace.events if each.type == "land")
            return trace and trace.states[landed.tick].position
    """)
    window.point_at(300, 300)
    window.do("bpy.ops.traverse.click_marks('INVOKE_DEFAULT')")
    window.click(*window.pixel_of((3, 1, 0)))
    window.click(*window.pixel_of((10, 0, 0)))
    window.tap("8", "0", "Return")
    window.wait("len(api.takes(root)) == 2 and not window.modal_operators")
    assert window.get("takes.kinds(take())") == "start jump land stop end"
    assert beats_in(window)[3] == (approx((10, 0, 0), abs=0.08), approx(80, abs=0.5))

    window.do("""
        root.select_set(False)
        far.select_set(True)
        bpy.context.view_layer.objects.active = far
        scene.traverse.live_update = True
    """)
    before = window.wait("landing()")
    window.tap("g", "y", "2", "minus")
    window.wait(f"math.dist(landing(), {np.add(before, (0, -2, 0)).tolist()}) < 0.05")
    assert window.get("len(window.modal_operators)") == 1
    window.tap("Escape")
    assert math.dist(beats_in(window)[2][0], before) == 0


def test_a_jump_that_misses_is_landed_by_dragging_the_end_of_the_take(window, beats):
    window.do("scenes.add_take(root, (1.2, east), (0.6, east, 'jump'))")
    window.settle()
    end = beats_in(window)[-1][0]
    window.drag(window.pixel_of(end), window.pixel_of(mark := (7.6, -0.8, 0)))
    window.wait("Pointer.preview and not Pointer.preview.shortfall")
    window.let_go()
    assert beats_in(window)[-1][0] == approx(mark, abs=0.1)


def test_a_triangle_that_the_next_disc_would_cover_is_over_it_and_can_be_dragged(window, beats):
    """From far off, the top of the second jump is behind its grab."""
    window.do("view.view_distance = 60")
    window.settle()
    grab, before = window.pixel_of(beats[4][0]), window.get("take().beats[3].height")
    window.drag((grab[0], grab[1] - 18), (grab[0], grab[1] - 24))
    window.let_go()
    assert window.get("take().beats[3].height") > before + 0.15


def test_a_climb_is_given_a_length_by_a_drag_or_a_number_and_each_is_undone(window, beats):
    """One drag each. The diamond is beside the disc of the top of the climb."""
    x, y = window.pixel_of(beats[6][0])
    window.drag((x + 18, y), (x + 18 + 8 * 6, y))
    window.wait("Pointer.preview.words.startswith('Climb, 22 frames long')")
    window.let_go()
    assert beats_in(window)[6:] == [
        (approx(p, abs=0.01), approx(beats[5][1] + 22 + f - beats[6][1], abs=0.5))
        for p, f in beats[6:]
    ]
    window.drag((x + 18, y), (x + 30, y))
    window.tap("8")
    window.let_go()
    climb = "take().beats[5]"
    assert window.get(f"{climb}.length, {climb}.is_boosted") == (approx(8), True)
    window.tap("ctrl+z")
    window.wait(f"round({climb}.length) == 22")
    window.tap("ctrl+z")
    window.wait("len(api.takes(take().character)) == 1")
