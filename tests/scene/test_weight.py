"""A body's weight, measured on the evaluated bake at 24 fps and default settings."""

import math

import bpy
import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from support import levels, rigs
from support.rigs import Capsule
from support.runs import EAST, IDLE, NORTH, WEST
from support.scenes import add_floor, add_mesh, add_take, key_linear, on_frames

pytestmark = [
    pytest.mark.slow,
    pytest.mark.usefixtures("scene"),
    pytest.mark.parametrize("name", [*rigs.ALL, "Rigify"]),
]

WALL = (1.5, 1.6, -4, 4, 0, 6)
TO_A_HANG = (0.45, EAST), (0.6, EAST, "jump"), (1.8, IDLE)


def baked(body, *steps):
    api.bake(body.root, take := add_take(body.root, *steps))
    return take.trace


def frame_of(trace, kind):
    return next(1 + 24 * trace.time_of(event) for event in trace.events if event.type == kind)


def hip_heights(body, frames):
    return body.paths([api.bone_map(body.root)["leftUpperLeg"]], frames, space=body.root)[:, 0, 2]


def rest_height(body, bone):
    local = body.root.matrix_world.inverted() @ body.armature.matrix_world
    return (local @ body.armature.data.bones[bone].head_local).z


def quickness(body):
    """Legs are pendulums, so those shorter than a human's 0.85 m swing more quickly."""
    hip, ankle = (api.bone_map(body.root)[joint] for joint in ("leftUpperLeg", "leftFoot"))
    return max(1, 0.85 / (rest_height(body, hip) - rest_height(body, ankle))) ** 0.5


def test_a_landing_gives_with_its_impact_and_a_jump_leaves_from_a_foot(name):
    add_floor()
    body, gives = Capsule(name), {}
    for height, move in ((2.8, IDLE), (2.8, EAST), (0.6, EAST)):
        body.root.animation_data_clear()
        body.root.location = (0, 0, height)
        landing = math.ceil(frame_of(baked(body, (2.5, move)), "land"))
        heights = hip_heights(body, range(landing, landing + 40))
        gives[height, move] = heights[24:].mean() - heights[:8].min()
        assert heights[:8].argmin() < 4  # After that, a clip's own bob may be deeper.
    assert min(gives[2.8, IDLE], gives[2.8, EAST]) >= 0.15
    assert gives[0.6, EAST] < 0.8 * gives[2.8, EAST]

    for seconds, move in ((1, IDLE), (1, EAST), (1.1, EAST), (1.2, EAST)):
        body.root.animation_data_clear()
        body.root.location = (0, 0, 0)
        last = math.floor(frame_of(baked(body, (seconds, move), (0.3, move, "jump")), "jump"))
        toes = np.array([body.toe_paths([last], part)[0, :, 2] for part in ("head", "tail")])
        assert toes.min() < rest_height(body, body.toes[0]) + 0.01
        if move == IDLE:
            heights = hip_heights(body, range(1, last + 1))
            assert heights[0] - heights.min() >= 0.12


def test_the_body_leans_into_starts_and_turns(name):
    add_mesh("Floor", levels.box(-60, 60, -60, 60, -1, 0))
    body = Capsule(name)
    trunk = [body.hips, api.bone_map(body.root)["head"]]

    def leans(frames):
        """Degrees to the left and ahead."""
        x, y, z = np.diff(body.paths(trunk, frames, space=body.root), axis=1)[:, 0].T
        return np.degrees(np.arctan2([x, -y], z))

    bpy.context.scene.frame_set(1)
    turns = np.arange(150) / 60 * 7 / 3  # A circle of 3 m at 7 m/s, to the left.
    baked(body, *((1 / 60, (math.sin(a), -math.cos(a)), "sprint") for a in turns))
    assert leans(range(24, 50))[0].mean() >= 12

    bpy.context.scene.frame_set(1)
    baked(body, (1, IDLE), (1, (0, -1)))
    standing, starting = leans([10, 24])[1]
    assert starting > standing + 3  # Before it has moved.


