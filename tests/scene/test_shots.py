"""A bake among hand keys and other takes: it owns only its frames, and its joins do not show."""

import bpy
import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.scene.bake import sections
from bl_ext.user_default.traverse.addon.scene.directing import shots
from support import rigs
from support.baked_motion import on_a_floor
from support.rigs import Capsule
from support.runs import EAST, IDLE, NORTH
from support.scenes import (
    add_floor,
    add_take,
    curves_of,
    key_linear,
    keys_of,
    on_frames,
    world_path,
)
from support.shots import (
    CROUCHED,
    STANDING,
    WAVING,
    joints,
    jolts,
    key_shapes,
    last_frame,
    skated,
    take_from,
)

pytestmark = pytest.mark.usefixtures("scene")
BODIES = [*rigs.ALL[:2], "Rigify"]
MM = 1e-3


@pytest.fixture
def root():
    add_floor()
    return api.add_character()


def key(obj, path, values):
    """With Blender's own automatic handles."""
    for frame, value in values.items():
        setattr(obj, path, value)
        obj.keyframe_insert(path, frame=frame)


def matrices(obj, frames):
    return on_frames(frames, lambda: obj.matrix_world)


def push_down(obj):
    animation = obj.animation_data
    animation.nla_tracks.new().strips.new(
        "Mine", int(animation.action.frame_range[0]), animation.action
    )
    animation.action = None


def add_noise(obj):
    curves_of(obj.animation_data.action)["location", 1].modifiers.new("NOISE").strength = 0.1


@pytest.mark.parametrize("as_strip", [False, True])
@pytest.mark.parametrize("kept", [None, push_down, add_noise])
def test_hand_keys_play_before_and_after_a_bake(scene, root, kept, as_strip):
    scene.traverse.as_strip, root.rotation_euler.z = as_strip, 1
    places = {
        1: (-2, 0, 0),
        9: (-1, 1, 0),
        30: (0, 0, 0),
        50: (9, 9, 0),
        90: (6, 1, 0),
        120: (7, 3, 0),
    }
    key(root, "location", places)
    theirs, outside = root.animation_data.action, [*range(-5, 20), *range(81, 130)]
    if kept:
        kept(root)
    before, keys = matrices(root, outside), keys_of(curves_of(theirs)["location", 0]).tolist()
    take = take_from(root, 20, (1.5, EAST), (1, IDLE))
    for _ in range(2):
        api.bake(root, take)
        assert matrices(root, outside) == approx(before, abs=1e-4)
        middle = [take.trace.states[tick].position for tick in (40, 60, 80)]
        assert world_path(root, (36, 44, 52)) == approx(np.array(middle), abs=5 * MM)
    assert keys_of(curves_of(theirs)["location", 0]).tolist() == keys
    assert theirs.users


def test_a_shorter_take_gives_back_the_hand_keys_that_a_longer_one_covered(root):
    key(root, "location", {1: (0, 0, 0), 60: (2, 0, 0), 70: (2, 3, 0), 120: (7, 3, 0)})
    before = world_path(root, range(36, 130))
    for seconds in (4, 1):
        api.bake(root, add_take(root, (seconds, EAST), frame=10))
    assert world_path(root, range(36, 130)) == approx(before, abs=1e-4)


def test_a_bake_holds_its_last_place_if_nothing_is_keyed_after_it(root):
    key(root, "location", {1: (-2, 0, 0), 15: (0, 0, 0)})
    api.bake(root, add_take(root, (1, EAST), frame=200))
    api.bake(root, take := add_take(root, (1, EAST), frame=20))
    end = take.trace.states[-1].position
    assert world_path(root, (1, 44, 120, 199)) == approx(
        np.array([(-2, 0, 0), end, end, end]), abs=MM
    )


