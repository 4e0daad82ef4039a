"""A placed clip can be a part of a long take, a loop, or the upper body alone."""

import math

import bpy
import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from support import captures, scenes
from support.baked_motion import FACING_EAST, on_a_floor
from support.captures import gait, idle, there_and_back, write_bvh
from support.gait_measures import ARM, FPS, length
from support.matched import matched
from support.runs import EAST, IDLE
from support.studio import arms_up

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("scene")]
WAVE = 1.25
"""In seconds."""


def raised_at(time):
    """Degrees: a slow lift for 3 s, and then a wave."""
    return 20 * time if time < 3 else 60 + 25 * math.sin(math.tau * (time - 3) / WAVE)


@pytest.fixture
def staged(scene, tmp_path):
    """A body, and another humanoid's long action, which faces some other way."""
    path = write_bvh(
        tmp_path / "Long.bvh", lambda t: arms_up(idle((3, 1), 2), raised_at(t))(t), 9, FPS
    )
    return on_a_floor("Mannequin"), captures.add_performer(path).animation_data.action


def take_of(body, *rows):
    start = {"position": (0, 0, 0), "heading": FACING_EAST}
    return scenes.add_take(body.root, *rows, start=start, settings={"walk_speed": 1.4})


def arms_of(body, take):
    return matched(body, take).motion.swing(ARM).mean(axis=1)


def test_it_plays_from_its_in_point_to_its_out_point(staged):
    body, action = staged
    api.place_clip(take := take_of(body, (5, IDLE)), action, 25, in_point=25, out_point=73)
    arms, frames = arms_of(body, take), np.arange(29, 64)
    assert arms[frames] == approx([raised_at(frame / FPS) for frame in frames], abs=2)
    assert arms[80:] == approx(arms[0], abs=3)
    [row] = api.duplicate_take(take).item.placed
    assert (row.in_point, row.out_point) == approx((25, 73))


def test_find_loop_cuts_whole_waves_which_repeat_with_no_seam(staged):
    body, action = staged
    api.place_clip(take := take_of(body, (14, IDLE)), action, 1)
    bpy.ops.traverse.find_loop(index=0)
    [row] = take.item.placed
    waves = (row.out_point - row.in_point) / FPS / WAVE
    assert row.loop
    assert row.in_point >= 3 * FPS
    assert waves == approx(max(round(waves), 1), abs=0.04)
    arms = arms_of(body, take)[FPS:]
    assert np.ptp(arms[-2 * FPS :]) == approx(50, abs=2)
    phases = math.tau * np.arange(len(arms)) / FPS / WAVE
    curves = np.column_stack([np.sin(phases), np.cos(phases), np.ones(len(arms))])
    assert arms == approx(curves @ np.linalg.lstsq(curves, arms, rcond=None)[0], abs=2)
    row.length = 5 * FPS
    assert np.ptp(arms_of(body, take)[6 * FPS :]) < 5


def test_find_loop_cuts_two_straight_steps_from_a_walk(scene, tmp_path):
    path = write_bvh(tmp_path / "Walk.bvh", gait(there_and_back(1.2, 12), period=1.1), 12)
    action = captures.add_performer(path).animation_data.action
    first, last = api.find_loop(on_a_floor("Mannequin").root, action)
    assert (last - first) / FPS == approx(1.1, abs=1 / FPS)
    assert last < 1 + 5 * FPS or first > 1 + 7 * FPS


def test_on_the_upper_body_it_leaves_the_legs_as_they_were(staged):
    body, action = staged
    plain = matched(body, take := take_of(body, (1.5, IDLE), (3, EAST))).motion
    api.place_clip(take, action, 1, in_point=73, upper_body=True)
    waving = matched(body, take).motion
    assert waving.swing(ARM)[6:].min() > 25
    for part in ("Foot", "LowerLeg"):
        assert length(waving.both(part) - plain.both(part)).max() < 0.01


def test_points_that_are_out_of_order_or_of_range_are_refused(staged):
    body, action = staged
    take = take_of(body, (1, IDLE))
    for options, why in (
        ({"in_point": 50, "out_point": 20}, "must be before its out point"),
        ({"out_point": 5000}, "out_point"),
        ({"loop": "yes"}, "loop"),
    ):
        with pytest.raises(api.TraverseError, match=why):
            api.place_clip(take, action, 1, **options)
    assert not take.item.placed
    assert len(bpy.data.actions) == 1
