"""The head and the eyes look where they are told to, on the bake as Blender evaluates it."""

import bpy
import numpy as np
import pytest

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.animation.recognition.bone_names import eye_side
from support import levels, rigs, scenes
from support.aiming import AHEAD, degrees_between, head_misses, misses, turns_of
from support.baked_motion import on_a_floor
from support.gait_measures import FPS, length
from support.runs import EAST, IDLE

pytestmark = pytest.mark.usefixtures("scene")
SOUTH = (0, -1)
EYE_LEVEL = 1.65
KEY_ERROR = 1.2
"""In degrees, by which the fitted keys may miss a pose."""


@pytest.fixture
def bake():
    """Bakes a take with looks, each a point or an object and its first and last frames."""

    def baked(body, take, *looks):
        take.item.looks.clear()
        for look in looks:
            api.look_at(take, *look)
        api.bake(body.root, take)

    return baked


def take_of(body, *rows, heading=0):
    return scenes.add_take(body.root, *rows, start={"position": (0, 0, 0), "heading": heading})


def moving(*keys):
    """An object that goes straight from each frame's point to the next."""
    target = scenes.add_object("Target", None)
    frames, points = zip(*keys, strict=True)
    for frame in range(frames[0], frames[-1] + 1):
        target.location = [np.interp(frame, frames, axis) for axis in zip(*points, strict=True)]
        target.keyframe_insert("location", frame=frame)
    return target


def gazes(turns):
    """Degrees to the left, and up."""
    x, y, z = (turns @ AHEAD).T
    return np.degrees([np.arctan2(x, -y), np.arcsin(z)])


def speeds(turns):
    """In degrees a frame."""
    return degrees_between(turns[1:] @ AHEAD, turns[:-1] @ AHEAD)


@pytest.mark.parametrize("name", ["Mannequin", "Rigify", rigs.REAL[0]])
def test_the_head_stays_on_a_moving_target_through_a_run_a_jump_and_a_crouch(bake, name):
    body = on_a_floor(name)
    rows = (1.5, SOUTH), (1, SOUTH, "jump"), (1.5, SOUTH, "crouch"), (1, IDLE)
    target, frames = moving((1, (5, -5, 2.5)), (121, (-4, -19, 0.5))), range(20, 111)
    bake(body, take_of(body, *rows), (target, 20, 110))
    assert head_misses(body, frames, scenes.world_path(target, frames)).max() < 2


def test_a_look_eases_spreads_down_the_spine_and_changes_nothing_else(bake):
    body, frames, durations = on_a_floor("Mannequin"), range(1, 98), []
    take = take_of(body, (4, IDLE))
    bake(body, take)
    plain, feet = turns_of(body, body.head, frames), body.paths(body.feet, frames)
    for point in (1, -3, EYE_LEVEL), (3, 0, EYE_LEVEL):
        bake(body, take, (point, 40, 60))
        turns = turns_of(body, body.head, frames)
        turned = degrees_between(turns @ AHEAD, plain @ AHEAD)
        assert turned[:20].max() < KEY_ERROR > turned[80:].max()
        assert speeds(turns).max() < turned.max() / 4
        durations.append(np.count_nonzero(turned[:39] > 0.1 * turned.max()))
        assert head_misses(body, range(40, 61), point).max() < 2
    assert durations[1] > durations[0] + 2
    assert 20 < gazes(turns_of(body, "chest", [50]))[0, 0] < 45
    assert length(body.paths(body.feet, frames) - feet).max() < 0.002


@pytest.mark.parametrize(
    "keys",
    [
        [(1, (4, 2, 1.6)), (97, (-4, 2, 1.6))],
        [(1, (0, -4, 1.6)), (97, (0.02, 4, 1.6))],
        [(1, (0, -3, 4)), (97, (0, 3, 4))],
        [(1, (3, -0.1, 0)), (97, (-3, 0.1, 0))],
    ],
    ids=["behind", "through the head", "overhead", "underfoot"],
)
def test_the_neck_keeps_its_range_and_never_whips(bake, keys):
    body, frames = on_a_floor("Mannequin"), range(1, 98)
    bake(body, take_of(body, (4, IDLE)), (moving(*keys), 1, 97))
    head, chest = (turns_of(body, name, frames) for name in (body.head, "chest"))
    yaws, pitches = gazes(chest.transpose(0, 2, 1) @ head)
    assert np.abs(yaws).max() < 71
    assert -56 < pitches.min() <= pitches.max() < 46
    assert speeds(head).max() < 420 / FPS
    assert np.abs(np.diff(speeds(head))).max() < 6


