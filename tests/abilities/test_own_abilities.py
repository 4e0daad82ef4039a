"""Abilities from users' scripts: the manual's glide, files that outlive it, and mistakes."""

import dataclasses
import json
import math
import re
import sys
from typing import NamedTuple

import bpy
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon import cli
from bl_ext.user_default.traverse.addon.analysis.metrics import passes
from bl_ext.user_default.traverse.addon.analysis.obstacles import obstacles_of
from bl_ext.user_default.traverse.addon.formats.settings import preset_to_dict, read_preset
from bl_ext.user_default.traverse.addon.play import bindings
from bl_ext.user_default.traverse.addon.simulation import registry
from bl_ext.user_default.traverse.addon.simulation.settings import with_values
from support import levels, scenes
from support.abilities import GLIDE, GLIDE_SOURCE, own, registered
from support.runs import DEFAULTS, EAST, IDLE, Run

NEEDS = 'needs the ability "studio.glide", which is not installed'


def test_the_manual_s_glide_is_short_and_falls_at_its_speed():
    assert len(GLIDE_SOURCE.splitlines()) < 60
    with registered(GLIDE):
        bpy.context.window_manager.keyconfigs.update()
        assert bindings.current_keys()["glide"] == ["G"]
        run = Run(levels.floor(), at=(0, 0, 9), glide=True).go(1, IDLE, "glide")
        assert (run.velocity[2], run.character.state, run.events) == (-2, "GLIDING", ["glide"])
        assert Run(levels.floor(), at=(0, 0, 20)).go(1, IDLE, "glide").velocity[2] == approx(-20)
    assert "glide" not in bindings.current_keys()


@pytest.fixture
def orphan(scene, tmp_path):
    """A saved take of a glide, opened where that is not installed. And what it was before."""
    scenes.add_floor()
    with registered(GLIDE):
        root = api.add_character()
        api.add_mannequin(root)
        root.traverse.settings.glide, root.traverse.settings.glide_fall_speed = True, 1.25
        take = scenes.add_take(root, (0.1, EAST, "jump"), (1.8, EAST, "glide"))
        take.item.is_test = True
        api.bake(root, take)
        before = take.trace
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "glide.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "glide.blend"))
    return api.takes(bpy.data.objects["Character"])[0], before


def test_its_take_scrubs_bakes_and_exports_without_it(orphan, tmp_path):
    take, before = orphan
    root = take.character
    assert take.needs == ["studio.glide"]
    assert take.trace.to_dict() == before.to_dict()
    action = api.bake(root, take)
    assert "glide" in action.pose_markers
    [(x, y, z, state)] = scenes.on_frames([25], lambda: (*root.location, root["state"]))
    assert ((x, y, z), state) == (approx(before.states[60].position, abs=0.005), 100)
    api.export(root, take, tmp_path / "shot.glb")
    events = json.loads((tmp_path / "shot.events.json").read_text())["events"]
    assert [event["type"] for event in events] == ["jump", "apex", "glide", "land"]


def test_all_that_would_run_it_says_what_it_needs(orphan, capsys):
    take, before = orphan
    root = take.character
    for run in (
        lambda: api.resimulate(root, take),
        lambda: api.simulate(take.to_route()),
        lambda: api.simulate({"character": root.name, "steps": []}),
        lambda: read_preset(preset_to_dict(before.settings)),
    ):
        with pytest.raises(api.TraverseError, match=NEEDS):
            run()
    assert not bpy.ops.traverse.reach_map.poll()
    bpy.ops.traverse.drop_ability(ability="studio.glide")
    assert bpy.ops.traverse.reach_map.poll()
    assert cli.main(["check", bpy.data.filepath]) == cli.BAD_INPUT
    assert NEEDS in capsys.readouterr().err


def test_trimmed_and_saved_without_it_the_take_runs_again_once_it_is_back(orphan, tmp_path):
    take, before = orphan
    api.trim_take(api.duplicate_take(take), 25, 99)
    scenes.save_and_reopen(tmp_path / "again.blend")
    with registered(GLIDE):
        root = bpy.data.objects["Character"]
        assert root.traverse.settings.glide_fall_speed == 1.25
        again = api.resimulate(root, api.takes(root)[1]).trace
        assert (again.states, again.events[0].type) == (before.states[60:], "land")


