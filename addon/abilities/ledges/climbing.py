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
from ...core.vectors import DOWN, UP, eased
from .grips import (
    HANGING,
    HOOK,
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
        (0, 4),
        (0.08, 5),
        (0.14, 4),
        (0.28, 3.2),
        (0.36, 2.9),
        (0.52, 2),
        (0.68, 1.3),
        (0.85, 0.6),
        (1, 0),
    ]
).T
"""Shares of a whole climb's time, and the place in the key poses at each. It dips first."""
WALL_OFF, FOOT_ON, HANDS_OFF = 3.15, 1.2, 0.85
"""Places in the key poses."""
TRAILING, STANDING_UP = 0.2, 0.42
"""In seconds: the most by which it reaches the top after the capsule, and the time to stand."""


def _is_from_a_hang(playing: Playing) -> bool:
    trace = playing.first.trace
    return trace.states[max(int((playing.first.time - 0.1) * trace.tick_rate), 0)].is_on_ledge


def _leap_time(playing: Playing) -> float:
    """A lip that is out of reach is leapt for first."""
    return max(playing.duration - playing.first.trace.settings.climb_time - 0.045, 0.0)


def _place(body: Body, playing: Playing) -> float:
    first = playing.first
    end = playing.duration + min(playing.late / 3, TRAILING)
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
    moments = [each for each in moments if is_from_a_hang or each.time >= _leap_time(each)]
    places = [_place(body, each) for each in moments]

    def between(high: float, low: float) -> list[Playing]:
        high = min(high, 0.7 * places[0]) if places and high < WALL_OFF else high
        return [each for each, place in zip(moments, places, strict=True) if low < place <= high]

    if len(pulling := between(np.inf, HANDS_OFF)) > 1:
        for each, place in zip(pulling, places, strict=False):
            # A hand flattens as the pull becomes a press, so each frame has a contact of its own.
            pitch = HOOK * eased(place - 2.4)
            yield from (on_lip(body, n, [each], pulling[0])._replace(pitch=pitch) for n in (2, 3))
    for foot in (0, 1) if is_from_a_hang else ():
        yield from on_wall(body, foot, between(np.inf, WALL_OFF + 0.2 * foot), moments[0])
    first = int(moments[0].lead > 0) if moments else 0
    yield from _on_top(body, first, between(FOOT_ON, 0.0), is_at_lip=True)
    yield from _on_top(body, 1 - first, between(0.1, -np.inf), is_at_lip=False)
    yield from _on_top(body, first, between(-0.7, -np.inf), is_at_lip=False)


def _on_top(body: Body, foot: int, held: list[Playing], is_at_lip: bool) -> Iterator[LimbContact]:
    """Just in from the lip, or else where the foot will stand."""
    if held:
        anchor = held[0]._replace(sample=held[0].last)
        ledge, level = ledge_of(anchor), anchor.sample.level
        point = (*ledge.lip[:2], ledge.stand[2]) if is_at_lip else ledge.stand
        inside = is_at_lip * body.leg / 7 - float(body.soles[foot].ball[1])
        x, y, z = beside(body, foot, ledge, point, -inside)
        top = level and level.ray((x, y, z + body.leg / 2), DOWN, body.leg)
        contact = contact_at(foot, held, anchor, top.point if top else (x, y, z))
        yield contact._replace(
            normal=top.normal if top else UP, pitch=12.0 * is_at_lip, lift=body.leg / 14
        )
