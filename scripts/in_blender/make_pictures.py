"""Play in a real window and photograph it. Arguments: two folders, then picture names.

The first folder is pytest's. The second takes the frames of each moving picture.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

PROJECT = Path(__file__).resolve().parents[2]
pytest_folder, stills, *wanted = sys.argv[sys.argv.index("--") + 1 :]
sys.path += [str(PROJECT / "tests"), pytest_folder]

from bl_ext.user_default.traverse.addon.scene.images import save_picture  # noqa: E402
from support.reference import PAGES  # noqa: E402
from support.window import Window  # noqa: E402

PICTURES = PROJECT / "docs" / "pictures"
OPEN_DEMO = Path(__file__).with_name("open_demo.py")


def area_pixels(window, area="area"):
    x, y, width, height = window.get(f"{area}.x, {area}.y, {area}.width, {area}.height")
    pixels = window.pixels()
    return pixels[len(pixels) - y - height : len(pixels) - y, x : x + width]


def play(window):
    window.do("""
        root.location, root.traverse.play_camera.distance = (22, -0.6, 0.5), 10
        bpy.data.objects["Sign: Jump and grab"].hide_set(True)
    """)
    window.play()
    window.down("w")
    window.wait("session.controller.state.on_wall")
    window.tap("e")
    window.wait_for("climb_end")
    window.tap("p")
    window.wait("session.transport.is_paused")
    # Blender draws a few times a second here, so go back and walk up to the moment that is wanted.
    window.do("""
        session.transport.go_back(session.trace.duration - session.trace.events[-1].tick / 60)
        while session.controller.state.position[0] < 28.6:
            session.transport.single_tick()
    """)
    window.do(
        "session.transport.is_paused = False; session.transport.advance = lambda seconds: None"
    )
    window.do("session.camera.take_up(session.camera.view._replace(yaw=138, pitch=-7))")
    for _ in range(3):
        window.settle()
    return area_pixels(window)


def curves(window):
    window.do("""
        root.location = (45.5, -1.9, 5.4)
        bpy.data.objects["Shaft Right"].hide_set(True)
        across = {"move": [0, 1]}
        steps = [
            {"seconds": 0.25},
            {"seconds": 0.5, **across},
            {"seconds": 1, **across, "hold": ["jump"], "until": "wall_contact"},
            {"ticks": 4, **across},
            {"seconds": 2, "hold": ["jump"], "until": "land"},
            {"seconds": 0.4},
        ]
        bpy.data.objects["Far Side"].scale.y = 4
        route = {"character": "Runner", "steps": steps}
        take = api.add_take(root, api.simulate(route), "Wall Jump")
        root.delta_location = (45.5, 0, 5.4)
        for curve in compat.all_fcurves(api.bake(root, take)):
            curve.hide = curve.data_path != "location" or curve.array_index == 0
            curve.select = not curve.hide
            curve.group.show_expanded_graph = not curve.data_path.startswith("[")
        area.ui_type = "FCURVES"
        bpy.context.preferences.themes[0].graph_editor.vertex_size = 7
    """)
    window.do("space.show_region_ui = False; space.use_only_selected_keyframe_handles = True")
    window.settle()
    window.do("""
        region = next(region for region in area.regions if region.type == "WINDOW")
        with bpy.context.temp_override(region=region):
            bpy.ops.graph.view_all()
    """)
    return area_pixels(window)


def run_again(window):
    window.do("""
        root.location = (31, 0, 5.4)
        hop = [(0.75, (1, 0), "sprint"), (1.2, (1, 0), "sprint", "jump"), (0.3, (0, 0))]
        api.bake(root, scenes.add_take(root, *hop))
        scenes.add_mesh("Pillar", levels.box(38.4, 38.8, -0.8, 0.8, 0, 11))
        api.bake(root, api.resimulate(root, api.takes(root)[0]))
        scene.frame_set(38)
        look((38.5, 0, 5.6), 74, 0, 13)
    """)
    return area_pixels(window)


def mannequin(window):
    window.do("""
        import json, pathlib, tempfile
        from bl_ext.user_default.traverse.addon.scene.samples import demo_course
        from support.contact_sheet import contact_sheet
        trace = api.simulate(json.loads(demo_course.ROUTE.read_text()))
        api.bake(root, api.add_take(root, trace))
        # Evenly through the moments when more than plain running goes on, and a few of that too.
        busy = [n for n, state in enumerate(trace.states) if state.clip != "walk" or n % 4 == 0]
        slow = ("crouch_walk", "hang")
        busy = [n for n in busy if trace.states[n].clip not in slow or n % 4 == 0]
        frames = [1 + round(busy[n * len(busy) // 50] * 0.4) for n in range(50)]
    """)
    return window.get("contact_sheet(root, frames, 10, pathlib.Path(tempfile.gettempdir()))")


def ledge_map(window):
    window.do("""
        root.location = (35.7, 0, 5.4)
        scenes.add_mesh("Shelf", levels.box(33, 36, -3.3, -2.5, 2.2, 2.4))
        scenes.add_mesh("Awning", levels.box(33, 36, -3.3, -2.5, 2.9, 3.1))
        scene.traverse.show_refused = scene.traverse.show_arcs = True
        bpy.ops.traverse.ledge_map()
        look((36.5, 0, 3.8), 66, -24, 25)
    """)
    return area_pixels(window)


def reach_map(window):
    window.do("bpy.ops.traverse.reach_map(); look((24, 7, 3), 54, -26, 80)")
    return area_pixels(window)


def roles(window):
    window.do("""
        bpy.context.window_manager.traverse_job = "LEVEL"
        root.select_set(False)
        bpy.context.view_layer.objects.active = bpy.data.objects["Launch Pad"]
        bpy.context.object.select_set(True)
        look((-7.5, 10, 8.5), 64, 52, 24)
    """)
    return area_pixels(window)


def failed_test(window):
    window.do("""
        root.location = (31, 0, 5.4)
        hop = [(0.75, (1, 0), "sprint"), (1.2, (1, 0), "sprint", "jump"), (0.3, (0, 0))]
        scenes.add_take(root, *hop).item.name = "The Gap"
        bpy.ops.traverse.mark_test()
        api.takes(root)[0].item.is_exact = True
        scenes.add_mesh("Pillar", levels.box(38.4, 38.8, -0.8, 0.8, 0, 11))
        bpy.ops.traverse.add_question(kind="REACHABLE")
        root.traverse.questions[0].place = bpy.data.objects["Far Side"]
        bpy.context.window_manager.traverse_job = "LEVEL"
        bpy.ops.traverse.run_tests()
        bpy.ops.traverse.go_to_failure(index=0)
        scene.frame_set(28)
        look((38.6, 0, 5.6), 74, -12, 16)
    """)
    return area_pixels(window)


def gym(window):
    window.do("""
        bpy.data.batch_remove(list(scene.objects))
        bpy.context.view_layer.objects.active = api.add_character()
        bpy.ops.traverse.add_gym()
        space.show_region_ui = space.overlay.show_extras = False
        look(bpy.context.object.location + mathutils.Vector((7, 38, 0)), 60, -62, 32)
    """)
    return area_pixels(window)


def colliders(window):
    window.do("""
        bush = scenes.add_mesh("Bush", levels.box(33.5, 34.5, -2, -1, 5.4, 6.2))
        bush.traverse_collision = "NEVER"
        scenes.add_mesh("Statue", levels.box(33, 33.6, 0.7, 1.3, 5.4, 7.4))
        scenes.add_mesh("UCX_Statue", levels.box(32.7, 33.9, 0.4, 1.6, 5.4, 7.7)).hide_set(True)
        root.location = (31.5, 1, 5.4)
        scene.traverse.show_colliders, space.show_region_ui = True, False
        look((32.5, 0, 6), 68, -20, 9)
    """)
    return area_pixels(window)


def sidebar(window):
    """Each job's, side by side."""
    window.do("""
        api.bake(root, scenes.add_take(root, (1, (1, 0)), (1, (1, 0), "jump"), (0.5, (0, 0))))
        scene.traverse.goal = bpy.data.objects["Finish"]
        side = next(region for region in area.regions if region.type == "UI")
    """)
    columns = []
    for job in ("SHOT", "LEVEL", "CHARACTER"):
        window.do(f"bpy.context.window_manager.traverse_job = {job!r}")
        window.pixels()
        columns.append(area_pixels(window, "side")[:, :-24].copy())
    return np.hstack(columns)


def route(window):
    """Gives the frames of a film."""
    window.do("""
        import json
        from bl_ext.user_default.traverse.addon.scene.samples import demo_course
        trace = api.simulate(json.loads(demo_course.ROUTE.read_text()))
        api.bake(root, api.add_take(root, trace))
        space.show_region_ui = space.show_region_header = space.show_gizmo = False
        space.overlay.show_text = space.overlay.show_floor = space.overlay.show_extras = False
        space.overlay.show_outline_selected = False
        space.overlay.show_relationship_lines = scene.traverse.show_contacts = False
        scene.traverse.show_capsule = scene.traverse.show_ledges = False
        scene.traverse.show_flags = scene.traverse.show_handles = False
        space.overlay.show_axis_x = space.overlay.show_axis_y = space.show_region_hud = False
        space.shading.background_type, space.shading.background_color = "VIEWPORT", (0.3, 0.5, 0.8)
        space.shading.show_shadows, space.shading.shadow_intensity = True, 0.25
        scene.traverse.show_roles = False
        bpy.data.objects["Shaft Right"].display_type = "WIRE"
        first = next(n for n, state in enumerate(trace.states) if state.position[0] > 42)
    """)
    frames = []
    for tick in window.get("range(first, len(trace.states) - 10, 5)"):
        window.do(f"""
            scene.frame_set(1 + round({tick} * 0.4))
            near = [state.position for state in trace.states[{tick} - 20 : {tick} + 20]]
            x, y, z = (sum(axis) / len(near) for axis in zip(*near))
            share = min(max(y / 12, x < 0), 1)  # It swings round to look along the roofs.
            look((x, y, z + 1), 80 - 14 * share, -24 + 62 * share, 6.5)
        """)
        frames.append(area_pixels(window).copy())
    return frames


def directing(window):
    """A film of real drags, and then of the take that they make."""
    window.do("""
        root.location = (30.2, 0, 5.4)
        east, idle = (1, 0), (0.3, (0, 0))
        run = [(0.9, east, "sprint"), (0.8, east, "sprint", "jump"), (0.6, east)]
        api.bake(root, scenes.add_take(root, idle, *run, idle))
        space.show_region_ui = space.show_region_header = space.show_gizmo_navigate = False
        space.overlay.show_text = space.overlay.show_floor = space.overlay.show_extras = False
        space.overlay.show_outline_selected = False
        space.overlay.show_relationship_lines = scene.traverse.show_contacts = False
        scene.traverse.show_flags = scene.traverse.show_state = space.show_region_hud = False
        scene.traverse.show_capsule = scene.traverse.show_ledges = False
        look((36.8, 0, 5.7), 58, -4, 11.2)
        beats = lambda: api.takes(root)[-1].beats
    """)
    frames = []

    def film(count=1):
        frames.extend([area_pixels(window).copy()] * count)

    def drag(point, offset, *keys, held=()):
        start, end = np.array(window.pixel_of(point)), window.pixel_of(np.add(point, offset))
        window.point_at(*start)
        film(5)
        for key in held:
            window.down(key)
        window.xdotool("mousedown", 1)
        for share in np.linspace(0, 1, 9)[1:]:
            window.point_at(*np.rint(start + (end - start) * share).astype(int))
            film()
        for key in keys:
            window.tap(key)
        window.point_at(*end)
        film(10)
        window.up("ctrl")
        window.let_go()

    drag(window.get("beats()[2].position"), (-0.6, -1.4, 0), "5", "4")
    jump, land, height = window.get("beats()[1].position, beats()[2].position, beats()[1].height")
    drag(np.add(jump, land) / 2 + (0, 0, height), (0, 0, 1.1))
    path = "api.takes(root)[-1].trace.states[{}].position"
    drag(window.get(path.format(55)), (0, 1.1, 0))
    drag(window.get(path.format("beats()[-2].tick - 16")), (1.3, 0, 0), held=["ctrl"])
    window.point_at(5, 100)
    for frame in window.get("range(1, round(beats()[-1].frame), 2)"):
        window.do(f"scene.frame_set({frame})")
        film()
    return frames


FILMS = [route, directing]
SHOTS = [*FILMS, play, curves, run_again, mannequin, ledge_map, reach_map, roles]
SHOTS += [failed_test, gym, colliders, sidebar]
PRELUDE = """
import math, mathutils
from bl_ext.user_default.traverse.addon.scene import compat
from support import levels, scenes
root = bpy.data.objects["Runner"]
space.show_region_toolbar = space.show_region_tool_header = space.overlay.show_bones = False

def look(at, tilt, turn, distance):
    view = space.region_3d
    view.view_location, view.view_distance = at, distance
    rotation = mathutils.Euler((math.radians(tilt), 0, math.radians(turn)))
    view.view_rotation = rotation.to_quaternion()
"""

for name, page in PAGES.items():
    (PROJECT / "docs" / name).write_text(page(), encoding="utf-8")
PICTURES.mkdir(exist_ok=True)
for shot in SHOTS:
    if shot.__name__ in wanted or not wanted:
        with tempfile.TemporaryDirectory() as folder:
            window = Window(folder, (860, 480) if shot in FILMS else (1500, 900))
            try:
                window.do(f"""
                    import sys
                    sys.path += {sys.path[-2:]}
                    bpy.context.preferences.system.viewport_aa = "8"
                    exec(open({str(OPEN_DEMO)!r}).read())
                """)
                window.do(PRELUDE)
                if shot in FILMS:
                    Path(stills, shot.__name__).mkdir()
                    for index, frame in enumerate(shot(window)):
                        save_picture(frame, Path(stills, shot.__name__, f"{index:03}.png"))
                else:
                    save_picture(shot(window), PICTURES / f"{shot.__name__}.png")
                window.do("session and session.end()")  # Or the next would offer to recover it.
            finally:
                window.close()
