"""Lines, boxes and words on the GPU. Each has a dark edge or ground, so it reads on any theme."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import blf as _blf
import gpu as _gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ..scene.context import current

# The stubs say that most of these modules' functions return None.
gpu: Any = _gpu
blf: Any = _blf

Color = tuple[float, float, float, float]

WHITE: Color = (1.0, 1.0, 1.0, 1.0)
GREY: Color = (0.68, 0.70, 0.74, 1.0)
INK: Color = (0.03, 0.035, 0.045, 1.0)
GROUND: Color = (0.05, 0.055, 0.07, 0.86)
UNLIT: Color = (0.17, 0.18, 0.21, 1.0)
GREEN: Color = (0.36, 0.93, 0.55, 1.0)
BLUE: Color = (0.42, 0.78, 1.0, 1.0)
YELLOW: Color = (1.0, 0.86, 0.25, 1.0)
ORANGE: Color = (1.0, 0.62, 0.22, 1.0)
PINK: Color = (1.0, 0.55, 0.85, 1.0)
RED: Color = (1.0, 0.47, 0.42, 1.0)
EDGE: Color = (0.0, 0.0, 0.0, 0.6)
FONT = 0
TEXT_SIZE = 12


def ui_scale() -> float:
    return current().preferences.system.ui_scale


def line_batch(points: Any) -> Any:
    """Segments between pairs of points."""
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    return batch_for_shader(shader, "LINES", {"pos": np.ascontiguousarray(points, np.float32)})


def lines(batches: Sequence[Any], color: Color, width: float = 2.0) -> None:
    shader: Any = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.bind()
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    for tint, extra in ((EDGE, 2.0), (color, 0.0)):
        shader.uniform_float("lineWidth", (width + extra) * ui_scale())
        shader.uniform_float("color", tint)
        for batch in batches:
            batch.draw(shader)


def text_width(words: str) -> float:
    blf.size(FONT, TEXT_SIZE * ui_scale())
    return float(blf.dimensions(FONT, words)[0])


class Sheet:
    """Collects boxes and words in pixels, to draw all the boxes in one call."""

    def __init__(self) -> None:
        self.scale = ui_scale()
        self.row = 22 * self.scale
        self.pad = 7 * self.scale
        self._corners: list[tuple[float, float]] = []
        self._colors: list[Color] = []
        self._words: list[tuple[float, float, str, Color]] = []

    def box(self, x: float, y: float, width: float, height: float, color: Color) -> None:
        right, top = x + width, y + height
        self._corners += ((x, y), (right, y), (right, top), (x, y), (right, top), (x, top))
        self._colors += [color] * 6

    def polygon(self, x: float, y: float, radius: float, sides: int, color: Color) -> None:
        """With a corner at the top."""
        angles = (math.tau * side / sides for side in range(sides + 1))
        rim = [(x + radius * math.sin(angle), y + radius * math.cos(angle)) for angle in angles]
        self._corners += [corner for edge in itertools.pairwise(rim) for corner in ((x, y), *edge)]
        self._colors += [color] * 3 * sides

    def words(self, x: float, y: float, words: str, color: Color) -> None:
        """Text in the middle of the row whose bottom is at `y`."""
        self._words.append((round(x), round(y + 7 * self.scale), words, color))

    def chip_width(self, words: str) -> float:
        return text_width(words) + 2 * self.pad

    def chip(self, x: float, y: float, words: str, color: Color, ground: Color) -> float:
        """Text on a box of its own. Gives its width."""
        width = self.chip_width(words)
        self.box(x, y, width, self.row, ground)
        self.words(x + self.pad, y, words, color)
        return width

    def draw(self) -> None:
        if self._corners:
            shader = gpu.shader.from_builtin("FLAT_COLOR")
            content: Any = {"pos": self._corners, "color": self._colors}
            gpu.state.blend_set("ALPHA")
            batch_for_shader(shader, "TRIS", content).draw(shader)
        blf.size(FONT, TEXT_SIZE * self.scale)
        for x, y, words, color in self._words:
            blf.position(FONT, x, y, 0)
            blf.color(FONT, *color)
            blf.draw(FONT, words)
        gpu.state.blend_set("NONE")
