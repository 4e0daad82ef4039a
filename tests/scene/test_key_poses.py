"""Key poses: every moving control is keyed on the same few frames."""

import re

import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.scene.directing import shots
from support import rigs
from support.baked_motion import on_a_floor
from support.runs import EAST, IDLE, NORTH
from support.scenes import add_floor, add_take, curves_of, keys_of, world_path
from support.shots import last_frame

pytestmark = pytest.mark.usefixtures("scene")
ROWS = (3, (0.35, 0)), (2, EAST), (0.5, EAST, "jump"), (1.5, NORTH), (1, IDLE)


def keyed_frames(*objects):
    """Of each curve that moves."""
    curves = (c for obj in objects for c in curves_of(obj.animation_data.action).values())
    return {tuple(keys[:, 0]) for keys in map(keys_of, curves) if np.ptp(keys[:, 1])}


def test_a_root_alone_is_keyed_in_whole_poses():
    add_floor()
    root = api.add_character()
    api.bake(root, take := add_take(root, *ROWS))
    frames = range(1, last_frame(take))
    plain = world_path(root, frames)
    api.bake(root, take, key_poses=True)
    [poses] = keyed_frames(root)
    assert len(poses) < len(frames) / 3
    assert world_path(root, frames) == approx(plain, abs=0.012)


@pytest.mark.slow
@pytest.mark.parametrize("name", [*rigs.ALL[:2], "Rigify"])
def test_a_body_has_about_four_poses_to_a_step_and_its_feet_hold(name):
    body = on_a_floor(name)
    api.bake(body.root, take := add_take(body.root, *ROWS))
    frames, walking = range(1, last_frame(take)), np.arange(13, 72)
    ends = [api.bone_map(body.root)[part] for part in ("hips", "head", "leftFoot", "rightHand")]
    plain, slid = body.paths(ends, frames), body.slide(frames)
    left, right = body.paths(body.toes, walking)[..., 0].T
    passing = walking[1:][np.diff(left > right)]
    report = shots.bake(body.root, take, key_poses=True).report
    [poses] = keyed_frames(body.root, body.armature)
    count = np.isin(poses, range(passing[0], passing[-1])).sum()
    assert count / (len(passing) - 1) == approx(4, abs=1.25)
    assert body.slide(frames) < slid + 0.005
    worst = np.linalg.norm(body.paths(ends, frames) - plain, axis=2).max()
    reported = float(re.search(r"([\d.]+) mm", report)[1]) / 1000
    assert worst - 0.01 < reported < 0.04