def test_a_later_form_of_it_opens_the_take_with_defaults_for_what_is_new(orphan):
    class Wings(NamedTuple):
        fuel: float = 3.0
        is_open: bool = False

    parts = [part for part in GLIDE.parts if not isinstance(part, api.Memory)]
    parts += [api.Memory("glide", Wings()), api.Setting("glide_fuel", 3.0, "Fuel", "", "s", 0, 9)]
    with registered(dataclasses.replace(GLIDE, parts=tuple(parts))):
        trace = orphan[0].trace
        assert (trace.states[60].memory["glide"], trace.settings.glide_fuel) == (Wings(3, True), 3)


def test_a_file_has_no_code_and_needs_nothing_that_is_off(scene):
    scenes.add_floor()
    with registered(GLIDE):
        root = api.add_character()
        route = scenes.add_take(root, (0.2, EAST)).to_route()
    assert "glide" not in json.dumps(route)
    assert (api.takes(root)[0].needs, bpy.data.texts[:]) == ([], [])
    assert api.simulate(route).states == api.takes(root)[0].trace.states


@pytest.mark.slow
def test_the_command_line_takes_the_script(orphan, tmp_path):
    (tmp_path / "glide.py").write_text(GLIDE_SOURCE)
    command = "--command", "traverse", "check", bpy.data.filepath
    assert scenes.blender("--python", tmp_path / "glide.py", *command).returncode == 0


class Count(NamedTuple):
    ticks: int = 0


COUNT = api.Memory("count", Count())


def set_to(name, value):
    return lambda context: setattr(context.state, name, value)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda _: 1 / 0, r"ZeroDivisionError: division by zero \(test_own_abilities.py, line \d+"),
        (set_to("vertical_speed", math.nan), "vertical_speed must be a finite number"),
        (set_to("impulse", (1e9, 0)), "impulse must be from"),
        (set_to("input_velocity", (1, 0, 0)), "input_velocity must be a list of 2"),
        (set_to("activity", "FLYING"), 'unknown state "FLYING"'),
        (set_to("activity", "HANGING"), "only start_mode and end_mode may"),
        (set_to("base_velocity", (math.nan, 0, 0)), "base_velocity must be a finite number"),
        (set_to("wall_normal", (1, 0, 0)), "wall_normal must be a list of 2"),
        (set_to("turning_to", (3, 4)), "turning_to must be from -1"),
        (lambda _: sys.exit(), "SystemExit"),
        (
            lambda c: api.Memory("other", Count()).update(c.state, ticks=1),
            'the Memory "other" is not',
        ),
        (lambda context: context.emit("flap"), 'unknown event "flap"'),
        (lambda context: context.start_mode("FLYING"), 'unknown mode "FLYING"'),
        (lambda context: context.move_and_slide((1e9, 0, 0)), "ValueError: a velocity must be up"),
        (lambda context: COUNT.update(context.state, ticks=[1]), "ticks must be a number"),
    ],
)
def test_a_fault_in_a_rule_names_the_ability_and_leaves_the_last_whole_tick(fault, message):
    with registered(own(COUNT, after_move=lambda c: c.tick == 6 and fault(c))):
        run = Run(levels.floor(), mine=True)
        with pytest.raises(api.TraverseError, match=f'"test.mine" failed in after_move: {message}'):
            run.go(1, EAST)
        assert (run.now, run.character.position) == (5, run.trace.states[5].position)
        run.verify()


def test_a_call_is_replayed_and_does_nothing_with_the_ability_off():
    hop = api.CallType("hop", {"speed": 9}, lambda context, speed: context.launch(speed) or True)
    with registered(own(hop)):
        runs = [Run(levels.floor(), mine=is_on) for is_on in (True, False)]
        assert [run.character.call("hop", 4) for run in runs] == [True, False]
        assert [run.go(0.2).verify().position[2] for run in runs] == approx([0.4, 0], abs=1e-3)


