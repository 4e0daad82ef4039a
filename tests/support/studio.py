"""A folder of motion capture that is made from formulas, so that its truth is known."""

import math

import numpy as np
from mathutils import Vector

from .captures import SKELETON, about, gait, idle, run, straight, there_and_back, write_bvh

LEG = 0.86
"""The performer's, in metres."""
WALK, RUN, CREEP, PUSH = 1.2, 3.2, 0.8, 1.5
"""Its speeds in m/s, and its acceleration in m/s²."""
FLIGHT, GRAVITY = 0.5, 9.81


def stop_and_go(speed):
    """A path that stands for 3 s, sets off, goes on for 3 s, stops, and stands."""
    ramp, times = speed / PUSH, np.arange(0, 30, 0.01)
    speeds = np.interp(times, np.cumsum([3, ramp, 3, ramp]), (0, speed, speed, 0))
    gone = np.cumsum(speeds) * 0.01
    return lambda time: (Vector((0, -np.interp(time, times, gone), 0)), 0.0)


def standing_jump(take_off):
    def pose(time):
        position, rotations = idle()(time)
        since = time - take_off
        rise = max(GRAVITY * since * (FLIGHT - since) / 2, 0)
        return position + Vector((0, 0, rise)), rotations

    return pose


def arms_up(motion, degrees):
    """The same with both arms raised ahead, which is easy to see in a bake."""
    raised = about("X", -math.radians(degrees))
    arms = [name for name in SKELETON if name.endswith(("Arm", "Hand"))]

    def pose(time):
        position, rotations = motion(time)
        own = rotations["Hips"] @ raised @ rotations["Hips"].transposed()
        return position, rotations | {name: own @ rotations[name] for name in arms}

    return pose


def t_pose(time):
    position, rotations = idle()(time)
    arms = (name for name in SKELETON if name.endswith(("Arm", "Hand")))
    return position, rotations | dict.fromkeys(arms, rotations["Hips"])


TAKES = {
    "stand": (idle(), 7),
    "walk": (gait(there_and_back(WALK, 14)), 14),
    "brisk": (gait(straight(WALK * 1.05), period=1.04), 7),
    "run": (run(there_and_back(RUN, 10)), 10),
    "go": (gait(stop_and_go(WALK)), 11),
    "creep": (gait(straight(CREEP), hips=0.6), 7),
    "hop": (standing_jump(2), 6),
}


def write_studio(folder, names=TAKES):
    folder.mkdir(exist_ok=True)
    for name in names:
        write_bvh(folder / f"{name}.bvh", *TAKES[name])
    return folder
