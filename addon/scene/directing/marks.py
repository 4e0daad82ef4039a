"""Read a user's marks, and make a take through them."""

from typing import Any

import bpy

from ...core import checks
from ...core.errors import TraverseError
from ...core.vectors import Place, fixed
from ...core.work import Work
from ...directing import marks
from ...directing.solver import Solver
from ...formats.takes import Recording
from ..character import characters
from ..frames import timeline
from ..level import loading
from ..level.names import SceneNames
from ..takes import store
from ..takes.store import Take


def read_marks(scene: bpy.types.Scene, given: Any) -> list[marks.Mark]:
    rows, names, found = checks.sequence(given, "marks"), SceneNames(scene), []
    if not 0 < len(rows) <= marks.MOST_MARKS:
        raise TraverseError(f"there must be from 1 to {marks.MOST_MARKS} marks, not {len(rows)}")
    for index, row in enumerate(rows):
        with checks.error_context(f"marks[{index}]"):
            mark = checks.mapping(row, "a mark", ("at", "frame"))
            frame = None if mark.get("frame") is None else checks.frame(mark["frame"])
            found.append(marks.Mark(_place(names, mark.get("at")), frame))
    return found


def _place(names: SceneNames, at: Any) -> Place:
    """An object's is the middle of its top."""
    if not isinstance(at, bpy.types.Object | str):
        return fixed(checks.point(at, '"at", if it is not an object,'))
    return names.bounds(at if isinstance(at, str) else at.name).top_on


def take_through(root: bpy.types.Object, given: Any) -> Work[Take]:
    """From where the character is on the current frame."""
    scene, settings = characters.scene_of(root), characters.settings_of(root)
    characters.check_local(root)
    frame, wanted = timeline.current_frame(scene), read_marks(scene, given)
    world = loading.load_world(scene)
    start = characters.start_of(scene, root, world.at(frame))
    plan = yield from marks.plan_through(world, settings, start, frame, wanted)
    solution = yield from Solver(plan).solve()
    take = store.add_take(root, Recording(solution.trace()))
    take.item.is_directed, take.pins = True, solution.pins
    return take
