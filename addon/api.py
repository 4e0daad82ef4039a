"""The public Python API. `docs/api.md` is its manual.

Positions are in metres and world space, angles in degrees. Bad input raises `TraverseError`.
"""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from .analysis.obstacles import Obstacle, gap_obstacle, wall_obstacle
from .animation.solve.contacts import LimbContact
from .animation.sources.clip_types import ClipType
from .animation.sources.shapes import Foot, Hand, Shape
from .character import Character, checked_world
from .collision.world import World
from .core import checks, files
from .core.errors import TraverseError
from .core.work import finish
from .directing import easing, edits, holds, lengths
from .directing.beats import Beat
from .formats.routes import read_route, route_of
from .formats.takes import Recording
from .formats.traces import start_to_dict
from .kinematics.climb_path import Ledge
from .navigation import route_search
from .navigation.goals import Goal
from .navigation.moves import AirMove, Move, checked_moves
from .navigation.terms import Terms
from .replay import windows
from .replay.windows import Window
from .routes.route import LONGEST_ROUTE
from .routes.runner import Outcome, run_route
from .routes.targets import Point
from .scene.bake import cameras, replanting, status
from .scene.character import characters
from .scene.context import current
from .scene.directing import marks as marked
from .scene.directing import reactions, shots, solving
from .scene.export import writing as exporting
from .scene.export.sampling import ExportOptions
from .scene.frames import timeline
from .scene.level import loading, roles
from .scene.level.names import SceneNames
from .scene.level_tests import take_tests
from .scene.motion import adding, directing, libraries
from .scene.rigs import binding, bone_maps, borrowing, fitting, mannequin, placed_clips
from .scene.takes import aims, entrances, ranges, retakes
from .scene.takes import store as stored
from .scene.takes.store import Take
from .simulation import registry
from .simulation.ability import (
    Ability,
    Activity,
    Button,
    CallType,
    EventType,
    Memory,
    Mode,
    Setting,
)
from .simulation.context import TickContext
from .simulation.settings import LONGEST, Settings, with_values
from .simulation.state import Flags
from .simulation.trace import Start, Trace
from .user_abilities import declarations, guards

__all__ = [
    "Ability",
    "Activity",
    "AirMove",
    "Beat",
    "Button",
    "CallType",
    "Character",
    "ClipType",
    "EventType",
    "Flags",
    "Foot",
    "Hand",
    "Ledge",
    "LimbContact",
    "Memory",
    "Mode",
    "Move",
    "Obstacle",
    "Outcome",
    "Setting",
    "Shape",
    "Take",
    "TickContext",
    "Trace",
    "TraverseError",
    "Window",
    "World",
    "add_character",
    "add_mannequin",
    "add_motion",
    "add_take",
    "another_performance",
    "bake",
    "bake_camera",
    "bind_rig",
    "bone_map",
    "delete_take",
    "direct",
    "duplicate_take",
    "ease",
    "export",
    "face",
    "find_loop",
    "find_route",
    "fit_capsule",
    "fit_motion",
    "fit_speeds",
    "follow",
    "forbid_motion",
    "gap_obstacle",
    "import_clips",
    "load_world",
    "look_at",
    "mark_test",
    "motion_sources",
    "pause",
    "place_clip",
    "plant_feet",
    "refit",
    "register_ability",
    "resimulate",
    "rig_problems",
    "route_from",
    "run",
    "set_duration",
    "set_role",
    "set_style",
    "share_motion",
    "simulate",
    "take_through",
    "takes",
    "timing_windows",
    "trim_take",
    "unbind_rig",
    "unregister_ability",
    "use_clips",
    "wall_obstacle",
]


def load_world(scene: bpy.types.Scene | None = None) -> World:
    """What collides in a scene, to use for many runs."""
    scene = current().scene if scene is None else scene
    if not isinstance(scene, bpy.types.Scene):
        raise TraverseError(f"scene must be a Blender scene, not {checks.shown(scene)}")
    return loading.load_world(scene)


def run(route: Mapping[str, Any], world: World | None = None) -> Outcome:
    """Play a route, and give its trace with the verdict on each of its expectations."""
    return _run(route, world, is_judged=True)


