"""Place the capsule as near as it can get to a target a short way off.

Each round asks for the contacts that the place violates, and gives each a role. Ground *lifts* the
capsule and leaves its path in plan alone. A ceiling in the air *ducks* it. Anything else *blocks*
it in plan and leaves its height alone, which is why no wall or steep slope can give lift. Only a
place that was seen to be clear is ever returned.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from ..collision.results import Contact
from ..core.vectors import UP, Vec2, Vec3
from .capsule import CLEARANCE, OVERLAP, RESTING_GAP, TOUCH, WALL_NORMAL_Z, Capsule
from .creases import Plane, crease_between
from .planar import Barrier, nearest_allowed

SUBSTEP = 0.6
"""In radii. From a clear place, no face can be crossed by a move shorter than the radius."""
FARTHEST_PUSH = 0.95
ROUNDS = 12
LOOK_AROUND = 0.05
"""In radii. Ground that is seen this near is dropped onto in one try."""
SOLVER_SLACK = 2.2e-5
"""Twice this is still inside the band from `CLEARANCE` down to `OVERLAP`."""
SAME_NORMAL = 0.9999
SAME_PLANE = 1 - 1e-12
SHEER_NORMAL_Z = 0.2
"""Under this, lifting barely gets the foot away from a riser, so its top edge is looked up."""


@dataclass(slots=True)
class Placement:
    position: Vec3
    contacts: list[Contact]
    """Those near the capsule there."""
    support: Contact | None = None
    """The ground that lifted it."""
    blockers: tuple[Contact, ...] = ()
    """What it was pushed back by, ceilings included."""
    barriers: tuple[Vec2, ...] = ()
    """The directions in plan in which it was pushed back."""


class _Lift(NamedTuple):
    """Something under the foot: a plane, or where `offset` is None the contact's point alone."""

    contact: Contact | None
    normal: Vec3
    offset: float | None


def resolve_penetration(
    capsule: Capsule,
    start: Vec3,
    target: Vec3,
    ground_level: float | None = None,
    floor: Vec3 | None = None,
) -> Placement | None:
    """A clear place near `target`, which is within a substep of the clear place `start`.

    With `ground_level`, steps above that height are ground too. With `floor`, the capsule stays on
    or above the plane through the target with that normal.
    """
    x, y, z = target
    radius, margin = capsule.radius, LOOK_AROUND * capsule.radius + TOUCH
    if capsule.wall and (floor is None or floor[2] == 1):
        slid = _slide_along(capsule, capsule.wall, start, target, ground_level)
        if slid:
            return slid
    contacts = capsule.level.contacts(x, y, z, radius, capsule.height, margin)
    for contact in contacts:
        if contact[0] < OVERLAP:
            return _Solver(capsule, start, target, ground_level, floor).solve(contacts)
    return Placement(target, contacts)


def _slide_along(
    capsule: Capsule, wall: Vec2, start: Vec3, target: Vec3, ground_level: float | None
) -> Placement | None:
    """What the solver would find against the same flat wall as before, in a single query."""
    (nx, ny), (x, y, z) = wall, target
    into = (x - start[0]) * nx + (y - start[1]) * ny
    if into >= 0 or capsule.locked:
        return None
    x, y = x - into * nx, y - into * ny
    contacts = capsule.level.contacts(
        x, y, z, capsule.radius, capsule.height, LOOK_AROUND * capsule.radius + TOUCH
    )
    too_high = -math.inf if ground_level is None else ground_level + capsule.step_height + TOUCH
    blocker = None
    for contact in contacts:
        gap, normal, point, _, _ = contact
        if gap < OVERLAP:
            return None
        if (
            gap < 2 * CLEARANCE
            and point[2] > too_high
            and normal[0] * nx + normal[1] * ny > SAME_PLANE
        ):
            blocker = contact
    return blocker and Placement((x, y, z), contacts, None, (blocker,), (wall,))


