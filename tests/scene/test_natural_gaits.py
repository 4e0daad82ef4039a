"""A rig's clips stay themselves, and the built-in gaits move as people do.

Everything is measured on the evaluated bake at 24 fps, on level ground, travelling along X.
"""

import math

import bpy
import numpy as np
import pytest

from support import rigs
from support.baked_motion import (
    CLIP_SAMPLES_A_FRAME,
    GAITS,
    Figures,
    bake,
    clip_motion,
    gait_clips,
    on_a_floor,
)
from support.gait_measures import (
    ARM,
    FPS,
    LEG,
    ROUGHNESS,
    length,
    measure_gait,
    outside_bands,
    root_mean_square,
    spline,
)
from support.runs import EAST, IDLE

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("scene")]
WITHOUT_CLIPS = ["Mannequin", "Rigify"]
SETTLING = 1.25
"""Seconds for a start to be over."""


def steady_gait(body, speed, seconds, clip="walk"):
    """Its motion in the world, and the capsule's path."""
    buttons, settings = ["sprint"] * (clip == "sprint"), {f"{clip}_speed": speed}
    baked = bake(body, (seconds + SETTLING + 0.5, EAST, *buttons), settings=settings)
    first = round(SETTLING * FPS)
    frames = slice(first, first + math.ceil(seconds * FPS) + 1)
    return baked.motion.during(frames), baked.capsule[frames]


def cycle_of(source):
    return (len(source) - 1) / source.fps


def gaps_from(source, motion):
    """Each joint's furthest from a loop that plays at its own rate, from the best phase."""
    loop, poses = (np.stack(list(each.paths.values()), axis=1) for each in (source, motion))
    samples = np.arange(len(motion)) * source.fps / FPS
    gaps = [
        length(spline(loop, (samples + phase) % (len(source) - 1)) - poses).max(axis=0)
        for phase in np.arange(0, len(source) - 1, 0.1)
    ]
    return dict(zip(motion.paths, min(gaps, key=max), strict=True))


@pytest.mark.parametrize("name", rigs.REAL)
def test_a_clip_at_its_own_speed_is_within_2_cm_of_its_source(name):
    body = on_a_floor(name, GAITS)
    with Figures() as figures:
        for row in gait_clips(body):
            source = clip_motion(body, row.action)
            motion, capsule = steady_gait(body, row.speed, cycle_of(source), row.clip)
            gaps = gaps_from(source, motion.mapped(lambda path, root=capsule: path - root))
            joint = max(gaps, key=gaps.get)
            # Skin must stay out of the floor, so a foot whose very joint is in it has to be lifted.
            buried = max(-source.both("Toes")[..., 2].min(), 0)
            figures.under(
                f"{row.action.name}, cm off at {joint}", 100 * gaps[joint], 2 + 100 * buried
            )


@pytest.mark.parametrize("name", rigs.REAL)
def test_a_clip_keeps_its_character_from_0_6_to_1_4_times_its_speed(name):
    body = on_a_floor(name, GAITS)
    with Figures() as figures:
        for row in gait_clips(body):
            source = clip_motion(body, row.action)
            thigh, knee = source.swing(LEG).min(), source.flexion(LEG).min()
            for factor in (0.6, 1.4):
                # Two cycles at the slowest rate, so that some frame falls near each extreme.
                seconds = 2 * cycle_of(source) / min(factor, 1)
                motion, _ = steady_gait(body, factor * row.speed, seconds, row.clip)
                label = f"{row.action.name} at {factor} times"
                # Even if the stride alone makes up the speed, 0.6 of the trail is left.
                figures.under(
                    f"{label}, the thigh's furthest back ({thigh:.0f}° in the source)",
                    motion.swing(LEG).min(),
                    thigh + max(-thigh / 2, 8),
                )
                figures.under(
                    f"{label}, the knee's straightest ({knee:.0f}° in the source)",
                    motion.flexion(LEG).min(),
                    knee + 20,
                )


def fastest_knee(motion, samples_a_frame=1):
    """In degrees a frame."""
    knees = motion.flexion(LEG)
    return np.abs(knees[samples_a_frame:] - knees[:-samples_a_frame]).max()


@pytest.mark.parametrize("name", [*rigs.ALL, "Rigify"])
def test_no_knee_turns_over_40_degrees_in_a_frame_unless_its_source_does(name):
    body = on_a_floor(name, GAITS)
    sources = {
        row.speed: fastest_knee(clip_motion(body, row.action), CLIP_SAMPLES_A_FRAME)
        for row in gait_clips(body)
    }
    speeds, seconds, top = (0.3, 0.9, 1.6, 2, 2.5, 3.2, 4, 5.5, 7, 9), 2, 9
    rows = [(seconds, (speed / top, 0), *["sprint"] * (speed >= 7)) for speed in speeds]
    motion = bake(body, *rows, settings={"walk_speed": top, "sprint_speed": top}).motion
    with Figures() as figures:
        for number, speed in enumerate(speeds):
            # Around a change of speed, the source might be either speed's.
            part = motion.during(np.arange(8, seconds * FPS - 4) + number * seconds * FPS)
            nearest = min(sources, key=lambda own, speed=speed: abs(own - speed), default=None)
            limit = max(40, 1.1 * sources.get(nearest, 0))
            figures.under(f"degrees a frame at {speed} m/s", fastest_knee(part), limit)


