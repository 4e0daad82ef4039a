"""A body on a ledge. It is placed from the lip, and keeps its own time through a climb."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...animation.body import Body
from ...animation.solve.contacts import LIMBS, LimbContact
from ...animation.sources.flight import airborne_pose
from ...animation.sources.playing import Playing, holds_along
from ...animation.sources.shapes import Shape, key_poses
from ...core.vectors import DOWN, UP, Vec3, along, eased
from ...kinematics.climb_path import Ledge

POSES = key_poses(__file__)
HANGING, HANDS_OFF, FOOT_ON = 4.0, 1.05, 1.2
"""Places in the climb's key poses."""
REACHING, STANDING_UP = 0.35, 0.4
"""In seconds, before a hang or a climb and after a climb."""
GRIP, HOOK = 0.016, -28.0
"""The metres by which a wrist is out from the lip, and the pitch of a hand that is hung from."""
CHEST = 0.2
"""In leg lengths: the deepest that the key poses leave room for."""
EARLY = 0.2
"""In seconds. From a hang, the pull starts this much before the capsule's."""
SHIMMY = 0.8
"""In arm lengths: how far each hand goes at a time."""
FEET_ON = 0.3
"""Seconds after a grab, at which the feet find the wall."""


def _top_heavy(body: Body) -> float:
    """0 for a person's head, and 1 for one that reaches as far ahead as the arms do."""
    return eased(2 * body.face_depth / body.arm - 0.8)


def _heights(body: Body) -> list[float]:
    """Of the lip over the figure's feet, at each whole place in the climb."""
    # A head that is too large to fit between the arms and the wall stays over the lip.
    hanging = body.shoulder_height + (0.78 - 0.9 * _top_heavy(body)) * body.arm
    pulled = min(0.97 * body.shoulder_height, hanging - 0.1 * body.arm)
    return [0, 0.45 * body.leg, min(0.98 * body.hip_height, 0.8 * pulled), pulled, hanging]


def _ledge(playing: Playing) -> Ledge:
    state = playing.sample.state
    return (state.is_on_ledge and state.ledge) or playing.first.state.ledge or Ledge()


def _at_lip(body: Body, playing: Playing, shape: Shape, place: float) -> Shape:
    """A key pose's `advance` is from the lip."""
    sample, ledge = playing.sample, _ledge(playing)
    (x, y, z), (nx, ny, _) = np.subtract(ledge.lip, sample.position), ledge.normal
    rise = z - np.interp(place, range(5), _heights(body))
    inside = math.dist(ledge.lip[:2], ledge.rest[:2]) * eased(1 - place)
    inside -= max(body.chest_depth - CHEST * body.leg, 0) * eased(place)
    return replace(
        shape,
        lean=shape.lean * (1 - 0.6 * _top_heavy(body)),
        yaw=sample.yaw_towards(ledge.normal),
        advance=shape.advance + (inside - x * nx - y * ny) / body.leg,
        rise=shape.rise + float(rise) / body.leg,
    )


def _reaching(body: Body, playing: Playing, held: Shape) -> Shape:
    """The arms go up first, and then the body comes in to the wall."""
    near = 1 + playing.time / REACHING
    free = Shape() if playing.sample.state.grounded else airborne_pose(body, playing)
    shape = free.towards(replace(held, advance=0, rise=0), eased(1.5 * near))
    return replace(shape, advance=held.advance * eased(near) ** 2 / 2)


def hang_pose(body: Body, playing: Playing) -> Shape:
    shape = (
        POSES["catch"]
        .at(playing.time)
        .towards(POSES["hang"].at(playing.time), eased(playing.time - 1))
    )
    shape = _at_lip(body, playing, shape, HANGING)
    return _reaching(body, playing, shape) if playing.time < 0 else shape


def _place(body: Body, playing: Playing) -> float:
    """In the climb's key poses. A lip that is out of reach is leapt for first."""
    first, settings = playing.first, playing.first.trace.settings
    height = _ledge(playing._replace(sample=first)).lip[2] - first.state.position[2]
    is_hanging = height > 0.95 * settings.hand_reach
    start = HANGING if is_hanging else float(np.interp(height, _heights(body), range(5)))
    if playing.time > playing.duration:
        return (playing.duration - playing.time) / STANDING_UP
    length = min(settings.climb_time, playing.duration) + min(
        playing.early, EARLY
    ) * _is_from_a_hang(playing)
    done = max(1 - (playing.duration - playing.time) / max(length, 1e-3), 0.0)
    return start * (1 - done)


def _is_from_a_hang(playing: Playing) -> bool:
    """Then the pull starts early, while the capsule still hangs."""
    trace = playing.first.trace
    return trace.states[max(int((playing.first.time - 0.1) * trace.tick_rate), 0)].is_on_ledge


def climb_pose(body: Body, playing: Playing) -> Shape:
    if playing.time > playing.duration:
        risen = POSES["climb"].at(_place(body, playing)).led_by(-playing.lead)
        return replace(risen, yaw=playing.sample.yaw_towards(_ledge(playing).normal))
    place = _place(body, playing)
    shape = _at_lip(body, playing, POSES["climb"].at(place).led_by(-playing.lead), place)
    if _is_leaping(playing):
        shape.rise = min(shape.rise, 0.0)
    is_reaching = playing.time < 0 and not _is_from_a_hang(playing)
    return _reaching(body, playing, shape) if is_reaching else shape


