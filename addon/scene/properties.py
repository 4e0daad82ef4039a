"""What a character keeps in a .blend: its settings, its takes and its rig."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ..core.checks import LAST_FRAME
from ..simulation.settings import DECLARATIONS, DEFAULTS, Settings, with_values
from ..simulation.state import CLIPS
from ..simulation.trace import EVENT_TYPES
from .character import capsule_mesh
from .context import Context
from .units import as_typed

FORMAT = 1
"""The version of the properties on a character. Each take's data has a version of its own."""


def announce_change(group: Any, _context: Any) -> None:
    """Live Update listens for changes, and one made by a script is otherwise silent."""
    group.id_data.update_tag(
        refresh={"OBJECT"} if isinstance(group.id_data, bpy.types.Object) else set()
    )


def _resized(group: Any, _context: Context) -> None:
    fitted = min(max(group.crouch_height, 2 * group.radius), group.height)
    if fitted != group.crouch_height:
        group.crouch_height = fitted
    capsule_mesh.fit(group.id_data, group.radius, group.height)


def _overridable(kind: Any, **keywords: Any) -> Any:
    """A property that a library override remembers. None of ours can be keyed.

    Lists take no new items there: Blender mixes those up with the library's when it changes.
    """
    return kind(options=set(), override={"LIBRARY_OVERRIDABLE"}, **keywords)


def _setting_property(name: str) -> Any:
    declared, default = DECLARATIONS[name], getattr(DEFAULTS, name)
    # The unit is in the label. Blender's own units would show metres times the scene's scale.
    common: dict[str, Any] = {
        "name": f"{declared.label} ({declared.unit})" if declared.unit else declared.label,
        "description": declared.description,
        "default": default,
    }
    common["update"] = _resized if name in ("radius", "height") else announce_change
    if declared.choices:
        return _overridable(
            EnumProperty, items=[(c, c.capitalize(), "") for c in declared.choices], **common
        )
    if isinstance(default, bool):
        return _overridable(BoolProperty, **common)
    if isinstance(default, int):
        return _overridable(IntProperty, min=int(declared.low), max=int(declared.high), **common)
    step, soft_max = max(1, round(default)), min(declared.high, max(1.0, 5 * default))
    return _overridable(
        FloatProperty, min=declared.low, max=declared.high, soft_max=soft_max, step=step, **common
    )


class TraverseSettings(bpy.types.PropertyGroup):
    def read(self) -> Settings:
        """The checked settings. Each is the number that was typed, not its float32 neighbour."""
        values = {name: getattr(self, name) for name in DECLARATIONS}
        typed = {n: as_typed(v) for n, v in values.items() if isinstance(v, float)}
        return with_values(DEFAULTS, values | typed)

    def write(self, settings: Settings) -> None:
        # In order of declaration, so the crouch height is set after what would refit it.
        for name, value in dataclasses.asdict(settings).items():
            setattr(self, name, value)


TraverseSettings.__annotations__ = {name: _setting_property(name) for name in DECLARATIONS}


RULES = (
    ("EVER", "Happens", "At least once"),
    ("NEVER", "Never", "Not once"),
    ("EXACTLY", "Exactly", "So many times"),
)


def enum_items(names: Sequence[str]) -> list[tuple[str, str, str]]:
    """Blender stores an item's place in the list, so new names go at the end."""
    return [(name, name.replace("_", " ").capitalize(), "") for name in names]


