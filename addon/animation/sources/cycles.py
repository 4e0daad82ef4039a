"""Gaits as cycles: a rig's own loops, and the built-in walk, run and sprint made for its body.

A phase counts strides. At each whole one the left foot is in the middle of its contact.
"""

import math
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...core.vectors import Floats
from ...curves.sampled_fit import Marks
from ..body import BACK, HIPS, LEFT, UP, Body, BodyPose, about
from ..pose_arrays import dot, normalized, sampled
from ..solve.contacts import footprints
from ..solve.skin import SINK, SLACK
from .clips import Clip

BUILT_IN = tomllib.loads(Path(__file__).with_suffix(".toml").with_stem("gaits").read_text("utf-8"))
SAMPLES = 60
LIFTED = 0.014
"""In leg lengths. A built-in foot that is this far up has left the ground."""
KNEE_SPEED = 31.0 * 24
"""In degrees a second. A cycle is not played so fast that a knee turns faster, and so strobes."""


@dataclass
class Cycle:
    rows: Floats
    """Evenly spaced poses, with both ends."""
    depths: Floats
    """[samples, 2]: for how many strides each foot has been down or will be. Negative if up."""
    seconds: float
    speed: float
    strides: int
    start: float
    """The phase of the first pose."""
    slips: Floats
    """[samples, 2, 3]: how far each footprint is from where it would be if it stayed still."""
    centre: float = 0.0
    """In radians: how far ahead of straight down the legs are, on average, while they bear it."""
    top_rate: float = math.inf
    is_built_in: bool = False

    @property
    def cadence(self) -> float:
        """In strides a second."""
        return self.strides / self.seconds

    def places(self, phases: Floats) -> Floats:
        """Indices of its samples, with fractions."""
        return np.asarray((phases - self.start) / self.strides % 1 * (len(self.rows) - 1))

    def rows_at(self, phases: Floats) -> Floats:
        return sampled(self.rows, self.places(phases))

    def depths_at(self, phases: Floats) -> Floats:
        return self._at(phases, self.depths)

    def slips_at(self, phases: Floats) -> Floats:
        return self._at(phases, self.slips.reshape(-1, 6)).reshape(-1, 2, 3)

    def _at(self, phases: Floats, table: Floats) -> Floats:
        places, samples = self.places(phases), np.arange(len(table))
        return np.column_stack([np.interp(places, samples, column) for column in table.T])


def of_clip(clip: Clip, rows: Floats, pose: BodyPose | None) -> Cycle:
    if pose:
        _unbury_toes(pose)
        rows = np.hstack([pose.rows(), rows[:, len(pose.body.bones) :]])
    return _cycle(rows, clip.planted, clip.seconds, clip.speed, clip.strides, pose)


def _unbury_toes(pose: BodyPose) -> None:
    """Many a clip's toes dig into the floor. Bending them up moves no joint, as lifting would."""
    for leg, sole in zip(pose.body.legs, pose.body.soles, strict=True):
        if leg.tip != leg.end and (length := np.linalg.norm(sole.tip - sole.ball)):
            ball, tip = (pose.point(leg.tip, point)[:, 2] for point in (sole.ball, sole.tip))
            now, least = np.arcsin(np.clip(np.array([tip - ball, -ball.clip(0)]) / length, -1, 1))
            raised = about(LEFT, -np.degrees(np.maximum(least - now, 0)))
            pose.rotations[:, leg.tip] = pose.rotations[:, leg.tip] @ raised


