"""Show a run on a character as it happens, and put the scene back afterwards."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, cast

import bpy
from mathutils import Matrix, Quaternion, Vector

from ...animation.control_rigs import Switch
from ...animation.live import LiveBody, Opening
from ...animation.sources.library import Library
from ...collision.world import World
from ...replay.capsule_poses import pose_at
from ...simulation.trace import Trace
from .. import units
from ..context import custom
from ..frames import timeline
from ..motion import libraries
from ..properties import character_data
from ..rigs import binding, pose_rows
from .characters import CHANNEL_DESCRIPTIONS
from .visuals import squash_of


class PlayPreview:
    """The root's own animation is overridden after each change of frame, not unassigned.

    So there is nothing to lose if Blender stops in the middle of play.
    """

    def __init__(
        self,
        guard: timeline.FrameGuard,
        root: bpy.types.Object,
        world: World,
        opening: Opening | None = None,
    ) -> None:
        self._guard, self._scene, self._root = guard, guard.scene, root
        self.world = world
        self._rig, self._body = binding.rig_of(root), None
        self._squash = None if self._rig else squash_of(guard.scene, root)
        self._height = cast(Any, character_data(root).settings).height
        for obj in filter(None, (root, self._rig, self._squash.visual if self._squash else None)):
            guard.keep_pose(obj)
        self._switches: Mapping[Switch, float] = {}
        if rig := self._rig:
            performer = binding.performer_of(root)
            self._switches = performer.bone_map.switches
            before = pose_rows.switches_of(rig, self._switches)
            guard.on_end(lambda: _put_back(rig, before))
            database = libraries.database_of(root)
            library = Library(performer.skeleton, performer.clips, (), database)
            self._body = LiveBody(library, opening or Opening())
        self._channels = {name: root[name] for name in CHANNEL_DESCRIPTIONS if name in custom(root)}
        self._world_scale = root.matrix_world.to_scale()
        self._hidden: dict[bpy.types.Object, bool] = {}

    def show(self, trace: Trace, tick: float) -> None:
        scene, root = self._scene, self._root
        self._guard.go_to(trace.frame_of(max(tick, 0), units.frame_rate(scene)))
        position, heading, height = pose_at(trace, tick)
        location = Vector(position) / units.metres_per_unit(scene)
        rotation = Quaternion((0, 0, 1), math.radians(heading % 360))
        root.matrix_world = Matrix.LocRotScale(location, rotation, self._world_scale)
        if self._squash:
            self._squash.apply(height / self._height)
        state = trace.states[max(int(tick), 0)]
        if self._rig and self._body:
            pose_rows.show(self._rig, self._body.pose(self.world, trace, tick), self._switches)
        speed = math.hypot(*state.velocity[:2])
        values = (state.flag_bits, trace.legend.state_numbers[state.activity], speed, height)
        for name, value in zip(CHANNEL_DESCRIPTIONS, values, strict=True):
            if name in self._channels:
                root[name] = value

    def set_hidden(self, hidden: bool) -> None:
        """Hide the character's children, for a view from inside it."""
        if hidden and not self._hidden:
            for child in self._root.children_recursive:
                if child.visible_get():
                    self._hidden[child] = child.select_get()
                    child.hide_set(True)
        elif not hidden:
            while self._hidden:
                child, was_selected = self._hidden.popitem()
                with suppress(ReferenceError):
                    child.hide_set(False)
                    child.select_set(was_selected)

    def restore(self) -> None:
        self.set_hidden(False)
        with suppress(ReferenceError):
            for name, value in self._channels.items():
                self._root[name] = value


def _put_back(rig: bpy.types.Object, switches: Mapping[Switch, float]) -> None:
    with suppress(ReferenceError):
        pose_rows.set_switches(rig, switches)
