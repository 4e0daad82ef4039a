"""Read what is keyed just before a bake's frames and just after them, without the user's layers."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np

from ...animation.blending import END, START
from ...core.vectors import Floats, Integers
from ...curves import key_table
from ...curves.hand_edits import Edit
from ...curves.key_table import CHANNEL, FRAME, Table
from ...curves.keys import Interpolation, Keys
from .. import compat
from ..character.characters import position_and_heading
from ..frames.evaluation import scratch_scene, set_scratch_frame
from ..rigs.performer import Performer
from ..rigs.scratch_scene import scratch
from ..rigs.shown_poses import shown_pose
from . import strips
from .splicing import Lifted, Splicer
from .transforms import rotation_path


class Side:
    """Of one object, at one end of a run of takes that has been lifted out of its splicer."""

    def __init__(
        self, splicer: Splicer, lifted: Lifted, end: int, frame: int, later: list[int]
    ) -> None:
        """Bakes that are lifted too will start on the `later` frames."""
        self._splicer, self._lifted, self._end, self._frame = splicer, lifted, end, frame
        self._sign = sign = -1 if end == START else 1
        self.frames = np.array([frame + sign, frame], float)
        ends = [(each.last, each.first)[end] for each in splicer.sections] + later
        self._next = min(
            (f for f in ends if sign * (f - frame) >= 0),
            key=lambda f: sign * f,
            default=sign * math.inf,
        )
        """Where the nearest other bake on that side is."""

    def keyed(self, channels: Integers) -> tuple[Integers, bool]:
        """Which of these have keys to join, and whether strips beneath have."""
        spans, found = self._splicer.spans_beneath(channels), []
        # Strips that go on after a bake stop it from holding its first pose too.
        is_beneath = bool((spans[:, 1] > self._frame + 0.5).any() and self._end == END)
        if self._end == START and len(spans):
            is_beneath = spans.min() < self._frame - 0.5 and spans.max() > self._next + 0.5
        for reel in self._splicer.reels:
            beyond = self._sign * (reel.keys[:, FRAME] - self._frame)
            is_next = (beyond > 0.5) & (beyond < self._sign * (self._next - self._frame))
            found.append(reel.keys[reel.are_hand_keys() & is_next, CHANNEL])
            # A bake holds its last pose, and the next one goes on from that.
            is_last = self._end == START and any(each.last == self._next for each in reel.sections)
            found += [reel.baked[:, CHANNEL]] * (is_last and not is_beneath)
        return np.intersect1d(np.concatenate([[], *found]), channels).astype(int), is_beneath

    @contextmanager
    def playing_on(self, double: Any, channels: Integers) -> Iterator[None]:
        """Have a copy of the object play what is there, on this side's two frames."""
        keyed, is_beneath = self.keyed(channels)
        splicer, animation = self._splicer, double.animation_data_create()
        tracks = [
            strips.track_of(splicer.object, s) for s in splicer.beneath if hasattr(s, "repeat")
        ]
        for track, original in zip(animation.nla_tracks, _tracks_of(splicer.object), strict=True):
            track.mute = not (is_beneath and original in tracks)
        if is_beneath and splicer.object.animation_data in splicer.beneath:
            strips.push_down(double, None)
        values = {} if is_beneath else self._values(self._lifted.baked, self.frames[[1, 1]])
        for reel in splicer.reels:
            values |= self._beside(key_table.of_channels(reel.keys, keyed))
        for edit in self._lifted.edits if self._end == END else ():  # They are added afterwards.
            values |= self._without(edit, values)
        order, kinds = np.argsort(self.frames), np.full(2, Interpolation.LINEAR)
        table = key_table.table_of(
            {n: Keys(self.frames[order], pair[order], kinds) for n, pair in values.items()}
        )
        action = bpy.data.actions.new("Beside")
        try:
            splicer.channels.write(compat.fcurves_of(action), table)
            compat.assign_action(double, action)
            animation.action_blend_type, animation.action_influence = "REPLACE", 1.0
            yield
        finally:
            bpy.data.actions.remove(action)

    def _values(self, table: Table, frames: Floats) -> dict[int, Floats]:
        channels = key_table.channels_in(table)
        return dict(
            zip(channels.tolist(), key_table.values_at(table, channels, frames).T, strict=True)
        )

    def _beside(self, table: Table) -> dict[int, Floats]:
        if self._end == END:  # Its keys on the frame itself may have gone with an earlier bake.
            after = self._values(table, self._frame + np.array([1.0, 2]))
            return {n: np.array([one, 2 * one - two]) for n, (one, two) in after.items()}
        is_theirs = key_table.within(table, self._next + 1, self._frame - 1)
        held = key_table.of_channels(table, table[is_theirs, CHANNEL], invert=True)
        return self._values(table, self.frames) | self._values(
            held, self.frames.clip(max=self._next)
        )

    def _without(self, edit: Edit, values: dict[int, Floats]) -> dict[int, Floats]:
        channel = int(edit.edited[0, CHANNEL])
        if channel in values and key_table.within(edit.edited, self._frame, self._frame).any():
            return {channel: values[channel] - edit.offsets(self.frames[1:])}
        return {}


def root_beside(scene: bpy.types.Scene, splicer: Splicer, side: Side) -> Floats:
    """[2, 4]: its position in metres and its heading in degrees, or NaN for what is not keyed."""
    root, rows = splicer.object, np.full((2, 4), np.nan)
    paths = ("location", rotation_path(root))
    groups = [
        splicer.channels.numbers((path, n) for n in range(len(getattr(root, path))))
        for path in paths
    ]
    is_keyed = [bool(len(keyed) or beneath) for keyed, beneath in map(side.keyed, groups)]
    if not any(is_keyed):
        return rows
    with ExitStack() as undo:
        room, double = scratch_scene(scene), root.copy()
        undo.callback(bpy.data.batch_remove, [room, double])
        room.collection.objects.link(double)
        double.constraints.clear()  # They act on top of the bake too.
        double.hide_viewport = False
        with side.playing_on(double, np.concatenate(groups)):
            for row, frame in zip(rows, side.frames.tolist(), strict=True):
                shown = double.evaluated_get(set_scratch_frame(room, frame))
                row[:] = position_and_heading(scene, shown)
    rows[:, 3] = np.unwrap(rows[:, 3], period=360)
    return np.where(np.repeat(is_keyed, (3, 1)), rows, np.nan)


def poses_beside(
    splicer: Splicer, side: Side, performer: Performer, channels: Integers
) -> Floats | None:
    """[2, bones, 10] of a rig, if any of these channels is keyed there."""
    keyed, is_beneath = side.keyed(channels)
    if not (len(keyed) or is_beneath):
        return None
    with scratch(splicer.object) as room, side.playing_on(room.double, channels):
        return np.array([shown_pose(performer, room.bones_on(f)) for f in side.frames.tolist()])


def _tracks_of(obj: bpy.types.Object) -> list[Any]:
    return list(obj.animation_data.nla_tracks) if obj.animation_data else []
