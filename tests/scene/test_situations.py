"""In any file, an operator does its work for good, or says why not and changes nothing."""

import bpy
import pytest
from mathutils import Quaternion

from bl_ext.user_default.traverse import api, operators
from bl_ext.user_default.traverse.addon.live import findings
from support import operator_calls as calls
from support.scenes import (
    add_collection,
    add_floor,
    add_take,
    key_linear,
    on_frames,
    save_and_reopen,
    snapshot,
)

pytestmark = pytest.mark.slow


def local(folder, is_rigged):
    calls.add_level()
    calls.add_cast(is_rigged)


def in_tweak_mode(folder, is_rigged):
    local(folder, is_rigged)
    for obj in (bpy.data.objects["Character"], *bpy.data.objects["Character"].children):
        key_linear(obj, "color", {1: (1, 1, 1, 1), 9: (0, 0, 0, 1)})
        animation = obj.animation_data
        track = animation.nla_tracks.active = animation.nla_tracks.new()
        track.strips.new("Fade", 1, animation.action).select = True
        animation.action = None
        animation.use_tweak_mode = True
        assert animation.use_tweak_mode


def in_two_scenes(folder, is_rigged):
    local(folder, is_rigged)
    bpy.ops.scene.new(type="LINK_COPY")
    bpy.context.scene.render.fps = 50


def link_from(folder, kind, name):
    """Save what is open as a library, and link part of it into an empty file."""
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(folder / "library.blend"), link=True) as (_, wanted):
        setattr(wanted, kind, [name])
    return getattr(wanted, kind)[0]


def linked(folder, is_rigged):
    local(folder, is_rigged)
    cast = link_from(folder, "collections", "Cast")
    calls.add_level()
    bpy.context.scene.collection.children.link(cast)
    return cast


def in_a_linked_scene(folder, is_rigged):
    local(folder, is_rigged)
    bpy.context.window.scene = link_from(folder, "scenes", "Scene")


def overridden(folder, is_rigged, fully=True):
    cast, context = linked(folder, is_rigged), bpy.context
    cast.override_hierarchy_create(context.scene, context.view_layer, do_fully_editable=fully)
    context.scene.collection.children.unlink(cast)
    context.scene.objects["Character"].override_library.is_system_override = False


def with_its_parts_deleted(folder, is_rigged):
    local(folder, is_rigged)
    root = bpy.data.objects["Character"]
    api.takes(root)[0].item.goal = bpy.data.objects["Flag"]
    for obj in (*root.children_recursive, root.traverse.guide, bpy.data.objects["Flag"]):
        obj.hide_viewport = False
        obj.select_set(True)
    bpy.ops.object.delete()


OF_THE_MAPS = {"add_clip", "remove_clip", "map_joint", "use_clips", "import_clips", "place_clip"}
OF_THE_MAPS |= {"add_motion", "remove_capture", "allow_motion"}
OF_THE_MAPS |= {"set_style", "remove_style", "another_performance", "find_loop", "look_at"}
OF_THE_BODY = {"add_mannequin", "bind_rig", "unbind_rig", *OF_THE_MAPS}
OF_THE_TAKES = {
    *("duplicate_take", "delete_take", "trim_take", "delete_input", "resimulate", "import_route"),
    *("recover_play", "recover_other_play", "follow_curve", "add_mark", "find_route"),
    *("add_expectation", "remove_expectation", "remove_placed_clip"),
    *("mark_test", "add_question", "remove_question", "ask"),
    *("direct_beat", "hold", "ease", "refit", "take_through", "remove_mark"),
    *("face", "follow", "stop_following", "set_aim_target", "move_range", "remove_aim"),
}
OF_THE_SCENE = {
    "set_role",
    "hide_and_collide",
    "collide_hidden",
    "add_character",
    "add_demo_course",
    "add_gym",
    "bake_camera",
    "fit_frame_range",
}
OF_THE_RIG = {
    "measure_rig",
    "fit_capsule",
    "fit_speeds",
    "fit_motion",
    "share_motion",
    *OF_THE_MAPS,
}
CHANGES = {*calls.CHANGE_THE_FILE, *calls.CHANGE_THE_RIG}
REFUSALS = {
    local: (set(), ""),
    in_tweak_mode: ({"bake", "follow", "unbind_rig"}, "tweak mode"),
    in_two_scenes: (set(), ""),
    linked: (CHANGES - OF_THE_SCENE, "another file"),
    in_a_linked_scene: (CHANGES, "another file"),
    overridden: (OF_THE_BODY | OF_THE_TAKES, "another file"),
    with_its_parts_deleted: (
        OF_THE_RIG | {"follow_curve", "add_mark", "find_route"},
        "no longer in the scene|deleted or unparented",
    ),
}
SLOW = {"measure", "add_gym", "ledge_map", "recover_other_play"}


