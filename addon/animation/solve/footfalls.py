"""Plan where the feet come down: on treads, short of edges and walls, and on what moves."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ...collision.results import Hit, Level, ray_between
from ...core.vectors import DOWN, Floats
from ...curves.sampled_fit import Marks
from ..body import BACK, UP, Body, BodyPose, about
from ..path import HILL_LEAD, BodyPath
from ..pose_arrays import cross, lengths, normalized, rotated, transformed
from ..signals import runs_of, smoothstep
from .contacts import LIMBS, LimbContact, footprints
from .crossing import thickness_of

SEARCH = 0.7
"""In leg lengths, over and under the body's path, in which ground is looked for."""
FURTHEST = 0.55
"""In leg lengths. A foot lets go of a spot that is further than this from where its source is."""
LUNGE = 0.12
"""The share by which the hips can add to a leg's reach on level ground."""
LEVEL = 0.012
"""In leg lengths. Ground that differs by less is one surface."""
NUDGES = sorted(np.arange(-10, 11) * 0.025, key=abs)
"""In leg lengths, along the foot."""
CLEARANCE = 0.029
"""In metres, by which a foot that swings is over the ground, or it would seem to skate."""
SCRAMBLE = 1.45
"""The most times its usual cadence that a stair is taken at."""
ARCH = 0.08
"""Of the rise or the fall from one footfall to the next."""
STEP_TIME = 0.17
"""In seconds, that a foot takes between the ground and a contact that a move has given."""
LAST_STEP, RUNNING = 0.42, 3.0
"""In leg lengths, after a run at so many m/s."""
BRUSH = 0.09
"""In seconds. A toe that is down for less, this near to a contact, only brushes the ground."""
RISER = 0.06
"""In leg lengths: the lowest step, and the spacing at which steps are looked for."""


def footfalls(
    pose: BodyPose,
    path: BodyPath,
    down: Marks,
    is_resting: Marks,
    slips: Floats,
    splays: Floats,
    kept: Floats,
    given: Sequence[LimbContact],
    shown: Sequence[LimbContact] = (),
) -> Iterator[LimbContact]:
    """For each run of frames on which the source has a foot down. Moves have `given` theirs.

    `splays` are the degrees by which each foot points to the left of the legs, in a turn.
    A foot that an earlier bake had on a spot is `kept` there, so that the two come to agree.
    In Play, some limbs have been `shown` on their spots, and will stay there.
    """
    body, runs, taken, latest = pose.body, [], [], dict[int, LimbContact]()
    for side, name in enumerate(LIMBS[:2]):
        taken.append({path.between(c.start, c.end).stop: c for c in given if c.limb == name})
        is_free = down[:, side].copy()
        for each in taken[side].values():
            is_free[path.between(each.start - STEP_TIME, each.end)] = False
        runs += [(run, side) for run in _planted(runs_of(is_free), BRUSH * path.rate)]
    both = [footprints(pose, side) - rotated(path.rotations, slips[:, side]) for side in (0, 1)]
    heights = list[float](), list[float]()
    for run, side in sorted(runs, key=lambda each: each[0].start):
        leg, prints = body.legs[side], both[side]
        tiptoe = body.leg + math.dist(body.stance[leg.end], body.soles[side].ball)
        frame, before = (run.start + run.stop) // 2, taken[side].get(run.start)
        spot = prints[frame] if path.states[frame].platform else prints[run].mean(axis=0)
        if is_resting[run].any():  # A foot that will stand comes down where it will stand.
            frame = run.start + int(np.median(np.flatnonzero(is_resting[run])))
            spot, previous = prints[frame], max(run.start - 1, 0)
            if run.start and not before and down[previous:frame, 1 - side].all():
                further, early = _last_step(pose, path, run.start, frame)
                spot, run = spot + further, slice(max(run.start - early, 0), run.stop)
            elif not (path.grounded[previous] or path.states[frame].platform):
                # From a landing that brakes, the foot behind stays under the body.
                slid = (prints[run.start] - spot) * (1 - UP)
                ankles = pose.positions[run.start, [each.end for each in body.legs]]
                spot = spot + slid * (0.7 if np.argmax(ankles @ slid) == side else 0.1)
        is_strafing = path.faced[run.start] and not path.is_still[run.start]
        if is_strafing and (beside := latest.get(1 - side)):
            for old in shown:
                if old.limb == beside.limb and beside.start <= old.end and old.start <= beside.end:
                    beside = old._replace(end=beside.end)
            spot = spot + _aside(body, path, side, run, frame, spot, beside)
        known = np.flatnonzero(np.isfinite(kept[run, side, 0])) + run.start
        if len(known) and not path.states[frame].platform:
            spot = kept[known[np.abs(known - frame).argmin()], side]
        ahead = about(UP, path.headings[frame] + splays[frame, side]) @ -BACK
        contact = _foothold(pose, path, side, frame, spot, ahead)
        if before and math.dist(before.position, contact.position) < FURTHEST * body.size / 2:
            contact = before._replace(time=before.anchor_time, pitch=None)
        elif before:  # It takes a step to get from one to the other.
            run = slice(min(run.start + round(path.rate * STEP_TIME), run.stop), run.stop)
        heights[side].append(contact.position[2])
        # The foot arches over the nose of a step.
        contact = contact._replace(lift=ARCH * np.ptp(heights[side][-2:]) * (not contact.mover))
        times = path.times[run]
        moves = path.stage.carrying(contact.mover, contact.position, contact.anchor_time, times)
        anchors = transformed(moves, np.array(contact.position))
        # It lets go of a spot that it would be dragged from.
        reaches = lengths(anchors - pose.positions[run, leg.upper])[:, 0]
        is_near = reaches < tiptoe * np.where(path.is_hill[run], 1, 1 + LUNGE)
        strays = lengths((anchors - prints[run])[:, :2])[:, 0]
        is_close = (strays < FURTHEST * body.size) | is_resting[run]
        # A source that strays and comes back would have it step out, and onto the same spot.
        is_near &= np.maximum.accumulate(is_close) & np.maximum.accumulate(is_close[::-1])[::-1]
        for part in runs_of(is_near):
            latest[side] = contact._replace(start=times[part.start], end=times[part.stop - 1])
            yield latest[side]


