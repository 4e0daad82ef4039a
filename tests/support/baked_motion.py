"""Bake a take, and read its joints as Blender evaluates them on each frame at 24 fps."""

import math
from dataclasses import dataclass

import bpy
import numpy as np
import pytest

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.scene import compat

from .gait_measures import FPS, Motion
from .rigs import FILES, Capsule, bone_paths, import_rig
from .scenes import add_floor, add_take

FACING_EAST = 90
CLIP_SAMPLES_A_FRAME = 8
GAITS = ("Idle", "Walk_Loop", "Jog_Fwd", "Sprint_Loop", "Walking_A", "Running_A")
JUMPS = ("Jump_Start", "Jump_Loop", "Jump_Idle", "Jump_Land")
CROUCHES = ("Crouch_",)
"""How the names of the real rigs' actions start."""


@dataclass(frozen=True)
class Baked:
    """Index 0 of the motion is the take's first frame."""

    trace: api.Trace
    motion: Motion

    @property
    def capsule(self):
        """[frames, 3], of its feet in the simulation."""
        positions = np.array([state.position for state in self.trace.states])
        ticks = np.arange(len(self.motion)) * self.trace.tick_rate / FPS
        return np.transpose([np.interp(ticks, range(len(axis)), axis) for axis in positions.T])

    def index_of(self, kind):
        """Of the first frame that shows the first event of a kind."""
        ticks = [event.tick for event in self.trace.events if event.type == kind]
        assert ticks, f"no {kind} in {[event.type for event in self.trace.events]}"
        return math.ceil(ticks[0] * FPS / self.trace.tick_rate - 1e-6)


def on_a_floor(name, clips=GAITS + JUMPS):
    """A real rig keeps only some of its actions, since each one adds to the time of a bake."""
    add_floor()
    if name not in FILES:
        return Capsule(name)
    armature = import_rig(name)
    bpy.data.batch_remove([each for each in bpy.data.actions if not each.name.startswith(clips)])
    return Capsule(name, armature=armature)


def bake(body, *rows, start=(0, 0, 0), **route):
    """Of a new take that starts facing along X. `rows` and `route` are as for `add_take`."""
    take = add_take(body.root, *rows, start={"position": start, "heading": FACING_EAST}, **route)
    api.bake(body.root, take)
    bones = api.bone_map(body.root)
    paths = body.paths(list(bones.values()), range(1, 2 + int(take.trace.duration * FPS)))
    return Baked(take.trace, _motion_of(bones, paths, FPS))


def clip_motion(body, action):
    """An action as its author made it, with both of its ends, for a root that faces along X.

    It is played on a copy of the armature, and so leaves the body as it was.
    """
    copy, bones = body.armature.copy(), api.bone_map(body.root)
    bpy.context.scene.collection.objects.link(copy)
    copy.animation_data_clear()
    compat.assign_action(copy, action)
    first, last = action.frame_range
    count = round((last - first) * CLIP_SAMPLES_A_FRAME)
    frames = np.linspace(first, last, count + 1)
    paths = bone_paths(copy, list(bones.values()), frames, space=body.root)
    bpy.data.objects.remove(copy)
    return _motion_of(bones, paths[..., [1, 0, 2]] * (-1, 1, 1), FPS * count / (last - first))


def gait_clips(body, kinds=("walk", "sprint")):
    """The rows of the rig's list of clips, with each action once."""
    rows = [row for row in body.root.traverse.rig.clips if row.clip in kinds]
    return list({row.action.name: row for row in reversed(rows)}.values())[::-1]


def _motion_of(joints, paths, fps):
    return Motion(dict(zip(joints, paths.astype(float).transpose(1, 0, 2), strict=True)), fps)


class Figures:
    """Gathers a test's checks, so that a failure shows every figure and not only the first."""

    def __init__(self):
        self._lines, self._has_failed = [], False

    def __enter__(self):
        return self

    def __exit__(self, error, *_):
        report = "\n".join(self._lines)
        print(report)
        if not error and (self._has_failed or not self._lines):
            pytest.fail(report or "nothing was checked", pytrace=False)

    def check(self, is_met, figure):
        self._has_failed |= not is_met
        self._lines.append(f"{'ok    ' if is_met else 'FAILED'} {figure}")

    def under(self, what, value, limit):
        self.check(value < limit, f"{what}: {value:.3g}, and must be under {limit:.3g}")

    def at_least(self, what, value, limit):
        self.check(value >= limit, f"{what}: {value:.3g}, and must be at least {limit:.3g}")
