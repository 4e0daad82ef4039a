"""A note from the window: it changes the take that is on show, and what was baked from it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from ...core import caches
from ...core.errors import TraverseError
from ...directing.outcomes import Shortfall, ShortfallError, Solution
from ...formats.takes import Recording
from ..bake import actions, cameras, sections
from ..character.characters import scene_of
from ..frames import timeline
from ..takes import store
from ..takes.aims import Aim
from ..takes.store import Take
from . import reactions, shots, solving


class Refusal(NamedTuple):
    take: object
    message: str
    shortfall: Shortfall | None


_refusals: list[Refusal] = caches.of_the_file([])


def refusal_of(take: Take) -> Refusal | None:
    """Of the last note, which stays on show until the take changes or another beat is chosen."""
    return next((each for each in _refusals if each.take == (take.key, take.revision)), None)


def forget_refusal() -> None:
    _refusals.clear()


@contextmanager
def showing_refusal(take: Take) -> Iterator[None]:
    forget_refusal()
    try:
        yield
    except TraverseError as error:
        shortfall = error.shortfall if isinstance(error, ShortfallError) else None
        _refusals.append(Refusal((take.key, take.revision), str(error), shortfall))
        raise


def apply(
    take: Take, solution: Solution, old: Recording | None = None, faces: Sequence[Aim] | None = None
) -> Take:
    """All that depends on the take follows it: its bake, later takes, cameras and followers."""
    root, before, said = take.character, take.trace, list[str]()
    if baked := sections.find(root, take.uid):
        actions.check_assignable(root)
        if baked[1].facts.get("origin", take.origin) != take.origin:
            # A trim or a move has left its bake behind, and a note is measured from its bake.
            said = shots.bake(root, take).said
    stamps = {each: cameras.stamp_of(each) for each in store.takes_of(root)}
    new = solving.give(take, solution, old, faces)
    try:
        said += shots.bake(root, new).said if baked else []
        said += shots.move_unbaked(new, before)
        said += [] if baked else reactions.follow_again(new)
        shots.bake_cameras_again(root, stamps)
        # Now, or the next guard of the frame would keep the rig's rest pose as an unkeyed edit.
        timeline.depsgraph_of(scene_of(root))
    except TraverseError as error:
        said = [f"It was not baked again: {error}"]
    store.activate(new)
    new.item.note = ". ".join(filter(None, [solution.note, *said]))
    return new