def test_a_pursuer_who_weaves_straight_behind_is_watched_over_one_shoulder(bake):
    body = on_a_floor("Mannequin")
    keys = [(1 + 12 * n, (0.5 * (-1) ** n, 4 - 2 * n, 1.6)) for n in range(9)]
    bake(body, take_of(body, (4, SOUTH)), (moving(*keys), 25, 90))
    yaws, _ = gazes(turns_of(body, body.head, range(25, 91)))
    assert (yaws > 90).all() or (yaws < -90).all()


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("gap", [1, 14])
def test_one_look_goes_straight_to_the_next(bake, gap, order):
    body, first, second = on_a_floor("Mannequin"), (3, -3, EYE_LEVEL), (3, -1, EYE_LEVEL)
    bake(body, take_of(body, (4, IDLE)), *[(first, 20, 45), (second, 45 + gap, 90)][::order])
    yaws, _ = gazes(turns_of(body, body.head, range(25, 86)))
    assert yaws[[0, -1]] == pytest.approx(np.degrees(np.arctan2(3, [3, 1])), abs=2)
    assert -KEY_ERROR < np.diff(yaws).min() < np.diff(yaws).max() < 8


def test_a_hanging_body_looks_with_its_neck_alone(bake):
    body, point, frames = on_a_floor("Mannequin"), (7, 4, 3.5), range(45, 70)
    scenes.add_mesh("Wall", levels.box(3, 6, -6, 6, 0, 3.2))
    take = take_of(body, (0.45, EAST), (0.6, EAST, "jump"), (2, IDLE), heading=90)
    bake(body, take)
    plain = body.paths([*body.hands, "upper_arm.L", "upper_arm.R"], frames)
    bake(body, take, (point, 26, 70))
    assert (
        length(body.paths([*body.hands, "upper_arm.L", "upper_arm.R"], frames) - plain).max() < 0.02
    )
    assert head_misses(body, range(26, 70), point).max() < 2


def with_eyes(names):
    """A plain rig, whose eye bones point up as Mixamo's do."""
    armature = rigs.add_figure()
    with rigs.edit_bones(armature) as bones:
        for name, x in zip(names, (0.03, -0.03), strict=True):
            eye = bones.new(name)
            eye.head, eye.tail, eye.parent = (x, -0.08, 1.66), (x, -0.08, 1.69), bones["head"]
    root = api.add_character()
    api.bind_rig(root, armature)
    return rigs.Capsule("Mannequin", root)


@pytest.mark.parametrize("eyes", [("LeftEye", "RightEye"), ("ORG-eye.L", "ORG-eye.R")])
def test_eyes_lead_the_head_and_take_up_what_it_cannot_reach(bake, eyes):
    scenes.add_floor()
    is_plain = eyes[0] == "LeftEye"
    body = with_eyes(eyes) if is_plain else rigs.Capsule("Rigify", None, rigs.add_rigify(full=True))
    near, far_round, behind = (0.4, -0.6, 1.5), (3, 2.6, 2), (0.5, 4, 1.7)
    bake(body, take_of(body, (6, IDLE)), (near, 20, 35), (far_round, 70, 85), (behind, 110, 120))
    assert head_misses(body, [78], far_round)[0] > 10
    for eye in eyes:
        assert misses(body, eye, range(20, 36), near).max() < 2
        assert misses(body, eye, range(72, 86), far_round).max() < 2
        assert misses(body, eye, [15], near)[0] < head_misses(body, [15], near)[0] - 10
        head, own = (turns_of(body, name, range(1, 146)) for name in (body.head, eye))
        yaws, _ = gazes(head.transpose(0, 2, 1) @ own)
        assert np.abs(yaws).max() < 37
        assert np.abs(yaws[[0, -1]]).max() < 0.5


def test_eyes_keep_the_users_pose_outside_a_look(bake):
    scenes.add_floor()
    body, point = with_eyes(("LeftEye", "RightEye")), (2, -3, 1)
    eye, take = body.armature.pose.bones["LeftEye"], take_of(body, (3, IDLE))
    eye.rotation_mode, eye.rotation_euler = "XYZ", (0, 0.3, 0)
    bake(body, take)
    curves = (path for action in bpy.data.actions for path, _ in scenes.curves_of(action))
    assert not any("Eye" in path for path in curves)
    for _ in range(2):
        bake(body, take, (point, 30, 40))
        assert misses(body, "LeftEye", [35], point)[0] < 2
        rolls = scenes.on_frames([1, 70, 35], lambda: eye.rotation_euler[1])
        assert rolls[:2] == pytest.approx(0.3, abs=0.01)


def test_eyes_are_told_from_what_is_round_them():
    lefts = "mixamorig:LeftEye", "J_Adj_L_FaceEye", "CC_Base_L_Eye", "lEye", "eyeball.L", "左目"
    others = "LeftEye_end", "eyelid.L", "L_Eye_Brow", "lid_eye_l", "master_eye.L", "eyes", "両目"
    assert [eye_side(name) for name in (*lefts, "eye_r", *others)] == [1] * 6 + [-1] + [0] * 7
