"""A body that faces one way and moves another takes proper steps, in a bake and in Play."""

import math
from dataclasses import replace

import bpy
import numpy as np
import pytest

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.scene.character.play_preview import PlayPreview
from bl_ext.user_default.traverse.addon.scene.frames import timeline
from bl_ext.user_default.traverse.addon.scene.rigs import binding
from support import rigs
from support.baked_motion import on_a_floor
from support.gait_measures import FPS, length

pytestmark = pytest.mark.usefixtures("scene")
FACED = (0, -1)
LEGS = [
    side + part for side in ("left", "right") for part in ("UpperLeg", "LowerLeg", "Foot", "Toes")
]
THICKNESS = 0.07
"""In metres, of an ankle. Bones that are nearer together than this have their skins overlap."""


def step(seconds, degrees=None, *hold, face=FACED):
    """It moves so many degrees to the left of `FACED`, or stands."""
    angle = math.radians(degrees or 0)
    move = (0, 0) if degrees is None else (math.sin(angle), -math.cos(angle))
    return {"seconds": seconds, "move": move, "hold": hold} | ({"face": face} if face else {})


def take_of(body, speed, *steps):
    settings = {"walk_speed": speed, "crouch_speed": speed}
    route = {
        "steps": list(steps),
        "settings": settings,
        "start": {"position": (0, 0, 0), "heading": 0},
    }
    return api.add_take(body.root, api.simulate({"character": body.root.name, **route}))


def bones_of(body):
    bones = binding.performer_of(body.root).bone_map.bones
    return [bones[joint] for joint in (*LEGS, "leftUpperArm", "rightUpperArm")]


def baked(body, speed, *steps):
    """[half frames, joints, 3]: the legs, and then the shoulders."""
    api.bake(body.root, take := take_of(body, speed, *steps))
    return body.paths(bones_of(body), np.arange(1, take.trace.duration * FPS, 0.5))


def played(body, trace):
    """The same on each tick, from a trace that grows by a tick at a time."""
    rig, bones, joints = body.armature, bones_of(body), []
    with timeline.preserve_frame(bpy.context.scene) as guard:
        preview = PlayPreview(guard, body.root, api.load_world())
        for tick in range(len(trace.states)):
            lists = {n: getattr(trace, n)[: tick + 1] for n in ("states", "probes", "touches")}
            events, commands = trace.events_in(0, tick + 1), trace.commands[:tick]
            preview.show(replace(trace, commands=commands, events=events, **lists), tick)
            bpy.context.view_layer.update()
            joints.append([rig.matrix_world @ rig.pose.bones[name].head for name in bones])
    return np.array(joints)


def least_gap(joints):
    legs, shares = joints[:, :8].reshape(-1, 2, 4, 1, 3), np.linspace(0, 1, 12)[:, None]
    points = (legs[:, :, :-1] * (1 - shares) + legs[:, :, 1:] * shares).reshape(len(legs), 2, -1, 3)
    return length(points[:, 0, :, None] - points[:, 1, None]).min()


def slide(joints):
    """Of the toes while they are as low as they stand, as a share of the travel."""
    toes = joints[:, [3, 7]]
    is_low = toes[..., 2] < toes[0, :, 2] + 0.004
    is_down = is_low[1:] & is_low[:-1]
    assert is_down.mean() > 0.1
    travel = length(np.diff(joints[:, [0, 4], :2].mean(axis=1), axis=0)).sum()
    return length(np.diff(toes[..., :2], axis=0))[is_down].sum() / travel


def jolt(joints):
    """The greatest change in a leg joint's move, from one frame to the next."""
    return length(np.diff(joints[::2, :8] - joints[::2, :1], 2, axis=0)).max()


def yaws_of(lefts):
    return np.degrees(np.arctan2(lefts[:, 1], lefts[:, 0]))


