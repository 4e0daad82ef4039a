"""Add a character, or the demo course."""

from typing import TYPE_CHECKING, Any

from bpy.props import BoolProperty

from ..addon.movement import checks
from ..addon.scene import characters, demo_course, units
from ..addon.scene.context import Context
from ..addon.viewport.camera import look_at_character
from .base import TraverseOperator


class TRAVERSE_OT_add_character(TraverseOperator):
    """Add a capsule character at the 3D cursor"""

    bl_idname = "traverse.add_character"
    bl_label = "Add Character"

    if TYPE_CHECKING:
        use_selected: bool
    else:
        use_selected: BoolProperty(
            name="Selected as Visual",
            description="Use the selected object as the character's visual, not a new capsule",
            options={"SKIP_SAVE"},
        )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        if properties.use_selected:
            return "Add a character under the selected object, which becomes its visual"
        return cls.__doc__ or ""

    def run(self, context: Context) -> None:
        scene = context.scene
        if self.use_selected:
            root = characters.add_character_around(scene, characters.selected_visual(context))
        else:
            position = checks.point(
                scene.cursor.location * units.metres_per_unit(scene), "the cursor"
            )
            root = characters.add_character(scene, position, collection=context.collection)
        characters.select(context, root)


class TRAVERSE_OT_add_demo_course(TraverseOperator):
    """Add a course with an obstacle for every move, and a character at its start"""

    bl_idname = "traverse.add_demo_course"
    bl_label = "Add Demo Course"

    def run(self, context: Context) -> None:
        root = demo_course.add_demo_course(context.scene)
        characters.select(context, root)
        if context.area and context.area.type == "VIEW_3D":
            look_at_character(context.scene, context.space_data, root)


CLASSES = (TRAVERSE_OT_add_character, TRAVERSE_OT_add_demo_course)
