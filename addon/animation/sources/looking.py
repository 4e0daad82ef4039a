"""Turn the head and the eyes to what they are told to look at.

A gaze is a yaw and a pitch in the world, in degrees, to the left and down. Each look gives one,
which is kept within reach of the chest and to a speed that a head has. The looks are layered over
the source's own gaze in their order. The spine takes a share of the turn, and the neck and the head
take exactly the rest, so the head stays on its target as the body bobs and sways under it.
The solver may then bend the back, and has the head aimed again whenever it does.
"""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from ...core.vectors import BEHIND, Floats, Integers
from ..body import BACK, HIPS, LEFT, UP, Body, BodyPose, about
from ..humanoid_map import lineage
from ..path import BodyPath
from ..pose_arrays import (
    PoseArray,
    blended,
    from_rotation_vectors,
    inverted,
    lengths,
    rotated,
    rotations_of,
    to_rotation_vectors,
    transformed,
)
from ..signals import (
    averaged,
    dilated,
    latched,
    nearness,
    rate_limited,
    smoothstep,
    soft_clipped,
    wrapped,
)
from ..skeleton import ROTATION, Eye, rest_rows
from ..solve.contacts import LIMBS, REACHING, LimbContact
from .directions import Look

NECK_RANGE = np.array([(-70.0, -45.0), (70.0, 55.0)])
"""The least and the greatest gaze of the head against the chest."""
EYE_RANGE = np.array([(-35.0, -25.0), (35.0, 30.0)])
"""The same for an eye against the head."""
SPINE_RANGE = np.array([(-45.0, -30.0), (45.0, 20.0)])
"""The same for what a look adds to the spine."""
SPINE_SHARES = np.array([0.35, 0.2])
"""Of a yaw and of a pitch that the neck could make alone."""
KNEE = 4.0
"""In degrees, before a limit, from where a joint slows down."""
QUICKEST_TURN, TURN_SPEED = 0.25, 300.0
"""A turn to a target takes so many seconds, and more for its size at so many degrees a second."""
FASTEST = 400.0
"""In degrees a second. A target that goes by faster is not kept up with."""
LINGERING = 0.8
"""In seconds. With less than this between two looks, the head does not turn back."""
EYE_TIME = 0.35
"""The share of a turn's time in which the eyes make it."""
EYE_HEIGHT = 0.12
"""In leg lengths over the head's joint, where there are no eyes to tell."""
OVER_THE_SHOULDER = 140.0
"""In degrees. A target that is further round than this is looked at over the same shoulder."""


