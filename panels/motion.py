"""The character's library of motion capture, and what it covers."""

from typing import Any

import bpy
import bpy.utils.previews
import numpy as np

from ..addon.animation.matching.captures import RATE
from ..addon.animation.matching.coverage import ENOUGH, SPEEDS, TURNS, Coverage, Lack
from ..addon.core.errors import TraverseError, sentence
from ..addon.overlay import paint
from ..addon.scene import units
from ..addon.scene.character import characters
from ..addon.scene.context import Context
from ..addon.scene.motion import libraries
from ..addon.scene.motion.properties import TraverseCapture, library_data
from ..addon.scene.rigs import binding, borrowing, fitting
from ..operators import motion as operators
from .base import CharacterPanel, letters_across, paragraph, shown_settings
from .jobs import CHARACTER

AMOUNTS = (ENOUGH / 4, 3, 15)
"""The seconds at which each brighter cell of the picture starts."""
LACKING = len(AMOUNTS) + 1
CELL = 32
"""In pixels."""

_cells: list[Any] = []


def attach() -> None:
    _cells.append(bpy.utils.previews.new())


def detach() -> None:
    bpy.utils.previews.remove(_cells.pop())


def _icon(shade: int) -> int:
    if (name := str(shade)) not in _cells[0]:
        green = np.add(paint.UNLIT, np.subtract(paint.GREEN, paint.UNLIT) * shade / len(AMOUNTS))
        preview = _cells[0].new(name)
        preview.icon_size = CELL, CELL
        preview.icon_pixels_float = np.tile(paint.RED if shade == LACKING else green, CELL**2)
    return int(_cells[0][name].icon_id)


class TRAVERSE_UL_captures(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, name: Any
    ) -> None:
        row, room = layout.split(factor=0.75), int(letters_across(context) * 0.42)
        # Files from one session start alike, so it is the end of a name that is kept.
        row.label(text=item.name if len(item.name) <= room else "…" + item.name[1 - room :])
        end = row.row()
        end.alignment = "RIGHT"
        end.label(text=item.style or f"{item.frames / RATE:.0f} s")


class TRAVERSE_MT_motion_sources(bpy.types.Menu):
    bl_label = "Other Sources"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        root, share = characters.active_character(context), operators.TRAVERSE_OT_share_motion
        layout.operator_context = "INVOKE_DEFAULT"
        for armature in filter(None, (binding.rig_of(root), *borrowing.lenders_to(root))):
            name, text = (
                operators.TRAVERSE_OT_add_motion_actions.bl_idname,
                f"Actions of {armature.name}",
            )
            layout.operator(name, text=text, icon="ARMATURE_DATA").armature = armature.name
        layout.separator()
        for library in libraries.others_than(root):
            button = layout.operator(share.bl_idname, text=f"Use {library.name}", icon="LINKED")
            button.library = library.name_full
        layout.operator(share.bl_idname, text="Use No Library", icon="X")


class TRAVERSE_PT_motion(CharacterPanel):
    bl_label = "Motion Capture"
    jobs = (CHARACTER,)

    def fill(self, layout: Any, context: Context) -> None:
        root = characters.active_character(context)
        if not binding.rig_of(root):
            paragraph(layout, context, "To perform from capture, it needs a rig or the mannequin.")
            return
        row = layout.row(align=True)
        row.operator(operators.TRAVERSE_OT_add_motion.bl_idname, text="Add Motion…", icon="IMPORT")
        row.menu(TRAVERSE_MT_motion_sources.__name__, text="", icon="DOWNARROW_HLT")
        coverage = None
        try:
            if libraries.read_soon(root):
                coverage = fitting.coverage_of(root)
            else:
                layout.label(text="Reading the library…", icon="TIME")
        except TraverseError as error:
            paragraph(layout, context, sentence(error), "ERROR")
        if coverage and (settings := shown_settings(context)):
            _draw_coverage(layout, context, coverage, fitting.lacks_of(coverage, settings))
            layout.operator(operators.TRAVERSE_OT_fit_motion.bl_idname)
        if not (text := libraries.library_of(root)):
            return
        library = library_data(text)
        seconds = sum(each.frames for each in library.captures) / RATE
        layout.label(text=f"{text.name}, {units.minutes(seconds)}")
        row = layout.row()
        row.template_list(
            "TRAVERSE_UL_captures", "", library, "captures", library, "active", rows=3
        )
        remove = operators.TRAVERSE_OT_remove_capture.bl_idname
        row.operator(remove, text="", icon="REMOVE").index = library.active
        if chosen := libraries.chosen_capture(root):
            _draw_capture(layout, context, chosen)


def _draw_coverage(layout: Any, context: Context, coverage: Coverage, lacks: list[Lack]) -> None:
    shades = np.searchsorted(AMOUNTS, coverage.seconds)
    for speed in (lack.speed for lack in lacks if lack.speed):
        shades[0, np.searchsorted(SPEEDS, speed, "right") - 1] = LACKING
    picture = layout.box().column(align=True)
    picture.label(text="Turning (°/s) against speed (m/s)")
    for turn, cells in reversed([("", None), *zip(TURNS.tolist(), shades.tolist(), strict=True)]):
        row = picture.split(factor=0.17, align=True)
        row.label(text=str(turn))
        grid = row.grid_flow(columns=len(SPEEDS), even_columns=True, align=True)
        for number, speed in enumerate(SPEEDS.tolist()):
            if cells:
                grid.label(text="", icon_value=_icon(cells[number]))
            else:
                grid.label(text=f"{speed:g}".lstrip("0") or "0")
    counts = picture.grid_flow(columns=2, even_columns=True, row_major=True)
    for words, amount in (
        (f"Starts: {len(coverage.starts)}", coverage.starts),
        (f"Stops: {len(coverage.stops)}", coverage.stops),
        (f"Jumps: {len(coverage.flights)}", len(coverage.flights)),
        (f"Crouch: {coverage.crouching:.0f} s", coverage.crouching >= ENOUGH),
    ):
        counts.label(text=words, icon_value=_icon(len(AMOUNTS) * bool(amount)))
    paragraph(
        layout,
        context,
        "The settings need, and it lacks:" if lacks else "It has all that the settings need.",
    )
    for lack in lacks:
        paragraph(layout, context, lack.words, "DOT")


def _draw_capture(layout: Any, context: Context, capture: TraverseCapture) -> None:
    layout.prop(capture, "style")
    for line in capture.skipped.splitlines():
        paragraph(layout, context, f"Skips {line}", "INFO")
    for index, each in enumerate(capture.forbidden):
        row = layout.row()
        row.label(text=f"Forbidden: {each.first / RATE:.1f} to {each.stop / RATE:.1f} s")
        row.operator(operators.TRAVERSE_OT_allow_motion.bl_idname, text="", icon="X").index = index


CLASSES = (TRAVERSE_UL_captures, TRAVERSE_MT_motion_sources, TRAVERSE_PT_motion)
