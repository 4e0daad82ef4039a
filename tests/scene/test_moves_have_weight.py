"""Starts, jumps, stairs and climbs show the forces that make them.

Everything is measured on the evaluated bake at 24 fps. Takes start facing along X.
"""

import math

import bpy
import numpy as np
import pytest

from bl_ext.user_default.traverse import api
from support import levels, rigs
from support.baked_motion import CROUCHES, GAITS, Figures, bake, clip_motion, gait_clips, on_a_floor
from support.gait_measures import (
    ARM,
    FLIGHT_HEIGHT,
    FPS,
    LEG,
    angle_between,
    length,
    measure_jump,
    spans,
)
from support.runs import EAST, IDLE, WEST
from support.scenes import add_mesh, key_linear, needs_assets, on_frames

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("scene")]
every_rig = pytest.mark.parametrize("name", [*rigs.ALL, "Rigify"])
STILL = 0.01
"""Metres in a frame. A toe that moves less is planted."""
TOUCHING = 0.02


def toe_heights(motion):
    """[frames, sides], over where they are on the first frame, on which it must be standing."""
    heights = motion.both("Toes")[..., 2]
    return heights - heights[0]


def is_airborne(motion):
    return toe_heights(motion).min(axis=1) > FLIGHT_HEIGHT * motion.leg


def is_planted(motion):
    """[frames - 1, sides], from each frame to the next."""
    return length(np.diff(motion.both("Toes"), axis=0)) < STILL


