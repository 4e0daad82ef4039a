"""A wall jump: the body reaches for the wall, holds a foot there as it coils, and pushes off."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...animation.body import Body
from ...animation.solve.contacts import LIMBS, LimbContact
from ...animation.sources.flight import airborne_pose
from ...animation.sources.playing import Playing
from ...animation.sources.shapes import Shape, key_poses
from ...core.vectors import UP, along, eased
from ...simulation.state import State

POSES = key_poses(__file__)
REACHING, FREE = 0.34, 0.6
"""Seconds before the push and after it, outside which the body only flies."""
FOOT_ON, TOE_ON, HAND_ON = (-0.11, 0.03), (0.03, 0.1), (-0.06, 0.02)
"""Seconds from the push. Short legs are done sooner."""
FOOTHOLD = 0.82
"""In leg lengths, over the capsule's feet."""


def _push(playing: Playing) -> tuple[float, State, int] | None:
    """When it is, the state before it, and the side that pushes. None if there is no foothold."""
    if not (flight := playing.first.flight):
        return None
    trace = playing.first.trace
    before = trace.states[max(round(flight.start * trace.tick_rate), 0)]
    # It may leave from a ledge or a wall run, or a moment after it lost the wall.
    if not before.on_wall or before.ledge:
        return None
    # The outer side, so that the limbs do not cross the body as that turns away.
    return flight.start, before, int(playing.last.state.heading > before.heading)


def pose(body: Body, playing: Playing) -> Shape:
    if not (push := _push(playing)):
        return airborne_pose(body, playing)
    time, before, side = push
    since = playing.sample.time - time
    # The leg that pushed trails from then on.
    flying = airborne_pose(body, playing._replace(lead=2 * side - 1) if since > 0 else playing)
    shape = POSES["push"].at(since).led_by(1 - 2 * side)
    # The hips keep to the wall while the foot is on it, though the capsule is already turning.
    facing = before.heading - playing.sample.heading
    shape = replace(shape, yaw=shape.yaw + facing * eased(1 - 2.4 * since / FREE))
    return flying.towards(shape, eased(4 + 4 * since / REACHING) * eased(2 - 2 * since / FREE))


def contacts(body: Body, moments: Sequence[Playing]) -> Iterator[LimbContact]:
    if not (push := _push(moments[0])):
        return
    (time, before, side), first = push, moments[0].first
    (nx, ny), radius = before.wall_normal, first.trace.settings.radius
    holds = (
        (side, FOOT_ON, FOOTHOLD * body.leg, 30.0),
        (side, TOE_ON, FOOTHOLD * body.leg, 80.0),
        (2 + side, HAND_ON, 0.9 * body.shoulder_height, 0.0),
    )
    for limb, (start, end), height, pitch in holds:
        aside = float(body.stance[body.limbs[limb].upper, 0])
        origin = along(before.position, (ny, -nx), aside, height)
        # It points a little the way that the body will turn.
        direction = along(UP, (ny, -nx), 0.6 * (2 * side - 1) * (limb < 2))
        if hit := first.level and first.level.ray(origin, (-nx, -ny, 0.0), 2 * radius):
            yield LimbContact(
                LIMBS[limb],
                time + start * min(body.pace, 1),
                time + end * min(body.pace, 1),
                hit.point,
                hit.normal,
                direction,
                pitch,
                hit.owner.mover,
                first.time,
            )
