"""Test results as one HTML page that needs no other file, with a picture of each."""

import base64
import html
import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..collision.world import World
from ..core.vectors import Vec3
from ..routes.level_tests import CHANGED, Case, tally
from ..simulation.trace import Trace
from .picture import Pixels
from .snapshot import HEIGHT, WIDTH, Snapshot, snapshot

MOST_NAMES, MOST_PICTURES = 14, 200
LETTER, LINE = 7, 16
"""In pixels."""
REACHED, WRONG = (70, 170, 110), (215, 50, 50)
STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2026; max-width: 880px; margin: 2em auto;
  padding: 0 1em; overflow-wrap: anywhere }
section { border-top: 1px solid #ccd; margin-top: 1.5em }
h2 { font-size: 1.1em }
b { color: white; border-radius: 4px; padding: 1px 7px; margin-right: .4em }
b.passed { background: #1d7a46 } b.changed { background: #9a6200 } b.failed { background: #c22 }
svg { width: 100%; border-radius: 6px }
path { fill: none; stroke: #0a58d6; stroke-width: 3; stroke-linejoin: round }
path.take { stroke: #444; stroke-width: 2; stroke-dasharray: 6 5 }
circle { stroke: white; stroke-width: 2; fill: #0a58d6 }
circle.passed { fill: #1d7a46 } circle.changed { fill: #9a6200 } circle.failed { fill: #c22 }
text { font-size: 12px; text-anchor: middle; paint-order: stroke; stroke: white; stroke-width: 3;
  stroke-linejoin: round }
"""
KEY = (
    "The large dot is where to look. A blue line is the run, from its blue dot, and a dashed one "
    "the take as it was played. A blue dot alone is the nearest that a search got. "
    "Orange volumes kill. For traps and bounds, floor is tinted green where it was reached, "
    "or red where it is wrong."
)


def page(
    level: str, results: Sequence[tuple[Case, Callable[[], World]]], png: Callable[[Pixels], bytes]
) -> str:
    """Each result comes with what gives its level, standing still."""
    ordered = sorted(results, key=lambda result: (result[0].passed, result[0].status != CHANGED))
    title = f"{html.escape(level)}: {tally([case for case, _ in results])}"
    lines = ["<!DOCTYPE html>", '<html lang="en">', '<meta charset="utf-8">']
    lines += ['<meta name="viewport" content="width=device-width">', f"<title>{title}</title>"]
    lines += [f"<style>{STYLE}</style>", f"<h1>{title}</h1>", f"<p>{KEY}</p>"]
    if len(ordered) > MOST_PICTURES:
        lines.append(f"<p>Only the first {MOST_PICTURES} results have pictures.</p>")
    for number, (case, world) in enumerate(ordered):
        word = "failed" if not case.passed else CHANGED if case.status == CHANGED else "passed"
        heading = f'<b class="{word}">{word}</b> {html.escape(f"{case.test}: {case.name}")}'
        lines += [
            f"<section><h2>{heading}</h2>",
            f"<p>{html.escape(case.message.removeprefix(f'{CHANGED}: '))}</p>",
        ]
        lines += _picture(case, world(), word, png) if number < MOST_PICTURES else ()
        lines.append("</section>")
    return "\n".join(lines) + "\n</html>\n"


def _picture(case: Case, world: World, word: str, png: Callable[[Pixels], bytes]) -> Iterator[str]:
    runs = {
        kind: _stretches(trace)
        for kind, trace in (("take", case.played), ("run", case.trace))
        if trace
    }
    points = [case.position, *case.places]
    points += [point for stretches in runs.values() for stretch in stretches for point in stretch]
    view = snapshot(world, np.array(points))
    if len(case.places) > 2:
        _tint(view, case.places, REACHED if case.passed else WRONG)
    yield f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="The level, from above">'
    data = base64.b64encode(png(view.pixels)).decode()
    yield f'<image width="{WIDTH}" height="{HEIGHT}" href="data:image/png;base64,{data}"/>'
    for kind, stretches in runs.items():
        moves = (" ".join(f"{x:.0f},{y:.0f}" for x, y in view.project(each)) for each in stretches)
        yield f'<path class="{kind}" d="M{" M".join(moves)}"/>'
    dots = [(each[0][0], "", 5) for each in runs.values()]
    dots += [(case.places[1], "", 5)] if len(case.places) == 2 else []
    for point, kind, radius in [*dots, (case.position, word, 8)]:
        x, y = view.project(point)
        yield f'<circle class="{kind}" cx="{x:.0f}" cy="{y:.0f}" r="{radius}"/>'
    yield from _names(case, view)
    yield "</svg>"


def _stretches(trace: Trace) -> list[list[Vec3]]:
    """Parted at each respawn, and without the long fall before it."""
    lowest = min((s.position[2] for s in trace.states if s.grounded), default=-np.inf)
    lowest = min(lowest, trace.states[0].position[2]) - 2 * trace.settings.height
    stretches: dict[int, list[Vec3]] = {}
    for state in (*trace.states[:: max(1, trace.tick_rate // 20)], trace.states[-1]):
        if state.position[2] >= lowest:
            stretches.setdefault(state.respawns, []).append(state.position)
    return list(stretches.values())


def _tint(view: Snapshot, places: Sequence[Vec3], color: tuple[int, int, int]) -> None:
    half, is_tinted = max(1, round(0.22 * view.scale)), np.zeros((HEIGHT, WIDTH), bool)
    for x, y in view.project(places).round().astype(int).tolist():
        is_tinted[max(0, y - half) : y + half + 1, max(0, x - half) : x + half + 1] = True
    view.pixels[is_tinted] = 0.45 * view.pixels[is_tinted] + np.multiply(color, 0.55)


def _names(case: Case, view: Snapshot) -> Iterator[str]:
    """Those that the result names come first, then those that the run touched."""
    touched = {
        touch.object for each in (case.trace.touches if case.trace else ()) for touch in each
    }
    said, written = f"{case.name} {case.message}", list[tuple[float, float, float]]()
    goals = re.findall('^"(.*?)" (?:un)?reachable', case.name)
    x, y = view.project(case.position)
    objects = [(name, x, y - LINE) for name in goals] + [
        o for o in view.objects if o[0] not in goals
    ]
    for name, x, y in sorted(objects, key=lambda o: (f'"{o[0]}"' not in said, o[0] not in touched)):
        half = LETTER * len(name) / 2
        x, y = min(max(x, half), WIDTH - half), max(y, LINE)
        is_clear = all(abs(x - u) > half + other or abs(y - v) > LINE for u, v, other in written)
        if is_clear and len(written) < MOST_NAMES:
            written.append((x, y, half))
            yield f'<text x="{x:.0f}" y="{y:.0f}">{html.escape(name)}</text>'
