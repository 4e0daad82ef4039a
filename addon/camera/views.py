"""Where the eye is in each of the play views. Play and the camera bake share this."""

import enum
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..collision.results import Level
from ..core.vectors import Floats, Vec3
from ..replay.capsule_poses import pose_at
from ..simulation.settings import Settings
from ..simulation.trace import Trace

BOOM_LENGTH = 3.4
SIDE_DISTANCE = 7.0
"""Both in standing heights."""
USEFUL_BOOM = 1.5
"""In standing heights: from any nearer, the body hides the way."""
PITCH_SHARES = (1.0, 0.75, 0.5, 0.35, 0.2, 0.1, 0.0)
BOOM_RETURN = 4.0
"""How fast a shortened boom grows back, as a rate a second. It shortens at once."""
WALL_MARGIN = 0.5
"""In radii: how far the eye keeps from what it would otherwise be behind."""
NEAR_CLIP = 0.05
"""In radii. A further near plane would cut into the walls that the eye keeps clear of."""
SMOOTHING_TIME = 0.15
FOLLOW_PITCH = -15.0
SIDE_PITCH = -6.0
STEEPEST_PITCH = 85.0


class Mode(enum.IntEnum):
    FOLLOW = 0
    FIRST_PERSON = 1
    SIDE = 2
    SCENE_CAMERA = 3


class View(NamedTuple):
    mode: int
    yaw: float
    """Degrees, as a heading: at 0 the eye looks along -Y."""
    pitch: float
    distance: float
    """From the pivot back to the eye."""

    @property
    def forward(self) -> Vec3:
        yaw, pitch = math.radians(self.yaw), math.radians(self.pitch)
        return math.sin(yaw) * math.cos(pitch), -math.cos(yaw) * math.cos(pitch), math.sin(pitch)

    @property
    def euler(self) -> Vec3:
        """The XYZ rotation of a Blender camera with this view, in radians."""
        return math.radians(90 + self.pitch), 0.0, math.radians(self.yaw - 180)

    def eye(self, pivot: Vec3) -> Vec3:
        x, y, z = (
            at - along * self.distance for at, along in zip(pivot, self.forward, strict=True)
        )
        return x, y, z


class Mount(NamedTuple):
    """Where the follow and the side view start. Either field is 0 to suit the character."""

    distance: float = 0.0
    """From the pivot, in metres."""
    height: float = 0.0
    """Of the eye over the feet. With the distance, it gives the pitch."""

    def view(self, mode: Mode, yaw: float, height: float, radius: float) -> View:
        """For a character of this height and radius."""
        is_side = mode == Mode.SIDE
        distance = self.distance or (SIDE_DISTANCE if is_side else BOOM_LENGTH) * height
        pitch = SIDE_PITCH if is_side else FOLLOW_PITCH
        if self.height:
            steepest = math.sin(math.radians(STEEPEST_PITCH))
            sine = (height - radius - self.height) / distance
            pitch = math.degrees(math.asin(min(max(sine, -steepest), steepest)))
        return View(mode, yaw, pitch, distance)

    def filled_in(self, mode: Mode, height: float, radius: float) -> "Mount":
        view = self.view(mode, 0.0, height, radius)
        return Mount(view.distance, view.eye((0.0, 0.0, height - radius))[2])


USUAL_MOUNT = Mount()


def backwards(yaws: Floats | float, pitches: Floats | float) -> Floats:
    """The way from what a view looks at to its eye, for many at once."""
    yaw, pitch = np.broadcast_arrays(np.radians(yaws), np.radians(pitches))
    level = np.cos(pitch)
    return np.stack([-np.sin(yaw) * level, np.cos(yaw) * level, -np.sin(pitch)], axis=-1)


def views_of(rows: NDArray[np.float32]) -> list[View]:
    return [View(int(mode), yaw, pitch, distance) for mode, yaw, pitch, distance in rows.tolist()]


def played_poses(trace: Trace, rows: NDArray[np.float32]) -> Floats:
    """For each tick's view, the eye's position and its XYZ Euler rotation."""
    shot = views_of(rows)
    return np.array([(*view.eye(pivot_at(trace, n)), *view.euler) for n, view in enumerate(shot)])


def side_view(settings: Settings, heading: float, mount: Mount = USUAL_MOUNT) -> View:
    """From the side, so that the way of travel runs to the right."""
    yaw = {"x": 180.0, "y": 270.0}.get(settings.lock_axis, 90.0 * round(heading / 90) + 90)
    return mount.view(Mode.SIDE, yaw, settings.height, settings.radius)


def pivot_at(trace: Trace, tick: float) -> Vec3:
    """The point that a view turns about: the eyes, smoothed over steps but inside the capsule."""
    radius = trace.settings.radius
    states = trace.states
    (x, y, z), _, height = pose_at(trace, tick)
    count, last = max(1, round(SMOOTHING_TIME * trace.tick_rate)), len(states) - 1
    index = min(max(int(tick), 0), last)
    share = min(max(tick - index, 0.0), 1.0)
    tops = [states[min(max(at, 0), last)] for at in range(index - count + 1, index + 2)]
    heights = [state.position[2] + state.height for state in tops]
    eyes = (sum(heights) - share * heights[0] - (1 - share) * heights[-1]) / count - radius
    return x, y, min(max(eyes, z + radius / 2), z + height - radius / 2)


def boom_length(
    level: Level, trace: Trace, pivot: Vec3, view: View, elapsed: float, mount: Mount = USUAL_MOUNT
) -> float:
    """How far back the follow view can be, given how far it was `elapsed` seconds ago."""
    full = mount.distance or BOOM_LENGTH * trace.settings.height
    length = full + (min(view.distance, full) - full) * math.exp(-BOOM_RETURN * elapsed)
    x, y, z = view.forward
    return clear_length(level, trace, pivot, (-x, -y, -z), length)


def pitch_share(
    level: Level, trace: Trace, pivot: Vec3, view: View, mount: Mount = USUAL_MOUNT
) -> float:
    """How much of its pitch the follow view keeps. Under a low roof it levels out to stay back."""
    wanted = min(USEFUL_BOOM * trace.settings.height, mount.distance or math.inf)

    def room(share: float) -> float:
        x, y, z = view._replace(pitch=view.pitch * share).forward
        return clear_length(level, trace, pivot, (-x, -y, -z), wanted)

    if view.pitch >= 0 or room(1.0) >= wanted:
        return 1.0
    # A wall behind leaves no more room for a level view than for any other.
    enough = 0.9 * room(0.0)
    return next(share for share in PITCH_SHARES if room(share) >= enough)


def clear_length(level: Level, trace: Trace, pivot: Vec3, way: Vec3, length: float) -> float:
    """How far an eye can go from a point, up to a length, and keep clear of the level."""
    margin = WALL_MARGIN * trace.settings.radius
    hit = level.ray(pivot, way, length + 4 * margin)
    if hit is None:
        return length
    facing = -(hit.normal[0] * way[0] + hit.normal[1] * way[1] + hit.normal[2] * way[2])
    return max(0.0, min(length, hit.distance - margin / max(facing, 0.25)))
