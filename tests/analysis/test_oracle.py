"""The level's answers against random play, and the oracle against answers that are known lies."""

import pytest

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.routes.expectations import PROVED, Verdict
from support import levels
from support.oracle import blockouts
from support.oracle.level import Level
from support.oracle.questions import Place, Question
from support.oracle.shapes import Box, Sphere
from support.oracle.trial import Trial
from support.scenes import add_mesh, steps

EAST, WEST, STILL = (1, 0), (-1, 0), (0, 0)
START, SHELF, PIT = (0, 0, 0), (0, 2.5, 0.6), (4, 0, -3)
TO_THE_PIT = (0.6, EAST), (1.5, STILL)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [33, 41, 108])
def test_random_play_contradicts_no_answer(seed):
    trial = Trial(blockouts.build(seed), ticks=5000).run()

    assert not trial.findings, f"scripts/oracle.py --seed {seed} --count 1 --ticks 5000\n" + (
        trial.report()
    )


def yard(has_kill_plane=False):
    """A floor with a shelf on it and an open west edge. East is a pit that no jump leaves."""
    add_mesh("Floor", levels.box(-2, 2, -3, 3, -3, 0))
    add_mesh("Shelf", levels.box(-1, 1, 2, 3, 0, 0.6))
    add_mesh("Pit", levels.box(2, 8, -3, 3, -4, -3))
    if has_kill_plane:
        api.set_role(add_mesh("Lava", levels.sheet(-50, 50, -50, 50, -6)), "kill")
    trial = Trial(Level("yard", 0, "Godot", START, Box((3, 0, 0), (6, 4, 5))), ticks=3000)
    trial.play()
    return trial


def found_in(trial, question, passed, rows=None, places=()):
    """The kinds of finding in an answer, whose way is `rows` of steps."""
    way = rows and api.simulate({**trial.level.route, "steps": steps(*rows)})
    trial.findings.clear()
    trial.judge(
        question, Verdict("", passed, "", len(way.commands) if way else 0, way, places, PROVED)
    )
    return [finding.kind for finding in trial.findings]


def test_play_shows_up_false_answers_and_no_true_ones(scene):
    trial, sky = yard(), Place((0, 0, 9))
    stood, lived = "unreachable, but play stood there", "not reachable, but play lived there"

    assert found_in(trial, Question("unreachable", Place(SHELF)), True) == [stood]
    [finding] = trial.findings
    assert api.simulate(finding.route).states[-1].position == pytest.approx(SHELF, abs=0.5)
    assert found_in(trial, Question("unreachable", sky), True) == []
    assert found_in(trial, Question("unreachable", Place(SHELF), {}, Sphere(SHELF, 1)), True) == []
    assert found_in(trial, Question("reachable", Place(SHELF), {"window": 0}), False) == [lived]
    assert found_in(trial, Question("reachable", Place(SHELF), {"moves": []}), False) == []
    assert found_in(trial, Question("no_traps"), False, places=[PIT]) == []
    assert found_in(trial, Question("no_traps"), False, places=[SHELF]) == [
        "a trap, but play got on from it"
    ]


@pytest.mark.parametrize("has_kill_plane", [False, True])
def test_a_fall_leaves_the_bounds_unless_a_kill_volume_ends_it(scene, has_kill_plane):
    trial, inside = yard(has_kill_plane), Question("inside")
    as_a_pass = [] if has_kill_plane else ["inside, but play fell out"]
    as_a_failure = ["way stays inside"] if has_kill_plane else []

    assert found_in(trial, inside, True) == as_a_pass
    assert found_in(trial, inside, False, [(1, WEST)]) == as_a_failure
    assert found_in(trial, inside, False, TO_THE_PIT) == ["way stays inside"]


def test_a_way_must_do_what_its_answer_says(scene):
    trial, landing = yard(), Place((3, 0, -3))

    def faults(terms, rows=TO_THE_PIT, place=landing, avoided=None):
        return found_in(trial, Question("reachable", place, terms, avoided), True, rows)

    assert faults({"before": 2, "fall": 3.1}, avoided=Sphere((1, 2, 0), 1)) == []
    assert faults({"before": 0.7}) == ["way is late"]
    assert faults({"fall": 2.5}) == ["way falls too far"]
    assert faults({}, avoided=Sphere((1, 0, 0), 0.2)) == ["way touches what it avoids"]
    assert faults({}, place=Place(SHELF)) == ["way misses its place"]
    assert faults({}, [(1, WEST)], Place((-1, 0, 0))) == ["way dies"]
    # With no coyote time, a jump at the very edge cannot come later.
    leap = (0.35, EAST), (0.4, EAST, "jump"), (1.5, STILL)
    assert faults({"window": 0}, leap, Place((1, 0, 0))) == []
    assert faults({"window": 0.9}, leap, Place((1, 0, 0))) == ["way is too tight"]
    assert faults({"moves": [], "window": 0}, leap, Place((1, 0, 0))) == ["way makes a barred move"]
