"""Moves that are given a length, starts and stops that are eased, and crouches as beats."""

import contextlib
import math
import re

import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.simulation.presets import PRESETS
from support import levels
from support.abilities import own, registered
from support.runs import EAST, IDLE, NORTH, WEST, towards
from support.scenes import add_floor, add_mesh, add_take, key_linear, snapshot
from support.takes import beat, check_kept, index_of, kinds, replays

PARKOUR = {"preset": "Parkour", "start": {"position": (0, 0, 0), "heading": 90}}
HOP = (1, EAST), (0.1, EAST, "jump"), (1.5, EAST)
HANG = (0.45, EAST), (0.6, EAST, "jump"), (1, IDLE)
ALONG_A_WALL = (0.5, EAST, "sprint"), (0.6, towards(12), "sprint", "jump")
# For each: its beat, the box that it needs, and the inputs.
MOVES = {
    "climb": ("climb", (3, 30, -6, 6, 0, 3.2), [*HANG, (0.1, IDLE, "climb"), (1, IDLE)]),
    "mantle": ("climb", (3, 30, -6, 6, 0, 1.3), [(1.1, EAST, "climb")]),
    "leap": ("climb", (3, 30, -6, 6, 0, 2.7), [(1.4, EAST, "climb")]),
    "vault": ("vault", (4, 4.25, -3, 3, 0, 1), [(1.5, EAST, "climb")]),
    "dash": ("dash", None, [(1, EAST), (0.1, EAST, "dash")]),
    "air dash": ("dash", None, [(1, EAST), (0.3, EAST, "jump"), (0.1, EAST, "dash")]),
    "slide": ("slide", None, [(1, EAST, "sprint"), (0.6, EAST, "crouch")]),
    "wall run": ("wall_run", (-3, 16, 0.4, 1, 0, 9), [*ALONG_A_WALL, (1.8, EAST, "sprint")]),
    "ladder": ("ladder", (2.12, 30, -3, 3, 0, 4), [(3, EAST)]),
}


@pytest.fixture
def root(scene):
    add_floor()
    return api.add_character()


def played(root, move):
    """A take with that move and then a jump, and the index of the move's beat."""
    kind, box, rows = MOVES[move]
    if box:
        add_mesh("Block", levels.box(*box))
    if move == "ladder":
        api.set_role(add_mesh("Ladder", levels.triangles_of(levels.rungs(2, 4))), "ladder")
    take = add_take(root, *rows, *HOP, **PARKOUR, settings={"dash": True})
    return take, index_of(take, kind)


def column(take, name):
    return np.array([getattr(state, name) for state in take.trace.states])


def furthest_from_path(take, other):
    """Of any tick of one take, from the lines between the ticks of another."""
    points, path = column(take, "position")[:, None], column(other, "position")
    starts, steps = path[:-1], np.diff(path, axis=0)
    along = ((points - starts) * steps).sum(axis=2) / np.maximum((steps**2).sum(axis=1), 1e-18)
    nearest = starts + np.clip(along, 0, 1)[..., None] * steps
    return np.linalg.norm(points - nearest, axis=2).min(axis=1).max()


def accelerations(take):
    return np.hypot(*np.diff(column(take, "input_velocity"), axis=0).T) * take.trace.tick_rate


@pytest.mark.parametrize("times", [0.6, 3])
@pytest.mark.parametrize("move", MOVES)
def test_a_move_lasts_as_long_as_asked_by_the_same_path(root, move, times):
    take, index = played(root, move)
    old = take.beats[index]
    frames = round(times * old.length)
    new = api.set_duration(take, index, frames)
    mode = take.trace.states[old.event.tick].activity
    assert (column(new, "activity") == mode).sum() * 24 / 60 == approx(frames, abs=0.5)
    assert new.beats[index].length == approx(frames, abs=0.5)
    check_kept(take, new, shift=lambda each: (frames - old.length) * (each.tick > old.event.tick))
    assert furthest_from_path(new, take) < 0.02
    assert [each.is_boosted for each in new.beats] == [
        times < 1 and n == index for n in range(len(new.beats))
    ]
    # The speed that it reports is the one at which it goes, in the middle of the move.
    middle = old.event.tick + frames * 60 // 48
    places = column(new, "position")
    speed = math.dist(places[middle - 1], places[middle]) * 60
    assert math.hypot(*new.trace.states[middle].velocity) == approx(speed, rel=0.1)