class _Solver:
    __slots__ = ("blocks", "capsule", "ground_level", "lifts", "lowest", "start", "target")

    def __init__(
        self,
        capsule: Capsule,
        start: Vec3,
        target: Vec3,
        ground_level: float | None,
        floor: Vec3 | None,
    ) -> None:
        self.capsule, self.start, self.target, self.ground_level = (
            capsule,
            start,
            target,
            ground_level,
        )
        self.blocks: list[Plane] = []
        self.lifts: list[_Lift] = []
        self.lowest = target[2]
        if floor is not None:
            offset = floor[0] * target[0] + floor[1] * target[1] + floor[2] * target[2]
            self.lifts.append(_Lift(None, floor, offset))
            self.lowest = -math.inf

    def solve(self, contacts: list[Contact]) -> Placement | None:
        capsule, at = self.capsule, self.target
        radius, margin = capsule.radius, LOOK_AROUND * capsule.radius + TOUCH
        for _ in range(ROUNDS):
            self._learn(contacts, at)
            x, y = at[0], at[1]
            z, lift, normal = self._height_at(x, y)
            barriers = self._barriers(x, y, z, normal) if self.blocks else []
            if barriers:
                allowed = self._nearest(barriers)
                if allowed is None:
                    return None
                x, y = allowed
                z, lift, normal = self._height_at(x, y)
            at = (x, y, z)
            if not self._is_safe(at):
                return None
            contacts = capsule.level.contacts(x, y, z, radius, capsule.height, margin)
            for contact in contacts:
                if contact.gap < OVERLAP:
                    break
            else:
                return self._placement(at, contacts, lift, normal, barriers)
        return None

    def _learn(self, contacts: list[Contact], at: Vec3) -> None:
        """Give a role to each violated contact. They come from the head down."""
        above: Vec3 | None = None
        for contact in contacts:
            gap, (nx, ny, nz), _, on_face, _ = contact
            if gap >= OVERLAP:
                continue
            if above and nx * above[0] + ny * above[1] + nz * above[2] > SAME_NORMAL:
                continue  # The same wall again, lower down.
            offset = nx * at[0] + ny * at[1] + nz * at[2] - gap + CLEARANCE
            if on_face and nz >= self.capsule.ground_z:
                # A hair nearer than walls are kept, so that the foot's nearest contact is ground.
                self.lifts.append(_Lift(contact, contact.normal, offset - CLEARANCE + RESTING_GAP))
            elif not on_face and self._meets_as_ground(contact):
                self.lifts.append(_Lift(contact, contact.normal, None))
            elif not self._lift_onto_step(contact, at):
                above = contact.normal
                self._block(Plane(nx, ny, nz, offset, contact))

    def _block(self, plane: Plane) -> None:
        others = self.blocks
        if locked := self.capsule.locked:
            # The plane that the capsule is locked to holds it as a wall would.
            side = -math.copysign(1.0, plane.nx * locked[0] + plane.ny * locked[1])
            a, b = locked[0] * side, locked[1] * side
            others = [
                *others,
                Plane(a, b, 0.0, a * self.start[0] + b * self.start[1], plane.contact),
            ]
        if others and (crease := crease_between(plane, others, self.capsule.ground_z)):
            self.lifts.append(_Lift(crease.contact, crease.contact.normal, crease.offset))
        self.blocks.append(plane)

    def _meets_as_ground(self, contact: Contact) -> bool:
        """Judge an edge where the foot first touches it. Further in, any edge looks like ground."""
        radius, (px, py, pz) = self.capsule.radius, contact.point
        (x, y, z), (to_x, to_y, to_z) = self.start, self.target
        ox, oy, oz = x - px, y - py, z + radius - pz
        dx, dy, dz = to_x - x, to_y - y, to_z - z
        length, closing = dx * dx + dy * dy + dz * dz, ox * dx + oy * dy + oz * dz
        spread = closing * closing - length * (ox * ox + oy * oy + oz * oz - radius * radius)
        if spread <= 0 or not length:
            return contact.normal[2] >= self.capsule.ground_z
        share = min(1.0, max(0.0, (-closing - math.sqrt(spread)) / length))
        return oz + dz * share >= self.capsule.ground_z * radius and contact.normal[2] > 0

    def _lift_onto_step(self, contact: Contact, at: Vec3) -> bool:
        capsule, level = self.capsule, self.ground_level
        if level is None:
            return False
        floor = self.lifts[0].normal if self.lifts and self.lifts[0].contact is None else UP
        if floor[2] < SAME_NORMAL:
            level = capsule.ground_before(contact, level)
        if not capsule.is_step(contact, level):
            return False
        self.lifts.append(_Lift(contact, contact.normal, None))
        if contact.normal[2] < SHEER_NORMAL_Z:
            raised = level + capsule.step_height + TOUCH - capsule.radius
            for edge in capsule.level.contacts(
                at[0], at[1], raised, capsule.radius, 2 * capsule.radius, TOUCH
            ):
                if edge.normal[2] > 0:
                    self.lifts.append(_Lift(edge, edge.normal, None))
        return True

    def _height_at(self, x: float, y: float) -> tuple[float, _Lift | None, Vec3]:
        """The height of the feet over a place in plan, what lifts them there, and its normal."""
        z, highest, normal = self.lowest, None, UP
        for nx, ny, nz, offset, _ in self.blocks:
            if nz <= -WALL_NORMAL_Z:
                z = min(z, (offset - nx * x - ny * y) / nz)
        reach = self.capsule.radius + CLEARANCE
        for lift in self.lifts:
            if lift.offset is not None:
                nx, ny, nz = lift.normal
                height = (lift.offset - nx * x - ny * y) / nz
                if height >= z:
                    z, highest, normal = height, lift, lift.normal
            elif lift.contact is not None:
                px, py, pz = lift.contact.point
                dx, dy = x - px, y - py
                rise = math.sqrt(max(0.0, reach * reach - dx * dx - dy * dy))
                if rise and (height := pz + rise - self.capsule.radius) >= z:
                    z, highest = height, lift
                    normal = (dx / reach, dy / reach, rise / reach)
        return z, highest, normal

    def _barriers(self, x: float, y: float, z: float, ground: Vec3) -> list[Barrier]:
        """Each block as a line in plan, for a capsule that follows the ground from this place."""
        slope_x, slope_y = -ground[0] / ground[2], -ground[1] / ground[2]
        barriers = []
        for nx, ny, nz, offset, _ in self.blocks:
            a, b = nx + nz * slope_x, ny + nz * slope_y
            short = offset - nx * x - ny * y - nz * z
            if nz <= -WALL_NORMAL_Z and not self.lifts:
                a, b, short = 0.0, 0.0, -math.inf  # With no ground in the way, it ducks.
            barriers.append((a, b, short + a * (x - self.target[0]) + b * (y - self.target[1])))
        return barriers

    def _nearest(self, barriers: list[Barrier]) -> Vec2 | None:
        if self.capsule.locked:
            a, b = self.capsule.locked
            barriers = [(p * b, q * a, least) for p, q, least in barriers]
        shift = nearest_allowed(0.0, 0.0, barriers, SOLVER_SLACK)
        return None if shift is None else (self.target[0] + shift[0], self.target[1] + shift[1])

    def _is_safe(self, at: Vec3) -> bool:
        """Whether the capsule can have got there without a face passing its axis."""
        capsule, (x, y, z) = self.capsule, self.start
        limit = FARTHEST_PUSH * capsule.radius
        if math.dist(self.start, at) <= limit:
            return True
        if at[2] < z or math.hypot(at[0] - x, at[1] - y) > limit:
            return False
        # The plane of an almost sheer edge can ask for more lift than any step or slope gives.
        if at[2] - z > capsule.step_height + capsule.radius + limit / max(capsule.ground_z, 0.01):
            return False
        # A step lifts it further than that, so look for anything that the head went through.
        return (
            capsule.level.ray((at[0], at[1], z + capsule.height - capsule.radius), UP, at[2] - z)
            is None
        )

    def _placement(
        self,
        at: Vec3,
        contacts: list[Contact],
        lift: _Lift | None,
        normal: Vec3,
        barriers: list[Barrier],
    ) -> Placement:
        support = None
        if lift and (under := lift.contact):
            support = Contact(CLEARANCE, normal, under.point, under.on_face, under.owner)
        blockers, directions = [], []
        for (nx, ny, nz, offset, contact), (a, b, _) in zip(self.blocks, barriers, strict=True):
            if nx * at[0] + ny * at[1] + nz * at[2] - offset < TOUCH:
                blockers.append(contact)
                a, b = self.capsule.in_plane(a, b)
                if (length := math.hypot(a, b)) > TOUCH:
                    directions.append((a / length, b / length))
        return Placement(at, contacts, support, tuple(blockers), tuple(directions))
