"""Find what nobody has marked in a capture: its root, contacts, jumps, crouches and flaws."""

import itertools
from typing import NamedTuple

import numpy as np

from ...core.vectors import Floats
from ...curves.easing import smoothed
from ...curves.sampled_fit import Marks
from ..capture.motion import CONTACT, Motion
from ..pose_arrays import lengths, normalized
from ..signals import averaged, dilated, runs_of, slopes_of
from .captures import POSITION, QUATERNION, RATE, CaptureData

ROOT_SMOOTHING = 0.4
"""In seconds, to each side. The root goes with the hips, but not with the surge of each step."""
PLANTED, PLANTED_SHARE = 0.3, 0.27
"""A foot is down under this many leg lengths a second, plus this share of the body's speed."""
WALKING, RUNNING = 1.15, 0.85
"""The mean numbers of feet that are down, past which a gait is sure to be one or the other."""
LOWEST_JUMP, LONGEST_FLIGHT = 0.1, 1.0
"""In leg lengths and in seconds. A running stride rises less, and no jump lasts longer."""
LEAST_GRAVITY = 7.0
"""In leg lengths a second squared. A person falls at about 11."""
STEEPEST_FLOOR = 0.2
"""In leg lengths a second, by which the floor under the feet may rise or fall."""
SHORTEST = 0.7
"""In seconds: of a crouch, against the dip of a jump or a start, and of a stretch worth keeping."""
POP, FLIP = 0.1, 0.35
"""In a glitch, a joint leaves its course by so many leg lengths, or by so much of a quaternion."""
ARMS_OUT = 0.6
"""In its own length, by which each arm reaches sideways in a T-pose or an A-pose."""
SITTING = 0.3
"""In leg lengths. Hips that stay further than this from over the feet rest on something."""
LYING, KNEELING = 0.2, 0.4
"""The least height of the back's direction, and of the hips in leg lengths."""


class Labels(NamedTuple):
    roots: Floats
    """[frames, 3]: under the hips on the floor, and as high over it as a jump has taken them."""
    headings: Floats
    """In radians."""
    down: Marks
    """[frames, 2]."""
    is_crouched: Marks
    is_running: Marks
    jumps: list[tuple[int, int]]
    """The last frame on the ground before each, and the first after it."""
    flaws: dict[str, Marks]
    is_usable: Marks


def labels_of(capture: CaptureData, motion: Motion) -> Labels:
    """The motion is the whole capture's."""
    reach = round(ROOT_SMOOTHING * RATE)
    roots, floors = smoothed(motion.hips, reach), _floors(motion)
    down = _contacts(motion, lengths(motion.velocities(roots[:, :2])), floors)
    roots[:, 2], jumps = floors, []
    is_adrift = _lasting(~down.any(axis=1), LONGEST_FLIGHT * RATE)
    is_uneven = np.abs(slopes_of(floors)) * RATE > STEEPEST_FLOOR
    for air, first, rises in _leaps(motion, ~down.any(axis=1) & ~is_adrift, floors):
        if _is_free_flight(rises):
            jumps.append((first, last := first + len(rises) - 1))
            roots[first : last + 1, 2] += rises
            down[air.start : first], down[last + 1 : air.stop] = down[air.start - 1], down[air.stop]
        else:  # It has stepped on something.
            is_uneven[air] = True
    is_frozen = ~np.diff(capture.poses, axis=0, append=capture.poses[-1:]).any(axis=(1, 2))
    is_off = _is_off_the_feet(motion, down, floors)
    found = {
        "a T-pose": _spread(_lasting(_has_arms_out(motion), RATE / 4), SHORTEST),
        "a frozen pose": _lasting(is_frozen, SHORTEST * RATE),
        "a glitch": _spread(_glitches(capture), SHORTEST / 4),
        "a move off the feet": _spread(is_off | is_adrift, SHORTEST / 2),
        "a change of level": _spread(is_uneven, SHORTEST / 2),
    }
    flaws, is_usable = {}, np.ones(len(motion), bool)
    for name, is_flawed in found.items():
        flaws[name], is_usable = is_flawed & is_usable, is_usable & ~is_flawed
    is_crouched, is_usable = (_lasting(m, SHORTEST * RATE) for m in (motion.is_crouched, is_usable))
    jumps = [(first, last) for first, last in jumps if is_usable[first - 1 : last + 2].all()]
    headings = smoothed(motion.headings, reach)
    return Labels(
        roots, headings, down, is_crouched, _is_running(motion, down), jumps, flaws, is_usable
    )


def _floors(motion: Motion) -> Floats:
    """Under the feet on each frame. A studio's floor is never quite level."""
    span = LONGEST_FLIGHT * RATE / 2
    lowest = -dilated(-motion.soles.min(axis=1), span, span)
    return averaged(dilated(lowest, span, span), span)


