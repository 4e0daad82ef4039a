import math

import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from support import levels
from support.runs import EAST, MM
from support.scenes import add_floor, add_mesh, add_object, snapshot, steps


@pytest.fixture(autouse=True)
def level(scene):
    add_floor()
    add_mesh("Door", levels.box(0, 1, -1, 1, 0, 9), location=(6, 0, 0))
    add_object("Mark", location=(0, 5, 1), rotation_euler=(0, 0, math.pi / 2))


def verdicts(*expect, run=((1, EAST), (1, EAST, "jump"))):
    return [
        verdict.passed for verdict in api.run({"steps": steps(*run), "expect": expect}).verdicts
    ]


def test_the_form_of_a_trace():
    route = {
        "start": {"position": [0, 0, 0], "heading": 90},
        "steps": steps((1, EAST), (1, EAST, "jump")),
    }
    trace = api.simulate(route).to_dict()
    assert (trace["format"], trace["tick_rate"], len(trace["ticks"])) == (1, 60, 121)
    assert trace["ticks"][0] == {
        "time": 0,
        "position": approx([0, 0, 0], abs=MM),
        "velocity": [0, 0, 0],
        "heading": 90,
        "height": 1.8,
        "flags": 1,
        "state": "STANDING",
        "clip": "stand",
        "ledge": None,
    }
    assert trace["events"][0] == {"tick": 61, "type": "jump"}


def test_steps_are_rounded_to_ticks():
    route = {"steps": [{"seconds": 0.024}, {"seconds": 0.026}, {"ticks": 30.0}, {"seconds": 0}]}
    assert len(api.simulate(route).commands) == 1 + 2 + 30


def test_a_press_is_a_button_that_was_up_the_tick_before():
    held = steps((1, EAST, "jump"), (1, (0, 1), "jump"))
    assert [e.tick for e in api.simulate({"steps": held}).events if e.type == "jump"] == [1]


def test_until_ends_the_step_or_fails():
    waits = [{"seconds": 5, "move": EAST, "until": "wall_contact"}, {"seconds": 1, "until": "grab"}]
    outcome = api.run({"steps": waits})
    assert [state.on_wall for state in outcome.trace.states[-62:-60]] == [False, True]
    assert [verdict.passed for verdict in outcome.verdicts] == [True, False]


@pytest.mark.parametrize("speed", [4, 40])
def test_toward_ends_near_the_target(speed):
    def end(target):
        settings = {"walk_speed": speed, "acceleration": 1e5}
        trace = api.simulate({"settings": settings, "steps": [{"seconds": 9, "toward": target}]})
        assert trace.duration < 2
        return trace.states[-1].position

    assert math.dist(end([3, -4, 0]), (3, -4, 0)) <= 0.1
    assert 6 - 0.3 - 0.1 <= end("Door")[0] <= 6 - 0.3
    assert 5 - 0.3 - 0.1 <= end("Mark")[1] <= 5.3


def test_toward_a_point_in_the_air_stops_under_it():
    trace = api.simulate({"steps": [{"seconds": 4, "toward": [5, 0, 0.5], "hold": ["sprint"]}]})
    assert max(state.position[0] for state in trace.states) == approx(5, abs=0.1)
    assert (trace.states[-1].heading, *trace.states[-1].velocity) == approx((90, 0, 0, 0))


def test_reach_is_from_the_capsule_to_an_object_and_from_the_feet_to_a_point():
    stay = [(0.1, (0, 0))]
    assert verdicts(
        {"reach": "Door", "within": 5.71}, {"reach": "Door", "within": 5.69}, run=stay
    ) == [True, False]
    assert verdicts(
        {"reach": "Mark", "within": 4.71}, {"reach": "Mark", "within": 4.69}, run=stay
    ) == [True, False]
    assert verdicts({"reach": [0, 0, 0.49]}, {"reach": [0, 0, 0.51]}, run=stay) == [True, False]


def test_reach_can_have_a_deadline():
    assert verdicts(*({"reach": [3, 0, 0], "before": time} for time in (0.7, 0.6))) == [True, False]


