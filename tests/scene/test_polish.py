"""What an animator does with a baked body: its keys, its root's curves, and clips placed on it."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Quaternion
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.abilities.ledges import climbing
from bl_ext.user_default.traverse.addon.curves.sampled_fit import Samples, fit_samples
from bl_ext.user_default.traverse.addon.scene import compat
from bl_ext.user_default.traverse.addon.scene.bake import actions, planning, status
from bl_ext.user_default.traverse.addon.scene.fcurves import keyed_curves_of, points_of
from bl_ext.user_default.traverse.addon.scene.rigs.bone_keys import Tolerance
from support import levels, rigs
from support.rigs import Capsule
from support.runs import EAST, IDLE, NORTH
from support.scenes import (
    add_floor,
    add_mesh,
    add_take,
    curves_of,
    needs_assets,
    on_frames,
    save_and_reopen,
    world_path,
)
from support.shots import performance_of

pytestmark = pytest.mark.usefixtures("scene")
slow = pytest.mark.slow


def baked(name, *steps):
    add_floor()
    body = Capsule(name)
    api.bake(body.root, take := add_take(body.root, *steps))
    return body, take


def test_samples_are_keyed_at_their_extremes_if_that_takes_no_more_keys():
    frames = np.arange(97.0)
    wave = Samples(np.cos(frames * math.tau / 24)[:, None], np.full(97, 0.03))
    [[keys]] = fit_samples(frames, np.empty(0), [wave])
    assert keys.frames.tolist() == list(range(0, 97, 12))
    assert keys.slopes[:, 0] == approx(keys.slopes[:, 1])


@pytest.mark.parametrize("count", [1, 2, 3, 4, 97, 5000])
@pytest.mark.parametrize("tolerance", [1e-4, 0.05, 3])
def test_the_tolerance_of_samples_never_gives_way(tolerance, count):
    rng, frames = np.random.default_rng(3), np.arange(float(count))
    noise, holds = rng.normal(size=(count, 4)), frames % 11 < 3
    walk = np.sin(noise[:, :3].cumsum(axis=0).cumsum(axis=0) / 300) + 20 * (frames >= 50)[:, None]
    halting = (noise * (frames % 200 < 20)[:, None]).cumsum(axis=0) * (1, 1, tolerance / 200, 0)
    limits = tolerance * np.where(holds, 0.5, 1)
    given = [Samples(noise, limits, holds, holds), Samples(walk, limits), Samples(halting, limits)]
    fitted = fit_samples(frames, np.array([49.5] * (count > 50)), given)
    for samples, channels in zip(given, fitted, strict=True):
        errors = np.column_stack([keys.at(frames) for keys in channels]) - samples.rows
        assert (np.linalg.norm(errors, axis=1) <= limits + 1e-5).all()
    for keys in fitted[1]:
        assert len(keys.frames) <= count / 3 + 4
        assert count < 50 or keys.at(np.array([49.9])) == approx(keys.at(np.array([49.0])))


def own_poses(armature, frames):
    """[frames, bones, 10], as Blender evaluates each bone's channels."""

    def read():
        parts = (bone.matrix_basis.decompose() for bone in armature.pose.bones)
        return [[value for part in each for value in part] for each in parts]

    return on_frames(frames, read)


@slow
@pytest.mark.parametrize(("millimetres", "degrees"), [(5, 0.5), (1, 0.1)])
@pytest.mark.parametrize("name", [*rigs.ALL, "Rigify"])
def test_each_bone_is_within_the_tolerance_of_a_key_on_every_frame(
    scene, monkeypatch, name, millimetres, degrees
):
    scene.traverse.tolerance, scene.traverse.angle_tolerance = millimetres, degrees
    add_mesh("Ledge", levels.block(5, 3.2))
    steps = (0.95, EAST), (0.55, EAST, "jump"), (0.5, IDLE), (1.2, EAST), (1, EAST, "jump")
    body, take = baked(name, *steps, (2, NORTH, "sprint"), (1, (0.35, 0)), (0.5, IDLE))
    frames, ends = range(1, 186), [body.head, *body.hands, *body.toes]

    def outcome():
        [action] = actions.bakes_in_use(body.armature)
        count = sum(len(curve.keyframe_points) for curve in compat.all_fcurves(action))
        return own_poses(body.armature, frames), body.paths(ends, frames), count

    sparse, sparse_ends, few = outcome()
    # The root is keyed as before: the poses make up for its error, so they differ with it.
    monkeypatch.setattr(planning.Options, "for_bones", Tolerance(0, 0))
    api.bake(body.root, take)
    dense, dense_ends, many = outcome()
    moves = np.linalg.norm(sparse[..., :3] - dense[..., :3], axis=-1)
    chords = np.minimum(
        *(np.linalg.norm(sparse[..., 3:7] + sign * dense[..., 3:7], axis=-1) for sign in (1, -1))
    )
    strays = np.linalg.norm(sparse_ends - dense_ends, axis=-1)
    assert 1000 * moves.max() <= millimetres + 1e-2
    assert np.degrees(4 * np.arcsin(chords.max() / 2)) <= degrees + 1e-3
    assert np.abs(sparse[..., 7:] - dense[..., 7:]).max() <= math.radians(degrees)
    assert 1000 * strays.max() <= 3 * millimetres
    assert few < many / 2


