"""Replace the startup scene with the demo course. With no window, save it to the last argument."""

import sys

import bpy

MOST_TRIES = 50


def show_tab(sidebar, tries=MOST_TRIES):
    """The tab can be chosen only once the sidebar has been drawn."""
    try:
        sidebar.active_panel_category = "Traverse"
    except (AttributeError, TypeError):
        if tries:
            bpy.app.timers.register(lambda: show_tab(sidebar, tries - 1), first_interval=0.1)
    sidebar.tag_redraw()


bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])
if bpy.app.background:
    bpy.ops.traverse.add_demo_course()
    bpy.context.preferences.filepaths.save_version = 0
    bpy.ops.wm.save_as_mainfile(filepath=sys.argv[-1])
else:
    bpy.context.preferences.view.show_splash = False
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    with bpy.context.temp_override(window=window, area=area):
        bpy.ops.traverse.add_demo_course()
    space = area.spaces.active
    space.show_region_ui = space.shading.show_cavity = True
    space.shading.show_object_outline = False
    show_tab(next(region for region in area.regions if region.type == "UI"))
