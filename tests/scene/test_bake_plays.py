"""A bake is seen where and when it should be, or is refused with the cure."""

import bpy
import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.scene import compat
from support import levels
from support import operator_calls as calls
from support.judge import Judge
from support.runs import EAST, IDLE, INSTANT
from support.scenes import (
    add_floor,
    add_mesh,
    add_take,
    curves_of,
    key_linear,
    snapshot,
    steps,
    world_path,
)

pytestmark = pytest.mark.usefixtures("scene")


def add_lift(speed):
    lift = add_mesh("Lift", levels.box(-3, 3, -3, 3, -0.2, 0))
    key_linear(lift, "location", {1: (0, 0, 0), 241: (0, 0, 10 * speed)})
    return lift


def test_a_ride_is_refused_at_another_frame_rate_until_it_is_run_again(scene, tmp_path):
    lift, root = add_lift(2), api.add_character()
    take = add_take(root, (3, IDLE))
    scene.render.fps = 30
    for use in (api.bake, lambda *pair: api.export(*pair, tmp_path / "shot.glb")):
        with pytest.raises(api.TraverseError, match=r"made at 24 fps.*Run Again"):
            use(root, take)
    api.bake(root, api.resimulate(root, take))
    assert world_path(root, range(1, 91)) == approx(world_path(lift, range(1, 91)), abs=0.005)


def test_a_take_that_met_no_mover_keeps_its_speed_at_another_frame_rate(scene):
    add_floor()
    add_lift(2).delta_location.y = 50
    root = api.add_character()
    take = add_take(root, (1, EAST), settings=INSTANT)
    scene.render.fps = 30
    add_mesh("Later", levels.block(1, 3))
    api.bake(root, take)
    assert world_path(root, [16])[0] == approx((2, 0, 0), abs=0.005)


def test_a_take_is_refused_at_another_unit_scale(scene):
    add_floor()
    take = add_take(api.add_character(), (3, EAST))
    scene.unit_settings.scale_length = 0.01
    with pytest.raises(api.TraverseError, match=r"Unit Scale of 1, .* now 0\.01\. Set that back"):
        api.bake(take.character, take)


def test_markers_and_the_frame_range_follow_time_stretching(scene):
    add_floor()
    root, scene.render.frame_map_new, scene.frame_end = api.add_character(), 200, 5
    api.bake(root, add_take(root, (1, IDLE, "jump")))
    apex = scene.timeline_markers["apex"].frame
    assert (apex, world_path(root, [apex])[0, 2]) == (20, approx(7.5**2 / 40, abs=0.005))
    bpy.ops.traverse.fit_frame_range()
    assert scene.frame_end == 50


@pytest.mark.parametrize("first_slot", ["OBJECT", "KEY"])
def test_a_clip_plays_by_the_rig_s_own_slot(first_slot):
    add_floor()
    rig = calls.add_walker("Rig")
    old, rig.animation_data.action = rig.animation_data.action, None
    bpy.data.actions.remove(old)
    clip = bpy.data.actions.new("Idle")
    if hasattr(clip, "slots"):
        compat.fcurves_of(clip, clip.slots.new(first_slot, "Prop").identifier).new("location")
        slot = clip.slots.new("OBJECT", "Body").identifier
    curve = compat.fcurves_of(clip, hasattr(clip, "slots") and slot).new(
        'pose.bones["head"].location', index=1
    )
    curve.keyframe_points.insert(1, 0.5)
    root = api.add_character()
    assert api.bind_rig(root, rig) == {"stand": clip}
    root.traverse.settings.height = 3
    api.bake(root, add_take(root, (1, IDLE)))
    bpy.context.scene.frame_set(12)
    assert rig.pose.bones["head"].location.y == approx(0.5, abs=1e-3)


def star_a_track(obj):
    obj.animation_data_create().nla_tracks.new().is_solo = True


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda root, rig: star_a_track(rig), "starred NLA track"),
        (lambda root, rig: star_a_track(root), "starred NLA track"),
        (lambda root, rig: root.driver_add("location", 0), "driver on location"),
        (lambda root, rig: setattr(rig.data, "pose_position", "REST"), "Rest Position"),
    ],
)
def test_a_bake_that_would_not_be_seen_is_refused(spoil, cause):
    add_floor()
    root = api.add_character()
    rig, take = api.add_mannequin(root), add_take(root, (1, EAST))
    spoil(root, rig)
    before = snapshot()
    with pytest.raises(api.TraverseError, match=cause):
        api.bake(root, take)
    assert snapshot() == before


@pytest.mark.parametrize("roof", [0.95, 1.0])
@pytest.mark.parametrize("top", [1.2, 6])
@pytest.mark.parametrize("stands_up", [False, True])
def test_a_follow_camera_stays_out_of_the_capsule_in_a_crawlspace(roof, top, stands_up):
    add_floor()
    shape = levels.box(2, 7, -9, 9, roof, top)
    add_mesh("Roof", shape)
    later = (4, EAST) if stands_up else (4, EAST, "crouch")
    take = add_take(api.add_character(), (2, EAST, "crouch"), later)
    states, eyes = take.trace.states[::5], world_path(api.bake_camera(take), range(1, 146, 2))
    feet, heights = np.array([s.position for s in states]), np.array([s.height for s in states])
    axis = feet.copy()
    axis[:, 2] = np.clip(eyes[:, 2], feet[:, 2] + 0.3, feet[:, 2] + heights - 0.3)
    gaps = np.linalg.norm(eyes - axis, axis=1)
    assert gaps.min() > 0.3
    is_under = (feet[:, 0] > 3) & (feet[:, 0] < 5)
    assert gaps[is_under].min() > 1
    assert len(Judge(shape).crossings(axis[is_under], eyes[is_under])) == 0


@pytest.mark.parametrize("has_walk", [True, False])
def test_fit_speeds_never_makes_the_sprint_slower_than_the_walk(has_walk):
    rig = calls.add_walker("Rig")
    for curve in curves_of(rig.animation_data.action).values():
        curve.keyframe_points[0].interpolation = "LINEAR"
    slow = rig.animation_data.action.copy()
    slow.name = "Sprint"
    for curve in curves_of(slow).values():
        curve.keyframe_points[1].co.y /= 2
    if not has_walk:
        bpy.data.actions.remove(rig.animation_data.action)
    root = api.add_character()
    api.bind_rig(root, rig)
    api.fit_speeds(root)
    found = root.traverse.settings.walk_speed, root.traverse.settings.sprint_speed
    assert found == approx((1, 2 if has_walk else 1), abs=0.02)


@pytest.mark.parametrize("speed", [8, 2, 0, -3])
def test_a_landing_s_speed_is_relative_to_the_ground(speed):
    add_lift(speed)
    events = api.simulate({"steps": steps((0.2, IDLE), (1, IDLE, "jump"))}).events
    assert (events[-1].type, events[-1].speed) == ("land", approx(7.5, abs=0.1))
