"""Play, and the keymap's stand-in for its keys."""

import traceback
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import EnumProperty, IntProperty

from ..addon.errors import TraverseError
from ..addon.scene import characters
from ..addon.scene.context import Context
from ..addon.viewport import bindings
from ..addon.viewport.session import Ending, Session, viewport_of
from .base import Result, TraverseOperator, sentence
from .takes import bake_and_describe


class TRAVERSE_OT_play(TraverseOperator):
    """Run the character from the keyboard. Enter bakes and Esc stops; either keeps the take"""

    bl_idname = "traverse.play"
    bl_label = "Play"
    # No UNDO: the take and the bake each push a step of their own.
    bl_options = {"GRAB_CURSOR", "BLOCKING"}
    _session: Session

    @classmethod
    def require(cls, context: Context) -> None:
        root = characters.active_character(context)
        characters.check_editable(root)
        characters.settings_of(root)
        viewport_of(context)

    def execute(self, context: Any) -> Result:
        try:
            self._session = Session(context, characters.active_character(context))
            self._session.begin(context)
        except TraverseError as error:
            return self.refuse(error)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: bpy.types.Event) -> Result:
        if Session.current is not self._session:
            return {"CANCELLED"}
        try:
            ending = self._session.handle(event)
        except Exception as error:
            # Blender would drop the operator and leave its timer, its view and the take behind.
            if not isinstance(error, TraverseError):
                traceback.print_exc()
            self.report({"ERROR"}, f"Play stopped. {sentence(error)}")
            ending = Ending.STOP
        return {"RUNNING_MODAL"} if ending is None else self._finish(ending)

    def cancel(self, context: Any) -> None:
        self._session.end()

    def _finish(self, ending: Ending) -> Result:
        take = self._session.end()
        if take is None:
            return {"CANCELLED"}
        bpy.ops.ed.undo_push(message=f"Play {take.name}")
        if ending is Ending.STOP:
            self.report({"INFO"}, f"Kept {take.name}")
            return {"FINISHED"}
        try:
            self.report({"INFO"}, bake_and_describe(take))
        except TraverseError as error:
            self.report({"ERROR"}, f"Kept {take.name}, but could not bake it: {error}")
        else:
            bpy.ops.ed.undo_push(message=f"Bake {take.name}")
        return {"FINISHED"}


class TRAVERSE_OT_key(bpy.types.Operator):
    """A key that Traverse reads during play"""

    bl_idname = bindings.OPERATOR
    bl_label = "Traverse Play Key"
    bl_options = {"INTERNAL"}

    if TYPE_CHECKING:
        action: str
        slot: int
    else:
        action: EnumProperty(
            name="Action", items=[(name, a.label, "") for name, a in bindings.ACTIONS.items()]
        )
        slot: IntProperty(options={"HIDDEN"})

    @classmethod
    def poll(cls, context: Any) -> bool:
        return False


CLASSES = (TRAVERSE_OT_play, TRAVERSE_OT_key)