def _is_leaping(playing: Playing) -> bool:
    return playing.duration - max(playing.time, 0) > playing.first.trace.settings.climb_time + 0.045


def _contact(
    limb: int, held: Sequence[Playing], anchor: Playing, position: Vec3, **more: object
) -> LimbContact:
    ledge = _ledge(anchor)
    inwards = (-ledge.normal[0], -ledge.normal[1], 0.0)
    times = held[0].sample.time, held[-1].sample.time
    contact = LimbContact(
        LIMBS[limb], *times, position, UP, inwards, 0.0, ledge.mover, anchor.sample.tick_time
    )
    return contact._replace(**more)  # type: ignore[arg-type]


def _beside(
    body: Body, limb: int, ledge: Ledge, point: Vec3, out: float, rise: float = 0.0
) -> Vec3:
    """As far to the side of a point as the limb's root is, and some way out from the wall."""
    nx, ny, _ = ledge.normal
    aside = 1.15 * float(body.stance[body.limbs[limb].upper, 0])
    return along(along(point, (ny, -nx), aside), (nx, ny), out, rise)


def hang_contacts(body: Body, moments: Sequence[Playing]) -> Iterator[LimbContact]:
    """A shimmy goes hand over hand, and the feet walk along the wall, if there is one."""
    moments = [each for each in moments if each.time >= 0]
    steps = [each.sample.state.wish_direction for each in moments]
    lips = np.array([_ledge(each).lip for each in moments]) - [
        each.sample.ridden for each in moments
    ]
    normals = np.array([_ledge(each).normal for each in moments])
    moves = np.diff(lips, axis=0, prepend=lips[:1]) * np.any(steps, axis=1)[:, None]
    distances = np.cumsum(moves[:, 0] * normals[:, 1] - moves[:, 1] * normals[:, 0])
    for limb in range(4):
        for held, anchor in holds_along(moments, distances / (SHIMMY * body.arm), limb in (1, 2)):
            ledge, sample = _ledge(anchor), anchor.sample
            if limb >= 2:
                yield _contact(
                    limb,
                    held,
                    anchor,
                    _beside(body, limb, ledge, ledge.lip, GRIP),
                    pitch=HOOK,
                    lift=0.012,
                )
                continue
            below = _heights(body)[-1] - (0.42, 0.24)[limb] * body.leg
            radius, (nx, ny, _) = sample.trace.settings.radius, ledge.normal
            start = _beside(body, limb, ledge, ledge.lip, radius, -below)
            hit = sample.level and sample.level.ray(start, (-nx, -ny, 0.0), radius + 0.3 * body.leg)
            held = [each for each in held if each.time > FEET_ON + 0.08 * limb]
            if hit and held and body.chest_depth < body.leg / 2:
                yield _contact(
                    limb,
                    held,
                    anchor,
                    hit.point,
                    normal=hit.normal,
                    direction=UP,
                    pitch=50.0,
                    lift=0.05,
                )


def climb_contacts(body: Body, moments: Sequence[Playing]) -> Iterator[LimbContact]:
    """The hands keep the lip until the left foot is on the top."""
    own = [
        (each, _place(body, each)) for each in moments if each.time >= 0 or _is_from_a_hang(each)
    ]
    hands = [(each, place) for each, place in own if place > HANDS_OFF and not _is_leaping(each)]
    for limb, (each, place) in itertools.product((2, 3), hands * (len(hands) > 1)):
        # The hand flattens as the pull becomes a press, so each frame has a contact of its own.
        ledge, pitch = _ledge(anchor := hands[0][0]), HOOK * eased(place - 2.4)
        yield _contact(
            limb, [each], anchor, _beside(body, limb, ledge, ledge.lip, GRIP), pitch=pitch
        )
    first = int(moments[0].lead > 0)
    for limb, latest, earliest, is_at_lip in (
        (first, FOOT_ON, 0.0, True),
        (1 - first, 0.12, -2, False),
        (first, -0.6, -2, False),
    ):
        if held := [
            each for each, place in own if earliest < place <= min(latest, 0.7 * own[0][1])
        ]:
            anchor = held[0]._replace(sample=held[0].last)
            ledge, ball = _ledge(anchor), body.soles[limb].ball
            point = (*ledge.lip[:2], ledge.stand[2]) if is_at_lip else ledge.stand
            x, y, z = _beside(body, limb, ledge, point, float(ball[1] - is_at_lip * body.leg / 12))
            level = anchor.sample.level
            top = level and level.ray((x, y, z + body.leg / 2), DOWN, body.leg)
            position, normal = (top.point, top.normal) if top else ((x, y, z), UP)
            yield _contact(
                limb,
                held,
                anchor,
                position,
                normal=normal,
                pitch=12.0 * is_at_lip,
                lift=body.leg / 14,
            )
