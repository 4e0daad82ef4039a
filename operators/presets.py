"""Change many settings at once: apply, save and remove presets, and drop an ability."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ..addon.scene.character import characters, presets
from ..addon.scene.context import Context
from ..addon.scene.properties import character_data
from ..addon.scene.rigs import fitting
from .base import CharacterOperator, Result, TraverseOperator


class PresetOperator(TraverseOperator):
    if TYPE_CHECKING:
        preset: str
    else:
        preset: StringProperty(name="Name")


class TRAVERSE_OT_apply_preset(PresetOperator, CharacterOperator):
    """Give the character all of this preset's settings"""

    bl_idname = "traverse.apply_preset"
    bl_label = "Apply Preset"
    bl_options = {"UNDO"}

    def run(self, context: Context) -> str:
        root = characters.active_character(context)
        is_kept = fitting.apply_preset(root, presets.load(self.preset))
        return f"Applied {self.preset}" + ", at the size that fits the rig" * is_kept


class TRAVERSE_OT_save_preset(PresetOperator):
    """Save the character's settings as a preset, for use in any file and in routes"""

    bl_idname = "traverse.save_preset"
    bl_label = "Save Preset"
    bl_options = set()
    bl_property = "preset"

    if TYPE_CHECKING:
        replace: bool
    else:
        replace: BoolProperty(
            name="Replace", description="Overwrite a preset of this name", options={"SKIP_SAVE"}
        )

    @classmethod
    def require(cls, context: Context) -> None:
        characters.settings_of(characters.active_character(context))

    def invoke(self, context: Any, event: bpy.types.Event) -> Result:
        manager: bpy.types.WindowManager = context.window_manager
        return manager.invoke_props_dialog(self)

    def run(self, context: Context) -> str:
        settings = characters.settings_of(characters.active_character(context))
        presets.save(self.preset, settings, self.replace)
        return f'Saved the preset "{self.preset}"'


class TRAVERSE_OT_remove_preset(PresetOperator):
    """Delete this saved preset. This cannot be undone"""

    bl_idname = "traverse.remove_preset"
    bl_label = "Delete Preset"
    bl_options = set()

    def invoke(self, context: Any, event: bpy.types.Event) -> Result:
        title = f'Delete the preset "{self.preset}"?'
        manager: bpy.types.WindowManager = context.window_manager
        return manager.invoke_confirm(self, event, title=title)

    def run(self, context: Context) -> str:
        presets.remove(self.preset)
        return f'Deleted the preset "{self.preset}"'


class TRAVERSE_OT_drop_ability(CharacterOperator):
    """Go on without this ability. Takes that were made with it keep their motion"""

    bl_idname = "traverse.drop_ability"
    bl_label = "Turn Off"
    bl_options = {"UNDO", "INTERNAL"}

    if TYPE_CHECKING:
        ability: str
    else:
        ability: StringProperty(options={"HIDDEN"})

    def run(self, context: Context) -> None:
        settings = character_data(characters.active_character(context)).settings
        settings.set_ability(self.ability, False)


CLASSES = (
    TRAVERSE_OT_drop_ability,
    TRAVERSE_OT_apply_preset,
    TRAVERSE_OT_save_preset,
    TRAVERSE_OT_remove_preset,
)
