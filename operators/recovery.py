"""Get back a play that was cut off."""

from pathlib import Path
from typing import Any

import bpy

from ..addon.core.errors import TraverseError
from ..addon.scene.character import characters
from ..addon.scene.context import Context
from ..addon.scene.takes import recovery
from .base import LocalCharacterOperator, Result, TraverseOperator
from .files import FileOperator


def _recover(operator: TraverseOperator, context: Context, journal: Path) -> str:
    take = recovery.recover(characters.active_character(context), journal)
    if take.item.note:
        operator.report({"WARNING"}, take.item.note)
    return f"Recovered {take.trace.duration:.0f} s"


class TRAVERSE_OT_recover_play(LocalCharacterOperator):
    """Run the inputs of a play that was cut off, and keep them as a take of this character"""

    bl_idname = "traverse.recover_play"
    bl_label = "Recover Play"

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        if not recovery.interrupted():
            raise TraverseError("no play was cut off")

    def run(self, context: Context) -> str:
        return _recover(self, context, recovery.interrupted()[0])


class TRAVERSE_OT_discard_play(TraverseOperator):
    """Delete the inputs of the play that was cut off"""

    bl_idname = "traverse.discard_play"
    bl_label = "Discard Play"
    bl_options = {"INTERNAL"}

    def invoke(self, context: Any, event: bpy.types.Event) -> Result:
        manager: bpy.types.WindowManager = context.window_manager
        return manager.invoke_confirm(self, event)

    def run(self, context: Context) -> None:
        for path in recovery.interrupted()[:1]:
            path.unlink()


class TRAVERSE_OT_recover_other_play(FileOperator, LocalCharacterOperator):
    """Choose a play that was cut off in any file, and run its inputs as a take of this character"""

    bl_idname = "traverse.recover_other_play"
    bl_label = "Recover Another Play"
    bl_options = {"UNDO"}
    suffixes = (".jsonl",)

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        if not recovery.left_behind():
            raise TraverseError("no play was cut off")

    def invoke(self, context: Any, event: bpy.types.Event) -> Result:
        self.filepath = str(max(recovery.left_behind(), key=lambda path: path.stat().st_mtime))
        return super().invoke(context, event)

    def run(self, context: Context) -> str:
        path = Path(bpy.path.abspath(self.filepath))
        if path.name not in (each.name for each in recovery.left_behind()):
            raise TraverseError(f"{path} is not a play that was cut off")
        return _recover(self, context, path)


CLASSES = (TRAVERSE_OT_recover_play, TRAVERSE_OT_discard_play, TRAVERSE_OT_recover_other_play)
