"""Play poses one window after another, and each goes on from the last."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.animation import live
from bl_ext.user_default.traverse.addon.scene.character.play_preview import PlayPreview
from bl_ext.user_default.traverse.addon.scene.frames import timeline
from support import levels, scenes
from support.baked_motion import FACING_EAST, on_a_floor
from support.gait_measures import FPS, length
from support.runs import EAST, IDLE, NORTH, WEST, towards

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("scene", "steady_clock")]


def take_of(body, *rows, **route):
    start = {"position": (0, 0, 0), "heading": FACING_EAST}
    return scenes.add_take(body.root, *rows, start=start, **route)


def played(body, trace, bones, ticks=None):
    """[ticks, bones, 3], from a trace that grows by a tick at a time, or goes to some ticks."""
    positions = []
    with timeline.preserve_frame(bpy.context.scene) as guard:
        preview = PlayPreview(guard, body.root, api.load_world())
        for tick in ticks or range(len(trace.states)):
            lists = {
                name: getattr(trace, name)[: tick + 1] for name in ("states", "probes", "touches")
            }
            events, commands = trace.events_in(0, tick + 1), trace.commands[:tick]
            preview.show(replace(trace, commands=commands, events=events, **lists), tick)
            bpy.context.view_layer.update()
            rig = body.armature
            positions.append([rig.matrix_world @ rig.pose.bones[name].head for name in bones])
    return np.array(positions)


def slide_of(toes, floors):
    is_low = toes[..., 2] < floors + 0.005
    is_down = is_low[1:] & is_low[:-1]
    assert is_down.mean() > 0.1
    return length(np.diff(toes[..., :2], axis=0))[is_down].sum()


@pytest.mark.parametrize("push", [0.35, 1.0])
def test_planted_feet_hold_from_one_window_to_the_next(push):
    body = on_a_floor("Mannequin")
    trace = take_of(body, (0.5, IDLE), (5, (push, 0))).trace
    toes = played(body, trace, body.toes)
    slid = slide_of(toes[2 * trace.tick_rate :], toes[0, :, 2])
    assert slid < 0.02 * 3.5 * push * trace.settings.walk_speed


def test_planted_feet_hold_through_starts_and_turns_that_were_not_foreseen():
    body = on_a_floor("Mannequin")
    rows = (0.5, IDLE), (1, EAST), (1, WEST), (1, IDLE), (1, NORTH), (1, EAST)
    trace = take_of(body, *rows).trace
    toes = played(body, trace, body.toes)
    travelled = length(np.diff([state.position for state in trace.states], axis=0)).sum()
    assert slide_of(toes, toes[0, :, 2]) < 0.02 * travelled


def test_capture_plays_with_its_feet_planted(studio):
    body = on_a_floor("Mannequin")
    api.add_motion(body.root, [studio])
    api.fit_motion(body.root)
    rows = (1, IDLE), (4, EAST), (0.1, EAST, "jump"), (2, EAST), (2, NORTH, "sprint"), (2, IDLE)
    trace = take_of(body, *rows).trace
    *toes, shoulder, elbow = played(body, trace, [*body.toes, "upper_arm.L", "forearm.L"]).swapaxes(
        0, 1
    )
    travelled = length(np.diff([state.position for state in trace.states], axis=0)).sum()
    toes = np.stack(toes, axis=1)
    assert slide_of(toes, toes[0, :, 2]) < 0.02 * travelled
    # The capture's arms swing 0.4 radians each way, which is well over the built-in walk's.
    x, _, z = (elbow - shoulder)[3 * trace.tick_rate : 5 * trace.tick_rate].T
    assert np.ptp(np.arctan2(x, -z)) == pytest.approx(0.8, abs=0.06)


@pytest.mark.parametrize("back", [7, 20])
def test_a_rewind_leaves_the_body_where_it_was_then(back):
    body = on_a_floor("Mannequin")
    trace = take_of(body, (4, EAST, "sprint")).trace
    ticks = [tick for start in range(0, 180, 30) for tick in range(start, start + 30 + back)]
    rewound, straight = (played(body, trace, [body.hips], each) for each in (ticks, None))
    assert length(rewound - straight[ticks])[60:].max() < 0.05


def test_the_body_stays_with_the_capsule_through_respawns():
    body = on_a_floor("Mannequin")
    api.set_role(scenes.add_mesh("Lava", levels.box(4.2, 9, -9, 9, 0, 1)), "kill")
    api.set_role(scenes.add_mesh("Flag", levels.box(-1, 1, -1, 1, 0, 1)), "checkpoint")
    # The input changes on every tick, so that a window is always being worked on.
    trace = take_of(body, *((1 / 60, towards(tick % 2)) for tick in range(500))).trace
    assert trace.states[-1].respawns > 6
    offsets = played(body, trace, [body.hips])[:, 0] - [state.position for state in trace.states]
    assert length(offsets[:, :2]).max() < 2 * trace.settings.radius


@pytest.mark.parametrize("budget", [live.BUDGET, np.inf])
def test_a_walk_that_is_steered_on_every_tick_keeps_a_foot_down(budget, monkeypatch):
    monkeypatch.setattr(live, "BUDGET", budget)
    body = on_a_floor("Mannequin")
    trace = take_of(body, *((1 / 60, towards(tick / 2, 0.35)) for tick in range(240))).trace
    heights = played(body, trace, body.toes)[..., 2]
    # The ball of a foot is this high when its heel has just landed.
    assert (heights - heights[0])[60:].min(axis=1).max() < 0.05


def test_a_stop_ends_with_the_feet_under_the_body():
    body = on_a_floor("Mannequin")
    for seconds in (0.6, 0.7, 0.8, 0.9):
        trace = take_of(body, (seconds, EAST), (2, IDLE)).trace
        toes = played(body, trace, body.toes)[-1]
        assert length(toes - trace.states[-1].position).max() < 0.35


def test_feet_stay_still_once_a_stop_has_settled():
    body = on_a_floor("Mannequin")
    trace = take_of(body, (1.5, EAST), (3, IDLE)).trace
    toes = played(body, trace, body.toes)[-trace.tick_rate :]
    assert np.ptp(toes, axis=0).max() < 0.01


def test_a_move_that_outlasts_a_window_keeps_its_own_time():
    body = on_a_floor("Mannequin")
    api.set_role(scenes.add_mesh("Pool", levels.box(-9, 19, -9, 9, 0, 3)), "water")
    take = take_of(body, (3, IDLE), (4, EAST), preset="Parkour")
    ticks = np.arange(5 * take.trace.tick_rate, 6 * take.trace.tick_rate)
    shown = played(body, take.trace, body.hands)[ticks]
    api.bake(body.root, take)
    baked = body.paths(body.hands, 1 + ticks * FPS / take.trace.tick_rate)
    # A hand goes round a circle of over a metre, so a stroke that started again would be far off.
    assert length(shown - baked).max() < 0.15
