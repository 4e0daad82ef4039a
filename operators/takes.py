"""Work on the active take."""

from ..addon.scene import actions, bake, characters, takes
from ..addon.scene.context import Context
from ..addon.scene.takes import Take
from .base import TraverseOperator


def active_take(context: Context) -> Take:
    return takes.required_take(characters.active_character(context))


def bake_and_describe(take: Take) -> str:
    action = bake.bake(take.character, take)
    first, last = bake.frame_span(characters.scene_of(take.character), take.trace)
    return f'Baked "{action.name}" on frames {first} to {last}'


class TRAVERSE_OT_bake(TraverseOperator):
    """Key the active take's motion on the character, as a new action"""

    bl_idname = "traverse.bake"
    bl_label = "Bake"

    @classmethod
    def require(cls, context: Context) -> None:
        root = active_take(context).character
        characters.check_editable(root)
        actions.check_assignable(root)

    def run(self, context: Context) -> str:
        return bake_and_describe(active_take(context))


class TRAVERSE_OT_fit_frame_range(TraverseOperator):
    """Extend the scene's frame range to hold the whole of the active take"""

    bl_idname = "traverse.fit_frame_range"
    bl_label = "Extend Frame Range"

    @classmethod
    def require(cls, context: Context) -> None:
        active_take(context)

    def run(self, context: Context) -> None:
        bake.extend_frame_range(context.scene, active_take(context).trace)


CLASSES = (TRAVERSE_OT_bake, TRAVERSE_OT_fit_frame_range)
