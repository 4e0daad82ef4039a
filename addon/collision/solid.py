"""Exact queries against geometry that stands still.

The distance from an upright capsule to a mesh is the least of three: from its foot's centre, from
its head's centre, and from its axis to the mesh's outline (`Cell.curtains`). The BVH trees pick the
triangle in float32; the numbers that come out are worked out again in float64.
"""

import math
from collections.abc import Sequence
from typing import Any

from ..core.vectors import UP, Floats, Vec2, Vec3
from .cell import Cell, Floor
from .grid import CELL_SIZE, Grid
from .mesh import Piece
from .results import Box, Contact, Hit, Spheres

ON_FACE = 1e-5
"""A point no further than this beyond its triangle's plane is taken to be inside the face."""
LEVEL_NORMAL = 1e-3
"""A normal's Z under this is horizontal, to float32."""
ROUND_CAPSULE = 1 / 32
"""An axis shorter than this many radii is covered by the two balls, to 0.00013 radii."""
LONGEST_CURTAIN = 1.0
GRAZING = 0.01
"""A ray at a shallower cosine to a face keeps the tree's own distance."""
_NOTHING_AHEAD = None, math.inf
_new = tuple.__new__  # Makes a named tuple in half the time that calling its class takes.


class Solid:
    """The `Level` of pieces that do not move."""

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self.grid = Grid(pieces)

    def contacts(
        self, x: float, y: float, z: float, radius: float, height: float, margin: float
    ) -> list[Contact]:
        reach = foot_limit = head_limit = radius + margin
        foot, head = z + radius, z + height - radius
        has_side = head - foot > ROUND_CAPSULE * radius
        cells = self.grid.cells(
            x - reach, x + reach, y - reach, y + reach, z - margin, head + reach
        )
        if not cells:
            return []
        if has_side and (floor := _only_floor(cells, x - reach, x + reach, y - reach, y + reach)):
            cell_z, floor_z, owner = floor
            if 0 < (above := foot - cell_z - floor_z) <= reach:
                return [_new(Contact, (above - radius, UP, (x, y, foot - above), True, owner))]
        foot_hit = head_hit = side = None
        for cell in cells:
            local_x, local_y = x - cell.x, y - cell.y
            if cell.z0 <= foot + foot_limit:
                found = cell.tree.find_nearest((local_x, local_y, foot - cell.z), foot_limit)
                if found[0] is not None:
                    foot_hit, foot_cell, foot_limit = found, cell, found[3]
            if cell.z1 >= head - head_limit and head > foot:
                found = cell.tree.find_nearest((local_x, local_y, head - cell.z), head_limit)
                if found[0] is not None:
                    head_hit, head_cell, head_limit = found, cell, found[3]
            if cell.edge_high >= foot and cell.edge_low <= head and has_side:
                limit = reach if side is None else side.gap + radius
                side = _side_contact(cell, x, y, foot, head, radius, limit) or side

        # The inner half of a ball is inside the capsule, where the side has a nearer point.
        contacts = []
        if head_hit is not None:
            contact = _ball_contact(head_cell, head_hit, x, y, head, radius)
            if contact.normal[2] < LEVEL_NORMAL or not has_side:
                contacts.append(contact)
        if side is not None:
            contacts.append(side)
        if foot_hit is not None:
            contact = _ball_contact(foot_cell, foot_hit, x, y, foot, radius)
            if contact.normal[2] > -LEVEL_NORMAL or not has_side:
                contacts.append(contact)
        return contacts

    def ray(self, origin: Vec3, direction: Vec3, length: float) -> Hit | None:
        x, y, z = origin
        dx, dy, dz = direction
        travelled, longest = 0.0, CELL_SIZE / 2 if dz and (dx or dy) else 2 * CELL_SIZE
        while travelled < length:
            # A stretch at a time, so that a long slanted ray does not open every cell of its box.
            stretch = length - travelled
            if stretch > longest:
                stretch = longest
            end_x, end_y, end_z = x + dx * stretch, y + dy * stretch, z + dz * stretch
            x0, x1 = (x, end_x) if dx > 0 else (end_x, x)
            y0, y1 = (y, end_y) if dy > 0 else (end_y, y)
            z0, z1 = (z, end_z) if dz > 0 else (end_z, z)
            nearest, limit = None, stretch
            for cell in self.grid.cells(x0, x1, y0, y1, z0, z1):
                found = cell.tree.ray_cast((x - cell.x, y - cell.y, z - cell.z), direction, limit)
                if found[0] is not None:
                    nearest, index, limit = cell, found[2], found[3]
            if nearest is not None:
                return _hit(nearest, index, origin, direction, travelled + limit)
            x, y, z, travelled = end_x, end_y, end_z, travelled + stretch
        return None

    def look_ahead(
        self, origin: Vec3, direction: Vec2, length: float, low: float, high: float
    ) -> tuple[Hit | None, float]:
        (x, y, z), (dx, dy) = origin, direction
        if length > 2 * CELL_SIZE:
            return self._look_in_halves(origin, direction, length, low, high)
        x0, x1 = (x, x + dx * length) if dx > 0 else (x + dx * length, x)
        y0, y1 = (y, y + dy * length) if dy > 0 else (y + dy * length, y)
        cells = self.grid.cells(x0, x1, y0, y1, z if z < low else low, z if z > high else high)
        if not cells:
            return _NOTHING_AHEAD
        forward, nearest, limit, edge = (dx, dy, 0.0), None, length, math.inf
        for cell in cells:
            u0, v0, _, u1, v1, _ = cell.bounds_without_floor
            if x1 < u0 or u1 < x0 or y1 < v0 or v1 < y0:
                continue  # No level ray meets a floor, and that has no edge.
            if cell.z0 <= z <= cell.z1:
                found = cell.tree.ray_cast((x - cell.x, y - cell.y, z - cell.z), forward, limit)
                if found[0] is not None:
                    nearest, index, limit = cell, found[2], found[3]
            if cell.edge_high >= low and cell.edge_low <= high:
                tree, levels = _curtain_levels(cell, low, high)
                for level in levels:
                    distance = tree.ray_cast((x - cell.x, y - cell.y, level), forward, length)[3]
                    if distance is not None and distance < edge:
                        edge = distance
        return None if nearest is None else _hit(nearest, index, origin, forward, limit), edge

    def triangles_near(self, spheres: Spheres, box: Box) -> list[Floats]:
        (x0, y0, z0, x1, y1, z1), found = box, []
        for cell in self.grid.cells(x0, x1, y0, y1, z0, z1):
            near = {
                each[2]
                for x, y, z, r in spheres
                if z - r <= cell.z1 and cell.touches(x - r, x + r, y - r, y + r, z - r, z + r)
                for each in cell.tree.find_nearest_range((x - cell.x, y - cell.y, z - cell.z), r)
            }
            if near:
                found.append(cell.corners[sorted(near)] + (cell.x, cell.y, cell.z))
        return found

    def is_bare_ledge(self, box: Box, lip: Vec3, normal: Vec3) -> bool:
        (x0, y0, z0, x1, y1, z1), (x, y, z), (nx, ny, _) = box, lip, normal
        # Rounded up, so that the cells' answers serve all along a wall.
        front, top = (math.ceil(each / ON_FACE + 0.5) * ON_FACE for each in (x * nx + y * ny, z))
        for cell in self.grid.cells(x0, x1, y0, y1, z0, z1):
            u0, v0, w0, u1, v1, w1 = cell.bounds_beyond(nx, ny, front, top)
            if u0 <= x1 and x0 <= u1 and v0 <= y1 and y0 <= v1 and w0 <= z1 and z0 <= w1:
                return False
            if cell.floor and cell.z + cell.floor.z > z0 + ON_FACE:
                return False
        return True

    def _look_in_halves(
        self, origin: Vec3, direction: Vec2, length: float, low: float, high: float
    ) -> tuple[Hit | None, float]:
        (x, y, z), (dx, dy), half = origin, direction, length / 2
        wall, edge = self.look_ahead(origin, direction, half, low, high)
        if wall is None or edge > half:
            far_wall, far_edge = self.look_ahead(
                (x + dx * half, y + dy * half, z), direction, half, low, high
            )
            wall = wall or (far_wall and far_wall._replace(distance=half + far_wall.distance))
            edge = min(edge, half + far_edge)
        return wall, edge