def test_the_search_finds_a_move_that_declares_only_a_button():
    def leap(context):
        if context.state.grounded and "leap" in context.pressed:
            context.launch(14)

    world = levels.world_of(levels.sheet(-8, 8, -8, 8, 0), levels.box(2, 5, -2, 2, 0, 4.5))
    with registered(own(api.Button("leap", ("F",), "", is_tapped=True), before_move=leap)):
        for is_on in (True, False):
            settings = {"mine": is_on, "wall_jump": False, "climb": False}
            route = api.find_route((0, 0, 0), (3.5, 0, 4.5), settings, world)
            assert (route is not None) == is_on


@pytest.mark.parametrize(
    ("ability", "message"),
    [
        ("glide", "must be an api.Ability"),
        (dataclasses.replace(own(), id="glide"), "with a dot between"),
        (own(switch=""), "its switch must name one of its settings"),
        (own("speed"), "a part is one of Setting"),
        (own(before_move=3), "before_move must be a function"),
        (own(api.Setting("gravity", 1.0, "", "")), '"Air" has that one'),
        (own(api.Setting("read", 1.0, "", "")), "Traverse has that one"),
        (own(api.Setting("mine", 1.0, "", "")), "another of its parts"),
        (own(api.Setting("My Speed", 1.0, "", "")), "lower-case letters"),
        (own(api.Setting("speed", 5.0, "", "")), "speed must be from 0 to 1, not 5"),
        (own(api.Setting("side", "up", "", "", choices=("in", "out"))), 'unknown side "up"'),
        (own(api.Button("rewind", ("F",), "")), "Traverse has that one"),
        (own(api.Button("fly", ("f",), "")), 'Blender spells that key "F"'),
        (own(api.Button("fly", "F", "")), "its keys must be a list"),
        (own(api.Button("fly", ("ESC",), "")), "play uses the key ESC for Stop"),
        (own(api.Button("fly", ("X",), "")), "play uses the key X for Leave Out"),
        (own(api.CallType("boost", ["speed"], print)), "its limits must be an object"),
        (own(api.Move("fly"), api.Move("swoop")), "it can have one Move"),
        (own(api.Button("fly", ("F",), "", "WINGS")), 'unknown icon "WINGS"'),
        (own(api.Activity("FLYING", 7, "")), "its number must be from 100"),
        (own(api.Mode("FLYING", 100, "", "fly", print)), 'no ClipType is called "fly"'),
        (own(api.Memory("fuel", Count)), "an instance of a named tuple"),
        (own(api.Memory("fuel", Count(None))), "ticks must be a number"),
        (own(api.AirMove("fly", button="fly")), 'no Button is called "fly"'),
        (own(api.gap_obstacle("far", "Far", ("fly",))), 'no Move is called "fly"'),
    ],
)
def test_a_bad_declaration_is_refused_and_changes_nothing(ability, message):
    before = dict(registry.installed)
    with pytest.raises(api.TraverseError, match=re.escape(message)):
        api.register_ability(ability)
    assert registry.installed == before


def test_a_script_can_be_run_again_and_a_built_in_move_cannot_be_taken_away(scene):
    settings = api.add_character().traverse.settings
    with registered(own(api.Setting("side", "in", "", "", choices=("in", "out")))):
        settings.side, settings.mine = "out", True
        api.register_ability(own(api.Setting("side", "in", "", "", choices=("up", "out", "in"))))
        assert (settings.side, settings.mine) == ("out", True)
    with pytest.raises(api.TraverseError, match='unknown ability of your own "jump"'):
        api.unregister_ability("jump")


def test_nothing_happens_before_the_first_tick(scene):
    scenes.add_floor()
    root = api.add_character()
    with registered(own(api.EventType("hum"), describe=lambda context: context.emit("hum"))):
        take = scenes.add_take(root, (0.05, EAST), settings={"mine": True})
        assert [event.tick for event in take.trace.events] == [1, 2, 3]
    with (
        registered(own(COUNT, on_start=lambda context: COUNT.update(context.state, ticks=3))),
        pytest.raises(api.TraverseError, match="on_start: it must not change the state"),
    ):
        Run(levels.floor(), mine=True)


def test_a_landing_can_be_answered_with_a_bounce():
    with registered(own(on_support=lambda context: context.launch(8))):
        run = Run(levels.floor(), at=(0, 0, 2), mine=True).until("land", EAST).until("apex", EAST)
        assert (run.events, run.position[2]) == (["land", "apex"], approx(8**2 / 40, abs=0.01))


