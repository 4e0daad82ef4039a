"""A climbing body: a pull, a press-up, a foot on the top, and then it stands.

It is placed from the lip and keeps its own time. If it hangs before, or stands still after, it
takes some of that time too, since a capsule climbs faster than anyone could.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...animation.body import Body
from ...animation.solve.contacts import LimbContact
from ...animation.sources.playing import Playing
from ...animation.sources.shapes import Shape, key_poses
from ...collision.results import ray_between
from ...core.vectors import DOWN, UP, along, eased
from ...simulation import time_scale
from ...simulation.state import State
from .grips import (
    HANGING,
    HOOK,
    WALL_FEET,
    beside,
    contact_at,
    from_lip,
    ledge_of,
    lip_heights,
    on_lip,
    on_wall,
    reaching,
)

POSES = key_poses(__file__)
TIMING = np.array(
    [
        (0.0, 0.07, 0.11, 0.2, 0.25, 0.37, 0.47, 0.56, 0.65, 0.76, 0.88, 1.0),
        (4.0, 5.0, 4.0, 3.05, 2.78, 2.62, 1.8, 1.5, 1.18, 0.92, 0.48, 0.0),
    ]
)
"""Shares of a whole climb's time, and the place in the key poses at each. It dips first, and
pauses between the pull and the press."""
WALL_OFF, FOOT_ON, HANDS_OFF = 3.85, 1.2, (1.0, 1.08)
"""Places in the key poses. Of a pair, the first is for the side whose foot goes up first."""
REGRIPS = ((1.68, 1.34, 0.4, 0.2), (2.75, 2.65, 0.1, 0.0))
"""The places between which each hand moves onto the top, and the leg lengths by which it goes in
from the lip and towards the other hand."""
KICKS = ((3.4, 2.45, 1.1), (1.75, 1.2, 1.52))
"""The other foot walks up the wall: between two places, and so many leg lengths up."""
WIDE = 0.38
"""In leg lengths, to the side of where a foot would stand."""
LEADING, TRAILING = 0.7, 0.42
"""In seconds: the most by which it starts before the capsule, and reaches the top after it."""
STANDING_UP, OFF_A_LADDER = 0.42, 0.1
"""In seconds."""


def _state_before(playing: Playing) -> State:
    trace = playing.first.trace
    return trace.states[max(int((playing.first.time - 0.1) * trace.tick_rate), 0)]


def _is_from_a_hang(playing: Playing) -> bool:
    return _state_before(playing).is_on_ledge


def _leap_time(playing: Playing) -> float:
    """A lip that is out of reach is leapt for first. A leap can be hurried, but is not slowed."""
    stretch = time_scale.MEMORY.read(playing.last.state)
    natural = playing.duration + stretch.natural - stretch.seconds
    leap = max(natural - playing.first.trace.settings.climb_time - 0.045, 0.0)
    return leap / max(time_scale.mean_scale(playing.last.state), 1.0)


def _place(body: Body, playing: Playing) -> float:
    first = playing.first
    end = playing.duration + min(playing.late / 2, TRAILING)
    if playing.time > end:
        return (end - playing.time) / STANDING_UP
    if _is_from_a_hang(playing):
        start, share = -playing.early, 0.0
    else:
        height = ledge_of(playing._replace(sample=first)).lip[2] - first.state.position[2]
        place = min(float(np.interp(height, lip_heights(body), range(6))), HANGING)
        start, share = _leap_time(playing), float(np.interp(-place, -TIMING[1, 2:], TIMING[0, 2:]))
    return float(np.interp(np.interp(playing.time, (start, end), (share, 1)), *TIMING))


def pose(body: Body, playing: Playing) -> Shape:
    place = _place(body, playing)
    shape = from_lip(body, playing, POSES["climb"].at(place).led_by(-playing.lead), place)
    if playing.time < _leap_time(playing) and not _is_from_a_hang(playing):
        shape = replace(shape, rise=min(shape.rise, 0.0))
        return reaching(body, playing, shape) if playing.time < 0 else shape
    return shape


def contacts(body: Body, moments: Sequence[Playing]) -> Iterator[LimbContact]:
    is_from_a_hang = _is_from_a_hang(moments[0])
    if not is_from_a_hang:
        # Hands that were on a ladder need time to get to the lip.
        start = _leap_time(moments[0]) + OFF_A_LADDER * bool(_state_before(moments[0]).ledge)
        moments = [each for each in moments if each.time >= start]
    places = [_place(body, each) for each in moments]

    def between(high: float, low: float) -> list[Playing]:
        high = min(high, 0.7 * places[0]) if high <= FOOT_ON else high
        return [each for each, place in zip(moments, places, strict=True) if low < place <= high]

    if not moments:
        return
    first, top = int(moments[0].lead > 0), int(np.argmax(places))
    for side in (first, 1 - first):
        off, on, inside, across = REGRIPS[side != first]
        holding = between(np.inf, off if is_from_a_hang else HANDS_OFF[side != first])
        # A hand flattens as the pull becomes a press, so each frame has a contact of its own.
        for each, place in zip(holding, places, strict=False):
            held = on_lip(body, 2 + side, [each], holding[0])
            yield held._replace(pitch=HOOK * eased(place - 2.4))
        # From a hang there is time to move the hands, and one makes room for the foot.
        if is_from_a_hang and (pressing := between(on, HANDS_OFF[side != first])):
            aside = -body.arms[side].side * across * body.leg
            yield _on_top(body, 2 + side, pressing, inside * body.leg, aside)
        if is_from_a_hang:
            hanging = between(np.inf, WALL_OFF) if side == first else moments[:top]
            yield from on_wall(body, side, hanging, moments[0], WALL_FEET[side])
    for high, low, height in KICKS:
        if places[0] > KICKS[0][0] and len(kicking := between(high, low)) > 2:
            yield from on_wall(body, 1 - first, kicking, moments[0], height)
    if stepping := between(FOOT_ON, 0.0):
        # It lands outside the hand, so that the leg need not pass through the arm.
        wide = body.legs[first].side * WIDE * body.leg
        yield _on_top(body, first, stepping, body.leg / 9, wide)._replace(pitch=12.0)
    for foot, place in ((1 - first, 0.1), (first, -0.7)):
        if standing := between(place, -np.inf):
            yield _on_top(body, foot, standing, None)


def _on_top(
    body: Body, limb: int, held: list[Playing], inside: float | None, aside: float = 0.0
) -> LimbContact:
    """So far in from the lip and to the left, as the top allows. Or where a foot will stand."""
    anchor = held[0]._replace(sample=held[0].last) if limb < 2 else held[0]
    ledge, level = ledge_of(anchor), anchor.sample.level
    nx, ny, _ = ledge.normal
    point = ledge.stand if inside is None else along(ledge.lip, (ny, -nx), aside)
    ball = float(body.soles[limb].ball[1]) if limb < 2 else 0.0
    x, y, z = beside(body, limb, ledge, point, ball - (inside or 0))
    top = level and level.ray((x, y, z + body.leg / 2), DOWN, body.leg)
    if level and inside and inside > body.leg / 50:
        beyond = along((x, y, z), (ny, -nx), aside / 3, body.leg / 4)
        is_blocked = ray_between(level, along(ledge.lip, (0, 0), 0, body.leg / 4), beyond)
        if is_blocked or not top or abs(top.point[2] - z) > body.leg / 8:
            return _on_top(body, limb, held, inside if aside else inside / 2)
    contact = contact_at(limb, held, anchor, top.point if top else (x, y, z))
    return contact._replace(normal=top.normal if top else UP, lift=body.leg / 14)
