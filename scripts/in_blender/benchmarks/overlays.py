"""The Python time of our two draw handlers in a real window, with a ten-minute path."""

import sys
import tempfile

from support.window import Window

from . import table

STAGE = """
    import sys, time, statistics
    sys.path += {paths}
    from benchmarks import Job, add_soup, stages
    from bl_ext.user_default.traverse.addon.overlay.handlers import OVERLAY

    bpy.data.batch_remove(list(bpy.data.objects))
    job = Job(stages.blockout(), (0, 0, 0), stages.wandering(600))
    add_soup(job.triangles)
    root = api.add_character()
    trace = api.add_take(root, api.simulate(job.route())).trace
    busiest = next(tick for tick, probe in enumerate(trace.probes) if probe and probe.ledge)
    scene.frame_set(1 + int(busiest * 24 / 60) + 1)
    space.region_3d.view_location = trace.states[busiest].position

    OVERLAY.detach()
    times = {{"draw_scene": [], "draw_flat": []}}
    for name in times:
        def timed(draw=getattr(OVERLAY, name), record=times[name]):
            # This thread's time, since a software GPU does its work on others.
            before = time.thread_time()
            draw()
            record.append(time.thread_time() - before)
        setattr(OVERLAY, name, timed)
    OVERLAY.attach()
"""
NO_DRAWING = """
    from bl_ext.user_default.traverse.addon.overlay import paint
    class Undrawn:
        def draw(self, shader): pass
    make = paint.batch_for_shader
    paint.batch_for_shader = lambda *arguments: make(*arguments) and Undrawn()
    OVERLAY.detach()
    OVERLAY.attach()
"""


def redraw_time(window):
    window.do("for record in times.values(): record.clear()")
    while window.get("len(times['draw_flat'])") < 30:
        window.do("area.tag_redraw()")
    return f"{window.get('1000 * sum(map(statistics.median, times.values()))'):.2f} ms"


def measure(folder):
    with tempfile.TemporaryDirectory() as scratch:
        window = Window(scratch)
        try:
            window.do(STAGE.format(paths=sys.path[-3:]))
            whole = redraw_time(window)
            window.do(NO_DRAWING)
            rows = [["Python, with the GPU's draw calls left out", redraw_time(window)]]
        finally:
            window.close()
    return table(["A redraw", "Median"], [*rows, ["With them, on a software GPU", whole]])
