"""Bake the active take, or its view."""

import math
from typing import TYPE_CHECKING, Any

from bpy.props import BoolProperty

from ..addon.core.errors import TraverseError
from ..addon.scene.bake import actions, baking, cameras, planning, polish_keys, replanting, sections
from ..addon.scene.character import characters
from ..addon.scene.character.characters import check_not_linked, scene_of
from ..addon.scene.context import Context
from ..addon.scene.directing import shots
from ..addon.scene.frames import timeline
from ..addon.scene.options import scene_options
from ..addon.scene.rigs import binding
from ..addon.scene.takes.store import Take
from .base import CharacterOperator, TakeOperator, active_take


def bake_and_describe(take: Take) -> str:
    baked = shots.bake(take.character, take)
    clock = planning.clock_of(scene_of(take.character), take.shown_trace)
    return f'Baked "{baked.action.name}" on frames {clock.first} to {clock.last}: {baked}'


def last_frame_of_shot(take: Take) -> int:
    """On the timeline. A note on this take may have pushed the bakes of later ones along."""
    scene = scene_of(take.character)
    ends = (each.last * timeline.stretch(scene) for each in sections.in_use(take.character))
    return math.ceil(max([baking.timeline_range(scene, take.shown_trace)[1], *ends]))


class TRAVERSE_OT_bake(TakeOperator, CharacterOperator):
    """Key the active take's motion on the character, as a new action"""

    bl_idname = "traverse.bake"
    bl_label = "Bake"

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        actions.check_assignable(active_take(context).character)

    def run(self, context: Context) -> str:
        return bake_and_describe(active_take(context))


class TRAVERSE_OT_plant_feet(TakeOperator, CharacterOperator):
    """Fit the body to the root's curves as you have edited them. Those are left as they are"""

    bl_idname = "traverse.plant_feet"
    bl_label = "Plant Feet Again"

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        replanting.baked_section(active_take(context))

    def run(self, context: Context) -> str:
        replanting.plant_feet(take := active_take(context))
        return f'Fitted the body to the curves of "{take.character.name}"'


def _selected_bones(context: Any) -> list[Any]:
    return list(context.selected_pose_bones_from_active_object or ())


class TRAVERSE_OT_key_pose(CharacterOperator):
    """Key the selected bones over the bake. The change fades in and out over a few frames"""

    bl_idname = "traverse.key_pose"
    bl_label = "Key Pose"

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        rig = binding.required_rig(characters.active_character(context))
        if not sections.in_use(rig):
            raise TraverseError("bake a take first")
        for block in filter(None, (rig, actions.action_of(rig))):
            check_not_linked(block)
        actions.check_assignable(rig)
        if not any(bone.id_data == rig for bone in _selected_bones(context)):
            raise TraverseError(f'select bones of "{rig.name}" in Pose Mode')

    def run(self, context: Context) -> str:
        bones, scene = _selected_bones(context), context.scene
        span = max(scene_options(scene).blend // 2, 1)
        polish_keys.key_pose(bones[0].id_data, bones, scene.frame_current, span)
        return f"Keyed the pose on frame {scene.frame_current}"


class TRAVERSE_OT_bake_camera(TakeOperator):
    """Make a new camera with the view that the active take was played with"""

    bl_idname = "traverse.bake_camera"
    bl_label = "Bake Camera"

    if TYPE_CHECKING:
        follow: bool
    else:
        follow: BoolProperty(
            name="Follow View",
            description="Follow the character from behind, whatever view it was played with",
            options={"SKIP_SAVE"},
        )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        follow = "Make a new camera that follows the active take from behind"
        return follow if properties.follow else cls.__doc__ or ""

    def run(self, context: Context) -> str:
        take = active_take(context)
        camera = cameras.bake_camera(take, self.follow)
        made = f'Made "{camera.name}"'
        if not self.follow and take.recording.views is None:
            made += ", since the take was not played by hand"
        if context.scene.camera != camera:
            return f"{made}. Select it, and Ctrl Numpad 0 looks through it"
        return f"{made}. Numpad 0 looks through it"


class TRAVERSE_OT_fit_frame_range(TakeOperator):
    """Extend the scene's frame range to hold the active take, and the bakes after it"""

    bl_idname = "traverse.fit_frame_range"
    bl_label = "Extend Frame Range"

    def run(self, context: Context) -> None:
        scene, take = context.scene, active_take(context)
        baking.extend_frame_range(scene, take.trace)
        scene.frame_end = max(scene.frame_end, last_frame_of_shot(take))


CLASSES = (
    TRAVERSE_OT_bake,
    TRAVERSE_OT_plant_feet,
    TRAVERSE_OT_key_pose,
    TRAVERSE_OT_bake_camera,
    TRAVERSE_OT_fit_frame_range,
)
