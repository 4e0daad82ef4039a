"""Bake a take with all that depends on it: the takes that follow it, and looks at its character."""

import bpy

from ...directing.retiming import retiming_between
from ...simulation.trace import Trace
from .. import units
from ..bake import baking, cameras, runs, sections
from ..bake.planning import Options
from ..character import characters
from ..frames import timeline
from ..takes import store
from ..takes.store import Take
from . import reactions, rebaking, sequence


def bake(
    root: bpy.types.Object,
    take: Take,
    tolerance: float | None = None,
    key_poses: bool | None = None,
) -> baking.Baked:
    scene, before = characters.scene_of(root), sections.in_use(root)
    with timeline.preserve_frame(scene):
        baked = rebaking.bake(root, take, Options.of(scene, tolerance, key_poses), True)
        if baked.is_noted:
            baked.said += reactions.follow_again(take)
        if [s.facts.get("revision") for s in before] != [
            s.facts.get("revision") for s in sections.in_use(root)
        ]:
            baked.said += reactions.aim_again(root)
    # A follower that it looks at has it baked once more.
    baked.action, _ = sections.find(root, take.uid) or (baked.action, None)
    return baked


def move_unbaked(take: Take, before: Trace) -> list[str]:
    """After a note, the newest take that went on from its end goes on from there still."""
    root, said = take.character, list[str]()
    rate = units.frame_rate(characters.scene_of(root))
    for _ in store.takes_of(root):
        later = (each for each in reversed(store.takes_of(root)) if each.origin != take.origin)
        meeting = (each for each in later if runs.ends_at(before, each, rate))
        baked = {section.facts.get("origin") for section in sections.in_use(root)}
        if (next_take := next(meeting, None)) is None or next_take.origin in baked:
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
