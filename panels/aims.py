"""What the active take looks at and faces, and whom a character follows."""

from typing import Any, cast

from ..addon.core.errors import TraverseError, sentence
from ..addon.scene.character import characters
from ..addon.scene.context import Context
from ..addon.scene.directing import aim_fields, applying, reactions
from ..addon.scene.directing.range_edits import FACES, LOOKS
from ..addon.scene.properties import character_data
from ..addon.scene.takes import store
from ..addon.scene.takes.store import Take
from ..operators import aims as operators
from ..operators.base import active_take
from .base import CharacterPanel, TakePanel, paragraph
from .jobs import SHOT

ICONS = {LOOKS: "HIDE_OFF", FACES: "CON_TRACKTO"}


class TRAVERSE_PT_aims(TakePanel):
    bl_label = "Look and Face"

    @classmethod
    def register(cls) -> None:
        aim_fields.attach()

    @classmethod
    def unregister(cls) -> None:
        aim_fields.detach()

    def fill(self, layout: Any, context: Context) -> None:
        take, row = active_take(context), layout.row(align=True)
        row.operator(operators.TRAVERSE_OT_look_at.bl_idname, icon=ICONS[LOOKS])
        row.operator(operators.TRAVERSE_OT_face.bl_idname, icon=ICONS[FACES])
        if reason := operators.TRAVERSE_OT_face.refusal(context):
            paragraph(layout, context, reason, "INFO")
        else:
            others = operators.others_selected(context)
            paragraph(layout, context, f"Target: {others[0].name if others else operators.CURSOR}")
        has_fields = not operators.TRAVERSE_OT_remove_aim.refusal(context)
        for number, span in enumerate(aim_fields.rows_of(take)):
            column = layout.column(align=True)
            row = column.row(align=True)
            for button in (
                row.operator(
                    operators.TRAVERSE_OT_set_aim_target.bl_idname,
                    text=span.label,
                    icon=ICONS[span.kind],
                    translate=False,
                ),
                row.operator(operators.TRAVERSE_OT_remove_aim.bl_idname, text="", icon="REMOVE"),
            ):
                button.kind, button.index = span.kind, span.number
            row = column.row(align=True)
            if has_fields and number < aim_fields.MOST_ROWS:
                for name, text in zip(aim_fields.NAMES, ("From", "To"), strict=True):
                    row.prop(character_data(take.character), name, index=number, text=text)
            else:
                row.label(text=f"Frames {span.first} to {span.last}")
        if (refusal := applying.refusal_of(take)) and aim_fields.rows_of(take):
            red = layout.column()
            red.alert = True
            paragraph(red, context, sentence(refusal.message), "ERROR")


class TRAVERSE_PT_follow(CharacterPanel):
    bl_label = "Follow a Character"
    jobs = (SHOT,)
    bl_parent_id = "TRAVERSE_PT_takes"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: Any, context: Context) -> None:
        follow = operators.TRAVERSE_OT_follow
        asked = cast(Any, context.window_manager).operator_properties_last(follow.bl_idname)
        column = layout.column(align=True)
        column.prop(asked, "distance")
        column.operator(follow.bl_idname, icon="TRACKING_FORWARDS").distance = asked.distance
        if reason := follow.refusal(context):
            paragraph(layout, context, reason, "INFO")
        else:
            paragraph(layout, context, f"Leader: {operators.leader_in(context).name}")
        take = store.active_take(characters.active_character(context))
        if take and (leader := take.item.leader) and _is_following(take):
            said = f'This take follows "{leader.name}" again after each note on it'
            paragraph(layout, context, said, "LINKED")
            layout.operator(operators.TRAVERSE_OT_stop_following.bl_idname, icon="UNLINKED")


def _is_following(take: Take) -> bool:
    try:
        return bool(reactions.followed_by(take))
    except TraverseError:
        return False


CLASSES = (TRAVERSE_PT_aims, TRAVERSE_PT_follow)
