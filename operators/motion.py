"""Build a character's library of motion capture, and direct how a take is performed from it."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import IntProperty, StringProperty

from ..addon.animation.sources.timeline import CAPTURE
from ..addon.core.errors import TraverseError, unknown
from ..addon.core.work import Work
from ..addon.scene import units
from ..addon.scene.bake import conforming, status
from ..addon.scene.character import characters
from ..addon.scene.context import Context
from ..addon.scene.directing import range_edits
from ..addon.scene.motion import adding, directing, libraries
from ..addon.scene.rigs import fitting
from ..addon.scene.takes.store import Take
from .base import LocalCharacterOperator, RowOperator, TakeOperator, active_take
from .long_work import LongOperator
from .rigs import ClipFilesOperator, RigOperator

STYLE_SECONDS = 4
"""The length that a new range is offered with."""


class LibraryOperator(RigOperator):
    """Changes the active character's library."""

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        libraries.check_editable(characters.active_character(context))


class TRAVERSE_OT_add_motion(ClipFilesOperator, LibraryOperator):
    """Add raw BVH, FBX or glTF capture, for motion matching. Choose no file to take the folder"""

    bl_idname = "traverse.add_motion"
    bl_label = "Add Motion"

    if TYPE_CHECKING:
        style: str
    else:
        style: StringProperty(
            name="Style",
            description="A name such as tired, for all of these files. Blank is plain motion",
            options={"SKIP_SAVE"},
        )

    def draw(self, context: Any) -> None:
        super().draw(context)
        self.layout.prop(self, "style")  # type: ignore[union-attr]

    def work(self, context: Context) -> Work[str]:
        root = characters.active_character(context)
        return _summary(self, (yield from adding.add_files(root, self.paths(), self.style)))


class TRAVERSE_OT_add_motion_actions(LongOperator, LibraryOperator):
    """Add all the actions of this armature, for motion matching"""

    bl_idname = "traverse.add_motion_actions"
    bl_label = "Add Motion from Actions"

    if TYPE_CHECKING:
        armature: str
    else:
        armature: StringProperty(name="Armature", options={"SKIP_SAVE"})

    def work(self, context: Context) -> Work[str]:
        named = {obj.name: obj for obj in bpy.data.objects if obj.type == "ARMATURE"}
        if self.armature not in named:
            raise unknown("armature", self.armature, named)
        root = characters.active_character(context)
        return _summary(self, (yield from adding.add_actions(root, named[self.armature], "")))


def _summary(operator: bpy.types.Operator, added: adding.Added) -> str:
    for reason in added.skipped:
        operator.report({"WARNING"}, reason)
    said = [f"Added {added.new} capture{'s' * (added.new != 1)}"]
    said += [f"{units.minutes(added.seconds)} can be used"]
    said += [f"Skipped {len(added.skipped)}, as the Info editor says"] * bool(added.skipped)
    return ". ".join(said)


class TRAVERSE_OT_share_motion(RigOperator):
    """Use this library of capture, or none. The present one stays in the file"""

    bl_idname = "traverse.share_motion"
    bl_label = "Use Library"

    if TYPE_CHECKING:
        library: str
    else:
        library: StringProperty(name="Library", options={"SKIP_SAVE"})

    def run(self, context: Context) -> None:
        root = characters.active_character(context)
        named = {text.name_full: text for text in libraries.others_than(root)}
        if self.library and self.library not in named:
            raise unknown("library", self.library, named)
        adding.share(root, named.get(self.library))


class TRAVERSE_OT_remove_capture(RowOperator, LibraryOperator):
    """Take the chosen capture out of the library. Its file is not touched"""

    bl_idname = "traverse.remove_capture"
    bl_label = "Remove Capture"

    def run(self, context: Context) -> None:
        libraries.remove(characters.active_character(context), self.index)


class TRAVERSE_OT_allow_motion(RowOperator, LibraryOperator):
    """Let takes use this part of the capture again"""

    bl_idname = "traverse.allow_motion"
    bl_label = "Allow"

    def run(self, context: Context) -> None:
        chosen = libraries.chosen_capture(characters.active_character(context))
        rows: Any = chosen.forbidden if chosen else ()
        rows.remove(self.checked_index(rows, "forbidden stretch"))


