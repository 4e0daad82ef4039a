"""Play an attempt from a standstill, and say what link that gives, and when it can be taken."""

import dataclasses
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..collision.world import World
from ..core.errors import AbilityError, TraverseError
from ..core.vectors import ORIGIN, STILL, Floats, Integers, Vec3, along
from ..kinematics.capsule import Capsule
from ..kinematics.ground import Footing
from ..replay.windows import too_tight
from ..routes.effort import Effort
from ..routes.steering import Meter, Steering
from ..simulation.commands import Command
from ..simulation.controller import Checkpoint, Controller
from ..simulation.platforms import in_space_of
from ..simulation.spawn import crouched_if_needed
from ..simulation.state import State
from ..simulation.trace import Event, Start
from .goals import deaths_among
from .memo import Rectangle, around
from .moves import Move, media, move_of
from .nav_mesh import NavMesh
from .rollout import Attempt, rollout, support_of
from .surfaces import Floor
from .tracks import AVOIDED

STARTING_TICKS = 4
"""What it costs to put a character somewhere."""
PERCH_SPACING = 0.15
"""In seconds: between the states of a flight that are kept, to be gone on from."""
SETTLING = 0.6
"""In seconds: for getting to a link's start and stopping there."""
ALOFT, HELD, GROUNDED = range(3)


class NoRoomError(Exception):
    """A character cannot be put there."""


@dataclass(slots=True, eq=False)
class Outcome:
    attempt: Attempt
    seconds: float | None
    """When it set out, if it was played in the level as it moves."""
    path: Floats
    """For each tick: the feet, the capsule's height, and `ALOFT`, `HELD` or `GROUNDED`."""
    events: list[Event]
    state: State
    began: str
    support: str
    """What it set out from, and what it ends on. Empty if it died, or if it was given up."""
    own_position: Vec3
    """In the space of the platform that it ends on."""
    perches: list[tuple[int, State]]
    commands: tuple[Command, ...]
    """Both are kept only if it is to be gone on from."""

    @property
    def duration(self) -> int:
        return len(self.path) - 1

    @property
    def death(self) -> Event | None:
        return next(iter(deaths_among(self.events)), None)

    @property
    def checkpoint(self) -> Vec3 | None:
        """Where it would respawn, if it has entered one."""
        has_entered = any(event.type == "checkpoint" for event in self.events)
        return self.state.safe_position if has_entered and not self.state.safe_platform else None


class Link(NamedTuple):
    outcome: Outcome
    move: Move
    opens: float
    closes: float
    """The first and last times at which it can set out."""
    seconds: float
    """How long it takes."""
    end: Floor | None = None
    footing: Footing | None = None


def row_of(state: State) -> tuple[float, ...]:
    """Of an outcome's path."""
    is_held = state.ledge or state.activity in media()
    return *state.position, state.height, GROUNDED if state.grounded else HELD if is_held else ALOFT


class _Recorder(Steering):
    def __init__(self, controller: Controller, meter: Meter) -> None:
        super().__init__(controller, meter)
        self.rows = [row_of(self.state)]
        self.perches: list[tuple[int, State]] = []
        self._effort = Effort(controller.world) if controller.world.is_timed else None

    def play(self, command: Command) -> None:
        respawns = self.state.respawns
        super().play(command)
        state, tick = self.state, len(self.rows)
        # Where it is put back is no part of the path.
        self.rows.append(row_of(self.state) if state.respawns == respawns else self.rows[-1])
        if not state.grounded and tick % self.ticks(PERCH_SPACING) == 0:
            self.perches.append((tick, state.copy()))
        if self._effort:
            before = self._effort.ticks
            self._effort.charge(self.controller)
            self.meter.ticks += self._effort.ticks - before - 1

    def restore(self, checkpoint: Checkpoint) -> None:
        super().restore(checkpoint)
        del self.rows[checkpoint.tick + 1 :]
        self.perches = [each for each in self.perches if each[0] <= checkpoint.tick]