def simulate(route: Mapping[str, Any], world: World | None = None) -> Trace:
    """Play a route, and give its trace. The scene is left as it was."""
    return _run(route, world, is_judged=False).trace


def _run(route: Mapping[str, Any], world: World | None, is_judged: bool) -> Outcome:
    scene = current().scene
    with timeline.preserve_frame(scene):
        checked = read_route(route, SceneNames(scene))
        world = _world(scene, world)
        if is_judged:
            world.check_whole()
        return run_route(checked if is_judged else replace(checked, expectations=[]), world)


def _world(scene: bpy.types.Scene, world: World | None) -> World:
    return loading.load_world(scene) if world is None else checked_world(world)


def find_route(
    start: Sequence[float],
    goal: Sequence[float],
    settings: Mapping[str, Any] | None = None,
    world: World | None = None,
    moves: Sequence[str] | None = None,
) -> dict[str, Any] | None:
    """A route that ends standing within 0.5 m of a point, or None if the search found none."""
    ends = Start(checks.point(start, "start")), Point(checks.point(goal, "goal"))
    with checks.error_context("settings"):
        checked = with_values(Settings(), {} if settings is None else settings)
    allowed, scene = checked_moves(moves), current().scene
    with timeline.preserve_frame(scene):
        world = _world(scene, world)
        world.check_whole()
        first, _ = timeline.frame_range(scene)
        found = finish(
            route_search.find_route(world, Terms(checked, ends[0], allowed, first), Goal(ends[1]))
        )
    return route_of(found.trace) if found.trace else None


def set_role(
    object_or_collection: bpy.types.Object | bpy.types.Collection,
    role: str,
    target: bpy.types.Object | None = None,
    **unknown: object,
) -> None:
    """Make it kill, a checkpoint, no_climb, a ladder, water, solid, or launch to a `target`."""
    checks.mapping(unknown, "options", ["target"], kind="option")
    roles.set_role(current().scene, [object_or_collection], role, target)


def add_character(position: Sequence[float] = (0, 0, 0)) -> bpy.types.Object:
    """A new character's root object, with a capsule as its visual."""
    return characters.add_character(current().scene, checks.point(position, "position"))


def add_take(character: bpy.types.Object, trace: Trace, name: str = "") -> Take:
    """Store a trace on a character as its newest take."""
    root = characters.checked_character(character)
    if not isinstance(trace, Trace):
        raise TraverseError(
            f"trace must come from simulate() or a Character, not be {checks.shown(trace)}"
        )
    if trace.duration > LONGEST_ROUTE:
        raise TraverseError(f"the trace lasts {trace.duration:,.0f} s; a take's limit is an hour")
    return stored.add_take(root, Recording(trace), checks.text(name, "name"))


def takes(character: bpy.types.Object) -> list[Take]:
    """A character's takes, oldest first."""
    return stored.takes_of(characters.checked_character(character))


def bake(
    character: bpy.types.Object, take: Take, tolerance: float | None = None, key_poses: bool = False
) -> bpy.types.Action:
    """Key a take's motion on the character, and give the root's new action.

    `tolerance` is the furthest that the root may be from the trace on any frame. None is the
    panel's, and 0 keys every frame. With `key_poses`, all that moves is keyed on the same frames.
    """
    root, asked = characters.checked_character(character), _checked_tolerance(tolerance)
    are_poses = checks.boolean(key_poses, "key_poses") or (None if asked is None else False)
    return shots.bake(root, _checked_take(take), asked, are_poses).action


def bake_camera(
    take: Take,
    follow: bool = False,
    tolerance: float | None = None,
    lens: float | None = None,
    distance: float | None = None,
    side: float | None = None,
    damping: float | None = None,
) -> bpy.types.Object:
    """A new camera with the view that a take was played with, or one that follows it.

    The last four are the panel's unless given, and giving one asks for a camera that follows.
    """
    given = {"lens": lens, "distance": distance, "side": side, "damping": damping}
    given = {name: value for name, value in given.items() if value is not None}
    framing = cameras.framing_of(_checked_take(take).character, given)
    return cameras.bake_camera(take, bool(follow or given), _checked_tolerance(tolerance), framing)


