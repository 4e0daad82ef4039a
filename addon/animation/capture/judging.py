"""Tell from a motion what it is: a stand, a crouch, a gait or a jump."""

from typing import NamedTuple

import numpy as np

from ..signals import runs_of
from .gaits import GAIT_PART, gaits_of, usual_gait
from .grounding import LEANING, MOSTLY
from .motion import CONTACT, Motion
from .travel import longest_rest

QUIET = 0.3
"""In leg lengths. No joint of a body that is at rest goes further."""
LEAST_FLIGHT = 0.25
"""In seconds. A running stride's is shorter."""


class Verdict(NamedTuple):
    kind: str
    """One of "stand", "fidget", "crouch", "walk", "run", "crouch_walk" and "jump", or nothing."""
    purity: float = 0.0
    """From 0 to 1: how far it is that and nothing else."""


def judged(motion: Motion) -> Verdict:
    is_down = motion.soles < CONTACT * motion.leg
    if np.mean(motion.back[:, 2] > 1 - LEANING) < MOSTLY or not is_down.any():
        return Verdict("")
    gaits, airborne = gaits_of(motion), runs_of(motion.lowest > 2 * CONTACT * motion.leg)
    flights = [run for run in airborne if (run.stop - run.start) / motion.rate > LEAST_FLIGHT]
    turning = min(float(np.std(motion.headings)), 1.0)
    # Raw capture has pauses and turns, which make it less pure but no less a gait.
    if (gait := usual_gait(gaits)) and (part := float(np.mean(gaits == gait))) > GAIT_PART:
        return Verdict(gait, part * (1 - turning / 10))
    if len(flights) == 1 and not motion.steps and is_down[[0, -1]].any(axis=1).all():
        return Verdict("jump" if turning < 1 - LEANING else "", 1 - turning)
    rest = motion.cut(longest_rest(motion))
    if 2 * len(rest) < len(motion) or (rest.soles > CONTACT * motion.leg).any():
        return Verdict("")
    kind, purity = _at_rest(rest, bool(rest.is_crouched.mean() > MOSTLY))
    return Verdict(kind, purity * len(rest) / len(motion))


def _at_rest(motion: Motion, is_low: bool) -> Verdict:
    quiet = QUIET * motion.leg
    # One that sits has its feet ahead of it.
    over_feet = (motion.hips - motion.both("Foot").mean(axis=1))[:, :2]
    if motion.steps or np.linalg.norm(over_feet, axis=1).max() > quiet:
        return Verdict("")
    spread = max(np.linalg.norm(np.ptp(each, axis=0)) for each in motion.positions.values())
    # A T-pose is no idle, and nor is holding something out.
    drops = (motion.both("UpperArm") - motion.both("Hand"))[..., 2]
    arm = np.linalg.norm(motion.stance["leftUpperArm"] - motion.stance["leftLowerArm"])
    is_calm = 0 < spread < quiet and (is_low or drops.min() > arm)
    purity = float(1 / (1 + spread / quiet))
    if is_low:
        return Verdict("crouch" if is_calm else "", purity)
    return Verdict("stand" if is_calm else "fidget", purity)