@pytest.mark.parametrize(
    ("name", "speed", "degrees", "hold"),
    [
        ("Mannequin", 0.5, 90, ()),
        ("Mannequin", 0.5, -45, ()),
        ("Mannequin", 1.4, 180, ()),
        ("Mannequin", 2, -90, ("crouch",)),
        ("Mannequin", 4, 135, ()),
        ("Mannequin", 7, -90, ()),
        ("Rigify", 1.4, 90, ()),
        pytest.param("Quaternius", 4, -100, (), marks=rigs.needs_assets),
        pytest.param("KayKit", 1.4, 150, (), marks=rigs.needs_assets),
    ],
)
def test_a_strafe_is_as_sound_as_a_walk_ahead(name, speed, degrees, hold):
    body = on_a_floor(name)
    ahead, joints = (
        baked(body, speed, step(0.6, None, *hold), step(2.5, way, *hold), step(1, None, *hold))
        for way in (0, degrees)
    )
    assert least_gap(joints) > THICKNESS
    assert slide(joints) < 0.02
    assert jolt(joints) < 1.6 * jolt(ahead)
    steady = slice(2 * FPS, 6 * FPS)
    assert abs(yaws_of(joints[steady, 8] - joints[steady, 9]).mean()) < 10
    is_up = joints[:, [3, 7], 2] > joints[0, [3, 7], 2] + 0.02
    assert (is_up[1:] & ~is_up[:-1]).sum(axis=0).min() >= 2


def test_a_slow_strafe_never_brings_one_foot_past_the_other():
    joints = baked(on_a_floor("Mannequin"), 0.5, step(0.5), step(2, 90), step(2, -90), step(1))
    assert (joints[:, 2:4, 0] - joints[:, 6:8, 0]).min() > THICKNESS


def test_a_step_backwards_lands_on_the_toes():
    joints = baked(on_a_floor("Mannequin"), 1.4, step(0.6), step(3, 180))
    heights = (joints[:, 2:4, 2] - joints[0, 2:4, 2])[2 * FPS :]
    is_down = heights[:, 1] < 0.01
    landings = np.flatnonzero(is_down[1:] & ~is_down[:-1]) + 1
    assert len(landings) >= 2
    assert heights[landings, 0].min() > 0.03


@pytest.mark.parametrize("speed", [1.4, 4])
def test_legs_stay_apart_as_it_runs_past_a_point_and_through_turns_and_jumps(speed):
    random = np.random.default_rng(3)
    steps = [step(0.5), step(3, 0, face=(1.5, -1.5 * speed, 0))]
    for number in range(8):
        steps.append(step(0.7, random.uniform(-180, 180), *["jump"] * (number % 3 == 2)))
    joints = baked(on_a_floor("Mannequin"), speed, *steps, step(1.5))
    assert least_gap(joints) > THICKNESS
    assert slide(joints) < 0.02


def test_the_head_faces_that_way_too_with_a_library_of_capture(studio):
    body = on_a_floor("Mannequin")
    api.add_motion(body.root, [studio])
    joints = baked(body, 1.4, step(0.6), step(3, 90), step(2, 180), step(1))
    assert least_gap(joints) > THICKNESS
    head = body.armature.pose.bones[body.head]
    rest = head.bone.matrix_local.inverted()
    lefts = rigs.on_frames(
        range(20, 130), lambda: (body.armature.matrix_world @ head.matrix @ rest).col[0].xyz
    )
    assert np.abs(yaws_of(lefts)).max() < 20


@pytest.mark.usefixtures("steady_clock")
@pytest.mark.parametrize(("speed", "degrees"), [(0.5, -90), (4, 135)])
def test_play_strafes_as_a_bake_does(speed, degrees):
    body = on_a_floor("Mannequin")
    joints = played(body, take_of(body, speed, step(0.5), step(3, degrees)).trace)
    assert least_gap(joints) > THICKNESS
    assert slide(joints) < 0.02


@pytest.mark.usefixtures("steady_clock")
def test_legs_stay_apart_in_play_through_changes_of_direction_that_were_not_foreseen():
    body, random = on_a_floor("Mannequin"), np.random.default_rng(1)
    steps = [step(random.uniform(0.4, 0.9), 45 * way) for way in random.integers(0, 8, 9).tolist()]
    joints = played(body, take_of(body, 4, step(0.5), *steps).trace)
    assert least_gap(joints) > THICKNESS
    assert slide(joints) < 0.02


@pytest.mark.usefixtures("steady_clock")
@pytest.mark.parametrize(("speed", "seed"), [(4, 5), (1.4, 8)])
def test_legs_stay_apart_in_play_through_quick_reversals(speed, seed):
    body, random = on_a_floor("Mannequin"), np.random.default_rng(seed)
    steps = [step(random.uniform(0.25, 0.9), 45 * way) for way in random.integers(0, 8, 9).tolist()]
    assert least_gap(played(body, take_of(body, speed, step(0.6), *steps).trace)) > THICKNESS


