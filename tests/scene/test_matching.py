"""A take is performed from capture, and directed. All is measured on the bake at 24 fps."""

import bpy
import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.animation.matching import costs, features
from bl_ext.user_default.traverse.addon.scene.motion import libraries
from support import levels, scenes
from support import studio as made
from support.baked_motion import FACING_EAST, Figures, on_a_floor
from support.captures import about, gait, straight, write_bvh
from support.gait_measures import ARM, FPS, length, measure_gait
from support.matched import matched, take_along
from support.runs import EAST, IDLE, NORTH, WEST

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("scene")]
HOP = {"gravity": made.GRAVITY, "jump_speed": made.GRAVITY * made.FLIGHT / 2 * 1.1}


@pytest.fixture
def body(scene, studio):
    body = on_a_floor("Mannequin")
    api.add_motion(body.root, [studio])
    api.fit_motion(body.root)
    return body


def take_of(body, *rows, **settings):
    start = {"position": (0, 0, 0), "heading": FACING_EAST}
    return scenes.add_take(body.root, *rows, start=start, settings=settings)


def source_on(performed, seconds):
    frame = 1 + round(seconds * FPS)
    return next(
        name or kind for first, last, kind, name in performed.sources if first <= frame <= last
    )


def joints_of(performed):
    return np.stack(list(performed.motion.paths.values()), axis=1)


def gaps_between(first, second, frames=slice(None), later=0):
    """Of the joint that differs most, on each frame."""
    return length(joints_of(first)[frames] - joints_of(second)[later:][frames]).max(axis=1)


def test_each_gait_comes_from_its_capture_and_the_rest_falls_back(body):
    rows = (2, IDLE), (4, EAST), (5, EAST, "sprint"), (3, WEST), (4, WEST, "crouch"), (3, WEST)
    performed = matched(body, take_of(body, *rows, (2, WEST, "jump")))
    names = [source_on(performed, time) for time in (0.5, 9.5, 16.5, 21.3)]
    assert names[0] in ("stand", "hop", "go")
    assert names[1:] == ["run", "creep", "built-in"]
    assert source_on(performed, 4.5) in ("walk", "go", "brisk")
    assert performed.slide() < 0.02
    strays = performed.motion.pelvis - scenes.world_path(
        body.root, range(1, 1 + len(performed.motion))
    )
    assert length(strays[: 13 * FPS, :2]).max() < performed.take.trace.settings.radius + 0.1


def test_at_its_own_speed_the_walk_is_the_capture_s(scene, studio):
    body = on_a_floor("Mannequin")
    api.add_motion(body.root, [studio / "walk.bvh"])
    speed = made.WALK * body.root.traverse.rig.leg / made.LEG
    performed = matched(body, take_of(body, (14, EAST), walk_speed=speed))
    steady = performed.motion.during(slice(2 * FPS, 12 * FPS))
    assert performed.joins[1:], "the capture is shorter than the take"
    assert measure_gait(steady)["cadence_per_min"] == approx(2 * 60 / 1.1, rel=0.02)
    assert np.ptp(steady.swing(ARM), axis=0) == approx(np.degrees(0.8), abs=2)
    assert performed.spikes()[1:].max() < 1.1


def test_a_carried_box_and_a_limp_stay_out_of_a_plain_walk(scene, tmp_path):
    def limping(time):
        position, rotations = gait(straight(made.WALK))(time)
        bent = {"LeftUpLeg": -0.25, "LeftLeg": 0.25}
        return position, rotations | {
            name: rotations[name] @ about("X", bent[name]) for name in bent
        }

    write_bvh(tmp_path / "box.bvh", made.arms_up(gait(straight(made.WALK)), 60), 9)
    write_bvh(tmp_path / "limp.bvh", limping, 9)
    for number, period in enumerate((1.05, 1.1, 1.15)):
        write_bvh(tmp_path / f"plain {number}.bvh", gait(straight(made.WALK * 0.95), period), 7)
    body = on_a_floor("Mannequin")
    api.add_motion(body.root, [tmp_path])
    performed = matched(body, take_of(body, (5, EAST), walk_speed=made.WALK))
    assert {name.split()[0] for _, _, kind, name in performed.sources if kind == "capture"} == {
        "plain"
    }


def test_feet_whose_rest_pose_is_not_flat_lie_flat(scene, tmp_path):
    def on_its_heels(time):
        position, rotations = gait(straight(made.WALK))(time)
        feet = (name for name in rotations if name.endswith(("Foot", "ToeBase")))
        return position, rotations | dict.fromkeys(feet, about("X", -0.2))

    body = on_a_floor("Mannequin")
    api.add_motion(body.root, [write_bvh(tmp_path / "walk.bvh", on_its_heels, 8)])
    performed = matched(body, take_of(body, (4, EAST), walk_speed=made.WALK))
    assert performed.share_of("capture") > 0.7
    lowest = body.armature.data.bones["toe.L"].head_local.z
    assert np.median(performed.motion.both("Toes")[FPS:, :, 2].min(axis=1)) == approx(
        lowest, abs=0.003
    )


