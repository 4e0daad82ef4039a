"""Pose a whole take, in passes over all of its frames. The bake and Play both use this.

It pauses between passes, so that Play can spread the work over several redraws.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..collision.world import World
from ..core.vectors import Floats
from ..core.work import Work
from ..curves.sampled_fit import Marks
from ..replay.sampler import Sampler
from .body import HIPS, BodyPose
from .path import POSING, BodyPath, Stage
from .pose_arrays import inverted, lengths, yaws
from .signals import averaged, joined
from .solve.centre_of_mass import arc_of, carry
from .solve.contacts import Goal, LimbContact, goals_of
from .solve.footfalls import footfalls, swing_floors
from .solve.skin import SINK
from .solve.solver import Solver
from .sources import posture
from .sources.history import History
from .sources.library import Library
from .sources.timeline import Placement, Timeline

ROUNDS = 10
"""Of the solver, at most."""


class Frames(NamedTuple):
    """Those to be posed."""

    times: Floats
    rate: float
    root_positions: Floats
    root_headings: Floats
    """Of the object that carries the rig."""


class Poses(NamedTuple):
    poses: Floats
    """[frames, bones, 10], under the root."""
    held: Marks
    """On each frame, which of the feet and the hands are on something; then whether any skin is."""
    stretches: Floats
    """On each frame, how far each limb reaches, in its own length."""
    phases: Floats
    leads: Floats
    contacts: list[LimbContact]


def pose_take(
    library: Library,
    sampler: Sampler,
    frames: Frames,
    world: World | None,
    placements: Sequence[Placement] = (),
    history: History | None = None,
    rounds: int = ROUNDS,
) -> Work[Poses]:
    """A respawn is a cut, so each life is posed alone."""
    trace, stage = sampler.trace, Stage(world, sampler.trace)
    parts, contacts = [], list[LimbContact]()
    lives = [trace.states[tick].respawns for tick in sampler.ticks_at(frames.times)]
    for life in np.split(np.arange(len(lives)), np.flatnonzero(np.diff(lives)) + 1):
        path = BodyPath(sampler, frames.times[life], frames.rate, stage)
        yield POSING
        timeline = Timeline(library, path, history)
        yield from timeline.fill(placements)
        poses, held = library.rig_poses(timeline.rows), np.zeros((len(life), 5), bool)
        stretches = np.zeros((len(life), 4))
        if body := library.body:
            source = body.from_rows(timeline.rows[:, : library.joints])
            pose, goals, held[:, 4] = yield from _fitted(source, path, timeline, history, rounds)
            held[:, :4] = np.column_stack([goal.is_held for goal in goals])
            stretches = np.hstack([lengths(pose.span(limb)) for limb in body.limbs]) / body.lengths
            pose.translate(-frames.root_positions[life])
            pose.rotate(HIPS, inverted(yaws(np.radians(frames.root_headings[life]))), np.zeros(3))
            grips = np.column_stack([goal.grips for goal in goals[2:]])
            paces = averaged(path.speeds * path.grounded, frames.rate / 3)
            library.hands.pose(poses, paces, held[:, 2:4], grips, frames.rate)
            yield POSING
            poses = body.write(pose, poses)
        parts.append((poses, held, stretches, timeline.phases, timeline.leads))
        contacts += timeline.contacts
    return Poses._make([*map(np.concatenate, zip(*parts, strict=True)), contacts])


def _fitted(
    source: BodyPose, path: BodyPath, timeline: Timeline, history: History | None, rounds: int
) -> Work[tuple[BodyPose, list[Goal], Marks]]:
    """The source, which is in the body's own space, as it must be in the world.

    Also gives the limbs' goals, and the frames on which skin touches the level.
    """
    posture.lean(source, path, timeline)
    posture.sway_in_flight(source, path, timeline)
    posture.duck(source, path, timeline)
    pose = source.copy()
    pose.rotate(HIPS, path.rotations, np.zeros(3))
    pose.translate(path.positions)
    yield POSING

    contacts, is_supported = timeline.contacts, timeline.is_finishing.copy()
    steps = footfalls(pose, path, timeline.down, timeline.is_resting, timeline.slips, contacts)
    contacts += list(steps)
    for contact in contacts:
        is_supported[path.between(contact.start, contact.end)] = True
    arc = arc_of(pose, path, is_supported, timeline.is_placed)
    carry(pose, arc, path)
    if history:
        pose, contacts[:] = history.continued(pose, path, contacts)
    yield POSING

    goals = goals_of(pose, path, source, contacts, timeline.slips)
    is_stepping = np.isfinite(timeline.phases) & ~timeline.is_placed
    floors = joined(swing_floors(pose, path, goals, is_stepping, timeline.fidelity))
    yield POSING

    solver = Solver(pose, path, goals, arc)
    yield from solver.solve(floors, SINK * timeline.fidelity, rounds)
    return solver.pose, goals, solver.is_touching