def test_a_wall_jump_holds_a_foot_on_the_wall(name):
    add_floor()
    add_mesh("Wall", levels.block(3, 9))
    body = Capsule(name)
    trace = baked(body, (0.4, EAST), (0.25, EAST, "jump"), (0.05, EAST), (0.6, EAST, "jump"))
    push = round(frame_of(trace, "wall_jump"))
    toes = body.paths(body.toes, range(push - 5, push + 6))
    is_still = np.linalg.norm(np.diff(toes, axis=0), axis=2) < 0.005
    is_on_wall = np.abs(3 - toes[1:, :, 0] - rest_height(body, body.toes[0])) < 0.01
    assert 1 + (is_still & is_on_wall).sum(axis=0).max() >= 3  # Frames, from steps between them.


def test_a_climb_always_has_a_hand_or_a_foot_on_the_ledge(name):
    top = 2.9
    add_floor()
    add_mesh("Ledge", levels.block(3, top))
    body = Capsule(name)
    api.fit_capsule(body.root)
    trace = baked(
        body, (0.45, EAST), (0.6, EAST, "jump"), (0.4, IDLE), (0.1, EAST, "jump"), (1, EAST)
    )
    frames = range(math.ceil(frame_of(trace, "climb")), math.ceil(frame_of(trace, "climb_end")))
    x, _, z = body.paths([*body.hands, *body.toes], frames).T
    gaps = np.hypot(np.minimum(x - 3, 0), z - top).min(axis=0)
    assert len(frames) > 5
    assert gaps.max() < body.grip


def steps_in(paths):
    return np.linalg.norm(np.diff(paths, axis=0), axis=-1)


def longest_run(marks):
    return max(map(len, "".join("x" if mark else " " for mark in marks).split()), default=0)


def test_a_body_settles_plants_a_foot_to_turn_and_reaches_for_the_ground(name):
    add_floor()
    body = Capsule(name)
    body.root.rotation_euler.z = math.pi / 2
    trace = baked(body, (1.5, EAST), (3, IDLE), (1, EAST), (1, WEST), (1, WEST, "jump"))
    neck = api.bone_map(body.root)["head"]

    # It stops on frame 40. The head goes on past where it will rest, and comes back.
    ahead = body.paths([neck], range(40, 78))[:, 0, 0]
    assert ahead[:12].max() - ahead[-8:].mean() > 0.02
    assert np.ptp(ahead[-8:]) < 0.02

    # It turns from frame 133, and a foot is planted beyond the furthest that the hips go.
    frames = range(128, 144)
    toes, furthest = body.paths(body.toes, frames), body.paths([body.hips], frames)[..., 0].max()
    is_planted = (steps_in(toes) < 0.005) & (toes[1:, :, 0] > furthest + 0.1)
    assert 1 + max(map(longest_run, is_planted.T)) >= 4 / quickness(body)

    def turns():
        """Of the head and of the hips, in the world."""
        bones = (body.armature.pose.bones[bone] for bone in (neck, body.hips))
        turned = (
            body.armature.matrix_world @ b.matrix @ b.bone.matrix_local.inverted() for b in bones
        )
        return [matrix.to_euler().z for matrix in turned]

    head, hips = np.abs((yaws := np.unwrap(on_frames(range(122, 148), turns), axis=0)) - yaws[0]).T
    assert np.argmax(head > math.pi / 2) < np.argmax(hips > math.pi / 2)

    jump, land = (frame_of(trace, kind) for kind in ("jump", "land"))
    frames = [math.ceil(jump) + 2, round((jump + land) / 2), math.floor(land)]
    limbs = body.paths([*body.toes, *body.hands], frames, space=body.root)
    hip = hip_heights(body, frames)
    leg = rest_height(body, api.bone_map(body.root)["leftUpperLeg"])
    assert steps_in(limbs).max(axis=1).min() > 0.15 * leg
    assert hip[-1] - limbs[-1, :2, 2].min() > 0.85 * leg


