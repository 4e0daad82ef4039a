"""The jumps on which an engine's character and ours are compared."""

from bl_ext.user_default.traverse.addon.simulation.presets import PRESETS

from .levels import floor
from .runs import Run

JUMPS = {"running": (1, 1), "standing": (0, 1), "stick let go": (1, 0), "pulled back": (1, -1)}
"""The stick before the jump, and from its first tick on."""


def jump(preset, before, after):
    run = Run(floor(), **PRESETS[preset]).go(1, (before, 0))
    return run.until("land", (after, 0), "jump")


def length_of(run):
    """To the moment of the landing, within its tick."""
    take_off, landing = run.ticks_of("jump")[0] - 1, run.trace.events[-1]
    early, late = run.path[landing.tick - 1 : landing.tick + 1, 0]
    return early + (late - early) * landing.share - run.path[take_off, 0]
