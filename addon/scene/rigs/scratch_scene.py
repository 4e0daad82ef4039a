"""Evaluate a rig on its own, in a scratch scene, where a frame costs next to nothing."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import bpy

from ...animation.control_rigs import Switch
from ...animation.skeleton import Pose
from .. import compat
from ..frames.copies import aim_at_copies
from ..frames.evaluation import SCRATCH_NAME, set_scratch_frame, switch_on
from .own_pose import put_at_rest
from .pose_rows import set_switches, show


class ScratchScene:
    def __init__(self, scene: bpy.types.Scene, double: Any) -> None:
        self._scene, self._double = scene, double

    def play(
        self,
        action: bpy.types.Action | None,
        kept: Collection[str],
        switches: Mapping[Switch, float],
    ) -> None:
        """Have the double play one action and nothing else. All but some paths start from rest."""
        self._double.animation_data_create().use_nla = False
        compat.assign_action(self._double, action)
        self._double.animation_data.action_influence = 1.0
        self._double.animation_data.action_blend_type = "REPLACE"
        put_at_rest(self._double, lambda path: path not in kept)
        set_switches(self._double, switches)

    def bones_in(self, pose: Pose, switches: Mapping[Switch, float]) -> Any:
        """As the rig's constraints leave them."""
        self._double.animation_data.use_nla, self._double.animation_data.action = False, None
        show(self._double, pose, switches)
        return self.bones_on(0)

    def mute_external_constraints(
        self, legs: Collection[str], parts: Collection[bpy.types.Object]
    ) -> None:
        """Switch off what aims at a prop. What holds a leg, or aims at a part of the rig, stays."""
        for bone in self._double.pose.bones:
            for each in () if bone.name in legs else bone.constraints:
                if getattr(each, "target", self._double) not in (self._double, *parts):
                    each.enabled = False

    def play_tracks(self, count: int) -> None:
        """Have it play the lowest of its NLA tracks and nothing else."""
        self._double.animation_data.action = None
        for track in self._double.animation_data.nla_tracks[count:]:
            track.mute = True
        for driver in self._double.animation_data.drivers:
            driver.mute = True

    def bones_on(self, frame: float) -> Any:
        return self._double.evaluated_get(set_scratch_frame(self._scene, frame)).pose.bones


@contextmanager
def scratch(armature: Any) -> Iterator[ScratchScene]:
    scene, spare = bpy.data.scenes.new(SCRATCH_NAME), None
    double: Any = armature.copy()
    try:
        double.parent = None
        if armature.data.pose_position == "REST":
            double.data = spare = double.data.copy()
            spare.pose_position = "POSE"
        switch_on(double)
        double.animation_data_create().use_tweak_mode = False
        scene.collection.objects.link(double)
        aim_at_copies(double, {armature: double})
        yield ScratchScene(scene, double)
    finally:
        bpy.data.objects.remove(double)
        bpy.data.scenes.remove(scene)
        if spare:
            bpy.data.armatures.remove(spare)
