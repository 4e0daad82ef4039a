"""What the operators share: a refusal becomes a disabled button or a report, never a traceback."""

from collections.abc import Sized
from typing import TYPE_CHECKING, Any, ClassVar

import bpy
from bpy.props import IntProperty

from ..addon.core.errors import TraverseError, sentence
from ..addon.play.session import Session
from ..addon.scene import undo
from ..addon.scene.character import characters
from ..addon.scene.context import Context, redraw_everywhere
from ..addon.scene.takes import store
from ..addon.scene.takes.store import Take

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import OperatorReturnItems

    Result = set[OperatorReturnItems]
else:
    Result = set


class TraverseOperator(bpy.types.Operator):
    bl_options = {"REGISTER", "UNDO"}
    work_timers: ClassVar[list[bpy.types.Timer]] = []
    """Holds one while long work is under way, which another window must not disturb."""

    @classmethod
    def require(cls, context: Context) -> None:
        """Raise the reason why the operator cannot run now, if there is one."""

    def run(self, context: Context) -> str | None:
        """Do the work, and give the line to report."""
        raise NotImplementedError

    @classmethod
    def refusal(cls, context: Context) -> str:
        try:
            if Session.current:
                raise TraverseError("stop playing first")
            if "UNDO" in cls.bl_options:
                characters.check_local_scene(context.scene)
            cls.require(context)
        except TraverseError as error:
            return sentence(error)
        return ""

    @classmethod
    def poll(cls, context: Any) -> bool:
        if reason := cls.refusal(context):
            cls.poll_message_set(reason)
        return not reason

    def execute(self, context: Any) -> Result:
        try:
            self.check_idle()
            message = self.run(context)
        except TraverseError as error:
            return self.refuse(error)
        return self.conclude(message)

    def check_idle(self) -> None:
        """Not part of `poll`, since Blender 4.3 leaves a button under the pointer greyed out."""
        if self.work_timers:
            raise TraverseError("wait for the work under way, or stop it with Esc")

    def conclude(self, message: str | None) -> Result:
        if "UNDO" in self.bl_options and undo.is_editing() and not bpy.app.background:
            undo.push(self.bl_label)
        if message:
            self.report({"INFO"}, message)
        redraw_everywhere()
        return {"FINISHED"}

    def refuse(self, error: TraverseError) -> Result:
        self.report({"ERROR"}, sentence(error))
        return {"CANCELLED"}


def active_take(context: Context) -> Take:
    return store.required_take(characters.active_character(context))


class CharacterOperator(TraverseOperator):
    """Changes the active character's settings or animation."""

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        characters.check_not_linked(characters.active_character(context))


class LocalCharacterOperator(TraverseOperator):
    """Changes the active character's takes or its body."""

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        characters.check_local(characters.active_character(context))


class TakeOperator(TraverseOperator):
    """Needs an active take."""

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        active_take(context)


class RowOperator:
    """For an operator that acts on one row of a list."""

    if TYPE_CHECKING:
        index: int
    else:
        index: IntProperty(min=0, options={"HIDDEN"})

    def checked_index(self, rows: Sized, noun: str) -> int:
        if self.index >= len(rows):
            raise TraverseError(f"there is no such {noun}")
        return self.index
