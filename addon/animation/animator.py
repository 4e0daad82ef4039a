"""Choose, time and blend the clips for each moment of a trace. Play and the bake both use this."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..collision.results import Level
from ..core.vectors import Floats, eased
from .clip_types import ClipType, clip_types
from .clips import Clip
from .contacts import Contacts, Playback
from .feet import Stride
from .flight import airborne_pose, landing_share
from .gaits import Gait, human_stride
from .motion_samples import MotionSample, Playing
from .naming import GAITS, POSED, source_of
from .procedural_poses import HUMAN_LEG, HUMAN_SHOULDER, ProceduralPoses
from .shapes import Shape
from .skeleton import Pose, PoseBuffer, Skeleton, blended
from .weight import LOWEST_AFTER

BLEND_TIME = 0.2
QUICK_BLEND_TIME = 0.12
"""Into and out of the air, where a slow blend would lag behind the jump."""
NEW_TIME, SETTLING_TIME = 0.3, 0.45
"""For which a clip is new, and after which a gait is steady."""
SLOWEST_STEP = 0.12
"""In m/s."""
GAIT_LOYALTY = 1.15
"""Another gait must suit the speed this much better before it takes over."""
RUNNING_SPEED = 5.0
"""In m/s at human size. The clip that is nearest to it is the run."""
STRIDE_SCALES = (0.5, 1.25)
"""How far a clip's stride is warped towards a human one."""
RUN_UP, PUSH_OFF, HURRY = 0.7, 0.7, 1.35
"""Within these seconds of a jump, the steps are fitted so that it comes this far through a foot's
contact. They quicken or slow by no more than the last."""
ON_FOOT = (*GAITS, "stand", "land", "crouch")
HILL = 0.8
WAIT_FRAMES = 4
REACH_SHARE = 0.85
"""Of the built-in pose, that a clip's legs take as they reach for a landing."""
PLACED = ClipType("placed clip", "One that the user has put at a frame", is_quick=True)

LevelAt = Callable[[MotionSample], Level | None]


class Placement(NamedTuple):
    clip: Clip
    start: float
    """In the trace's time."""
    speed: float
    seconds: float
    """That it plays for, with its blend out."""


@dataclass
class Layer:
    """One stretch of one clip."""

    type: ClipType
    clip: Clip | None
    """None if it is posed by code."""
    began: float
    blend_time: float
    time: float = 0.0
    latest: float = math.inf
    placement: Placement | None = None
    lead: int = 1
    shape: Shape | None = None

    @property
    def name(self) -> str:
        return self.type.name

    def weight(self, now: float) -> float:
        return eased((now - self.began) / self.blend_time) if self.blend_time else 1.0


