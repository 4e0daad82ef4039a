"""Play in a real window and photograph it. Arguments: pytest's folder, then picture names."""

import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
pytest_folder, *wanted = sys.argv[sys.argv.index("--") + 1 :]
sys.path += [str(PROJECT / "tests"), pytest_folder]

from support.reference import settings_page  # noqa: E402
from support.window import Window, save_picture  # noqa: E402

PICTURES = PROJECT / "docs" / "pictures"
OPEN_DEMO = Path(__file__).with_name("open_demo.py")


def area_pixels(window, area="area"):
    x, y, width, height = window.get(f"{area}.x, {area}.y, {area}.width, {area}.height")
    pixels = window.pixels()
    return pixels[len(pixels) - y - height : len(pixels) - y, x : x + width]


def play(window):
    window.do("""
        root.location = (22, -0.6, 0.5)
        bpy.data.objects["Sign: Jump and grab"].hide_set(True)
    """)
    window.play()
    window.down("w")
    window.wait("session.controller.state.on_wall")
    window.tap("e")
    window.wait_for("climb_end")
    # Blender draws a few times a second here, so time is stopped at the moment that is wanted.
    window.do("""
        tick = session.controller.tick
        def tick_until_ledge(command):
            if session.controller.state.position[0] < 28.7:
                tick(command)
        session.controller.tick = tick_until_ledge
    """)
    window.wait("session.controller.state.position[0] >= 28.7")
    window.do("session.camera.view = session.camera.view._replace(yaw=138, pitch=-7)")
    window.do(
        "from bl_ext.user_default.traverse.addon.curves import views; views.BOOM_LENGTH = 5.6"
    )
    for _ in range(3):
        window.settle()
    return area_pixels(window)


SHOTS = [play]

(PROJECT / "docs" / "settings.md").write_text(settings_page(), encoding="utf-8")
PICTURES.mkdir(exist_ok=True)
for shot in SHOTS:
    if shot.__name__ in wanted or not wanted:
        with tempfile.TemporaryDirectory() as folder:
            window = Window(folder, (1500, 900))
            try:
                window.do(f"""
                    import sys
                    sys.path += {sys.path[-2:]}
                    bpy.context.preferences.system.viewport_aa = "8"
                    exec(open({str(OPEN_DEMO)!r}).read())
                    root = bpy.data.objects["Runner"]
                    space.show_region_toolbar = space.show_region_tool_header = False
                """)
                save_picture(shot(window), PICTURES / f"{shot.__name__}.png")
            finally:
                window.close()
