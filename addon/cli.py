"""`blender --command traverse`."""

import argparse
import dataclasses
import functools
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import bpy

from .analysis import changes, reach
from .collision.world import World
from .core import checks, files
from .core.errors import TraverseError
from .core.vectors import Vec3
from .core.work import Work, finish
from .formats import traces
from .formats.routes import read_route, route_of
from .formats.takes import Recording
from .navigation import route_search
from .navigation.goals import Goal
from .navigation.moves import all_moves, checked_moves
from .navigation.terms import Terms
from .reports import listings, marks, picture, results_page
from .routes import level_tests
from .routes.route import Route
from .routes.runner import Outcome, run_route
from .routes.targets import Point
from .scene import images, units
from .scene.bake import baking
from .scene.character import characters
from .scene.context import current
from .scene.directing import shots
from .scene.export import writing as export
from .scene.export.sampling import ExportOptions
from .scene.frames import timeline
from .scene.level import level_files, loading
from .scene.level.names import SceneNames
from .scene.level_tests import take_tests
from .scene.properties import is_character
from .scene.takes import store
from .simulation.settings import Settings
from .simulation.trace import Start, Trace

DONE, FAILED, BAD_INPUT = 0, 1, 2

Result = tuple[level_tests.Case, bpy.types.Scene]


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(_with_places_joined(arguments))
    try:
        return int(options.command(options))
    except TraverseError as error:
        print(f"traverse: {error}", file=sys.stderr)
        return BAD_INPUT
    finally:
        sys.stdout.flush()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="blender --command traverse",
        description="Run a character through a level, with no window.",
        epilog="Exit codes: 0 done, 1 an expectation failed or no route was found, 2 bad input.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, command: Any, summary: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.set_defaults(command=command)
        sub.add_argument(
            "level", type=Path, metavar="LEVEL", help=".blend, .glb, .gltf, .obj or .fbx"
        )
        return sub

    run = add("run", _run, "play a route, and write its trace or its bake")
    run.add_argument("route", type=Path, metavar="ROUTE", help="a route file")
    run.add_argument("--trace", type=Path, metavar="OUT.json|.csv", help="write every tick")
    run.add_argument("--save", type=Path, metavar="OUT.blend", help="write the level and the bake")
    run.add_argument("--export", type=Path, metavar="OUT.glb|.fbx", help="write the animation")

    check = add("check", _check, "run the level's test takes, and these routes")
    check.add_argument("routes", type=Path, nargs="*", metavar="ROUTE", help="route files")
    check.add_argument("--junit", type=Path, metavar="OUT.xml", help="write the results")
    check.add_argument("--html", type=Path, metavar="OUT.html", help="write them with pictures")
    check.add_argument(
        "--save", type=Path, metavar="OUT.blend", help="keep the ways found as takes"
    )

    solve = add("solve", _solve, "find a route to a goal")
    mapping = add("reach", _reach, "map what can be reached, and by which moves")
    moves = ",".join(move.name for move in all_moves())
    place = "an object's name, or x,y,z"
    for each in (solve, mapping):
        each.add_argument("--from", dest="start", required=True, metavar="START", help=place)
        each.add_argument("--character", metavar="NAME", help="use this character's settings")
        each.add_argument("--moves", metavar="MOVE,...", help=f"some of {moves}")
    solve.add_argument("--to", dest="goal", required=True, metavar="GOAL", help=place)
    solve.add_argument("--route", type=Path, required=True, metavar="OUT.json", help="write it")
    mapping.add_argument("--report", type=Path, required=True, metavar="OUT.json", help="write it")
    mapping.add_argument("--picture", type=Path, metavar="OUT.png", help="draw it from above")
    mapping.add_argument("--before", type=Path, metavar="LEVEL", help="compare with an earlier one")
    return parser


def _with_places_joined(arguments: list[str]) -> list[str]:
    """argparse would take the place in `--from -1,2,0` for an option."""
    joined: list[str] = []
    for word in arguments:
        if joined[-1:] in (["--from"], ["--to"]) and not word.startswith("--"):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _run(options: argparse.Namespace) -> int:
    outputs = [(options.trace, traces.SUFFIXES), (options.save, (".blend",))]
    if options.export:
        outputs += [
            (options.export, export.SUFFIXES),
            (export.events_path(options.export), (".json",)),
        ]
    files.check_outputs(outputs, [options.level, options.route])
    [(route, outcome)] = _play(options.level, [options.route])
    files.check_outputs(outputs, level_files.libraries())
    scene = current().scene

    writers: dict[Path, files.Writer] = {}
    if options.trace:
        writers[options.trace] = traces.trace_writer(outcome.trace, options.trace)
    if options.save or options.export:
        with checks.error_context(str(options.level)):
            take = _keep(scene, route.character, outcome.trace, options.route.stem)
            if options.export:
                writers |= export.writers(
                    take.character, take, options.export, None, ExportOptions()
                )
            if options.save:
                shots.bake(take.character, take)
                baking.extend_frame_range(scene, outcome.trace)
                writers[options.save] = level_files.save_copy
    files.write_all(writers)

    print(_summary(outcome.trace))
    for verdict in outcome.verdicts:
        print(verdict)
    _announce(writers)
    return DONE if outcome.passed else FAILED


