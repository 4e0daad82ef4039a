"""Pose a whole take, in passes over all of its frames. The bake and Play both use this.

It pauses between passes, so that Play can spread the work over several redraws.
"""

from typing import NamedTuple

import numpy as np

from ..collision.world import World
from ..core.vectors import Floats
from ..core.work import Work
from ..curves.sampled_fit import Marks
from ..replay.sampler import Sampler
from .body import HIPS, Body, BodyPose
from .matching.choices import Choices
from .path import POSING, BodyPath, Stage
from .pose_arrays import yaws
from .signals import averaged, joined, nearness
from .solve.centre_of_mass import arc_of, carry
from .solve.contacts import Goal, LimbContact, goals_of
from .solve.floors import approach_floors, swing_floors
from .solve.footfalls import footfalls
from .solve.skin import SINK
from .solve.solver import Solver
from .sources import posture
from .sources.directions import Directions
from .sources.history import History, LimbPlan
from .sources.library import Library
from .sources.looking import Looking
from .sources.timeline import FrameSource, Timeline

ROUNDS = 10
"""Of the solver, at most."""


class Poses(NamedTuple):
    bones: Floats
    """[frames, bones, 10]: the rig's poses, before the body is written to them."""
    positions: Floats
    rotations: Floats
    """Of the body's joints, in the world. A rig that is no humanoid has none."""
    held: Marks
    """On each frame, which of the feet and the hands are on something; then whether any skin is."""
    phases: Floats
    leads: Floats

    def of(self, body: Body) -> BodyPose:
        return BodyPose(body, self.positions, self.rotations)

    def under(self, body: Body | None, roots: Floats) -> Floats:
        """The rig's poses. `roots` are the position and the heading of what carries it."""
        if not body:
            return self.bones
        pose = self.of(body).copy()
        pose.translate(-roots[:, :3])
        pose.rotate(HIPS, yaws(-np.radians(roots[:, 3])), np.zeros(3))
        return body.write(pose, self.bones)


class Posed(NamedTuple):
    poses: Poses
    limbs: LimbPlan
    choices: Choices | None
    sources: list[FrameSource]
    """Of each frame."""


def pose_take(
    library: Library,
    sampler: Sampler,
    times: Floats,
    rate: float,
    world: World | None,
    directions: Directions,
    history: History | None = None,
    rounds: int = ROUNDS,
) -> Work[Posed]:
    """A respawn is a cut, so each life is posed alone."""
    trace, stage = sampler.trace, Stage(world, sampler.trace)
    parts, contacts = list[Poses](), list[LimbContact]()
    choices, sources = list[Choices](), list[FrameSource]()
    lives = [trace.states[tick].respawns for tick in sampler.ticks_at(times)]
    shown = history.footwork if history else None
    for life in np.split(times, np.flatnonzero(np.diff(lives)) + 1):
        path = BodyPath(sampler, life, rate, stage, bool(library.capture), library.body, shown)
        yield POSING
        timeline = Timeline(library, path, history)
        yield from timeline.fill(directions)
        bones, held = library.rig_poses(timeline.rows), np.zeros((len(life), 5), bool)
        positions = rotations = np.empty((len(life), 0))
        if body := library.body:
            source = body.from_rows(timeline.rows[:, : library.joints])
            looking = Looking(body, path, directions.looks)
            pose, goals, is_touching = yield from _fitted(
                source, path, timeline, looking, history, rounds
            )
            looking.turn_eyes(pose, bones)
            positions, rotations = pose.positions, pose.rotations
            held = np.column_stack([*(goal.is_held for goal in goals), is_touching.any(axis=1)])
            is_open = held[:, 2:4] | is_touching[:, [arm.end for arm in body.arms]]
            grips = np.column_stack([goal.grips for goal in goals[2:]])
            paces = averaged(path.speeds * path.grounded, rate / 3)
            library.hands.pose(bones, paces, is_open, grips, rate)
        parts.append(Poses(bones, positions, rotations, held, timeline.phases, timeline.leads))
        contacts += timeline.contacts
        sources += timeline.sources
        choices += [timeline.choices] if timeline.choices else []
    limbs = LimbPlan(contacts, path.footwork)
    return Posed(joined(parts), limbs, joined(choices) if choices else None, sources)


def _fitted(
    source: BodyPose,
    path: BodyPath,
    timeline: Timeline,
    looking: Looking,
    history: History | None,
    rounds: int,
) -> Work[tuple[BodyPose, list[Goal], Marks]]:
    """The source, which is in the body's own space, as it must be in the world.

    Also gives the limbs' goals, and which joints' skin touches the level.
    """
    posture.stylize(source, path, timeline)
    posture.lean(source, path, timeline)
    posture.sway_in_flight(source, path, timeline)
    posture.duck(source, path, timeline)
    posture.face(source, path, timeline)
    pose, is_own = source.copy(), timeline.is_placed | timeline.is_captured | timeline.is_finishing
    weights = 1 - nearness(is_own, path.rate / 4)[:, None]
    splays = path.splays * weights
    lifts = path.footwork.lifts * timeline.is_resting[:, None]
    posture.step_round(pose, path, splays, lifts)
    pose.rotate(HIPS, path.rotations, np.zeros(3))
    pose.translate(path.positions)
    yield POSING

    contacts, is_supported = timeline.contacts, timeline.is_finishing.copy()
    shown = (
        [c for c in history.contacts if c.start <= history.times[-1] <= c.end] if history else []
    )
    steps = footfalls(
        pose,
        path,
        timeline.down,
        timeline.is_resting,
        timeline.slips,
        splays,
        timeline.kept.spots,
        contacts,
        shown,
    )
    given = contacts.copy()
    contacts += list(steps)
    for contact in contacts:
        is_supported[path.between(contact.start, contact.end)] = True
    arc = arc_of(pose, path, is_supported, timeline.is_placed, timeline.is_captured)
    carry(pose, arc, path)
    looking.turn_head(pose, contacts)
    if history:
        pose, contacts[:] = history.continued(pose, path, contacts)
    yield POSING

    for leg, twists in zip(pose.body.legs, timeline.twists.T, strict=True):
        if twists.any():  # A contact is laid as the body faces in the middle of it.
            source.rotate(leg.end, yaws(twists))
    goals = goals_of(pose, path, source, contacts, timeline.slips)
    is_stepping = (timeline.is_stepping | timeline.is_resting) & ~timeline.is_placed
    swings = swing_floors(pose, path, goals, is_stepping, timeline.fidelity)
    floors = joined([*swings, *approach_floors(pose.body, path, goals, given)])
    yield POSING

    solver = Solver(pose, path, goals, arc, looking.steady_head)
    yield from solver.solve(floors, SINK * timeline.fidelity, timeline.is_captured, rounds)
    return solver.pose, goals, solver.is_touching