def _only_floor(cells: list[Cell], x0: float, x1: float, y0: float, y1: float) -> Floor | None:
    """The floor, if they hold nothing else over a rectangle, as on most ticks of a blockout."""
    floor = cells[0].floor
    for cell in cells if floor else ():
        u0, v0, _, u1, v1, _ = cell.bounds_without_floor
        if cell.floor != floor or (u0 <= x1 and x0 <= u1 and v0 <= y1 and y0 <= v1):
            return None
    return floor


def _curtain_levels(cell: Cell, low: float, high: float) -> tuple[Any, list[float]]:
    """A curtain tree, and the local heights to ask it at so as to cover an upright segment.

    Lengths are powers of two, so a few trees serve every height of capsule.
    """
    span = high - low
    length = LONGEST_CURTAIN if span >= LONGEST_CURTAIN else 2.0 ** (math.frexp(span)[1] - 1)
    last = high - length
    level = cell.edge_low if cell.edge_low > low else low
    levels = []
    while level < last:
        levels.append(level - cell.z)
        level += length
        if level >= cell.edge_high:
            break
    else:
        levels.append(last - cell.z)
    return cell.curtain_trees.get(length) or cell.curtains(length), levels


def _side_contact(
    cell: Cell, x: float, y: float, foot: float, head: float, radius: float, limit: float
) -> Contact | None:
    local_x, local_y = x - cell.x, y - cell.y
    contact = None
    tree, levels = _curtain_levels(cell, foot, head)
    for level in levels:
        index = tree.find_nearest((local_x, local_y, level), limit)[2]
        if index is None:
            continue
        ax, ay, az, ex, ey, ez, owner = cell.rims.get(index) or cell.rim(index)
        along = ((local_x - ax) * ex + (local_y - ay) * ey) / (ex * ex + ey * ey)
        along = 0.0 if along < 0 else 1.0 if along > 1 else along
        dx, dy = local_x - ax - ex * along, local_y - ay - ey * along
        z, distance = az + ez * along + cell.z, math.hypot(dx, dy)
        if foot <= z <= head and distance < limit:
            limit = distance
            normal = (dx / distance, dy / distance, 0.0) if distance else (1.0, 0.0, 0.0)
            contact = _new(Contact, (distance - radius, normal, (x - dx, y - dy, z), False, owner))
    return contact


