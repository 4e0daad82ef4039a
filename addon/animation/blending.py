"""Join a take to whatever is keyed before it or after it.

The root leaves from where that has it, at its velocity, and the difference dies away. The body is
posed along that path, so it takes steps. What its pose then differs by is faded out too, but a foot
makes up its part only in the air.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.vectors import STILL, Floats, facing
from ..curves.sampled_fit import Marks
from ..simulation.trace import Trace
from .body import HIPS, UP, Body, BodyPose
from .edited_paths import going, shifted
from .path import SLOW
from .pipeline import Poses
from .pose_arrays import blended, dot, from_rotation_vectors, inverted, to_rotation_vectors, yaws
from .signals import faded, joined, runs_of, slopes_of, smoothstep, taken
from .skeleton import ROTATION
from .solve.footfalls import CLEARANCE
from .turning import STEP_TIME

START, END = 0, -1
"""The two ends of a take, as indices of its frames."""


class Neighbour(NamedTuple):
    """What is keyed beside a take: one frame outside it, and then on its own first or last."""

    roots: Floats
    """[2, 4]: the root's position and heading. NaN where the root goes with the take."""
    poses: Floats | None = None
    """[2, bones, 10], if the rig is keyed."""


def root_offset(trace: Trace, end: int, neighbour: Neighbour, rate: float) -> Floats:
    """[2, 4]: from the take's end to its neighbour, and how fast that grows towards the take."""
    state, (outer, inner) = trace.states[end], neighbour.roots
    gap = inner - (*state.position, state.heading)
    gap[3] = (gap[3] + 180) % 360 - 180
    slip = (inner - outer) * rate - np.append(state.velocity, 0) * (1 if end == START else -1)
    return np.nan_to_num([gap, slip])


def with_offsets(trace: Trace, offsets: dict[int, Floats], seconds: float) -> Trace:
    """Those at each end die away over a time. It is no run of the controller."""
    states, commands, count = list(trace.states), list(trace.commands), len(trace.commands)
    since = np.arange(min(round(seconds * trace.tick_rate), count) + 1) / trace.tick_rate
    for end, (gap, slip) in offsets.items():
        moves, sign = faded(since, seconds, gap[None], slip[None]), 1 if end == START else -1
        drifts = sign * np.gradient(moves, since, axis=0) if len(since) > 1 else 0 * moves
        for number, (move, drift) in enumerate(zip(moves, drifts, strict=True)):
            tick = number if end == START else count - number
            states[tick] = state = going(trace, states[tick], 1.0, drift[:3])
            state.position = shifted(state.position, move[:3])
            state.heading += float(move[3])
            # It goes on facing as it did, so the legs must step aside or back.
            if tick < count and commands[tick].face == STILL and state.grounded:
                commands[tick] = commands[tick]._replace(face=facing(state.heading))
    return replace(trace, states=states, commands=commands)


def faded_in(
    body: Body | None, made: Poses, neighbour: Neighbour, frame: int, span: float, rate: float
) -> Poses:
    """Poses that go on from a neighbour's on a frame. Its roots must all be known."""
    assert neighbour.poses is not None
    later = taken(made, slice(frame, None))
    since = np.arange(len(later.held), dtype=float)
    weights = smoothstep(since / span)
    later = later._replace(
        bones=blended(_coasting(neighbour.poses, since, span), later.bones, weights)
    )
    if body:
        shown, own = body.read(neighbour.poses), later.of(body)
        shown.rotate(HIPS, yaws(np.radians(neighbour.roots[:, 3])), np.zeros(3))
        shown.translate(neighbour.roots[:, :3])
        coasting = _coasting(shown.rows(), since, span)
        pose = body.from_rows(blended(coasting, own.rows(), weights))
        # In plan the hips keep up with the take's, or its feet would be out of their reach.
        (before, at), hips = shown.positions[:, HIPS], own.positions[:, HIPS]
        slip = at - before - slopes_of(hips)[0]
        hips = hips + faded(since, span / 2, (at - hips[0])[None], slip[None])
        pose.translate((hips - pose.positions[:, HIPS]) * (1 - UP))
        pose.keep_feet(_stepping(shown, own, later.held, span, rate))
        later = later._replace(positions=pose.positions, rotations=pose.rotations)
    return joined([taken(made, slice(frame)), later])


def reach_of(span: float, rate: float) -> int:
    """The frames within which a foot takes the step that ends a blend."""
    return round(2 * span + STEP_TIME * rate)


def _coasting(rows: Floats, since: Floats, span: float) -> Floats:
    """The second of two poses, going on at a speed that dies away."""
    before, at = rows.copy()
    before[:, ROTATION] *= np.sign(dot(before[:, ROTATION], at[:, ROTATION]))
    return np.asarray(at + faded(since, span, 0 * at[None], (at - before)[None]))


def _stepping(shown: BodyPose, own: BodyPose, held: Marks, span: float, rate: float) -> BodyPose:
    """The take's feet, each of which leaves its neighbour's place in the course of one step."""
    feet, since, start = own.copy(), np.arange(len(own), dtype=float), 0.0
    for leg, is_held in zip(own.body.legs, held.T, strict=False):
        before, at = shown.positions[:, leg.tip]
        gap = math.dist(at[:2], own.positions[0, leg.tip, :2])
        swings = runs_of(~is_held[: reach_of(span, rate)])
        if math.dist(before, at) * rate > SLOW:
            first, length = 0.0, span / 2
        elif swings:
            first = max(swings[0].start - 1.0, 0)
            length = max(swings[0].stop - first, STEP_TIME * rate / 2)
        else:  # It would stand on, so it takes a step of its own, after the other foot's.
            first, length = start, STEP_TIME * rate
            start += length * (gap > CLEARANCE)
        first = min(round(first), len(own) - 1)
        length, its = min(length, max(len(own) - 1 - first, 1)), own.positions[:, leg.tip]
        into = np.maximum(since - first, 0)
        slip = (at - before - slopes_of(its)[0]) * (first == 0)
        toes = its[np.maximum(np.arange(len(own)), first)]
        # It has the take's height well before its place, or it would skim the floor.
        for axis, time in enumerate((length, length, length / 3)):
            toes[:, axis] += faded(into, time, (at - its[first])[[axis]], slip[[axis]])
        toes[:, 2] = np.maximum(toes[:, 2], np.minimum(its[:, 2], at[2]))
        progress = np.minimum(into / length, 1)
        toes[:, 2] += min(gap, 2 * CLEARANCE) * np.sin(np.pi * progress) * (not swings)
        for joint in (leg.end, leg.tip):
            turns = to_rotation_vectors(
                shown.rotations[1, joint] @ inverted(own.rotations[:, joint])
            )
            turns *= 1 - smoothstep(progress)[:, None]
            feet.rotations[:, joint] = from_rotation_vectors(turns) @ own.rotations[:, joint]
        instep = own.body.stance[leg.end] - own.body.stance[leg.tip]
        feet.positions[:, leg.end] = toes + feet.rotations[:, leg.end] @ instep
    return feet


def blended_at(
    end: int, body: Body | None, made: Poses, neighbour: Neighbour, span: float, rate: float
) -> Poses:
    """The way into a neighbour is the way out of it, played backwards."""
    order = slice(None, None, 1 if end == START else -1)
    made = faded_in(body, taken(made, order), neighbour, 0, span, rate)
    return taken(made, order)
