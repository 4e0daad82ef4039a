"""Play goes on from how the character is: its velocity, its pose and its stride."""

import bpy
import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.scene.character import characters
from bl_ext.user_default.traverse.addon.scene.character.play_preview import PlayPreview
from bl_ext.user_default.traverse.addon.scene.frames import timeline
from bl_ext.user_default.traverse.addon.scene.takes import entrances
from bl_ext.user_default.traverse.addon.scene.takes.openings import opening_of
from bl_ext.user_default.traverse.addon.simulation.commands import Command
from bl_ext.user_default.traverse.addon.simulation.controller import Controller
from support.baked_motion import on_a_floor
from support.gait_measures import FPS, length
from support.runs import EAST, IDLE, NORTH
from support.scenes import add_floor, add_take, key_linear
from support.shots import CROUCHED, STANDING, joints, jolts, key_shapes, last_frame, take_from

pytestmark = pytest.mark.usefixtures("scene", "steady_clock")


def entrance_on(root, frame):
    bpy.context.scene.frame_set(frame)
    return entrance_of(root)


def entrance_of(root):
    frame, settings = bpy.context.scene.frame_current, characters.settings_of(root)
    return entrances.on_frame(root, frame, api.load_world(), settings)


def played(body, frame, count, steer=lambda seconds: None):
    """[count, joints, 3] from a frame on. It goes on as it entered, unless it is steered."""
    start, at, command = entrance_on(body.root, frame)
    world, rig, rows = api.load_world(), body.armature, []
    controller = Controller(world, characters.settings_of(body.root), start, at)
    trace, bones = controller.trace, list(api.bone_map(body.root).values())
    opening = opening_of(body.root, trace, command)
    with timeline.preserve_frame(bpy.context.scene) as guard:
        preview = PlayPreview(guard, body.root, world, opening)
        for half in range(2 * count):
            tick = max(frame + half / 2 - at, 0) / FPS * trace.tick_rate
            while len(trace.commands) < tick:
                controller.tick(steer(trace.duration) or command)
            preview.show(trace, tick)
            bpy.context.view_layer.update()
            rows.append([rig.matrix_world @ rig.pose.bones[name].head for name in bones])
    return np.array(rows[::2])


@pytest.fixture
def root():
    add_floor()
    return api.add_character()


def test_a_root_that_is_moved_or_turned_off_its_bake_starts_at_rest(root):
    api.bake(root, add_take(root, (2, EAST, "sprint")))
    assert entrance_on(root, 25).command == Command(EAST, frozenset({"sprint"}))
    for values in ("location", "rotation_euler"):
        bpy.context.scene.frame_set(25)
        getattr(root, values).z += 1
        bpy.context.view_layer.update()
        start, _, command = entrance_of(root)
        assert (start.state, command) == (None, Command())


def test_a_take_that_ends_at_rest_leaves_no_button_held(root):
    api.bake(root, take := add_take(root, (1, EAST), (1, IDLE, "crouch")))
    start, _, command = entrance_on(root, last_frame(take))
    assert (start.state.crouched, command) == (True, Command())


def test_the_takes_to_bake_go_back_to_the_last_one_that_is_baked(root):
    def continued(take):
        trace = take.trace
        start, frame, _ = entrances.after(trace, len(trace.commands), world, trace.settings)
        controller = Controller(world, trace.settings, start, frame)
        for _ in range(31):
            controller.tick(Command(NORTH))
        return api.add_take(root, controller.trace)

    world, first = api.load_world(), add_take(root, (1.05, EAST))
    add_take(root, (1.05, NORTH))  # It ends on the same frame, somewhere else.
    third = continued(second := continued(first))
    assert entrances.unbaked_up_to(third) == [first, second, third]
    api.bake(root, first)
    assert entrances.unbaked_up_to(third) == [second, third]
    assert entrances.unbaked_up_to(first) == []


@pytest.mark.slow
@pytest.mark.parametrize(("name", "push"), [("Mannequin", 1), ("Mannequin", 0.35), ("Rigify", 1)])
def test_the_body_goes_on_in_the_stride_of_a_bake(name, push):
    body = on_a_floor(name)
    api.bake(body.root, add_take(body.root, (3.5, (push, 0))))
    baked = joints(body, range(38, 66))
    for frame in (41, 45):
        live = played(body, frame, 20)
        assert length(live[0] - baked[frame - 38]).max() < 0.02
        assert jolts(np.concatenate([baked[: frame - 38], live])).max() < 1.3 * jolts(baked).max()
        # Out of step, a foot would be a stride from the bake's.
        assert length(live - baked[frame - 38 :][:20]).max() < 0.2


@pytest.mark.slow
def test_the_body_goes_on_from_a_bake_whose_root_bone_travels():
    body = on_a_floor("Mannequin")
    body.root.traverse.rig.root_bone = "root"
    api.bake(body.root, add_take(body.root, (3, NORTH)))
    baked = joints(body, range(41, 57))
    assert length(played(body, 41, 16) - baked).max() < 0.2


@pytest.mark.slow
@pytest.mark.parametrize("blend", [12, 30])
def test_the_body_rises_from_a_keyed_crouch_over_the_blend(scene, blend):
    body, scene.traverse.blend = on_a_floor("Mannequin"), blend
    key_shapes(body, {1: STANDING, 16: CROUCHED, 24: CROUCHED})
    keyed, live = joints(body, range(22, 25)), played(body, 24, blend + 6)
    assert live[0] == approx(keyed[-1], abs=0.005)
    assert jolts(np.concatenate([keyed[:-1], live])).max() < 0.05
    hips = live[:, 0, 2]
    assert hips[-1] - hips[0] > 0.25
    assert (hips[[blend // 2, blend]] - hips[0]) / (hips[-1] - hips[0]) == approx((0.5, 1), abs=0.1)


@pytest.mark.slow
def test_a_run_from_a_keyed_crouch_jolts_no_more_than_one_from_standing():
    def steer(seconds):
        return Command((0.0, -1.0)) if seconds > 0.2 else None

    body = on_a_floor("Mannequin")
    plain = jolts(played(body, 24, 20, steer)).max()
    key_shapes(body, {1: STANDING, 16: CROUCHED, 24: CROUCHED})
    assert jolts(played(body, 24, 20, steer)).max() < 1.2 * plain


def test_a_rig_with_no_keys_has_no_pose_to_blend_from():
    body = on_a_floor("Mannequin")
    key_linear(body.root, "location", {1: (0, 0, 0), 25: (3, 0, 0)})
    assert (
        opening_of(body.root, take_from(body.root, 25, (0.1, EAST)).trace, Command()).pose is None
    )