class TraverseExpectation(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        event: str
        rule: str
        count: int
    else:
        event: _overridable(
            EnumProperty, name="Event", items=enum_items(EVENT_TYPES), default="respawn"
        )
        rule: _overridable(EnumProperty, name="Rule", items=RULES, default="NEVER")
        count: _overridable(IntProperty, name="Times", default=1, min=0)


def _note_goal(take: Any, _context: Any) -> None:
    """Deleting an object in the Outliner empties the field unheard. The name then tells of it."""
    take.goal_name = take.goal.name if take.goal else ""


def _forget_deleted_goal(take: Any, _context: Any) -> None:
    if take.goal is None:
        take.goal_name = ""


class TraverseTake(bpy.types.PropertyGroup):
    """The recording itself is the bytes in `take["data"]`."""

    if TYPE_CHECKING:
        uid: str
        seconds: float
        checksum: str
        start_frame: int
        ghost: str
        note: str
        is_test: bool
        goal: bpy.types.Object | None
        goal_name: str
        within: float
        before: float
        expected: Any
    else:
        uid: _overridable(StringProperty)
        seconds: _overridable(FloatProperty)
        checksum: _overridable(StringProperty)
        start_frame: _overridable(
            IntProperty,
            name="Start Frame",
            description="The frame on which the take begins",
            min=-LAST_FRAME,
            max=LAST_FRAME,
        )
        ghost: _overridable(StringProperty, description="The take that this one was run again from")
        note: _overridable(StringProperty)
        is_test: _overridable(
            BoolProperty,
            name="Use as Test",
            description="Check that this take's inputs still work in the level",
            update=_forget_deleted_goal,
        )
        goal: _overridable(
            PointerProperty,
            type=bpy.types.Object,
            name="Goal",
            description="What it must reach. With none, it must end where the take does",
            update=_note_goal,
        )
        goal_name: _overridable(StringProperty)
        within: _overridable(
            FloatProperty, name="Within (m)", description="How near is enough", default=0.5, min=0
        )
        before: _overridable(
            FloatProperty, name="Before (s)", description="Zero is no time limit", min=0
        )
        expected: _overridable(CollectionProperty, type=TraverseExpectation)


CLIP_ITEMS = enum_items(CLIPS)


class TraverseClip(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        clip: str
        action: bpy.types.Action | None
        measured: str
        speed: float
        contact: float
    else:
        clip: _overridable(EnumProperty, items=CLIP_ITEMS)
        action: _overridable(PointerProperty, type=bpy.types.Action, name="Action")
        measured: _overridable(
            StringProperty, description="The action that the speed and the contact are of"
        )
        speed: _overridable(FloatProperty)
        contact: _overridable(FloatProperty)


class TraverseRig(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        armature: bpy.types.Object | None
        clips: Any
        active_clip: int
        height: float
        facing: float
        is_humanoid: bool
        flatten: bool
        root_bone: str
        tracks: str
        earlier: str
        earlier_action: bpy.types.Action | None
        earlier_parent: bpy.types.Object | None
        replaced: bpy.types.Object | None
    else:
        armature: _overridable(PointerProperty, type=bpy.types.Object)
        clips: _overridable(CollectionProperty, type=TraverseClip)
        active_clip: _overridable(IntProperty, name="Clip")
        height: _overridable(FloatProperty)
        facing: _overridable(FloatProperty)
        is_humanoid: _overridable(BoolProperty)
        flatten: _overridable(
            BoolProperty,
            name="Flatten to One Action",
            description="Bake one action with a key on every frame, not NLA strips of the clips",
        )
        root_bone: _overridable(
            StringProperty,
            name="Root Motion",
            description="The bone that carries the travel. With none, the character's root does",
        )
        tracks: _overridable(
            StringProperty, description="The tracks of each bake, and what they held"
        )
        # How to put things back.
        earlier: _overridable(StringProperty)
        earlier_action: _overridable(PointerProperty, type=bpy.types.Action)
        earlier_parent: _overridable(PointerProperty, type=bpy.types.Object)
        replaced: _overridable(PointerProperty, type=bpy.types.Object)


class TraverseCharacter(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        format: int
        settings: TraverseSettings
        rig: TraverseRig
        takes: Any
        active_take: int
        takes_made: int
        markers: str
        guide: bpy.types.Object | None
        visual: bpy.types.Object | None
        use_visual_offset: bool
        visual_offset: float
    else:
        format: _overridable(IntProperty, description="Zero on an object that is not a character")
        settings: _overridable(PointerProperty, type=TraverseSettings)
        rig: _overridable(PointerProperty, type=TraverseRig)
        takes: _overridable(CollectionProperty, type=TraverseTake)
        active_take: _overridable(
            IntProperty,
            name="Active Take",
            update=announce_change,
        )
        takes_made: _overridable(IntProperty)
        markers: _overridable(
            StringProperty, description="The timeline markers that the last bake added"
        )
        guide: _overridable(
            PointerProperty,
            type=bpy.types.Object,
            name="Curve",
            description="A curve for the character to follow",
            poll=lambda self, obj: obj.type == "CURVE",
        )
        visual: _overridable(
            PointerProperty,
            type=bpy.types.Object,
            name="Visual",
            description="The child that a crouch scales. By default, the first one with geometry",
            poll=lambda self, obj: obj.parent == self.id_data,
        )
        use_visual_offset: _overridable(
            BoolProperty,
            name="Set Visual Offset",
            description="Give the height of the visual's origin over its bottom, not measure it",
        )
        visual_offset: _overridable(
            FloatProperty,
            name="Visual Offset (m)",
            description="The height of the visual's origin over its bottom",
        )


CLASSES = (
    TraverseSettings,
    TraverseExpectation,
    TraverseTake,
    TraverseClip,
    TraverseRig,
    TraverseCharacter,
)


def character_data(root: bpy.types.Object) -> TraverseCharacter:
    return cast(TraverseCharacter, cast(Any, root).traverse)


def is_character(obj: bpy.types.Object) -> bool:
    # Reading a group makes it, which would leave our mark on every object in the file.
    return obj.is_property_set("traverse") and character_data(obj).format > 0


def attach() -> None:
    cast(Any, bpy.types.Object).traverse = _overridable(PointerProperty, type=TraverseCharacter)


def detach() -> None:
    del cast(Any, bpy.types.Object).traverse
