"""Write pixels as a PNG file."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..analysis.picture import Pixels
from .quiet import cause_of

PNG_END = b"IEND\xaeB`\x82"


def save_picture(pixels: Pixels, path: Path) -> None:
    height, width, _ = pixels.shape
    image: Any = bpy.data.images.new("Picture", width, height)
    try:
        opaque = np.dstack([pixels[::-1] / 255, np.ones((height, width))])
        image.pixels.foreach_set(opaque.astype(np.float32).ravel())
        image.filepath_raw, image.file_format = str(path), "PNG"
        image.save()
    except RuntimeError as error:
        raise OSError(cause_of(error)) from None
    finally:
        bpy.data.images.remove(image)
    if not path.read_bytes().endswith(PNG_END):
        raise OSError("Blender wrote only part of it; is the disk full?")
