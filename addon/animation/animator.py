"""Choose, time and blend the clips for each moment of a trace. Play and the bake both use this."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.vectors import Floats, eased
from .clip_types import ClipType, Playing, clip_types
from .clips import Clip
from .contacts import Contacts, Footing, LevelAt
from .motion_samples import MotionSample
from .naming import GAITS, POSED, source_of
from .procedural_poses import HUMAN_LEG, HUMAN_SHOULDER, ProceduralPoses, Shape, human_stride
from .skeleton import Pose, PoseBuffer, Skeleton, blended
from .weight import LOWEST_AFTER

BLEND_TIME = 0.2
QUICK_BLEND_TIME = 0.12
"""Into and out of the air, where a slow blend would lag behind the jump."""
SETTLING_TIME = 0.45
"""After a change of clip, the hands and feet are held to their top speeds for this long."""
SLOWEST_STEP = 0.12
"""In m/s."""
GAIT_LOYALTY = 1.15
"""Another gait must suit the speed this much better before it takes over."""
OVER_THE_RUN = 1.38
"""The top speed of a hand or a foot in a change of clip, against its own in the run."""
RUNNING_SPEED = 5.0
"""In m/s at human size. The clip that is nearest to it is the run."""
POSED_TOP_SPEEDS = (6.3, 6.3, 3.0, 3.0)
"""Of the feet and the hands, in m/s at human size, when the run is made by code."""
STRIDE_SCALES = (0.5, 1.25)
"""How far a clip's stride is warped towards a human one."""
RUN_UP, PUSH_OFF, HURRY = 0.7, 0.7, 1.35
"""Within these seconds of a jump, the steps are fitted so that it comes this far through a foot's
contact. They quicken or slow by no more than the last."""
ON_FOOT = (*GAITS, "stand", "land", "crouch")


@dataclass
class Layer:
    """One stretch of one clip."""

    name: str
    clip: Clip | None
    """None if it is posed by code."""
    began: float
    blend_time: float
    time: float = 0.0
    latest: float = math.inf
    lead: int = 1
    shape: Shape | None = None

    @property
    def type(self) -> ClipType:
        return clip_types()[self.name]

    def weight(self, now: float) -> float:
        return eased((now - self.began) / self.blend_time) if self.blend_time else 1.0