@pytest.mark.parametrize("blend", [6, 12, 20])
def test_the_root_blends_for_as_long_as_it_is_told(scene, root, blend):
    scene.traverse.blend = blend
    key_linear(root, "location", {1: (0, 1, 0), 30: (0, 1, 0), 90: (1, 0, 0), 99: (1, 0, 0)})
    key_linear(root, "location", {78: (1, 0, 0)})
    api.bake(root, add_take(root, (2, IDLE), frame=30, start=(0, 0, 0)))
    path = world_path(root, range(20, 90))
    assert path[[10, 10 + blend, 58 - blend, 58]] == approx(
        np.array([(0, 1, 0), (0, 0, 0), (0, 0, 0), (1, 0, 0)]), abs=5 * MM
    )
    assert path[10 + blend // 2] == approx((0, 0.5, 0), abs=0.01)
    # A smoothstep of 1 m over n frames has a second difference of 6 / n² at most.
    assert jolts(path).max() < 6 / blend**2 + 4 * 5 * MM


def test_what_is_too_far_to_blend_with_is_cut_to(root):
    key_linear(root, "location", {1: (50, 0, 0), 30: (50, 0, 0)})
    take = add_take(root, (1, IDLE), frame=20, start=(0, 0, 0))
    api.bake(root, take)
    assert world_path(root, (19, 19.5, 20))[:, 0] == approx((50, 50, 0))


@pytest.mark.parametrize("as_strip", [False, True])
def test_a_bake_replaces_those_that_it_overlaps_and_leaves_the_others(scene, root, as_strip):
    scene.traverse.as_strip = as_strip
    starts = {"first": (1, 0), "last": (200, 40), "middle": (100, 20), "again": (110, -20)}
    for name, (frame, y) in starts.items():
        take = add_take(root, (2, EAST), frame=frame, start=(0, y, 0))
        take.name = name
        api.bake(root, take)
    baked = [each.name for each in api.takes(root) if sections.find(root, each.uid)]
    assert baked == ["first", "last", "again"]
    assert world_path(root, (-9, 20, 105, 130, 190, 220, 300))[:, 1] == approx(
        (0, 0, 0, -20, -20, 40, 40)
    )


def test_a_take_that_goes_on_from_the_middle_of_another_takes_over_there(root):
    api.bake(root, first := add_take(root, (3, EAST)))
    before = world_path(root, range(1, 32))
    api.bake(root, second := take_from(root, 31, (1, NORTH)))
    assert second.trace.states[0].velocity == approx((4, 0, 0))
    for take in (second, first):
        api.bake(root, take)
        assert world_path(root, range(1, 32)) == approx(before, abs=10 * MM)
        assert world_path(root, [80])[0] == approx(second.trace.states[-1].position, abs=5 * MM)


def test_a_take_in_a_strip_is_continued_by_one_that_crouches(scene, root):
    """The capsule's visual has no keys until then."""
    scene.traverse.as_strip = True
    api.bake(root, first := add_take(root, (2, EAST)))
    api.bake(root, second := take_from(root, last_frame(first), (1, NORTH, "crouch")))
    heights = on_frames([20, last_frame(second)], lambda: root.children[0].dimensions.z)
    settings = second.trace.settings
    assert heights == approx([settings.height, settings.crouch_height], abs=0.01)


def test_play_starts_at_the_velocity_of_hand_keys(root):
    key_linear(root, "location", {1: (0, 0, 0), 25: (3, 0, 0)})
    take = take_from(root, 25, (1, (0.75, 0)))
    api.bake(root, take)
    assert take.trace.states[0].velocity == approx((3, 0, 0), abs=1e-3)
    assert np.diff(world_path(root, range(15, 45))[:, 0]) == approx(3 / 24, abs=5 * MM)


@pytest.mark.slow
@pytest.mark.parametrize("seconds", [2, 2.05])
@pytest.mark.parametrize("name", BODIES)
def test_takes_that_meet_are_one_performance(name, seconds):
    body = on_a_floor(name)
    api.bake(body.root, add_take(body.root, (seconds + 2, EAST)))
    frames = range(20, 90)
    whole = joints(body, frames)
    api.bake(body.root, first := add_take(body.root, (seconds, EAST), start=(0, 0, 0)))
    api.bake(body.root, take_from(body.root, last_frame(first), (2, EAST)))
    assert np.diff(world_path(body.root, frames)[:, 0]) == approx(4 / 24, abs=5 * MM)
    parts = joints(body, frames)
    assert jolts(parts).max() < 1.1 * jolts(whole).max()
    assert body.slide(frames) < 0.02


@pytest.mark.parametrize("as_strip", [False, True])
def test_later_takes_leave_the_blend_out_of_hand_keys_and_add_none(scene, as_strip):
    scene.traverse.as_strip, body = as_strip, on_a_floor("Mannequin")
    key_shapes(body, {1: STANDING, 16: CROUCHED, 24: CROUCHED})
    api.bake(body.root, first := take_from(body.root, 24, (2.05, EAST)))
    before, take = joints(body, range(1, 40)), first
    for seconds in (1.53, 2):
        api.bake(body.root, take := take_from(body.root, last_frame(take), (seconds, EAST)))
        assert joints(body, range(1, 40)) == approx(before, abs=0.02)
    assert "of yours" not in str(shots.bake(body.root, api.pause(first, 50, 7)))


@pytest.mark.slow
@pytest.mark.parametrize("name", BODIES)
def test_a_body_blends_from_and_to_hand_keys_with_feet_that_step(name):
    body = on_a_floor(name)
    take = take_from(body.root, 24, (0.5, IDLE), (1.5, (0.35, 0)), (2, IDLE))
    api.bake(body.root, take)
    walking = jolts(joints(body, range(24, 121))).max()
    api.unbind_rig(body.root)
    body = Capsule(name, body.root, None if name == "Mannequin" else body.armature)
    key_shapes(body, {1: STANDING, 16: CROUCHED, 24: CROUCHED, 130: CROUCHED, 150: WAVING})
    outside = [*range(1, 24), *range(121, 160)]
    bpy.context.scene.frame_set(1)
    floor = body.paths(body.toes, [1])[..., 2].max()
    before = on_frames(outside, lambda: [bone.matrix for bone in body.armature.pose.bones])
    crouched = joints(body, [24])
    for _ in range(2):
        api.bake(body.root, take)
        assert joints(body, [24]) == approx(crouched, abs=5 * MM)
        assert on_frames(outside, lambda: [b.matrix for b in body.armature.pose.bones]) == approx(
            before, abs=1e-4
        )

        for frames in (range(18, 44), range(95, 126)):
            # A foot's step is longer by up to the crouch's stride, over the 7 frames of a step.
            assert jolts(joints(body, frames)).max() < walking + 6 * 0.35 / 7**2
            assert skated(body, frames, floor) < 0.03