def controller_at(
    mesh: NavMesh, start: Start, seconds: float | None, is_traced: bool = False
) -> Controller:
    """With no time it is in the still level. A character is crouched if it only fits so."""
    world, settings = mesh.still if seconds is None else mesh.world, mesh.settings
    frame = mesh.watch.frame_of(seconds or 0.0)
    mesh.meter.ticks += STARTING_TICKS
    if not start.state:
        start = crouched_if_needed(start, settings, world.at(frame))
        # It is smaller all round, so that only what is really in the way counts.
        slack = min(settings.step_height, settings.radius) / 2
        slim = Capsule.of(settings, world.at(frame), settings.lowest_height - 2 * slack)
        slim.radius -= slack / 2
        if slim.obstacle(along(start.position, STILL, 0, slack)):
            raise NoRoomError
    try:
        controller = Controller(world, settings, start, frame, is_traced)
        if start.state or controller.state.grounded:
            return controller
        return Controller(world, settings, _settled(mesh, controller, start), frame, is_traced)
    except AbilityError:
        raise
    except TraverseError:
        raise NoRoomError from None


def _settled(mesh: NavMesh, controller: Controller, start: Start) -> Start:
    """For a place where a character that is put down anew is not on the ground."""
    # It stays on some edges only because of how it came there.
    if landed := mesh.surfaces.memo.peek(("landed", start.position)):
        start = Start.from_state(landed)
        controller = Controller(controller.world, mesh.settings, start, controller.frame, False)
        controller.context.stop()
        return Start.from_state(controller.state)
    # It has to sink a little before it finds that it is in water.
    steering = Steering(controller, mesh.meter)
    for _ in range(steering.ticks(SETTLING / 2)):
        if steering.tick().activity in media():
            return Start.from_state(controller.state)
    return start


def outcome_of(
    mesh: NavMesh,
    attempt: Attempt,
    seconds: float | None,
    keeps_perches: bool,
    earlier: Outcome | None = None,
) -> Outcome | None:
    """With `earlier`, the attempt's commands lead to a perch of that, and are not played again."""

    def make() -> tuple[Outcome | None, Rectangle]:
        margin = mesh.settings.ledge_look_ahead + 4 * mesh.settings.radius
        try:
            found = _played(mesh, attempt, seconds, keeps_perches, earlier)
        except NoRoomError:
            return None, around([attempt.start], margin + mesh.settings.height)
        corners = found.path[:, :3].min(axis=0), found.path[:, :3].max(axis=0)
        rectangle = around([*corners, found.checkpoint or attempt.start], margin)
        state = found.state
        if state.grounded and not state.platform:
            mesh.surfaces.memo.get(("landed", state.position), Meter(), lambda: (state, rectangle))
        return found, rectangle

    return mesh.surfaces.memo.get((attempt, seconds, keeps_perches), mesh.meter, make)


def _played(
    mesh: NavMesh, attempt: Attempt, seconds: float | None, keeps: bool, earlier: Outcome | None
) -> Outcome:
    skipped = len(attempt.commands) if earlier else 0
    start = Start.from_state(dict(earlier.perches)[skipped]) if earlier else Start(attempt.start)
    now = None if seconds is None else seconds + skipped / mesh.settings.tick_rate
    steering = _Recorder(controller_at(mesh, start, now), mesh.meter)
    began = earlier.began if earlier else support_of(steering)
    is_down = rollout(steering, attempt._replace(commands=attempt.commands[skipped:]), mesh.rebound)
    state, controller, path = steering.state, steering.controller, np.array(steering.rows)
    events = [event._replace(tick=event.tick + skipped) for event in steering.trace.events]
    if earlier:
        events = [event for event in earlier.events if event.tick <= skipped] + events
        path = np.concatenate([earlier.path[:skipped], path])
    platform = controller.world.movers and controller.world.movers.find(
        controller.frame, state.platform
    )
    return Outcome(
        attempt,
        seconds,
        path,
        events,
        state,
        began,
        support_of(steering) * is_down,
        in_space_of(platform or None, state.position) or ORIGIN,
        [(tick + skipped, each) for tick, each in steering.perches if keeps and not each.respawns],
        (*attempt.commands[:skipped], *steering.trace.commands) if keeps else (),
    )


