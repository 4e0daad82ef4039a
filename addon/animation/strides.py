"""How far through its stride a body is. Gaits advance by distance, at a human cadence."""

import math
from collections.abc import Sequence

from .clip_types import GAITS
from .gaits import Gait, human_stride
from .layers import Layer
from .motion_samples import MotionSample
from .procedural_poses import HUMAN_LEG, HUMAN_SHOULDER, ProceduralPoses

STRIDE_SCALES = (0.5, 1.25)
"""How far a clip's stride is warped towards a human one."""
RUN_UP, PUSH_OFF, HURRY = 0.7, 0.7, 1.35
"""Within these seconds of a jump, the steps are fitted so that it comes this far through a foot's
contact. They quicken or slow by no more than the last."""
FOLLOW = 12.0
"""How fast the stride follows the speed and the slope, as a rate a second."""
HILL, HILL_TIME = 0.8, 0.2
"""How much steps shorten with the grade, and the seconds on each side that it is taken over."""
WAIT_FRAMES = 4


class Strides:
    def __init__(self, poses: ProceduralPoses | None, sample: MotionSample) -> None:
        self._poses, self._pace = poses, sample.wanted_speed
        self.phase = 0.0
        """The left foot lands at each whole one."""
        self._step = self._dt = self._grade = 0.0

    def advance(self, layers: Sequence[Layer], before: MotionSample, sample: MotionSample) -> None:
        self._dt = dt = sample.time - before.time
        ease = 1 - math.exp(-FOLLOW * dt)
        self._pace += (sample.wanted_speed - self._pace) * ease
        self._grade += (sample.grade(HILL_TIME) - self._grade) * ease
        if sample.state.grounded and (gaits := [each for each in layers if each.name in GAITS]):
            distance = math.dist(sample.position[:2], sample.carried(before.position, dt)[:2])
            stride = self._length(gaits[0])
            for layer in gaits[1:]:
                stride += (self._length(layer) - stride) * layer.weight(sample.time)
            self._step = self._fitted(distance / stride / self.shortening, gaits[-1], before)
            self.phase += self._step

    def _fitted(self, step: float, layer: Layer, before: MotionSample) -> float:
        """A step of the phase, changed so that a jump that is coming leaves from a foot."""
        coming = before.events_near("jump", 0.0, RUN_UP)
        if not (coming and step and self._poses):
            return step
        left = step * max(1.0, -coming[0][1] / self._dt)
        stance = layer.clip.contact_share if layer.clip else self.gait(layer).stance
        beyond = (self.phase + left - PUSH_OFF * stance + 0.25) % 0.5 - 0.25
        return step * min(max(1 - beyond / left, 1 / HURRY), HURRY)

    @property
    def shortening(self) -> float:
        """Of every gait's steps, up and down a hill."""
        return 1 / (1 + HILL * self._grade) if self._poses else 1.0

    def scale(self, layer: Layer) -> float:
        if not (self._poses and layer.name in GAITS[:2] and layer.clip and layer.clip.speed):
            return 1.0
        # By the shoulders, since a figure with short legs has its own way of covering ground.
        wanted = human_stride(self._pace, self._poses.shoulder_height / HUMAN_SHOULDER)
        return min(max(wanted / layer.clip.stride, STRIDE_SCALES[0]), STRIDE_SCALES[1])

    def _length(self, layer: Layer) -> float:
        if layer.clip and layer.clip.speed:
            return layer.clip.stride * self.scale(layer)
        return self.gait(layer).stride

    def gait(self, layer: Layer) -> Gait:
        leg = self._poses.leg if self._poses else HUMAN_LEG
        return Gait.of(self._pace, leg, layer.name == "crouch_walk")

    def waits(self, layer: Layer) -> tuple[float, float]:
        """How soon each foot of a gait will be planted, if that is soon."""
        waits, clip = [math.inf, math.inf], layer.clip
        for frames in reversed(range(1, WAIT_FRAMES + 1) if layer.name in GAITS else ()):
            phase = self.phase + frames * self._step
            if clip and clip.speed:
                planted = clip.planted_at(clip.time_at_phase(phase))
            else:
                planted = self.gait(layer).planted(phase)
            waits = [
                frames * self._dt if down else w for down, w in zip(planted, waits, strict=True)
            ]
        return waits[0], waits[1]
