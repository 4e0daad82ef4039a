"""Hide a roof, or anything else that is in the way of the eye, and keep it in the level."""

from ..addon.core.errors import TraverseError
from ..addon.scene.context import Context
from ..addon.scene.level import leaving_out, loading, roles
from .base import TraverseOperator


class TRAVERSE_OT_hide_and_collide(TraverseOperator):
    """Hide the selected objects, such as a roof, and have them go on colliding. Alt H shows them"""

    bl_idname = "traverse.hide_and_collide"
    bl_label = "Hide, but Still Collide"

    def run(self, context: Context) -> str:
        # Blender cannot leave the mode of an object that is hidden.
        if not (objects := [obj for obj in roles.selected(context) if obj.mode == "OBJECT"]):
            raise TraverseError("select the objects to hide, in Object Mode. Each needs faces")
        leaving_out.keep_in(context.scene, objects)
        for obj in objects:
            obj.hide_set(True)
        names = f'"{objects[0].name}"' if len(objects) == 1 else f"{len(objects)} objects"
        return f"{names}: hidden, and still part of the level"


class TRAVERSE_OT_collide_hidden(TraverseOperator):
    """Have all that is left out for being hidden collide. It stays hidden"""

    bl_idname = "traverse.collide_hidden"
    bl_label = "Collide While Hidden"

    def run(self, context: Context) -> str:
        if not (objects := loading.hidden_from(context.scene)):
            raise TraverseError("nothing is left out for being hidden")
        leaving_out.keep_in(context.scene, objects)
        names = f'"{objects[0].name}"' if len(objects) == 1 else f"{len(objects)} objects"
        return f"{names}: hidden, and now part of the level"


CLASSES = (TRAVERSE_OT_hide_and_collide, TRAVERSE_OT_collide_hidden)
