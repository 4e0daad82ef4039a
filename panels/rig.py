"""The character's body: binding a rig, and its clips."""

import json
from typing import Any

import bpy

from ..addon.animation.humanoid_map import JOINTS, REQUIRED, title_of_joint
from ..addon.animation.sources.clip_types import GAITS, POSED, ClipType, source_of
from ..addon.scene.character import characters
from ..addon.scene.context import Context
from ..addon.scene.enums import title_of
from ..addon.scene.properties import TraverseRig, character_data
from ..addon.scene.rigs import binding, borrowing
from ..addon.simulation import registry
from ..addon.simulation.settings import Settings
from ..operators import rigs as operators
from .base import CharacterPanel, paragraph, shown_character, shown_settings
from .jobs import CHARACTER

MOST_OFFERED = 5


class TRAVERSE_UL_clips(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, name: Any
    ) -> None:
        row = layout.split(factor=0.36)
        row.label(text=title_of(item.clip or "not installed"))
        # A borrowed action's name starts with its rig's, which would leave no room for its own.
        prefix = f"{data.armature.name} " if data.armature else ""
        row.label(text=item.action.name.removeprefix(prefix) if item.action else "Choose an action")


class TRAVERSE_MT_clip_sources(bpy.types.Menu):
    bl_label = "Use Clips From"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        for armature in borrowing.lenders_to(characters.active_character(context)):
            name = operators.TRAVERSE_OT_use_clips.bl_idname
            layout.operator(name, text=armature.name, icon="ARMATURE_DATA").armature = armature.name
        layout.operator_context = "INVOKE_DEFAULT"
        layout.operator(
            operators.TRAVERSE_OT_import_clips.bl_idname, text="Files or a Folder…", icon="IMPORT"
        )


class TRAVERSE_PT_rig(CharacterPanel):
    bl_label = "Rig"
    jobs = (CHARACTER,)

    def fill(self, layout: bpy.types.UILayout, context: Context) -> None:
        root = characters.active_character(context)
        armature, rig = binding.rig_of(root), character_data(root).rig
        if armature is None:
            if binding.is_bound(root):
                paragraph(layout, context, "Its rig has been deleted or unparented.", "ERROR")
                layout.operator(operators.TRAVERSE_OT_unbind_rig.bl_idname)
            self._offer_rigs(layout, context)
            return
        heading = layout.split(factor=0.68)
        heading.label(text=f"{armature.name}, {rig.height:.2f} m", icon="ARMATURE_DATA")
        heading.operator(operators.TRAVERSE_OT_unbind_rig.bl_idname)
        for problem in binding.problems_of(root):
            paragraph(layout, context, problem, "ERROR")
        fits = layout.column(align=True)
        fits.operator(operators.TRAVERSE_OT_fit_capsule.bl_idname)
        if rig.clips:
            fits.operator(operators.TRAVERSE_OT_fit_speeds.bl_idname)
        self._list_clips(layout, context, rig)
        row = layout.split(factor=0.45)
        row.label(text="Root Motion")
        row.prop_search(rig, "root_bone", armature.data, "bones", text="")

    @staticmethod
    def _offer_rigs(layout: Any, context: Context) -> None:
        column, free = layout.column(align=True), binding.free_armatures(context)
        for armature in free[:MOST_OFFERED]:
            button = column.operator(
                operators.TRAVERSE_OT_bind_rig.bl_idname,
                text=f'Bind "{armature.name}"',
                icon="ARMATURE_DATA",
            )
            button.armature = armature.name
        column.operator(operators.TRAVERSE_OT_add_mannequin.bl_idname, icon="OUTLINER_OB_ARMATURE")
        if not free:
            paragraph(layout, context, "To bind your own rig, import or append it into this scene.")

    @staticmethod
    def _list_clips(layout: Any, context: Context, rig: TraverseRig) -> None:
        row = layout.row()
        row.template_list("TRAVERSE_UL_clips", "", rig, "clips", rig, "active_clip", rows=3)
        side = row.column(align=True)
        side.operator_menu_enum(
            operators.TRAVERSE_OT_add_clip.bl_idname, "clip", text="", icon="ADD"
        )
        side.operator(operators.TRAVERSE_OT_remove_clip.bl_idname, text="", icon="REMOVE")
        side.operator(operators.TRAVERSE_OT_measure_rig.bl_idname, text="", icon="FILE_REFRESH")
        if 0 <= rig.active_clip < len(rig.clips):
            chosen = rig.clips[rig.active_clip]
            layout.prop(chosen, "action", text="")
            if (
                chosen.clip in GAITS
                and chosen.action
                and chosen.measured == chosen.action.name_full
            ):
                layout.label(text=f"{chosen.speed:.2f} m/s, each foot down {chosen.contact:.0%}")
        if rig.is_humanoid:
            layout.menu(TRAVERSE_MT_clip_sources.__name__)
        listed = {row.action.name for row in rig.clips if row.action}
        for name in sorted(listed & {*_found(rig).get("idle", ())}):
            paragraph(
                layout, context, f'"{name}" does not move this rig, and is not played', "ERROR"
            )
        for line in _stand_ins(rig, shown_settings(context)):
            paragraph(layout, context, line, "INFO")


class TRAVERSE_PT_bone_map(CharacterPanel):
    bl_label = "Bone Map"
    bl_parent_id = "TRAVERSE_PT_rig"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool((root := shown_character(context)) and binding.rig_of(root))

    def fill(self, layout: Any, context: Context) -> None:
        found = _found(character_data(characters.active_character(context)).rig)
        if not found:
            layout.operator(operators.TRAVERSE_OT_measure_rig.bl_idname, text="Find the Joints")
            return
        column = layout.column(align=True)
        for joint in JOINTS:
            bone, control = found["joints"].get(joint, ("", ""))
            row = column.split(factor=0.5, align=True)
            row.alert = not bone and joint in REQUIRED
            row.label(text=title_of_joint(joint))
            button = row.operator(
                operators.TRAVERSE_OT_map_joint.bl_idname,
                text=control or bone or "None",
                icon="CON_KINEMATIC" if control else "BONE_DATA" if bone else "NONE",
            )
            button.joint = joint


def _found(rig: TraverseRig) -> dict[str, Any]:
    return dict(json.loads(rig.found or "{}"))


def _stand_ins(rig: TraverseRig, settings: Settings | None) -> list[str]:
    mapped = {row.clip for row in rig.clips if row.action}
    if rig.is_humanoid and not mapped:
        return [f"Every clip is {POSED}"]
    missing: dict[str, list[str]] = {}
    for clip in registry.declared(ClipType, settings.abilities if settings else None):
        source = source_of(clip, mapped, rig.is_humanoid)
        if source != clip:
            is_squatted = rig.is_humanoid and clip.startswith("crouch")
            said = (
                POSED
                if source == POSED or is_squatted
                else f"uses {title_of(source) if source else 'the rest pose'}"
            )
            missing.setdefault(said, []).append(title_of(clip))
    return [f"{', '.join(clips)}: {said}" for said, clips in missing.items()]


CLASSES = (
    TRAVERSE_UL_clips,
    TRAVERSE_MT_clip_sources,
    TRAVERSE_PT_rig,
    TRAVERSE_PT_bone_map,
)
