"""Pose a stretch of walking or running.

A change of speed is shared between the rate at which a cycle plays and the length of its stride.
The stride also takes up whatever pinning the phase changes. It is scaled about the hip, so a knee
bends just as it does in its source.

A body that backs up plays its cycle backwards, which has the same contacts with the toes first.
A stride to the side widens the stance by as much as the feet would close.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.vectors import Floats
from ...curves.sampled_fit import Marks
from ..body import BACK, HIPS, LEFT, UP, Body, BodyPose, about
from ..path import SLOW, BodyPath
from ..pose_arrays import (
    blended,
    cross,
    from_rotation_vectors,
    inverted,
    lengths,
    to_rotation_vectors,
    without_flips,
)
from ..signals import averaged, dilated, noise, slopes_of, smoothstep
from ..skeleton import ROTATION
from ..solve.contacts import footprints
from .cycles import leg_angles
from .library import Library
from .mixing import OWN_RANGE, GaitMix
from .phases import DOUBLE_SUPPORT, ONE_FOOT, keeping, pinned
from .segments import Segment, paces
from .shapes import lerp

RATE_SHARE, SLOWEST_RATE = 0.4, 0.75
"""The power of a change of speed that goes to a cycle's rate, and the lowest rate."""
OWN_SPEED = 0.06
"""The share by which a stride and a speed may be off a clip's own, and still be its own."""
LONGEST_STRIDE = 1.3
"""In a cycle's own. Past it, the feet are down for less of the time."""
URGENCY = 0.2
"""In seconds. Acceleration takes the effort of the speed that it would add in this time."""
BRAKE_EFFORT = -0.3
"""Against that of a drive."""
HURRIES, CRAMPED = (0.55, 0.2), 0.25
"""The shares by which the cadence rises: in a brake and in a drive, and in a crouch."""
SIDLING, BACKING = 0.6, 0.2
"""The same in a step to the side, and in one backwards."""
LINGERING = 0.6
"""The most that a contact is slowed, in a drive or a brake."""
SHUFFLE = 0.35
"""The share of its knee lift and arm swing that a step to the side does without."""
WIDEST_SPREAD = 0.3
"""In radians, of each leg."""
SOFTENING = 0.14
"""In seconds, to each side, over which a gait is smoothed on a hill."""
VARIATION, VARIATION_TIME = 0.03, 2.0
"""The share by which the built-in cadence wanders, and the seconds over which it does."""


class Steps(NamedTuple):
    rows: Floats
    down: Marks
    """[frames, 2]."""
    phases: Floats
    fidelity: Floats
    """1 where a rig's own clip plays at its own speed, and its feet are left as it has them."""
    slips: Floats
    """[frames, 2, 3], by which those feet stray during a contact."""
    is_built_in: Marks