@pytest.mark.parametrize("name", rigs.REAL)
def test_a_rig_with_only_a_standing_jump_gets_a_running_leap(name):
    """A leap is a long stride: one leg leads, one trails, and the arms swing against them."""
    body = on_a_floor(name)
    with Figures() as figures:
        for buttons, label in (((), "run"), (("sprint",), "sprint")):
            baked = bake(body, (1.2, EAST, *buttons), (1, EAST, "jump", *buttons))
            jump, land = baked.index_of("jump"), baked.index_of("land")
            # On the way down, the legs may gather for the landing.
            rising = baked.motion.during(slice(jump + 2, (jump + land) // 2 + 1))
            thighs, arms = (np.diff(rising.swing(limb))[:, 0] for limb in (LEG, ARM))
            figures.at_least(f"{label}, degrees between the thighs", np.abs(thighs).mean(), 45)
            figures.under(f"{label}, the trailing thigh", rising.swing(LEG).min(axis=1).mean(), 0)
            opposed = np.mean(-np.sign(thighs) * arms)
            figures.at_least(f"{label}, degrees between the arms, against the legs", opposed, 30)


@pytest.mark.parametrize(
    ("kind", "speeds"), [("walk", (1.2, 1.4, 1.6)), ("run", (3, 3.6, 4.2))], ids=["walk", "run"]
)
@pytest.mark.parametrize("name", WITHOUT_CLIPS)
def test_a_built_in_gait_is_within_the_bands_of_motion_capture(name, kind, speeds):
    body = on_a_floor(name)
    with Figures() as figures:
        for speed in speeds:
            outside = outside_bands(measure_gait(steady_gait(body, speed, 5)[0]), kind)
            is_rough = any(measure.startswith(ROUGHNESS) for measure in outside)
            figures.check(
                len(outside) <= 3 and not is_rough,
                f"{len(outside)} outside at {speed} m/s, where 3 may be, but no jerk or peak: "
                f"{outside}",
            )


def distance_from_a_loop(paths, period):
    """The root mean square that is left of [frames, joints, 3] by the best Fourier series."""
    values, left = paths.reshape(len(paths), -1), []
    for frames in period * FPS * np.linspace(0.97, 1.03, 241):
        phases = np.outer(np.arange(len(paths)), np.arange(8)) * 2 * np.pi / frames
        waves = np.hstack([np.cos(phases), np.sin(phases)])
        fitted = waves @ np.linalg.lstsq(waves, values, rcond=None)[0]
        left.append(root_mean_square(length((values - fitted).reshape(paths.shape))))
    return min(left)


@pytest.mark.parametrize("name", WITHOUT_CLIPS)
def test_no_two_strides_are_the_same(name):
    """Measured on the hands: where a foot lands between frames, even a loop's legs differ.

    The keys' tolerance alone leaves a loop's hands up to 3 mm from one.
    """
    body = on_a_floor(name)
    with Figures() as figures:
        for speed in (1.4, 3.6):
            motion, _ = steady_gait(body, speed, 6)
            period = 2 * 60 / measure_gait(motion)["cadence_per_min"]
            distance = distance_from_a_loop(motion.bones("UpperArm", "Hand"), period)
            figures.at_least(f"mm from an exact loop at {speed} m/s", 1000 * distance, 5)


@pytest.mark.parametrize("name", WITHOUT_CLIPS)
def test_standing_still_breathes(name):
    seconds = 10
    motion = bake(on_a_floor(name), (seconds + 1, IDLE)).motion.during(slice(FPS, -1))
    chest = motion.shoulders - motion.pelvis
    spectrum = length(np.abs(np.fft.rfft(chest - chest.mean(axis=0), axis=0)))
    with Figures() as figures:
        figures.at_least("mm that the shoulders move", 1000 * length(np.ptp(chest, axis=0)), 3)
        a_minute = spectrum.argmax() * 60 / seconds
        figures.check(
            6 < a_minute <= 30, f"{a_minute:g} breaths a minute, and people take 12 to 20"
        )
        drift = length(np.ptp(motion.both("Toes"), axis=0)).max()
        figures.under("mm that the toes move", 1000 * drift, 3)


def test_the_variation_is_the_same_in_every_bake():
    def joints(body):
        baked = bake(body, (1, IDLE), (2.5, (0.35, 0)), (2, EAST))
        return np.array(list(baked.motion.paths.values()))

    first = joints(body := on_a_floor("Mannequin"))
    again = joints(body)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    elsewhere = joints(on_a_floor("Mannequin"))
    with Figures() as figures:
        figures.under("mm between two bakes", 1000 * length(again - first).max(), 0.01)
        figures.under("mm between two files", 1000 * length(elsewhere - first).max(), 0.01)
