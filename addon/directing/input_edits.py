"""An edit of raw inputs: keep the take's ending, and tell which later moves it loses."""

import difflib

from ..collision.world import World
from ..replay.editing import MOVE, Span
from ..simulation.commands import Command
from ..simulation.controller import Controller
from ..simulation.trace import Trace
from .beats import INVOLUNTARY, Beat, beats_of, is_at_rest

LONGEST_ENDING = 10
"""In seconds."""


def finish_as_before(old: Trace, new: Trace, world: World) -> None:
    """Go on until it has landed, or has stopped, if the old take ended that way."""
    ended = old.states[-1]
    stops = is_at_rest(ended)
    controller = Controller.after(world, new)
    command = Command() if stops or not new.commands else new.commands[-1]._replace(calls=())
    for _ in range(LONGEST_ENDING * new.tick_rate if ended.grounded else 0):
        if is_at_rest(controller.state) if stops else controller.state.grounded:
            return
        controller.tick(command)


def lost_moves(old: Trace, new: Trace, frame_rate: float, deleted: Span | None) -> list[str]:
    """In words. Landings go with their moves, and a deleted press is meant to lose its own."""

    def is_meant(beat: Beat) -> bool:
        return bool(deleted and deleted.kind != MOVE and deleted.first <= beat.tick <= deleted.end)

    olds, news = (
        [beat for beat in beats_of(trace, frame_rate) if beat.event and beat.type != "land"]
        for trace in (old, new)
    )
    olds = [beat for beat in olds if not is_meant(beat)]
    old_types, new_types = ([beat.type for beat in each] for each in (olds, news))
    matcher = difflib.SequenceMatcher(None, old_types, new_types, autojunk=False)
    changes = [change for change in matcher.get_opcodes() if change[0] != "equal"]
    lost = [beat for _, first, last, _, _ in changes for beat in olds[first:last]]
    added = [beat for _, _, _, first, last in changes for beat in news[first:last]]
    return [
        *(f"drop {beat.name}" for beat in lost if beat.type not in INVOLUNTARY),
        *(f"add a respawn on frame {beat.frame:.0f}" for beat in added if beat.type == "respawn"),
    ]
