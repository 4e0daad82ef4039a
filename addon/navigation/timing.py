"""Choose where in a patch to set out from, where in another to aim, and when."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..collision.roles import KILL, SOLID
from ..core.vectors import Floats, Integers, Vec3
from .gaps import Reach
from .links import SETTLING
from .nav_mesh import Interval, NavMesh
from .raster import Flags
from .screening import Mark
from .surfaces import Floor, Patch
from .tracks import AVOIDED, Track

LEAD = 0.6
"""In seconds: from setting out to getting there, about."""
NEAR_BEST = 0.04
"""As a share of a reach. It goes at the first moment this near to the best of an approach."""
EARLY = 0.65
"""As a share of a reach. In a hurry, it first goes as soon as the gap is this narrow."""
MOST_APPROACHES, MOST_SAMPLES = 3, 12
ELBOW_ROOM = 2.5
"""In radii. A floor over or under another is tried from no nearer, so as to clear its edge."""


def is_timed(mesh: NavMesh, source: Patch, target: Patch) -> bool:
    if source.body or target.body:
        return True
    box = [*map(min, source.box[:3], target.box[:3]), *map(max, source.box[3:], target.box[3:])]
    return any(len(track.changes) for track in mesh.tracks_near(box, mesh.settings.radius))


def departures(
    mesh: NavMesh,
    source: Floor,
    stay: Interval,
    target: Patch,
    reach: Reach,
    had: Sequence[Interval],
    hurries_until: float,
) -> Iterator[float]:
    """In each time that a target comes within reach: a good moment to set out, and then another.

    The character can be at the source for `stay`, and has already `had` some times at the target.
    """
    assert source.patch
    watch = mesh.watch
    first = math.ceil(stay[0] / watch.step - 1e-6)
    last = max(first, int(min(stay[1], mesh.lap_after(stay[0]) + SETTLING) / watch.step))
    steps, lead = np.arange(first, last + 1), round(LEAD / watch.step)
    arrivals = (steps + lead) * watch.step
    is_open = np.full(len(steps), isinstance(target, Mark))
    for floor in () if isinstance(target, Mark) else target.floors[:: len(target.floors) // 3 + 1]:
        is_open |= _during(mesh.intervals(floor), arrivals)
    is_open &= ~_during(had, arrivals)
    mesh.meter.ticks += 2 + len(steps) / 200
    if not is_open.any():
        return
    # A character keeps the speed of what it leaves, so both count as they are when it gets there.
    starts = mesh.positions(source.patch.body, source.feet, steps + lead)
    ends = mesh.positions(target.body, target.floors[0].feet, steps + lead)
    dx, dy, rises = (ends - starts).T
    margin = sum(math.dist(each.box[:2], each.box[3:5]) for each in (source.patch, target)) / 3
    away, ranges = np.sqrt(dx * dx + dy * dy), reach.at_each(rises)
    hardness = (away + np.abs(rises)) / reach.furthest
    is_open &= (away - margin <= ranges) & (ranges > 0)
    own = [mesh.bodies[each].track for each in (source.patch.body, target.body) if each]
    if is_open.any():
        box = [*np.minimum(starts, ends)[is_open].min(0), *np.maximum(starts, ends)[is_open].max(0)]
        near = [
            t for t in mesh.tracks_near(box) if t.role in (SOLID, KILL, AVOIDED) and t not in own
        ]
        is_shut, is_crossed = _obstacles(mesh, near, starts, ends, steps, lead)
        is_open &= ~is_shut
        # The real pace is not known, so what only passes through may be got round.
        is_open = is_open & ~is_crossed if (is_open & ~is_crossed).any() else is_open
    runs = np.flatnonzero(np.diff(is_open, prepend=False, append=False)).reshape(-1, 2)
    moments: list[tuple[int, ...]] = []
    for begin, end in runs[:MOST_APPROACHES].tolist():
        good = begin + np.flatnonzero(hardness[begin:end] <= hardness[begin:end].min() + NEAR_BEST)
        # It leaves time to stop there, and does not cut it fine with a door that has just opened.
        unhurried = good[good >= max(SETTLING / watch.step, min(begin + 2, (begin + end) // 2))]
        soonest = begin + np.flatnonzero(away[begin:end] - margin / 2 <= EARLY * ranges[begin:end])
        moments += [
            (int(each),) for each in soonest[:1] if steps[each] * watch.step < hurries_until
        ]
        moments.append((int(unhurried[0] if len(unhurried) else good[0]), (begin + end) // 2))
    for index in dict.fromkeys(each for pair in moments for each in pair):
        yield float(steps[index] * watch.step)


def _obstacles(
    mesh: NavMesh, tracks: Sequence[Track], starts: Floats, ends: Floats, steps: Integers, lead: int
) -> tuple[Flags, Flags]:
    """For setting out at each step: whether what is at rest is in the way, and what is moving.

    It is in the way if it stops a capsule both on the level and at the top of a jump.
    """
    settings, shut, crossed = mesh.settings, np.zeros(len(steps), bool), np.zeros(len(steps), bool)
    longest = float(np.abs(ends - starts)[:, :2].sum(axis=1).min())
    count = min(math.ceil(longest / (2 * settings.radius)), MOST_SAMPLES) or 1
    for track, share in itertools.product(tracks, (np.arange(count) + 0.5) / count):
        feet, then = starts + share * (ends - starts), steps + round(share * lead)
        feet[:, 2] = np.maximum(starts[:, 2], ends[:, 2]) + settings.radius / 2
        is_blocked = mesh.blocked([track], feet, then, settings.lowest_height)
        if is_blocked.any():
            feet[:, 2] += settings.height
            is_blocked &= mesh.blocked([track], feet, then, settings.lowest_height)
            is_moving = track.is_moving(steps, steps + 2 * lead)
            shut, crossed = shut | is_blocked & ~is_moving, crossed | is_blocked
    return shut, crossed


def _during(intervals: Sequence[Interval], times: Floats) -> Flags:
    found = np.zeros(len(times), bool)
    for begin, end in intervals:
        found[times.searchsorted(begin - 1e-6) : times.searchsorted(end + 1e-6)] = True
    return found


def nearest_pair(
    starts: Sequence[Vec3], ends: Sequence[Vec3], radius: float, is_floor: bool
) -> tuple[int, int]:
    """Of some places at each end of a gap."""
    offsets = np.array(ends)[None] - np.array(starts)[:, None]
    away = (offsets[..., 0] ** 2 + offsets[..., 1] ** 2).round(6)
    rise = offsets[0, 0, 2]
    if abs(rise) > 2 * radius and is_floor:
        # The lower end has to be out from under the upper one.
        is_under = away.min(axis=1 if rise > 0 else 0, keepdims=True) < (ELBOW_ROOM * radius) ** 2
        away = np.where(
            is_under, 1e6 - away.min(axis=1 if rise > 0 else 0, keepdims=True) * 100 + away, away
        )
    return divmod(int(away.argmin()), len(ends))