def direct(
    take: Take,
    index: int,
    position: Sequence[float] | None = None,
    frame: float | None = None,
    height: float | None = None,
) -> Take:
    """A new take with one of `take.beats` at a place, on a frame, or with a jump's rise."""
    asked: Any = (
        None if position is None else checks.point(position, "position"),
        None if frame is None else checks.frame(frame),
        None if height is None else checks.number(height, "height", 0.01, LONGEST),
    )
    with timeline.preserve_frame(characters.scene_of(_checked_take(take).character)):
        source = solving.source_of(take)
        plan = edits.direct(source, solving.beat_of(take, source, index), *asked)
        return solving.keep(take, solving.solve(take, plan))


def pause(take: Take, frame: float, frames: float) -> Take:
    """A new take that waits at a frame for that many frames more, or fewer if negative."""
    when, more = checks.frame(frame), checks.number(frames, "frames")
    plan = holds.pause(solving.source_of(_checked_take(take)), when, more)
    return solving.keep(take, solving.solve(take, plan))


def set_duration(take: Take, index: int, frames: float) -> Take:
    """A new take in which the climb, vault or like move that starts at that beat lasts so long."""
    length = checks.number(frames, "frames", 0)
    with timeline.preserve_frame(characters.scene_of(_checked_take(take).character)):
        source = solving.source_of(take)
        plan = lengths.set_length(source, solving.beat_of(take, source, index), length)
        return solving.keep(take, solving.solve(take, plan))


def ease(take: Take, frame: float, frames: float) -> Take:
    """A new take in which the start, stop or turn nearest to a frame takes that many frames."""
    when, length = checks.frame(frame), checks.number(frames, "frames", 0)
    with timeline.preserve_frame(characters.scene_of(_checked_take(take).character)):
        plan = easing.ease(solving.source_of(take), when, length)
        return solving.keep(take, solving.solve(take, plan))


def refit(take: Take) -> Take:
    """A new take with the same beats, in today's level and with the character's settings."""
    return solving.keep(take, solving.refitted(_checked_take(take)))


def look_at(take: Take, target: Any, first_frame: float, last_frame: float) -> None:
    """Have the head look at an object, its name or a point on some frames, at the next bake."""
    aims.look_at(_checked_take(take), target, first_frame, last_frame)


def face(take: Take, target: Any, first_frame: float, last_frame: float) -> Take:
    """A new take on the same path, which faces an object, its name or a point on some frames."""
    aim = aims.checked(_checked_take(take), target, first_frame, last_frame)
    faces = ranges.with_range(aims.read(take.item.faces), aim)
    return reactions.keep_leader(take, solving.keep(take, solving.unchanged(take), faces=faces))


def follow(character: bpy.types.Object, leader: Take, distance: float = 2.0) -> Take:
    """A new take that goes after another character's, so far behind it."""
    root = characters.checked_character(character)
    with timeline.preserve_frame(characters.scene_of(root)):
        return finish(reactions.follow(root, _checked_take(leader), distance))


def route_from(character: bpy.types.Object, frame: float) -> dict[str, Any]:
    """A route with no steps, which starts as the character is on a frame, as Play does."""
    root, at = characters.checked_character(character), checks.frame(frame)
    with timeline.preserve_frame(scene := characters.scene_of(root)):
        world, settings = loading.load_world(scene), characters.settings_of(root)
        start, at, _ = entrances.on_frame(root, at, world, settings)
    return {"character": root.name, "start": start_to_dict(start), "frame": at, "steps": []}


def take_through(character: bpy.types.Object, marks: Sequence[Mapping[str, Any]]) -> Take:
    """A new take through some marks, each {"at": an object or a point, "frame": optional}."""
    root = characters.checked_character(character)
    with timeline.preserve_frame(characters.scene_of(root)):
        return finish(marked.take_through(root, marks))


def mark_test(
    take: Take, goal: bpy.types.Object | str | Sequence[float] | None = None, exact: bool = False
) -> None:
    """Make a take a test. Unless it is exact, it passes while its goal can be reached."""
    scene = characters.scene_of(_checked_take(take).character)
    place: Any = SceneNames(scene).object(goal) if isinstance(goal, str) else goal
    if not (place is None or isinstance(place, bpy.types.Object)):
        place = checks.point(place, "goal")
    take_tests.mark(take, place, checks.boolean(exact, "exact"))


