"""The last pass: the smoothest change to the pelvis, the back and the limbs that fits the level.

Each demand is an inequality on one frame: a limb reaches its goal, or some skin is in front of a
plane. They are linearised, and solved together for all frames, so the body starts to give way
before it must and comes back afterwards. Two-bone IK then bends the limbs. Further rounds take up
what the linearisation missed, on the frames near that.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ...core.vectors import Floats, Integers
from ...core.work import Work
from ...curves.sampled_fit import Marks
from ..body import FOLDED, HIPS, UP, BodyPose
from ..path import POSING, SLOW, BodyPath
from ..pose_arrays import dot, lengths, normalized
from ..signals import averaged, dilated, joined, nearness, taken
from .adjustment import COMPLIANCES, HEELS, PELVIS, RESPONSES, Adjustment, Gaze
from .centre_of_mass import Arc, centre_of_mass
from .contacts import Goal
from .crossing import crossings
from .faces import Surroundings
from .least_change import Demands, least_change
from .skin import NO_PLANES, Planes, skin_of

SKIN_SOFTNESS, HAND_SOFTNESS, FOOT_SOFTNESS = 5e-4, 2e-3, 1e-2
"""The softness of each kind of demand. A foot lets go first, and skin never does."""
STRAIGHTEST = 0.98
"""In its own length: the longest that a limb is made, unless its source is longer."""
FREE_ARM = 0.2
"""In its own length, by which a free arm folds less than a leg may."""
KNEE_PLAY, KNEE_GIVE = np.radians(2.5), 0.02
"""By how much a knee may bend past its source, and the most metres that are spent on that."""
ENOUGH, LARGEST_STEP = 0.001, 0.2
"""In metres, for the first round. Later ones settle for more, and take smaller steps."""


class Solver:
    def __init__(
        self, pose: BodyPose, path: BodyPath, goals: Sequence[Goal], arc: Arc, gaze: Gaze
    ) -> None:
        """The pose is in the world."""
        self._path, self._arc, self._body = path, arc, pose.body
        self._adjustment = Adjustment(pose, goals, path.rate, gaze)
        ends = np.stack([pose.span(limb) for limb in pose.body.limbs], axis=1)
        spans, reaches = lengths(ends)[..., 0], np.array(pose.body.lengths)
        self._longest = np.maximum(spans, STRAIGHTEST * reaches)
        # On the ground a leg straightens only part of the way past its source, or it would snap.
        self._longest[path.grounded, :2] = (0.6 * self._longest + 0.4 * spans)[path.grounded, :2]
        self._shortest = np.minimum(spans, FOLDED * reaches)
        # An end that got round to the far side of its root would whip the limb round with it.
        is_leg = np.arange(4) < 2
        self._opposites = reaches[:, None] / 2 * np.where(is_leg[:, None], UP, -normalized(ends))
        # A hand that holds something may come as near to its shoulder as a foot to its hip.
        clearances = reaches * (0.5 + FOLDED + FREE_ARM * self._adjustment.freedom * ~is_leg)
        self._clearances = np.minimum(lengths(ends - self._opposites)[..., 0], clearances)
        self._moving = nearness((path.speeds > SLOW / 10) | ~path.grounded, path.rate / 2)[:, None]
        """A body that stands keeps its heels down."""
        self.pose = self._adjustment.pose
        self.is_touching: Marks = np.zeros(pose.positions.shape[:2], bool)
        """For the skin of each joint, on each frame."""

    def solve(self, floors: Planes, sinks: Floats, is_captured: Marks, rounds: int) -> Work[None]:
        path, body, skin = self._path, self._body, skin_of(self._body)
        faces, found = Surroundings(path), NO_PLANES
        is_free = np.ones(self.pose.positions.shape[:2], bool)
        # A hand that has a contact is where it belongs.
        is_free[:, [arm.end for arm in body.arms]] = self._adjustment.freedom[:, 2:] >= 0.05
        is_active = np.ones(len(path), bool)
        reach, torso = 6 * RESPONSES.mean() * path.rate, [HIPS, *body.spine, body.head]
        for number in range(rounds):
            yield POSING
            if number == 1:  # By now the feet are clear of the ground.
                self._keep_knees(KNEE_GIVE * (1 - nearness(is_captured, path.rate / 4)))
            earlier, found = (
                found,
                skin.planes(self.pose, path, faces, is_free & is_active[:, None], sinks),
            )
            self.is_touching[found.frames, found.joints] = True
            # Skin that has just been put out must not be pushed back in by this round's change.
            planes = joined([floors, earlier, found])
            demands = joined(
                [
                    self._of_planes(taken(planes, is_active[planes.frames])),
                    *self._of_limbs(),
                    self._of_crossing(),
                ]
            )
            is_flying = self._arc.is_known & path.is_flying
            # Where the torso is against the level, the centre of mass must leave its arc.
            blocked = nearness(self.is_touching[:, torso].any(axis=1), path.rate / 8)
            flying = (is_flying * (1 - blocked))[:, None]
            strays = (self._arc.positions - centre_of_mass(self.pose)) * flying
            is_wrong = lengths(strays)[:, 0] > 3 * ENOUGH
            enough = ENOUGH * np.minimum(
                1.3**number, np.where(demands.softness == SKIN_SOFTNESS, 3, np.inf)
            )
            is_wrong[demands.frames[demands.needs > enough]] = True
            if is_wrong.any():
                yield POSING
                is_active = dilated(is_wrong, reach, reach) > 0
                self._step(demands, np.flatnonzero(is_active), strays, flying, number)
            elif number:
                return

    def _step(
        self, demands: Demands, active: Integers, strays: Floats, flying: Floats, number: int
    ) -> None:
        """In flight the pelvis moves by `strays`, back to the arc, and is not free to give way."""
        kept, responses = np.isin(demands.frames, active), RESPONSES * self._path.rate
        frames, rows = demands.frames[kept], demands.rows[kept]
        scales = self._adjustment.compliances
        scales[:, PELVIS] *= 1 - flying
        scales[:, HEELS] *= self._moving
        needs = demands.needs[kept] - dot(rows[:, PELVIS], strays[frames])[:, 0]
        scaled = Demands(
            np.searchsorted(active, frames),
            rows * scales[frames],
            np.minimum(needs, LARGEST_STEP),
            demands.softness[kept] * (1 + number),
        )
        step = scales[active] * least_change(scaled, len(active), responses)
        # Demands that fight ask for more than the linearisation is good for.
        sizes, span = np.abs(step / COMPLIANCES).max(axis=1), responses.mean()
        excess = np.maximum(sizes / LARGEST_STEP, 1)[:, None]
        step /= averaged(dilated(excess, span, span), 2 * span)
        step[:, PELVIS] += strays[active]
        self._adjustment.add(active, step)

    def _spans(self, number: int) -> Floats:
        roots = self.pose.positions[:, self._body.limbs[number].upper]
        return np.asarray(self._adjustment.targets[:, number] - roots)

    def _keep_knees(self, gives: Floats) -> None:
        """Near straight, a centimetre bends a knee by 15 degrees, so the hips take that up.

        On level ground a knee is kept to its source's angle, and on a hill to a smooth one. `gives`
        are the most metres for that on each frame. Capture has none, so its hips stay as they were.
        """
        path, is_hill = self._path, self._path.is_hill
        for number, leg in enumerate(self._body.legs):
            length, now = self._body.lengths[number], lengths(self._spans(number))[:, 0]
            source = lengths(self._adjustment.source.span(leg))[:, 0]
            halves, solved = np.arccos(np.minimum(np.array([source, now]) / length, 1))
            bent = length * np.cos(halves + KNEE_PLAY / 2)
            # A leg that is asked for much more than that is meant to bend.
            kept = now + gives * np.exp(-np.square(np.maximum(bent - now, 0) / (4 * KNEE_GIVE)))
            solved = averaged(np.maximum(solved, np.arccos(STRAIGHTEST)), path.rate / 6)
            least, most = (length * np.cos(solved + sign * KNEE_PLAY / 2) for sign in (1, -1))
            level = np.maximum(self._shortest[:, number], np.minimum(bent, kept))
            self._shortest[:, number] = np.where(is_hill, least, level)
            self._longest[is_hill, number] = most[is_hill]

    def _of_limbs(self) -> Iterator[Demands]:
        """For those that are past either end of their range, or that a change might take there."""
        for number in range(4):
            spans, is_leg = self._spans(number), number < 2
            is_bound = (self._adjustment.freedom[:, number] < 1) | is_leg
            # It stays in one sphere, and out of two.
            centres = np.array([0 * spans, 0 * spans, self._opposites[:, number]])
            radii = np.array([self._longest, self._shortest, self._clearances])[..., number]
            signs = np.array([-1, 1, 1])[:, None]
            needs = signs * (radii - lengths(spans - centres)[..., 0])
            cells = spheres, frames = np.nonzero(needs > 1e-9 - self._body.leg / 30 * is_bound)
            normals = normalized((spans - centres)[cells]) * signs[spheres]
            rows = self._adjustment.of_span(number, frames, normals)
            softness = np.full(len(frames), FOOT_SOFTNESS if is_leg else HAND_SOFTNESS)
            yield Demands(frames, rows, needs[cells], softness)

    def _of_crossing(self) -> Demands:
        """Where a strafe brings the legs abreast, each must be on its own side of the other."""
        frames = np.flatnonzero(self._path.faced > 0)
        # The thighs tell, since in Play the pose may trail the path's turn.
        thighs = self._adjustment.source.rotations[frames][
            :, [leg.upper for leg in self._body.legs]
        ]
        sides = normalized(thighs[..., 0].sum(axis=1) * (1 - UP))
        at, joints, levers, needs = crossings(self.pose.copy(frames), sides)
        frames, sides = frames[at], sides[at]
        left, right = (
            self._adjustment.of_points(frames, joints[side], levers[side], sides)[1]
            for side in (0, 1)
        )
        needs -= (1 - self._path.faced[frames]) * self._body.leg
        return Demands(frames, left - right, needs, np.full(len(needs), HAND_SOFTNESS))

    def _of_planes(self, planes: Planes) -> Demands:
        frames, joints, levers, normals, offsets = planes
        points, rows = self._adjustment.of_points(frames, joints, levers, normals)
        needs = offsets - dot(points, normals)[:, 0]
        return Demands(frames, rows, needs, np.full(len(needs), SKIN_SOFTNESS))
