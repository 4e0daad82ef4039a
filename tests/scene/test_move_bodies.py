"""Hands and feet are on what each move touches, in the bake, at 24 fps."""

import bpy
import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from support import levels, rigs, scenes
from support.levels import box
from support.runs import EAST, IDLE, towards

BODIES = ["Mannequin", "Rigify"]


@pytest.fixture(params=BODIES)
def perform(request, scene):
    """Gives the joints' places on each frame on which the character is in a state."""
    scenes.add_floor()
    rigs.Capsule(request.param, root := api.add_character())
    root.rotation_euler.z = np.pi / 2

    def joints(state, *rows):
        bpy.context.view_layer.update()
        take = scenes.add_take(root, *rows, preset="Parkour")
        api.bake(root, take)
        armature, bones = root.traverse.rig.armature, api.bone_map(root)
        ticks = [n for n, each in enumerate(take.trace.states) if each.activity == state]
        frames = range(2 + int(ticks[0] * 0.4), 1 + int(ticks[-1] * 0.4))
        places = scenes.on_frames(
            frames,
            lambda: [armature.matrix_world @ armature.pose.bones[b].head for b in bones.values()],
        )
        return dict(zip(bones, np.array(places).transpose(1, 0, 2), strict=True))

    return joints


def planted(path, within=0.02):
    """The places where it stays from one frame to the next."""
    return path[1:][np.linalg.norm(np.diff(path, axis=0), axis=1) < within]


def test_a_vault_has_a_hand_on_the_fence_and_all_else_over_it(perform):
    scenes.add_mesh("Fence", box(4, 4.25, -3, 3, 0, 1))
    joints = perform("VAULTING", (2, EAST, "climb"))
    held = planted(joints["leftHand"])
    assert len(held) >= 2
    assert held[:, [0, 2]] == approx(np.tile((4.125, 1.04), (len(held), 1)), abs=0.05)
    every = np.concatenate(list(joints.values()))
    assert every[(every[:, 0] > 4) & (every[:, 0] < 4.25), 2].min() > 1


def test_a_slide_is_under_its_capsule_s_top_with_a_hand_on_the_ground(perform):
    joints = perform("SLIDING", (0.5, EAST, "sprint"), (1, EAST, "crouch"))
    assert joints["head"][8:-8, 2].max() < 0.75
    assert joints["rightHand"][8:-8, 2] == approx(0.04, abs=0.04)
    assert min(path[:, 2].min() for path in joints.values()) > 0


def test_a_wall_run_plants_each_foot_on_the_wall(perform):
    scenes.add_mesh("Wall", box(-3, 30, 0.4, 1, 0, 9))
    joints = perform(
        "WALL_RUNNING",
        (0.5, EAST, "sprint"),
        (0.6, towards(12), "sprint", "jump"),
        (1.5, EAST, "sprint"),
    )
    for toes in (planted(joints["leftToes"], 0.04), planted(joints["rightToes"], 0.04)):
        assert len(toes) >= 2
        assert toes[:, 1] == approx(0.36, abs=0.04)
    assert max(path[:, 1].max() for path in joints.values()) < 0.4


def test_a_climber_s_feet_are_on_rungs_and_its_hands_hold_still(perform):
    api.set_role(scenes.add_mesh("Ladder", levels.triangles_of(levels.rungs(2, 9))), "ladder")
    joints = perform("ON_LADDER", (3, EAST), (0.5, IDLE))
    for side in ("left", "right"):
        toes, hand = (planted(joints[side + end][8:], 0.005) for end in ("Toes", "Hand"))
        assert min(len(toes), len(hand)) > 20
        assert (toes[:, 2] + 0.02) % 0.3 == approx(0.05, abs=0.04)
        assert np.concatenate([toes[:, 0], hand[:, 0]]) == approx(1.97, abs=0.07)


def test_a_swimmer_s_head_is_out_and_it_lies_along_its_way(perform):
    api.set_role(scenes.add_mesh("Pool", box(-9, 19, -9, 9, 0, 3)), "water")
    joints = perform("SWIMMING", (3, IDLE), (2, EAST))
    assert joints["head"][60:, 2] == approx(3.05, abs=0.05)
    back = joints["head"] - joints["hips"]
    assert back[65, 0] < back[65, 2] / 2
    assert back[-1, 0] > 2 * back[-1, 2]


@pytest.mark.parametrize("factor", [2, 3])
@pytest.mark.parametrize("then", [IDLE, EAST])
def test_a_toe_comes_down_onto_the_top_in_a_slowed_climb(scene, factor, then):
    scenes.add_floor()
    scenes.add_mesh("Wall", box(3, 19, -6, 6, 0, 3.1))
    body = rigs.Capsule("Rigify")
    rows = (1, IDLE), (0.45, EAST), (0.9, EAST, "jump", "climb"), (0.7, then)
    take = scenes.add_take(body.root, *rows, start={"position": (0, 0, 0), "heading": 90})
    index = [beat.type for beat in take.beats].index("climb")
    api.bake(body.root, slow := api.set_duration(take, index, factor * take.beats[index].length))
    toes = body.paths(body.toes, range(1, int(slow.trace.duration * 24)))
    is_on_top = (np.abs(toes[..., 2] - toes[0, :, 2] - 3.1) < 0.012) & (toes[..., 0] > 3)
    moves = np.linalg.norm(np.diff(toes[..., :2], axis=0), axis=-1)
    assert moves[is_on_top[1:] & is_on_top[:-1]].max() < 0.015