def longest_drag(body, frames):
    """In metres: the furthest that a sole goes along the floor in one go. It starts at rest."""
    skins = rigs.on_frames(frames, body.skin)
    is_low, longest = skins[0, :, 2] < 0.05, 0.0
    for sole in (skins[:, is_low & (skins[0, :, 0] * side > 0)] for side in (1, -1)):
        touches, gone = sole[..., 2] < 0.012, 0.0
        moves = np.where(touches[1:] & touches[:-1], length(np.diff(sole[..., :2], axis=0)), np.inf)
        # A foot that rolls or pivots has some point that is still.
        for move in moves.min(axis=1):
            gone = gone + move if 0.002 < move < np.inf else 0.0
            longest = max(longest, gone)
    return longest


@pytest.mark.parametrize(
    ("name", "speed"),
    [
        ("Mannequin", 1),
        pytest.param("KayKit", 1, marks=rigs.needs_assets),
        pytest.param("KayKit", 4, marks=rigs.needs_assets),
    ],
)
def test_no_foot_is_dragged_at_a_start_or_a_stop(name, speed):
    body, steps = on_a_floor(name), [step(0.8)]
    for seconds, degrees in ((1.3, -90), (0.3, 135), (1.12, 45), (1.57, 180)):
        steps += [step(seconds, degrees), step(1.4)]
    api.bake(body.root, take := take_of(body, speed, *steps))
    assert longest_drag(body, range(1, int(take.trace.duration * FPS))) < 0.04


@rigs.needs_assets
def test_a_strafe_ends_in_the_stance_that_it_began_in():
    body = on_a_floor("Quaternius")
    for seconds in (0.95, 1.32, 1.6):
        body.root.animation_data_clear()
        joints = baked(body, 1.4, step(0.8), step(seconds, 90), step(1.2))
        first, last = (joints[:, [3, 7], :2] - joints[:, :1, :2])[[0, -1]]
        assert length(last - first).max() < 0.08


def turn_of(body, degrees):
    angle = math.radians(degrees)
    return take_of(body, 4, step(1, face=None), step(1.8, face=(math.sin(angle), -math.cos(angle))))


def check_turn(joints, degrees, rate):
    """Of a turn on the spot, with so many samples a second."""
    pelvis, chest = (
        np.unwrap(yaws_of(joints[:, left] - joints[:, right]), period=360)
        for left, right in ((0, 4), (8, 9))
    )
    pelvis, chest = ((each - each[0]) / degrees for each in (pelvis, chest))
    assert [pelvis[-1], chest[-1]] == pytest.approx([1, 1], abs=0.1)
    assert np.argmax(chest > 0.5) < np.argmax(pelvis > 0.5)
    seconds = (np.argmax(pelvis > 0.95) - np.argmax(pelvis > 0.05)) / rate
    assert 0.75 * abs(degrees) / 180 < seconds < 1.2
    hips, ankles = (joints[:, pair, :2].mean(axis=1) for pair in ([0, 4], [2, 6]))
    assert length(hips - ankles).max() < 0.12
    assert least_gap(joints) > THICKNESS
    toes = joints[:, [3, 7]]
    heights = toes[..., 2] - toes[0, :, 2]
    assert heights.max(axis=0).min() > 0.02
    assert heights.min(axis=1).max() < 0.01
    is_down = (heights[1:] < 0.004) & (heights[:-1] < 0.004)
    assert length(np.diff(toes[..., :2], axis=0))[is_down].max() < 0.01
    assert length(np.diff(toes[:: round(rate / FPS)], 2, axis=0)).max() < 0.15


TURNS = [
    ("Mannequin", 45, 30),
    ("Mannequin", -179, 24),
    ("Rigify", 135, 60),
    pytest.param("Quaternius", 179, 24, marks=rigs.needs_assets),
    pytest.param("KayKit", -100, 24, marks=rigs.needs_assets),
]


@pytest.mark.parametrize(("name", "degrees", "fps"), TURNS)
def test_a_standing_turn_is_stepped_round_with_the_hips_over_the_feet(scene, name, degrees, fps):
    body = on_a_floor(name)
    scene.render.fps, scene.render.fps_base = fps, 1
    api.bake(body.root, take := turn_of(body, degrees))
    frames = range(1, int(take.trace.duration * fps))
    check_turn(body.paths(bones_of(body), frames), degrees, fps)


@pytest.mark.usefixtures("steady_clock")
@pytest.mark.parametrize(("name", "degrees", "_fps"), TURNS[1::2])
def test_a_flick_of_the_view_is_stepped_round_in_play(name, degrees, _fps):
    body = on_a_floor(name)
    trace = turn_of(body, degrees).trace
    check_turn(played(body, trace), degrees, trace.tick_rate)