class Looking:
    def __init__(self, body: Body, path: BodyPath, looks: Sequence[Look]) -> None:
        self._body, self._path = body, path
        first, last = path.times[0] - 2 * LINGERING, path.times[-1] + 2 * LINGERING
        self._looks = [each for each in _joined(looks) if each.end > first and each.start < last]
        self._targets = [each.target(path.times) for each in self._looks]
        self._bearings = [_bearings(path, each) for each in self._looks]
        self._chest = (HIPS, *body.spine)[-1]
        self._turns = np.zeros((len(path), 2))
        """By how much the head's gaze has been changed."""
        self._aims, self._ranges, self._weights = np.empty((3, 0))
        """The head's rotations in the world, the neck's range, and how firmly it keeps to them."""
        self._head = np.array(body.skeleton.rest[body.bones[body.head]], float)
        self._eyes = [transformed(self._head, eye.centre) for eye in body.skeleton.eyes]
        """Their centres in the stance."""

    def turn_head(self, pose: BodyPose, contacts: Sequence[LimbContact]) -> None:
        """The pose is in the world. Its spine stays as it is while a hand holds something."""
        if not self._looks:
            return
        body, path, is_holding = self._body, self._path, np.zeros(len(pose), bool)
        for contact in contacts:
            is_holding[path.between(contact.start, contact.end)] |= contact.limb in LIMBS[2:]
        freedom = 1 - nearness(is_holding, 2 * REACHING * path.rate)
        spine = SPINE_RANGE[:, None] * freedom[:, None] * bool(body.spine)
        own, turned = self._gaze_of(pose), pose
        centre = np.mean(self._eyes or [body.stance[body.head] + UP * EYE_HEIGHT * body.size], 0)
        # The turn carries the eyes, which then see a near target from somewhere else.
        for _ in range(3):
            origins = turned.point(body.head, centre)
            gaze, self._weights = self._layered(pose, origins, own, SPINE_RANGE[:, None], 1.0)
            turned = self._turned(pose, own, gaze, spine)
        self._turns = wrapped(self._gaze_of(turned) - own)
        pose.positions, pose.rotations = turned.positions, turned.rotations

    def turn_eyes(self, pose: BodyPose, bones: Floats) -> None:
        """In the rig's poses, for the head of a pose that is solved."""
        body = self._body
        for eye, centre in zip(body.skeleton.eyes if self._looks else (), self._eyes, strict=False):
            ahead = self._gaze_of(pose)
            spare = (SPINE_RANGE + EYE_RANGE)[:, None]
            origins = pose.point(body.head, centre)
            gaze, weights = self._layered(pose, origins, ahead - self._turns, spare, EYE_TIME)
            # More than a quarter turn is out of range anyway, and might come round the other side.
            turns = _rotations(ahead + np.clip(gaze - ahead, -90, 90))
            own = _angles(inverted(pose.rotations[:, body.head]) @ turns)
            aimed = self._aimed(
                eye, bones, _rotations(soft_clipped(own, EYE_RANGE[0], EYE_RANGE[1], KNEE))
            )
            rows = bones[:, [eye.control]]
            bones[:, [eye.control]] = blended(rows, aimed[:, None], weights)

    def _aimed(self, eye: Eye, bones: Floats, rotations: Floats) -> Floats:
        """The rows of an eye's control, for rotations in the axes of the stance."""
        rig = PoseArray(self._body.skeleton, bones)
        rig.poses[:, eye.control, ROTATION] = rest_rows(1)[0, ROTATION]
        heads: Floats = rig.matrix(eye.anchor) @ np.linalg.inv(eye.mount)
        axes = rotations_of(heads) @ inverted(rotations_of(self._head))
        if eye.is_tracking:
            levers = rig.at(eye.control) - transformed(heads, eye.centre)
            rig.shift(eye.control, rotated(axes @ rotations, -BACK) * lengths(levers) - levers)
        else:
            rig.turn(eye.control, axes @ rotations @ inverted(axes))
        return rig.poses[:, eye.control]

    def _chest_of(self, pose: BodyPose) -> Floats:
        """Its gaze, with no jumps. The yaw is that of the shoulders, as a chest may face down."""
        left, _, up = np.moveaxis(pose.rotations[:, self._chest], 2, 0)
        yaws = np.unwrap(np.arctan2(left[:, 1], left[:, 0]))
        pitches = np.arctan2(up[:, 0] * np.sin(yaws) - up[:, 1] * np.cos(yaws), up[:, 2])
        return np.asarray(np.degrees(np.column_stack([yaws, pitches])))

    def _gaze_of(self, pose: BodyPose) -> Floats:
        chest = self._chest_of(pose)
        return chest + wrapped(_angles(pose.rotations[:, self._body.head]) - chest)

    def _layered(
        self, pose: BodyPose, origins: Floats, own: Floats, spare: Floats, time: float
    ) -> tuple[Floats, Floats]:
        """The gaze, and a weight that is 1 wherever the head is turned at all.

        `spare` is its range beyond the neck's, and `time` its share of the time that a turn takes.
        """
        times, rate, chest = self._path.times, self._path.rate, self._chest_of(pose)
        low, high = _neck_range(averaged(own - chest, rate / 3)) + averaged(chest, rate / 3) + spare
        gaze, weights = own.copy(), np.zeros(len(times))
        for look, targets, bearings in zip(self._looks, self._targets, self._bearings, strict=True):
            wanted, expected = _towards(targets - origins), chest[:, 0] + bearings
            wanted[:, 0] = expected + wrapped(wanted[:, 0] - expected)
            wanted = rate_limited(soft_clipped(wanted, low, high, KNEE), FASTEST / rate, 0.6 * rate)
            sizes = np.interp((look.start, look.end), times, lengths(wanted - gaze)[:, 0])
            before, after = QUICKEST_TURN + sizes / TURN_SPEED
            starting, ending = (times - look.start) / before + 1, (times - look.end) / after
            gaze += (wanted - gaze) * (smoothstep(starting / time) * smoothstep(1 - ending / time))[
                :, None
            ]
            weights += smoothstep(starting / time) * smoothstep((1 - ending) / time)
        return np.clip(gaze, np.minimum(low, own), np.maximum(high, own)), np.minimum(weights, 1)

    def _turned(self, source: BodyPose, own: Floats, gaze: Floats, spine: Floats) -> BodyPose:
        """`spine` is the range that the spine has on each frame."""
        span, head = self._path.rate / 8, source.rotations[:, self._body.head]
        aimed = _rotations(gaze) @ inverted(_rotations(own)) @ head
        low, high = _neck_range(_angles(inverted(source.rotations[:, self._chest]) @ head))
        bends = np.clip(averaged(gaze - own, span) * SPINE_SHARES, *spine)
        # The spine also takes what the neck cannot, and starts to before it must.
        angles = _angles(inverted(self._bent(source, bends).rotations[:, self._chest]) @ aimed)
        over, under = (dilated(each.clip(0), span, span) for each in (angles - high, low - angles))
        pose = self._bent(source, averaged(np.clip(bends + over - under, *spine), span))
        self._aims, self._ranges = aimed, np.array([low, high])
        self._aim_head(pose, aimed, self._ranges)
        return pose

    def steady_head(self, pose: BodyPose, frames: Integers) -> None:
        """For the pose of some frames, whose back the solver has bent since `turn_head`."""
        if self._looks:
            head = pose.rotations[:, self._body.head]
            turns = to_rotation_vectors(self._aims[frames] @ inverted(head))
            aimed = from_rotation_vectors(turns * self._weights[frames, None]) @ head
            self._aim_head(pose, aimed, self._ranges[:, frames])

    def _aim_head(self, pose: BodyPose, aimed: Floats, ranges: Floats) -> None:
        """As near to some rotations as the neck's range lets it."""
        body, chest = self._body, pose.rotations[:, self._chest]
        angles = _angles(wanted := inverted(chest) @ aimed)
        limited = _rotations(soft_clipped(angles, ranges[0], ranges[1], KNEE))
        wanted = chest @ limited @ inverted(_rotations(angles)) @ wanted
        neck = [joint for joint in lineage(body.parents, body.head) if joint > self._chest]
        rest = to_rotation_vectors(wanted @ inverted(pose.rotations[:, body.head]))
        for joint in neck:
            pose.rotate(joint, from_rotation_vectors(rest / len(neck)))

    def _bent(self, source: BodyPose, bends: Floats) -> BodyPose:
        pose = source.copy()
        for joint in self._body.spine:
            axes = pose.rotations[:, joint]
            pose.rotate(joint, axes @ _rotations(bends / len(self._body.spine)) @ inverted(axes))
        return pose


