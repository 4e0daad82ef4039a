"""`blender --command traverse`."""

import argparse
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import bpy

from .errors import TraverseError
from .movement import checks
from .movement.trace import Trace
from .routes import files, trace_files
from .routes.recording import Recording
from .routes.route import Route, read_route
from .routes.runner import run_route
from .scene import bake, characters, export, geometry, level_files, takes, timeline
from .scene.context import current
from .scene.names import SceneNames

DONE, FAILED, BAD_INPUT = 0, 1, 2


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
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
        epilog="Exit codes: 0 done, 1 an expectation failed, 2 bad input.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    run = commands.add_parser("run", help="play a route, and write its trace or its bake")
    run.set_defaults(command=_run)
    run.add_argument("level", type=Path, metavar="LEVEL", help=".blend, .glb, .gltf, .obj or .fbx")
    run.add_argument("route", type=Path, metavar="ROUTE", help="a route file")
    run.add_argument("--trace", type=Path, metavar="OUT.json|.csv", help="write every tick")
    run.add_argument("--save", type=Path, metavar="OUT.blend", help="write the level and the bake")
    run.add_argument("--export", type=Path, metavar="OUT.glb|.fbx", help="write the animation")
    return parser


def _run(options: argparse.Namespace) -> int:
    outputs = [(options.trace, trace_files.SUFFIXES), (options.save, (".blend",))]
    if options.export:
        outputs += [
            (options.export, export.SUFFIXES),
            (export.events_path(options.export), (".json",)),
        ]
    _check_outputs(outputs, [options.level, options.route])
    level_files.check_level(options.level)
    with checks.place(str(options.route)):
        data = files.read_json(options.route)
    level_files.open_level(options.level)
    scene = current().scene
    with checks.place(str(options.route)):
        route = read_route(data, SceneNames(scene))
    with checks.place(str(options.level)):
        world = geometry.load_world(scene, route.frame)
    with checks.place(str(options.route)), timeline.excursion(scene):
        outcome = run_route(route, world)

    writers: dict[Path, files.Writer] = {}
    if options.trace:
        writers[options.trace] = trace_files.trace_writer(outcome.trace, options.trace)
    if options.save or options.export:
        with checks.place(str(options.level)):
            take = _keep(scene, route, outcome.trace, options.route.stem)
            if options.export:
                writers |= export.writers(take.character, take, options.export)
            if options.save:
                bake.bake(take.character, take)
                bake.extend_frame_range(scene, outcome.trace)
                writers[options.save] = level_files.save_copy
    files.write_all(writers)

    print(_summary(outcome.trace))
    for verdict in outcome.verdicts:
        print(verdict)
    for path in writers:
        print(f"Wrote {path}")
    return DONE if outcome.passed else FAILED


def _check_outputs(
    outputs: Sequence[tuple[Path | None, Sequence[str]]], inputs: list[Path]
) -> None:
    for path, suffixes in outputs:
        if path is None:
            continue
        files.check_writable(path)
        for other in inputs:
            if path.resolve() == other.resolve() or (
                path.exists() and other.exists() and path.samefile(other)
            ):
                raise TraverseError(
                    f"{path}: is the same file as {other}, which is never overwritten"
                )
        if path.suffix.lower() not in suffixes:
            raise TraverseError(f"{path}: the name must end in {' or '.join(suffixes)}")
        inputs = [*inputs, path]


def _keep(scene: bpy.types.Scene, route: Route, trace: Trace, name: str) -> takes.Take:
    if route.character is None:
        start = trace.states[0]
        root = characters.add_character(
            scene, start.position, start.heading, settings=route.settings
        )
    else:
        root = SceneNames(scene).object(route.character)
    return takes.add_take(root, Recording(trace), name)


def _summary(trace: Trace) -> str:
    end = trace.states[-1]
    place = "({:.2f}, {:.2f}, {:.2f})".format(*end.position)
    counts = Counter(event.type for event in trace.events)
    events = ", ".join(f"{count} {kind}" for kind, count in counts.items()) or "none"
    lines = [
        f"Ran {trace.duration:.2f} s, and ended at {place}: {end.activity}, {end.clip}.",
        f"Events: {events}.",
    ]
    if counts["respawn"] and not any(state.grounded for state in trace.states):
        lines.append("It never stood on anything: there is no ground under the start.")
    return "\n".join(lines)
