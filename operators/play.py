"""Play, and the keymap's stand-in for its keys."""

import traceback
from contextlib import suppress
from typing import TYPE_CHECKING, Any, ClassVar

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty

from ..addon.core import checks
from ..addon.core.errors import TraverseError, sentence
from ..addon.formats import blend
from ..addon.play import bindings, pad_bindings
from ..addon.play.session import Ending, Session, end_play, viewport_of
from ..addon.scene import undo
from ..addon.scene.bake import conforming
from ..addon.scene.character import characters
from ..addon.scene.context import Context, current
from ..addon.scene.enums import live_items
from ..addon.scene.takes import entrances, store
from ..addon.simulation import registry
from .bake import bake_and_describe
from .base import Result, TraverseOperator

TIMER_STEP = 1 / 120


class TRAVERSE_OT_play(TraverseOperator):
    """Run the character with keys or a gamepad. Enter bakes and Esc stops; either keeps the take"""

    bl_idname = bindings.PLAY
    bl_label = "Play"
    # No UNDO: the take and the bake each push a step of their own.
    bl_options = {"GRAB_CURSOR", "BLOCKING"}
    _session: Session
    _earlier: str
    """The `uid` of the take that it continues."""
    _timer: ClassVar[bpy.types.Timer | None] = None

    if TYPE_CHECKING:
        from_frame: bool
        from_end: bool
    else:
        from_frame: BoolProperty(name="From This Frame", options={"SKIP_SAVE"})
        from_end: BoolProperty(name="Continue", options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        if properties.from_end:
            return "Play on from the end of the active take, as a new take that joins it"
        punch_in = "Go on from this frame of the active take, after a short pre-roll, as a new take"
        return punch_in if properties.from_frame else cls.__doc__ or ""

    @classmethod
    def require(cls, context: Context) -> None:
        root = characters.active_character(context)
        characters.check_local(root)
        registry.check_installed(characters.settings_of(root).abilities)
        viewport_of(context)

    def execute(self, context: Any) -> Result:
        try:
            self.check_idle()
            root = characters.active_character(context)
            take = store.required_take(root) if self.from_frame or self.from_end else None
            conforming.follow_slides(root)
            self._earlier = take.uid if take and self.from_end else ""
            self._session = Session(context, root, take, self.from_end)
            self._session.begin(context)
        except TraverseError as error:
            return self.refuse(error)
        TRAVERSE_OT_play._timer = context.window_manager.event_timer_add(
            TIMER_STEP, window=context.window
        )
        context.window_manager.modal_handler_add(self)
        _wrap_the_pointer(context.preferences)
        if note := self._session.note:
            self.report({"WARNING"}, note)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: bpy.types.Event) -> Result:
        if Session.current is not self._session:
            self._remove_timer()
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
        self._remove_timer()
        self._session.end(may_lose_file=True)

    @classmethod
    def _remove_timer(cls) -> None:
        if cls._timer:
            current().window_manager.event_timer_remove(cls._timer)
        cls._timer = None

    def _finish(self, ending: Ending) -> Result:
        self._remove_timer()
        take = self._session.end()
        if take is None:
            return {"CANCELLED"}
        undo.push(f"Play {take.name}")
        if ending is Ending.STOP:
            self.report({"INFO"}, f"Kept {take.name}")
            return {"FINISHED"}
        self._bake(take)
        return {"FINISHED"}

    def _bake(self, take: store.Take) -> None:
        """After the takes that it continues, or it would start in the middle of nowhere."""
        earlier, said = store.Take(take.character, self._earlier), []
        try:
            for each in (*(entrances.unbaked_up_to(earlier) if self._earlier else ()), take):
                said.append(bake_and_describe(each))
            self.report({"INFO"}, said[-1])
        except TraverseError as error:
            self.report({"ERROR"}, f"Kept {take.name}, but could not bake it: {error}")
        if said:
            undo.push(f"Bake {take.name}")


def _wrap_the_pointer(preferences: Any) -> None:
    """Blender reads Continuous Grab once, as it takes the pointer. Off, mouse look stops."""
    if not preferences.inputs.use_mouse_continuous:
        was_dirty, preferences.inputs.use_mouse_continuous = preferences.is_dirty, True

        def put_back() -> None:
            preferences.inputs.use_mouse_continuous, preferences.is_dirty = False, was_dirty

        bpy.app.timers.register(put_back, persistent=True)


class TRAVERSE_OT_key(bpy.types.Operator):
    """A key that Traverse reads during play"""

    bl_idname = bindings.OPERATOR
    bl_label = "Traverse Play Key"
    bl_options = {"INTERNAL"}

    if TYPE_CHECKING:
        action: str
        slot: int
    else:
        action: EnumProperty(name="Action", items=live_items(bindings.actions, blend.KEY_ACTIONS))
        slot: IntProperty(options={"HIDDEN"})

    @classmethod
    def poll(cls, context: Any) -> bool:
        return False


class TRAVERSE_OT_reset_keys(TraverseOperator):
    """Go back to the default keys and gamepad buttons for play"""

    bl_idname = "traverse.reset_keys"
    bl_label = "Reset Keys"
    bl_options = {"INTERNAL"}

    def run(self, context: Context) -> None:
        bindings.reset()
        pad_bindings.reset()


PAD_BUTTONS = [
    (name, " / ".join(dict.fromkeys(labels)), "") for name, labels in pad_bindings.NAMES.items()
] + [(pad_bindings.UNBOUND, "None", "")]


class TRAVERSE_OT_bind_pad(TraverseOperator):
    """Choose the gamepad's button for this. An action that has it gets this one's in exchange"""

    bl_idname = "traverse.bind_pad"
    bl_label = "Gamepad Button"
    bl_options = {"INTERNAL"}

    if TYPE_CHECKING:
        action: str
        button: str
    else:
        action: StringProperty()
        button: EnumProperty(name="Button", items=PAD_BUTTONS)

    def run(self, context: Context) -> None:
        pad_bindings.bind(checks.choice(self.action, "action", pad_bindings.labels()), self.button)
        context.preferences.is_dirty = True


def register_play() -> None:
    if bpy.app.timers.is_registered(_unregister_when_finished):
        bpy.app.timers.unregister(_unregister_when_finished)
    else:
        bpy.utils.register_class(TRAVERSE_OT_play)


def unregister_play() -> None:
    """Blender lets go of the cursor only when the operator ends, so it outlives us by one event."""
    end_play()
    if wait := _unregister_when_finished():
        bpy.app.timers.register(_unregister_when_finished, first_interval=wait, persistent=True)


def _unregister_when_finished() -> float | None:
    if TRAVERSE_OT_play._timer:
        return TIMER_STEP
    with suppress(RuntimeError):  # An update of the extension has replaced the class already.
        bpy.utils.unregister_class(TRAVERSE_OT_play)
    return None


CLASSES = (TRAVERSE_OT_key, TRAVERSE_OT_reset_keys, TRAVERSE_OT_bind_pad)
