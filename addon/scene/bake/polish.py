"""After a note, move the user's layers, cameras and cut markers with the beats near them."""

from collections.abc import Iterator
from typing import Any, cast

import bpy
import numpy as np

from ...curves import key_table
from ...curves.key_table import FRAME
from ...directing.retiming import Retiming
from .. import compat
from ..character.characters import scene_of
from ..character.followers import root_of
from ..character.visuals import visual_of
from ..fcurves import players_of
from ..frames import timeline
from ..libraries import is_local
from ..options import scene_options
from ..rigs import binding
from ..takes import store
from . import actions, cameras, strips, tables


def move(root: bpy.types.Object, retiming: Retiming, keys: int, with_cameras: bool) -> list[str]:
    """Gives what has moved, as a sentence. So many `keys` have been moved among the bakes."""
    if not retiming.delays.any():
        return []
    scene, done = scene_of(root), set[Any]()
    own: list[Any] = list({root, binding.rig_of(root), visual_of(root)} - {None})
    counts = [_move_keys(scene, obj, retiming, done) for obj in own]
    said = [_counted(keys + sum(counts), "key", "of yours")]
    options, left = scene_options(scene), []
    leaders = (take.item.leader for take in store.takes_of(root))
    lead = scene.objects.get(options.camera_lead) or next(filter(None, leaders), None)
    # If each character's note moved them, two holds on the same frame would move them twice.
    if with_cameras and lead and lead != root:
        left.append(f'The cameras keep time with "{lead.name}"')
    elif with_cameras and (moved := _move_cameras(scene, retiming, done)):
        said, options.camera_lead = said + moved, root.name
    shared = (obj.animation_data for obj in own if _is_shared(obj.animation_data))
    left += [f'"{each.action.name}" is shared, so its keys stayed' for each in shared]
    said = list(filter(None, said))
    return [f"Moved with the beats: {', '.join(said)}"] * bool(said) + left


def _move_cameras(scene: bpy.types.Scene, retiming: Retiming, done: set[Any]) -> list[str]:
    said = []
    for camera in (obj for obj in scene.objects if obj.type == "CAMERA"):
        blocks = () if cameras.is_untouched(camera) else _rig_of(camera)
        if sum(_move_keys(scene, block, retiming, done) for block in blocks):
            said.append(f'"{camera.name}"')
    return list(filter(None, [*said, _counted(_move_cuts(scene, retiming), "cut marker")]))


def _is_shared(animation: Any) -> bool:
    is_theirs = animation and animation.action and not actions.notes(animation.action)
    return bool(is_theirs and not _is_for_this_alone(animation))


def _counted(count: int, noun: str, after: str = "") -> str:
    return f"{count:,} {noun}{'s' * (count != 1)} {after}".strip() if count else ""


def _rig_of(camera: Any) -> Iterator[Any]:
    """It, its lens, and what it hangs from or aims at, unless that is something in the shot."""
    yield camera.data
    objects = [camera]
    for obj in objects:
        yield obj
        aimed = (getattr(constraint, "target", None) for constraint in obj.constraints)
        focus = obj.data.dof.focus_object if obj.type == "CAMERA" else None
        for other in filter(None, (obj.parent, focus, *aimed)):
            is_seen = any(each.type == "MESH" for each in (other, *other.children_recursive))
            if not (other in objects or is_seen or root_of(other)):
                objects.append(other)


def _move_keys(scene: bpy.types.Scene, block: Any, retiming: Retiming, done: set[Any]) -> int:
    """Those that are not among our bakes. A clip keeps its own timing, so its strip moves whole."""
    animation, count = block.animation_data, 0
    if animation is None or block in done:
        return 0
    done.add(block)
    if _is_for_this_alone(animation) and not actions.notes(animation.action):
        count += _retime(animation, retiming)
    for track in animation.nla_tracks:
        moved = [strip for strip in track.strips if not actions.notes(strip.action)]
        # No strip can pass the next, so each waits for the one that is in its way.
        is_later = retiming.delays[-1] > 0
        for strip in moved[::-1] if is_later else moved:
            if strip.type == "CLIP" and strips.plays_as_keyed(strip) and _is_for_this_alone(strip):
                count += _retime_strip(strip, retiming)
            elif strip.type != "TRANSITION":
                delay = round(float(retiming(strip.frame_start)) - strip.frame_start)
                strip.frame_start_ui += delay
                count += bool(delay)
    if count:
        timeline.show_new_keys(scene, block)
    return count


def _is_for_this_alone(player: Any) -> bool:
    """With slots, an action that several blocks use has other curves for each."""
    action = player.action
    if not (action and is_local(action)) or action.asset_data:
        return False
    slot = getattr(player, "action_slot", None)
    users = (
        len(slot.users()) if slot and len(action.slots) > 1 else action.users - action.use_fake_user
    )
    if users > 1 and not slot:  # Blender 4.3 counts one too many for a duplicated object's action.
        [blocks] = cast(Any, bpy.data).user_map(subset=[action]).values()
        users = len(blocks) - 1 + sum(p.action == action for p in players_of(player.id_data))
    return bool(users <= 1)


def _retime(player: Any, retiming: Retiming) -> int:
    curves = compat.played_fcurves(player)
    old = tables.read_keys(curves)
    new = key_table.retimed(old, retiming, stays_whole=True)
    is_moved = old[:, FRAME] != new[:, FRAME]
    moved = key_table.of_channels(new, new[is_moved, key_table.CHANNEL])
    for number, keys in key_table.by_channel(moved).items():
        tables.write_keys(curves[number], keys)
    return int(np.count_nonzero(is_moved))


def _retime_strip(strip: Any, retiming: Retiming) -> int:
    first, last = retiming([strip.frame_start, strip.frame_end]).round().tolist()
    if count := _retime(strip, retiming):
        strips.set_range(strip, first, last)
    return count


def _move_cuts(scene: bpy.types.Scene, retiming: Retiming) -> int:
    count, stretch = 0, timeline.stretch(scene)
    for marker in (each for each in scene.timeline_markers if each.camera):
        frame = round(float(retiming(marker.frame / stretch)) * stretch)
        count, marker.frame = count + (frame != marker.frame), frame
    return count
