"""Check the contacts that a user's move gives, before the solver takes them on trust."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ..animation.solve.contacts import LIMBS, LimbContact
from ..animation.sources.playing import Playing
from ..core import checks
from ..core.errors import TraverseError
from ..core.vectors import Floats, Vec3

SPARE_CONTACTS, CONTACTS_A_FRAME = 1000, 16
"""A move may give the first, and the second for each frame, so an endless generator is stopped."""
SPARE_TIME = 60.0
"""In seconds, before and after the move. The level is evaluated at a contact's time."""
FURTHEST = 100.0
"""In metres, from the box round the move's path."""
HIGHEST_LIFT = 10.0
"""In metres."""
LEAST_ANGLE = math.radians(1)
"""Between a direction and the line of its normal. With less, a hand may point anywhere."""


def checked_contacts(given: Any, frames: Sequence[Playing]) -> list[LimbContact]:
    """As plain numbers, with vectors of unit length. A generator is run to its end."""
    if isinstance(given, LimbContact):
        raise TraverseError("it must give a list of LimbContact, not one by itself")
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise TraverseError(f"it must give a list of LimbContact, not {checks.shown(given)}")
    most = SPARE_CONTACTS + CONTACTS_A_FRAME * len(frames)
    contacts = list(itertools.islice(given, most + 1))
    if len(contacts) > most:
        raise TraverseError(f"it gives more than {most:,} contacts for {len(frames):,} frames")
    times = frames[0].sample.time - SPARE_TIME, frames[-1].sample.time + SPARE_TIME
    path = np.array([each.sample.position for each in frames])
    box = path.min(axis=0), path.max(axis=0)
    for index, contact in enumerate(contacts):
        with checks.error_context(f"contact {index + 1}"):
            contacts[index] = _checked_contact(contact, times, box)
    return contacts


def _checked_contact(
    contact: Any, times: tuple[float, float], box: tuple[Floats, Floats]
) -> LimbContact:
    if not isinstance(contact, LimbContact):
        raise TraverseError(f"it must be a LimbContact, not {checks.shown(contact)}")
    start, end = (checks.number(getattr(contact, name), name, *times) for name in ("start", "end"))
    if end < start:
        raise TraverseError(f"it ends at {end:g} s, before it starts at {start:g} s")
    position = checks.point(contact.position, "position")
    if (distance := math.dist(position, np.clip(position, *box))) > FURTHEST:
        raise TraverseError(
            f"position is {distance:,.0f} m from the body, and must be within {FURTHEST:g} m"
        )
    normal, direction = _unit(contact.normal, "normal"), _unit(contact.direction, "direction")
    if abs(sum(a * b for a, b in zip(normal, direction, strict=True))) > math.cos(LEAST_ANGLE):
        raise TraverseError("direction must point along the surface, and is parallel to normal")
    limb = checks.choice(contact.limb, "limb", LIMBS)
    # Only a foot rolls as its source does.
    pitch = 0.0 if contact.pitch is None and limb.endswith("hand") else contact.pitch
    return LimbContact(
        limb,
        start,
        end,
        position,
        normal,
        direction,
        pitch=None if pitch is None else checks.number(pitch, "pitch", -90, 90),
        mover=checks.text(contact.mover, "mover"),
        time=None if contact.time is None else checks.number(contact.time, "time", *times),
        lift=checks.number(contact.lift, "lift", 0, HIGHEST_LIFT),
    )


def _unit(vector: Any, name: str) -> Vec3:
    x, y, z = checks.point(vector, name)
    if (length := math.hypot(x, y, z)) < 1e-9:
        raise TraverseError(f"{name} must not be zero")
    return x / length, y / length, z / length