def _check(options: argparse.Namespace) -> int:
    outputs = [
        (options.junit, (".xml",)),
        (options.html, (".html", ".htm")),
        (options.save, (".blend",)),
    ]
    files.check_outputs(outputs, [options.level, *options.routes])
    played = _play(options.level, options.routes)
    files.check_outputs(outputs, level_files.libraries())
    scene = current().scene
    with checks.error_context(str(options.level)):
        results = _scene_tests()
    for path, (route, outcome) in zip(options.routes, played, strict=True):
        if not outcome.verdicts:
            raise TraverseError(f'{path}: nothing to check: it has no "expect" and no "until"')
        name = f"{route.character} / {path}" if route.character else str(path)
        for case in level_tests.cases_of(name, outcome, units.frame_rate(scene)):
            results.append((dataclasses.replace(case, character=route.character or ""), scene))
    if not (cases := [case for case, _ in results]):
        raise TraverseError(
            f"{options.level}: nothing to check: no take is marked as a test, and no route is given"
        )
    writers: dict[Path, files.Writer] = {}
    level, hidden = options.level.name, _hidden_from(results)
    if options.junit:
        writers[options.junit] = listings.junit_writer(level, cases, hidden)
    if options.html:
        writers[options.html] = lambda path: _write_page(level, results, hidden, path)
    if options.save:
        writers[options.save] = lambda path: _save_with_ways(results, path)
    files.write_all(writers)
    for case in cases:
        print(case, *[f"[{case.basis}]"] * bool(case.basis))
    print(*filter(None, [marks.hidden_note(hidden)]), level_tests.tally(cases), sep="\n")
    _announce(writers)
    return DONE if all(case.passed for case in cases) else FAILED


@contextmanager
def _in_scene(scene: bpy.types.Scene) -> Iterator[None]:
    with (
        bpy.context.temp_override(scene=scene, view_layer=timeline.view_layer_of(scene)),
        timeline.preserve_frame(scene),
    ):
        yield


def _with_progress(work: Work[list[level_tests.Case]]) -> Work[list[level_tests.Case]]:
    """On one line of a terminal, which is wiped at the end. A log gets none of it."""
    try:
        while sys.stderr.isatty():
            print(f"\r{(said := next(work)):79.79}", end="", file=sys.stderr, flush=True)
            yield said
    except StopIteration as done:
        return cast(list[level_tests.Case], done.value)
    finally:
        print(f"\r{'':79}\r" * sys.stderr.isatty(), end="", file=sys.stderr)
    return (yield from work)


def _scene_tests() -> list[Result]:
    """Those of every scene, each under its scene's name if there are several."""
    scenes, results = [each for each in bpy.data.scenes if take_tests.has_tests(each)], []
    for scene in scenes:
        with _in_scene(scene):
            found = finish(_with_progress(take_tests.run_all(scene)))
        prefix = f"{scene.name} / " if scenes != [current().scene] else ""
        results += [(dataclasses.replace(case, test=prefix + case.test), scene) for case in found]
    return results


def _hidden_from(results: list[Result]) -> list[str]:
    names = set[str]()
    for scene in {scene for _, scene in results}:
        with _in_scene(scene):
            names.update(obj.name for obj in loading.hidden_from(scene))
    return sorted(names)


def _write_page(level: str, results: list[Result], hidden: list[str], path: Path) -> None:
    def still(case: level_tests.Case, scene: bpy.types.Scene) -> World:
        with _in_scene(scene):
            return loading.load_world(scene).frozen(case.frame)

    pictured = [(case, functools.partial(still, case, scene)) for case, scene in results]
    path.write_text(results_page.page(level, pictured, images.png_of, hidden), "utf-8", "replace")


def _save_with_ways(results: list[Result], path: Path) -> None:
    for case, scene in results:
        if case.trace and case.is_found:
            with _in_scene(scene):
                _keep(scene, case.character, case.trace, case.name)
    level_files.save_copy(path)


