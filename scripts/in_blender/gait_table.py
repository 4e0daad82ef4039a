"""Bake the mannequin's walk and run, and measure them. The argument is pytest's folder."""

import sys
from pathlib import Path

[pytest_folder] = sys.argv[sys.argv.index("--") + 1 :]
HERE = Path(__file__).resolve().parent
sys.path += [str(HERE), str(HERE.parents[1] / "tests"), pytest_folder]

from benchmarks import empty_scene, table  # noqa: E402

from support.baked_motion import bake, on_a_floor  # noqa: E402
from support.gait_measures import BANDS, FPS, measure_gait, outside_bands  # noqa: E402
from support.runs import EAST  # noqa: E402

SPEEDS = {"walk": 1.4, "run": 3.5}
SETTLING, MEASURED = 2, 10
"""In seconds."""
MEASURES = {
    "cadence_per_min": ("Steps a minute", ".0f"),
    "stride_legs": ("Stride, in legs", ".2f"),
    "duty": ("Share of a stride that a foot is down", ".2f"),
    "bob_percent": ("Pelvis up and down, % of a leg", ".1f"),
    "surge_percent": ("Pelvis fore and aft, % of a leg", ".1f"),
    "pelvis_roll_deg": ("Pelvis roll, °", ".1f"),
    "knee_max_deg": ("Knee's greatest bend, °", ".0f"),
    "toe_off_pitch_deg": ("Foot's pitch at toe-off, °", ".0f"),
    "arm_swing_deg": ("Arm swing, °", ".0f"),
    "jerk_foot_legs_s3": ("Foot's jerk, legs/s³", ".0f"),
    "peak_thigh_deg_s": ("Thigh's peak speed, °/s", ".0f"),
}


def measured(speed):
    empty_scene()
    row = (2 * SETTLING + MEASURED, EAST)
    motion = bake(on_a_floor("Mannequin"), row, settings={"walk_speed": speed}).motion
    return measure_gait(motion.during(slice(SETTLING * FPS, (SETTLING + MEASURED) * FPS + 1)))


header, rows, notes = ["Measure"], [[label] for label, _ in MEASURES.values()], []
for kind, speed in SPEEDS.items():
    ours = measured(speed)
    header += [f"Our {kind}, {speed} m/s", "Capture"]
    for row, (name, (_, form)) in zip(rows, MEASURES.items(), strict=True):
        low, median, high = (format(each, form) for each in BANDS[kind][name])
        row += [format(ours[name], form), f"{median} ({low} to {high})"]
    outside = [f"`{name}` is {said}" for name, said in outside_bands(ours, kind).items()]
    count = f"The {kind} has {len(outside)} of {len(BANDS[kind])} measures outside their bands"
    notes.append(f"{count}: {'; '.join(outside)}." if outside else f"{count}.")
print("", *table(header, rows), "", *notes, sep="\n")