def test_every_operator_is_tried():
    assert {*dir(bpy.ops.traverse)} == {*CHANGES, *calls.CHANGE_NOTHING, *calls.TESTED_ELSEWHERE}
    undone = {c.bl_idname.split(".")[1] for c in operators.CLASSES if "UNDO" in c.bl_options}
    assert undone == CHANGES | {
        "drop_ability",
        "plant_feet",
        "key_pose",
        "keep_way",
        "click_marks",
        "remove_hold",
        "edit_input_anyway",
        "add_motion_actions",
        "match_again",
        "forbid_motion",
    }


@pytest.mark.parametrize("situation", REFUSALS)
@pytest.mark.parametrize("is_rigged", [False, True])
def test_an_operator_lasts_or_is_refused(scene, tmp_path, situation, is_rigged):
    situation(tmp_path, is_rigged)
    save_and_reopen(tmp_path / "start.blend")
    refused, reason = REFUSALS[situation]
    names = [*calls.CHANGE_THE_RIG, "export"]
    if is_rigged and situation is with_its_parts_deleted:
        refused = refused | {"export"}
    if not is_rigged:
        names = [*calls.CHANGE_THE_FILE, *calls.CHANGE_NOTHING]
    for name in names:
        if name in SLOW - refused and situation is not local:
            continue
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "start.blend"))
        before = calls.contents(), snapshot()
        if name in refused:
            with pytest.raises(RuntimeError, match=f"(?s)^(?!.*Traceback).*({reason})"):
                calls.call(name, tmp_path)
        else:
            assert calls.call(name, tmp_path) == {"FINISHED"}
        if name in CHANGES - refused and (name, situation) != ("ask", with_its_parts_deleted):
            after = calls.contents()
            assert after != before[0], name
            save_and_reopen(tmp_path / "end.blend")
            assert calls.contents() == after, name
        else:
            assert (calls.contents(), snapshot()) == before, name


@pytest.mark.parametrize("has_layer", [False, True])
@pytest.mark.parametrize(
    "situation", [each for each in REFUSALS if each is not with_its_parts_deleted]
)
def test_a_keyed_pose_lasts_or_is_refused(scene, tmp_path, monkeypatch, situation, has_layer):
    """It needs a bake, which must be made before the character is linked."""

    def key_pose(frame, angle):
        bpy.context.scene.frame_set(frame)
        head = bpy.context.scene.objects["Rig"].pose.bones["head"]
        head.rotation_quaternion = Quaternion((1, 0, 0), angle)
        with bpy.context.temp_override(selected_pose_bones_from_active_object=[head]):
            bpy.ops.traverse.key_pose()

    def add_baked_cast(is_rigged, add_cast=calls.add_cast):
        cast = add_cast(is_rigged)
        api.bake(root := bpy.data.objects["Character"], api.takes(root)[0])
        if has_layer:
            key_pose(3, 0.4)
        return cast

    def angles():
        head = bpy.context.scene.objects["Rig"].pose.bones["head"]
        return on_frames([3, 15], lambda: head.rotation_quaternion.angle).tolist()

    monkeypatch.setattr(calls, "add_cast", add_baked_cast)
    situation(tmp_path, is_rigged=True)
    save_and_reopen(tmp_path / "start.blend")
    expected = angles()
    if "bake" in REFUSALS[situation][0] or (situation is overridden and has_layer):
        with pytest.raises(RuntimeError, match=f"(?s)^(?!.*Traceback).*{REFUSALS[situation][1]}"):
            key_pose(15, 1)
    else:
        key_pose(15, 1)
        expected[1] = 1
    save_and_reopen(tmp_path / "end.blend")
    assert angles() == pytest.approx(expected, abs=1e-3)


