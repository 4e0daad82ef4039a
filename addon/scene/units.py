"""Between a scene's units and frames, and the simulation's metres and seconds."""

from typing import Any

import bpy
import numpy as np

from ..core.vectors import Floats


def as_typed(value: float) -> float:
    """A float32 property by its shortest spelling, or a centimetre would be 0.00999999978 m."""
    return float(str(np.float32(value)))


def metres_per_unit(scene: bpy.types.Scene) -> float:
    return as_typed(scene.unit_settings.scale_length)


def frame_rate(scene: bpy.types.Scene) -> float:
    return scene.render.fps / as_typed(scene.render.fps_base)


def in_metres(matrix: Any, scale: float) -> Floats:
    """A world matrix that gives metres."""
    result = np.array(matrix, dtype=float)
    result[:3] *= scale
    return result


def minutes(seconds: float) -> str:
    whole, rest = divmod(round(seconds), 60)
    return f"{whole} min {rest} s" if whole else f"{rest} s"
