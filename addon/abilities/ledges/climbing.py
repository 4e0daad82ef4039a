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
        (0.0, 0.08, 0.12, 0.28, 0.4, 0.51, 0.62, 0.73, 0.88, 1.0),
        (4.0, 5.0, 4.0, 3.0, 2.65, 1.85, 1.5, 1.15, 0.6, 0.0),
    ]
)
"""Shares of a whole climb's time, and the place in the key poses at each. It dips first."""
WALL_OFF, KICK, FOOT_ON, HANDS_OFF = 3.1, (3.2, 1.85), 1.2, (1.25, 0.88)
"""Places in the key poses. The hand beside the foot that goes up first makes way for it."""
KICK_HEIGHT = 1.12
"""In leg lengths, over where the foot would dangle."""
LEADING, TRAILING = 0.55, 0.27
"""In seconds: the most by which it starts before the capsule, and reaches the top after it."""
STANDING_UP = 0.42
"""In seconds."""


def _is_from_a_hang(playing: Playing) -> bool:
    trace = playing.first.trace
    return trace.states[max(int((playing.first.time - 0.1) * trace.tick_rate), 0)].is_on_ledge


def _leap_time(playing: Playing) -> float:
    """A lip that is out of reach is leapt for first."""
    return max(playing.duration - playing.first.trace.settings.climb_time - 0.045, 0.0)


def _place(body: Body, playing: Playing) -> float:
    first = playing.first
    end = playing.duration + min(playing.late * 0.4, TRAILING)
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
        high = min(high, 0.7 * places[0]) if high <= FOOT_ON else high
        return [each for each, place in zip(moments, places, strict=True) if low < place <= high]

    if not moments:
        return
    first = int(moments[0].lead > 0)
    for side in (first, 1 - first):
        if len(pulling := between(np.inf, HANDS_OFF[side != first])) > 1:
            # A hand flattens as the pull becomes a press, so each frame has a contact of its own.
            for each, place in zip(pulling, places, strict=False):
                held = on_lip(body, 2 + side, [each], pulling[0])
                yield held._replace(pitch=HOOK * eased(place - 2.4))
        if is_from_a_hang:
            hanging = between(np.inf, WALL_OFF) if side == first else moments[: np.argmax(places)]
            yield from on_wall(body, side, hanging, moments[0], WALL_FEET[side])
    if places[0] > KICK[0] and len(kicking := between(*KICK)) > 2:
        yield from on_wall(body, 1 - first, kicking, moments[0], KICK_HEIGHT)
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