def _neck_range(own: Floats) -> Floats:
    """[2, frames, 2]. A source whose `own` gaze is past it, as in a deep bow, is left so."""
    return np.array([np.minimum(NECK_RANGE[0], own - KNEE), np.maximum(NECK_RANGE[1], own + KNEE)])


def _joined(looks: Sequence[Look]) -> list[Look]:
    """Where two are near in time, the one underneath lasts until the other covers it."""
    joined = list(looks)
    for under, over in itertools.combinations(range(len(looks)), 2):
        look, other = joined[under], looks[over]
        if 0 < other.start - look.end < LINGERING:
            joined[under] = look._replace(end=other.start)
        elif 0 < look.start - other.end < LINGERING:
            joined[under] = look._replace(start=other.end)
    return joined


def _bearings(path: BodyPath, look: Look) -> Floats:
    """Degrees to the capsule's left. They go past 180 until the head has to change shoulders.

    They are read from the trace, from the look's start, so that any window of a take agrees.
    """
    trace, rate = path.trace, path.rate
    stop = max(min(look.end, path.times[-1]), look.start)
    times = look.start + np.arange(math.ceil((stop - look.start) * rate) + 1) / rate
    ticks = np.clip(np.rint(times * trace.tick_rate), 0, len(trace.states) - 1).astype(int)
    states = [trace.states[tick] for tick in ticks.tolist()]
    yaws = _towards(look.target(times) - [state.position for state in states])[:, 0]
    bearings = wrapped(yaws - [state.heading for state in states])
    is_left = latched((bearings > 0) | (bearings < -BEHIND), np.abs(bearings) < OVER_THE_SHOULDER)
    bearings = np.where(is_left, bearings % 360, -(-bearings % 360))
    return np.asarray(bearings[np.minimum(np.searchsorted(times, path.times), len(times) - 1)])


def _towards(directions: Floats) -> Floats:
    x, y, z = directions.T
    return np.asarray(np.degrees([np.arctan2(x, -y), np.arctan2(-z, np.hypot(x, y))]).T)


def _angles(rotations: Floats) -> Floats:
    return _towards(rotations @ -BACK)


def _rotations(gazes: Floats) -> Floats:
    return np.asarray(about(UP, gazes[:, 0]) @ about(LEFT, gazes[:, 1]))
