"""From a folder of capture to a shot, as the tutorial has it."""

import shutil

import numpy as np

from bl_ext.user_default.traverse.addon.overlay import paint
from support import studio as made

BROWSER = "[a.spaces[0] for a in window.screen.areas if a.type == 'FILE_BROWSER']"
SOURCES = "api.motion_sources(api.takes(root)[0])"
NAMES = "sorted(row.name for text in bpy.data.texts for row in text.traverse.captures)"


def count_of(pixels, color):
    """Blender 5 dims an icon a little."""
    return np.count_nonzero(np.abs(pixels - np.multiply(color[:3], 255)).max(axis=2) < 12)


def add_motion(window, folder, *keys):
    window.do("bpy.ops.traverse.add_mannequin('EXEC_DEFAULT', True)")
    window.do("bpy.context.preferences.view.filebrowser_display_type = 'SCREEN'")
    window.do(f"bpy.ops.traverse.add_motion('INVOKE_DEFAULT', True, directory={str(folder)!r})")
    window.wait(f"any(space.params for space in {BROWSER})")
    window.point_at(400, 300)
    for key in (*keys, "Return"):
        window.tap(key)
        window.settle()


def test_a_folder_becomes_a_shot_whose_sources_show_along_the_timeline(window, studio):
    add_motion(window, studio, "a")  # Select All leaves the browser's name field empty.
    window.wait(f"{NAMES} and not window.modal_operators")
    assert window.get(NAMES) == sorted(made.TAKES)
    window.do("space.show_region_ui = True; bpy.context.window_manager.traverse_job = 'CHARACTER'")
    window.pixels()
    window.do("next(r for r in area.regions if r.type == 'UI').active_panel_category = 'Traverse'")
    window.point_at(520, 300)
    for _ in range(30):  # Down to the picture, where the default sprint is a red cell.
        if is_lacking := count_of(window.pixels(), paint.RED) > 100:
            break
        window.xdotool("click", 5)
    assert is_lacking
    window.do("space.show_region_ui = False")
    window.do("bpy.ops.traverse.fit_motion('EXEC_DEFAULT', True)")
    window.play()
    window.down("w")
    window.wait("session.controller.state.position[0] > 3")
    window.up("w")
    window.end("Return")
    first = window.get(SOURCES)
    assert "capture" in {kind for _, _, kind, _ in first}
    window.do("area.ui_type = 'TIMELINE'; scene.traverse.show_overlays = False")
    assert not count_of(window.pixels(), paint.GREEN)
    window.do("scene.traverse.show_overlays = True")
    assert count_of(window.pixels(), paint.GREEN) > 100
    window.do("area.ui_type = 'VIEW_3D'")

    frame = next(start for start, _, kind, _ in first[::-1] if kind == "capture")
    window.do(f"scene.frame_set({frame})")
    state = f"{SOURCES}, {NAMES}, api.takes(root)[0].item.performance"
    state += ", sum(len(row.forbidden) for row in bpy.data.texts[0].traverse.captures)"
    before = window.get(state)
    window.do("bpy.ops.ed.undo_push()")
    for call in ("forbid_motion(", "another_performance(", "remove_capture("):
        window.do(f"bpy.ops.traverse.{call}'EXEC_DEFAULT', True)")
        assert window.get(state) != before
        window.do("bpy.ops.ed.undo(); root = bpy.data.objects['Character']")
        assert window.get(state) == before


def test_esc_stops_the_reading_and_leaves_no_library(window, studio, tmp_path):
    for number in range(300):
        shutil.copy(studio / "walk.bvh", tmp_path / f"{number}.bvh")
    add_motion(window, tmp_path)
    window.wait(f"not {BROWSER} and len(window.modal_operators)")
    window.tap("Escape")
    window.wait("not window.modal_operators")
    assert window.get("len(bpy.data.texts)") == 0