def test_events_are_counted():
    counts = [{"event": "jump", "count": count} for count in (0, 1, 2)]
    others = [{"event": "jump"}, {"event": "grab"}, {"never": "grab"}, {"never": "jump"}]
    assert verdicts(*counts, *others) == [False, True, False, True, False, True, False]


def test_a_character_fills_in_and_settings_outrank_a_preset():
    root = api.add_character((1, 2, 0))
    root.traverse.settings.gravity = 11
    trace = api.simulate({"character": "Character", "steps": []})
    assert (*trace.states[0].position[:2], trace.settings.gravity) == (1, 2, 11)
    route = {
        "character": "Character",
        "preset": "human",
        "settings": {"walk_speed": 2},
        "start": "Mark",
    }
    trace = api.simulate({**route, "steps": []})
    assert (trace.settings.gravity, trace.settings.walk_speed) == (9.81, 2)
    assert (trace.states[0].position, trace.states[0].heading) == ((0, 5, 1), 90)


def test_the_frame_is_the_scene_s_first_by_default(scene):
    scene.frame_start, scene.frame_current = 12, 40
    assert api.simulate({"steps": []}).frame == 12


def test_names_in_any_letter_case_read_alike():
    clean = {"steps": [{"seconds": 1, "hold": ["jump"], "until": "apex"}]}
    typed = {"steps": [{"seconds": 1, "hold": [" Jump"], "until": "APEX"}]}
    assert api.simulate(typed).to_dict() == api.simulate(clean).to_dict()


STEP = {"seconds": 1}
BAD_ROUTES = [
    ([], "a route must be an object"),
    ({}, 'needs "steps"'),
    ({"stpes": []}, 'unknown key "stpes"; did you mean "steps"'),
    ({"format": 2, "new": 1}, "format 2 is from a newer Traverse"),
    ({"steps": [STEP, {"secnds": 1}]}, r'steps\[1\]: unknown key "secnds"; did you mean "seconds"'),
    ({"steps": [{"move": [1, 0]}]}, 'either "seconds" or "ticks"'),
    ({"steps": [{"seconds": -1}]}, "seconds must be from 0"),
    ({"steps": [{"ticks": 1.5}]}, "whole number"),
    ({"steps": [{"seconds": 1e9}]}, "the limit is an hour"),
    ({"steps": [{"seconds": 1801}] * 2}, "the limit is an hour"),
    ({"steps": [STEP | {"move": [1, 0, 0]}]}, "move must be a list of 2"),
    ({"steps": [STEP | {"move": [math.inf, 0]}]}, "move must be a finite number"),
    ({"steps": [STEP | {"hold": ["jmup"]}]}, 'unknown button "jmup"; did you mean "jump"'),
    ({"steps": [STEP | {"until": "landed"}]}, 'did you mean "land"'),
    ({"steps": [STEP | {"toward": "door"}]}, 'unknown object "door"; did you mean "Door"'),
    ({"steps": [STEP | {"height": 0.1}]}, "twice the radius"),
    ({"steps": [STEP | {"call": [["jump"]]}]}, r"jump\(speed\)"),
    ({"steps": [], "start": {"position": [0, 0]}}, "start: position must be a list of 3"),
    ({"steps": [], "start": {"state": {"height": 1.8}}}, "start: state: .*standing_height"),
    ({"steps": [], "character": "Door"}, '"Door" is not a character'),
    ({"steps": [], "preset": "Platfromer"}, 'did you mean "Platformer"'),
    ({"steps": [], "settings": {"gravity": -1}}, "settings: gravity must be from 0"),
    ({"steps": [], "expect": [{"reach": "Door", "count": 1}]}, r'expect\[0\]: "count" does not go'),
    ({"steps": [], "expect": [{}]}, "needs one of"),
]


@pytest.mark.parametrize(("route", "message"), BAD_ROUTES)
def test_a_bad_route_is_refused_with_its_place_and_changes_nothing(route, message):
    before = snapshot()
    with pytest.raises(api.TraverseError, match=message):
        api.simulate(route)
    assert snapshot() == before