@slow
@pytest.mark.parametrize(("name", "carrier"), [("Mannequin", "hips"), ("Rigify", "torso")])
def test_a_planted_ik_foot_is_keyed_where_it_lands_and_leaves(name, carrier):
    body, take = baked(name, (3, EAST), (3, IDLE))
    planned = performance_of(body.root, take)
    frames, is_held = planned.frames[9:69], planned.held[9:69, 0]
    edges = np.diff(is_held[1:] & is_held[:-1])

    def location_keys():
        curves = keyed_curves_of(body.armature)
        return [
            points_of(c)[0] for c in curves if c.data_path == 'pose.bones["foot_ik.L"].location'
        ]

    assert edges.sum() >= 6
    assert set(frames[1:-1][edges]) <= set(max(location_keys(), key=len)[:, 0])

    api.bake(body.root, take, 0)
    before = body.paths([body.head, *body.toes], range(1, 121))
    body.root.traverse.rig.root_bone = carrier
    api.bake(body.root, take)
    assert body.paths([body.head, *body.toes], range(1, 121)) == approx(before, abs=0.03)
    for keys in location_keys():  # Standing, with the root still, it is one flat span.
        assert np.count_nonzero(keys[:, 0] > 108) <= 1
        assert np.ptp(keys[-2:, 1]) < 1e-4


def test_a_rigged_root_eases_into_and_out_of_a_turn(scene):
    body, take = baked("Mannequin", (1, (0, -1)), (1, EAST))

    def changes_of_pace():
        angles = on_frames(range(1, 49), lambda: body.root.rotation_euler.z)
        assert math.degrees(angles[-1] - angles[0]) == approx(90, abs=0.5)
        return np.degrees(np.abs(np.diff(angles, 2))).max()

    eased = changes_of_pace()
    scene.traverse.ease_turns = False
    api.bake(body.root, take)
    # The capsule goes from rest to 720° a second, which is 30° a frame, at once.
    assert eased < 30 / 3 < 30 / 2 < changes_of_pace()


def edit_keys(action, change):
    for curve in compat.all_fcurves(action):
        for key in curve.keyframe_points:
            for name in ("co", "handle_left", "handle_right"):
                setattr(key, name, change(curve, *getattr(key, name)))
        curve.update()


@slow
@pytest.mark.parametrize("name", ["Mannequin", pytest.param("Quaternius", marks=needs_assets)])
def test_the_feet_are_planted_again_on_a_root_that_goes_further_and_aside(name):
    body, _ = baked(name, (3, EAST))
    action, frames = body.root.animation_data.action, range(12, 70)
    curves = curves_of(action)
    for point in curves["location", 0].keyframe_points:
        point.co_ui.y *= 1.25
        point.handle_left_type = point.handle_right_type = "VECTOR"
    curves["location", 1].keyframe_points[-1].co_ui.y = 3
    curves["location", 0].update()
    assert body.slide(frames) > 0.04
    before = actions.digest(action), world_path(body.root, frames).tolist()
    assert bpy.ops.traverse.plant_feet() == {"FINISHED"}
    assert body.slide(frames) < 0.02
    assert (actions.digest(action), world_path(body.root, frames).tolist()) == before


@slow
def test_the_body_follows_keys_that_are_moved_in_time():
    add_mesh("Ledge", levels.block(5, 3.2))
    steps = (0.95, EAST), (0.55, EAST, "jump"), (0.5, IDLE), (1.2, EAST), (1, EAST, "jump")
    body, take = baked("Mannequin", *steps)
    times = {event.type: 24 * take.trace.time_of(event) for event in take.trace.events}
    edit_keys(
        body.root.animation_data.action, lambda _, frame, value: (11 + 1.5 * (frame - 1), value)
    )
    api.plant_feet(take)
    grab, climb, jump, land = (11 + 1.5 * times[kind] for kind in ("grab", "climb", "jump", "land"))
    hands = body.paths(body.hands, range(math.ceil(grab) + 2, int(climb)))
    # They move in from the lip as the body starts to climb, before the capsule does.
    assert np.hypot((hands[..., 0] - 5).clip(max=0), hands[..., 2] - 3.2).min(axis=1).max() < 0.05
    hanging = hands[: -math.ceil(24 * climbing.LEADING / 2)]
    assert len(hanging) >= 4
    assert np.hypot(hanging[..., 0] - 5, hanging[..., 2] - 3.2).max() < 0.05
    lowest = body.paths(body.toes, [int(jump) - 1, math.ceil(land) + 2])[..., 2].min(axis=1)
    assert lowest == approx(3.2 + 0.022, abs=0.01)


