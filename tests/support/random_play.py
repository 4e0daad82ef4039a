"""Seeded random play, on random levels or real ones, and the faults to look for in it."""

import itertools
import math
from collections import defaultdict
from unittest import mock

import numpy as np

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.abilities.swim import rules as swim
from bl_ext.user_default.traverse.addon.kinematics import depenetration, ground, sweep
from bl_ext.user_default.traverse.addon.scene.level import level_files
from bl_ext.user_default.traverse.addon.simulation.commands import Command, rounded_move
from bl_ext.user_default.traverse.addon.simulation.controller import Controller
from bl_ext.user_default.traverse.addon.simulation.presets import PRESETS
from bl_ext.user_default.traverse.addon.simulation.settings import with_values
from bl_ext.user_default.traverse.addon.simulation.trace import Start

from . import levels
from .judge import Judge
from .runs import DEFAULTS, MM, check_states, replay, towards
from .scenes import ASSETS, REAL_LEVELS, triangles_on

ROOM = 9
REST_TICKS = 12
ALL_BUTTONS = ("jump", "crouch", "sprint", "climb", "dash")


def rotation(rng, tilt):
    """About Z by any angle, after a tilt of up to `tilt` degrees."""
    tipped = levels.turn_z(rng.uniform(-tilt, tilt))[[1, 2, 0]][:, [1, 2, 0]]
    return levels.turn_z(rng.uniform(0, 360)) @ tipped


def random_shape(rng):
    width, depth = rng.uniform(0.3, 4, 2)
    kind = rng.integers(9)
    if kind == 0:
        return levels.stairs(
            0, rng.integers(2, 9), rng.uniform(0.15, 0.5), rng.uniform(0.1, 0.45), 5, width
        )
    if kind == 1:
        return levels.ramp(
            [(0, 0), (depth, rng.uniform(0.2, 4)), (depth + rng.uniform(0, 2), rng.uniform(0, 4))],
            -width,
            width,
        )
    if kind == 2:
        return levels.box(0, width, 0, depth, 0, 0.2) @ rotation(rng, 30).T + (
            0,
            0,
            rng.uniform(0.6, 3.5),
        )
    if kind == 3:
        return levels.box(0, 3 * width, 0, 0.02, 0, 0.02) @ rotation(rng, 90).T + (
            0,
            0,
            rng.uniform(0, 2),
        )
    if kind == 4:
        return (
            levels.wall((0, 0), (2 * width, 0), 0, rng.uniform(0.1, 4))
            @ rotation(rng, rng.choice([0, 40])).T
        )
    if kind == 5:
        return rng.normal(size=(3, 3, 3)) + (0, 0, 1)
    if kind == 6:
        bumps = rng.uniform(0.05, 0.6)
        return levels.terrain(
            4, rng.choice([0.2, 0.5, 1]), lambda x, y: rng.uniform(-bumps, bumps, x.shape)
        )
    return (
        levels.box(0, width, 0, depth, 0, rng.uniform(0.1, 3.5))
        @ rotation(rng, rng.choice([0, 0, 45])).T
    )


def random_level(rng):
    """A closed room, cluttered with shapes that cut each other."""
    shapes = [
        random_shape(rng) @ rotation(rng, 0).T + (*rng.uniform(-ROOM, ROOM, 2), 0)
        for _ in range(rng.integers(15, 50))
    ]
    return levels.join(levels.box(-ROOM, ROOM, -ROOM, ROOM, 0, 8), *shapes)


def random_roles(rng):
    """Pieces to go with a random level: a few of each role, in the room."""

    def somewhere(triangles):
        return triangles @ rotation(rng, 0).T + (*rng.uniform(-ROOM, ROOM, 2), 0)

    def some(count, role, make, **options):
        return [levels.role(role, somewhere(make()), **options) for _ in range(count)]

    def ladder():
        top, lean = rng.uniform(2, 7), rng.choice([0, 0, 0.25])
        plain = levels.box(0, 0.1, 0, rng.uniform(0.4, 3), 0, top)
        return plain if rng.random() < 0.5 else levels.triangles_of(levels.rungs(0, top, lean=lean))

    target = (*rng.uniform(-ROOM, ROOM, 2).tolist(), rng.uniform(0, 3))
    kill = levels.role("kill", somewhere(levels.box(0, 2, 0, 2, 0, rng.uniform(0.1, 1.5))))
    return [
        *some(8, "ladder", ladder),
        *some(3, "no_climb", lambda: random_shape(rng)),
        *some(5, "solid", lambda: levels.box(0, 0.2, 0, 5, 0, rng.uniform(0.5, 1.2))),
        *some(2, "water", lambda: levels.box(0, 6, 0, 5, 0, rng.uniform(0.5, 4))),
        *some(2, "checkpoint", lambda: levels.box(0, 2, 0, 2, 0, 3)),
        *some(2, "launch", lambda: levels.box(0, 1, 0, 1, 0, 0.1), target=target),
        kill,
    ]


