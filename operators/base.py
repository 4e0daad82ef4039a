"""What the operators share: a refusal becomes a disabled button or a report, never a traceback."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import bpy
from bpy.props import BoolProperty, StringProperty

from ..addon.errors import TraverseError
from ..addon.scene import characters, takes, undo
from ..addon.scene.context import Context
from ..addon.scene.takes import Take
from ..addon.viewport.session import Session

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import OperatorReturnItems

    Result = set[OperatorReturnItems]
else:
    Result = set


def sentence(error: Exception) -> str:
    message = str(error)
    return message[:1].upper() + message[1:]


class TraverseOperator(bpy.types.Operator):
    bl_options = {"REGISTER", "UNDO"}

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
            message = self.run(context)
        except TraverseError as error:
            return self.refuse(error)
        return self.conclude(context, message)

    def conclude(self, context: Context, message: str | None) -> Result:
        if "UNDO" in self.bl_options and undo.is_editing() and not bpy.app.background:
            undo.push(self.bl_label)
        if message:
            self.report({"INFO"}, message)
        for area in context.screen.areas if context.screen else ():
            area.tag_redraw()
        return {"FINISHED"}

    def refuse(self, error: TraverseError) -> Result:
        self.report({"ERROR"}, sentence(error))
        return {"CANCELLED"}


def active_take(context: Context) -> Take:
    return takes.required_take(characters.active_character(context))


class TakeOperator(TraverseOperator):
    """Changes the active take, or makes something of it."""

    @classmethod
    def require(cls, context: Context) -> None:
        characters.check_editable(active_take(context).character)


class FileOperator(TraverseOperator):
    """Asks for a file first."""

    suffixes: ClassVar[tuple[str, ...]] = (".json",)

    if TYPE_CHECKING:
        filepath: str
        check_existing: bool
        filter_glob: str
    else:
        filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE"})
        check_existing: BoolProperty(options={"HIDDEN", "SKIP_SAVE"})
        filter_glob: StringProperty(options={"HIDDEN"})

    def suggested_name(self, context: Context) -> str:
        """The name for a file that is to be written. Empty for one that is to be read."""
        return ""

    def invoke(self, context: Any, event: bpy.types.Event) -> Result:
        self.filter_glob = ";".join(f"*{suffix}" for suffix in self.suffixes)
        if name := self.suggested_name(context):
            self.filepath, self.check_existing = bpy.path.clean_name(name) + self.suffixes[0], True
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Any) -> bool:
        """Add the suffix in the browser, so that it warns about the real file."""
        typed = self.filepath
        if self.check_existing and Path(typed).name:
            self.filepath = str(self.output_path())
        return self.filepath != typed

    def output_path(self) -> Path:
        path = Path(bpy.path.abspath(self.filepath))
        if not self.filepath or not path.name:
            raise TraverseError("give a file name")
        return (
            path
            if path.suffix.lower() in self.suffixes
            else path.with_name(path.name + self.suffixes[0])
        )
