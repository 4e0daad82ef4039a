"""Runs in the Blender that has a window: does what the test sends, between redraws."""

import sys
import traceback
from multiprocessing.connection import Connection

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.play.session import Session

connection = Connection(int(sys.argv[-1]))


def pixel_of(area, point):
    region = next(each for each in area.regions if each.type == "WINDOW")
    x, y = location_3d_to_region_2d(region, region.data, point)
    return region.x + x, region.y + y


names = {"bpy": bpy, "api": api, "Session": Session, "pixel_of": pixel_of}


def serve():
    if connection.poll():
        source, is_expression = connection.recv()
        window = bpy.context.window_manager.windows[0]
        area = max(window.screen.areas, key=lambda area: area.width * area.height)
        names.update(window=window, area=area, space=area.spaces.active, scene=window.scene)
        names["session"] = Session.current
        try:
            if is_expression:
                answer = eval(source, names)
            elif "bpy.ops.wm." in source:  # A file load frees the area.
                with bpy.context.temp_override(window=window):
                    answer = exec(source, names)
            else:
                with bpy.context.temp_override(window=window, area=area, region=area.regions[-1]):
                    answer = exec(source, names)
            connection.send((True, answer))
        except Exception:
            connection.send((False, traceback.format_exc()))
    return 0.01


preferences = bpy.context.preferences
preferences.use_preferences_save = False
preferences.view.show_splash = preferences.view.use_save_prompt = False
# Software rendering is several times faster without these.
preferences.system.viewport_aa = "OFF"
preferences.system.use_overlay_smooth_wire = False
bpy.app.timers.register(serve, persistent=True)
