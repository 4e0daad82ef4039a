"""What the panels share."""

import textwrap
from typing import Any, ClassVar, cast

import bpy

from ..addon.core.errors import TraverseError
from ..addon.play.session import Session
from ..addon.scene.character import characters
from ..addon.scene.context import Context
from ..addon.simulation.settings import Settings
from ..operators.base import TraverseOperator, active_take
from .jobs import SHOT, job_of

CHARACTER_WIDTH = 5.8
"""About how wide a letter is, in unscaled pixels."""
PANEL_MARGINS, ICON_WIDTH = 76, 22


class SidebarPanel(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Traverse"
    jobs: ClassVar[tuple[str, ...]] = ()
    """Those that it is for, or none for all. There is no job until there is a character."""

    @classmethod
    def poll(cls, context: Any) -> bool:
        return not cls.jobs or job_of(context) in cls.jobs or shown_character(context) is None

    def draw(self, context: Any) -> None:
        self.fill(cast(bpy.types.UILayout, self.layout), context)

    def fill(self, layout: bpy.types.UILayout, context: Context) -> None:
        raise NotImplementedError


class CharacterPanel(SidebarPanel):
    """Shown while there is a character to show."""

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and shown_character(context) is not None


class TakePanel(SidebarPanel):
    """Under Takes, while there is one that can be read."""

    bl_parent_id = "TRAVERSE_PT_takes"
    bl_options = {"DEFAULT_CLOSED"}
    jobs = (SHOT,)

    @classmethod
    def poll(cls, context: Any) -> bool:
        try:
            return super().poll(context) and active_take(context).shown_trace is not None
        except TraverseError:
            return False


def shown_character(context: Context) -> bpy.types.Object | None:
    try:
        return characters.active_character(context)
    except TraverseError:
        return None


def shown_settings(context: Context) -> Settings | None:
    """None if they do not go together."""
    try:
        return characters.settings_of(characters.active_character(context))
    except TraverseError:
        return None


def letters_across(context: Context, has_icon: bool = False) -> int:
    pixels = context.region.width / context.preferences.system.ui_scale - PANEL_MARGINS
    return max(12, int((pixels + ICON_WIDTH * (not has_icon)) / CHARACTER_WIDTH))


def paragraph(layout: Any, context: Context, text: str, icon: str = "NONE") -> None:
    """Text wrapped to the sidebar, which would otherwise cut it short."""
    column = layout.column(align=True)
    column.scale_y = 0.8
    for index, line in enumerate(textwrap.wrap(text, letters_across(context, icon != "NONE"))):
        column.label(text=line, icon="BLANK1" if index and icon != "NONE" else icon)


def big_button(layout: Any, context: Context, operator: type[TraverseOperator], icon: str) -> None:
    """A main action, with the reason under it when it cannot be used."""
    row = layout.row()
    row.scale_y = 1.5
    row.operator(operator.bl_idname, icon=icon)
    if not Session.current and (reason := operator.refusal(context)):
        paragraph(layout, context, reason, "INFO")


def settings_column(layout: Any) -> Any:
    layout.use_property_decorate = False
    return layout.column(align=True)