def _ball_contact(cell: Cell, found: Any, x: float, y: float, z: float, radius: float) -> Contact:
    point, _, index, distance = found
    local_x, local_y, local_z = x - cell.x, y - cell.y, z - cell.z
    normal, offset, owner = cell.faces.get(index) or cell.face(index)
    nx, ny, nz = normal
    above = nx * local_x + ny * local_y + nz * local_z - offset
    if above < 0:
        nx, ny, nz = normal = (-nx, -ny, -nz)
        above = -above
    if distance - above < ON_FACE:
        on_plane = (x - nx * above, y - ny * above, z - nz * above)
        return _new(Contact, (above - radius, normal, on_plane, True, owner))
    dx, dy, dz = local_x - point[0], local_y - point[1], local_z - point[2]
    distance = math.hypot(dx, dy, dz)
    normal = (dx / distance, dy / distance, dz / distance)
    return _new(Contact, (distance - radius, normal, (x - dx, y - dy, z - dz), False, owner))


def _hit(cell: Cell, index: int, origin: Vec3, direction: Vec3, distance: float) -> Hit:
    x, y, z = origin
    dx, dy, dz = direction
    (nx, ny, nz), offset, owner = cell.faces.get(index) or cell.face(index)
    facing = nx * dx + ny * dy + nz * dz
    if abs(facing) > GRAZING:
        distance = (offset - nx * (x - cell.x) - ny * (y - cell.y) - nz * (z - cell.z)) / facing
    point = (x + dx * distance, y + dy * distance, z + dz * distance)
    normal = (nx, ny, nz) if facing < 0 else (-nx, -ny, -nz)
    return _new(Hit, (distance, point, normal, owner, facing > 0))