def with_everything(rng, settings):
    """Every move, and now and then an engine's way of steering."""
    ways = [{"braking": 15}, {"easing": 10}, {"easing": 10, "instant_direction": True}]
    ways += [{"air_acceleration": 8, "air_braking": 15}, *[{}] * 4]
    return with_values(settings, PRESETS["Parkour"] | ways[rng.integers(len(ways))])


def random_settings(rng, scale=1.0, top_speed=300):
    """Mostly near the defaults, since that is how it is played, and now and then extreme."""
    values = {}
    if rng.random() < 0.6:
        values |= {
            "radius": rng.uniform(0.15, 0.45),
            "tick_rate": int(rng.choice([10, 24, 60, 144])),
        }
        values |= {"max_slope": rng.uniform(20, 70), "step_height": rng.uniform(0, 0.7)}
        values |= {"snap_distance": rng.uniform(0, 1), "air_control": rng.random()}
        values |= {
            "acceleration": rng.choice([10, 40, 1e5]),
            "lock_axis": str(rng.choice(["none"] * 7 + ["x"])),
        }
    if rng.random() < 0.3:
        speed = rng.choice([0.1, 1]) * top_speed / max(1, scale)
        values |= dict.fromkeys(("sprint_speed", "terminal_speed"), speed) | {"acceleration": 1e5}
        values |= {"wall_jump_push": speed / 4, "jump_speed": rng.choice([7.5, speed / 4])}
    settings = with_values(DEFAULTS, values)
    lengths = "radius height crouch_height step_height snap_distance"
    lengths += " ledge_look_ahead ledge_min ledge_max hand_reach"
    speeds = (
        "walk_speed sprint_speed crouch_speed jump_speed gravity wall_jump_speed wall_jump_push"
    )
    return with_values(
        settings, {name: getattr(settings, name) * scale for name in f"{lengths} {speeds}".split()}
    )


def random_commands(rng, ticks, tick_rate, names=ALL_BUTTONS[:4]):
    commands = []
    while len(commands) < ticks:
        move = rounded_move(*towards(rng.uniform(0, 360), rng.choice([0, 0.2, 1, 1, 1, 1])))
        buttons = frozenset(name for name in names if rng.random() < 0.25)
        for _ in range(math.ceil(rng.choice([0.1, 0.5, 1.5]) * tick_rate)):
            if "sprint" in buttons and rng.random() < 4 / tick_rate:
                buttons ^= {"jump"}
            commands.append(Command(move, buttons))
    return commands[:ticks]


def play(world, settings, position, commands):
    controller = Controller(world, settings, Start(tuple(position)), 1)
    for command in commands:
        controller.tick(command)
    return controller.trace


def resumed(world, trace, tick):
    state = trace.states[tick]
    return Controller(world, trace.settings, Start(state.position, state.heading, state), 1)


def faults(trace, world, judge):
    """What is wrong with a run, as lines that name the tick."""
    check_states(trace)
    feet = np.array([state.position for state in trace.states])
    gaps = judge.gaps(feet, [state.height for state in trace.states], trace.settings.radius)
    found = [f"{tick}: {-gaps[tick] * 1000:.2f} mm inside" for tick in np.flatnonzero(gaps < -MM)]
    found += [f"{tick}: crossed a face" for tick in crossings(trace, world, judge, feet)]
    found += [f"{tick}: {what}" for tick, what in unrest(trace, feet)]
    found += [f"{tick}: cannot leave" for tick in traps(trace, world, feet)]
    if replay(trace, world).states != trace.states:
        found.append("a rerun differs")
    return found


def crossings(trace, world, judge, feet):
    """A fast tick can slide round a corner, so a chord through a face is only a suspicion.

    It is cleared if the tick's substeps join its two ends and none of them crosses a face.
    """
    centre = np.array([0, 0, trace.settings.radius])
    respawns = {event.tick for event in trace.events if event.type == "respawn"}
    for tick in judge.crossings(feet[:-1] + centre, feet[1:] + centre).tolist():
        if tick + 1 in respawns:
            continue
        legs = np.array(substeps(resumed(world, trace, tick), trace.commands[tick])).reshape(
            -1, 2, 3
        )
        # The foot is lifted onto a step before it goes over, so try that way round as well.
        raised = np.column_stack([legs[:, 0, :2], legs[:, :, 2].max(axis=1)]) + centre
        direct = set(judge.crossings(legs[:, 0] + centre, legs[:, 1] + centre))
        bent = {
            *judge.crossings(legs[:, 0] + centre, raised),
            *judge.crossings(raised, legs[:, 1] + centre),
        }
        onward = defaultdict(list)
        for index, (start, end) in enumerate(np.round(legs[:, :, :2], 9).tolist()):
            if index not in direct & bent:
                onward[tuple(start)].append(tuple(end))
        reached = [tuple(np.round(feet[tick, :2], 9).tolist())]
        for point in reached:
            reached += onward.pop(point, [])
        if tuple(np.round(feet[tick + 1, :2], 9).tolist()) not in reached:
            yield tick + 1