def footfalls(motion):
    """The frame and the toe's position at each step, in order. A shuffle is not a step."""
    found, planted = [], is_planted(motion)
    for side, toe in enumerate(motion.both("Toes").transpose(1, 0, 2)):
        before = toe[0]
        for span in spans(planted[:, side]):
            position = toe[span[len(span) // 2]]
            if length(position - before) > 0.15 * motion.leg:
                found.append((span.start, tuple(position)))
            before = position
    return sorted(found)


@every_rig
def test_a_start_has_drive_steps_and_a_stop_has_braking_steps(name):
    """The capsule takes 0.1 s over each, which is too short for a step."""
    baked = bake(on_a_floor(name, GAITS), (1, IDLE), (1.5, EAST), (1.2, IDLE))
    motion, full_speed = baked.motion, baked.trace.settings.walk_speed
    centre = motion.centre_of_mass[:, 0]
    speeds = np.diff(centre) * FPS / full_speed
    moving, fast = np.flatnonzero(speeds > 0.1), np.flatnonzero(speeds > 0.8)
    start, stop = range(moving[0], fast[0]), range(fast[-1] + 1, moving[-1] + 1)
    feet = (motion.both("Foot") + motion.both("Toes"))[..., 0] / 2
    ahead = (feet - centre[:, None]) / motion.leg
    ahead -= ahead[0]  # An idle may stand with one foot well ahead of the other.

    def support(frames):
        """How far the planted feet are ahead of their places in the stance, in legs."""
        planted = ahead[frames][is_planted(motion)[frames]]
        return planted.mean() if planted.size else math.nan

    with Figures() as figures:
        figures.at_least("frames from 10% to 80% of full speed", len(start), 5)
        figures.under("legs that the driving feet are ahead", support(start), -0.1)
        figures.at_least("frames from 80% to 10% of full speed", len(stop), 5)
        figures.at_least("legs that the braking feet are ahead", support(stop), 0.07)
        braking = [frame for frame, _ in footfalls(motion) if frame >= stop.start - 1]
        figures.at_least("steps from full speed to rest", len(braking), 2)


@every_rig
def test_a_turn_on_the_spot_is_made_in_steps(name):
    baked = bake(on_a_floor(name, GAITS), (0.75, IDLE), (1.5, WEST), settings={"walk_speed": 0.001})
    assert length(baked.capsule[-1]) < 0.01
    motion = baked.motion
    heights, feet = toe_heights(motion), motion.bones("Foot", "Toes")[..., :2]
    toes = motion.both("Toes")[..., :2]
    stays = (toes[span, side] for side in (0, 1) for span in spans(heights[:, side] < 0.01))
    slide = sum(length(np.ptp(stay, axis=0)) for stay in stays)
    with Figures() as figures:
        figures.at_least("degrees that each foot turns", angle_between(*feet[[0, -1]]).min(), 150)
        figures.at_least("cm that each foot lifts", 100 * heights.max(axis=0).min(), 2)
        figures.under(
            "frames with neither foot planted", (~is_planted(motion)).all(axis=1).sum(), 1
        )
        figures.under("cm that the toes slide", 100 * slide, 3)


@every_rig
def test_a_take_off_swings_the_arms_straightens_the_legs_and_leaves_from_the_toes(name):
    body = on_a_floor(name)
    with Figures() as figures:
        for preset in ("Action", "Human"):
            baked = bake(body, (1, IDLE), (1, IDLE, "jump"), preset=preset)
            motion, apex = baked.motion, baked.index_of("apex")
            last = np.flatnonzero(~is_airborne(motion)[:apex])[-1]
            push = motion.during(slice(last - FPS // 2, last + 1))
            knees, arms = push.flexion(LEG).mean(axis=1), push.swing(ARM).mean(axis=1)
            heels = (motion.both("Foot")[last] - motion.both("Foot")[0])[:, 2]
            heel = (heels - toe_heights(motion)[last]).min() / motion.leg
            label = f"{preset}, by the last frame on the ground,"
            figures.at_least(f"{label} degrees of arm swing", arms[-1] - arms.min(), 45)
            figures.at_least(f"{label} degrees that the arms are ahead", arms[-1], 20)
            figures.at_least(f"{label} degrees of knee extension", knees.max() - knees[-1], 30)
            figures.under(f"{label} degrees left in the knees", knees[-1], 35)
            figures.at_least(f"{label} % of a leg that the heels are up", 100 * heel, 3)
            if preset == "Human":
                figures.under("Human, g of push", measure_jump(motion)["push_peak_g"], 3)


@every_rig
def test_in_flight_the_centre_of_mass_follows_the_capsule_and_the_pose_never_freezes(name):
    wall, beside_it = 3, (0, 40, 0)
    body = on_a_floor(name)
    add_mesh("Wall", levels.box(wall, wall + 1, 35, 45, 0, 9))
    to_the_wall = ((0.4, EAST), (0.25, EAST, "jump"), (0.05, EAST), (0.1, EAST, "jump"))
    flights = {
        "standing jump": ("jump", bake(body, (0.5, IDLE), (0.9, IDLE, "jump"))),
        "running jump": ("jump", bake(body, (0.8, EAST), (0.9, EAST, "jump"))),
        "wall jump": ("wall_jump", bake(body, *to_the_wall, (1.1, IDLE), start=beside_it)),
        "long jump": (
            "jump",
            bake(body, (0.5, IDLE), (2.2, IDLE, "jump"), preset="Platformer"),
        ),
    }
    with Figures() as figures:
        for label, (event, baked) in flights.items():
            motion = baked.motion
            is_free = is_airborne(motion)
            if event == "wall_jump":
                ends = np.hstack([motion.both(part) for part in ("Hand", "Foot", "Toes")])
                is_free &= wall - ends[..., 0].max(axis=1) > body.grip + 0.05
            landing = next(each for each in baked.trace.events if each.type == "land")
            frames = np.arange(baked.index_of(event), math.ceil(FPS * baked.trace.time_of(landing)))
            free = frames[max(spans(is_free[frames]), key=len)]
            assert len(free) > len(frames) / 2, f"{label}: {len(free)} frames touch nothing"
            offsets = (motion.centre_of_mass - baked.capsule)[free]
            middle = (offsets.min(axis=0) + offsets.max(axis=0)) / 2
            figures.under(f"{label}, cm off the arc", 100 * length(offsets - middle).max(), 1)
            poses = np.stack([path - motion.pelvis for path in motion.paths.values()], axis=1)
            stillest = length(np.diff(poses[free], axis=0)).max(axis=1).min() / motion.leg
            figures.at_least(
                f"{label}, % of a leg moved in the stillest frame", 100 * stillest, 0.5
            )


@every_rig
def test_a_fall_s_speed_runs_on_into_the_give_with_no_stutter(name):
    body = on_a_floor(name)
    with Figures() as figures:
        # The waits put the impact at different times between two frames.
        for preset, move, wait in (
            ("Human", IDLE, 0.5),
            ("Action", IDLE, 0.5),
            ("Action", EAST, 0.5 + 1 / 60),
        ):
            baked = bake(body, (wait, move), (1.2, move, "jump"), preset=preset)
            land = baked.index_of("land")
            heights = 100 * baked.motion.pelvis[land - 3 : land + 7, 2]
            drops = -np.diff(heights[: heights.argmin() + 2])
            slowing = drops[drops.argmax() :]
            label = f"{preset}, {'running' if move == EAST else 'standing'}, {drops.round(1)} cm:"
            figures.under(f"{label} cm a frame regained", np.diff(slowing).max(initial=0), 0.5)
            fall = 100 * baked.trace.settings.jump_speed / FPS
            figures.under(f"{label} times the speed of the fall", drops.max() / fall, 1.2)
            if preset == "Human":
                # From 13 cm a frame, an even stop within 10 cm loses two thirds in each frame.
                lost = -np.diff(slowing.clip(min=0)).min(initial=0) / slowing[0]
                figures.under(f"{label} fraction of the speed lost in a frame", lost, 2 / 3)


@every_rig
def test_stairs_are_taken_in_a_regular_pattern_with_no_pop_of_a_knee(name):
    check_stairs(name, 1.4)


@pytest.mark.parametrize("speed", [0.8, 1.1])
def test_slow_stairs_have_no_limp(speed):
    check_stairs("Mannequin", speed)


def check_stairs(name, speed):
    first, count, tread, rise = 1.5, 12, 0.3, 0.18
    flight = count * tread
    last = first + 2 * flight + 1.5
    body = on_a_floor(name, GAITS)
    boxes = (
        levels.box(first + tread * step, last - tread * step, -3, 3, rise * step, rise * (step + 1))
        for step in range(count)
    )
    add_mesh("Stairs", levels.join(*boxes))
    baked = bake(body, (0.25, IDLE), ((last + 1) / speed, EAST), settings={"walk_speed": speed})
    motion, along = baked.motion, baked.capsule[:, 0]
    assert along[-1] > last
    floor = motion.both("Toes")[0, :, 2].mean()
    knee_changes = np.abs(np.diff(motion.flexion(LEG), 2, axis=0)).max(axis=1)
    with Figures() as figures:
        for label, start, sign in (("up", first, 1), ("down", last - flight, -1)):
            # The first and the last step may be odd ones, to meet the flight and to leave it.
            treads = [
                round((z - floor) / rise)
                for _, (x, _, z) in footfalls(motion)
                if start + 2 * tread < x < start + flight - 2 * tread
            ]
            steps = set(sign * np.diff(treads))
            figures.check(len(treads) >= 3 and steps in ({1}, {2}), f"{label}, on treads {treads}")
            is_on_it = (along[1:-1] > start) & (along[1:-1] < start + flight)
            change = knee_changes[is_on_it].max()
            figures.under(f"{label}, change in a knee's degrees a frame", change, 25)


@pytest.mark.parametrize("name", ["Mannequin", "Rigify", rigs.REAL[0]])
def test_a_crouch_walk_is_as_upright_as_the_roof_allows_and_bobs(name):
    """The knight is left out: his proportions are too far from a person's for this bound."""
    body = on_a_floor(name, GAITS + CROUCHES)
    standing = bake(body, (0.2, IDLE)).motion
    back = body.skin()[:, 2].max() - standing.pelvis[-1, 2]
    speed, own_lean, least_bob = 0.9, 0, 0.015
    for row in gait_clips(body, ["crouch_walk"]):
        source = clip_motion(body, row.action)
        speed, own_lean, least_bob = row.speed, source.lean.mean(), np.ptp(source.pelvis[:, 2]) / 2
    cases = ((0.9, 0.9), (1.3, 1.3), (0.9, 1.3))
    with Figures() as figures:
        for lane, (capsule, roof) in enumerate(cases, start=1):
            add_mesh("Roof", levels.box(-2, 9, 9 * lane - 2, 9 * lane + 2, roof + 0.002, 3))
            baked = bake(
                body,
                (0.5, IDLE, "crouch"),
                (4, EAST, "crouch"),
                start=(-2.4, 9 * lane, 0),
                settings={"crouch_height": capsule, "crouch_speed": speed},
            )
            motion = baked.motion.during(slice(2 * FPS, 4 * FPS))
            # Hips can walk at half of a leg's height. The slack is for the head and the bob.
            needed = math.degrees(math.acos(min(1, (roof - motion.leg / 2) / back)))
            label = f"a {capsule} m capsule under {roof} m,"
            limit = max(needed + 20, own_lean + 5, 35)
            figures.under(f"{label} degrees of lean", motion.lean.mean(), limit)
            bob = np.ptp(motion.pelvis[:, 2])
            figures.at_least(f"{label} cm of bob", 100 * bob, 100 * least_bob)


EDGE = 3
TO_A_HANG = ((0.45, EAST), (0.6, EAST, "jump"), (0.8, IDLE))


def under_a_ledge(name):
    """A body with a fitted capsule, and the height of a lip that it can jump to and hang from."""
    body = on_a_floor(name)
    api.fit_capsule(body.root)
    settings = body.root.traverse.settings
    return body, settings.hand_reach + 0.85 * settings.jump_speed**2 / (2 * settings.gravity)


@every_rig
def test_the_hands_are_on_the_lip_from_the_first_frame_of_a_grab_or_a_climb(name):
    body, top = under_a_ledge(name)
    low = 0.95 * body.root.traverse.settings.hand_reach
    add_mesh("High", levels.block(EDGE, top))
    add_mesh("Low", levels.box(EDGE, EDGE + 6, 20, 30, 0, low))
    held = ((0.45, EAST), (0.9, EAST, "jump", "climb"))
    cases = {
        "a grab": ("grab", top, bake(body, *TO_A_HANG)),
        "a jump with climb held": ("climb", top, bake(body, *held)),
        "a run with climb held": ("climb", low, bake(body, (1.2, EAST, "climb"), start=(0, 25, 0))),
    }
    with Figures() as figures:
        for label, (event, lip, baked) in cases.items():
            first = baked.index_of(event)
            x, _, z = baked.motion.both("Hand")[first : first + 3].T
            gap = np.hypot(x - EDGE, z - lip).max()
            figures.under(f"{label}, cm from the lip", 100 * gap, 100 * body.grip)


@needs_assets
def test_hanging_fingers_curl_over_the_lip():
    body, top = under_a_ledge("Quaternius")
    add_mesh("Ledge", levels.block(EDGE, top))
    frame = len(bake(body, *TO_A_HANG).motion)
    with Figures() as figures:
        for side in "LR":
            bones = [f"DEF-hand.{side}", *(f"DEF-f_middle.0{n}.{side}" for n in (1, 3))]
            wrist, knuckle, last = body.paths(bones, [frame])[0]
            tip = body.paths(bones[-1:], [frame], "tail")[0, 0]
            figures.at_least(
                f"{side}, degrees of curl", angle_between(knuckle - wrist, tip - last), 30
            )
            figures.at_least(f"{side}, cm that the tip is past the edge", 100 * (tip[0] - EDGE), 1)
            figures.under(f"{side}, cm from the tip to the top", 100 * abs(tip[2] - top), 3)


@every_rig
def test_a_climb_is_a_pull_a_press_up_a_foot_and_then_a_stand(name):
    body, top = under_a_ledge(name)
    add_mesh("Ledge", levels.block(EDGE, top))
    with Figures() as figures:
        for seconds in (0.6, 1.5):
            rows = (*TO_A_HANG, (0.1, IDLE, "climb"), (seconds + 1, IDLE))
            baked = bake(body, (0.75, IDLE), *rows, settings={"climb_time": seconds})
            standing, toe = baked.motion.pelvis[0, 2], baked.motion.both("Toes")[0, :, 2]
            # The body starts its pull while the capsule still hangs.
            motion = baked.motion.during(slice(baked.index_of("grab"), None))
            hands, toes = motion.both("Hand") - (EDGE, 0, top), motion.both("Toes") - (EDGE, 0, top)
            holds = np.hypot(hands[..., 0].clip(max=0), hands[..., 2]).max(axis=1) < body.grip
            shoulders = (motion.shoulders[:, 2] - top) / motion.limb_length(ARM)
            elbows, hips = motion.flexion(ARM).mean(axis=1), (motion.pelvis[:, 2] - top) / standing
            is_on_top = (toes[..., 0] > 0) & (np.abs(toes[..., 2] - toe) < TOUCHING)
            stages = {
                "pull": holds & (np.abs(shoulders) < 0.4) & (elbows > 80),
                "press-up": holds & (shoulders > 0.7) & (elbows < 70),
                "foot": is_on_top.any(axis=1) & (hips < 0.8),
                "stand": is_on_top.all(axis=1) & (hips > 0.9),
            }
            firsts = {key: int(on.argmax()) if on.any() else None for key, on in stages.items()}
            frames = list(firsts.values())
            figures.check(
                None not in frames and frames == sorted(set(frames)),
                f"in {seconds} s, the stages start on frames {firsts}. With both hands on, "
                f"the shoulders get {shoulders[holds].max(initial=-1):.2f} of an arm over the top",
            )


@every_rig
def test_feet_and_hands_stay_where_they_are_on_a_mover_that_turns_and_travels(name):
    body, top = under_a_ledge(name)
    bpy.data.objects.remove(bpy.data.objects["Floor"])
    deck = levels.join(levels.box(-4, 6, -4, 4, -0.2, 0), levels.block(EDGE, top, 3, 4))
    mover, first, last = add_mesh("Mover", deck), 2 * FPS, 5 * FPS
    key_linear(mover, "location", {1 + first: (0, 0, 0), 1 + last: (3, 2, 1)})
    key_linear(mover, "rotation_euler", {1 + first: (0, 0, 0), 1 + last: (0, 0, 0.75 * math.pi)})
    into_its_space = on_frames(range(1 + first, 1 + last), lambda: mover.matrix_world.inverted())
    cases = {
        "standing": (("Toes", "Foot"), bake(body, (5, IDLE), start=(1.5, 0, 0))),
        "hanging": (("Hand",), bake(body, *TO_A_HANG, (3.2, IDLE))),
    }
    with Figures() as figures:
        for label, (parts, baked) in cases.items():
            assert baked.trace.states[-1].activity == label.upper()
            points = np.hstack([baked.motion.both(part)[first:last] for part in parts])
            local = np.einsum("fij,fpj->fpi", into_its_space[:, :3, :3], points)
            local += into_its_space[:, None, :3, 3]
            figures.under(f"{label}, cm of drift in 3 s", 100 * length(local - local[0]).max(), 2)


def test_fingers_are_posed_alike_whatever_was_baked_before():
    body = on_a_floor("Mannequin")

    def curl_after(*rows):
        bake(body, *rows)
        bpy.context.scene.frame_set(30)
        return np.array(body.armature.pose.bones["fingers.L"].matrix_basis)

    sprint, walk = (2, EAST, "sprint"), (2, (0.3, 0))
    walking, sprinting = curl_after(walk), curl_after(sprint)
    assert np.abs(sprinting - walking).max() > 0.1
    assert curl_after(walk) == pytest.approx(walking, abs=1e-3)