def test_a_speed_that_the_capture_lacks_is_left_to_the_built_in_gait(body):
    performed = matched(body, take_of(body, (4, EAST), walk_speed=2 * made.RUN, acceleration=40))
    assert source_on(performed, 2) == "built-in"


def test_a_jump_leaves_and_lands_on_the_take_s_own_frames(body):
    take = take_of(body, (2, IDLE), (2.5, IDLE, "jump"), **HOP)
    performed = matched(body, take)
    up, down = (take.trace.time_of(e) for e in take.trace.events if e.type in ("jump", "land"))
    assert {source_on(performed, time) for time in (up - 0.1, up + 0.2, down + 0.1)} == {"hop"}
    heights = performed.motion.foot_heights().min(axis=1)
    in_air = np.flatnonzero(heights > 0.02) / FPS
    assert (in_air[0], in_air[-1]) == approx((up, down), abs=1.5 / FPS)
    assert heights.max() == approx(HOP["jump_speed"] ** 2 / 2 / made.GRAVITY, abs=0.03)


def test_stairs_and_ledges_are_left_to_the_built_in_motion_with_no_pop(body):
    treads = (levels.box(5 + 0.3 * n, 14, -3, 3, 0, 0.18 * (n + 1)) for n in range(8))
    scenes.add_mesh("Stairs", levels.join(*treads, levels.box(12, 18, -3, 3, 0, 2.7)))
    take = take_of(body, (9, EAST), (3, EAST, "climb"), (2, EAST))
    performed, [climb] = matched(body, take), (e for e in take.trace.events if e.type == "climb")
    on_stairs = np.argmax(performed.motion.pelvis[:, 0] > 6.2) / FPS
    times = 2.5, on_stairs, take.trace.time_of(climb) + 0.2
    assert [source_on(performed, time) == "built-in" for time in times] == [False, True, True]
    api.share_motion(body.root, None)
    assert performed.jerks().max() < 1.1 * matched(body, take).jerks().max()


@pytest.mark.parametrize("fps", [24, 60])
def test_a_second_bake_is_the_first_even_through_respawns(body, scene, fps):
    scene.render.fps = fps
    api.set_role(scenes.add_mesh("Lava", levels.box(2, 3, -3, 3, 0, 0.5)), "kill")
    take = take_of(body, (0.01, IDLE), (7, EAST))
    assert len(take.trace.respawn_ticks) > 1
    assert not gaps_between(matched(body, take), matched(body, take)).any()


def test_the_stored_choices_decide_and_not_the_search(body, monkeypatch):
    take = take_of(body, (1, IDLE), (4, EAST), (3, NORTH, "sprint"))
    first = matched(body, take)
    monkeypatch.setattr(costs, "FALLING_BACK", -1e3)
    assert not gaps_between(first, matched(body, api.duplicate_take(take))).any()
    bpy.ops.traverse.match_again()
    assert {kind for _, _, kind, _ in api.motion_sources(api.takes(body.root)[1])} == {"built-in"}


def test_distances_are_exact_in_whatever_order_they_are_summed(body):
    poses = libraries.database_of(body.root).frames.poses[::7].astype(np.float32)
    whole = np.rint(poses * features.GRAIN).astype(int)
    exact = np.square(whole[:, None] - whole).sum(axis=2) / features.GRAIN**2
    assert (features.distances(poses, poses) == exact).all()


def test_a_hold_changes_only_what_is_near_it(body):
    take = take_of(body, (1, IDLE), (9, EAST), (9, NORTH), (2, IDLE))
    api.another_performance(take)
    api.set_style(take, "tired", 30, 60)
    api.set_style(take, "proud", 400, 430)
    before = matched(body, take)
    after = matched(body, held := api.pause(take, 170, 48))
    assert [(row.first_frame, row.last_frame) for row in held.item.styles] == [(30, 60), (448, 478)]
    # With a person's acceleration, it is back on its old path only at the corner, on frame 241.
    assert gaps_between(before, after, slice(170 - 3 * FPS)).max() < 0.02
    assert gaps_between(before, after, slice(241 + 3 * FPS, len(before.motion)), 48).max() < 0.02


def test_a_trim_keeps_the_performance_on_its_frames(body):
    before = matched(body, take := take_of(body, (1, IDLE), (12, EAST)))
    api.trim_take(take, 49, 1000)
    assert gaps_between(matched(body, take), before, slice(3 * FPS, None), 48).max() < 0.02


def test_another_performance_differs_on_the_same_path_and_the_first_comes_back(body):
    first = matched(body, take := take_of(body, (1, IDLE), (10, EAST)))
    api.another_performance(take)
    second = matched(body, take)
    assert np.mean(gaps_between(first, second) > 0.05) > 0.5
    assert length(first.motion.pelvis - second.motion.pelvis).max() < take.trace.settings.radius
    take.item.performance = 1
    assert not gaps_between(first, matched(body, take)).any()


def frames_played(body, take):
    """Each as its capture's name and its number there."""
    database = libraries.database_of(body.root)
    names = {entry.key: entry.name for entry in database.entries}
    steps = zip(take.choices.keys, take.choices.spans.astype(int).tolist(), strict=True)
    return [{(names.get(key.split()[0]), n) for n in range(*span)} for key, span in steps]