def timing_windows(run: Take | Trace, world: World | None = None) -> list[Window]:
    """For each press of a take or a trace, how much sooner and later it would still have worked."""
    if not isinstance(run, Take | Trace):
        raise TraverseError(f"run must be a take or a trace, not {checks.shown(run)}")
    scene = characters.scene_of(run.character) if isinstance(run, Take) else current().scene
    with timeline.preserve_frame(scene):
        world = _world(scene, world)
        return finish(windows.windows_in(run.trace if isinstance(run, Take) else run, world))


def resimulate(character: bpy.types.Object, take: Take) -> Take:
    """A new take: the same start and inputs, with today's level and the character's settings."""
    return retakes.resimulate(characters.checked_character(character), _checked_take(take))


def bind_rig(
    character: bpy.types.Object, armature: bpy.types.Object, bones: dict[str, str] | None = None
) -> dict[str, bpy.types.Action]:
    """Make an armature the character's body, and give the clip map that was guessed for it.

    `bones` corrects the bone map, from joints to the names of bones.
    """
    return binding.bind(characters.checked_character(character), armature, bones)


def bone_map(character: bpy.types.Object) -> dict[str, str]:
    """For each joint that was found, the name of the bone whose head is there."""
    armature = binding.required_rig(characters.checked_character(character))
    return dict(bone_maps.bone_map_of(armature).bones)


def use_clips(
    character: bpy.types.Object, armature: bpy.types.Object
) -> dict[str, bpy.types.Action]:
    """Retarget another humanoid's clips to the character's rig, and give the new clip map."""
    return _clip_map_of(borrowing.use_clips(characters.checked_character(character), armature))


def import_clips(
    character: bpy.types.Object, paths: Sequence[str | os.PathLike[str]]
) -> dict[str, bpy.types.Action]:
    """Retarget every clip in some BVH, FBX or glTF files or folders, and give the new clip map."""
    root = characters.checked_character(character)
    return _clip_map_of(finish(borrowing.import_clips(root, _checked_paths(paths, "paths"))))


def add_motion(
    character: bpy.types.Object,
    source: Sequence[str | os.PathLike[str]] | bpy.types.Object,
    style: str = "",
) -> None:
    """Add files, folders or an armature's actions to the character's library of capture."""
    root, name = characters.checked_character(character), checks.text(style, "style")
    if isinstance(source, bpy.types.ID):
        added = finish(adding.add_actions(root, source, name))
    else:
        added = finish(adding.add_files(root, _checked_paths(source, "source"), name))
    for reason in added.skipped:
        warnings.warn(reason, stacklevel=2)


def share_motion(character: bpy.types.Object, other: bpy.types.Object | None) -> None:
    """Have a character use another's library of capture, or with None use none."""
    library = None if other is None else libraries.library_of(characters.checked_character(other))
    if other is not None and library is None:
        raise TraverseError(f'"{other.name}" has no motion capture')
    adding.share(characters.checked_character(character), library)


def fit_motion(character: bpy.types.Object) -> None:
    """Set the speeds, the acceleration and the turn speed to those of the character's capture."""
    fitting.fit_motion(characters.checked_character(character))


def set_style(take: Take, style: str, first_frame: float, last_frame: float) -> None:
    """Have some frames performed in a style, at the next bake. "" is the plain one."""
    directing.set_style(_checked_take(take), style, first_frame, last_frame)


def another_performance(take: Take) -> None:
    """Have the next bake choose other capture for the same path."""
    directing.set_performance(take, _checked_take(take).item.performance + 1)


def forbid_motion(take: Take, first_frame: float, last_frame: float) -> None:
    """Keep the capture that a take's bake has on some frames out of every later bake."""
    directing.forbid(_checked_take(take), first_frame, last_frame)


def motion_sources(take: Take) -> list[tuple[int, int, str, str]]:
    """Each stretch of a take's bake: its first and last frames, and its source's kind and name."""
    return status.stretches_in(_checked_take(take))


def _clip_map_of(loan: borrowing.Loan) -> dict[str, bpy.types.Action]:
    for reason in loan.passed_over:
        warnings.warn(reason, stacklevel=3)
    return loan.clip_map