class Stepping:
    """For gaits in a row."""

    def __init__(self, library: Library, path: BodyPath, segments: Sequence[Segment]) -> None:
        self._library, self._path, self._segments, rate = library, path, segments, path.rate
        self._frames = frames = slice(segments[0].frames.start, segments[-1].frames.stop)
        speeds = averaged(paces(path)[frames], rate / 8)
        pushes = averaged(lengths(path.accelerations[frames, :2])[:, 0], rate / 4)
        drives = np.minimum(URGENCY * pushes, speeds) * bool(library.body)
        # A brake is taken in low steps, on the heels, and not with a run's kick.
        is_driving = averaged((slopes_of(speeds) > 0) * 1.0, rate / 6)
        self._efforts = speeds + drives * lerp(BRAKE_EFFORT, 1, is_driving)
        self._driving = smoothstep(drives - SLOW / 2)
        self._hurry = self._driving * lerp(*HURRIES, is_driving)
        # A turn on the spot is quick work for the feet, but it is never a run.
        travel = np.minimum(self._efforts, 2 * path.speeds[frames] + drives)
        self._mix = GaitMix(library, segments, travel, rate)
        self._built_in = self._mix.mean(lambda cycle: cycle.is_built_in)
        sideways = np.abs(path.local(path.velocities)[:, 0]) / (path.speeds + SLOW / 10)
        self._sidling = (sideways * path.faced)[frames]

    def steps(
        self, rests: tuple[bool, bool], standing: Floats, start: int, phase: float, kept: Floats
    ) -> Steps:
        """`rests` says whether it stands still before and after. `standing` is the pose that the
        slowest steps tend to. On frame `start` it has a `phase`, or for NaN it sets off there.
        It keeps to any of the `kept` phases that are not NaN."""
        path, body, rates = self._path, self._library.body, self._rates()
        contacts = np.minimum(self._mix.mean(lambda cycle: cycle.depths.max()), ONE_FOOT)
        if np.isnan(phase):
            early = DOUBLE_SUPPORT / 2 if rests[0] else contacts[0]
            phase = (self._segments[0].lead < 0) / 2 - early + rates[start] / path.rate / 2
        phases = np.cumsum(rates) / path.rate
        phases += phase - phases[start]
        if not body:
            phases = keeping(phases, kept, np.zeros(0), path.rate)
            none = np.zeros((len(phases), 2, 3))
            return Steps(
                self._mix.rows_at(phases),
                none[..., 0] > 0,
                phases,
                0 * phases,
                none,
                self._built_in > 0.5,
            )
        phases = pinned(body, path, self._frames, phases, rests, contacts[-1], start, kept)
        return self._posed(
            body, phases, np.maximum(slopes_of(phases) * path.rate, rates / 4), standing
        )

    def _rates(self) -> Floats:
        """In strides a second. A rig that is no humanoid has no stride to scale."""
        path, efforts = self._path, self._efforts
        power, slowest = (RATE_SHARE, SLOWEST_RATE) if self._library.body else (1.0, 0.0)
        rates = self._mix.mean(
            lambda c: c.cadence * np.clip((efforts / c.speed) ** power, slowest, c.top_rate)
        )
        # A crouch that is made from an upright gait has no room for its stride.
        is_cramped = [state.crouched for state in path.states[self._frames]]
        cramping = np.multiply(is_cramped, CRAMPED * (not self._library.crouches))
        aside = SIDLING * self._sidling**2 + BACKING * path.backing[self._frames]
        rates *= 1 + np.max([self._hurry, cramping, aside], axis=0)
        rates *= 1 + VARIATION * self._built_in * noise(path.times[self._frames], 0, VARIATION_TIME)
        return averaged(rates, path.rate / 8)

    def _posed(self, body: Body, steady: Floats, rates: Floats, standing: Floats) -> Steps:
        path, frames, mix, joints = self._path, self._frames, self._mix, self._library.joints
        strides, usual = mix.mean(lambda c: c.speed / c.cadence), mix.mean(lambda c: c.speed)
        scales = path.local(path.velocities)[frames] * (1, 1, 0) / (rates * strides)[:, None]
        is_on_the_spot = path.speeds[frames] < OWN_RANGE[0] / 2 * np.minimum(usual, self._efforts)
        misfits = lengths(scales + BACK)[:, 0] + np.abs(np.log(self._efforts / usual + 1e-9))
        fidelity = (1 - self._built_in) * (1.0 - smoothstep(misfits / OWN_SPEED - 1))
        fidelity *= 1 - np.minimum(np.abs(path.twists[frames]) / 10, 1)
        # A foot rolls from heel to toe only as far as it travels, and less on a hill.
        hills = smoothstep(2 * np.abs(path.grades[frames]))
        rolls = smoothstep(0.2 + lengths(scales) / OWN_RANGE[0] - hills[:, None])
        rolls = averaged(-dilated(-rolls, path.rate / 12, path.rate / 12), path.rate / 8)
        # A foot that drives or brakes keeps its whole sweep, and is down for longer instead.
        lingering = self._driving * np.clip(1 - lengths(scales)[:, 0], 0, LINGERING)
        phases = steady - lingering * np.sin(4 * np.pi * steady) / (4 * np.pi)
        sizes = 0.5 + 0.5 * smoothstep(self._efforts / usual / OWN_RANGE[0])
        sizes *= 1 - SHUFFLE * self._sidling**2
        scales /= (sizes * (1 - lingering))[:, None]
        excess = np.maximum(lengths(scales) / LONGEST_STRIDE, 1)

        def played(sign: int) -> Floats:
            rows = blended(standing[None], mix.rows_at(sign * phases), sizes)
            if hills.any():  # A gait's snap is timed for level ground, and on a stair it is a pop.
                rows[..., ROTATION] = without_flips(rows[..., ROTATION])
                rows = blended(rows, averaged(rows, SOFTENING * path.rate), hills)
            return rows

        rows, depths = played(1), mix.mean(lambda cycle: cycle.depths_at(phases))
        pose, centres = body.from_rows(rows[:, :joints]), mix.mean(lambda c: c.centre) * sizes
        _scale_stride(pose, scales / excess, centres, rolls)
        if (backing := path.backing[frames]).any():
            # Each has its feet going the right way before they are blended, so no swing is lost.
            reverse = body.from_rows((back := played(-1))[:, :joints])
            _scale_stride(reverse, -scales / excess, centres, rolls)
            rows[:, :joints], back[:, :joints] = pose.rows(), reverse.rows()
            rows = blended(rows, back, backing)
            pose = body.from_rows(rows[:, :joints])
            depths = lerp(depths, mix.mean(lambda c: c.depths_at(-phases)), backing[:, None])
        if self._sidling.any():
            _widen(pose, self._sidling, path.rate)
        _stand_on_feet(pose, depths, 1.0 - fidelity, path.rate)
        _vary(pose, path.times[frames], self._built_in * sizes)
        rows[:, :joints] = pose.rows()
        down = self._down(phases, depths - ONE_FOOT * (1 - 1 / excess), is_on_the_spot)
        slips = mix.mean(lambda cycle: cycle.slips_at(phases)) * fidelity[:, None, None]
        return Steps(rows, down, steady, fidelity, slips, self._built_in > 0.5)

    def _down(self, phases: Floats, depths: Floats, is_on_the_spot: Marks) -> Marks:
        down: Marks = depths > 0
        # A drive has no flight to speak of, and steps on the spot have none at all.
        grounding = np.where(is_on_the_spot, 0.3, 0.2 * self._driving)
        down |= np.abs((phases[:, None] + (0.5, 0)) % 1 - 0.5) < grounding[:, None]
        # The foot that it comes in on, and the one that it goes out on, stay where they are.
        first, last = np.ceil(2 * phases[0]), np.floor(2 * phases[-1])
        down[:, int(first) % 2] |= (2 * phases <= first) & (self._frames.start > 0)
        down[:, int(last) % 2] |= (2 * phases >= last) & (self._frames.stop < len(self._path))
        return down