@slow
def test_planting_an_unedited_bake_keeps_it_and_the_bakes_of_other_takes(scene):
    scene.traverse.as_strip = True
    add_mesh("Floor", levels.box(-2, 6, -2, 2, -1, 0))
    body = Capsule("Mannequin")
    api.bake(body.root, add_take(body.root, (1, IDLE), frame=-30))
    api.bake(
        body.root,
        take := add_take(body.root, (0.5, IDLE), (1, EAST), (0.7, IDLE), (1, EAST), (2, IDLE)),
    )
    assert "respawn" in [event.type for event in take.trace.events]
    frames, bones = range(-30, 120), [body.head, *body.toes]
    before, scene.traverse.as_strip = body.paths(bones, frames), False
    api.plant_feet(take)
    assert body.paths(bones, frames) == approx(before, abs=0.1)
    assert len(body.armature.animation_data.nla_tracks) == 2


def test_planting_the_feet_again_says_what_it_needs():
    add_floor()
    body = Capsule("Mannequin")
    take = add_take(body.root, (0.2, EAST))
    with pytest.raises(api.TraverseError, match='bake "Take 1" first'):
        api.plant_feet(take)
    bpy.context.scene.traverse.in_place = True
    api.bake(body.root, take)
    bpy.context.scene.traverse.in_place = False
    with pytest.raises(api.TraverseError, match="not In Place"):
        api.plant_feet(take)
    take.start_frame = 9
    with pytest.raises(api.TraverseError, match="has changed since"):
        api.plant_feet(take)


@pytest.mark.everywhere
@pytest.mark.parametrize("way", ["in place", "by a bone"])
def test_a_bake_that_stays_and_has_only_the_notes_of_0_1_0_gives_the_true_cause(scene, way):
    add_floor()
    body = Capsule("Mannequin")
    scene.traverse.in_place = way == "in place"
    body.root.traverse.rig.root_bone = "root" * (way == "by a bone")
    row = (0.2, EAST if way == "in place" else IDLE, "jump")
    action = api.bake(body.root, take := add_take(body.root, row))
    action[actions.NOTES] = {
        "owner": body.root.name,
        "take": take.uid,
        "revision": str(take.revision),
    }
    with pytest.raises(api.TraverseError, match="no Root Motion bone, and not In Place"):
        api.plant_feet(take)


@slow
@needs_assets
@pytest.mark.parametrize("name", ["Quaternius", "Rigify"])
def test_a_roll_is_placed_on_a_landing_and_stays_with_its_take(name, tmp_path):
    add_floor()
    lender = rigs.import_rig("Quaternius")
    body = Capsule(name, armature=lender if name == "Quaternius" else None)
    body.root.location.z = 2.8
    take = add_take(body.root, (2.5, EAST))
    roll = next(each for each in bpy.data.actions if each.name.removesuffix("_Rig") == "Roll")
    assert (api.place_clip(take, roll, 13, 1.5) == roll) == (name == "Quaternius")
    take.start_frame = 101
    api.trim_take(take, 104, 160)
    api.bake(body.root, api.duplicate_take(take))
    frames = np.arange(104, 160)
    head, hips = body.paths([body.head, body.hips], frames)[..., 2].T
    upside_down = frames[head < hips]
    assert 113 < upside_down.min() < upside_down.max() < 113 + np.ptp(roll.frame_range[:]) / 1.5
    assert on_frames(frames, lambda: body.skin()[:, 2].min()).min() > -0.02
    assert body.slide(range(128, 160)) < 0.03
    root = save_and_reopen(tmp_path / "shot.blend").objects["Character"]
    assert [(row.frame, row.speed) for row in root.traverse.takes[0].placed] == [(113, 1.5)]


def test_a_clip_that_is_placed_twice_plays_twice_and_outlives_its_take(tmp_path):
    body, take = baked("Mannequin", (2.5, IDLE))
    head = body.armature.pose.bones["head"]
    for frame, turn in ((1, 0), (7, 1), (13, 0), (25, 0)):
        head.rotation_quaternion = Quaternion((0, 1, 0), turn)
        head.keyframe_insert("rotation_quaternion", frame=frame)
    look = body.armature.animation_data.action
    look.name, body.armature.animation_data.action = "Look", None
    for frame in (5, 23):
        api.place_clip(take, look, frame)
    options = planning.Options.of(bpy.context.scene)
    assert not status.playing_bake(body.root, take, options)
    api.bake(body.root, take)
    assert status.playing_bake(body.root, take, options)
    angles = on_frames([11, 20, 29], lambda: head.rotation_quaternion.to_euler().y)
    assert angles == approx([1, 0, 1], abs=0.05)
    api.unbind_rig(body.root)
    api.delete_take(take)
    save_and_reopen(tmp_path / "shot.blend")
    assert "Look" in bpy.data.actions


def test_an_action_that_moves_no_armature_cannot_be_placed():
    _, take = baked("Mannequin", (0.2, EAST))
    with pytest.raises(api.TraverseError, match='"Spin" moves the bones of no armature'):
        api.place_clip(take, bpy.data.actions.new("Spin"), 1)
    assert not take.item.placed
