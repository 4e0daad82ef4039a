"""Step round a turn on the spot.

A capsule turns about in a quarter of a second, and feet cannot. So the steps are planned first, one
at a time, each as far towards the capsule's heading as the other foot lets it go. The legs' heading
then follows the feet, and the chest and the head turn ahead of it. Angles are in degrees to the
left, over whatever is stood on.
"""

import itertools
from typing import NamedTuple

import numpy as np

from ..core.vectors import Floats
from ..curves.sampled_fit import Marks
from .signals import averaged, bridged, faded, nearness, runs_of, smoothstep, taken, wrapped

STEP_TIME = 0.27
"""In seconds."""
TOES_IN, TOES_OUT = 20.0, 90.0
"""The most by which the feet point towards each other, and away from each other."""
EASY, LEVEL = 20.0, 2.0
"""A turn that needs no step, and a difference between the feet that needs none."""
FULL_STEP = 60.0
"""A foot that turns by less is not lifted as high."""
FURTHEST_LEAD = 50.0
"""Of the chest over the legs, and of the head over the chest."""
CATCHING_UP = 0.5
"""In seconds, that legs which are still behind take to catch up once the body moves off."""
FASTEST = 270.0
"""In degrees a second. Legs that catch up any faster wind round each other."""


class Footwork(NamedTuple):
    """On each frame."""

    times: Floats
    spin: Floats
    """By which the ground has turned since the first frame."""
    headings: Floats
    """[frames, 2], of the feet."""
    lifts: Floats
    """[frames, 2]: 0 for a foot that is down, and 1 at the top of a full step."""

    def begun_by(self, time: float) -> "Footwork":
        """Up to a time, and on to the end of the step that is then under way."""
        ends = np.flatnonzero((self.times > time - 1e-6) & ~self.lifts.any(axis=1))
        return taken(self, slice(ends[0] + 1 if len(ends) else None))


def trailing(shown: Footwork, times: Floats, rate: float, spin: Floats, facing: Floats) -> Floats:
    """What to add to a heading, so that it sets out from the one that Play has shown."""
    _, own, past = np.intersect1d(times, shown.times, return_indices=True)
    if len(own) < 2:
        return np.zeros(len(times))
    gaps = shown.headings[past].mean(axis=1) + shown.spin[past] - (facing + spin)[own]
    gaps -= 360 * round(gaps[-1] / 360)
    now, count = own[-1], len(times) - own[-1]
    wanted = facing[now:] + faded(
        np.arange(count), CATCHING_UP * rate, gaps[-1:], np.diff(gaps[-2:])
    )
    most = FASTEST / rate
    later = list(itertools.accumulate(wanted, lambda a, b: min(max(b, a - most), a + most)))
    return np.concatenate([np.full(own[0], gaps[0]), gaps[:-1], later - facing[now:]])


def step_round(
    times: Floats,
    rate: float,
    spin: Floats,
    capsule: Floats,
    facing: Floats,
    is_still: Marks,
    shown: Footwork | None = None,
) -> tuple[Footwork, Floats]:
    """The steps, and the legs' heading, which is `facing` away from where the body `is_still`.

    `capsule` is the capsule's own heading. In Play, some steps have been `shown` already.
    """
    feet = Footwork(times, spin, np.column_stack([facing, facing]), np.zeros((len(times), 2)))
    is_turning, span = np.zeros(len(times), bool), STEP_TIME * rate
    for run in runs_of(is_still):
        own, first = taken(feet, run), 0
        own.headings[:] = facing[run.start]
        if shown:
            first = _copy(shown, own)
        _plan(own, capsule[run], first, round(span), run.stop == len(times))
        is_turning[run] = np.abs(own.headings - facing[run, None]).max() > LEVEL
    if not is_turning.any():
        return feet._replace(headings=np.column_stack([facing, facing])), facing

    middles = feet.headings.mean(axis=1)
    offsets = np.column_stack([wrapped(middles - facing), feet.headings - middles[:, None]])
    offsets = bridged(offsets, np.zeros_like(offsets), is_turning, CATCHING_UP * rate)
    legs, splays = np.unwrap(facing + offsets[:, 0], period=360), offsets[:, 1:]
    smooth = legs + (averaged(legs, span) - legs) * nearness(is_turning, span)
    return feet._replace(headings=legs[:, None] + splays), smooth


def leads(facing: Floats, legs: Floats, rate: float) -> tuple[Floats, Floats]:
    """By how much the chest is ahead of legs that lag, and the head ahead of the chest."""
    lags = np.clip(wrapped(facing - legs), -2 * FURTHEST_LEAD, 2 * FURTHEST_LEAD)
    lags = averaged(lags, STEP_TIME * rate / 2)
    chest = FURTHEST_LEAD * np.tanh(lags / FURTHEST_LEAD)
    return chest, lags - chest


def _copy(shown: Footwork, feet: Footwork) -> int:
    """Gives the last frame that they share, from which the feet are free."""
    _, own, past = np.intersect1d(feet.times, shown.times, return_indices=True)
    if not len(own):
        return 0
    headings = shown.headings[past] + (shown.spin[past] - feet.spin[own])[:, None]
    headings += 360 * round((feet.headings[0] - headings[0]).mean() / 360)
    feet.headings[: own[0]], feet.headings[own[-1] :] = headings[0], headings[-1]
    feet.headings[own], feet.lifts[own] = headings, shown.lifts[past]
    return int(own[-1])


def _plan(feet: Footwork, capsule: Floats, frame: int, span: int, is_open: bool) -> None:
    """Add steps of so many frames, from a frame on. Unless the end `is_open`, all land by then."""
    count, shares = len(capsule), np.arange(span + 1) / span
    # A foot aims for the heading in the middle of its next contact, which keeps the legs in time.
    soon, aims = (capsule[np.minimum(np.arange(count) + n * span // 2, count - 1)] for n in (1, 3))
    last = count - 1 if is_open else count - span
    while frame < last:
        left, right = stance = feet.headings[frame].copy()
        is_due = np.abs(wrapped(soon[frame:last, None] - stance)).max(axis=1) > EASY
        is_due |= (np.abs(aims - soon)[frame:last] < LEVEL) & (abs(left - right) > LEVEL)
        if not is_due.any():
            return
        frame += int(is_due.argmax())
        # Feet that are three quarters of a turn behind take the short way round.
        behind = aims[frame] - stance.mean()
        aim = aims[frame] - 360 * np.trunc(behind / 360 + np.sign(behind) / 4)
        limits = (right - TOES_IN, left - TOES_OUT), (right + TOES_OUT, left + TOES_IN)
        turns = np.clip(aim, *limits) - stance
        # Of two that could turn as far, the one on the inside of the turn goes first.
        side = int(np.argmax(np.abs(turns) + np.sign(turns) * (1e-6, -1e-6)))
        if abs(turns[side]) < LEVEL / 2:
            frame += 1
            continue
        lifts = np.sin(np.pi * shares[:-1]) * np.sqrt(min(abs(turns[side]) / FULL_STEP, 1))
        feet.headings[frame:, side] += turns[side] * smoothstep(np.arange(count - frame) / span)
        feet.lifts[frame : frame + span, side] = lifts[: count - frame]
        frame += span
