"""The planes that keep a foot off the ground between its contacts, or it would seem to skate."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...core.vectors import Floats
from ...curves.sampled_fit import Marks
from ..body import UP, Body, BodyPose
from ..humanoid_map import Limb
from ..path import BodyPath
from ..pose_arrays import dot, lengths, normalized, rotated, transformed
from ..signals import dilated, runs_of, taken
from .contacts import LIMBS, REACHING, Goal, LimbContact
from .footfalls import CLEARANCE, ground_under
from .skin import SINK, SLACK, Planes


def swing_floors(
    pose: BodyPose, path: BodyPath, goals: Sequence[Goal], is_stepping: Marks, fidelity: Floats
) -> Iterator[Planes]:
    """The ground that each foot must pass over between its contacts, and where it must stop."""
    body = pose.body
    is_level = dilated(np.abs(path.velocities[:, 2]), path.rate / 3, path.rate / 3) < 1e-3
    for leg, sole, goal in zip(body.legs, body.soles, goals, strict=False):
        balls = _balls(body, leg, goal)
        # A foot that has reached past its spot would come back to it along the ground.
        at = np.flatnonzero(goal.is_held[1:] & ~goal.is_held[:-1] & is_stepping[:-1])
        back = -normalized(path.velocities[at] * (1 - UP))
        furthest = dot(back, balls[at + 1])[:, 0] - CLEARANCE - fidelity[at] * body.leg
        yield Planes(at, np.full(len(at), leg.tip), 0 * back, back, furthest)
        is_swinging = is_stepping & ~goal.is_held
        toes = leg.tip, balls, goal.tip_rotations
        foot = leg.end, goal.positions, goal.rotations
        tip, ball = (each[None] - body.stance[leg.tip] for each in (sole.tip, sole.ball))
        heel = sole.heel - body.stance[leg.end]
        parts: list[tuple[tuple[int, Floats, Floats], Floats, Floats | float]]
        parts = [(toes, tip, 1.0), (toes, ball, 1.0), (foot, heel[None], 0.0)]
        if path.faced.any():
            # A gait's skin may skim the ground, but only on the way that it was made for.
            parts[2] = foot, np.vstack([heel, body.skins[leg.end]]), path.faced
            parts.append((toes, np.vstack([tip, body.skins[leg.tip]]), path.faced))
        for (joint, origins, rotations), patch, clearances in parts:
            levers = patch[(rotations[:, 2] @ patch.T).argmin(axis=1)]
            points, floors = origins + rotated(rotations, levers), path.positions[:, 2].copy()
            for frame in np.flatnonzero(is_swinging & ~is_level).tolist():
                level = path.stage.at(path.times[frame])
                hit = level and ground_under(
                    level, np.array([*points[frame, :2], floors[frame]]), body
                )
                floors[frame] = hit.point[2] if hit else floors[frame] - body.leg
            for run in runs_of(is_swinging):
                ends = points[[max(run.start - 1, 0), min(run.stop, len(path) - 1)], :2]
                gone = lengths(points[run, None, :2] - ends).min(axis=1)[:, 0]
                lifts = np.minimum(2 * gone, CLEARANCE)
                floors[run] += lifts * (clearances * (1 - fidelity))[run]
            floors -= (SLACK + SINK) * fidelity
            at = np.flatnonzero(is_swinging & (points[:, 2] < floors + body.leg / 8))
            yield Planes(
                at, np.full(len(at), joint), levers[at], np.tile(UP, (len(at), 1)), floors[at]
            )


def approach_floors(
    body: Body, path: BodyPath, goals: Sequence[Goal], given: Sequence[LimbContact]
) -> Iterator[Planes]:
    """A foot comes down onto a floor that a move has `given` it, however slowly the move goes."""
    for contact in given:
        side, held = LIMBS.index(contact.limb), path.between(contact.start, contact.end)
        if side >= 2 or held.start == held.stop or not _is_on_a_floor(body, path, contact):
            continue
        leg, goal = body.legs[side], goals[side]
        frames = np.arange(max(held.start - round(REACHING * path.rate), 0), held.start + 1)
        moves = path.stage.carrying(
            contact.mover, contact.position, contact.anchor_time, path.times[frames]
        )
        anchors = transformed(moves, np.array(contact.position))
        normals, balls = moves[:, :3, :3] @ contact.normal, _balls(body, leg, goal)[frames]
        for in_stance in (body.soles[side].ball, body.soles[side].tip):
            levers = np.tile(in_stance - body.stance[leg.tip], (len(frames), 1))
            points = balls + rotated(goal.tip_rotations[frames], levers) - anchors
            lifts = np.minimum(2 * lengths((points - points[-1])[:, :2])[:, 0], CLEARANCE)
            # One that is still well under the floor is outside its edge.
            is_near = ~goal.is_held[frames] & (dot(points, normals)[:, 0] > -CLEARANCE)
            floors, joints = dot(anchors, normals)[:, 0] + lifts, np.full(len(frames), leg.tip)
            yield taken(Planes(frames, joints, levers, normals, floors), is_near)


def _is_on_a_floor(body: Body, path: BodyPath, contact: LimbContact) -> bool:
    """It goes on under the toes, as a rung or a wall does not."""
    level = path.stage.at(contact.anchor_time)
    ahead = np.add(contact.position, np.multiply(contact.direction, body.leg / 6))
    hit = level and contact.normal[2] > 0.5 and ground_under(level, ahead, body)
    return abs(hit.point[2] - ahead[2]) < 2 * CLEARANCE if hit else False


def _balls(body: Body, leg: Limb, goal: Goal) -> Floats:
    instep = body.stance[leg.tip] - body.stance[leg.end]
    return np.asarray(goal.positions + goal.rotations @ instep)
