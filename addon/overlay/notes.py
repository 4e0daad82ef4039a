"""What directing draws in the scene: a drag's path, what fell short, and the marks."""

import bpy
import numpy as np

from ..core.vectors import Floats
from ..directing.outcomes import Shortfall
from ..scene.properties import character_data
from . import paint, shapes
from .paint import Color
from .path import LIFT
from .sketch import Label, Stroke


def path_stroke(path: Floats, radius: float, color: Color) -> list[Stroke]:
    lifted = path + np.array([0, 0, LIFT * radius])
    return [Stroke(shapes.segments(lifted), color, 2.5)] if len(path) > 1 else []


def shortfall_strokes(shortfall: Shortfall, radius: float) -> list[Stroke]:
    """The best try, and the way from where it ends to where it should."""
    gap = [
        shapes.dashed(shortfall.nearest, shortfall.wanted),
        shapes.ring(shortfall.wanted, radius),
    ]
    return [*path_stroke(shortfall.path, radius, paint.RED), Stroke(np.concatenate(gap), paint.RED)]


def marks(root: bpy.types.Object, radius: float) -> tuple[list[Stroke], list[Label]]:
    rows, strokes, labels = character_data(root).marks, [], []
    for number, row in enumerate(rows, 1):
        x, y, z = row.position
        pin = [
            shapes.ring((x, y, z + LIFT * radius), radius),
            np.array([(x, y, z), (x, y, z + 3 * radius)]),
        ]
        strokes.append(Stroke(np.concatenate(pin), paint.GREEN))
        words = f"Mark {number}" + f", frame {row.frame}" * row.has_frame
        labels.append(Label((x, y, z + 3 * radius), words, paint.GREEN))
    return strokes, labels