def rig_problems(character: bpy.types.Object) -> list[str]:
    """What is wrong with the character's rig or its bone map, each as a sentence."""
    binding.measure(root := characters.checked_character(character))
    return binding.problems_of(root)


def place_clip(
    take: Take,
    action: bpy.types.Action,
    frame: int,
    speed: float = 1.0,
    in_point: float | None = None,
    out_point: float | None = None,
    loop: bool = False,
    upper_body: bool = False,
    length: int = 0,
) -> bpy.types.Action:
    """Have a take's bake play an action from a frame. Gives it, or its retargeted copy."""
    asked = speed, (in_point, out_point), loop, upper_body, length
    return placed_clips.place(_checked_take(take), action, frame, *asked)


def find_loop(character: bpy.types.Object, action: bpy.types.Action) -> tuple[float, float]:
    """The in and out points of the cleanest cycle in a long action."""
    return placed_clips.find_loop(characters.checked_character(character), action)


def plant_feet(take: Take) -> None:
    """Fit the body to the root's curves as they are now, after an edit to a take's bake."""
    replanting.plant_feet(_checked_take(take))


def add_mannequin(character: bpy.types.Object) -> bpy.types.Object:
    """Give a character the built-in mannequin, and give its armature."""
    return mannequin.add_mannequin(characters.checked_character(character))


def unbind_rig(character: bpy.types.Object) -> None:
    binding.unbind(characters.checked_character(character))


def fit_capsule(character: bpy.types.Object) -> None:
    """Set the capsule's size, the hand reach and the range of ledges from the rig."""
    fitting.fit_capsule(characters.checked_character(character))


def fit_speeds(character: bpy.types.Object) -> None:
    """Set the walk, sprint and crouch speeds to those of the rig's clips."""
    fitting.fit_speeds(characters.checked_character(character))


def export(
    character: bpy.types.Object,
    take: Take,
    path: str | os.PathLike[str],
    camera: bpy.types.Object | None = None,
    deform_only: bool = True,
    exact_skinning: bool = True,
) -> None:
    """Write a take as a .glb or .fbx with one animation from time 0, and its events beside it."""
    if camera is not None and not isinstance(getattr(camera, "data", None), bpy.types.Camera):
        raise TraverseError(f"camera must be a camera object, not {checks.shown(camera)}")
    root, target = characters.checked_character(character), _checked_path(path)
    options = ExportOptions(
        checks.boolean(deform_only, "deform_only"), checks.boolean(exact_skinning, "exact_skinning")
    )
    files.write_all(exporting.writers(root, _checked_take(take), target, camera, options))


def duplicate_take(take: Take) -> Take:
    return stored.duplicate(_checked_take(take))


def delete_take(take: Take) -> None:
    stored.delete(_checked_take(take))


def trim_take(take: Take, first_frame: float, last_frame: float) -> None:
    """Keep only the part of a take that is between two frames."""
    retakes.trim(_checked_take(take), first_frame, last_frame)


def register_ability(ability: Ability) -> None:
    """Add a move of your own, which is off until a character turns it on.

    It replaces any that has the same id, so a script can be run again.
    """
    declarations.check(ability)
    registry.install(guards.guarded(ability))


def unregister_ability(ability: Ability | str) -> None:
    """Take one away, by itself or by its id. Files keep all that they hold of it."""
    own = [each.id for each in registry.installed.values() if not each.is_built_in]
    registry.uninstall(checks.choice(getattr(ability, "id", ability), "ability of your own", own))


def _checked_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise TraverseError(f"path must be a file name, not {checks.shown(path)}")
    return Path(bpy.path.abspath(os.fspath(path)))


def _checked_paths(paths: Any, name: str) -> list[Path]:
    given = [paths] if isinstance(paths, str | os.PathLike) else checks.sequence(paths, name)
    return [_checked_path(each) for each in given]


def _checked_tolerance(tolerance: Any) -> float | None:
    return None if tolerance is None else checks.number(tolerance, "tolerance", 0)


def _checked_take(take: Any) -> Take:
    if not isinstance(take, Take):
        raise TraverseError(
            f"take must come from add_take() or takes(), not be {checks.shown(take)}"
        )
    return take
