"""A user's own ways to leave the ground, which Measure tries in place of the jump."""

from collections.abc import Collection
from typing import NamedTuple

from ..navigation.air_moves import AHEAD, AirMove
from ..navigation.exploring import LONGEST_WIND_UP, wind_up
from ..navigation.jump_links import run_off_the_edge
from ..navigation.links import steer_in_air
from ..navigation.moves import Move, all_moves
from ..routes.steering import Steering
from ..simulation import registry
from ..simulation.ability import Button
from ..simulation.settings import Settings


class TakeOff(NamedTuple):
    button: str
    is_wound_up: bool
    """The button is let go at the take-off, and not pressed."""

    def play(self, steering: Steering, at_the_edge: bool) -> bool:
        """Where it stands, or else on its last step along the lane. Whether it comes down."""
        before, after = ((self.button,), ()) if self.is_wound_up else ((), (self.button,))
        if not self.is_wound_up or wind_up(steering, self.button, LONGEST_WIND_UP):
            if last_step := at_the_edge and run_off_the_edge(steering, AHEAD, *before):
                steering.restore(last_step)
            steering.tick(AHEAD, *steering.fastest, *after)
        is_off = not steering.state.grounded
        return is_off and steer_in_air(steering, AHEAD, (*steering.fastest, *steering.grab, *after))


def own_moves(settings: Settings, moves: Collection[str]) -> list[Move]:
    """Those among some that the character has from a user's abilities."""
    named = (move for move in all_moves(settings) if move.name in moves)
    return [move for move in named if not registry.owner_of(Move, move.name).is_built_in]


def take_offs_of(settings: Settings, moves: Collection[str]) -> list[TakeOff]:
    from_ground = (move for move in own_moves(settings, moves) if not isinstance(move, AirMove))
    owners = (registry.owner_of(Move, move.name) for move in from_ground)
    buttons = [button for each in owners for button in registry.parts_of(each, Button)]
    wound_up = [TakeOff(button.name, True) for button in buttons if not button.is_tapped]
    return [TakeOff(button.name, False) for button in buttons] + wound_up
