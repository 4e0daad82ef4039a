"""Set a character's size and speeds from its rig, its clips or its capture."""

import functools
import math

import bpy
import numpy as np

from ...animation.body import HIPS, Body
from ...animation.matching.coverage import Coverage
from ...animation.pose_arrays import PoseArray
from ...animation.sources.clip_types import GAITS
from ...animation.sources.posing import squat
from ...core import caches, checks
from ...core.errors import TraverseError
from ...simulation.settings import Settings, with_values
from ..character import characters
from ..character.mannequin_size import is_mannequin
from ..motion import libraries
from ..properties import character_data
from .binding import measure, rig_of

NATURAL_SQUAT = 0.7
LOWEST_HANG, LEAP = 0.7, 1.4
"""As in the default settings: a share of the hands' height, and metres above them."""
SIZES = ("height", "radius", "crouch_height", "hand_reach", "ledge_min", "ledge_max")


def fit_capsule(root: bpy.types.Object) -> None:
    performer, settings = measure(root), characters.settings_of(root)
    skeleton, height = performer.skeleton, performer.height
    values = {
        "height": height,
        "radius": height / 6,
        "crouch_height": height / 2,
        "hand_reach": height * 10 / 9,
    }
    crouches = [
        clip for name in ("crouch", "crouch_walk") for clip in performer.clips.get(name, ())
    ]
    tops = [PoseArray(skeleton, clip.poses[::4]).top() for clip in crouches]
    if skeleton.humanoid:
        body = Body(skeleton, skeleton.humanoid)
        squatting = body.read(performer.standing.poses)
        squat(squatting, np.array([NATURAL_SQUAT]), squatting.positions[:, HIPS, 2])
        tops = tops or [float(squatting.tops()[0])]
        values["hand_reach"] = body.shoulder_height + 0.85 * body.arm
    # The range of ledges follows the hands, or a short-armed rig could never hang.
    values["ledge_min"] = LOWEST_HANG * values["hand_reach"] - height / 2
    values["ledge_max"] = values["hand_reach"] + LEAP - height / 2
    values["crouch_height"] = min(
        height, max([*tops, 2 * values["radius"]]) + 0.02 if tops else height
    )
    _write(root, settings, values)


def apply_preset(root: bpy.types.Object, preset: Settings) -> bool:
    """Whether a capsule that was fitted to a rig stays so, as it does if the preset has no size."""
    data, usual, armature = character_data(root), Settings(), rig_of(root)
    sizes = {name: getattr(data.settings, name) for name in SIZES}
    is_own = armature and not is_mannequin(armature)
    is_fitted = is_own and math.isclose(sizes["height"], data.rig.height, rel_tol=0.01)
    is_kept = bool(is_fitted) and all(getattr(preset, n) == getattr(usual, n) for n in SIZES)
    data.settings.write(with_values(preset, sizes) if is_kept else preset)
    return is_kept


def fit_speeds(root: bpy.types.Object) -> None:
    clips = measure(root).clips
    speeds = {name: [clip.speed for clip in clips.get(name, ()) if clip.speed] for name in GAITS}
    if not any(speeds.values()):
        raise TraverseError("none of the rig's clips walks: no foot in them moves along the ground")
    settings = characters.settings_of(root)
    names = {"walk": "walk_speed", "sprint": "sprint_speed", "crouch_walk": "crouch_speed"}
    values = {names[gait]: max(found) for gait, found in speeds.items() if found}
    # A jog is listed as a walk too, for the speeds between.
    if speeds["walk"]:
        values["walk_speed"] = min(speeds["walk"])
    # Whatever its clips are called, the sprint is the faster gait.
    found = [values[name] for name in ("walk_speed", "sprint_speed") if name in values]
    walk = values.get("walk_speed", settings.walk_speed)
    if found and values.get("sprint_speed", settings.sprint_speed) < walk:
        values["walk_speed"], values["sprint_speed"] = min(found), max(found)
    _write(root, settings, values)


def coverage_of(root: bpy.types.Object) -> Coverage | None:
    """Of its library, at the size that its rig had when that was last measured."""
    database, leg = libraries.database_of(root), character_data(root).rig.leg
    return _coverage(database, leg) if database and leg else None


_coverage = caches.of_the_file(functools.lru_cache(maxsize=1)(Coverage))
lacks_of = caches.of_the_file(functools.lru_cache(maxsize=1)(Coverage.lacks))


def fit_motion(root: bpy.types.Object) -> dict[str, float]:
    """Gives the settings that the capture could tell of. Jumps are left, as levels rest on them."""
    measure(root)
    if not (coverage := coverage_of(root)):
        raise TraverseError(f'"{root.name}" has no motion capture for a humanoid; add some first')
    if "walk_speed" not in (values := coverage.fitted()):
        raise TraverseError("the library has no steady walk or run in the plain style")
    # These would take the place of the acceleration.
    others = {"easing": 0.0, "braking": 0.0} if "acceleration" in values else {}
    _write(root, characters.settings_of(root), values | others)
    return values


def _write(root: bpy.types.Object, settings: Settings, values: dict[str, float]) -> None:
    rounded = {name: math.ceil(value * 100 - 1e-6) / 100 for name, value in values.items()}
    with checks.error_context("the rig's measures do not fit"):
        character_data(root).settings.write(with_values(settings, rounded))
