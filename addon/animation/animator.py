"""Choose, time and blend the clips for each moment of a trace. Play and the bake both use this."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ..collision.results import Level
from ..core.vectors import Floats, eased
from .clip_types import GAITS, POSED, ClipType, clip_types, source_of
from .clips import Clip
from .contacts import Contacts, Playback
from .feet import Stride
from .flight import airborne_pose, landing_share
from .layers import PLACED, Layer, Placement
from .motion_samples import MotionSample, Playing
from .procedural_poses import HUMAN_LEG, ProceduralPoses
from .shapes import Shape
from .skeleton import Pose, PoseBuffer, Skeleton, blended
from .strides import Strides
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
ON_FOOT = (*GAITS, "stand", "land", "crouch")
REACH_SHARE = 0.85
"""Of the built-in pose, that a clip's legs take as they reach for a landing."""

LevelAt = Callable[[MotionSample], Level | None]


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
        self._dt = 0.0
        self._strides: Strides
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
        """Which of the feet and the hands were on something last; then whether any skin was."""
        contacts = self._contacts
        return [*contacts.held, contacts.is_touching] if contacts else [False] * 5

    def pose(self, sample: MotionSample) -> Pose:
        """Samples come in order. One that goes back, or respawns, starts afresh."""
        before, dt, poses = self._last_sample, max(0.0, self._since_last(sample)), self._poses
        self._last_sample, self._dt = sample, dt
        if before and dt:
            self._strides.advance([*self.layers, *self._legs], before, sample)
            self._advance(sample, dt)
        else:
            self.layers, self._strides = [], Strides(poses, sample)
            self._contacts = Contacts(poses, self._run(poses)) if poses else None
        self._change_layers(sample, dt)
        pose, playback = self._blend(sample)
        if self._contacts is None or poses is None:
            return pose
        buffer, level = PoseBuffer(self._skeleton, pose), self._level_at(sample)
        buffer = self._contacts.apply(buffer, sample, dt, level, playback)
        limbs = poses.humanoid.limbs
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
        scale, freedom = self._strides.scale(first), float(first.type is PLACED)
        for layer in self.layers[1:]:
            weight = layer.weight(sample.time)
            scale += (self._strides.scale(layer) - scale) * weight
            freedom += ((layer.type is PLACED) - freedom) * weight
            over, down = self._sample(layer, sample)
            pose = blended(pose, over, weight)
            planted = down if weight > 0.4 or layer.name == "land" else planted
        stepping = top
        if self._keep_running(sample, freedom):
            over, down = self._sample(self._legs[0], sample)
            share = eased(self._legs_share)
            pose = self._on_legs(pose, over, share)
            scale += (self._strides.scale(self._legs[0]) - scale) * share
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
            Stride(planted, scale * self._strides.shortening, self._strides.waits(stepping)),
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
            self._strides.phase = (0.0 if layer.lead > 0 else 0.5) + (0.15 if was_grounded else 0.0)
        if clip and layer.type.is_take_off:
            earliest, layer.latest = clip.flight()
            layer.time = clip.best_entry(self._ends, earliest, (earliest + layer.latest) / 2)
        elif clip and name == "land":
            layer.time = clip.best_entry(
                self._ends, max(0.0, clip.impact() - LOWEST_AFTER), clip.impact()
            )
        return layer

    def _advance(self, sample: MotionSample, dt: float) -> None:
        for layer in self.layers:
            pace = layer.placement.speed if layer.placement else 1.0
            if layer.clip and (lasts := layer.type.lasts):
                pace = layer.clip.seconds / max(getattr(sample.trace.settings, lasts), dt)
            layer.time = min(layer.time + dt * pace, layer.latest)

    def clip_time(self, layer: Layer, clip: Clip) -> float:
        if layer.name in GAITS and clip.speed:
            return clip.time_at_phase(self._strides.phase)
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
            gait = self._strides.gait(layer)
            return self._posed(self._poses, gait.shape(self._strides.phase)), gait.planted(
                self._strides.phase
            )
        # A pose that is fading out keeps its last shape, since the state has moved on.
        if layer is self.layers[-1] or layer.shape is None:
            layer.shape = layer.type.pose(self._poses, Playing(sample, layer.time, layer.lead))
        return self._posed(self._poses, layer.shape), both

    def _posed(self, poses: ProceduralPoses, shape: Shape) -> Pose:
        """With the fingers of the rig's own idle, since those of a rest pose are splayed."""
        pose = poses.pose(shape)
        for idle in self._clips.get("stand", ())[:1]:
            for fingers in poses.fingers.values():
                pose[fingers] = idle.poses[0, fingers]
        return pose
