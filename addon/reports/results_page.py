"""Test results as one HTML page that needs no other file: a table, then a picture of each."""

import base64
import html
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..collision.world import World
from ..core.errors import sentence, sentences
from ..core.vectors import Vec3
from ..routes.level_tests import CHANGED, Case, tally
from ..simulation.trace import Trace
from .cutaway import KNEE
from .marks import MARKS, hidden_note, mark_of
from .picture import Pixels
from .rasterizer import HEIGHT, WIDTH
from .snapshot import Snapshot, snapshot

MOST_NAMES, MOST_PICTURES = 14, 200
LETTER, LINE = 7, 16
"""In pixels."""
LONGEST_OUTCOME = 110
"""In letters, in the table."""
REACHED, WRONG = (70, 170, 110), (215, 50, 50)
STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2026; max-width: 880px; margin: 2em auto;
  padding: 0 1em; overflow-wrap: anywhere }
section { border-top: 1px solid #ccd; margin-top: 1.5em }
h2 { font-size: 1.1em }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; vertical-align: top; padding: .35em .9em .35em 0;
  border-bottom: 1px solid #dde }
th, td:first-child, td:last-child { white-space: nowrap }
.passed { --mark: #1d7a46 } .changed { --mark: #9a6200 } .failed { --mark: #c22 }
.could-not-tell { --mark: #6b46c1 }
b, mark { color: white; background: var(--mark); border-radius: 4px; padding: 1px 7px }
b { margin-right: .4em }
aside { background: #fff4d6; border-radius: 6px; padding: .5em .8em; margin: 1em 0 }
svg { width: 100%; border-radius: 6px }
path { fill: none; stroke: #0a58d6; stroke-width: 3; stroke-linejoin: round }
path.take { stroke: #444; stroke-width: 2; stroke-dasharray: 6 5 }
circle { stroke: white; stroke-width: 2; fill: var(--mark, #0a58d6) }
text { font-size: 12px; text-anchor: middle; paint-order: stroke; stroke: white; stroke-width: 3;
  stroke-linejoin: round }
"""
KEY = (
    "The large dot is where to look. A blue line is the run, from its blue dot, and a dashed one "
    "the take as it was played. A blue dot alone is the nearest that a search got. "
    "Orange volumes kill. For traps and bounds, floor is tinted green where it was reached, "
    "or red where it is wrong. What would hide the run is cut away, and faint lines show its edges."
)


def page(
    level: str,
    results: Sequence[tuple[Case, Callable[[], World]]],
    png: Callable[[Pixels], bytes],
    hidden: Sequence[str] = (),
) -> str:
    """Each result comes with what gives its level, standing still."""
    ordered = sorted(results, key=lambda result: MARKS.index(mark_of(result[0])))
    title = f"{html.escape(level)}: {tally([case for case, _ in results])}"
    lines = ["<!DOCTYPE html>", '<html lang="en">', '<meta charset="utf-8">']
    lines += ['<meta name="viewport" content="width=device-width">', f"<title>{title}</title>"]
    lines += [f"<style>{STYLE}</style>", f"<h1>{title}</h1>"]
    lines += _table([case for case, _ in ordered])
    if hidden:
        lines.append(f"<aside>{html.escape(hidden_note(hidden, len(hidden)))}</aside>")
    lines.append(f"<p>{KEY}</p>")
    if len(ordered) > MOST_PICTURES:
        lines.append(f"<p>Only the first {MOST_PICTURES} results have pictures.</p>")
    for number, (case, world) in enumerate(ordered, 1):
        heading = f'<b class="{_style_of(case)}">{mark_of(case)}</b> {_title_of(case)}'
        lines += [
            f'<section id="result-{number}"><h2>{heading}</h2>',
            f"<p>{html.escape(_outcome_of(case))}</p>",
        ]
        lines += _picture(case, world(), png) if number <= MOST_PICTURES else ()
        lines.append("</section>")
    return "\n".join(lines) + "\n</html>\n"


def _table(cases: Sequence[Case]) -> Iterator[str]:
    yield "<table><tr><th>Result</th><th>Test</th><th>Outcome</th><th>Rests on</th></tr>"
    for number, case in enumerate(cases, 1):
        # The mark already says that it could not tell, so the table gives the reason.
        first, *rest = sentences(_outcome_of(case))
        outcome = rest[0] if rest and first.lower().endswith(mark_of(case)) else first
        outcome += f": {sentences(case.cause)[0]}" * bool(case.cause and case.is_news)
        cells = (
            f'<mark class="{_style_of(case)}">{mark_of(case)}</mark>',
            f'<a href="#result-{number}">{_title_of(case)}</a>',
            html.escape(textwrap.shorten(outcome, LONGEST_OUTCOME, placeholder="…")),
            case.basis or "played" * bool(case.trace),
        )
        yield f"<tr>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"
    yield "</table>"


def _style_of(case: Case) -> str:
    return mark_of(case).replace(" ", "-")


def _title_of(case: Case) -> str:
    return html.escape(f"{case.test}: {case.name}")


def _outcome_of(case: Case) -> str:
    return sentence(case.message.removeprefix(f"{CHANGED}: "))


def _picture(case: Case, world: World, png: Callable[[Pixels], bytes]) -> Iterator[str]:
    runs = {
        kind: _stretches(trace)
        for kind, trace in (("take", case.played), ("run", case.trace))
        if trace
    }
    paths = {
        kind: [point for each in stretches for point in each] for kind, stretches in runs.items()
    }
    # Cutting for all the floor that was reached would leave nothing standing on it, and cutting for
    # the old take would take out the very thing that now stops it.
    reached = case.places if case.passed and len(case.places) > 2 else ()
    subjects = [case.position, *(() if reached else case.places), *paths.get("run", ())]
    view = snapshot(
        world, np.array(subjects), np.reshape([*reached, *paths.get("take", ())], (-1, 3))
    )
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
    for point, kind, radius in [*dots, (case.position, _style_of(case), 8)]:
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
    for (x, y), place in zip(
        view.project(places).round().astype(int).tolist(), places, strict=True
    ):
        tile = np.s_[max(0, y - half) : y + half + 1, max(0, x - half) : x + half + 1]
        # A wall or a floor in front of it is not tinted.
        is_tinted[tile] |= view.heights[tile] < place[2] + KNEE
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
