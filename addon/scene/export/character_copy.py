"""Copies of a character and of all that follows it, which perform a take."""

from typing import Any

import bpy

from ...core.errors import TraverseError
from .. import compat, units
from ..bake import bodies, planning, status, strips, tables
from ..bake.runs import Run
from ..bake.tables import Curves
from ..character.followers import Followers
from ..fcurves import drivers_of
from ..frames import timeline
from ..frames.copies import aim_at_copies, copy_object, set_parent
from ..frames.evaluation import dependencies
from ..frames.simulations import is_simulated
from ..rigs import binding, bone_keys
from ..takes.store import Take
from ..takes.take_fit import check_fits


class CharacterCopy:
    """They last as the frame's guard does."""

    def __init__(
        self, guard: timeline.FrameGuard, root: bpy.types.Object, camera: bpy.types.Object | None
    ) -> None:
        self.root, self.body = root, binding.rig_of(root)
        self._scene, self._made = guard.scene, list[Any]()
        self.is_in_the_scene = False
        """Whether the originals perform the take too."""
        guard.on_end(lambda: bpy.data.batch_remove(self._made))
        followers, uses = Followers(), dependencies(guard)
        self.exported = [obj for obj in guard.scene.objects if followers.leader_of(obj) == root]
        self.exported += [camera] if camera and camera not in self.exported else []
        needed, followers_of_root = uses.upstream(self.exported), uses.downstream([root])
        self.is_tied_to_scene = not uses.tied_to_scene.isdisjoint(self.exported)
        self.simulations = [block for block in needed if is_simulated(block, guard.scene)]
        self.originals = uses.downstream(self.simulations).intersection(self.exported)
        """Those that are read in the scene, since a copy has no simulation's cache."""

        self.of: dict[Any, Any] = {}
        """Each original, object or data, and its copy."""
        # Such as an empty that follows the character, and that the camera aims at.
        between = [block for block in needed & followers_of_root if block.id_type == "OBJECT"]
        objects, rendered = {*self.exported, *between}, _in_rendered_collections(guard.scene)
        for obj in objects:
            copy = self.of[obj] = self.copy_of(obj)
            keys = getattr(obj.data, "shape_keys", None)
            if obj.type == "ARMATURE" or drivers_of(obj.data) or drivers_of(keys):
                self.of[obj.data] = self.with_own_data(copy).data
                self.of |= {keys: copy.data.shape_keys} if keys else {}
        for obj in objects:
            if obj.parent in self.of:
                set_parent(self.of[obj], self.of[obj.parent])
        for copy in self.of.values():
            aim_at_copies(copy, self.of)
        self.unrendered = set(self.exported) - rendered - {camera}
        """Those whose collections keep them out of renders."""

    def copy_of(self, obj: Any) -> Any:
        """One that takes no part in the scene's physics."""
        copy = copy_object(obj, self._made)
        for modifier in [each for each in copy.modifiers if each.type == "COLLISION"]:
            copy.modifiers.remove(modifier)
        if copy.field:
            copy.field.strength = 0
        return copy

    def owned(self, block: Any) -> Any:
        self._made.append(block)
        return block

    def with_own_data(self, copy: Any) -> Any:
        copy.data = self.owned(copy.data.copy())
        return copy

    def perform(self, take: Take) -> None:
        """As the scene does, if it plays this take's bake. Otherwise, as it would after a bake."""
        options, trace = planning.Options.of(self._scene, 0, False), take.trace
        check_fits(self._scene, trace, take.name)
        self.is_in_the_scene = bool(status.playing_bake(self.root, take, options))
        if self.is_in_the_scene:
            return
        if self.simulations:
            raise TraverseError(
                f'"{min(obj.name for obj in self.simulations)}" is simulated, and so can only be '
                "exported as the scene plays it; bake this take first"
            )
        run = Run.of(take, units.frame_rate(self._scene))
        plan = planning.plan_root(self.root, run, options, {})
        self._play(self.root, plan.root)
        if plan.squash and plan.visual:
            self._play(plan.squash.visual, plan.visual, keeps_own_keys=True)
        if rig := self.body:
            performance = bodies.performance_of(self.root, run, plan)
            channels = bone_keys.channels_of(rig, performance.performer, performance.poses)
            self._play(rig, bone_keys.dense_curves(channels, plan.frames, performance.cuts))
            self.of[rig].data.pose_position = "POSE"

    def _play(self, obj: bpy.types.Object, curves: Curves, keeps_own_keys: bool = False) -> None:
        copy, action = self.of[obj], self.owned(bpy.data.actions.new("Double"))
        tables.write_curves(action, curves)
        animation = copy.animation_data_create()
        animation.use_tweak_mode = False
        for track in animation.nla_tracks:
            track.is_solo = False
        for driver in drivers_of(copy) if not copy.pose else ():  # A rig's own go on working.
            driver.mute = (driver.data_path, driver.array_index) in curves
        with strips.place_for_a_bake(copy) as after:
            if animation.action and not strips.is_action_a_layer(animation):
                after = strips.push_down(copy, after) if keeps_own_keys else after
                compat.assign_action(copy, None)
            strips.add_bake(copy, after, action, "", "HOLD")


def _in_rendered_collections(scene: bpy.types.Scene) -> set[bpy.types.Object]:
    layers, found = [timeline.view_layer_of(scene).layer_collection], set[bpy.types.Object]()
    for layer in layers:
        if not layer.collection.hide_render:
            layers += layer.children
            found.update(() if layer.exclude else layer.collection.objects)
    return found
