"""Evaluate a rig on its own, in a scratch scene, where a frame costs next to nothing."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...animation.control_rigs import Switch
from ...animation.skeleton import Pose
from ...core.vectors import Floats
from .. import compat
from ..bake.actions import action_of
from ..bake.transforms import outer_space
from ..frames.copies import aim_at_copies, copy_object, set_parent
from ..frames.evaluation import SCRATCH_NAME, set_scratch_frame, switch_on
from ..frames.poses import CHANNELS
from .pose_rows import put_at_rest, read, set_switches, show
from .rig_actions import carriers_of

SIMULATED = ("CLOTH", "SOFT_BODY", "PARTICLE_SYSTEM", "FLUID", "DYNAMIC_PAINT")
"""Modifiers that would run from their first frame, and show nothing of the rig's own shape."""


class ScratchScene:
    def __init__(self, scene: bpy.types.Scene, armature: Any, copies: Mapping[Any, Any]) -> None:
        self._scene, self._armature, self._copies = scene, armature, copies
        self.double = copies[armature]

    def play(
        self,
        action: bpy.types.Action | None,
        kept: Collection[str],
        switches: Mapping[Switch, float],
    ) -> None:
        """Have the double play one action and nothing else. All but some paths start from rest."""
        self.play_on(self._armature, action)
        put_at_rest(self.double, lambda path: path not in kept)
        set_switches(self.double, switches)

    def play_on(self, obj: Any, action: bpy.types.Action | None) -> None:
        """Have the copy of an object play one action, from where the object is."""
        copy = self._copies[obj]
        slot = compat.slot_of(obj) if action == action_of(obj) else ""
        copy.animation_data_create().use_nla = False
        compat.assign_action(copy, action, slot)
        copy.animation_data.action_influence = 1.0
        copy.animation_data.action_blend_type = "REPLACE"
        for name in CHANNELS:
            setattr(copy, name, getattr(obj, name))

    def bones_in(self, pose: Pose, switches: Mapping[Switch, float]) -> Any:
        """As the rig's constraints leave them."""
        self.double.animation_data.use_nla, self.double.animation_data.action = False, None
        show(self.double, pose, switches)
        return self.bones_on(0)

    def mute_external_constraints(
        self, legs: Collection[str], parts: Collection[bpy.types.Object]
    ) -> None:
        """Switch off what aims at a prop. What holds a leg, or aims at a part of the rig, stays."""
        for bone in self.double.pose.bones:
            for each in () if bone.name in legs else bone.constraints:
                if getattr(each, "target", self.double) not in (self.double, *parts):
                    each.enabled = False

    def armature_on(self, frame: float) -> Any:
        return self.double.evaluated_get(set_scratch_frame(self._scene, frame))

    def bones_on(self, frame: float) -> Any:
        return self.armature_on(frame).pose.bones

    def vertices_of(self, obj: Any) -> tuple[Floats, Any]:
        """A mesh's, as it was last posed, in the armature's space; and the evaluated object."""
        depsgraph = self._scene.view_layers[0].depsgraph
        shown, rig = (each.evaluated_get(depsgraph) for each in (self._copies[obj], self.double))
        matrix = np.array(rig.matrix_world.inverted_safe() @ shown.matrix_world, float)
        return read(shown.data.vertices, "co", 3) @ matrix[:3, :3].T + matrix[:3, 3], shown


@contextmanager
def scratch(armature: Any, others: Sequence[Any] = ()) -> Iterator[ScratchScene]:
    """`others` are copied with it: what it wears, or the objects that it hangs from."""
    scene, made, copies = bpy.data.scenes.new(SCRATCH_NAME), list[Any](), dict[Any, Any]()
    try:
        double = copies[armature] = copy_object(armature, made)
        if armature.data.pose_position == "REST":
            double.data = double.data.copy()
            double.data.pose_position = "POSE"
            made.append(double.data)
        for obj in others:
            # With the objects between, such as an empty that holds a prop on a bone.
            above = carriers_of(obj)
            for each in (obj, *(above[: above.index(armature)] if armature in above else ())):
                copies[each] = copies.get(each) or copy_object(each, made)
        for obj, copy in copies.items():
            _hang(obj, copies, armature)
            switch_on(copy)
            if copy.animation_data:
                copy.animation_data.use_tweak_mode = False
            for modifier in copy.modifiers:
                modifier.show_viewport &= modifier.type not in SIMULATED
            scene.collection.objects.link(copy)
            aim_at_copies(copy, copies)
        double.animation_data_create()
        yield ScratchScene(scene, armature, copies)
    finally:
        bpy.data.batch_remove([*made, scene])


def _hang(obj: Any, copies: Mapping[Any, Any], armature: Any) -> None:
    """From the copy of its parent. A skin that is not under the rig is put there, where it is."""
    copy = copies[obj]
    if obj.parent in copies:
        set_parent(copy, copies[obj.parent])
    elif obj == armature or obj in carriers_of(armature):
        copy.parent = None
    else:
        copy.parent = copies[armature]
        copy.matrix_parent_inverse = armature.matrix_world.inverted_safe() @ outer_space(obj)