def test_a_slow_vault_is_entered_and_left_within_the_characters_acceleration(root):
    take, index = played(root, "vault")
    new, first = api.set_duration(take, index, 30), take.beats[index].tick
    assert accelerations(new)[first : first + 30 * 60 // 24 + 2].max() <= 40


def test_the_leap_to_a_high_lip_is_not_slowed(root):
    take, index = played(root, "leap")
    new = api.set_duration(take, index, 72)
    leapt = take.beats[index].tick + int(60 * math.sqrt(2 * (2.7 - 2) / 20))
    assert column(new, "position")[:leapt] == approx(column(take, "position")[:leapt])


def test_a_length_is_set_again_and_taken_off(root):
    take, index = played(root, "ladder")
    again = api.set_duration(api.set_duration(take, index, 20), index, 90)
    assert (again.beats[index].length, again.beats[index].is_boosted) == (approx(90), False)
    plain = api.set_duration(again, index, take.beats[index].length)
    assert plain.trace.commands == take.trace.commands


@pytest.mark.parametrize("move", ["leap", "vault", "dash", "slide"])
def test_later_notes_keep_a_length(root, move):
    take, index = played(root, move)
    slow = api.set_duration(take, index, 40)
    place = np.add(slow.beats[index].position, (0, 0.5, 0))
    for new in (
        api.direct(slow, index, position=place),
        api.direct(slow, index, frame=slow.beats[index].frame + 3),
        api.pause(slow, 8, 12),
        api.direct(slow, -2, position=np.add(slow.beats[-2].position, (0.3, 0.5, 0))),
    ):
        assert beat(new, MOVES[move][0]).length == approx(40, abs=0.5)


@pytest.mark.parametrize("change", [{"climb_time": 0.3}, {"climb_time": 2}, {"tick_rate": 90}])
def test_a_refit_keeps_a_length_on_a_higher_ledge_with_other_settings(scene, root, change):
    take, index = played(root, "leap")
    slow = api.set_duration(take, index, 36)
    scene.objects["Block"].location.z = 0.3
    for name, value in change.items():
        setattr(root.traverse.settings, name, value)
    new = api.refit(slow)
    assert beat(new, "climb_end").position[2] == approx(3, abs=0.01)
    assert beat(new, "climb_end").frame - beat(new, "climb").frame == approx(36, abs=0.5)
    assert beat(new, "climb").is_boosted == (change == {"climb_time": 2})


CHANGES = {
    "further": ({"x": 0.4}, {}),
    "nearer": ({"x": -0.4}, {}),
    "higher": ({"z": 0.1}, {}),
    "slower walk": ({}, {"walk_speed": 3.6}),
    "quicker climb": ({}, {"climb_time": 0.3}),
    "other rate": ({}, {"tick_rate": 90}),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("move", ["mantle", "leap", "vault"])
def test_run_again_keeps_a_length_wherever_the_move_now_begins(scene, root, move, change):
    root.traverse.settings.vault = True
    take, index = played(root, move)
    slow, (offsets, settings) = api.set_duration(take, index, 40), CHANGES[change]
    for target, values in (
        (scene.objects["Block"].location, offsets),
        (root.traverse.settings, settings),
    ):
        for name, value in values.items():
            setattr(target, name, value)
    for new in (api.resimulate(root, slow), api.refit(slow)):
        assert beat(new, MOVES[move][0]).length == approx(40, abs=0.5)
        assert replays(new)


@pytest.mark.parametrize("move", MOVES)
def test_run_again_changes_nothing_in_the_same_level(root, move):
    for name, value in PRESETS["Parkour"].items():
        setattr(root.traverse.settings, name, value)
    take, index = played(root, move)
    slow = api.set_duration(api.set_duration(take, index, 9), index, 40)
    assert api.resimulate(root, slow).trace.commands == slow.trace.commands


def test_run_again_gives_a_length_to_the_same_one_of_two_moves(scene, root):
    steps = add_mesh(
        "Steps", levels.join(levels.box(3, 30, -6, 6, 0, 1.3), levels.box(6, 30, -6, 6, 0, 2.6))
    )
    take = add_take(root, (4, EAST, "climb"))
    slow = api.set_duration(take, index_of(take, "climb", 1), 40)
    steps.location.x = 1.5
    new = api.resimulate(root, slow)
    assert [beat(new, "climb", n).length for n in (0, 1)] == approx(
        [beat(take, "climb").length, 40], abs=0.5
    )


def test_a_slow_climb_rides_a_moving_ledge(root):
    barge = add_mesh("Barge", levels.box(3, 30, -9, 9, 0, 1.3))
    key_linear(barge, "location", {1: (0, 0, 0), 241: (0, 5, 0)})
    take = add_take(root, (1.1, EAST, "climb"), *HOP)
    new = api.set_duration(take, index_of(take, "climb"), 48)
    assert (kinds(new), beat(new, "climb").length) == (kinds(take), approx(48))
    drift = (48 - beat(take, "climb").length) * 5 / 240
    assert beat(new, "land").position == approx(
        np.add(beat(take, "land").position, (0, drift, 0)), abs=0.05
    )


def test_a_mode_of_ones_own_is_given_a_length(root):
    def on_input(context):
        if context.state.position[0] > 1 and context.state.position[1] == 0:
            context.start_mode("SIDLING")
            context.emit("sidle")

    def move(context):
        context.move_and_slide((0, 2, 0))
        if context.state.position[1] > 0.99:
            context.end_mode()

    parts = api.Mode("SIDLING", 100, "", "walk", move), api.EventType("sidle", at_start=True)
    with registered(own(*parts, on_input=on_input)):
        take = add_take(root, *HOP, settings={"mine": True})
        new = api.set_duration(take, 1, 30)
        assert [each.beats[1].length for each in (take, new)] == approx([12, 30], abs=0.5)
        check_kept(take, new, shift=lambda each: 18 * (each.tick > take.beats[1].tick))


def test_a_hurried_move_cannot_be_a_test(root):
    take, index = played(root, "mantle")
    with pytest.raises(api.TraverseError, match=r"climb on frame \d+ is faster than a player"):
        api.mark_test(api.set_duration(take, index, 8))


def test_a_refusal_says_why_and_changes_nothing(root):
    take, index = played(root, "mantle")
    before = snapshot()
    for note, reason in (
        (lambda: api.set_duration(take, index_of(take, "jump"), 20), "starts no climb, vault"),
        (lambda: api.set_duration(take, index, 1), "the shortest is 1.6"),
        (lambda: api.set_duration(take, index, 1e6), "over an hour"),
        (lambda: api.set_duration(take, index, math.nan), "finite"),
        (lambda: api.ease(take, 1, 2), "it takes 2.4 frames"),
        (lambda: api.ease(take, 1, 200), "has room for only"),
        (lambda: api.ease(take, 1, 80_000), "the longest ease is 240 frames"),
        (lambda: api.ease(take, 999, 12), "not within the take"),
    ):
        with pytest.raises(api.TraverseError, match=reason):
            note()
    assert snapshot() == before
    with pytest.raises(api.TraverseError, match="no start, stop or turn"):
        api.ease(add_take(root, (1, IDLE)), 5, 12)


WALK = (1, IDLE), (2, EAST), (2, NORTH), (1.5, IDLE), *HOP


@pytest.mark.parametrize("preset", ["Action", "Human"])
@pytest.mark.parametrize("seconds", [1, 3, 5], ids=["start", "turn", "stop"])
def test_an_eased_change_takes_its_frames_and_the_rest_stays(root, preset, seconds):
    take = add_take(root, *WALK, preset=preset)
    new = api.ease(take, 1 + 24 * seconds + 4, 24)
    check_kept(take, new, shift=lambda _: 0)
    assert beat(new, "stop").position == approx(beat(take, "stop").position, abs=0.01)
    near = slice(60 * seconds - 50, 60 * seconds + 50)
    was, now = accelerations(take)[near], accelerations(new)[near]
    assert (now > now.max() / 1000).sum() * 24 / 60 == approx(24, abs=1)
    # A parabolic bell peaks at 1.5 times its mean, and is as wide as the ticks that were added.
    assert now.max() < 1.5 * was.sum() / (60 - np.count_nonzero(was))
    assert new.trace.commands[near.stop :] == take.trace.commands[near.stop :]


def test_with_no_wait_beside_it_an_ease_delays_what_follows(root):
    take = add_take(root, *HOP)
    new = api.ease(take, 1, 18)
    # At half speed for 18 frames in place of 2.4, it loses half of the difference.
    check_kept(take, new, shift=lambda each: (18 - 2.4) / 2 * bool(each.tick))
    assert "beats are" in new.item.note


def test_an_ease_is_eased_again_and_outlasts_other_notes(root):
    take = add_take(root, (2, EAST), (0.3, IDLE), (2, WEST), (0.1, WEST, "jump"), (1, WEST))
    new = api.ease(api.ease(take, 48, 10), 48, 30)
    new = api.direct(new, 1, position=np.add(beat(take, "stop").position, (0.5, 0.5, 0)))
    check_kept(take, new)
    stop = beat(new, "stop").tick
    assert accelerations(new)[stop - 70 : stop].max() < 1.5 * 4 / (20 / 24)


def peak_in(take, first, seconds):
    return accelerations(take)[round(60 * first) : round(60 * (first + seconds))].max()


def test_a_turn_on_a_landing_is_spread_over_the_run_after_it(root):
    jump = (1, EAST), (0.77, EAST, "jump")
    take = add_take(root, *jump, (2.5, towards(60)), (0.1, towards(60), "jump"), (1, towards(60)))
    new = api.ease(take, beat(take, "land").frame + 1, 12)
    check_kept(take, new)
    # The change is 4 m/s, and a smoothstep peaks at 1.5 times its mean. Coming back adds a little.
    assert peak_in(take, 1.77, 0.5) == approx(40)
    assert peak_in(new, 1.77, 2.4) < 1.5 * (1.5 * 4 / 0.5)
    assert not any(each.is_boosted for each in new.beats)


@pytest.mark.parametrize("after", [[], [(3, NORTH), (1, IDLE)]], ids=["ends", "runs on"])
def test_the_skid_after_a_landing_goes_further(root, after):
    take = add_take(root, (1, EAST), (0.77, EAST, "jump"), (1.5, IDLE), *after)
    new = api.ease(take, beat(take, "land").frame + 1, 12)
    check_kept(take, new, but=[] if after else [len(take.beats) - 1], shift=lambda _: 0)
    # It covers 0.5 s at half of 4 m/s.
    assert new.trace.states[170].position[0] == approx(beat(take, "land").position[0] + 1, abs=0.1)
    assert peak_in(new, 1.77, 1) < 1.5 * 4 / 0.4
    assert ("moved with it" in new.item.note) == (not after)


def test_a_turn_with_a_crouch_is_eased_and_the_crouch_goes_along(root):
    take = add_take(root, (2, EAST), (2, NORTH, "crouch"), (1, NORTH))
    new = api.ease(take, 49, 18)
    check_kept(take, new, but=[1])
    assert peak_in(new, 0.5, 3) < 40 / 2
    assert "The crouch on frame 49 moved with it" in new.item.note


def test_a_turn_by_two_keys_and_a_stepping_mouse_is_eased_whole(root):
    keys = (2, EAST), (0.1, towards(45)), (2, NORTH)
    mouse = [(1 / 30, towards(90 + 12 * n)) for n in range(1, 8)]
    take = add_take(root, *keys, *mouse, (2, towards(174)))
    for seconds in (2, 4.2):
        new = api.ease(take, 1 + 24 * seconds, 24)
        # A right angle at 4 m/s in a second, with a bell that is a fifth narrower than that.
        assert peak_in(new, seconds - 0.7, 1.4) < 1.5 * 4 * math.sqrt(2) / 0.8


def test_a_start_along_a_wall_and_a_stop_against_one_are_eased(root):
    add_mesh("Walls", levels.join(levels.box(-9, 9, 0.3, 1, 0, 9), levels.box(8, 9, -9, 1, 0, 9)))
    take = add_take(root, (1, IDLE), (4, towards(20)))
    new = api.ease(api.ease(take, 25, 18), beat(take, "stop").frame, 18)
    check_kept(take, new)
    assert accelerations(new).max() < 1.5 * 4 / 0.6


def test_a_refused_ease_names_what_is_too_near_and_the_frames_that_fit(root):
    take = add_take(root, (1, IDLE), (0.15, EAST), (0.1, EAST, "jump"), (1, EAST))
    # It has 0.4 m in which to reach 4 m/s.
    words = r"to the jump on frame 29 is only 0\.4 m, so it has room for only (\d+) frames"
    with pytest.raises(api.TraverseError, match=words) as refusal:
        api.ease(take, 25, 48)
    check_kept(take, api.ease(take, 25, int(re.search(words, str(refusal.value))[1])))


def keys_and_mouse(rng, seconds):
    """Keys that go down and up at random, and a mouse that is read on every other tick."""
    ticks = {"w": (70, 18), "a": (14, 110), "d": (14, 110), "sprint": (80, 240), "jump": (6, 140)}
    due = {key: rng.exponential(up) for key, (_, up) in ticks.items()}
    held, yaw, rate = set(), 0.0, 0.0
    for tick in range(60 * seconds):
        for key in [key for key in ticks if tick >= due[key]]:
            held ^= {key}
            due[key] = tick + 3 + rng.exponential(ticks[key][key not in held])
        if tick % 2:
            rate = 0.85 * rate + rng.normal(0, 1.5)
            yaw += rate
        ahead, left = "w" in held, ("a" in held) - ("d" in held)
        move = towards(yaw + math.degrees(math.atan2(left, ahead))) if ahead or left else IDLE
        yield 1 / 60, move, *held & {"sprint", "jump"}


def test_most_of_a_take_that_was_played_with_keys_and_a_mouse_can_be_eased(root):
    made = 0
    for seed in range(6):
        take = add_take(root, *keys_and_mouse(np.random.default_rng(seed), 8))
        for frame in (30, 70, 110, 150):
            with contextlib.suppress(api.TraverseError):
                new = api.ease(take, frame, 18)
                made += 1
                assert replays(new)
                assert [e.type for e in new.beats if e.event] == [
                    e.type for e in take.beats if e.event
                ]
    assert made >= 18


SNEAK = (1.5, EAST), (2, EAST, "crouch"), *HOP
DUCK = (1, EAST), (1, IDLE), (1, IDLE, "crouch"), (1, IDLE), *HOP


def stances(take):
    """The positions and the frames at which it truly crouches and stands."""
    ticks = np.flatnonzero(np.diff(column(take, "crouched") * 1))
    return column(take, "position")[ticks], 1 + ticks * 24 / 60


@pytest.mark.parametrize("offset", [(1, 0, 0), (-1, 0, 0), (0, 0.6, 0)])
@pytest.mark.parametrize("index", [1, 2], ids=["crouch", "stand"])
def test_a_crouch_is_dragged_along_the_run(root, index, offset):
    take = add_take(root, *SNEAK)
    assert kinds(take) == "start crouch stand jump land end"
    new = api.direct(take, index, position=np.add(take.beats[index].position, offset))
    check_kept(take, new, but=[index])
    wanted = stances(take)[0]
    wanted[index - 1] += offset
    assert stances(new)[0] == approx(wanted, abs=0.05)


@pytest.mark.parametrize("frames", [-6, 9, 60])
@pytest.mark.parametrize("kind", ["crouch", "stand"])
@pytest.mark.parametrize("rows", [SNEAK, DUCK], ids=["running", "still"])
def test_a_crouch_is_given_a_frame(root, rows, kind, frames):
    take = add_take(root, *rows)
    frame = beat(take, kind).frame + frames
    new = api.direct(take, index_of(take, kind), frame=frame)
    check_kept(take, new)
    assert stances(new)[1][int(kind == "stand")] == approx(frame, abs=0.5)


def test_a_stand_that_a_roof_delayed_goes_later_but_not_under_the_roof(root):
    add_mesh("Roof", levels.box(6.5, 8, -3, 3, 1.05, 1.3))
    take = add_take(root, (1.3, EAST), (1.5, EAST, "crouch"), (3, EAST))
    assert beat(take, "stand").position[0] == approx(8.3, abs=0.05)
    assert stances(api.direct(take, 2, position=(9.5, 0, 0)))[0][1] == approx((9.5, 0, 0), abs=0.05)
    with pytest.raises(api.TraverseError, match='"Roof" leaves no room'):
        api.direct(take, 2, position=(7.5, 0, 0))


def test_a_crouch_that_is_part_of_a_move_is_no_beat(root):
    take, _ = played(root, "slide")
    add_mesh("Block", levels.join(levels.box(3, 9, 9, 15, 0, 1.3), levels.box(3, 5, 9, 15, 2.4, 9)))
    low = add_take(root, (1.1, EAST, "climb"), (3, EAST), start={"position": (0, 12, 0)})
    for each in (take, low):
        assert len(stances(each)[0]) == 2
        assert not {"crouch", "stand"} & set(kinds(each).split())
