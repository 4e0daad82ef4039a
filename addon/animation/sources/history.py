"""What Play has shown up to the present, which its next window must go on from."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.vectors import Floats
from ...curves.sampled_fit import Marks
from ..body import Body, BodyPose
from ..path import BodyPath
from ..signals import smoothstep
from ..solve.contacts import LimbContact
from ..solve.footfalls import CLEARANCE, FURTHEST
from .inertialization import inertialized

CATCHING_UP = 0.25
"""In seconds."""
TWISTED = math.cos(math.radians(45))


class History(NamedTuple):
    times: Floats
    """The last is the present."""
    phases: Floats
    leads: Floats
    pose: BodyPose | None
    """In the world."""
    contacts: Sequence[LimbContact]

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
        if contact.start < soon:
            time = contact.anchor_time
            for old in self.contacts:
                if old.limb == contact.limb and old.start < soon and old.end > now:
                    then = old.anchor_time
                    [move] = path.stage.carrying(old.mover, old.position, then, np.array([time]))
                    gap = math.dist(move[:3] @ (*old.position, 1), contact.position)
                    turn = move[:3, :3] @ old.direction @ contact.direction
                    if gap < FURTHEST * body.size and turn > TWISTED:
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
    feet = joined.copy()
    for leg, is_held in zip(pose.body.legs, held.T, strict=False):
        is_free = is_later & ~is_held
        left = 1 - smoothstep(np.cumsum([is_free, is_free, is_later], axis=1).T / span)
        gap = shown.positions[-1, leg.tip] - pose.positions[cut - 1, leg.tip]
        moves = pose.positions[:, leg.tip] + gap * left - joined.positions[:, leg.tip]
        moves[:, 2] += min(math.hypot(*gap[:2]), CLEARANCE) * is_free * left[:, 0]
        feet.positions[cut:, leg.end] += moves[cut:]
    joined.keep_feet(feet)
    return joined
