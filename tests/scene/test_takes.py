import json

import bpy
import pytest

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.formats.routes import route_of
from bl_ext.user_default.traverse.addon.scene.samples import demo_course
from bl_ext.user_default.traverse.addon.simulation.controller import Controller
from bl_ext.user_default.traverse.addon.simulation.trace import Start
from support.runs import EAST, towards
from support.scenes import add_take, save_and_reopen


@pytest.fixture
def root(scene):
    return demo_course.add_demo_course(scene)


def demo_trace():
    return api.simulate(json.loads(demo_course.ROUTE.read_text()))


def through_json(route):
    return json.loads(json.dumps(route))


def test_the_demo_route_makes_every_move(root):
    outcome = api.run(json.loads(demo_course.ROUTE.read_text()))
    assert outcome.passed
    clips = {state.clip for state in outcome.trace.states}
    assert clips >= {"walk", "sprint", "crouch_walk", "jump", "fall", "wall_jump", "hang", "climb"}


def test_a_take_gives_back_every_state_after_a_save(root, tmp_path):
    trace = demo_trace()
    api.add_take(root, trace, "Première")
    save_and_reopen(tmp_path / "shot.blend")
    [take] = api.takes(bpy.data.objects["Runner"])
    assert take.name == "Première"
    assert take.trace.states == trace.states
    assert take.trace.to_dict() == trace.to_dict()
    assert [p and p.reason for p in take.trace.probes] == [p and p.reason for p in trace.probes]


def test_takes_are_numbered_and_stay_valid(root):
    first = add_take(root, (0.1, EAST))
    others = [add_take(root, (0.2, EAST)) for _ in range(20)]
    assert api.takes(root) == [first, *others]
    assert (first.name, others[-1].name, first.trace.duration) == ("Take 1", "Take 21", 0.1)


def test_a_take_with_calls_replays_from_its_route(root):
    character = api.Character(api.load_world(), (25, 0, 1.2), {"gravity": 12}, heading=33, frame=7)
    character.set_height(1.5, seconds=0.2)
    for tick in range(400):
        character.tick(towards(tick / 170, 1.3), ["sprint"] * (tick > 300))
        if tick == 20:
            assert character.wall_jump(7, 0.3)
        if tick == 120:
            assert character.climb_ledge()
        if tick > 120 and character.is_grounded:
            assert character.jump(1)
    take = api.add_take(root, character.trace)
    assert api.simulate(through_json(take.to_route())).to_dict() == character.trace.to_dict()


def test_a_stored_take_can_be_resumed_at_any_tick(root):
    trace, world = api.add_take(root, demo_trace()).trace, api.load_world()
    for tick in range(0, len(trace.commands), 7):
        state = trace.states[tick]
        resumed = Controller(world, trace.settings, Start(state.position, state.heading, state), 1)
        for command in trace.commands[tick : tick + 45]:
            resumed.tick(command)
        assert resumed.trace.states == trace.states[tick : tick + 46]
        again = api.simulate(through_json(route_of(resumed.trace)), world)
        assert again.states == resumed.trace.states


def test_a_take_keeps_its_motion_when_the_level_changes(root):
    take = add_take(root, (2, EAST))
    before = take.trace.to_dict()
    bpy.data.objects.remove(bpy.data.objects["Stairs"])
    assert take.trace.to_dict() == before
    assert api.simulate(take.to_route()).to_dict() != before


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda blob: blob[:-40], "damaged"),
        (lambda blob: blob[:200] + b"x" + blob[201:], "damaged"),
        (lambda blob: blob[:4] + b"\x09" + blob[5:], "format 9 is from a newer Traverse"),
    ],
)
def test_an_unreadable_take_is_refused_by_name_and_kept(root, damage, message):
    take = add_take(root, (1, EAST))
    # Blender 4.3 cuts bytes at their first zero when they replace other bytes.
    broken = take.item["data"] = damage(take.item.pop("data"))
    with pytest.raises(
        api.TraverseError, match=f'"Take 1" of "Runner" cannot be read: .*{message}'
    ):
        api.bake(root, take)
    assert take.item["data"] == broken


def test_a_copy_of_a_take_is_the_same_test(root):
    item = add_take(root, (0.1, EAST)).item
    item.is_test, item.goal, item.within, item.before = True, bpy.data.objects["Finish"], 2, 9
    item.expected.add().event = "grab"
    copy = api.duplicate_take(api.takes(root)[0]).item
    assert (copy.is_test, copy.goal.name, copy.within, copy.before) == (True, "Finish", 2, 9)
    assert [(row.event, row.rule) for row in copy.expected] == [("grab", "NEVER")]


def test_a_trace_of_over_an_hour_is_refused(root):
    character = api.Character(api.load_world(), (0, 0, 0), {"tick_rate": 10})
    for _ in range(36_010):
        character.tick()
    with pytest.raises(api.TraverseError, match="lasts 3,601 s; a take's limit is an hour"):
        api.add_take(root, character.trace)
