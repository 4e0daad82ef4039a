"""Everything that collides."""

from collections.abc import Sequence

from ..errors import TraverseError
from .mesh import Piece
from .results import Level
from .solid import Solid


class World:
    """A level to run characters in. It has no clock: `at` gives its geometry on a scene frame."""

    def __init__(
        self, pieces: Sequence[Piece], frame_rate: float = 24.0, first_frame: float = 1.0
    ) -> None:
        if not any(len(piece.mesh.triangles) for piece in pieces):
            raise TraverseError("there is nothing to collide with: the scene has no visible faces")
        self.frame_rate = frame_rate
        self.first_frame = first_frame
        self.solid = Solid(pieces)
        self.lowest = self.solid.grid.lowest_point()

    def at(self, frame: float) -> Level:
        return self.solid
