"""What is drawn flat on the viewport: the flags, the state, the keys, and labels on the scene."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..camera.views import Mode
from ..core.vectors import Floats
from ..play import bindings, pad_bindings, sdl
from ..play.jumps import Jump
from ..play.session import Session
from ..scene import units
from ..scene.context import Context
from ..scene.enums import title_of
from ..scene.options import TraverseScene
from ..simulation.state import Flags, State
from . import paint
from .paint import Color, Sheet
from .sketch import Label

FLAG_COLORS = (paint.GREEN, paint.BLUE, paint.PINK, paint.YELLOW, paint.ORANGE)
PLAIN_CONTROLS = ("rewind", "pause", "tick", "slow_motion", "restart", "leave_out")
UNDER_VIEW_TEXT = 64
"""Blender's own text is in the corner; the readout starts this far down, in unscaled pixels."""
GIZMO_SIZE = 100
"""The width of Blender's navigation gizmos, in the other corner."""


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    def overlaps(self, other: "Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.bottom < other.top and other.bottom < self.top

    def holds(self, other: "Box") -> bool:
        across = self.left <= other.left and other.right <= self.right
        return across and self.bottom <= other.bottom and other.top <= self.top


def free_box(area: bpy.types.Area, region: bpy.types.Region) -> Box:
    """The part of a region that no toolbar, sidebar or header lies over."""
    left, bottom, right, top = 0, 0, region.width, region.height
    for other in area.regions:
        x, y = other.x - region.x, other.y - region.y
        if other.type in ("WINDOW", "HUD") or min(other.width, other.height) <= 1:
            continue
        if Box(x, y, x + other.width, y + other.height).overlaps(
            Box(0, 0, region.width, region.height)
        ):
            left = max(left, x + other.width) if other.alignment == "LEFT" else left
            right = min(right, x) if other.alignment == "RIGHT" else right
            top = min(top, y) if other.alignment == "TOP" else top
            bottom = max(bottom, y + other.height) if other.alignment == "BOTTOM" else bottom
    return Box(left, bottom, right, top)


def on_screen(context: Context, points: Any) -> Floats:
    """In the region's pixels. What is behind the eye is infinitely far off."""
    matrix, region = np.array(context.region_data.perspective_matrix), context.region
    clip = (
        np.reshape(points, (-1, 3)) / units.metres_per_unit(context.scene) @ matrix[:, :3].T
        + matrix[:, 3]
    )
    shown = (1 + clip[:, :2] / np.maximum(clip[:, 3:], 1e-9)) * (
        region.width / 2,
        region.height / 2,
    )
    return np.where(clip[:, 3:] > 0, shown, np.inf)


def status_line(sheet: Sheet, free: Box, title: str, state: State, options: TraverseScene) -> Box:
    """The state and the flags that are set, on one line."""
    chips = [(title, paint.GREY, paint.GROUND)]
    if options.show_state:
        speed = math.hypot(*state.velocity[:2])
        chips.append((f"{state.activity}  {speed:.1f} m/s", paint.WHITE, paint.GROUND))
    for (name, flag), color in zip(Flags.__members__.items(), FLAG_COLORS, strict=True):
        if options.show_flags and state.flag_bits & flag:
            chips.append((f"● {name}", paint.INK, color))
    if options.show_flags and options.show_bits:
        chips.append((f"flags {state.flag_bits}", paint.WHITE, paint.GROUND))
    left = x = free.left + 2 * sheet.pad
    y = max(free.bottom, free.top - UNDER_VIEW_TEXT * sheet.scale - sheet.row)
    for words, color, ground in chips:
        if x + sheet.chip_width(words) <= free.right:
            x += sheet.chip(x, y, words, color, ground)
    return Box(left, y, x, y + sheet.row)


def readout(
    sheet: Sheet, free: Box, title: str, state: State, options: TraverseScene, jump: Jump | None
) -> Box:
    """A column of the state and all the flags. A flag that is set is filled and ticked."""
    rows: list[tuple[str, str, Color, Color | None]] = [(title, "", paint.GREY, None)]
    if options.show_state:
        speed = math.hypot(*state.velocity[:2])
        rows.append((state.activity, state.clip, paint.WHITE, None))
        rows.append((f"{speed:.1f} m/s", f"up {state.velocity[2]:+.1f}", paint.WHITE, None))
        # They keep their rows while there is no jump, so that the flags stay where they are.
        for name in Jump._fields:
            size = f"{getattr(jump, name):.2f} m" if jump else ""
            rows.append((f"Jump {name}", size, paint.YELLOW if jump else paint.GREY, None))
    if options.show_flags:
        for (name, flag), color in zip(Flags.__members__.items(), FLAG_COLORS, strict=True):
            bit = str(int(flag)) * options.show_bits
            if state.flag_bits & flag:
                rows.append((f"● {name}", bit, paint.INK, color))
            else:
                rows.append((f"○ {name}", bit, paint.GREY, paint.UNLIT))
        rows += [("flags", str(state.flag_bits), paint.WHITE, None)] * options.show_bits

    widest = "CROUCHING    crouch_walk", f"{state.activity}    {state.clip}", title
    width = max(map(sheet.chip_width, widest))
    step, margin = sheet.row + 2 * sheet.scale, sheet.pad / 2
    height = len(rows) * step + 2 * margin
    x = free.left + 2 * sheet.pad
    top = min(free.top, max(free.top - UNDER_VIEW_TEXT * sheet.scale, free.bottom + height))
    sheet.box(x - margin, top - height, width + 2 * margin, height, paint.GROUND)
    for index, (name, value, color, ground) in enumerate(rows, 1):
        y = top - margin - index * step + sheet.scale
        if ground:
            sheet.box(x, y, width, sheet.row, ground)
        sheet.words(x + sheet.pad, y, name, color)
        sheet.words(x + width - sheet.pad - paint.text_width(value), y, value, color)
    return Box(x - margin, top - height, x + width + margin, top)


def key_hints(session: Session) -> list[tuple[str, str]]:
    """For the keyboard or the gamepad, whichever was used last. The first two end play."""
    controls, pad = session.controls, session.gamepad

    def name_of(action: str) -> str:
        if pad.is_in_use:
            return pad_bindings.name_of(pad.buttons[action], pad.make)
        keys = (key for key in controls.keys[action] if key != pad.buttons.get(action))
        return next(map(bindings.key_name, keys), "none")

    def names(*actions: str) -> str:
        return " ".join(dict.fromkeys(map(name_of, actions)))

    mode = Mode(session.camera.view.mode).name.lower().replace("_", " ")
    shared = [
        *((name_of(button), title_of(button)) for button in controls.buttons),
        (name_of(bindings.FACE), bindings.FACING[bindings.FACE].label),
        *((name_of(action), bindings.CONTROLS[action].label) for action in PLAIN_CONTROLS),
        (name_of("view"), f"View: {mode}"),
    ]
    if pad.is_in_use:
        sticks = ("Left Stick", "Move"), ("Right Stick", "Look")
        return [
            *((name_of(e), e) for e in (pad_bindings.BAKE, pad_bindings.STOP)),
            *sticks,
            *shared,
        ]
    is_locked = session.trace.settings.lock_axis != "none"
    moves = ("left", "right") if is_locked else ("forward", "left", "back", "right")
    return [
        *(("Enter", "Bake"), ("Esc", "Stop"), (names(*moves), "Move")),
        *shared,
        (names("faster", "slower"), f"Pace {controls.pace:.0%}"),
        *[("Gamepad", "Not in this build")] * (sdl.path() is None),
    ]


def key_bar(sheet: Sheet, free: Box, hints: Sequence[tuple[str, str]]) -> Box:
    """The keys along the bottom, on as many lines as the width needs."""
    room = free.right - free.left - 4 * sheet.pad
    lines: list[list[tuple[str, str, float]]] = [[]]
    for key, label in hints:
        width = sheet.chip_width(key) + sheet.chip_width(label) + sheet.pad
        if lines[-1] and sum(hint[2] for hint in lines[-1]) + width > room:
            lines.append([])
        lines[-1].append((key, label, width))
    widest = max(sum(hint[2] for hint in line) for line in lines)
    left, step = (free.left + free.right - widest) / 2, sheet.row + sheet.pad / 2
    bar = Box(
        left - sheet.pad / 2,
        free.bottom + sheet.pad,
        left + widest,
        free.bottom + 1.5 * sheet.pad + len(lines) * step,
    )
    sheet.box(bar.left, bar.bottom, bar.right - bar.left, bar.top - bar.bottom, paint.GROUND)
    for index, line in enumerate(lines, 1):
        x, y = left, bar.top - index * step
        for key, label, width in line:
            cap = paint.YELLOW if (key, label) in hints[:2] else (0.85, 0.86, 0.88, 1.0)
            sheet.words(
                x + sheet.chip(x, y, key, paint.INK, cap) + sheet.pad, y, label, paint.WHITE
            )
            x += width
    return bar


def notice(sheet: Sheet, free: Box, words: str) -> Box:
    """One line in the middle, at the bottom."""
    width, bottom = sheet.chip_width(words), free.bottom + sheet.pad
    left = (free.left + free.right - width) / 2
    sheet.chip(left, bottom, words, paint.INK, paint.YELLOW)
    return Box(left, bottom, left + width, bottom + sheet.row)


def scene_labels(sheet: Sheet, context: Context, labels: Sequence[Label], taken: list[Box]) -> None:
    """Labels beside their points. Each takes the first free place, or is left out."""
    free = free_box(context.area, context.region)
    corner, gizmos = free.top - UNDER_VIEW_TEXT * sheet.scale, GIZMO_SIZE * sheet.scale
    taken = [*taken, Box(free.left, corner, free.left + 3 * gizmos, free.top)]
    taken.append(Box(free.right - gizmos, free.top - 2.5 * gizmos, free.right, free.top))
    pixels = on_screen(context, [label.point for label in labels]).tolist()
    for (x, y), (_, words, color) in zip(pixels, labels, strict=True):
        if not (0 <= x <= context.region.width and 0 <= y <= context.region.height):
            continue
        width, gap = sheet.chip_width(words), 2 * sheet.pad
        for left, bottom in (
            (x + gap, y - sheet.row - gap / 2),
            (x - gap - width, y - sheet.row - gap / 2),
            (x + gap, y + gap / 2),
            (x - gap - width, y + gap / 2),
        ):
            box = Box(left, bottom, left + width, bottom + sheet.row)
            if free.holds(box) and not any(map(box.overlaps, taken)):
                taken.append(box)
                sheet.chip(left, bottom, words, color, paint.GROUND)
                break
