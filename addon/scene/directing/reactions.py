"""Takes that follow, look at or face another character, and that change when its motion does.

One that would come out the same is left alone, since baking it again would drop the user's edits.
"""

import functools
import zlib
from collections.abc import Iterator, Sequence

import bpy
import numpy as np

from ...core import caches, checks
from ...core.errors import TraverseError
from ...core.vectors import STILL
from ...core.work import Work, finish
from ...directing import following
from ...directing.outcomes import Solution
from ...formats.takes import Recording
from ...simulation.settings import LONGEST
from ...simulation.trace import Trace
from .. import units
from ..bake import arranging, cameras, conforming, directions, sections
from ..character import characters
from ..character.followers import root_of
from ..frames import timeline
from ..level import loading
from ..level.names import SceneNames
from ..libraries import is_local
from ..takes import aims, store
from ..takes.aims import Aim
from ..takes.store import Take
from . import rebaking, solving

FURTHEST = 10 * LONGEST
"""In metres: the most that a follower can be asked to keep behind."""


def follow(root: bpy.types.Object, leader: Take, distance: object) -> Work[Take]:
    """A new take, from where the character is as the leader's take begins."""
    scene, gap = characters.scene_of(root), checks.number(distance, "distance", 0, FURTHEST)
    characters.check_local(root)
    characters.check_in_scene(scene, characters.checked_character(leader.character))
    if leader.character == root:
        raise TraverseError(f'"{root.name}" cannot follow a take of its own')
    trace = _performance_of(leader)
    start = SceneNames(scene).start_of(root.name, trace.frame)
    world = loading.load_world(scene)
    made = yield from following.follow(world, characters.settings_of(root), start, trace, gap)
    take = store.add_take(
        root, Recording(made), store.free_name(root, f"After {leader.character.name}")
    )
    take.item.distance = gap
    set_leader(take, leader.character, leader.origin)
    return take


def set_leader(take: Take, leader: bpy.types.Object | None, origin: str) -> None:
    """`origin` is that of the leader's take."""
    take.item.leader, take.item.followed = leader, f"{origin}|{_inputs_of(take, take.revision)}"


def followed_by(take: Take) -> str:
    """The origin of the take that it follows. Once its own path is directed, it follows none."""
    origin, _, inputs = take.item.followed.partition("|")
    return origin if take.item.leader and inputs == _inputs_of(take, take.revision) else ""


@caches.of_the_file
@functools.lru_cache(maxsize=store.KEPT_UNPACKED)
def _inputs_of(take: Take, _revision: object) -> str:
    """A checksum of those that make its path."""
    inputs = [
        (command.wish_direction, sorted(command.buttons), command.calls)
        for command in take.shown_trace.commands
    ]
    return f"{zlib.crc32(repr(inputs).encode()):x}"


def shown_take(leader: bpy.types.Object) -> Take:
    """The active one, unless only others are baked. Then it is the one that plays on this frame."""
    active, frame = store.required_take(leader), timeline.current_frame(characters.scene_of(leader))
    takes = {take.uid: take for take in store.takes_of(leader)}
    baked = [section for section in sections.in_use(leader) if section.take in takes]
    if not baked or any(section.take == active.uid for section in baked):
        return active
    return takes[min(baked, key=lambda each: max(each.first - frame, frame - each.last)).take]


def keep_leader(take: Take, faced: Take) -> Take:
    """A copy that only faces another way is on the same path, so it goes on following."""
    for name in ("leader", "followed", "distance"):
        setattr(faced.item, name, getattr(take.item, name))
    return faced


def _performance_of(take: Take) -> Trace:
    """With the baked takes that it meets."""
    run = arranging.run_with(take)
    return run.trace if run else take.trace


def _takes_beside(*roots: bpy.types.Object) -> Iterator[Take]:
    """Of the other characters that can be changed."""
    for root in filter(is_local, characters.characters_in(characters.scene_of(roots[0]))):
        yield from store.takes_of(root) if root not in roots else ()