def test_a_forbidden_stretch_never_plays_until_it_is_allowed(body):
    take = take_of(body, (1, IDLE), (14, EAST))
    with pytest.raises(api.TraverseError, match="not been baked"):
        api.forbid_motion(take, 193, 217)
    before, disliked = matched(body, take), set().union(*frames_played(body, take)[80:90])
    api.forbid_motion(take, 193, 217)
    after = matched(body, take)
    assert disliked
    assert not disliked & set().union(*frames_played(body, take))
    assert after.share_of("capture") > 0.9
    library = body.root.traverse.motion.traverse
    for number, row in enumerate(library.captures):
        library.active = number
        while row.forbidden:
            bpy.ops.traverse.allow_motion(index=0)
    bpy.ops.traverse.match_again()
    assert not gaps_between(before, matched(body, take)).any()


def test_capture_of_a_style_plays_only_where_it_is_asked_for(body, tmp_path):
    write_bvh(tmp_path / "arms.bvh", made.arms_up(gait(straight(made.WALK)), 80), 9)
    take = take_of(body, (1, IDLE), (16, EAST))
    plain = matched(body, take)
    api.add_motion(body.root, [tmp_path], style=" Sleep  Walking")
    api.set_style(take, "sleep walking", 145, 400)
    api.set_style(take, "", 265, 999)
    assert [(row.first_frame, row.last_frame) for row in take.item.styles] == [(145, 264)]
    styled = matched(body, take)
    raised = styled.motion.swing(ARM).mean(axis=1)
    assert raised[165:245] == approx(80, abs=8)
    assert raised[:125] == approx(0, abs=8)
    assert raised[285:] == approx(0, abs=8)
    assert gaps_between(plain, styled, slice(3 * FPS)).max() < 0.02


def test_built_in_styles_need_no_capture_and_keep_the_feet_planted(scene):
    body = on_a_floor("Mannequin")
    plain = matched(body, take := take_of(body, (9, EAST), walk_speed=1.3))
    inside, usual = slice(100, 150), plain.motion
    for style, bows, swings in (("tired", 1, -1), ("sneaking", 1, -1), ("proud", -1, 1)):
        api.set_style(take, style, 80, 170)
        styled = matched(body, take)
        motion = styled.motion
        assert bows * (motion.lean - usual.lean)[inside].mean() > 3
        assert (
            swings * (np.ptp(motion.swing(ARM)[inside]) / np.ptp(usual.swing(ARM)[inside]) - 1)
            > 0.2
        )
        assert length(motion.both("Hand") - usual.both("Hand"))[:55].max() < 0.01
        assert styled.slide() < plain.slide() + 0.005
        assert styled.spikes([79, 169]).max() < 1.3


def test_a_bad_direction_says_why(scene):
    body = on_a_floor("Mannequin")
    take = take_of(body, (2, EAST))
    for arguments, why in (
        (("tierd", 1, 9), 'did you mean "tired"'),
        ((3, 1, 9), "style"),
        (("tired", 9, 1), "is after the last"),
        (("tired", 60, 70), "is on frames 1 to 49"),
        (("tired", float("nan"), 9), "first_frame"),
    ):
        with pytest.raises(api.TraverseError, match=why):
            api.set_style(take, *arguments)
    for call in (lambda: api.another_performance(take), lambda: api.fit_motion(body.root)):
        with pytest.raises(api.TraverseError, match="has no motion capture"):
            call()
    assert not take.item.styles
    take.item.styles.add().style = "gone"
    with pytest.raises(api.TraverseError, match=r'on frame 1.*unknown style "gone"'):
        api.bake(body.root, take)


@scenes.needs_assets
@pytest.mark.filterwarnings("ignore:o3de")
@pytest.mark.parametrize("rig", ["Mannequin", "Rigify"])
def test_a_performer_s_own_path_is_performed_as_well_from_their_other_files(scene, rig):
    body = on_a_floor(rig)
    names = "Walk1", "Jog1", "Run1", "WalkPivotTurn1", "WalkStopTurn1", "TurnOnSpot1"
    api.add_motion(body.root, [scenes.ASSETS / "capture" / f"o3de_{name}.fbx" for name in names])
    performed = matched(body, take_along(body.root, "o3de_Walk1", 30))
    with Figures() as figures:
        figures.at_least("share from capture", performed.share_of("capture"), 0.95)
        figures.under(
            "share from the file itself", performed.share_of("capture", "o3de_Walk1"), 1e-9
        )
        figures.under("slide", performed.slide(), 0.02)
        anywhere = performed.spikes(range(FPS, len(performed.motion) - FPS))
        figures.under("mean spike at a join", performed.spikes().mean(), 1.15 * anywhere.mean())
        figures.under("worst spike at a join", performed.spikes().max(), 1.5)
        gaits = list(performed.steady_gaits())
        figures.at_least("steady stretches", len(gaits), 1)
        for kind, _, outside in gaits:
            figures.under(f"outside a {kind}'s bands, {outside}", len(outside), 4)
