"""See through what is in the way of the side view, which cannot come closer or go round.

The near clipping plane is moved up to just in front of the body, so it works in every shading.
"""

import math
from typing import NamedTuple

from ..collision.results import Level, ray_between
from ..core.vectors import Vec3
from ..replay.capsule_poses import CapsulePose
from .views import View

GRAZE = 0.01
"""In radii: how much of the capsule may be cut too, so that a wall that it touches goes."""


class Cut(NamedTuple):
    depth: float
    """Of the plane, from the eye along the line of sight."""
    is_clear: bool
    """False if a tilted plane cannot pass between the body and a wall that is close by it."""


def cut_for(level: Level, view: View, pivot: Vec3, pose: CapsulePose, radius: float) -> Cut | None:
    """None if the feet, the hips and the head can all be seen."""
    (x, y, z), eye, (_, _, rise) = pose.position, view.eye(pivot), view.forward

    def depth_of(point: Vec3) -> float:
        return math.fsum((a - b) * c for a, b, c in zip(point, eye, view.forward, strict=True))

    spine = [(x, y, z + up) for up in (radius / 2, pose.height / 2, pose.height - radius)]
    hits = [hit for point in spine if (hit := ray_between(level, point, eye))]
    if not hits:
        return None
    body = depth_of((x, y, z + (radius if rise > 0 else pose.height - radius)))
    body -= (1 - GRAZE) * radius
    wall = max(depth_of(hit.point) for hit in hits)
    # Arms swing out of the capsule, so they are left as much room as there is.
    return Cut(body - min(max((body - wall) / 2, 0.0), radius), wall < body)
