"""What Play has shown up to the present, which its next window must go on from."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.vectors import Floats
from ..body import Body, BodyPose
from ..path import BodyPath
from ..solve.contacts import LimbContact
from ..solve.footfalls import FURTHEST
from .inertialization import inertialized

CATCHING_UP = 0.25
"""In seconds."""
TWISTED = math.cos(math.radians(45))


class History(NamedTuple):
    times: Floats
    """The last is the present."""
    phases: Floats
    leads: Floats
    solved: Floats
    """The rows of the body's joints, in the world."""
    contacts: Sequence[LimbContact]

    def continued(
        self, pose: BodyPose, path: BodyPath, contacts: list[LimbContact]
    ) -> tuple[BodyPose, list[LimbContact]]:
        """A pose and its contacts, changed to set out from what was shown."""
        rows, past = pose.rows(), self.solved[np.isin(self.times, path.times)]
        rows[: len(past)] = past
        rows = inertialized(rows, {len(past): (0, CATCHING_UP * path.rate)})
        ahead = (each for each in contacts if each.end > self.times[-1] - 1e-6)
        return pose.body.from_rows(rows), [self._kept(each, path, pose.body) for each in ahead]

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
