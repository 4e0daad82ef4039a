"""What is drawn, judged from the pixels on the screen."""

import numpy as np
import pytest

SHOT = """
    import mathutils
    scenes.add_mesh("Ledge", levels.block(3, 3.2, width=2))
    take = scenes.add_take(root, (1.2, (1, 0)), (1, (1, 0), "jump"))
    api.bake(root, take)
    scene.frame_set(27)
    space.show_region_toolbar = False
    view = space.region_3d
    view.view_location, view.view_distance = (2, 0, 2), 9
    view.view_rotation = mathutils.Euler((1.3, 0, -0.7)).to_quaternion()
"""
GREEN, ORANGE, BLUE = (92, 237, 140), (255, 158, 56), (107, 199, 255)


def changed(before, after):
    return np.count_nonzero((before != after).any(axis=2))


def count(pixels, color):
    return np.count_nonzero((np.abs(pixels - np.array(color)) < 12).all(axis=2))


def test_each_layer_has_a_toggle(window):
    window.do(SHOT)
    everything = window.pixels()
    for layer in ("capsule", "flags", "state", "contacts", "ledges", "path", "overlays"):
        window.do(f"scene.traverse.show_{layer} = False")
        assert changed(everything, window.pixels()) > 100, layer
        window.do(f"scene.traverse.show_{layer} = True")
    assert changed(everything, window.pixels()) == 0


def test_scrubbing_lights_the_flags_of_that_frame(window):
    window.do(SHOT)
    lit = {}
    for frame in (10, 27, 32):
        window.do(f"scene.frame_set({frame})")
        pixels = window.pixels()
        lit[frame] = [count(pixels, color) > 1000 for color in (GREEN, BLUE, ORANGE)]
    assert lit == {10: [True, False, False], 27: [True, False, True], 32: [False, True, True]}


def test_no_label_goes_under_the_sidebar(window):
    window.do(SHOT)
    window.do("""
        from bl_ext.user_default.traverse.addon.overlay import paint
        space.show_region_ui, rights, chip = True, [], paint.Sheet.chip
        side = next(region for region in area.regions if region.type == "UI")

        def noted(sheet, x, *others):
            rights.append(x + (width := chip(sheet, x, *others)))
            return width

        paint.Sheet.chip = noted
    """)
    window.wait("side.width > 200")
    for x in (2, 1, 0, -1):
        window.do(f"view.view_location.x = {x}; rights.clear()")
        window.pixels()
        assert window.get("0 < max(rights) <= side.x - area.x")
    window.do("paint.Sheet.chip = chip")


def test_the_sidebar_shows_the_panels_of_the_job_in_hand(window):
    window.do(SHOT + "    from bl_ext.user_default.traverse import panels")
    tops = "[c for c in panels.CLASSES if hasattr(c, 'jobs') and not hasattr(c, 'bl_parent_id')]"
    tops = f"sorted({tops}, key=lambda c: getattr(c, 'bl_order', 0))"
    window.do("from bl_ext.user_default.traverse.addon.overlay.handles import take_with_handles")
    shown, gripped = {}, {}
    for job in ("LEVEL", "CHARACTER", "SHOT"):
        window.do(f"bpy.context.window_manager.traverse_job = {job!r}")
        shown[job] = window.get(f"[c.bl_label for c in {tops} if c.poll(bpy.context)]")[1:-1]
        window.do("has_handles = bool(take_with_handles(bpy.context))")
        gripped[job] = window.get("has_handles")
    assert shown == {
        "SHOT": ["Takes", "Play Camera"],
        "LEVEL": ["Maps and Routes", "Tests", "Roles", "Takes", "Collision", "Play Camera"],
        "CHARACTER": ["Rig", "Motion Capture", "Movement", "Play Camera"],
    }
    assert gripped == {"SHOT": True, "LEVEL": False, "CHARACTER": True}


@pytest.mark.parametrize("ui_scale", [1, 1.6])
def test_the_way_out_is_on_screen_even_with_the_overlays_off(window, ui_scale):
    window.do(
        f"scene.traverse.show_overlays = False; bpy.context.preferences.view.ui_scale = {ui_scale}"
    )
    key_cap = (255, 219, 64)
    assert count(window.pixels(), key_cap) < 50
    window.play()
    assert count(window.pixels(), key_cap) > 1000 * ui_scale**2
    window.end()
    window.do("bpy.context.preferences.view.ui_scale = 1")


def test_every_panel_draws(window):
    window.do(SHOT)
    window.do("""
        from bl_ext.user_default.traverse import panels
        drawn = set()
        bpy.ops.traverse.mark_test()
        bpy.data.objects["Ledge"].hide_set(True)
        bpy.ops.traverse.run_tests()
        bpy.ops.traverse.add_question(kind="NO_TRAPS")
        root.traverse.questions[0].is_open = True

        class Opened:
            # A layout whose sections are all open.

            def __init__(self, layout):
                self.layout = layout

            def __getattr__(self, name):
                return getattr(self.layout, name)

            def panel(self, name, default_closed):
                return self.layout.panel(name + ".opened")

        def draw_all(self, context):
            for cls in panels.CLASSES:
                if hasattr(cls, "fill"):
                    cls.fill(cls, Opened(self.layout), context)
                    drawn.add(cls)
                elif hasattr(cls, "draw"):
                    cls.draw(self, context)
                    drawn.add(cls)

        bpy.types.OBJECT_PT_transform.append(draw_all)
    """)
    window.pixels()
    window.do("bpy.types.OBJECT_PT_transform.remove(draw_all)")
    assert window.get("len(drawn)") == window.get("sum(hasattr(c, 'draw') for c in panels.CLASSES)")