class Animator:
    def __init__(
        self,
        skeleton: Skeleton,
        clips: Mapping[str, Sequence[Clip]],
        level_at: LevelAt,
        placements: Sequence[Placement] = (),
    ) -> None:
        self._skeleton, self._clips, self._level_at = skeleton, clips, level_at
        if legs := skeleton.leg_joints:
            gaits = {
                clip.name: clip for name in GAITS for clip in clips.get(name, ()) if clip.speed
            }
            smooth = {name: clip.with_smooth_legs(legs) for name, clip in gaits.items()}
            self._clips = {n: [smooth.get(c.name, c) for c in group] for n, group in clips.items()}
        self._placements = sorted(placements, key=lambda each: each.start)
        self._poses = ProceduralPoses(skeleton, skeleton.humanoid) if skeleton.humanoid else None
        self._contacts: Contacts | None = None
        self.layers: list[Layer] = []
        """Those that show in the last pose, the newest last."""
        self._legs, self._legs_share = list[Layer](), 0.0
        """The gait, if any, that goes on under a placed clip, and how much of it shows."""
        self._last_sample: MotionSample | None = None
        self._phase = self._pace = self._dt = self._grade = 0.0
        self._step = 0.0
        """Of the phase, in the last pose."""
        self._ends: Floats = np.zeros((4, 3))

    def _run(self, poses: ProceduralPoses) -> Clip | None:
        running = RUNNING_SPEED * math.sqrt(poses.leg / HUMAN_LEG)
        gaits = self._gait_clips("walk")
        return min(gaits, key=lambda clip: abs(math.log(clip.speed / running)), default=None)

    def _gait_clips(self, name: str) -> list[Clip]:
        names = ("crouch_walk",) if name == "crouch_walk" else ("walk", "sprint")
        return [clip for each in names for clip in self._clips.get(each, ()) if clip.speed]

    @property
    def held(self) -> list[bool]:
        """Which of the feet and the hands were on something, in the last pose."""
        return self._contacts.held if self._contacts else [False] * 4

    def pose(self, sample: MotionSample) -> Pose:
        """Samples come in order. One that goes back, or respawns, starts afresh."""
        before, dt, poses = self._last_sample, max(0.0, self._since_last(sample)), self._poses
        self._last_sample, self._dt, wanted = sample, dt, sample.wanted_speed
        if before and dt:
            self._pace = wanted + (self._pace - wanted) * math.exp(-12 * dt)
            self._grade += (sample.grade(BLEND_TIME) - self._grade) * (1 - math.exp(-12 * dt))
            self._advance(before, sample, dt)
        else:
            self.layers, self._pace = [], wanted
            self._contacts = Contacts(poses, self._run(poses)) if poses else None
        self._change_layers(sample, dt)
        pose, playback = self._blend(sample)
        if self._contacts is None or poses is None:
            return pose
        buffer, level = PoseBuffer(self._skeleton, pose), self._level_at(sample)
        buffer = self._contacts.apply(buffer, sample, dt, level, playback)
        limbs = (*poses.humanoid.legs, *poses.humanoid.arms)
        self._ends = np.array([buffer.at(limb.end)[:] for limb in limbs])
        buffer.move_controls()
        return buffer.pose

    def _change_layers(self, sample: MotionSample, dt: float) -> None:
        top, now = self.layers[-1] if self.layers else None, sample.time
        started = [each for each in self._placements if each.start <= now + 1e-6]
        last = started[-1] if started else None
        if last and now < last.start + max(last.seconds - BLEND_TIME, BLEND_TIME):
            if top is None or top.placement is not last:
                self.layers.append(layer := self._enter(PLACED, last.clip, sample, dt, top))
                layer.time, layer.placement = (now - last.start) * last.speed, last
        else:
            name, clip = self._choose(sample)
            is_same = top and (name == top.name or {name, top.name} <= {*GAITS[:2]})
            if not (top and is_same and clip is top.clip):
                self.layers.append(self._enter(clip_types()[name], clip, sample, dt, top))
        while len(self.layers) > 1 and self.layers[1].weight(now) >= 1:
            self.layers.pop(0)

    def _blend(self, sample: MotionSample) -> tuple[Pose, Playback]:
        first, top = self.layers[0], self.layers[-1]
        pose, planted = self._sample(first, sample)
        scale, freedom = self._stride_scale(first), float(first.type is PLACED)
        for layer in self.layers[1:]:
            weight = layer.weight(sample.time)
            scale += (self._stride_scale(layer) - scale) * weight
            freedom += ((layer.type is PLACED) - freedom) * weight
            over, down = self._sample(layer, sample)
            pose = blended(pose, over, weight)
            planted = down if weight > 0.4 or layer.name == "land" else planted
        stepping = top
        if self._keep_running(sample, freedom):
            over, down = self._sample(self._legs[0], sample)
            share = eased(self._legs_share)
            pose = self._on_legs(pose, over, share)
            scale += (self._stride_scale(self._legs[0]) - scale) * share
            stepping, planted = (self._legs[0], down) if share > 0.3 else (top, planted)
        if top.clip and not (sample.state.grounded or freedom):
            pose = self._reaching(pose, Playing(sample, top.time, top.lead))
        is_steady = top.name in GAITS and sample.time - top.began > SETTLING_TIME
        is_steady &= any(sample.state.wish_direction)
        lands_itself = any(layer.name == "land" and layer.clip for layer in self.layers)
        is_changing = not (is_steady or top.type is PLACED)
        is_new = sample.time - top.began < NEW_TIME
        is_new |= sample.later(-NEW_TIME).clip != sample.later(self._dt).clip
        return pose, Playback(
            Stride(planted, scale * self._shortening(), self._waits(stepping)),
            is_changing,
            is_new,
            lands_itself,
            freedom,
        )

    def _keep_running(self, sample: MotionSample, freedom: float) -> bool:
        """Where a placed clip is on its feet and would skate, the gait has the legs."""
        name, clip = self._choose(sample) if freedom else ("", None)
        if not (self._poses and name in GAITS):
            self._legs, self._legs_share = [], 0.0
            return False
        self._legs = [Layer(clip_types()[name], clip, sample.time, 0.0)]
        layer = next(each for each in reversed(self.layers) if each.type is PLACED)
        if layer.clip:
            standing = self._skeleton.rest_at(self._poses.humanoid.hips).z
            skates = layer.clip.would_skate(layer.time, sample.speed, standing)
            share = self._legs_share + (1 if skates else -1) * (self._dt or BLEND_TIME) / BLEND_TIME
            self._legs_share = min(max(share, 0.0), 1.0)
        return self._legs_share > 0

    def _waits(self, layer: Layer) -> tuple[float, float]:
        """How soon each foot of a gait will be planted, if that is soon."""
        waits, clip = [math.inf, math.inf], layer.clip
        for frames in reversed(range(1, WAIT_FRAMES + 1) if layer.name in GAITS else ()):
            phase = self._phase + frames * self._step
            if clip and clip.speed:
                planted = clip.planted_at(clip.time_at_phase(phase))
            else:
                planted = self._gait(layer).planted(phase)
            waits = [
                frames * self._dt if down else w for down, w in zip(planted, waits, strict=True)
            ]
        return waits[0], waits[1]

    def _reaching(self, pose: Pose, playing: Playing) -> Pose:
        """A clip of a fall does not know that the ground is coming."""
        if not (self._poses and (share := REACH_SHARE * eased(landing_share(playing.sample)))):
            return pose
        return self._on_legs(pose, self._poses.pose(airborne_pose(self._poses, playing)), share)

    def _on_legs(self, pose: Pose, other: Pose, share: float) -> Pose:
        """With another's hips and legs. The back stays turned as it was."""
        skeleton, legs = self._skeleton, self._skeleton.leg_joints
        before, after = PoseBuffer(skeleton, pose), PoseBuffer(skeleton, pose)
        after.pose[legs] = blended(pose[legs], other[legs], share)
        for bone in skeleton.humanoid.spine[:1] if skeleton.humanoid else ():
            after.set_turn(bone, before.turn_of(bone))
        return after.pose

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
        self, kind: ClipType, clip: Clip | None, sample: MotionSample, dt: float, top: Layer | None
    ) -> Layer:
        name, was_grounded = kind.name, top is not None and top.name in (*ON_FOOT, PLACED.name)
        is_quick = was_grounded != sample.state.grounded or kind.is_quick
        blend_time = (QUICK_BLEND_TIME if is_quick else BLEND_TIME) if top else 0.0
        layer = Layer(kind, clip, sample.time - min(dt, blend_time / 2), blend_time)
        foot_ahead = 1 if self._ends[0, 1] < self._ends[1, 1] else -1
        layer.lead = top.lead if top and not was_grounded else foot_ahead
        if name in GAITS and (top is None or top.name not in GAITS) and not self._legs_share:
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
            gaits := [layer for layer in (*self.layers, *self._legs) if layer.name in GAITS]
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
            stride *= self._shortening()
            self._step = self._fitted(math.hypot(x, y) / stride, gaits[-1], before, dt)
            self._phase += self._step
        for layer in self.layers:
            pace = layer.placement.speed if layer.placement else 1.0
            if layer.clip and (lasts := layer.type.lasts):
                pace = layer.clip.seconds / max(getattr(sample.trace.settings, lasts), dt)
            layer.time = min(layer.time + dt * pace, layer.latest)

    def _fitted(self, step: float, layer: Layer, before: MotionSample, dt: float) -> float:
        """A step of the phase, changed so that a jump that is coming leaves from a foot."""
        coming = before.events_near("jump", 0.0, RUN_UP)
        if not (coming and step and self._poses):
            return step
        left = step * max(1.0, -coming[0][1] / dt)
        stance = layer.clip.contact_share if layer.clip else self._gait(layer).stance
        beyond = (self._phase + left - PUSH_OFF * stance + 0.25) % 0.5 - 0.25
        return step * min(max(1 - beyond / left, 1 / HURRY), HURRY)

    def _shortening(self) -> float:
        """Steps are shorter up and down a hill."""
        return 1 / (1 + HILL * self._grade) if self._poses else 1.0

    def _stride_scale(self, layer: Layer) -> float:
        if not (self._poses and layer.name in GAITS[:2] and layer.clip and layer.clip.speed):
            return 1.0
        # By the shoulders, since a figure with short legs has its own way of covering ground.
        wanted = human_stride(self._pace, self._poses.shoulder_height / HUMAN_SHOULDER)
        return min(max(wanted / layer.clip.stride, STRIDE_SCALES[0]), STRIDE_SCALES[1])

    def _stride(self, layer: Layer) -> float:
        if layer.clip and layer.clip.speed:
            return layer.clip.stride * self._stride_scale(layer)
        return self._gait(layer).stride

    def _gait(self, layer: Layer) -> Gait:
        leg = self._poses.leg if self._poses else HUMAN_LEG
        return Gait.of(self._pace, leg, layer.name == "crouch_walk")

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
            has_steps = layer.name in GAITS or layer.type is PLACED
            return layer.clip.pose_at(time), layer.clip.planted_at(time) if has_steps else both
        if self._poses is None:
            return self._skeleton.rest_pose(), both
        if layer.name in GAITS:
            gait = self._gait(layer)
            return self._poses.pose(gait.shape(self._phase)), gait.planted(self._phase)
        # A pose that is fading out keeps its last shape, since the state has moved on.
        if layer is self.layers[-1] or layer.shape is None:
            layer.shape = layer.type.pose(self._poses, Playing(sample, layer.time, layer.lead))
        return self._poses.pose(layer.shape), both
