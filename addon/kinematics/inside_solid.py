"""Tell the inside of a block from the open, which two-sided collision does not."""

from ..collision.results import Hit, Level, Rays
from ..core.vectors import DOWN, SIDES, UP, Vec3
from .limits import CapsuleLimits

LARGEST_BLOCK = 100.0
NARROWEST_ROOM = 2.5
"""In standing heights."""


def walls_round(level: Rays, feet: Vec3, settings: CapsuleLimits) -> list[Hit]:
    """The four sides of the block that a place is inside, if it is in one.

    It is shut in by the backs of faces, but where two blocks touch a ray may meet either's.
    """
    centre, walls = (feet[0], feet[1], feet[2] + settings.radius), []
    for side in SIDES:
        wall = level.ray(centre, side, LARGEST_BLOCK)
        if wall is None:
            return []
        walls.append(wall)
    backs = sum(wall.is_back for wall in walls)
    roof = level.ray(centre, UP, LARGEST_BLOCK)
    return walls if backs + bool(roof and roof.is_back) >= 3 else []


def enclosing_solid(level: Level, feet: Vec3, settings: CapsuleLimits) -> str | None:
    """The name of that block. A wide one that has been given a floor is a room."""
    walls = walls_round(level, feet, settings)
    if not walls:
        return None
    east, west, north, south = (wall.distance for wall in walls)
    floor = level.ray((feet[0], feet[1], feet[2] + settings.radius), DOWN, LARGEST_BLOCK)
    is_wide = min(east + west, north + south) > NARROWEST_ROOM * settings.height
    is_room = is_wide and floor is not None and not floor.is_back
    return None if is_room else next(wall.owner.name for wall in walls if wall.is_back)
