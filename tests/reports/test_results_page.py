"""The page's table, and what its pictures show."""

import re

import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse.addon.reports import results_page
from bl_ext.user_default.traverse.addon.reports.snapshot import snapshot
from bl_ext.user_default.traverse.addon.routes.expectations import PROVED, SEARCHED, UNSURE
from bl_ext.user_default.traverse.addon.routes.level_tests import CHANGED, Case
from support import levels
from support.levels import box
from support.runs import Run

FLOOR, NOTHING = box(-6, 6, -4, 4, -0.3, 0), np.empty((0, 3))
WALLS = [box(-6, 6, y, y + 0.2, 0, 6) for y in (-4, 4)]
WALLS += [box(x, x + 0.2, -4, 4, 0, 6) for x in (-6, 6)]
UPPER, ROOF = box(-6, 6, -4, 4, 2.8, 3), box(-6, 6, -4, 4, 6, 6.2)
ROUND, UP = np.meshgrid(np.linspace(0, 2 * np.pi, 60), np.linspace(0, np.pi / 2, 20))
DOME = levels.lattice(
    np.dstack([6 * np.cos(ROUND) * np.cos(UP), 4 * np.sin(ROUND) * np.cos(UP), 6 * np.sin(UP)])
)


def line(y, z):
    return np.linspace((-3, y, z), (3, y, z), 30)


def shown_at(view, points):
    """The height of what the picture shows where each point is."""
    x, y = view.project(points).round().astype(int).T
    return view.heights[y, x]


@pytest.mark.parametrize("is_joined", [False, True])
@pytest.mark.parametrize(
    ("parts", "run"),
    [
        ([*WALLS, box(-6, 6, -4, 4, 2, 2.1)], line(-2.9, 0)),
        ([*WALLS, UPPER, ROOF], np.concatenate([line(0, 0), line(2, 3)])),
        ([DOME], line(-2.5, 0)),
    ],
    ids=["a room with a low roof", "two storeys", "a dome"],
)
def test_a_picture_shows_the_floor_under_the_whole_run(parts, run, is_joined):
    world = Run(*([levels.join(FLOOR, *parts)] if is_joined else [FLOOR, *parts])).world
    assert shown_at(snapshot(world, run, NOTHING), run) == approx(run[:, 2], abs=0.01)


def test_what_hides_nothing_is_left_whole():
    world = Run(FLOOR, WALLS[0], box(3.4, 4.4, -3.5, -2.5, 0, 1.5), box(-2, 2, 0, 1, 0, 2)).world
    tops = np.array([(3.9, -3, 1.5), (0, 0.5, 2)])
    assert shown_at(snapshot(world, line(-3, 0), NOTHING), tops) == approx(tops[:, 2], abs=0.01)


def test_floor_that_was_reached_loses_its_roof_and_keeps_what_stands_on_it():
    world = Run(FLOOR, box(-6, 6, -1, 4, 2, 2.1), box(1, 3, -3.5, -1.5, 0, 1.5)).world
    floor = np.concatenate([line(3, 0), line(-1.2, 0)])
    view, points = snapshot(world, np.array([(-5, -3.9, 0)]), floor), [(0, 3, 0), (2, -2, 1.5)]
    assert shown_at(view, points) == approx([0, 1.5], abs=0.01)


def test_the_table_has_the_worst_first_with_what_each_rests_on(monkeypatch):
    monkeypatch.setattr(results_page, "MOST_PICTURES", 0)
    where = 1, (0, 0, 0), ""
    cases = [
        Case("A", "a", True, "none was found. It looked hard", *where, basis=SEARCHED),
        Case("B", "b", True, "it takes another way", *where, Run(FLOOR).trace, status=CHANGED),
        Case("C", "c", False, 'it could not tell. "Lift" is too wide', *where, basis=UNSURE),
        Case("D", "d", False, "a way takes 2.5 s", *where, basis=PROVED),
    ]
    page = results_page.page("level", [(case, None) for case in cases], None)
    cells = [re.sub("<.*?>", "", cell) for cell in re.findall("<td>(.*?)</td>", page)]
    assert np.reshape(cells, (4, 4)).tolist() == [
        ["failed", "D: d", "A way takes 2.5 s", "proved"],
        ["could not tell", "C: c", "&quot;Lift&quot; is too wide", "could not tell"],
        ["changed", "B: b", "It takes another way", "played"],
        ["passed", "A: a", "None was found", "searched"],
    ]