def test_an_override_keeps_its_changes_while_the_library_s_takes_come_and_go(scene, tmp_path):
    overridden(tmp_path, is_rigged=False, fully=False)
    root = bpy.context.scene.objects["Character"]
    api.takes(root)[0].start_frame, root.traverse.settings.gravity = 7, 5
    with pytest.raises(api.TraverseError, match="make it local"):
        add_take(root, (0.1, (1, 0)))
    save_and_reopen(tmp_path / "shot.blend")

    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "library.blend"))
    add_take(bpy.data.objects["Character"], (2, (0, 0)))
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    root = save_and_reopen(tmp_path / "shot.blend").objects["Character"]
    assert [(take.trace.duration, take.start_frame) for take in api.takes(root)] == [(1, 7), (2, 1)]
    assert root.traverse.settings.gravity == 5


@pytest.mark.parametrize("situation", [linked, overridden])
def test_play_is_refused_before_it_starts_if_its_take_could_not_be_kept(scene, tmp_path, situation):
    situation(tmp_path, is_rigged=False)
    with pytest.raises(RuntimeError, match="make it local"):
        bpy.ops.traverse.play()


def test_the_mannequin_can_be_bound_again(scene):
    root = api.add_character()
    rig = api.add_mannequin(root)
    api.bind_rig(root, rig)
    assert rig.parent == root


def test_a_rig_that_is_an_override_is_bound_baked_again_and_given_back(scene, tmp_path):
    rig, cast = calls.add_walker("Rig"), add_collection("Cast")
    for obj in (rig, *rig.children):
        cast.objects.link(obj)
    cast = link_from(tmp_path, "collections", "Cast")
    cast.override_hierarchy_create(
        bpy.context.scene, bpy.context.view_layer, do_fully_editable=True
    )
    add_floor()
    root = api.add_character((1, 2, 0))
    api.bind_rig(root, bpy.context.scene.objects["Rig"])
    add_take(root, (1, (1, 0)))
    seen = []
    for _ in range(2):
        bpy.ops.traverse.bake()
        rig = save_and_reopen(tmp_path / "shot.blend").objects["Rig"]
        foot = on_frames([5, 20], lambda rig=rig: rig.matrix_world @ rig.pose.bones["foot.L"].head)
        seen.append((rig.animation_data.nla_tracks.keys(), foot.round(4).tolist()))
    assert seen[0] == seen[1]
    assert foot[1, 0] - foot[0, 0] == pytest.approx(4 * 15 / 24, abs=0.6)
    bpy.ops.traverse.unbind_rig()
    rig = save_and_reopen(tmp_path / "shot.blend").objects["Rig"]
    assert (rig.parent, rig.animation_data.action.name) == (None, "Walk")
    assert not rig.animation_data.nla_tracks


@pytest.mark.parametrize("loss", ["deleted", "removed", "unparented"])
def test_a_character_that_has_lost_its_rig_gets_its_capsule_back(scene, tmp_path, loss):
    root = api.add_character()
    [capsule], rig = root.children, calls.add_walker("Rig")
    api.bind_rig(root, rig)
    if loss == "deleted":
        scene.collection.objects.unlink(rig)
    elif loss == "removed":
        bpy.data.objects.remove(rig)
    else:
        rig.parent = None
    api.unbind_rig(root)
    assert (capsule.hide_viewport, capsule.hide_render) == (False, False)
    save_and_reopen(tmp_path / "shot.blend")
    assert "Walk" in bpy.data.actions


def test_a_test_whose_goal_was_deleted_fails_and_the_others_run(scene, tmp_path):
    with_its_parts_deleted(tmp_path, is_rigged=False)
    add_take(bpy.data.objects["Character"], (0.1, (1, 0))).item.is_test = True
    bpy.ops.traverse.run_tests()
    lost, other, _question = findings.of(scene).cases
    assert (lost.passed, lost.cause, other.passed) == (
        False,
        '"Flag" is no longer in the scene',
        True,
    )