def test_a_grab_swings_and_settles_and_a_shimmy_goes_hand_over_hand(name):
    add_floor()
    add_mesh("Ledge", levels.block(3, 3.2))
    body = Capsule(name)
    trace = baked(body, (0.45, EAST), (0.55, EAST, "jump"), (3, IDLE), (2, NORTH))
    grab = math.ceil(frame_of(trace, "grab"))
    out = -body.paths([body.hips], range(grab + 3, 73))[:, 0, 0]
    assert out.max() - out[-1] > 0.02
    assert np.ptp(out[-10:]) < 0.2 * np.ptp(out)

    is_still = steps_in(body.paths(body.hands, range(100, 144))) < 0.005
    assert is_still.any(axis=1).all()
    # In 44 frames at 1 m/s, each goes 1.8 m, which is more than two lengths of any arm here.
    assert (np.diff(is_still, axis=0).sum(axis=0) >= 4).all()


def depth_in(boxes, body, frames):
    """The most that skin is in one of some boxes, or under the floor."""
    low, high = np.reshape(boxes, (-1, 3, 2)).transpose(2, 0, 1)[:, :, None]

    def deepest():
        skin = body.skin()
        return max(np.minimum(skin - low, high - skin).min(axis=2).max(), -skin[:, 2].min())

    return on_frames(frames, deepest).max()


def test_no_skin_goes_through_a_thin_wall(name):
    add_floor()
    add_mesh("Wall", levels.box(2, 2.05, -20, 20, 0, 9))
    body = Capsule(name)
    trace = baked(body, (1, EAST), (1, IDLE), (0.5, IDLE, "jump"), (1, (1, 1)), (1, IDLE))
    assert depth_in([(2, 9, -20, 20, 0, 9)], body, range(1, int(24 * trace.duration))) < 0.02


def test_no_skin_is_in_a_wall_that_a_turning_platform_carries(name):
    deck = add_mesh("Deck", levels.join(levels.box(-4, 4, -4, 4, -1, 0), levels.box(*WALL)))
    key_linear(deck, "rotation_euler", {1: (0, 0, 0), 97: (0, 0, 1.2)})
    body = Capsule(name)
    baked(body, (1, EAST), (1.5, IDLE), (1, IDLE, "jump"))

    def furthest():
        return (body.skin() @ np.array(deck.matrix_world)[:3, 0]).max()

    assert on_frames(range(1, 84), furthest).max() == approx(WALL[0], abs=0.02)


def finely_divided():
    across, down = np.linspace(-2, 2, 41), np.linspace(0, 3.2, 33)
    profile = [*((3, z) for z in down), *((3 + x, 3.2) for x in down[1:])]
    return levels.lattice(np.array([[(x, y, z) for y in across] for x, z in profile]))


def loose_planes(way):
    return levels.join(
        levels.wall((3, -5), (3, 5), 0, 3.2)[:, ::way], levels.sheet(3, 9, -5, 5, 3.2)
    )


@pytest.mark.parametrize("other", [finely_divided(), loose_planes(1), loose_planes(-1)])
def test_a_climb_is_the_same_however_its_ledge_is_modelled(name, other):
    add_floor()
    ledge = add_mesh("Ledge", levels.block(3, 3.2))
    body = Capsule(name)
    trace = baked(body, *TO_A_HANG, (0.1, IDLE, "climb"), (2, IDLE))
    frames = range(1, int(24 * trace.duration))
    coarse = body.paths([body.hips, *body.hands], frames)
    bpy.data.objects.remove(ledge)
    add_mesh("Other", other)
    api.bake(body.root, api.takes(body.root)[0])
    assert body.paths([body.hips, *body.hands], frames) == approx(coarse, abs=0.02)