def test_a_mode_that_starts_in_a_hang_lets_go():
    mode = api.Mode("BACKING", 100, "", "fall", lambda context: context.move_and_slide((-3, 0, 0)))
    call = api.CallType("back", {}, lambda context: context.start_mode("BACKING"))
    with registered(own(mode, call)):
        run = Run(levels.floor(), levels.block(0.35, 3), mine=True).until("grab", EAST, "jump")
        run.character.call("back")
        assert (run.go(0.1).velocity, run.trace.states[-1].ledge) == (approx((-3, 0, 0)), None)


def test_a_pose_that_is_no_shape_of_a_body_is_named(scene):
    scenes.add_floor()
    root = api.add_character()
    api.add_mannequin(root)
    clip = api.ClipType("odd", "", pose=lambda *_: api.Shape(feet=api.Foot()))
    with registered(own(clip, describe=set_to("clip", "odd"))):
        take = scenes.add_take(root, (0.1, EAST), settings={"mine": True})
        with pytest.raises(api.TraverseError, match="failed in pose: a Shape's feet are two"):
            api.bake(root, take)


def test_a_field_that_changes_its_kind_takes_its_default(scene):
    scenes.add_floor()
    root, fuel = api.add_character(), api.Memory("count", Count(0.0))
    with registered(own(fuel, after_move=lambda context: fuel.update(context.state, ticks=0.5))):
        take = scenes.add_take(root, (1, EAST), settings={"mine": True})
        api.trim_take(take, 9, 20)
    with registered(own(COUNT)):
        assert take.trace.start.state.memory == take.trace.states[3].memory == {}


def test_a_route_that_turns_it_on_has_the_character_s_values_and_a_lost_choice_is_named(scene):
    scenes.add_floor()
    root = api.add_character()
    route = {"character": root.name, "abilities": ["test.mine"], "steps": []}
    with registered(own(api.Setting("side", "in", "", "", choices=("in", "out")))):
        root.traverse.settings.side = "out"
        assert api.simulate(route).settings.side == "out"
        root.traverse.settings.mine = True
        api.register_ability(own(api.Setting("side", "in", "", "", choices=("in", "up"))))
        with pytest.raises(api.TraverseError, match='unknown side "out"'):
            api.simulate(route)


def test_a_test_that_expects_its_event_is_copied_whole_and_names_it(scene):
    scenes.add_floor()
    take = scenes.add_take(api.add_character(), (0.1, EAST))
    with registered(GLIDE):
        take.item.is_test, take.item.expected.add().event = True, "glide"
    copy = api.duplicate_take(take)
    with pytest.raises(RuntimeError, match='the event "glide", whose ability is not installed'):
        bpy.ops.traverse.run_tests()
    with registered(GLIDE):
        assert copy.item.expected[0].event == "glide"


def test_an_override_keeps_its_values_when_the_script_runs_after_the_file_opens(scene, tmp_path):
    api.add_character()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, wanted):
        wanted.objects = ["Character"]
    root = wanted.objects[0].override_create()
    bpy.context.scene.collection.objects.link(root)
    root.override_library.is_system_override = False
    with registered(GLIDE):
        settings = root.traverse.settings
        assert not any(map(settings.is_property_readonly, ("glide", "glide_fall_speed")))
        settings.glide, settings.glide_fall_speed = True, 4
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.revert_mainfile()
    scenes.save_and_reopen(tmp_path / "shot.blend")
    with registered(GLIDE):
        settings = bpy.context.scene.objects[0].traverse.settings.read()
        assert (settings.glide, settings.glide_fall_speed) == (True, 4)


class Tower(NamedTuple):
    height: float = 0.0


def test_a_field_with_the_name_of_one_of_the_state_s_is_not_held_to_its_limit(scene):
    scenes.add_floor()
    root, tower = api.add_character(), api.Memory("tower", Tower())
    with registered(own(tower, after_move=lambda c: tower.update(c.state, height=150.0))):
        take = scenes.add_take(root, (1, EAST), settings={"mine": True})
        api.trim_take(take, 9, 20)
        assert tower.read(take.trace.start.state).height == 150