def built_in(body: Body, gait: Mapping[str, Any], fill: Callable[[BodyPose], Floats]) -> Cycle:
    """`fill` makes a pose into whole rows."""
    phases = np.linspace(0, 1, SAMPLES + 1)
    pose = stride_of(body, gait, phases)
    # Feet differ from one body to another, so the speed and the contacts are read from them.
    prints, is_down = footprints(pose, 0), phases <= gait["duty"]
    stride = np.polyfit(phases[is_down], prints[is_down, 1], 1)[0]
    is_down &= prints[:, 2] < np.median(prints[is_down, 2]) + LIFTED * body.leg
    down = np.column_stack([is_down, np.roll(is_down, SAMPLES // 2)])
    seconds = gait["stride"] * body.leg / (gait["speed"] * body.pace)
    cycle = _cycle(fill(pose), down, seconds, stride / seconds, 1, pose)
    cycle.is_built_in = True
    return cycle


def stride_of(body: Body, gait: Mapping[str, Any], phases: Floats) -> BodyPose:
    """A built-in gait on the spot. Here a phase of 0 is the landing of the left foot."""

    def wave(name: str, times: int = 1, shift: float = 0.0) -> Floats:
        mean, amplitude, peak = gait[name]
        return np.asarray(mean + amplitude * np.cos(math.tau * times * (phases + shift - peak)))

    def curve(name: str, shift: float) -> Floats:
        """The smoothest that goes through a list's values."""
        terms = np.fft.fft(gait[name]) / (count := len(gait[name]))
        turns = np.outer(phases + shift, np.fft.fftfreq(count, 1 / count))
        return np.asarray((np.exp(1j * math.tau * turns) @ terms).real)

    pose, lean = body.standing(len(phases)), wave("lean", 2)
    pose.translate(np.column_stack([wave("sway"), -wave("surge", 2), wave("bob", 2)]) * body.leg)
    for number, joint in enumerate((HIPS, *body.spine)):
        weight = number / max(1, len(body.spine))
        yaw = wave("pelvis_yaw") * (1 - weight) + wave("chest_yaw") * weight
        roll = about(-BACK, wave("pelvis_roll") * (1 - 1.25 * weight**0.5))
        pose.orient(joint, about(LEFT, lean * (0.8 + 0.3 * weight)) @ roll @ about(UP, yaw))
    pose.orient(body.head, about(LEFT, 0 * lean + gait["lean"][0] / 3))
    for leg, arm, shift in zip(body.legs, body.arms, (0, 0.5), strict=True):
        thigh, knee = curve("thigh", shift), curve("knee", shift)
        span = _bent(body, leg.upper, leg.lower, leg.end, thigh, thigh - knee)
        # The feet keep to two lines, nearer together than the hips, as the pelvis sways.
        span[:, 0] = 0.7 * body.stance[leg.upper, 0] - pose.positions[:, leg.upper, 0]
        span *= np.linalg.norm(span[:, 1:], axis=1)[:, None] / np.linalg.norm(span, axis=1)[:, None]
        pose.reach(leg, pose.positions[:, leg.upper] + span, 0 * span - LEFT)
        for joint, name in reversed({leg.tip: "toes", leg.end: "foot"}.items()):
            pose.orient(joint, about(UP, 4.0 * leg.side) @ about(LEFT, curve(name, shift)))
        upper, out = wave("arm", 1, shift), wave("arm_out", 1, shift)
        span = _bent(body, arm.upper, arm.lower, arm.end, upper, upper + wave("elbow", 1, shift))
        swing = about(BACK, -out * arm.side) @ about(UP, -1.2 * out * arm.side)
        target = pose.positions[:, arm.upper] + (swing @ span[..., None])[..., 0]
        pose.reach(arm, target, swing @ LEFT)
    return pose


def _bent(body: Body, root: int, joint: int, end: int, upper: Floats, lower: Floats) -> Floats:
    """From a limb's root to its end, with its two bones so many degrees ahead of straight down."""
    first, second = np.linalg.norm(np.diff(body.stance[[root, joint, end]], axis=0), axis=1)
    return np.asarray(about(LEFT, -upper) @ (-UP * first) + about(LEFT, -lower) @ (-UP * second))


def leg_angles(pose: BodyPose) -> Floats:
    """[frames, 2]: how far each ankle is ahead of straight below its hip, in radians.

    An ankle that is tucked up counts as if it were lower, as its angle would sweep wildly.
    """
    spans = np.stack([pose.span(leg) for leg in pose.body.legs], axis=1)
    return np.asarray(np.arctan2(-spans[..., 1], np.maximum(-spans[..., 2], 0.6 * pose.body.leg)))


def _cycle(
    rows: Floats, down: Marks, seconds: float, speed: float, strides: int, pose: BodyPose | None
) -> Cycle:
    count, down = len(rows) - 1, down[:-1]
    ahead = (np.arange(count + 1)[:, None] - np.arange(count)) % count
    apart = np.minimum(ahead, count - ahead)[..., None]
    to_up, to_down = (np.where(marks, apart, count).min(axis=1) for marks in (~down, down))
    depths = np.where(to_up > 0, to_up - 0.5, 0.5 - to_down) * strides / count
    turns = np.exp(1j * math.tau * strides * np.arange(count) / count)
    start = -float(np.angle(turns @ (down[:, 0] * 1.0 - down[:, 1]))) / math.tau
    cycle = Cycle(rows, depths, seconds, speed, strides, start, np.zeros((count + 1, 2, 3)))
    if pose and down.any():
        cycle.centre = float(leg_angles(pose)[:-1][down].mean())
        for side in (0, 1):
            # The phases from the middle of each contact tell how far the ground has gone by.
            phases = start + side / 2 + np.linspace(0, strides, count + 1)
            ground = np.outer((phases + 0.5) % 1 * speed * seconds / strides, BACK)
            prints = footprints(pose, side) - ground
            middle = prints[:-1][down[:, side] | ~down[:, side].any()].mean(axis=0)
            cycle.slips[:, side] = prints - middle * (1, 1, 0)
        # Between its keys, a quick clip's foot may swing through the floor.
        cycle.slips[..., 2] = np.maximum(cycle.slips[..., 2], -SLACK - SINK)
        bones = [
            normalized(np.diff(pose.positions[:, [leg.upper, leg.lower, leg.end]], axis=1))
            for leg in pose.body.legs
        ]
        knees = np.degrees(np.arccos(np.clip([dot(b[:, 0], b[:, 1]) for b in bones], -1, 1)))
        fastest = np.abs(np.diff(knees, axis=1)).max() * count / seconds
        cycle.top_rate = max(1.0, KNEE_SPEED / max(fastest, 1.0))
    return cycle