def test_hips_stay_between_a_ladder_s_rails(name):
    add_floor()
    api.set_role(add_mesh("Ladder", levels.triangles_of(levels.rungs(2, 9, width=0.5))), "ladder")
    body = Capsule(name)
    for seconds in (1, 1.1, 1.2, 1.3, 1.4):
        rows = (seconds, EAST), (1, IDLE), (1, EAST), (0.5, WEST)
        take = add_take(body.root, *rows, preset="Parkour", start={"heading": 90})
        api.bake(body.root, take)
        hips = body.paths([body.hips], range(1, int(24 * take.trace.duration)))
        assert np.abs(hips[..., 1]).max() < 0.5 / 2


def test_a_ladder_is_held_up_to_the_climb_at_its_top(name):
    add_floor()
    add_mesh("Block", levels.block(2.12, 4))
    api.set_role(add_mesh("Ladder", levels.triangles_of(levels.rungs(2, 4))), "ladder")
    body = Capsule(name)
    take = add_take(body.root, (3.5, EAST), preset="Parkour", start={"heading": 90})
    api.bake(body.root, take)
    climb = int(frame_of(take.trace, "climb"))
    limbs = body.paths([*body.hands, *body.toes], range(climb - 16, climb))
    assert (steps_in(limbs) < 0.01).any(axis=1).mean() > 0.75


def test_hands_that_climb_a_thin_wall_press_on_its_top(name):
    add_floor()
    add_mesh("Wall", levels.box(3, 3.2, -9, 9, 0, 3.2))
    body = Capsule(name)
    trace = baked(body, *TO_A_HANG, (0.1, IDLE, "climb"), (1.5, IDLE))
    first, last = (round(frame_of(trace, kind)) for kind in ("climb", "climb_end"))
    hands = body.paths(body.hands, range(first, last))
    held = hands[1:][steps_in(hands) < 0.002]
    assert len(held) > last - first
    assert held[:, 0].max() < 3.2


def test_no_skin_is_inside_the_level_and_no_joint_flips(name):
    """The stairs are blocks that overlap, and so have faces inside them."""
    add_floor()
    boxes = [(1 + 0.3 * step, 20, -9, 9, 0, 0.18 * (step + 1)) for step in range(5)]
    boxes += [(5, 20, -9, 9, 0, 4.1), (8, 20, -9, 9, 0, 5.2), (12, 20, -9, 9, 0, 12)]
    add_mesh("Level", levels.join(*(levels.box(*box) for box in boxes)))
    body = Capsule(name)
    trace = baked(
        body,
        *((1.4, EAST), (0.5, (1, 1)), (0.4, NORTH), (0.3, EAST), (0.6, EAST, "jump")),
        *((0.5, IDLE), (0.8, (0, -1)), (1.7, EAST), (0.8, EAST, "climb")),
        *((0.35, EAST), (0.3, EAST, "jump"), (0.05, EAST), (0.9, EAST, "jump")),
        *((0.8, NORTH), (0.6, NORTH, "crouch")),
    )
    kinds = [event.type for event in trace.events]
    assert (kinds.count("grab"), kinds.count("climb_end"), kinds.count("wall_jump")) == (1, 2, 1)
    frames = range(1, int(24 * trace.duration))
    assert depth_in(boxes, body, frames) < 0.02

    bones = [body.armature.pose.bones[bone] for bone in api.bone_map(body.root).values()]
    turns = on_frames(frames, lambda: [bone.matrix.to_quaternion() for bone in bones])
    halves = np.arccos(np.abs((turns[1:] * turns[:-1]).sum(axis=2)).clip(max=1))
    # Past a right angle in a frame, the eye cannot tell which way a limb went round.
    assert np.degrees(2 * halves).max() < 90 * quickness(body)


@pytest.mark.parametrize("seconds", [1.5, 3])
def test_a_body_that_stands_after_a_run_keeps_a_foot_planted_as_it_sets_off(name, seconds):
    add_floor()
    body = Capsule(name)
    baked(body, (1, EAST), (seconds, IDLE), (1, EAST))
    start = round(25 + 24 * seconds)
    toes = body.paths(body.toes, range(start - 10, start + 1))
    assert np.ptp(toes, axis=0).max(axis=1).min() < 0.02