def spring(is_charged):
    """It leaps at 15 m/s: at a press, or when the button is let go after half a second."""

    def on_input(context):
        held = COUNT.read(context.state).ticks
        is_down = "spring" in context.state.buttons
        is_due = held >= 30 and not is_down if is_charged else "spring" in context.pressed
        COUNT.update(context.state, ticks=(held + 1) * is_down)
        if is_due and context.state.grounded:
            context.launch(15)
            context.emit("spring")

    moves = ("jump", "spring")
    parts = COUNT, api.EventType("spring", "", at_start=True), api.Move("spring")
    obstacles = api.wall_obstacle("up", "Up", moves), api.gap_obstacle("over", "Over", moves)
    button = api.Button("spring", ("F",), "", is_tapped=not is_charged)
    return own(button, *parts, *obstacles, on_input=on_input)


@pytest.mark.parametrize("is_charged", [False, True])
def test_a_take_off_of_one_s_own_is_found_and_measured(is_charged):
    world = levels.world_of(levels.sheet(-8, 8, -8, 8, 0), levels.box(2, 5, -2, 2, 0, 5.5))
    rise, length = 15**2 / (2 * 20), 7 * 2 * 15 / 20
    with registered(spring(is_charged)):
        assert api.find_route((-4, 0, 0), (3.5, 0, 5.5), {"mine": True}, world)
        settings = with_values(DEFAULTS, {"mine": True})
        up, over = (each for each in obstacles_of(settings) if each.name in ("up", "over"))
        # The round foot adds less than a radius to a height, and to each end of a gap.
        assert [passes(up, settings, size) for size in (rise, rise + 0.3)] == [True, False]
        assert [passes(over, settings, size) for size in (length, length + 0.9)] == [True, False]
        assert up.sizes(up.lanes(settings))[1] > rise + 0.3
        assert over.sizes(over.lanes(settings))[1] > length + 0.9


def test_a_bounce_a_tick_after_a_landing_is_found_and_measured():
    def on_input(context):
        state = context.state
        if state.grounded and COUNT.read(state).ticks:
            context.launch(15)
            context.emit("pogo")
            COUNT.forget(state)
        elif not state.grounded and "pogo" in context.pressed:
            COUNT.update(state, ticks=1)

    move = api.AirMove("pogo", button="pogo", is_ready=lambda state, _: not COUNT.read(state).ticks)
    parts = COUNT, api.Button("pogo", ("B",), "", is_tapped=True), api.EventType("pogo", ""), move
    world = levels.world_of(levels.sheet(-8, 8, -8, 8, 0), levels.box(2, 5, -2, 2, 0, 5))
    wall, rise = api.wall_obstacle("up", "Up", ("jump", "pogo")), 15**2 / (2 * 20)
    with registered(own(*parts, wall, on_input=on_input)):
        assert api.find_route((-4, 0, 0), (3.5, 0, 5), {"mine": True}, world)
        settings = with_values(DEFAULTS, {"mine": True})
        assert [passes(wall, settings, size) for size in (rise, rise + 0.3)] == [True, False]
        assert wall.sizes(wall.lanes(settings))[1] > rise + 0.3


def test_a_move_up_a_wall_is_tried_higher_than_anything_gets_in_open_space():
    """While the button is down at a wall it goes up at 10 m/s, for a second and a half."""

    def before_move(context):
        state, used = context.state, COUNT.read(context.state).ticks
        if "crawl" in state.buttons and state.on_wall and used < 90:
            context.launch(10)
            COUNT.update(state, ticks=used + 1)

    wall = api.wall_obstacle("up", "Up", ("jump", "crawl"))
    parts = COUNT, api.Button("crawl", ("G",), ""), api.Move("crawl"), wall
    world = levels.world_of(levels.sheet(-8, 8, -8, 8, 0), levels.box(2, 5, -4, 4, 0, 14))
    rise = 1.5 * 10 + 10**2 / (2 * 20)
    with registered(own(*parts, before_move=before_move)):
        assert api.find_route((-4, 0, 0), (3.5, 0, 14), {"mine": True}, world)
        settings = with_values(DEFAULTS, {"mine": True})
        assert [passes(wall, settings, size) for size in (rise - 0.5, rise + 0.5)] == [True, False]
        assert wall.sizes(wall.lanes(settings))[1] > rise + 0.5
