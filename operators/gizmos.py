"""The handles as a gizmo. One serves them all, so a long take costs no more than a short one."""

from typing import Any

import bpy
from mathutils import Matrix

from ..addon.overlay import handles
from ..addon.overlay.handles import Pointer
from ..addon.overlay.paint import gpu
from .directing import TRAVERSE_OT_direct_beat


class TRAVERSE_GT_handles(bpy.types.Gizmo):
    bl_idname = "TRAVERSE_GT_handles"

    def draw(self, context: Any) -> None:
        if not (take := handles.take_with_handles(context)):
            return
        region = context.region
        in_pixels = Matrix.Translation((-1, -1, 0)) @ Matrix.Diagonal(
            (2 / region.width, 2 / region.height, 1, 1)
        )
        with gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
            gpu.matrix.load_identity()
            gpu.matrix.load_projection_matrix(in_pixels)
            gpu.state.depth_test_set("NONE")
            handles.draw(context, take, self.is_highlight)

    def test_select(self, context: Any, location: Any) -> int:
        take = handles.take_with_handles(context)
        before = Pointer.over
        Pointer.over = handles.grip_at(context, take, *location) if take else None
        if Pointer.over != before:
            context.region.tag_redraw()
        return 0 if Pointer.over else -1


class TRAVERSE_GGT_handles(bpy.types.GizmoGroup):
    bl_idname = "TRAVERSE_GGT_handles"
    bl_label = "Beat Handles"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT", "SHOW_MODAL_ALL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return handles.take_with_handles(context) is not None

    def setup(self, context: Any) -> None:
        gizmo: Any = self.gizmos.new(TRAVERSE_GT_handles.bl_idname)
        gizmo.target_set_operator(TRAVERSE_OT_direct_beat.bl_idname)
        gizmo.use_draw_modal, gizmo.use_tooltip = True, False


CLASSES = (TRAVERSE_GT_handles, TRAVERSE_GGT_handles)
