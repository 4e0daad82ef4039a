"""Evaluate a rig on its own, in a scratch scene, where a frame costs next to nothing."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...core.vectors import Floats
from .. import compat
from ..frames.copies import aim_at_copies
from ..frames.evaluation import SCRATCH_NAME, set_scratch_frame, switch_on
from .own_pose import put_at_rest


class ScratchScene:
    def __init__(self, scene: bpy.types.Scene, double: Any) -> None:
        self._scene, self._double = scene, double

    def play(self, action: bpy.types.Action | None, kept: Collection[str]) -> None:
        """Have the double play one action and nothing else. All but some paths start from rest."""
        self._double.animation_data_create().use_nla = False
        compat.assign_action(self._double, action)
        self._double.animation_data.action_influence = 1.0
        self._double.animation_data.action_blend_type = "REPLACE"
        put_at_rest(self._double, lambda path: path not in kept)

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
def scratch(armature: bpy.types.Object) -> Iterator[ScratchScene]:
    scene, double = bpy.data.scenes.new(SCRATCH_NAME), armature.copy()
    try:
        double.parent = None
        switch_on(double)
        double.animation_data_create().use_tweak_mode = False
        scene.collection.objects.link(double)
        aim_at_copies(double, {armature: double})
        yield ScratchScene(scene, double)
    finally:
        bpy.data.objects.remove(double)
        bpy.data.scenes.remove(scene)


def read(bones: Any, name: str, width: int) -> Floats:
    values = np.empty(len(bones) * width, np.float32)
    bones.foreach_get(name, values)
    return values.reshape(-1, width).astype(float)