def link_of(
    mesh: NavMesh,
    attempt: Attempt,
    seconds: float | None,
    ready: float,
    keeps_perches: bool = False,
    earlier: Outcome | None = None,
) -> Link | None:
    """None if the terms rule it out. With no time, one is chosen only if it turns out to matter.

    `ready` is the earliest that the character could be there.
    """
    watch, rate = mesh.watch, mesh.settings.tick_rate
    if (outcome := outcome_of(mesh, attempt, seconds, keeps_perches, earlier)) is None:
        return None
    path = outcome.path
    near = mesh.tracks_near([*path[:, :3].min(axis=0), *path[:, :3].max(axis=0)])
    moving = [track for track in near if len(track.changes)]
    if moving and seconds is None:
        chosen = math.ceil((ready + SETTLING) / watch.step) * watch.step
        return link_of(mesh, attempt, chosen, ready, keeps_perches)
    move = move_of([outcome.began, *(event.type for event in outcome.events)], mesh.moves)
    if move is None or highest_fall(path) > mesh.terms.fall:
        return None
    steps = _steps_of(mesh, outcome)
    for track in near:
        radius, meter = mesh.settings.radius, mesh.meter
        if (
            track.role == AVOIDED
            and track.blocks(path[:, :3], steps, radius, path[:, 3], meter).any()
        ):
            return None
    opens, closes = 0.0, math.inf
    for track in moving:
        assert seconds is not None
        if (rest := track.rest_around(int(steps[0]), int(steps[-1]) + 1)) is None:
            return Link(outcome, move, seconds, seconds, outcome.duration / rate)
        is_for_good = track.changes[-1] * watch.step <= watch.settles
        opens = max(opens, rest[0] * watch.step)
        closes = min(closes, rest[1] * watch.step, math.inf if is_for_good else watch.ends)
    closes = max(closes - outcome.duration / rate, seconds or 0.0)
    # A link that can be taken at any moment is taken at a run, which saves its run-up.
    run_up = int((path[:, 4] != GROUNDED).argmax()) if opens < closes else 0
    return Link(outcome, move, opens, closes, (outcome.duration - run_up) / rate)


def _steps_of(mesh: NavMesh, outcome: Outcome) -> Integers:
    times = (outcome.seconds or 0.0) + np.arange(len(outcome.path)) / mesh.settings.tick_rate
    return np.rint(times / mesh.watch.step).astype(np.intp)


def meets_a_mover(mesh: NavMesh, outcome: Outcome) -> bool:
    """Or comes near one. If not, it would go the same way at any time."""
    path, steps = outcome.path[::3, :3], _steps_of(mesh, outcome)[::3]
    radius, heights = 1.5 * mesh.settings.radius, outcome.path[::3, 3] + mesh.settings.radius
    feet = path - (0, 0, mesh.settings.radius / 2)
    return any(
        track.blocks(feet, steps, radius, heights, mesh.meter).any()
        for track in mesh.tracks_near([*path.min(axis=0), *path.max(axis=0)])
    )


def highest_fall(path: Floats) -> float:
    """From the top of a flight to the ground. A hold or water breaks a fall."""
    supported = np.flatnonzero(path[:, 4] != ALOFT)
    flights = zip(supported.tolist(), supported[1:].tolist(), strict=False)
    falls = (
        path[a:b, 2].max() - path[b, 2] for a, b in flights if b > a + 1 and path[b, 4] == GROUNDED
    )
    return float(max(falls, default=0.0))


def is_playable(mesh: NavMesh, outcome: Outcome) -> bool:
    """Whether each of its presses has the window that the terms ask for."""

    def make() -> tuple[bool, Rectangle]:
        world: World = mesh.still if outcome.seconds is None else mesh.world
        controller = controller_at(mesh, Start(outcome.attempt.start), outcome.seconds, True)
        rollout(Steering(controller, mesh.meter), outcome.attempt, mesh.rebound)
        mesh.meter.ticks += 2 * outcome.duration
        rectangle = around(
            [outcome.path.min(axis=0), outcome.path.max(axis=0)], 2 * mesh.settings.height
        )
        return too_tight(window, dataclasses.replace(controller.trace), world) is None, rectangle

    window, kinds = mesh.terms.window, {event.type for event in outcome.events}
    if not (window and kinds - {"land", "apex"}):
        return True
    return mesh.surfaces.memo.get(
        (outcome.attempt, outcome.seconds, "window", window), mesh.meter, make
    )
