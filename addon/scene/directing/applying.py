"""A note from the window: it changes the take that is on show, and what was baked from it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ...core import caches
from ...core.errors import TraverseError
from ...directing.outcomes import Shortfall, ShortfallError, Solution
from ...formats.takes import Recording
from ..bake import actions, baking, cameras
from ..character.characters import scene_of
from ..frames import timeline
from ..takes.store import Take
from . import solving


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


def apply(take: Take, solution: Solution, old: Recording | None = None) -> Take:
    """A take that was played, or that is a test, is kept, and the notes go on a copy."""
    root, stamp = take.character, cameras.stamp_of(take)
    if baked := actions.bake_in_use(root, take.uid):
        actions.check_assignable(root)
    kept = (
        f'Your edits to the bake are kept in "{baked.name}"'
        if baked and actions.is_edited(baked)
        else ""
    )
    in_place = take.item.is_directed and not take.item.is_test
    new = solving.keep(take, solution, in_place, old)
    if not in_place:
        new.name = f"{take.name} Directed"
    try:
        if baked:
            baking.bake(root, new)
        cameras.bake_again(stamp, new)
        # Now, or the next guard of the frame would keep the rig's rest pose as an unkeyed edit.
        timeline.depsgraph_of(scene_of(root))
    except TraverseError as error:
        kept = f"It was not baked again: {error}"
    new.item.note = ". ".join(filter(None, [new.item.note, kept]))
    return new
