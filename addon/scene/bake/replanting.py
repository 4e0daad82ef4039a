"""Fit the body again to a root whose baked curves the user has edited."""

import math

import bpy
import numpy as np

from ...animation import edited_paths
from ...core.errors import TraverseError
from ...simulation.trace import Trace
from .. import units
from ..character.characters import check_not_linked, scene_of
from ..fcurves import players_of, scene_frames
from ..frames import timeline
from ..frames.evaluation import evaluator_of
from ..rigs import binding
from ..takes.store import Take
from ..takes.take_fit import check_fits
from . import actions, bodies
from .baking import Options

MOST_FRAMES = 15_000
"""Each is compared with each of the take's."""
STILL = 1e-3
"""In metres. A path that is no longer than this goes nowhere."""
MUST_TRAVEL = "the root must travel: bake with no Root Motion bone, and not In Place"


def baked_action(take: Take) -> bpy.types.Action:
    """The root's. It is refused unless the body can be fitted to it."""
    root = take.character
    rig, action = binding.required_rig(root), actions.bake_in_use(root, take.uid)
    if action is None:
        raise TraverseError(f'bake "{take.name}" first, and then edit the curves of "{root.name}"')
    noted = actions.notes(action)
    if noted.get("revision") != str(take.revision):
        raise TraverseError(f'"{take.name}" has changed since it was baked; bake it again')
    if noted.get("stays"):
        raise TraverseError(MUST_TRAVEL)
    check_not_linked(rig)
    actions.check_assignable(rig)
    return action


def plant_feet(take: Take) -> None:
    """The root's own animation is left as it is."""
    root, action, trace = take.character, baked_action(take), take.trace
    scene, noted = scene_of(root), actions.notes(action)
    check_fits(scene, trace, take.name)
    actions.check_playable(binding.required_rig(root), {})
    options, rate = Options.of(scene), units.frame_rate(scene)
    with timeline.preserve_frame(scene):
        path = _path_of(root, action, trace.duration * rate)
        # Release 0.1.0 noted neither this nor `among_strips`, so the bake itself has to tell.
        if "stays" not in noted and _stays(path, trace):
            raise TraverseError(MUST_TRAVEL)
        sampler, yaws = edited_paths.along(trace, path, rate)
        performance = bodies.performance_of(take, root, sampler, turns=-yaws)
    among_strips = noted.get("among_strips", actions.action_of(root) != action)
    bodies.write(root, performance, take, bool(among_strips), options.for_bones)


def _stays(path: edited_paths.Path, trace: Trace) -> bool:
    """In Place keeps the root still in plan, and a Root Motion bone keeps it still altogether."""
    baked, played = (
        np.ptp(positions, axis=0) > STILL
        for positions in (path.positions, [state.position for state in trace.states])
    )
    return any(played[:axes].any() and not baked[:axes].any() for axes in (2, 3))


def _path_of(root: bpy.types.Object, action: bpy.types.Action, played: float) -> edited_paths.Path:
    player = next(each for each in players_of(root) if each.action == action)
    ends = scene_frames(player, np.array(action.curve_frame_range[:], float))
    first, last = math.floor(ends.min() + 1e-3), math.ceil(ends.max() - 1e-3)
    if max(last - first, played) > MOST_FRAMES:
        raise TraverseError(f"the feet can be planted again for {MOST_FRAMES:,} frames at most")
    scene, rows = scene_of(root), []
    with evaluator_of(scene, [root]) as evaluator:
        for frame in range(first, max(last, first + 1) + 1):
            shown = evaluator.evaluated(root, evaluator.go_to(frame))
            (x, y, _, _), matrix = shown.matrix_world.col[0][:], shown.matrix_world
            rows.append((*matrix.translation[:], math.atan2(y, x), shown.get("height", 0.0)))
    table = np.array(rows)
    positions, headings = table[:, :3] * units.metres_per_unit(scene), np.unwrap(table[:, 3])
    return edited_paths.Path(first, positions, np.degrees(headings), table[:, 4])