def _scale_stride(pose: BodyPose, scales: Floats, centres: Floats, rolls: Floats) -> None:
    """`scales` are the direction of travel, at the length of the stride against the source's."""
    before, swings = pose.rotations.copy(), leg_angles(pose) - centres[:, None]
    for leg, swing in zip(pose.body.legs, swings.T, strict=True):
        pose.rotate(leg.upper, from_rotation_vectors(swing[:, None] * cross(scales + BACK, UP)))
        for joint in dict.fromkeys((leg.end, leg.tip)):
            pose.orient(joint, from_rotation_vectors(to_rotation_vectors(before[:, joint]) * rolls))


def _widen(pose: BodyPose, weights: Floats, rate: float) -> None:
    """Spread the legs, so that the feet come no nearer together than they stand."""
    body, (left, right) = pose.body, (leg.end for leg in pose.body.legs)
    apart = (pose.positions[:, left] - pose.positions[:, right])[:, 0]
    closing = np.maximum(body.stance[left, 0] - body.stance[right, 0] - apart, 0) * weights
    spreads = averaged(dilated(closing, rate / 2, rate / 2) * weights, rate / 4) / 2 / body.leg
    for leg in body.legs:
        turns = from_rotation_vectors(
            np.outer(np.minimum(spreads, WIDEST_SPREAD), -BACK * leg.side)
        )
        pose.rotate(leg.upper, turns)
        pose.rotate(leg.end, inverted(turns))


def _stand_on_feet(pose: BodyPose, depths: Floats, weights: Floats, rate: float) -> None:
    """Raise or lower the hips, so that the legs need not change to have their feet on the floor."""
    heights = np.column_stack([footprints(pose, side)[:, 2] for side in (0, 1)])
    bearing = smoothstep(4 * depths / ONE_FOOT + 0.5)
    sums = np.column_stack([(heights * bearing).sum(axis=1), bearing.sum(axis=1)])
    sums = averaged(sums, rate / 6) + averaged(sums, rate / 2) / 4
    pose.translate(-np.outer(weights * sums[:, 0] / (sums[:, 1] + 1e-6), UP))


def _vary(pose: BodyPose, times: Floats, weights: Floats) -> None:
    """No two of a person's strides are the same."""
    body = pose.body
    sways = [(body.waist, UP, 1.5), (body.waist, LEFT, 0.8), (body.head, UP, 3.0)]
    sways += [(joint, LEFT, 3.0) for arm in body.arms for joint in (arm.upper, arm.lower)]
    for seed, (joint, axis, degrees) in enumerate(sways if weights.any() else (), 1):
        if joint != HIPS:
            pose.rotate(joint, about(axis, degrees * weights * noise(times, seed, VARIATION_TIME)))