def follow_again(noted: Take, leaders: tuple[bpy.types.Object, ...] = ()) -> list[str]:
    """Each take that follows it is made anew and baked if it was, and so on down the line."""
    run, leaders, said = arranging.run_with(noted), (*leaders, noted.character), []
    parts = run.parts if run else ()
    origins = {noted.origin, *(part.take.origin for part in parts if part.take)}
    for take in _takes_beside(*leaders):
        if take.item.leader != noted.character:
            continue
        name, revision = take.character.name, take.revision
        try:
            if followed_by(take) in origins:
                aimed = _follow_anew(take, _performance_of(noted))
                if take.revision != revision:
                    said += [f'"{name}" follows it again', *aimed, *follow_again(take, leaders)]
        except TraverseError as error:
            said.append(f'"{name}" could not follow it again: {error}')
    characters.remember(noted.character)
    return list(dict.fromkeys(said))


def _follow_anew(take: Take, leader: Trace) -> list[str]:
    scene = characters.scene_of(take.character)
    # Its own bake is brought into line first, or the new take would be moved a second time.
    conforming.follow_slides(take.character)
    found = sections.find(take.character, take.uid)
    if found and found[1].facts.get("rate", rate := units.frame_rate(scene)) != rate:
        rebaking.bake_as_before(take, found[1])
    old = take.trace
    world, found = loading.load_world(scene), sections.find(take.character, take.uid)
    new = finish(following.follow(world, old.settings, old.start, leader, take.item.distance))
    if new.frame == old.frame and new.commands == [
        command._replace(face=STILL) for command in old.commands
    ]:
        if found and not _keeps_time(take, found[1]):
            rebaking.bake_as_before(take, found[1])
        return []
    origin, stamp = followed_by(take), cameras.stamp_of(take)
    solving.keep_trace(take, new, world, in_place=True)
    set_leader(take, take.item.leader, origin)
    if found:
        rebaking.bake_as_before(take, found[1])
    cameras.bake_again(stamp, take)
    return aim_again(take.character) if found else []


def _keeps_time(take: Take, section: sections.Section) -> bool:
    """With the timing that the user has given to its leader's keys, if any."""
    warp, (first, last) = arranging.warp_of_leader(take, section), section.take_frames
    frames = np.arange(first, last + 1.0)
    return not warp or np.allclose(warp(frames), section.warp(frames), 0, 0.01)


def aim_again(target: bpy.types.Object) -> list[str]:
    """The baked takes of other characters that look at or face one whose motion has changed."""
    said = []
    for take in _takes_beside(target):
        looks, faces = (
            any(root_of(row.target) == target for row in rows)
            for rows in (take.item.looks, take.item.faces)
        )
        found = sections.find(take.character, take.uid) if looks or faces else None
        if found and found[1].facts["revision"] == str(take.revision):
            try:
                new = _faced_anew(take) if faces else take
                if not _is_baked(new, found[1]):
                    rebaking.bake_as_before(new, found[1])
            except TraverseError as error:
                name = take.character.name
                said.append(f'"{name}" still aims at where "{target.name}" was: {error}')
    characters.remember(target)
    return said


def _faced_anew(take: Take) -> Take:
    solution = solving.unchanged(take)
    if already_faces(take, solution, aims.read(take.item.faces)):
        return take
    return keep_leader(take, solving.give(take, solution))


def already_faces(take: Take, unchanged: Solution, faces: Sequence[Aim]) -> bool:
    with timeline.preserve_frame(characters.scene_of(take.character)):
        faced = solving.facing_in(take, unchanged.trace(), unchanged.plan.source.world, faces)
    return faced.commands == take.trace.commands


def _is_baked(take: Take, section: sections.Section) -> bool:
    """As it is now, and with its targets where they are now."""
    run = arranging.run_with(take)
    if not run or section.facts["revision"] != str(take.revision):
        return False
    part = next(part for part in run.parts if part.take == take)
    return "ranges" not in section.facts or bool(
        section.facts["ranges"] == directions.ranges_of(part, run.rate)
    )