class Animator:
    def __init__(
        self, skeleton: Skeleton, clips: Mapping[str, Sequence[Clip]], level_at: LevelAt
    ) -> None:
        self._skeleton, self._clips = skeleton, clips
        self._poses = poses = (
            ProceduralPoses(skeleton, skeleton.humanoid) if skeleton.humanoid else None
        )
        self._contacts = Contacts(poses, level_at, self._top_speeds(poses)) if poses else None
        self.layers: list[Layer] = []
        """Those that show in the last pose, the newest last."""
        self._last_sample: MotionSample | None = None
        self._phase, self._pace = 0.0, 0.0
        self._ends: Floats = np.zeros((4, 3))

    def _top_speeds(self, poses: ProceduralPoses) -> Floats:
        size = poses.leg / HUMAN_LEG
        gaits = [clip for clip in self._gait_clips("walk") if clip.ends.size]
        if not gaits:
            return np.multiply(POSED_TOP_SPEEDS, math.sqrt(size))
        running = RUNNING_SPEED * math.sqrt(size)
        run = min(gaits, key=lambda clip: abs(math.log(clip.speed / running)))
        return np.maximum(OVER_THE_RUN * run.fastest_ends(), size)

    def _gait_clips(self, name: str) -> list[Clip]:
        names = ("crouch_walk",) if name == "crouch_walk" else ("walk", "sprint")
        return [clip for each in names for clip in self._clips.get(each, ()) if clip.speed]

    def pose(self, sample: MotionSample) -> Pose:
        """Samples come in order. One that goes back, or respawns, starts afresh."""
        before, dt = self._last_sample, self._since_last(sample)
        if before is None or dt <= 0:
            self.layers.clear()
        self._last_sample = sample
        wanted = sample.wanted_speed
        self._pace = wanted if dt <= 0 else wanted + (self._pace - wanted) * math.exp(-12 * dt)
        name, clip = self._choose(sample)
        top = self.layers[-1] if self.layers else None
        if before and dt > 0:
            self._advance(before, sample, dt)
        if (
            top is None
            or clip is not top.clip
            or (name != top.name and not {name, top.name} <= {*GAITS[:2]})
        ):
            self.layers.append(self._enter(name, clip, sample, dt, top))
        while len(self.layers) > 1 and self.layers[1].weight(sample.time) >= 1:
            self.layers.pop(0)

        pose, planted = self._sample(self.layers[0], sample)
        scale = self._stride_scale(self.layers[0])
        for layer in self.layers[1:]:
            scale += (self._stride_scale(layer) - scale) * layer.weight(sample.time)
            over, down = self._sample(layer, sample)
            pose = blended(pose, over, layer.weight(sample.time))
            planted = down if layer.weight(sample.time) > 0.4 or layer.name == "land" else planted
        if self._contacts is None or self._skeleton.humanoid is None:
            return pose
        buffer, body = PoseBuffer(self._skeleton, pose), self._skeleton.humanoid
        top = self.layers[-1]
        is_steady = top.name in GAITS and sample.time - top.began > SETTLING_TIME
        is_steady &= any(sample.state.wish_direction)
        lands_itself = any(layer.name == "land" and layer.clip for layer in self.layers)
        footing = Footing(planted, scale, not is_steady, lands_itself)
        buffer = self._contacts.apply(buffer, sample, dt, footing)
        self._ends = np.array([buffer.at(limb.end)[:] for limb in (*body.legs, *body.arms)])
        buffer.move_controls()
        return buffer.pose

    def _since_last(self, sample: MotionSample) -> float:
        if self._last_sample is None or self._last_sample.state.respawns != sample.state.respawns:
            return 0.0
        return sample.time - self._last_sample.time

    def _choose(self, sample: MotionSample) -> tuple[str, Clip | None]:
        state, name = sample.state, sample.state.clip
        if name not in clip_types():  # Its ability is not installed.
            name = "stand" if state.grounded else "jump" if state.velocity[2] > 0 else "fall"
        if state.grounded and name in ON_FOOT:
            # The legs go by what the body does: braking is still walking, and a wall stops it.
            is_moving, is_low = sample.speed > SLOWEST_STEP, name.startswith("crouch")
            if is_moving and (name != "land" or sample.speed > 10 * SLOWEST_STEP):
                upright = "sprint" if name == "sprint" else "walk"
                name = "crouch_walk" if is_low else upright
            elif name != "land":
                name = "crouch" if is_low else "stand"
        source = source_of(name, self._clips, self._poses is not None)
        if source is None or source == POSED:
            return name, None
        gaits = self._gait_clips(source) if source in GAITS else []
        if not gaits:
            return name, self._clips[source][0]
        playing = self.layers[-1].clip if self.layers else None

        def misfit(clip: Clip) -> float:
            ratio = max(sample.wanted_speed, SLOWEST_STEP) / clip.speed
            return max(ratio, 1 / ratio) / (GAIT_LOYALTY if clip is playing else 1)

        return name, min(gaits, key=misfit)

    def _enter(
        self, name: str, clip: Clip | None, sample: MotionSample, dt: float, top: Layer | None
    ) -> Layer:
        was_grounded = top is not None and top.name in ON_FOOT
        is_quick = was_grounded != sample.state.grounded or clip_types()[name].is_quick
        blend_time = (QUICK_BLEND_TIME if is_quick else BLEND_TIME) if top else 0.0
        layer = Layer(name, clip, sample.time - min(dt, blend_time / 2), blend_time)
        foot_ahead = 1 if self._ends[0, 1] < self._ends[1, 1] else -1
        layer.lead = top.lead if top and not was_grounded else foot_ahead
        if name in GAITS and (top is None or top.name not in GAITS):
            # Come in on the foot that is ahead: just landed if from the air, else under the body.
            self._phase = (0.0 if layer.lead > 0 else 0.5) + (0.15 if was_grounded else 0.0)
        if clip and layer.type.is_take_off:
            earliest, layer.latest = clip.flight()
            layer.time = clip.best_entry(self._ends, earliest, (earliest + layer.latest) / 2)
        elif clip and name == "land":
            layer.time = clip.best_entry(
                self._ends, max(0.0, clip.impact() - LOWEST_AFTER), clip.impact()
            )
        return layer

    def _advance(self, before: MotionSample, sample: MotionSample, dt: float) -> None:
        if sample.state.grounded and (
            gaits := [layer for layer in self.layers if layer.name in GAITS]
        ):
            x, y, _ = (
                now - then - ride * dt
                for now, then, ride in zip(
                    sample.position, before.position, sample.state.base_velocity, strict=True
                )
            )
            stride = self._stride(gaits[0])
            for layer in gaits[1:]:
                stride += (self._stride(layer) - stride) * layer.weight(sample.time)
            self._phase += self._fitted(math.hypot(x, y) / stride, gaits[-1], before, dt)
        for layer in self.layers:
            pace = 1.0
            if layer.clip and (lasts := layer.type.lasts):
                pace = layer.clip.seconds / max(getattr(sample.trace.settings, lasts), dt)
            layer.time = min(layer.time + dt * pace, layer.latest)

    def _fitted(self, step: float, layer: Layer, before: MotionSample, dt: float) -> float:
        """A step of the phase, changed so that a jump that is coming leaves from a foot."""
        coming = before.events_near("jump", 0.0, RUN_UP)
        if not (coming and step and self._poses):
            return step
        left = step * max(1.0, -coming[0][1] / dt)
        stance = (
            layer.clip.contact_share if layer.clip else self._poses.gait(self._pace, False).stance
        )
        beyond = (self._phase + left - PUSH_OFF * stance + 0.25) % 0.5 - 0.25
        return step * min(max(1 - beyond / left, 1 / HURRY), HURRY)

    def _stride_scale(self, layer: Layer) -> float:
        if not (self._poses and layer.name in GAITS[:2] and layer.clip and layer.clip.speed):
            return 1.0
        # By the shoulders, since a figure with short legs has its own way of covering ground.
        wanted = human_stride(self._pace, self._poses.shoulder_height / HUMAN_SHOULDER)
        return min(max(wanted / layer.clip.stride, STRIDE_SCALES[0]), STRIDE_SCALES[1])

    def _stride(self, layer: Layer) -> float:
        if layer.clip and layer.clip.speed:
            return layer.clip.stride * self._stride_scale(layer)
        return (
            self._poses.gait(self._pace, layer.name == "crouch_walk").stride if self._poses else 1.0
        )

    def clip_time(self, layer: Layer, clip: Clip) -> float:
        if layer.name in GAITS and clip.speed:
            return clip.time_at_phase(self._phase)
        loops = layer.type.loops and clip.seconds
        return layer.time % clip.seconds if loops else min(layer.time, clip.seconds)

    def _sample(self, layer: Layer, sample: MotionSample) -> tuple[Pose, tuple[bool, bool]]:
        """A layer's pose, and which feet it has planted."""
        # A mode that skims the ground, as a dash does, plants no foot.
        both = (self.layers[-1].name in ON_FOOT or not sample.state.grounded,) * 2
        if layer.clip:
            time = self.clip_time(layer, layer.clip)
            planted = layer.clip.planted_at(time) if layer.name in GAITS else both
            return layer.clip.pose_at(time), planted
        if self._poses is None:
            return self._skeleton.rest_pose(), both
        if layer.name in GAITS:
            gait = self._poses.gait(self._pace, layer.name == "crouch_walk")
            planted = self._phase % 1 < gait.stance, (self._phase + 0.5) % 1 < gait.stance
            return self._poses.pose(self._poses.stepping(gait, self._phase)), planted
        # A pose that is fading out keeps its last shape, since the state has moved on.
        if layer is self.layers[-1] or layer.shape is None:
            layer.shape = layer.type.pose(self._poses, Playing(sample, layer.time, layer.lead))
        return self._poses.pose(layer.shape), both
