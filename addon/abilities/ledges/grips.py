"""What hanging and climbing share: where the body is from the lip, and where it holds on."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...animation.body import Body
from ...animation.solve.contacts import LIMBS, LimbContact
from ...animation.sources.flight import airborne_pose
from ...animation.sources.playing import Playing
from ...animation.sources.shapes import Shape
from ...core.vectors import UP, Vec3, along, eased
from ...kinematics.climb_path import Ledge

HANGING = 4
"""The place in a climb's key poses at which the lip is overhead. At 0 it is underfoot."""
REACHING = 0.35
"""In seconds, before a hang or a climb."""
GRIP, HOOK = 0.019, -28.0
"""The metres by which a wrist is out from the lip, and the pitch of a hand that is hung from."""
CHEST = 0.2
"""In leg lengths: the deepest that the key poses leave room for."""
WALL_FEET = (0.42, 0.24)
"""In leg lengths, over where the left and the right would dangle."""


def _top_heavy(body: Body) -> float:
    """0 for a person's head, and 1 for one that reaches as far ahead as the arms do."""
    return eased(2 * body.face_depth / body.arm - 0.8)


def lip_heights(body: Body) -> list[float]:
    """Over the figure's feet, at each whole place in a climb, and with the arms at full stretch."""
    # A head that is too large to fit between the arms and the wall stays over the lip.
    hanging = body.shoulder_height + (0.75 - 0.87 * _top_heavy(body)) * body.arm
    pulled = min(0.97 * body.shoulder_height, hanging - 0.1 * body.arm)
    pressed = min(0.98 * body.hip_height, 0.8 * pulled)
    return [0, 0.45 * body.leg, pressed, pulled, hanging, hanging + 0.12 * body.arm]


def ledge_of(playing: Playing) -> Ledge:
    """Before the capsule has it and after, it is where it was on the nearest frame."""
    sample = playing.first if playing.time < 0 else playing.last
    return (
        (playing.sample.state.is_on_ledge and playing.sample.state.ledge)
        or sample.state.ledge
        or Ledge()
    )


def from_lip(body: Body, playing: Playing, shape: Shape, place: float) -> Shape:
    """A key pose, whose `advance` is from the lip, as one from the body's path."""
    sample, ledge = playing.sample, ledge_of(playing)
    carried = (sample.ridden - playing.last.ridden) * (playing.time > playing.duration)
    (x, y, z), (nx, ny, _) = np.subtract(ledge.lip, sample.position) + carried, ledge.normal
    inside = math.dist(ledge.lip[:2], ledge.rest[:2]) * eased(1 - place)
    inside -= max(body.chest_depth - CHEST * body.leg, 0) * eased(place)
    return replace(
        shape,
        lean=shape.lean * (1 - 0.6 * _top_heavy(body)),
        yaw=sample.yaw_towards(ledge.normal),
        advance=shape.advance + (inside - x * nx - y * ny) / body.leg,
        rise=shape.rise + (z - float(np.interp(place, range(6), lip_heights(body)))) / body.leg,
    )


def reaching(body: Body, playing: Playing, held: Shape) -> Shape:
    """The arms go up first, and then the body comes in to the wall."""
    near = 1 + playing.time / REACHING
    free = Shape() if playing.sample.state.grounded else airborne_pose(body, playing)
    shape = free.towards(replace(held, advance=0, rise=0), eased(0.25 + 1.6 * near))
    return replace(shape, advance=held.advance * eased(near) ** 2 / 2)


def beside(body: Body, limb: int, ledge: Ledge, point: Vec3, out: float, rise: float = 0) -> Vec3:
    """To the side of a point, where a limb goes, and some way out from the wall."""
    nx, ny, _ = ledge.normal
    aside = float(body.stance[body.limbs[limb].upper, 0]) * (1.4 if limb >= 2 else 0.8)
    return along(along(point, (ny, -nx), aside), (nx, ny), out, rise)


def contact_at(limb: int, held: Sequence[Playing], anchor: Playing, position: Vec3) -> LimbContact:
    """On the top, and pointing in from the lip. `anchor` is the frame that has it at `position`."""
    ledge, times = ledge_of(anchor), (held[0].sample.time, held[-1].sample.time)
    inwards = (-ledge.normal[0], -ledge.normal[1], 0.0)
    contact = LimbContact(LIMBS[limb], *times, position, direction=inwards)
    return contact._replace(mover=ledge.mover, time=anchor.sample.tick_time)


def on_lip(body: Body, hand: int, held: Sequence[Playing], anchor: Playing) -> LimbContact:
    ledge = ledge_of(anchor)
    return contact_at(hand, held, anchor, beside(body, hand, ledge, ledge.lip, GRIP))


def on_wall(
    body: Body, foot: int, held: Sequence[Playing], anchor: Playing, height: float
) -> list[LimbContact]:
    """None if there is no wall under the lip, or if the legs are too short to reach it.

    `height` is in leg lengths, over where the foot would dangle.
    """
    ledge, sample = ledge_of(anchor), anchor.sample
    if not (len(held) > 1 and sample.level and body.chest_depth < body.leg / 2):
        return []
    radius, (nx, ny, _) = sample.trace.settings.radius, ledge.normal
    below = lip_heights(body)[HANGING] - height * body.leg
    # The feet are well apart, so that they do not cross in a shimmy.
    start = beside(body, foot, ledge, beside(body, foot, ledge, ledge.lip, 0), radius, -below)
    if not (hit := sample.level.ray(start, (-nx, -ny, 0.0), radius + 0.3 * body.leg)):
        return []
    contact = contact_at(foot, held, anchor, hit.point)
    return [contact._replace(normal=hit.normal, direction=UP, pitch=62.0, lift=0.05)]
