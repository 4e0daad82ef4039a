"""Pose a whole take, in passes over all of its frames. The bake and Play both use this."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..collision.world import World
from ..core.vectors import Floats
from ..curves.sampled_fit import Marks
from ..replay.sampler import Sampler
from .body import HIPS, BodyPose
from .path import BodyPath, Stage
from .pose_arrays import inverted, lengths, yaws
from .solve.centre_of_mass import arc_of, carry
from .solve.contacts import frames_of, goals_of
from .solve.footfalls import footfalls, swing_floors
from .solve.skin import Skin
from .solve.solver import ENOUGH, Solver
from .sources import posture
from .sources.library import Library
from .sources.timeline import Placement, Stride, Timeline

ROUNDS = 12


class Poses(NamedTuple):
    poses: Floats
    """[frames, bones, 10], under the root."""
    held: Marks
    """On each frame, which of the feet and the hands are on something; then whether any skin is."""
    phases: Floats
    leads: Floats


class Root(NamedTuple):
    """Where the object that carries the rig is on each frame."""

    positions: Floats
    headings: Floats


def pose_take(
    library: Library,
    sampler: Sampler,
    times: Floats,
    rate: float,
    world: World | None,
    root: Root,
    placements: Sequence[Placement] = (),
    stride: Stride | None = None,
    rounds: int = ROUNDS,
) -> Poses:
    """At times that are `rate` to a second. A respawn is a cut, so each life is posed alone."""
    trace, stage, parts = sampler.trace, Stage(world, sampler.trace), []
    lives = [trace.states[tick].respawns for tick in sampler.ticks_at(times)]
    for frames in np.split(np.arange(len(times)), np.flatnonzero(np.diff(lives)) + 1):
        path = BodyPath(sampler, times[frames], rate, stage)
        timeline = Timeline(library, path, placements, None if parts else stride)
        poses, held = library.rig_poses(timeline.rows), np.zeros((len(frames), 5), bool)
        if body := library.body:
            pose, held, grips = _fitted(body.from_rows(timeline.rows[:, : library.joints]), path, timeline, rounds)
            pose.translate(-root.positions[frames])
            pose.rotate(HIPS, inverted(yaws(np.radians(root.headings[frames]))), np.zeros(3))
            library.hands.pose(poses, path.speeds, held[:, 2:4], grips, rate)
            poses = body.write(pose, poses)
        parts.append((poses, held, timeline.phases, timeline.leads))
    return Poses(*(np.concatenate(each) for each in zip(*parts, strict=True)))


def _fitted(source: BodyPose, path: BodyPath, timeline: Timeline, rounds: int) -> tuple[BodyPose, Marks, Floats]:
    """The source, in the body's own space, as it must be in the world."""
    posture.lean(source, path, timeline)
    posture.duck(source, path, timeline)
    pose = source.copy()
    pose.rotate(HIPS, path.rotations, np.zeros(3))
    pose.translate(path.positions)

    steps = footfalls(pose, path, timeline.down, timeline.is_resting, timeline.slips, timeline.contacts)
    contacts, is_touching = [*timeline.contacts, *steps], np.zeros(len(path), bool)
    for contact in contacts:
        is_touching[frames_of(path, contact)] = True
    arc = arc_of(pose, path, is_touching | timeline.is_finishing, timeline.is_placed)
    is_stepping = np.isfinite(timeline.phases) & ~timeline.is_placed
    carry(pose, arc, path)

    goals = goals_of(pose, path, source, contacts, timeline.slips)
    solver = Solver(pose, path, goals, arc)
    solver.solve(Skin(pose.body), list(swing_floors(pose, path, goals, is_stepping, timeline.fidelity)), rounds)
    pose = solver.pose
    held = [
        goal.is_held & (lengths(pose.positions[:, limb.end] - goal.positions)[:, 0] < pose.body.leg / 4)
        for limb, goal in zip(pose.body.limbs, goals, strict=True)
    ]
    return pose, np.column_stack([*held, solver.is_touching]), np.column_stack([goal.grips for goal in goals[2:]])