def _solve(options: argparse.Namespace) -> int:
    files.check_outputs([(options.route, (".json",))], [options.level])
    scene, terms = _terms(options.level, options)
    names = SceneNames(scene)
    with checks.error_context("--to"):
        point = _point(names, options.goal)
        goal = Point(point) if point else names.bounds(options.goal)
    with checks.error_context(str(options.level)), timeline.preserve_frame(names.scene):
        world = loading.load_whole_world(names.scene)
        found = finish(route_search.find_route(world, terms, Goal(goal)))
    print(found)
    if found.trace is None:
        return FAILED
    route: dict[str, Any] = route_of(found.trace) | {"expect": [{"reach": point or options.goal}]}
    # By name where it can, so that a later check is of the character and start as they then are.
    if _point(names, options.start) is None:
        route["start"] = options.start
    if character := _character(names, options):
        used, own = found.trace.settings, terms.settings.to_dict()
        changed = {name: getattr(used, name) for name in own if getattr(used, name) != own[name]}
        del route["abilities"]
        route = {"format": route["format"], "character": character} | route | {"settings": changed}
    writers = {options.route: files.json_writer(route)}
    files.write_all(writers)
    _announce(writers)
    return DONE


def _reach(options: argparse.Namespace) -> int:
    levels = [*filter(None, [options.before]), options.level]
    files.check_outputs([(options.report, (".json",)), (options.picture, (".png",))], levels)
    level_files.check_level(options.level)
    *before, found = (_mapped(level, options) for level in levels)
    change = changes.change_between(before[0], found) if before else None
    writers = {options.report: files.json_writer(listings.reach_to_dict(found, change))}
    if options.picture:
        pixels = picture.picture_of(found, images.lettering, change)
        writers[options.picture] = lambda path: images.save_picture(pixels, path)
    files.write_all(writers)
    for kind, area in found.areas().items():
        print(f"{kind:12}{area:10,.1f} square metres")
    print(found.effort, *filter(None, [change]), sep="\n")
    _announce(writers)
    return DONE


def _mapped(level: Path, options: argparse.Namespace) -> reach.ReachMap:
    scene, terms = _terms(level, options)
    with checks.error_context(str(level)), timeline.preserve_frame(scene):
        return finish(reach.reach_map(loading.load_whole_world(scene), terms))


def _play(level: Path, paths: list[Path]) -> list[tuple[Route, Outcome]]:
    """Open a level and play routes in it. What is quick to refuse is refused first."""
    level_files.check_level(level)
    contents, played = [], []
    for path in paths:
        with checks.error_context(str(path)):
            contents.append(files.read_json(path))
    level_files.open_level(level)
    scene = current().scene
    for path, data in zip(paths, contents, strict=True):
        with checks.error_context(str(path)):
            route = read_route(data, SceneNames(scene))
        with checks.error_context(str(level)):
            world = loading.load_whole_world(scene)
        with checks.error_context(str(path)), timeline.preserve_frame(scene):
            played.append((route, run_route(route, world)))
    return played


def _terms(level: Path, options: argparse.Namespace) -> tuple[bpy.types.Scene, Terms]:
    """Open a level, and read who sets out, from where, and with which moves."""
    with checks.error_context("--moves"):
        moves = checked_moves(None if options.moves is None else options.moves.split(","))
    level_files.open_level(level)
    names = SceneNames(current().scene)
    with checks.error_context("--from"):
        point = _point(names, options.start)
        start = Start(point) if point else names.start_of(options.start, names.first_frame)
    character = _character(names, options)
    with checks.error_context("--character"):
        settings = names.settings(character) if character else Settings()
    return names.scene, Terms(settings, start, moves, names.first_frame)


def _character(names: SceneNames, options: argparse.Namespace) -> str | None:
    if options.character or _point(names, options.start):
        return cast(str | None, options.character)
    return str(options.start) if is_character(names.object(options.start)) else None


def _point(names: SceneNames, text: str) -> Vec3 | None:
    """None if it is a name."""
    if text in names.scene.objects or "," not in text:
        return None
    try:
        return checks.point([float(part) for part in text.strip("()[] ").split(",")], "x,y,z")
    except ValueError:
        return None


def _announce(writers: Iterable[Path]) -> None:
    for path in writers:
        print(f"Wrote {path}")


def _keep(scene: bpy.types.Scene, character: str | None, trace: Trace, name: str) -> store.Take:
    if not character:
        start = trace.states[0]
        root = characters.add_character(
            scene, start.position, start.heading, settings=trace.settings
        )
    else:
        root = SceneNames(scene).object(character)
    return store.add_take(root, Recording(trace), name)


def _summary(trace: Trace) -> str:
    end = trace.states[-1]
    place = checks.coordinates(end.position)
    counts = Counter(event.type for event in trace.events)
    events = ", ".join(f"{count} {kind}" for kind, count in counts.items()) or "none"
    lines = [
        f"Ran {trace.duration:.2f} s, and ended at {place}: {end.activity}, {end.clip}.",
        f"Events: {events}.",
    ]
    if counts["respawn"] and not any(state.grounded for state in trace.states):
        lines.append("It never stood on anything: there is no ground under the start.")
    return "\n".join(lines)
