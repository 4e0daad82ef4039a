"""Files that release 0.2.0 wrote open whole. `scripts/freeze_formats.py` made them."""

import json
import os
import runpy
import shutil

import bpy
import numpy as np
import pytest
from pytest import approx
from released import reading
from released.checks import Release, assert_holds, assert_moves_as, assert_open_whole, take_named

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon import cli
from support.rigs import bone_paths
from support.scenes import blender, curves_of, world_path

pytestmark = pytest.mark.everywhere
RELEASE = Release("format_2")
EXPECTED = RELEASE.stored("expected.json")
BLENDS = ("level", "course", "bodies")
CHARACTERS = {name: EXPECTED[name]["contents"]["characters"] for name in BLENDS}
BODIES = EXPECTED["bodies"]["made"]


@pytest.fixture
def glide():
    """The ability of that release's manual, as a user would have kept it."""
    ability = runpy.run_path(str(RELEASE.files / "glide.py"))["GLIDE"]
    yield ability
    api.unregister_ability(ability)


@pytest.fixture
def level(glide, tmp_path):
    RELEASE.open("level", tmp_path)
    return bpy.data.objects


@pytest.fixture
def bodies(tmp_path):
    RELEASE.open("bodies", tmp_path)
    return bpy.data.objects


@pytest.mark.parametrize("blend", BLENDS)
def test_a_file_holds_all_that_it_did_before_and_after_saving(glide, tmp_path, blend):
    RELEASE.open(blend, tmp_path)
    assert_open_whole(EXPECTED[blend]["contents"])


@pytest.mark.parametrize("blend", ["level", "bodies"])
def test_its_bakes_play_as_they_did(tmp_path, blend):
    RELEASE.open(blend, tmp_path)
    expected = EXPECTED[blend]["playback"]
    assert_holds(
        {name: np.array(rows) for name, rows in reading.playback().items()},
        {name: approx(np.array(rows), abs=0.001) for name, rows in expected.items()},
    )


@pytest.mark.parametrize(
    ("blend", "character"),
    [
        (blend, name)
        for blend in ("level", "course")
        for name, held in CHARACTERS[blend].items()
        if held["takes"]
    ],
)
def test_each_take_runs_again_and_bakes(glide, tmp_path, blend, character):
    RELEASE.open(blend, tmp_path)
    root = bpy.data.objects[character]
    for name, expected in CHARACTERS[blend][character]["takes"].items():
        take = take_named(root, name)
        assert_moves_as(api.resimulate(root, take).trace, expected["motion"])
        api.bake(root, take)
        assert world_path(root, [2000])[0] == approx(take.trace.states[-1].position, abs=0.005)


@pytest.mark.parametrize(("blend", "count"), [("level", 16), ("course", 4)])
def test_its_tests_and_questions_pass(glide, tmp_path, capsys, blend, count):
    RELEASE.open(blend, tmp_path)
    assert cli.main(["check", bpy.data.filepath]) == 0
    assert f"{count} passed, 0 failed" in capsys.readouterr().out


def test_its_questions_keep_their_window_and_a_new_one_gets_today_s(level):
    new = level["Asker"].traverse.questions.add()
    new.place = level["Gate"]
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.revert_mainfile()
    windows = [row.window for row in bpy.data.objects["Asker"].traverse.questions]
    assert windows == approx([0.25, 0, 0, 0, 0, 0.1])


def test_a_played_take_has_its_views(level):
    assert "Played Camera" in api.bake_camera(take_named(level["Hero"], "Played")).name


def test_a_pin_holds_through_another_note(level):
    pinned = take_named(level["Hero"], "Pinned")
    types = [beat.type for beat in pinned.beats]
    jump, landing = (pinned.beats[types.index(name)] for name in ("jump", "land"))
    earlier = api.direct(pinned, types.index("jump"), position=np.add(jump.position, (-0.3, 0, 0)))
    assert earlier.beats[types.index("land")].frame == approx(landing.frame, abs=0.5)


def test_its_marks_give_a_take(level):
    hero = bpy.context.view_layer.objects.active = level["Hero"]
    bpy.ops.traverse.take_through()
    last = CHARACTERS["level"]["Hero"]["marks"][-1]
    assert len(api.takes(hero)) == len(CHARACTERS["level"]["Hero"]["takes"]) + 1
    assert api.takes(hero)[-1].trace.states[-1].position == approx(last["position"], abs=0.05)


def test_a_take_bakes_without_the_ability_that_it_needs(tmp_path):
    RELEASE.open("level", tmp_path)
    root = bpy.data.objects["Glider"]
    [take] = api.takes(root)
    assert take.needs == ["studio.glide"]
    api.bake(root, take)
    assert world_path(root, [100])[0] == approx(take.trace.states[-1].position, abs=0.005)


def test_a_corrected_bone_map_is_kept(bodies):
    bones = api.bone_map(bodies["Plain"])
    assert (bones["head"], bones.get("neck")) == ("neck", None)


@pytest.mark.parametrize("name", BODIES)
def test_baking_again_replaces_the_released_bake(bodies, name):
    root, frames = bodies[name], range(1, 46, 4)
    rig, [take] = root.traverse.rig.armature, api.takes(root)
    hips = [api.bone_map(root)["hips"]]
    old = {bpy.data.actions[each].session_uid for each in BODIES[name]}
    others = {key: value for key, value in reading.actions().items() if key not in BODIES[name]}
    root_path, hips_path = world_path(root, frames), bone_paths(rig, hips, frames)
    api.bake(root, take)
    assert not old & {action.session_uid for action in bpy.data.actions}
    assert_holds(reading.actions(), others)
    assert world_path(root, frames) == approx(root_path, abs=0.01)
    # A new bake poses the body as today's Traverse does, so it only keeps within the capsule.
    errors, radius = bone_paths(rig, hips, frames) - hips_path, root.traverse.settings.radius
    assert np.linalg.norm(errors, axis=-1).mean() < radius / 2
    assert np.linalg.norm(errors, axis=-1).max() < 2 * radius


