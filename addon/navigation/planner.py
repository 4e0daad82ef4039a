"""What is worth trying where a walk ends at a wall or an edge. Each move is asked for its own."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..core.vectors import Vec2, Vec3
from ..kinematics import ballistics
from ..kinematics.capsule import Capsule
from ..kinematics.ground import Footing
from ..routes.steering import EXACT, Steering
from ..simulation.settings import Settings
from .links import OffMeshLink
from .moves import Move, Moves, all_moves
from .surfaces import Surfaces

TRIES_A_TARGET = 3

Played = Iterator[tuple[OffMeshLink, Steering]]


class Boundary(NamedTuple):
    footing: Footing
    crouched: bool
    way: Vec2
    wall: Vec2 | None
    """The normal of what stopped the walk. None at an edge."""


@dataclass(frozen=True, slots=True)
class LinkCandidate:
    moves: tuple[str, ...]
    """Those that it is expected to take."""
    towards: Vec3
    play: Callable[[], Played]
    """Yields each link that ended on the ground, with the steering of who stands there."""
    difficulty: float = 0.0
    is_aimed: bool = True
    """It is meant to end at `towards`, and is needless once that place has been reached."""


class Planner:
    """For one question: which places are wanted."""

    def __init__(
        self,
        surfaces: Surfaces,
        settings: Settings,
        moves: Moves,
        steering_at: Callable[[Footing, bool], Steering],
        is_wanted: Callable[[Vec3], bool],
    ) -> None:
        self.surfaces, self.settings = surfaces, settings
        self.steering_at, self.is_wanted = steering_at, is_wanted
        self.moves: dict[str, Move] = {m.name: m for m in all_moves(settings) if m.name in moves}
        self.tried: set[Hashable] = set()
        """For a move to note what it need not offer again."""
        self.capsule = Capsule.of(settings, surfaces.level, settings.height)
        self.speed = settings.top_speed
        self.rise = min(ballistics.jump_height(settings), 100.0) if "jump" in moves else 0.0
        self.lip = settings.radius * (1 - self.capsule.ground_z)
        """How far over the feet an edge can be, and still be landed on."""
        self.hands = max(self.lip, settings.hand_reach) if settings.climb else self.lip
        """The same, for one that can be caught."""
        self._tries: Counter[Hashable] = Counter()
        # Moves that work together share one.
        offers = (move.candidates for move in self.moves.values())
        self._offers = [offer for offer in dict.fromkeys(offers) if offer]

    def candidates(self, boundary: Boundary) -> Iterator[LinkCandidate]:
        for offer in self._offers:
            yield from offer(self, boundary)

    def play(self, candidate: LinkCandidate) -> Played:
        """If it is still needed."""
        if candidate.is_aimed:
            key = candidate.towards, frozenset(candidate.moves) - {"walk", "jump", "climb"}
            if not self.is_wanted(candidate.towards) or self._tries[key] >= TRIES_A_TARGET:
                return
            self._tries[key] += 1
        yield from candidate.play()

    def playing(
        self, boundary: Boundary, *makers: Callable[[Steering], OffMeshLink]
    ) -> Callable[[], Played]:
        """Tries the link from each in turn, until one gets somewhere that is wanted."""

        def play() -> Played:
            for make in makers:
                steering = self.steering_at(boundary.footing, boundary.crouched)
                link = make(steering)
                if steering.go_to(link.start, EXACT, stop=True) and link.play(steering):
                    is_wanted = self.is_wanted(steering.state.position)
                    yield link, steering
                    if is_wanted:
                        return

        return play
