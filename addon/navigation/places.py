"""The floor that a character is on. Afloat or on something thin, one is made up for it."""

from collections.abc import Hashable

from ..core.vectors import Vec3
from ..kinematics.ground import Footing
from ..simulation.state import State
from .links import Outcome
from .moves import media
from .nav_mesh import NavMesh
from .raster import DIRECTIONS
from .rollout import GROUND
from .surfaces import Floor, Patch

Place = tuple[Floor, Footing | None]


class Places(dict[Hashable, Floor]):
    """It holds the floors that were made up."""

    def copy(self) -> "Places":
        return Places(self)

    def end_of(self, mesh: NavMesh, outcome: Outcome) -> Place:
        seconds = (outcome.seconds or 0.0) + outcome.duration / mesh.settings.tick_rate
        return self.under(mesh, outcome.state, outcome.support, outcome.own_position, seconds)

    def under(self, mesh: NavMesh, state: State, support: str, own: Vec3, seconds: float) -> Place:
        """`own` is the position in the space of its platform."""
        if support != GROUND:
            return self.unmapped(mesh, state.position, None, support), None
        key, feet = mesh.body_under(state.platform, seconds), state.position
        if key:
            body = mesh.bodies[key]
            feet = body.track.movers[body.step].to_world(own)
        level = state.ground_level + feet[2] - state.position[2]
        floor = mesh.surfaces_of(key).floor_at(feet) or self.unmapped(mesh, feet, key)
        return floor, Footing(feet, state.ground_normal, level)

    def unmapped(self, mesh: NavMesh, feet: Vec3, body: Hashable, medium: str = "") -> Floor:
        surfaces = mesh.surfaces
        x, y = column = surfaces.column_of(feet[0], feet[1])
        if (key := (column, round(feet[2] / surfaces.cell), body, medium)) in self:
            return self[key]
        floor = self[key] = Floor(column, feet)
        patch = Patch.of(floor, body)
        patch.medium = medium
        beside = media()[medium].beside(surfaces, feet) if medium else []
        if beside and max(z for _, _, z in beside) < feet[2] + surfaces.cell / 2:
            floor.area = surfaces.cell**2  # It is at the surface.
        columns = {surfaces.column_of(u, v) for u, v, _ in beside}
        for dx, dy in DIRECTIONS[:4]:
            if (x + dx, y + dy) not in columns and surfaces.capsule.in_plane(dx, dy) == (dx, dy):
                patch.brinks.append((feet, (dx, dy)))
        return floor