def substeps(controller, command):
    legs = []

    def watched(capsule, start, *arguments):
        placed = depenetration.resolve_penetration(capsule, start, *arguments)
        if placed:
            legs.append((start, placed.position))
        return placed

    with (
        mock.patch.multiple(ground, resolve_penetration=watched),
        mock.patch.multiple(sweep, resolve_penetration=watched),
        mock.patch.multiple(swim, resolve_penetration=watched),
    ):
        controller.tick(command)
    return legs


def unrest(trace, feet):
    """Under an unchanging input a character goes somewhere or stays still. It never shakes.

    One reversal is no shake: momentum can run out and turn.
    """
    moves = np.linalg.norm(np.diff(feet, axis=0), axis=1)
    eventful = {event.tick for event in trace.events}
    first = 0
    for command, run in itertools.groupby(trace.commands):
        last = first + len(list(run))
        window = range(last - REST_TICKS, last + 1)
        has_settled = last - first >= REST_TICKS + 0.9 * trace.tick_rate
        first = last
        if not has_settled or eventful.intersection(window):
            continue
        states = trace.states[window[0] : last + 1]
        steps, net = moves[window[0] : last], math.dist(feet[window[0]], feet[last])
        ways = np.diff(feet[window[0] : last + 1], axis=0)[steps > 0.1 * MM]
        reversals = np.count_nonzero((ways[1:] * ways[:-1]).sum(axis=1) < 0)
        is_braking = not any(command.wish_direction) and any(
            any(state.input_velocity) for state in states
        )
        if all(s.grounded for s in states) and not any(command.wish_direction) and not is_braking:
            if steps.max() > 0.1 * MM:
                yield last, "creeps"
        elif reversals > 1 and net < 0.2 * steps.sum():
            yield last, f"shakes by {steps.max() * 1000:.2f} mm"
        elif all(s.activity == "JUMPING" for s in states) and steps.max() < 0.1 * MM:
            yield last, "hangs in the air"


def traps(trace, world, feet):
    """Wherever a walk on level ground came to a stop, some direction leads away again."""
    radius, rate = trace.settings.radius, trace.tick_rate
    for tick in range(2, len(trace.commands)):
        before, state = trace.states[tick - 2 : tick], trace.states[tick]
        is_level = all(s.grounded and abs(s.position[2] - state.position[2]) < MM for s in before)
        has_stopped = (
            math.dist(feet[tick], feet[tick - 1])
            < 0.1 * MM
            < math.dist(feet[tick - 1], feet[tick - 2])
        )
        if not (state.grounded and is_level and has_stopped):
            continue
        # How much room there is shows in how far it came, which may be only the width of a pit.
        walked, is_low = feet[tick - 2] - feet[tick], state.height < state.standing_height
        back = math.degrees(math.atan2(walked[1], walked[0]))
        enough = min(np.hypot(*walked[:2]), radius) / 2
        for degrees in back + np.arange(0, 360, 30):
            controller = resumed(world, trace, tick)
            for _ in range(rate):
                controller.tick(
                    Command(rounded_move(*towards(degrees)), frozenset(["crouch"] * is_low))
                )
                if math.dist(controller.state.position, state.position) > enough:
                    break
            else:
                continue
            break
        else:
            yield tick


def random_case(seed, ticks):
    """A run on a random level. Every fourth is tiny, huge, or far from the origin."""
    rng = np.random.default_rng(seed)
    scale = {1: 0.2 / 1.8, 5: 10 / 1.8}.get(seed % 12, 1.0)
    offset = np.array([10_000, -10_000, 100]) * (seed % 12 == 9)
    triangles = random_level(rng) * scale + offset
    settings, world = random_settings(rng, scale), levels.world_of(triangles)
    start = np.array([*rng.uniform(-ROOM / 2, ROOM / 2, 2), 5.5]) * scale + offset
    trace = play(world, settings, start.tolist(), random_commands(rng, ticks, settings.tick_rate))
    return trace, world, Judge(triangles)


def case_with_everything(seed, ticks):
    rng = np.random.default_rng(seed)
    parts, settings = (
        [random_level(rng), *random_roles(rng)],
        with_everything(rng, random_settings(rng)),
    )
    commands = random_commands(rng, ticks, settings.tick_rate, ALL_BUTTONS)
    world, start = levels.world_of(*parts), [*rng.uniform(-ROOM / 2, ROOM / 2, 2).tolist(), 5.5]
    return play(world, settings, start, commands), world, Judge(levels.solid_triangles(*parts))


def real_cases(name, seeds, ticks, has_everything=False):
    level_files.open_level(ASSETS / "levels" / name)
    world, judge = api.load_world(), Judge(triangles_on())
    for seed in seeds:
        rng = np.random.default_rng(seed)
        settings, places = random_settings(rng), REAL_LEVELS[name]
        settings = with_everything(rng, settings) if has_everything else settings
        commands = random_commands(
            rng, ticks, settings.tick_rate, ALL_BUTTONS[: 4 + has_everything]
        )
        yield play(world, settings, places[seed % len(places)], commands), world, judge
