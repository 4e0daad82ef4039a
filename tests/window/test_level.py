"""The level designer's tools, with a real pointer and real keys."""

import math

FOUND = """
from bl_ext.user_default.traverse.addon.live import findings
found = findings.of(scene)
"""


def test_a_click_on_a_surface_gives_a_take_that_goes_there(window):
    window.do("space.region_3d.view_location = (5, 3, 0)")
    x, y = window.get("[(r.x + r.width // 2, r.y + r.height // 2) for r in area.regions][-1]")
    window.point_at(x, window.size[1] - y)
    window.do("bpy.ops.traverse.pick_goal('INVOKE_DEFAULT')")
    window.click(x, window.size[1] - y)
    window.wait("len(api.takes(root)) == 1 and not window.modal_operators")
    assert math.dist(window.get("api.takes(root)[0].trace.states[-1].position"), (5, 3, 0)) < 0.5


def test_alt_drag_turns_the_view_and_picks_no_goal_in_the_industry_compatible_keymap(window):
    choose = "bpy.utils.keyconfig_set(bpy.utils.preset_find({!r}, 'keyconfig'))".format
    window.do(choose("Industry_Compatible"))
    window.point_at(260, 300)
    window.do("bpy.ops.traverse.pick_goal('INVOKE_DEFAULT')")
    before = window.get("space.region_3d.view_rotation[:]")
    window.xdotool("keydown", "alt", "mousedown", 1)
    for x in (290, 320):
        window.point_at(x, 300)
    window.xdotool("mouseup", 1, "keyup", "alt")
    window.settle()
    found = window.get("len(window.modal_operators), space.region_3d.view_rotation[:]")
    window.end()
    window.do(choose("Blender"))
    assert (found[0], window.get("api.takes(root)")) == (1, [])
    assert found[1] != before


def test_esc_stops_long_work(window):
    window.do(FOUND)
    window.point_at(260, 300)
    window.do("bpy.ops.traverse.reach_map('INVOKE_DEFAULT')")
    window.settle()
    assert window.get("len(window.modal_operators)") == 1
    window.end()
    assert not window.get("found.reach and found.reach.effort")


def test_arcs_follow_the_character_and_a_map_knows_when_it_is_out_of_date(window):
    window.do(FOUND)
    plain = window.pixels().copy()
    window.do("scene.traverse.show_arcs = True")
    landing = window.wait("found.arcs and found.arcs[0].mark")
    assert (window.pixels() != plain).any()
    window.do("root.location.x += 2")
    window.wait(f"found.arcs and abs(found.arcs[0].mark[0] - {landing[0] + 2}) < 1e-3")
    window.do("crate = scenes.add_mesh('Crate', levels.box(-3, -2, 0, 1, 0, 2))")
    window.do("bpy.ops.traverse.ledge_map(); root.location.y += 1")
    window.wait("found.arcs and found.arcs[0].mark[1] > 0.9")
    assert not window.get("found.stale")
    window.do("crate.location.z += 1")
    window.wait("found.stale == {'ledge map'}")
    window.do("bpy.data.objects.remove(root)")
    window.wait("found.arcs == []")


def test_a_failed_run_is_shown_until_the_level_changes(window):
    window.do(FOUND)
    window.do("""
        from bl_ext.user_default.traverse.addon.overlay.handlers import OVERLAY
        scenes.add_take(root, (1, (1, 0))).item.is_test = True
        crate = scenes.add_mesh("Crate", levels.box(2, 3, -1, 1, 0, 1))
        bpy.ops.traverse.run_tests()
        bpy.ops.traverse.go_to_failure(index=0)
        crate.select_set(True)
    """)
    shown = "end = OVERLAY.moment(bpy.context).trace.states[-1].position[0]"
    window.settle()
    window.do(shown)
    assert window.get("round(end, 2)") == 2 - 0.3
    window.do("crate.location.y = 5")
    window.wait("found.stale == {'tests'}")
    window.do(shown)
    assert window.get("round(end, 2)") == 4 - 4**2 / (2 * 40)


def test_arcs_follow_the_frame_start_on_the_ground_and_come_back_with_the_file(window, tmp_path):
    window.do("""
        scenes.key_linear(root, "location", {1: (0, 0, 0), 11: (5, 0, 2)})
        scene.traverse.show_arcs = True
    """)
    start = "[tuple(round(axis, 3) for axis in arc.trace.start.position) for arc in found.arcs]"
    window.do(FOUND)
    window.wait(f"{start} == [(0, 0, 0)] * 2")
    window.do("scene.frame_set(11)")
    window.wait(f"{start} == [(5, 0, 0)] * 2")
    window.do(f"bpy.ops.wm.save_as_mainfile(filepath={str(tmp_path / 'level.blend')!r})")
    window.do("bpy.ops.wm.revert_mainfile()")
    window.do(FOUND)
    window.wait(f"{start} == [(5, 0, 0)] * 2")


def test_a_map_is_compared_and_a_tight_press_is_marked_until_the_level_changes(window):
    window.do(FOUND)
    window.do("""
        bpy.data.objects.remove(bpy.data.objects["Floor"])
        scenes.add_mesh("Near", levels.box(-6, 1, -2, 2, -1, 0))
        far = scenes.add_mesh("Far", levels.box(7.2, 10, -2, 2, -1, 0))
        scene.traverse.moves = {"jump"}
        bpy.ops.traverse.find_route(point=(9, 0, 0))
    """)
    presses = "[each.is_tight for each in found.windows_of(api.takes(root)[0])]"
    assert window.get(presses) == [True]
    window.do("bpy.ops.traverse.reach_map(); bpy.ops.traverse.compare_maps(); far.location.x = 1")
    window.wait(f"{presses} == []")
    window.do("bpy.ops.traverse.reach_map()")
    window.settle()
    assert window.get("str(found.change)") == f"0 m² gained, {2.8 * 4:.0f} m² lost"