def _planted(runs: list[slice], brush: float) -> Iterator[slice]:
    """Those of a foot's runs that are no brush, which would have it hop from spot to spot."""
    for number, run in enumerate(runs):
        length = run.stop - run.start
        if length > brush or not any(
            max(other.start - run.stop, run.start - other.stop) <= brush
            and other.stop - other.start > length
            for other in runs[max(number - 1, 0) : number + 2]
        ):
            yield run


def _aside(
    body: Body, path: BodyPath, side: int, run: slice, frame: int, spot: Floats, other: LimbContact
) -> Floats:
    """The move that keeps a strafing foot on its own side of the one that is still down.

    It is down for a run of frames, and points as the legs do on one of them.
    """
    last = min(path.between(other.start, other.end).stop, run.stop - 1)
    if last < run.start:
        return np.zeros(3)
    time, sole = path.times[run.start : run.start + 1], body.soles[side]
    [move] = path.stage.carrying(other.mover, other.position, other.anchor_time, time)
    along = np.array([[0], [sole.ball[1] - sole.heel[1]]])
    own = spot - along * path.rotations[frame, :, 1]
    others = transformed(move, np.array(other.position) + along * other.direction)
    outwards = path.rotations[(run.start + last) // 2, :, 0] * body.legs[side].side
    apart = (own @ outwards).min() - (others @ outwards).max()
    return np.asarray(outwards * max(thickness_of(body) - apart, 0) * path.faced[run.start])


def _last_step(pose: BodyPose, path: BodyPath, landing: int, resting: int) -> tuple[Floats, int]:
    """The step that ends a brake goes past the other foot, unless the idle has the feet apart.

    Also gives the frames by which it is early, as it does not wait for the body to settle.
    """
    braking, longest = (
        slice(max(landing - round(path.rate / 2), 0), landing),
        pose.body.leg * LAST_STEP,
    )
    velocity = path.velocities[braking.start] * (1 - UP) * path.grounded[braking].all()
    # A last step to the side would go through the other leg.
    across = path.rotations[resting, :, 0]
    velocity -= across * (velocity @ across) * path.faced[landing]
    direction, (left, right) = normalized(velocity), (leg.end for leg in pose.body.legs)
    apart = abs((pose.positions[resting, left] - pose.positions[resting, right]) @ direction)
    further = max(longest * smoothstep(lengths(velocity)[0] / RUNNING) - apart, 0)
    return direction * further, round(path.rate * STEP_TIME * further / longest)


def ground_under(level: Level, point: Floats, body: Body) -> Hit | None:
    x, y, z = point.tolist()
    return level.ray((x, y, z + SEARCH * body.size), DOWN, 2 * SEARCH * body.size)


def _foothold(
    pose: BodyPose, path: BodyPath, side: int, frame: int, spot: Floats, ahead: Floats
) -> LimbContact:
    """The nearest to a spot that has room for the whole foot."""
    body, time, height = pose.body, float(path.times[frame]), path.positions[frame, 2]
    sole = body.soles[side]
    across = normalized(pose.rotations[frame, body.legs[side].end, :, 0] * (1 - UP))
    best, spot, margin = None, spot * (1, 1, 0) + UP * height, 3 * LEVEL * body.leg
    ends = sole.ball[1] - sole.heel[1] - margin, sole.ball[1] - sole.tip[1] + margin
    corners = [
        cross(across, UP) * end + across * sole.width * half for end in ends for half in (-0.5, 0.5)
    ]
    if level := path.stage.at(time):
        knee = path.capsule[frame] + UP * SEARCH * body.size
        for corner in corners:
            end = spot + corner + UP * SEARCH * body.size
            beyond = end + normalized(end - knee) * 2 * margin
            if wall := ray_between(level, tuple(knee.tolist()), tuple(beyond.tolist())):
                depth = np.dot(wall.point - end, wall.normal) + margin
                spot += np.multiply(wall.normal, (1, 1, 0)) * max(depth, 0)
        steepest = math.cos(math.radians(path.trace.settings.max_slope + 1))
        inwards = (path.capsule[frame] - spot) * (1, 1, 0)
        under, least = ground_under(level, spot, body), math.inf
        for shift in (*np.outer(NUDGES, ahead * body.leg), inwards / 2, inwards):
            if (cost := math.hypot(*shift)) >= least:
                break
            if (hit := ground_under(level, spot + shift, body)) and hit.normal[2] >= steepest:
                others = [ground_under(level, spot + shift + corner, body) for corner in corners]
                points = [other.point if other else hit.point - UP for other in others]
                rises = np.subtract(points, hit.point) @ hit.normal / body.leg
                # A corner may hang over an edge, but not be in a riser.
                cost += body.leg * ((rises > LEVEL) / 2 + 0.06 * (rises < -RISER)).sum()
                cost += max(abs(hit.point[2] - height) - body.leg / 4, 0)
                # It keeps to the tread that it was aimed at, or a stair's pattern would be lost.
                cost += min(abs(hit.point[2] - (under or hit).point[2]), body.leg / 8)
                best, least = (hit, cost) if cost < least else (best, least)
    (x, y, z), (u, v, w), normal = spot.tolist(), ahead.tolist(), path.states[frame].ground_normal
    contact = LimbContact(LIMBS[side], time, time, (x, y, z), normal, (u, v, w), None, time=time)
    if best:
        return contact._replace(position=best.point, normal=best.normal, mover=best.owner.mover)
    return contact


def treads_of(body: Body, path: BodyPath, frames: slice, steps: Floats) -> list[list[float]]:
    """For each stair, the times at which the body is over the treads that it is to step on.

    `steps` is the length that a step would have on each frame. It takes as many treads each time.
    """
    times, positions, stairs = path.times[frames], path.positions[frames], []
    distances, spacing = np.cumsum(path.speeds[frames] + 1e-9) / path.rate, RISER * body.leg / 2
    for run in runs_of(np.abs(path.velocities[frames, 2]) > path.speeds[frames] / 20 + 1e-3):
        places = np.arange(distances[run.start], distances[run.stop - 1], spacing)
        axes, heights = (*positions.T, range(len(times))), []
        for sample in np.column_stack([np.interp(places, distances, each) for each in axes]):
            level = path.stage.at(times[round(sample[3])])
            hit = level and ground_under(level, sample[:3], body)
            heights.append(hit.point[2] if hit and hit.normal[2] > 1 - LEVEL else np.nan)
        rises = np.diff(heights)
        is_riser = np.abs(np.nan_to_num(rises)) > RISER * body.leg
        risers, rises = places[:-1][is_riser] + spacing / 2, np.abs(rises[is_riser])
        for stair in runs_of(np.diff(risers) < body.size):
            edges = risers[stair.start : stair.stop + 1]
            tread, step = np.diff(edges).mean(), np.interp(edges.mean(), distances, steps)
            # It takes no more than a leg can climb, unless that would need a scramble.
            easy = min(step / tread + 0.2, FURTHEST * body.size / rises[stair].mean())
            count = max(1, int(easy), round(step / tread / SCRAMBLE))
            middles = np.hstack([edges[0] - tread, edges, edges[-1] + tread * np.arange(1, count)])
            middles = np.append((middles[:-1] + middles[1:]) / 2, middles[-1] + tread / 2)[::count]
            middles -= HILL_LEAD * body.leg * np.interp(middles, distances, path.grades[frames])
            middles = middles[(middles > distances[0]) & (middles < distances[-1])]
            stairs.append(np.interp(middles, distances, times).tolist())
    return stairs
