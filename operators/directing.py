"""Give notes on the active take."""

import math
from typing import TYPE_CHECKING, Any

from bpy.props import BoolProperty, FloatProperty, FloatVectorProperty, IntProperty

from ..addon.core import checks
from ..addon.core.errors import TraverseError
from ..addon.directing import easing, edits, holds, lengths
from ..addon.directing.beats import Beat, beat_on
from ..addon.directing.outcomes import ShortfallError
from ..addon.directing.plans import Plan, Source
from ..addon.scene import units
from ..addon.scene.bake import conforming
from ..addon.scene.context import Context
from ..addon.scene.directing import applying, listing, solving
from ..addon.scene.directing.listing import UNCHANGED
from ..addon.scene.takes.store import Take
from ..addon.simulation import registry
from .base import LocalCharacterOperator, TakeOperator, active_take
from .beat_drag import BeatDrag


class NoteOperator(TakeOperator, LocalCharacterOperator):
    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        registry.check_installed(active_take(context).needs)

    def run(self, context: Context) -> str:
        take = active_take(context)
        with applying.showing_refusal(take):
            return self.give(context, take).item.note

    def give(self, context: Context, take: Take) -> Take:
        raise NotImplementedError


class TRAVERSE_OT_direct_beat(BeatDrag, NoteOperator):
    """Put a beat somewhere else, on another frame or higher, set its length, or wait there"""

    bl_idname = "traverse.direct_beat"
    bl_label = "Direct Beat"
    bl_options = {"REGISTER", "UNDO", "BLOCKING"}

    if not TYPE_CHECKING:  # `BeatDrag` has their types.
        index: IntProperty(description="Of the beat, or -1 for a run", options={"HIDDEN"})
        tick: IntProperty(description="Of the point of a run", min=0, options={"HIDDEN"})
        position: FloatVectorProperty(name="Position (m)", subtype="XYZ", options={"SKIP_SAVE"})
        use_frame: BoolProperty(name="On a Frame", options={"SKIP_SAVE"})
        frame: IntProperty(name="Frame", options={"SKIP_SAVE"})
        height: FloatProperty(name="Height (m)", min=0, max=100, options={"SKIP_SAVE"})
        hold: IntProperty(name="Hold", description="Frames more to wait", options={"SKIP_SAVE"})
        length: FloatProperty(
            name="Length",
            description="Frames that the move lasts",
            min=0,
            step=100,
            precision=1,
            options={"SKIP_SAVE"},
        )

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split = True
        if self.hold or self.length:
            layout.prop(self, "hold" if self.hold else "length")
            return
        layout.prop(self, "position")
        row = layout.row(heading="Frame")
        row.prop(self, "use_frame", text="")
        frame = row.row()
        frame.enabled = self.use_frame
        frame.prop(self, "frame", text="")
        if self.height:
            layout.prop(self, "height")

    def beat(self, take: Take, source: Source) -> Beat:
        if self.index >= 0:
            return solving.beat_of(take, source, self.index)
        tick = min(self.tick, len(source.trace.commands))
        return beat_on(source.trace, tick, source.world.frame_rate)

    def plan(self, take: Take, source: Source, beat: Beat) -> Plan:
        """The redo panel shows every value, so one that is as it was is not being asked for."""
        if self.hold:
            return holds.pause(source, beat.frame, self.hold)
        if self.length:
            return lengths.set_length(source, beat, self.length)
        shown = take.beats[self.index] if self.index >= 0 else beat  # Before any refit.
        position = checks.point([units.as_typed(each) for each in self.position], "position")
        is_moved = (
            self.properties.is_property_set("position")
            and math.dist(position, shown.position) > UNCHANGED
        )
        is_raised = self.height and abs(self.height - (shown.height or 0)) > UNCHANGED
        frame = self.frame if self.use_frame else None
        return edits.direct(
            source, beat, position if is_moved else None, frame, self.height if is_raised else None
        )

    def give(self, context: Context, take: Take) -> Take:
        source, preview = solving.source_of(take), self.shown
        beat, self.shown = self.beat(take, source), None  # The redo panel asks for something else.
        plan = self.plan(take, source, beat)
        solved = (
            solving.solve_as_shown(take, plan, preview) if preview else solving.solve(take, plan)
        )
        return listing.apply_to_beat(take, solved, beat)


class TRAVERSE_OT_hold(NoteOperator):
    """Wait on the current frame. All that follows moves in time"""

    bl_idname = "traverse.hold"
    bl_label = "Add Hold"

    if TYPE_CHECKING:
        frames: int
    else:
        frames: IntProperty(name="Frames", description="Fewer, if negative", options={"SKIP_SAVE"})

    def give(self, context: Context, take: Take) -> Take:
        if not self.properties.is_property_set("frames"):
            self.frames = round(units.frame_rate(context.scene) / 2)
        frame = conforming.frame_in(take)
        plan = holds.pause(solving.source_of(take), frame, self.frames)
        return applying.apply(take, solving.solve(take, plan))


class TRAVERSE_OT_remove_hold(NoteOperator):
    """Take out the wait that is on the current frame. All that follows moves in time"""

    bl_idname = "traverse.remove_hold"
    bl_label = "Remove Hold"

    def give(self, context: Context, take: Take) -> Take:
        frame = conforming.frame_in(take)
        plan = holds.pause(solving.source_of(take), frame, None)
        return applying.apply(take, solving.solve(take, plan))


class TRAVERSE_OT_ease(NoteOperator):
    """Make the start, stop or turn that is nearest to the current frame gentler"""

    bl_idname = "traverse.ease"
    bl_label = "Ease"

    if TYPE_CHECKING:
        frames: int
    else:
        frames: IntProperty(
            name="Frames", description="That it takes", min=1, options={"SKIP_SAVE"}
        )

    def give(self, context: Context, take: Take) -> Take:
        frame, source = conforming.frame_in(take), solving.source_of(take)
        if not self.properties.is_property_set("frames"):
            self.frames = easing.suggested_frames(source, frame)
        return applying.apply(take, solving.solve(take, easing.ease(source, frame, self.frames)))


class TRAVERSE_OT_refit(NoteOperator):
    """Do the same beats in today's level and with today's settings. Each moves with its object"""

    bl_idname = "traverse.refit"
    bl_label = "Refit"

    def give(self, context: Context, take: Take) -> Take:
        try:
            return applying.apply(take, solving.refitted(take))
        except ShortfallError as error:
            other_way = "Run Again, under Edit Inputs, plays the same inputs instead"
            raise TraverseError(f"{error}. {other_way}") from None


CLASSES = (
    TRAVERSE_OT_direct_beat,
    TRAVERSE_OT_hold,
    TRAVERSE_OT_remove_hold,
    TRAVERSE_OT_ease,
    TRAVERSE_OT_refit,
)