class TRAVERSE_OT_fit_motion(RigOperator):
    """Set the speeds, the acceleration and the turn speed to the performer's"""

    bl_idname = "traverse.fit_motion"
    bl_label = "Fit Settings to Motion"

    def run(self, context: Context) -> str:
        fitting.fit_motion(root := characters.active_character(context))
        now = characters.settings_of(root)
        return (
            f"It walks at {now.walk_speed:g} m/s, sprints at {now.sprint_speed:g}, "
            f"and accelerates at {now.acceleration:g} m/s²"
        )


class PerformanceOperator(RigOperator, TakeOperator, LocalCharacterOperator):
    """Changes how the active take is performed. If it is baked, it is baked again."""

    def direct(self, context: Context, take: Take) -> str:
        raise NotImplementedError

    def run(self, context: Context) -> str:
        take = active_take(context)
        return range_edits.performed(take, lambda: self.direct(context, take))


def _styles(_self: Any, context: Any, _typed: str) -> list[str]:
    return directing.styles_for(characters.active_character(context))


class TRAVERSE_OT_set_style(PerformanceOperator):
    """Have some frames of the take performed in a style"""

    bl_idname = "traverse.set_style"
    bl_label = "Set Style"
    bl_options = {"UNDO"}

    if TYPE_CHECKING:
        style: str
        first_frame: int
        last_frame: int
    else:
        style: StringProperty(
            name="Style", description="Blank is the plain one", search=_styles, search_options=set()
        )
        first_frame: IntProperty(name="From", options={"SKIP_SAVE"})
        last_frame: IntProperty(name="To", options={"SKIP_SAVE"})

    def invoke(self, context: Any, event: bpy.types.Event) -> Any:
        self.style = self.style or _styles(self, context, "")[0]
        self.first_frame = round(conforming.frame_in(active_take(context)))
        self.last_frame = self.first_frame + round(STYLE_SECONDS * units.frame_rate(context.scene))
        return context.window_manager.invoke_props_dialog(self)

    def direct(self, context: Context, take: Take) -> str:
        directing.set_style(take, self.style, self.first_frame, self.last_frame)
        return f"Frames {self.first_frame} to {self.last_frame} are {self.style or 'plain'}"


class TRAVERSE_OT_remove_style(RowOperator, PerformanceOperator):
    """Have these frames performed plainly again"""

    bl_idname = "traverse.remove_style"
    bl_label = "Remove Style"

    def direct(self, context: Context, take: Take) -> str:
        take.item.styles.remove(self.checked_index(take.item.styles, "style"))
        return "Removed the style"


class TRAVERSE_OT_another_performance(PerformanceOperator):
    """Choose other capture for the same path. Ctrl Z gives this performance back"""

    bl_idname = "traverse.another_performance"
    bl_label = "Another Performance"

    def direct(self, context: Context, take: Take) -> str:
        directing.set_performance(take, take.item.performance + 1)
        return f"This is performance {take.item.performance}"


class TRAVERSE_OT_match_again(PerformanceOperator):
    """Forget the capture that the take has chosen, and choose afresh from today's library"""

    bl_idname = "traverse.match_again"
    bl_label = "Match Again"

    def direct(self, context: Context, take: Take) -> str:
        directing.set_performance(take, take.item.performance)
        return "The take's capture is chosen afresh"


class TRAVERSE_OT_forbid_motion(PerformanceOperator, LibraryOperator):
    """Keep the stretch of capture that plays on this frame out of every later bake"""

    bl_idname = "traverse.forbid_motion"
    bl_label = "Forbid This Stretch"

    def direct(self, context: Context, take: Take) -> str:
        frame = round(conforming.frame_in(take))
        if not (stretch := status.stretch_on(take, frame)) or stretch[2] != CAPTURE:
            raise TraverseError(f'"{take.name}" is not baked from capture on frame {frame}')
        [name, *_] = directing.forbid(take, *stretch[:2])
        return (
            f'That part of "{name}" is forbidden. Its row under Motion Capture can allow it again'
        )


CLASSES = (
    TRAVERSE_OT_add_motion,
    TRAVERSE_OT_add_motion_actions,
    TRAVERSE_OT_share_motion,
    TRAVERSE_OT_remove_capture,
    TRAVERSE_OT_allow_motion,
    TRAVERSE_OT_fit_motion,
    TRAVERSE_OT_set_style,
    TRAVERSE_OT_remove_style,
    TRAVERSE_OT_another_performance,
    TRAVERSE_OT_match_again,
    TRAVERSE_OT_forbid_motion,
)
