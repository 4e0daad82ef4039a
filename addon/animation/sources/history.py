"""What Play has shown up to the present, which its next window must go on from."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.vectors import Floats
from ...curves.sampled_fit import Marks
from ..body import Body, BodyPose
from ..matching.choices import Choices
from ..path import BodyPath
from ..signals import smoothstep
from ..solve.contacts import LimbContact
from ..solve.footfalls import CLEARANCE, FURTHEST
from ..turning import Footwork
from .inertialization import inertialized

CATCHING_UP = 0.25
"""In seconds."""
TWISTED = math.cos(math.radians(45))


class LimbPlan(NamedTuple):
    """What the hands and the feet have done, and are to do."""

    contacts: list[LimbContact]
    footwork: Footwork
    """Since the last respawn."""


class History(NamedTuple):
    times: Floats
    """The last is the present."""
    phases: Floats
    leads: Floats
    pose: BodyPose | None
    """In the world."""
    contacts: Sequence[LimbContact]
    footwork: Footwork
    choices: Choices | None

    def continued(
        self, pose: BodyPose, path: BodyPath, contacts: list[LimbContact]
    ) -> tuple[BodyPose, list[LimbContact]]:
        """A pose and its contacts, changed to set out from what was shown."""
        assert self.pose
        past = self.pose.copy(np.flatnonzero(np.isin(self.times, path.times)))
        pose = _continued(past, pose, path.between(0, self.times[-1]).stop, CATCHING_UP * path.rate)
        ahead = (each for each in contacts if each.end > self.times[-1] - 1e-6)
        return pose, [self._kept(each, path, pose.body) for each in ahead]

    def _kept(self, contact: LimbContact, path: BodyPath, body: Body) -> LimbContact:
        """A limb that is on something now stays on that spot, unless the body has left it."""
        now, soon = self.times[-1] - 1e-6, self.times[-1] + 2.5 / path.rate
        # One that is there to stay must be nearer, or the body would stand in a lunge.
        furthest = FURTHEST * body.size / (1 if contact.end < path.times[-1] else 3)
        for old in self.contacts if contact.start < soon else ():
            if old.limb == contact.limb and old.start < soon and old.end > now:
                then, time = old.anchor_time, np.array([contact.anchor_time])
                [move] = path.stage.carrying(old.mover, old.position, then, time)
                gap, turn = math.dist(move[:3] @ (*old.position, 1), contact.position), move[:3, :3]
                if gap < furthest and turn @ old.normal @ contact.normal > TWISTED:
                    if turn @ old.direction @ contact.direction < TWISTED:  # It pivots on the spot.
                        old = old._replace(direction=tuple((contact.direction @ turn).tolist()))
                    spell = {name: getattr(contact, name) for name in ("start", "end", "pitch")}
                    return old._replace(time=then, **spell)
        return contact


def _continued(shown: BodyPose, pose: BodyPose, cut: int, span: float) -> BodyPose:
    """A pose that has what was shown up to a cut, and is itself again after a span."""
    rows = pose.rows()
    rows[cut - len(shown) : cut] = shown.rows()
    return pose.body.from_rows(inertialized(rows, {cut: (0, span)}))


def stepped_on(shown: BodyPose, pose: BodyPose, cut: int, span: float, held: Marks) -> BodyPose:
    """The same for a pose that is solved already, whose feet make up ground only in the air."""
    joined, is_later = _continued(shown, pose, cut, span), np.arange(len(pose)) >= cut
    feet, is_waiting = joined.copy(), ~is_later
    for leg, is_held in zip(pose.body.legs, held.T, strict=False):
        gap = shown.positions[-1, leg.tip] - pose.positions[cut - 1, leg.tip]
        # A foot that would never leave the ground takes a step of its own, after the other's.
        is_standing, lift = is_held[cut:].all(), min(math.hypot(*gap[:2]), CLEARANCE)
        is_free = ~is_waiting if is_standing else is_later & ~is_held
        clocks = np.cumsum([is_free, is_free, is_later], axis=1).T / (1 + is_standing)
        left = 1 - smoothstep(clocks / span)
        offsets = gap * left
        offsets[is_free, 2] = np.maximum(offsets[:, 2], lift * np.sqrt(left[:, 0]))[is_free]
        moves = pose.positions[:, leg.tip] + offsets - joined.positions[:, leg.tip]
        feet.positions[cut:, leg.end] += moves[cut:]
        is_waiting |= (left[:, 0] > 0) & (lift == CLEARANCE)
    joined.keep_feet(feet)
    return joined
