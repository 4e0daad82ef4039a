"""Make a clip that has been read into one that can play on a capsule."""

from dataclasses import dataclass

import numpy as np

from ...core.vectors import Floats
from ..pose_arrays import PoseArray, transformed
from ..sources.clip_types import GAITS, RESTS, ClipType
from ..sources.clips import Clip
from . import travel
from .gaits import best_cycle
from .motion import Motion

SEAM = 0.005
"""In heights. A loop whose limbs end further than this from where they began has a cut."""
WIDEST_SEAM = 0.15
"""In heights. A clip whose ends differ by more than this was not made to loop."""


@dataclass
class Reading:
    """An action as a rig plays it, with its travel."""

    name: str
    frames: Floats
    """The action's frame for each pose."""
    seconds: float
    poses: PoseArray
    main_bone: int
    """The hips, or the bone that moves most of a rig that is no humanoid."""
    points: Floats
    """[frames, points, 3]: the main bone, then the toes if it has any, then the hands and feet."""
    motion: Motion | None


def loop_in(reading: Reading, kind: ClipType, height: float) -> tuple[float, float] | None:
    """The first and last frames of the part of a longer take that a gait or a rest should play."""
    if (
        not reading.motion
        or kind.name not in (*GAITS, *RESTS)
        or _is_a_loop(reading.points, height)
    ):
        return None
    find = best_cycle if kind.name in GAITS else travel.longest_rest
    frames = reading.frames[find(reading.motion)]
    # A loop whose ends do not quite meet is not cut by part of a frame.
    is_part = np.ptp(reading.frames) - np.ptp(frames) > 0.5
    return (frames[0], frames[-1]) if is_part else None


def playable(
    reading: Reading, height: float, is_gait: bool, loops: bool, is_cut: bool = False
) -> Clip:
    """One that `is_cut` from a longer take may face any way there, and is turned to face ahead."""
    skeleton, seconds, points = reading.poses.skeleton, reading.seconds, reading.points
    hips, home = points[:, 0], np.array(skeleton.rest_at(reading.main_bone))
    motions = travel.on_the_spot(hips, (len(hips) - 1) / seconds if seconds else 1.0, height)
    if reading.motion and is_gait:
        heading = travel.travel_direction(
            hips, points[:, 1:3], reading.motion.headings.mean(), height
        )
        motions = travel.centred(motions, hips, heading, home, height)
    elif reading.motion and is_cut:
        heading = reading.motion.headings[: None if loops else 1].mean()
        motions = travel.centred(motions, hips, heading, home, height)
    poses = PoseArray(skeleton, reading.poses.poses)
    poses.carry(reading.main_bone, motions)
    rows, points = poses.poses, transformed(motions[:, None], points)
    if loops and SEAM < _seam(points) / height < (np.inf if is_cut else WIDEST_SEAM):
        ramp = np.linspace(-0.5, 0.5, len(points))[:, None, None]
        rows, points = travel.closed(rows), points - ramp * (points[-1] - points[0])
    clip = Clip(reading.name, seconds, rows, points[:, 1:3], points[:, 0])
    distance = float(np.linalg.norm(travel.drift_of(hips, height)))
    clip.measure(distance / seconds if seconds else 0.0, height)
    return clip


def _seam(points: Floats) -> float:
    return float(np.abs(points[-1] - points[0]).max())


def _is_a_loop(points: Floats, height: float) -> bool:
    """Whether it ends as it began, and goes straight."""
    on_the_spot = points - travel.steady_path(points[:, 0], height)[:, None]
    is_straight = np.ptp(on_the_spot[:, 0, :2], axis=0).max() < travel.LEASH * height / 2
    return bool(is_straight and _seam(on_the_spot) < SEAM * height)