def test_an_edit_to_the_released_bake_is_kept(bodies):
    root = bodies["Mannequin"]
    edited, animation = root.animation_data.action, root.traverse.rig.armature.animation_data
    curves_of(edited)["location", 0].keyframe_points[0].easing = "EASE_IN"
    next(track for track in animation.nla_tracks if track.strips).strips[0].use_sync_length = True
    old = {bpy.data.actions[each].session_uid for each in BODIES["Mannequin"]}
    api.bake(root, api.takes(root)[0])
    assert old <= {action.session_uid for action in bpy.data.actions}


def test_a_user_s_layer_stays_on_a_new_bake(bodies):
    root = bodies["Mannequin"]
    api.bake(root, api.takes(root)[0])
    animation = root.traverse.rig.armature.animation_data
    assert (animation.action.name, animation.action_blend_type) == ("Nod", "COMBINE")


def test_its_rigs_are_unbound(bodies):
    rigs = {name: bodies[name].traverse.rig.armature.name for name in BODIES}
    for name in BODIES:
        api.unbind_rig(bodies[name])
        assert not bodies[name].traverse.visual.hide_viewport
    plain, rigify = bodies[rigs["Plain"]], bodies[rigs["Rigify"]]
    assert (plain.parent.name, plain.animation_data.action.name) == ("Stand", "Idle")
    assert (rigify.parent, rigify.pose.bones["upper_arm_parent.L"]["IK_FK"]) == (None, 0)
    assert [*plain.animation_data.nla_tracks, *rigify.animation_data.nla_tracks] == []
    assert not any(child.type == "ARMATURE" for name in BODIES for child in bodies[name].children)
    # A later Blender converts the mannequin as it opens the file, so it is kept as an edited one.
    assert rigs["Borrower"] not in bodies or bpy.app.version[:2] != bpy.data.version[:2]
    borrowed = {action for _, action in CHARACTERS["bodies"]["Borrower"]["clips"]}
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.revert_mainfile()
    assert {"Walk", "Idle", "Duck", "Nod", *borrowed} <= set(bpy.data.actions.keys())


@pytest.mark.parametrize(
    ("name", "character", "take"),
    [
        ("route", "Hero", "Played"),
        ("route_with_state", "Hero", "Trimmed on the Lift"),
        ("route_of_unreal", "Unreal", "Crawl"),
        ("route_with_ability", "Glider", "Glide"),
    ],
)
def test_an_exported_route_gives_its_take(level, name, character, take):
    expected = CHARACTERS["level"][character]["takes"][take]["motion"]
    assert_moves_as(api.simulate(RELEASE.stored(f"{name}.json")), expected)


@pytest.mark.parametrize("name", EXPECTED["routes"])
def test_a_route_that_names_a_preset_moves_as_it_did(level, name):
    with RELEASE.preset_saved():
        assert_moves_as(api.simulate(RELEASE.stored(f"{name}.json")), EXPECTED["routes"][name])


@pytest.mark.parametrize("name", ["route_with_questions", "route_with_engine_preset"])
def test_a_typed_route_passes(level, name):
    """An engine's preset follows that engine's template, so its motion is not pinned."""
    assert api.run(RELEASE.stored(f"{name}.json")).passed


def test_a_trace_s_causes_are_a_route(level):
    RELEASE.assert_trace_runs_again()


@pytest.mark.slow
def test_events_and_reach_reports_keep_their_keys(level, tmp_path):
    RELEASE.assert_same_events(take_named(level["Hero"], "Trimmed on the Lift"), tmp_path)
    RELEASE.assert_same_reach_report("Asker", tmp_path)


def test_the_preset_applies(scene):
    assert_holds(RELEASE.settings_of_preset(), CHARACTERS["level"]["Unreal"]["settings"])


def test_the_journal_is_recovered(level):
    bpy.context.view_layer.objects.active = level["Hero"]
    RELEASE.recover_journal()
    assert_moves_as(api.takes(level["Hero"])[-1].trace, EXPECTED["recovered"])


READ_CONTROLS = """
import bpy, json, pathlib, runpy
bpy.utils.keyconfig_init()
bpy.context.window_manager.keyconfigs.update()
pathlib.Path({path!r}).write_text(json.dumps(runpy.run_path({reading!r})["controls"]()))
"""


@pytest.mark.slow
@pytest.mark.skipif(not bpy.app.binary_path, reason="that need Blender as a program")
def test_the_keys_and_the_gamepad_s_buttons_are_kept(tmp_path):
    shutil.copy(RELEASE.files / "userpref.blend", tmp_path)
    path = tmp_path / "controls.json"
    script = READ_CONTROLS.format(path=str(path), reading=reading.__file__)
    environment = os.environ | {"BLENDER_USER_CONFIG": str(tmp_path)}
    environment["BLENDER_USER_EXTENSIONS"] = bpy.utils.user_resource("EXTENSIONS")
    del environment["BLENDER_USER_RESOURCES"]
    blender("-b", "--python-expr", script, env=environment, check=True)
    assert_holds(json.loads(path.read_text()), EXPECTED["controls"])
