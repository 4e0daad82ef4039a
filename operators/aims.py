"""Have the active take look at something or face it, and have a character follow another."""

from typing import TYPE_CHECKING, Any, ClassVar

import bpy
from bpy.props import EnumProperty, FloatProperty, IntProperty

from ..addon.core.errors import TraverseError
from ..addon.core.vectors import Vec3
from ..addon.core.work import Work
from ..addon.scene import units
from ..addon.scene.bake import actions, conforming, sections
from ..addon.scene.character import characters
from ..addon.scene.character.followers import root_of
from ..addon.scene.context import Context, current
from ..addon.scene.directing import range_edits, reactions, shots
from ..addon.scene.directing.range_edits import FACES, LOOKS, Span
from ..addon.scene.takes import aims, ranges, store
from .base import LocalCharacterOperator, Result, TakeOperator, active_take
from .directing import NoteOperator
from .long_work import LongOperator
from .range_drag import RangeOperator
from .rigs import RigOperator

AIM_SECONDS = 2
"""The length of a new range."""
CURSOR = "3D Cursor"


def others_selected(context: Context) -> list[bpy.types.Object]:
    """Those that are no part of the active character. Another character counts once."""
    root, selected = characters.active_character(context), context.view_layer.objects.selected
    return list(dict.fromkeys(aims.whole_of(obj) for obj in selected if root_of(obj) != root))


def _cursor(context: Context) -> Vec3:
    x, y, z = (context.scene.cursor.location * units.metres_per_unit(context.scene))[:]
    return x, y, z


class AimOperator(TakeOperator, LocalCharacterOperator):
    kind: ClassVar[str]

    if TYPE_CHECKING:
        first_frame: int
        last_frame: int
    else:
        first_frame: IntProperty(name="From", options={"SKIP_SAVE"})
        last_frame: IntProperty(name="To", options={"SKIP_SAVE"})

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        if len(others_selected(context)) > 1:
            raise TraverseError("select one target, or none for the 3D cursor")

    def run(self, context: Context) -> str:
        take, is_set = active_take(context), self.properties.is_property_set
        frame, clock = round(conforming.frame_in(take)), ranges.clock_of(take)
        length = round(AIM_SECONDS * units.frame_rate(context.scene))
        if not is_set("first_frame"):
            if not clock.first <= frame <= clock.last:
                raise TraverseError(
                    f'frame {frame} is not within "{take.name}", {clock.first} to {clock.last}'
                )
            self.first_frame = max(
                frame if frame < clock.last else clock.last - length, clock.first
            )
        if not is_set("last_frame"):
            self.last_frame = max(min(self.first_frame + length, clock.last), self.first_frame)
        target = next(iter(others_selected(context)), _cursor(context))
        return range_edits.add_aim(take, self.kind, target, self.first_frame, self.last_frame)


class TRAVERSE_OT_look_at(AimOperator, RigOperator):
    """From this frame, the head looks at the other selected object, or else at the 3D cursor"""

    bl_idname = "traverse.look_at"
    bl_label = "Look At"
    kind = LOOKS


class TRAVERSE_OT_face(AimOperator, NoteOperator):
    """From this frame, the body faces the other selected object, or else the 3D cursor"""

    bl_idname = "traverse.face"
    bl_label = "Face"
    kind = FACES


class AimRowOperator(RangeOperator):
    def span(self, context: Context) -> Span:
        if self.kind not in (LOOKS, FACES):
            raise TraverseError("only a look or a face has a target")
        return super().span(context)


_offered: list[tuple[str, str, str]] = []
"""Blender does not keep the strings of an enum's items alive."""


def _objects(context: Context) -> dict[str, bpy.types.Object]:
    root = characters.active_character(context)
    others = (obj for obj in context.scene.objects if root_of(obj) != root)
    return {f'"{obj.name_full}"': obj for obj in others if aims.whole_of(obj) == obj}


def _targets(_self: Any, context: Any) -> list[tuple[str, str, str]]:
    try:
        objects = _objects(context or current())
    except TraverseError:
        objects = {}
    _offered[:] = [(CURSOR, CURSOR, ""), *((key, objects[key].name, "") for key in sorted(objects))]
    return _offered


class TRAVERSE_OT_set_aim_target(AimRowOperator):
    """Choose another target for these frames"""

    bl_idname = "traverse.set_aim_target"
    bl_label = "Set Target"
    bl_options = {"UNDO"}
    bl_property = "target"

    if TYPE_CHECKING:
        target: str
    else:
        target: EnumProperty(name="Target", items=_targets)

    def invoke(self, context: Any, event: bpy.types.Event) -> Result:
        context.window_manager.invoke_search_popup(self)
        return {"CANCELLED"}

    def run(self, context: Context) -> str:
        target = _objects(context).get(self.target) or _cursor(context)
        return range_edits.set_target(active_take(context), self.span(context), target)


class TRAVERSE_OT_remove_aim(AimRowOperator):
    """Stop looking or facing on these frames"""

    bl_idname = "traverse.remove_aim"
    bl_label = "Remove Range"

    def run(self, context: Context) -> str:
        return range_edits.remove_aim(active_take(context), self.span(context))


def leader_in(context: Context) -> bpy.types.Object:
    """The other selected character, or the only other one that there is."""
    root = characters.active_character(context)
    selected = {found for obj in others_selected(context) if (found := root_of(obj))}
    others = selected or set(characters.characters_in(context.scene)) - {root}
    if not others:
        raise TraverseError("there is no other character to follow")
    if len(others) > 1:
        raise TraverseError("select the leader, and then the follower with Shift")
    return others.pop()


class TRAVERSE_OT_follow(LongOperator, LocalCharacterOperator):
    """Make and bake a take that goes after the other selected character, from where this one is"""

    bl_idname = "traverse.follow"
    bl_label = "Follow"

    if TYPE_CHECKING:
        distance: float
    else:
        distance: FloatProperty(
            name="Distance (m)",
            description="How far behind the leader it keeps",
            default=2,
            min=0,
            max=reactions.FURTHEST,
            step=10,
        )

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        actions.check_assignable(characters.active_character(context))
        if not store.takes_of(leader := leader_in(context)):
            raise TraverseError(f'"{leader.name}" has no take to follow')

    def work(self, context: Context) -> Work[str]:
        root, led = characters.active_character(context), reactions.shown_take(leader_in(context))
        take = yield from reactions.follow(root, led, units.as_typed(self.distance))
        said = [f'Made "{take.name}", of {take.item.seconds:.1f} s']
        try:
            said += shots.bake(root, take).said
        except TraverseError as error:
            said.append(f"It was not baked: {error}")
        if not sections.find(led.character, led.uid):
            said.append(f'Bake "{led.character.name}" to see them together')
        return ". ".join(said)


class TRAVERSE_OT_stop_following(TakeOperator, LocalCharacterOperator):
    """Keep this take as it is, whatever notes its leader is given"""

    bl_idname = "traverse.stop_following"
    bl_label = "Stop Following"

    def run(self, context: Context) -> None:
        item = active_take(context).item
        item.leader, item.followed = None, ""


CLASSES = (
    TRAVERSE_OT_look_at,
    TRAVERSE_OT_face,
    TRAVERSE_OT_set_aim_target,
    TRAVERSE_OT_remove_aim,
    TRAVERSE_OT_follow,
    TRAVERSE_OT_stop_following,
)
