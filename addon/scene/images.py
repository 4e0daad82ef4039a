"""Write pixels as a PNG file, and letter them in Blender's own font."""

import math
import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..core.vectors import Floats
from ..reports.picture import Pixels
from .quiet import cause_of

PNG_END = b"IEND\xaeB`\x82"
SAMPLES = 3
"""Along each side of a pixel."""
BASELINE = 0.2


def lettering(words: str, height: int) -> Floats:
    """Rows from the top. `blf` can draw on a picture only from Blender 4.5 on."""
    text: Any = bpy.data.curves.new("Lettering", "FONT")
    text.body, text.resolution_u = words, 3
    holder: Any = bpy.data.objects.new("Lettering", text)
    try:
        mesh = holder.to_mesh()
        faces = [[mesh.vertices[i].co[:2] for i in face.vertices] for face in mesh.loop_triangles]
    finally:
        bpy.data.batch_remove([holder, text])
    triangles = np.add(faces, (0, BASELINE)) * height
    width = math.ceil(triangles[..., 0].max())
    y, x = (np.mgrid[: height * SAMPLES, : width * SAMPLES] + 0.5) / SAMPLES
    covered = np.zeros(x.shape, bool)
    for corners in triangles:
        edges = zip(corners, np.roll(corners, 1, axis=0), strict=True)
        sides = [(u - p) * (y - q) > (v - q) * (x - p) for (p, q), (u, v) in edges]
        covered |= (sides[0] == sides[1]) & (sides[1] == sides[2])
    return np.asarray(covered[::-1].reshape(height, SAMPLES, width, SAMPLES).mean(axis=(1, 3)))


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


def png_of(pixels: Pixels) -> bytes:
    with tempfile.TemporaryDirectory(prefix="traverse-") as folder:
        save_picture(pixels, path := Path(folder, "picture.png"))
        return path.read_bytes()