def _leaps(motion: Motion, in_air: Marks, floors: Floats) -> list[tuple[slice, int, Floats]]:
    """For each: its frames with no contact, its last on the floor, and the hips' rise after."""
    found, is_high = [], motion.soles.min(axis=1) - floors > CONTACT
    for air in runs_of(in_air):
        # Feet that push or land hard are not still, so it is their height that tells.
        high = air.start + np.flatnonzero(is_high[air])
        if len(high) and air.start and air.stop < len(motion):
            heights = motion.hips[high[0] - 1 : high[-1] + 2, 2]
            rises = heights - np.linspace(heights[0], heights[-1], len(heights))
            found += [(air, int(high[0]) - 1, rises)] * bool(rises.max() > LOWEST_JUMP)
    # Leaps in quick succession are a gait, such as a skip.
    is_apart = [b[0].start - a[0].stop > SHORTEST * RATE for a, b in itertools.pairwise(found)]
    is_alone = np.logical_and([True, *is_apart], [*is_apart, True])
    return list(itertools.compress(found, is_alone))


def _is_free_flight(rises: Floats) -> bool:
    times = np.arange(len(rises)) / RATE
    arc = np.polyfit(times, rises, 2)
    return bool(
        -2 * arc[0] > LEAST_GRAVITY and np.std(rises - np.polyval(arc, times)) < CONTACT / 2
    )


def _contacts(motion: Motion, speeds: Floats, floors: Floats) -> Marks:
    """A foot rolls from its heel to its toes, so it goes by whichever is slower."""
    heels, toes = (lengths(motion.velocities(each)) for each in (motion.both("Foot"), motion.tips))
    down = np.minimum(heels, toes)[..., 0] < PLANTED + PLANTED_SHARE * speeds
    down &= motion.soles - floors[:, None] < 2 * CONTACT
    return np.column_stack([_lasting(~_lasting(~foot, 2), 2) for foot in down.T])


def _is_running(motion: Motion, down: Marks) -> Marks:
    """A walk vaults over its leg, so its hips are low when its feet are apart. A run's are high."""
    span, both = SHORTEST * RATE, np.column_stack([motion.hips[:, 2], np.abs(motion.lead)])
    springs = averaged((both - averaged(both, span)).prod(axis=1), span)
    feet = averaged(down.sum(axis=1) * 1.0, span)
    return np.asarray(feet < np.where(springs > 0, WALKING, RUNNING))


def _has_arms_out(motion: Motion) -> Marks:
    shoulders, elbows, hands = map(motion.both, ("UpperArm", "LowerArm", "Hand"))
    arms = lengths(elbows - shoulders) + lengths(hands - elbows)
    left = normalized(shoulders[:, :1] - shoulders[:, 1:])
    outwards = ((hands - shoulders) / arms * left).sum(axis=2) * (1, -1)
    is_still = lengths(motion.velocities(motion.tips)).max(axis=(1, 2)) < PLANTED
    return np.asarray((outwards.min(axis=1) > ARMS_OUT) & is_still)


def _glitches(capture: CaptureData) -> Marks:
    # Toes are noisy in much good capture, and are laid on the floor whatever they do.
    poses = capture.poses[:, [not joint.endswith("Toes") for joint in capture.joints]]
    steps = np.pad(np.diff(poses, axis=0), [(3, 2), (0, 0), (0, 0)], "edge")
    # A hard landing changes a speed for good, which a median follows. A glitch does not.
    usual = np.sort([steps[first : first + len(poses)] for first in range(5)], axis=0)[2]
    is_glitch = np.zeros(len(poses), bool)
    for part, most in ((POSITION, POP), (QUATERNION, FLIP)):
        misses, speeds = (lengths(each[..., part]) for each in (steps[2:-2] - usual, usual))
        is_glitch |= (misses > most + speeds).any(axis=(1, 2))
    return is_glitch


def _is_off_the_feet(motion: Motion, down: Marks, floors: Floats) -> Marks:
    is_low = (motion.back[:, 2] < LYING) | (motion.hips[:, 2] - floors < KNEELING)
    aside = lengths((motion.hips - motion.both("Foot").mean(axis=1))[:, :2])[:, 0]
    return np.asarray(is_low | _lasting(down.all(axis=1) & (aside > SITTING), SHORTEST * RATE))


def _spread(marks: Marks, seconds: float) -> Marks:
    return dilated(marks, seconds * RATE, seconds * RATE) > 0


def _lasting(marks: Marks, frames: float) -> Marks:
    """Without the runs that are shorter."""
    kept = marks.copy()
    for run in runs_of(marks):
        kept[run] = run.stop - run.start >= frames
    return kept
