"""What can be reached in one state of a level and not in another."""

from typing import NamedTuple

from ..core.errors import TraverseError
from .reach import NOT_REACHED, ReachMap, Spot, area_of, by_column

SAME, GAINED, LOST = "unchanged", "gained", "lost"
Color = tuple[int, int, int]
COLORS = {SAME: (190, 194, 200), GAINED: (30, 175, 110), LOST: (240, 130, 30)}
REGRADED = 2.5
"""In cells."""
UNREACHED = (105, 35, 40)


class Change(NamedTuple):
    gained: list[Spot]
    lost: list[Spot]

    def __str__(self) -> str:
        return f"{area_of(self.gained):,.0f} m² gained, {area_of(self.lost):,.0f} m² lost"


def change_between(before: ReachMap, after: ReachMap) -> Change:
    if before.cell != after.cell:
        raise TraverseError("the two maps are of characters with different radii")
    return Change(_only_in(after, before), _only_in(before, after))


def _only_in(one: ReachMap, other: ReachMap) -> list[Spot]:
    """A floor that has only been raised or lowered a little is the same floor."""
    columns = by_column(spot for spot in other.spots if spot.kind != NOT_REACHED)

    def is_in_other(spot: Spot) -> bool:
        heights = (each.position[2] for each in columns.get(spot.column, ()))
        return any(abs(z - spot.position[2]) <= REGRADED * one.cell for z in heights)

    return [s for s in one.spots if s.kind != NOT_REACHED and s.area and not is_in_other(s)]


def coloured(reach: ReachMap, change: Change | None) -> tuple[list[Spot], dict[str, Color]]:
    """What to draw, and the colour of each kind of spot. A change takes the place of the moves."""
    if change is None:
        return reach.spots, {m.name: m.color for m in reach.moves} | {NOT_REACHED: UNREACHED}
    kinds = dict.fromkeys(change.gained, GAINED)
    spots = [s._replace(kind=kinds.get(s, SAME)) for s in reach.spots if s.kind != NOT_REACHED]
    return spots + [spot._replace(kind=LOST, is_trap=False) for spot in change.lost], COLORS
