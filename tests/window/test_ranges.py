"""A take's ranges in the Timeline and the Dope Sheet, dragged with a real mouse."""

import numpy as np
import pytest

from bl_ext.user_default.traverse.addon.overlay import range_bars

STAGE = """
from bl_ext.user_default.traverse.addon.scene.bake import sections, status
from support.aiming import active
api.add_mannequin(root)
first = scenes.add_take(root, (1, (0.4, 0)), (0.1, (0.4, 0), "jump"), (4, (0.4, 0)))
api.look_at(first, (5, 5, 1), 20, 70)
api.bake(root, api.face(first, (0, -9, 0), 60, 100))
area.ui_type = {editor!r}
area.spaces.active.show_region_ui = area.spaces.active.show_region_channels = False
bpy.ops.ed.undo_push()

def ranges():
    take = active(bpy.data.objects["Character"])
    assert status.is_of_take(sections.facts_of(take.character, take.uid), take)
    return [(row.first_frame, row.last_frame) for row in (*take.item.looks, *take.item.faces)]

def x_of(frame):
    region = next(each for each in area.regions if each.type == "WINDOW")
    return region.x + region.view2d.view_to_region(frame, 0, clip=False)[0]
"""
AT_FIRST = [(20, 70), (60, 100)]


def pixel_of(window, kind, frame):
    """On the row where the bar is seen to be."""
    color = np.multiply(range_bars.COLORS[kind][:3], 255)
    rows = np.flatnonzero((np.abs(window.pixels()[:, :600] - color).max(axis=2) < 6).sum(1) > 40)
    return window.get(f"x_of({frame})"), int(rows.mean())


def drag(window, kind, start, end):
    (x, y), to = pixel_of(window, kind, start), window.get(f"x_of({end})")
    window.drag((x, y), (to, y))


def stage(window, editor):
    window.do(STAGE.format(editor=editor))
    window.pixels()
    window.do("""
        region = next(each for each in area.regions if each.type == "WINDOW")
        with bpy.context.temp_override(region=region):
            bpy.ops.action.view_all()
    """)
    window.pixels()


@pytest.mark.parametrize("editor", ["TIMELINE", "DOPESHEET"])
def test_a_range_is_dragged_whole_or_by_an_end_as_one_undo_step(window, editor):
    stage(window, editor)
    seen = [AT_FIRST]
    for kind, start, end, expected in (
        ("looks", 25, 15, [(10, 60), (60, 100)]),
        ("faces", 100, 110, [(10, 60), (60, 110)]),
        ("faces", 60, 80, [(10, 60), (80, 110)]),
        ("looks", 50, 20, [(1, 51), (80, 110)]),
    ):
        drag(window, kind, start, end)
        assert window.get("ranges()") == seen[-1]
        window.let_go()
        assert window.get("ranges()") == expected
        seen.append(expected)
    for earlier in seen[-2::-1]:
        window.tap("ctrl+z")
        window.settle()
        assert window.get("ranges()") == earlier


def test_esc_cancels_and_other_clicks_are_blenders(window):
    stage(window, "TIMELINE")
    drag(window, "looks", 40, 50)
    window.tap("Escape")
    window.let_go()
    assert window.get("ranges()") == AT_FIRST
    selected = "sum(key.select_control_point for curve in curves for key in curve.keyframe_points)"
    window.do("curves = scenes.curves_of(root.animation_data.action).values()")
    window.do(
        "for curve in curves:\n  for key in curve.keyframe_points: key.select_control_point = True"
    )
    window.click(*pixel_of(window, "faces", 80))
    assert window.get(selected)
    window.click(*pixel_of(window, "faces", 110))
    assert (window.get(selected), window.get("ranges()")) == (0, AT_FIRST)


def test_follow_shows_progress_and_is_one_undo_step(window):
    window.do("""
        api.bake(root, scenes.add_take(root, (3, (1, 0))))
        bpy.context.view_layer.objects.active = api.add_character((-3, 0, 0))
        bpy.ops.ed.undo_push()
        bpy.ops.traverse.follow("INVOKE_DEFAULT", True)
        assert window.modal_operators
    """)
    window.wait("not window.modal_operators")
    follower = "bpy.data.objects['Character.001']"
    assert window.get(f"scenes.world_path({follower}, [72])[0, 0]") > 8
    window.do("bpy.ops.ed.undo()")
    assert window.get(f"api.takes({follower}), {follower}.animation_data") == ([], None)
