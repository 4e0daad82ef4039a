"""Bake a take with all that depends on it: the takes that follow it, and looks at its character."""

import bpy

from ...core import checks
from ...core.errors import TraverseError
from ...core.work import Work, finish
from ...directing import following
from ...directing.retiming import retiming_between
from ...formats.takes import Recording
from ...simulation.settings import LONGEST
from ...simulation.trace import Trace
from .. import units
from ..bake import arranging, baking, cameras, replanting, runs, sections
from ..bake.planning import Options
from ..character import characters
from ..character.followers import root_of
from ..frames import timeline
from ..level import loading
from ..level.names import SceneNames
from ..libraries import is_local
from ..takes import store
from ..takes.store import Take
from . import sequence, solving


def bake(
    root: bpy.types.Object,
    take: Take,
    tolerance: float | None = None,
    key_poses: bool | None = None,
) -> baking.Baked:
    scene, before = characters.scene_of(root), sections.in_use(root)
    with timeline.preserve_frame(scene):
        baked = _bake(root, take, Options.of(scene, tolerance, key_poses), True)
        if baked.is_noted:
            baked.said += follow_again(take)
        if [s.facts.get("revision") for s in before] != [
            s.facts.get("revision") for s in sections.in_use(root)
        ]:
            baked.said += _look_again(root)
    # A follower that it looks at has it baked once more.
    baked.action, _ = sections.find(root, take.uid) or (baked.action, None)
    return baked


def _bake(
    root: bpy.types.Object, take: Take, options: Options, moves_cameras: bool
) -> baking.Baked:
    baked = baking.bake(root, take, options, moves_cameras)
    for planted in baked.planted:
        replanting.plant_feet(planted, keeps_edits=True)
    return baked


def _bake_as_before(take: Take, section: sections.Section) -> None:
    scene = characters.scene_of(take.character)
    options = Options(**section.facts.get("options") or vars(Options.of(scene)))
    _bake(take.character, take, options, moves_cameras=False)


def _look_again(target: bpy.types.Object) -> list[str]:
    """The baked takes of other characters that look at one whose motion has changed."""
    said = []
    for root in filter(is_local, characters.characters_in(characters.scene_of(target))):
        for take in store.takes_of(root):
            found = sections.find(root, take.uid)
            is_current = found and found[1].facts["revision"] == str(take.revision)
            looks, faces = (
                any(root_of(row.target) == target for row in rows if row.target)
                for rows in (take.item.looks, take.item.faces)
            )
            if found and is_current and (looks or faces):
                try:
                    new = solving.give(take, solving.unchanged(take)) if faces else take
                    _bake_as_before(new, found[1])
                except TraverseError as error:
                    said.append(f'"{root.name}" still aims at where "{target.name}" was: {error}')
    return said


def move_unbaked(take: Take, before: Trace) -> list[str]:
    """After a note, the newest take that went on from its end goes on from there still."""
    root, said = take.character, list[str]()
    rate = units.frame_rate(characters.scene_of(root))
    for _ in store.takes_of(root):
        later = (each for each in reversed(store.takes_of(root)) if each.origin != take.origin)
        ending = before.frame_of(len(before.commands), rate)
        meeting = (
            each
            for each in later
            if abs(each.start_frame - ending) <= 1 and runs.meeting_tick(before, each.trace, rate)
        )
        if (next_take := next(meeting, None)) is None or sections.find(root, next_take.uid):
            break
        trace, retiming = next_take.trace, retiming_between(before, take.trace, rate)
        seam = sequence.seam_of(before, take.trace, retiming, None, rate)
        take, words = sequence.moved(next_take, seam, runs.is_seamless(before, trace, rate))
        before, said = trace, said + [f"It moved {words}"] * bool(words)
    return said


def bake_cameras_again(root: bpy.types.Object, stamps: dict[Take, str]) -> None:
    """`stamps` are those that its takes had before a note, which may have made copies of some."""
    for take in store.takes_of(root):
        stamp = stamps.get(take) or stamps.get(Take(root, take.item.ghost))
        if stamp and stamp != cameras.stamp_of(take):
            cameras.bake_again(stamp, take)


def follow(root: bpy.types.Object, leader: Take, distance: object) -> Work[Take]:
    """A new take, from where the character is as the leader's take begins."""
    scene, gap = characters.scene_of(root), checks.number(distance, "distance", 0, 10 * LONGEST)
    characters.check_local(root)
    characters.check_in_scene(scene, leader.character)
    if leader.character == root:
        raise TraverseError(f'"{root.name}" cannot follow a take of its own')
    trace = _performance_of(leader)
    start = SceneNames(scene).start_of(root.name, trace.frame)
    world = loading.load_world(scene)
    made = yield from following.follow(world, characters.settings_of(root), start, trace, gap)
    take = store.add_take(
        root, Recording(made), store.free_name(root, f"After {leader.character.name}")
    )
    take.item.leader, take.item.followed, take.item.distance = leader.character, leader.origin, gap
    return take


def _performance_of(take: Take) -> Trace:
    """With the baked takes that it meets."""
    run = arranging.run_with(take)
    return run.trace if run else take.trace


def follow_again(noted: Take, leaders: tuple[bpy.types.Object, ...] = ()) -> list[str]:
    """Each take that follows it is made anew and baked if it was, and so on down the line."""
    run, leaders, said = arranging.run_with(noted), (*leaders, noted.character), []
    origins = {
        noted.origin,
        *(part.take.origin for part in (run.parts if run else ()) if part.take),
    }
    scene = characters.scene_of(noted.character)
    for root in filter(is_local, characters.characters_in(scene)):
        for take in store.takes_of(root) if root not in leaders else ():
            if take.item.leader == noted.character and take.item.followed in origins:
                try:
                    _follow_anew(take, _performance_of(noted))
                    said += [f'"{root.name}" follows it again', *follow_again(take, leaders)]
                except TraverseError as error:
                    said.append(f'"{root.name}" could not follow it again: {error}')
    characters.remember(noted.character)
    return said


def _follow_anew(take: Take, leader: Trace) -> None:
    scene, old = characters.scene_of(take.character), take.trace
    world, found = loading.load_world(scene), sections.find(take.character, take.uid)
    new = finish(following.follow(world, old.settings, old.start, leader, take.item.distance))
    solving.keep_trace(take, new, world, in_place=True)
    if found:
        _bake_as_before(take, found[1])
        _look_again(take.character)
