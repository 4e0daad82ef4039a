"""What a character keeps in a .blend: its settings, its takes and its rig."""

from typing import TYPE_CHECKING, Any, cast

import bpy
from bpy.app.handlers import persistent
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ..animation.sources.clip_types import clip_types
from ..camera.follow import Framing, usual_distance
from ..camera.views import Mode, Mount
from ..core.checks import LAST_FRAME
from ..formats import blend
from ..simulation import registry
from ..simulation.ability import EventType
from .direction_properties import TraverseAim, TraversePlacedClip, TraverseStyle
from .enums import live_items
from .property_kinds import announce_change, overridable
from .question_properties import TraverseQuestion
from .setting_properties import TraverseSettings

RULES = (
    ("EVER", "Happens", "At least once", 0),
    ("NEVER", "Never", "Not once", 1),
    ("EXACTLY", "Exactly", "So many times", 2),
)


class TraverseExpectation(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        event: str
        event_name: str
        rule: str
        count: int
    else:
        event: overridable(
            EnumProperty,
            name="Event",
            items=live_items(lambda: registry.declared(EventType), blend.EVENTS),
            default=blend.number_of("respawn", blend.EVENTS),
            update=lambda row, _context: setattr(row, "event_name", row.event),
        )
        event_name: overridable(StringProperty, description="For when its ability is not there")
        rule: overridable(EnumProperty, name="Rule", items=RULES, default="NEVER")
        count: overridable(IntProperty, name="Times", default=1, min=0)


def _note_goal(take: Any, _context: Any) -> None:
    """The Outliner's Delete empties the field without calling `update`. The name tells of it."""
    take.goal_name = take.goal.name if take.goal else ""


def _forget_deleted_goal(take: Any, _context: Any) -> None:
    if take.goal is None:
        take.goal_name = ""


class TraverseTake(bpy.types.PropertyGroup):
    """The recording itself is the bytes in `take["data"]`, and its choices of capture are
    those in `take["choices"]`."""

    if TYPE_CHECKING:
        uid: str
        seconds: float
        checksum: str
        start_frame: int
        ghost: str
        note: str
        is_directed: bool
        pins: str
        is_test: bool
        is_exact: bool
        window: float

        has_goal_point: bool
        goal_point: Any
        goal: bpy.types.Object | None
        goal_name: str
        within: float
        before: float
        expected: Any
        placed: Any
        styles: Any
        looks: Any
        faces: Any
        origin: str
        leader: bpy.types.Object | None
        followed: str
        distance: float
        performance: int
    else:
        uid: overridable(StringProperty)
        seconds: overridable(FloatProperty)
        checksum: overridable(StringProperty)
        start_frame: overridable(
            IntProperty,
            name="Start Frame",
            description="The frame on which the take begins",
            min=-LAST_FRAME,
            max=LAST_FRAME,
        )
        ghost: overridable(StringProperty, description="The take that this one was run again from")
        note: overridable(StringProperty)
        is_directed: overridable(BoolProperty, description="It is not one that was played")
        pins: overridable(
            StringProperty, description="The ticks of the beats that keep their frames"
        )
        is_test: overridable(
            BoolProperty,
            name="Use as Test",
            description="Check that the level still allows what this take does",
            update=_forget_deleted_goal,
        )
        goal: overridable(
            PointerProperty,
            type=bpy.types.Object,
            name="Goal",
            description="What it must reach. With none, it must end where the take does",
            update=_note_goal,
        )
        goal_name: overridable(StringProperty)
        # True by default, since that is what a test with nothing stored has always been.
        window: overridable(
            FloatProperty,
            description="The time that its tightest press had when it was made a test, up to 0.1 s",
            min=0,
        )
        is_exact: overridable(
            BoolProperty,
            name="Exact",
            description="The same inputs must work. Otherwise any way to the goal will do",
            default=True,
        )
        has_goal_point: overridable(BoolProperty, name="Goal Is a Point")
        goal_point: overridable(FloatVectorProperty, name="Point (m)", subtype="XYZ")
        within: overridable(
            FloatProperty, name="Within (m)", description="How near is enough", default=0.5, min=0
        )
        before: overridable(
            FloatProperty, name="Before (s)", description="Zero is no time limit", min=0
        )
        expected: overridable(CollectionProperty, type=TraverseExpectation)
        placed: overridable(CollectionProperty, type=TraversePlacedClip)
        styles: overridable(CollectionProperty, type=TraverseStyle)
        looks: overridable(CollectionProperty, type=TraverseAim)
        faces: overridable(CollectionProperty, type=TraverseAim)
        origin: overridable(
            StringProperty, description="The take that notes made it from, and what they made"
        )
        leader: overridable(PointerProperty, type=bpy.types.Object, description="Whom it follows")
        followed: overridable(
            StringProperty, description="The take that it follows, and its own inputs then"
        )
        distance: overridable(FloatProperty, description="How far behind, in metres")
        performance: overridable(
            IntProperty,
            name="Performance",
            description="The first is the best match of the capture, and each other is a new one",
            default=1,
            min=1,
            max=9999,
        )


CLIP_ITEMS = live_items(clip_types, blend.CLIPS)


class TraverseClip(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        clip: str
        action: bpy.types.Action | None
        measured: str
        speed: float
        contact: float
    else:
        clip: overridable(
            EnumProperty, items=CLIP_ITEMS, default=blend.number_of("stand", blend.CLIPS)
        )
        action: overridable(PointerProperty, type=bpy.types.Action, name="Action")
        measured: overridable(
            StringProperty, description="The action that the speed and the contact are of"
        )
        speed: overridable(FloatProperty)
        contact: overridable(FloatProperty)


class TraverseRig(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        armature: bpy.types.Object | None
        clips: Any
        active_clip: int
        height: float
        leg: float
        is_humanoid: bool
        corrections: str
        found: str
        flatten: bool
        root_bone: str
        tracks: str
        earlier: str
        earlier_action: bpy.types.Action | None
        earlier_parent: bpy.types.Object | None
        replaced: bpy.types.Object | None
    else:
        armature: overridable(PointerProperty, type=bpy.types.Object)
        clips: overridable(CollectionProperty, type=TraverseClip)
        active_clip: overridable(IntProperty, name="Clip")
        height: overridable(FloatProperty)
        leg: overridable(FloatProperty)
        is_humanoid: overridable(BoolProperty)
        corrections: overridable(
            StringProperty, description="The bones and controls that the user chose for joints"
        )
        found: overridable(
            StringProperty, description="The bone map as last measured, and what is wrong with it"
        )
        flatten: overridable(
            BoolProperty, description="Has no effect. It is kept for older files and scripts"
        )
        root_bone: overridable(
            StringProperty,
            name="Root Motion",
            description="The bone that carries the travel. With none, the character's root does",
        )
        tracks: overridable(
            StringProperty, description="The tracks of each bake from before 0.3.0, as it left them"
        )
        # How to put things back.
        earlier: overridable(StringProperty)
        earlier_action: overridable(PointerProperty, type=bpy.types.Action)
        earlier_parent: overridable(PointerProperty, type=bpy.types.Object)
        replaced: overridable(PointerProperty, type=bpy.types.Object)


def _get_distance(camera: Any) -> float:
    settings = character_data(camera.id_data).settings
    height, is_side_on = cast(Any, settings).height, cast(Any, settings).lock_axis != "none"
    return float(camera.set_distance or usual_distance(height, is_side_on, camera.lens))


class TraverseCamera(bpy.types.PropertyGroup):
    """The fields of a `Framing`."""

    if TYPE_CHECKING:
        lens: float
        distance: float
        side: float
        damping: float
    else:
        lens: overridable(
            FloatProperty, name="Lens (mm)", default=Framing().lens, min=1, max=5000, step=100
        )
        set_distance: overridable(FloatProperty)
        distance: FloatProperty(
            name="Distance (m)",
            description="How far it keeps from the body, where there is room. Set it to 0 to have "
            "it follow the lens and the character's height",
            min=0,
            max=1000,
            step=10,
            options=set(),
            get=_get_distance,
            set=lambda camera, distance: setattr(camera, "set_distance", distance),
        )
        side: overridable(
            FloatProperty,
            name="Side (°)",
            description="0 is behind the character, 90 on its right, and 180 in front",
            min=-360,
            max=360,
            step=500,
            precision=0,
        )
        damping: overridable(
            FloatProperty,
            name="Damping (s)",
            description="The time over which it smooths the character's motion",
            default=Framing().damping,
            min=0,
            max=10,
        )


def _mount_field(name: str, label: str, description: str) -> Any:
    """It shows the usual value until one is typed."""

    def get(view: Any) -> float:
        settings: Any = character_data(view.id_data).settings
        mode = Mode.FOLLOW if settings.lock_axis == "none" else Mode.SIDE
        return float(getattr(view.mount.filled_in(mode, settings.height, settings.radius), name))

    return cast(Any, FloatProperty)(
        name=label,
        description=f"{description}. Set it to 0 to have it suit the character",
        min=0,
        max=1000,
        step=10,
        options=set(),
        get=get,
        set=lambda view, value: setattr(view, f"set_{name}", value),
    )


class TraversePlayCamera(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        set_distance: float
        set_height: float
        lens: float
    else:
        set_distance: overridable(FloatProperty)
        set_height: overridable(FloatProperty)
        distance: _mount_field(
            "distance", "Distance (m)", "How far it is from the head, where there is room"
        )
        height: _mount_field("height", "Height (m)", "How far over the feet it starts")
        # The limits are those of the viewport's own lens.
        lens: overridable(
            FloatProperty,
            name="Lens (mm)",
            description="The focal length, on a 36 mm sensor",
            default=Framing().lens,
            min=1,
            max=125,
            step=100,
        )

    @property
    def mount(self) -> Mount:
        return Mount(self.set_distance, self.set_height)


class TraverseMark(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        position: Any
        has_frame: bool
        frame: int
    else:
        position: overridable(FloatVectorProperty, name="Position (m)", subtype="XYZ")
        has_frame: overridable(BoolProperty, name="On a Frame", description="Be there on a frame")
        frame: overridable(IntProperty, name="Frame", min=-LAST_FRAME, max=LAST_FRAME)


class TraverseCharacter(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        format: int
        settings: TraverseSettings
        rig: TraverseRig
        motion: bpy.types.Text | None
        camera: TraverseCamera
        play_camera: TraversePlayCamera
        marks: Any
        questions: Any
        takes: Any
        active_take: int
        takes_made: int
        markers: str
        guide: bpy.types.Object | None
        visual: bpy.types.Object | None
        use_visual_offset: bool
        visual_offset: float
    else:
        format: overridable(IntProperty, description="Zero on an object that is not a character")
        settings: overridable(PointerProperty, type=TraverseSettings)
        rig: overridable(PointerProperty, type=TraverseRig)
        motion: overridable(
            PointerProperty, type=bpy.types.Text, description="Its library of motion capture"
        )
        camera: overridable(PointerProperty, type=TraverseCamera)
        play_camera: overridable(PointerProperty, type=TraversePlayCamera)
        marks: overridable(CollectionProperty, type=TraverseMark)
        questions: overridable(CollectionProperty, type=TraverseQuestion)
        takes: overridable(CollectionProperty, type=TraverseTake)
        active_take: overridable(
            IntProperty,
            name="Active Take",
            update=announce_change,
        )
        takes_made: overridable(IntProperty)
        markers: overridable(
            StringProperty, description="The timeline markers that the last bake added"
        )
        guide: overridable(
            PointerProperty,
            type=bpy.types.Object,
            name="Curve",
            description="A curve for the character to follow",
            poll=lambda self, obj: obj.type == "CURVE",
        )
        visual: overridable(
            PointerProperty,
            type=bpy.types.Object,
            name="Visual",
            description="The child that a crouch scales. By default, the first one with geometry",
            poll=lambda self, obj: obj.parent == self.id_data,
        )
        use_visual_offset: overridable(
            BoolProperty,
            name="Set Visual Offset",
            description="Give the height of the visual's origin over its bottom, not measure it",
        )
        visual_offset: overridable(
            FloatProperty,
            name="Visual Offset (m)",
            description="The height of the visual's origin over its bottom",
        )


CLASSES = (
    TraverseSettings,
    TraverseExpectation,
    TraversePlacedClip,
    TraverseStyle,
    TraverseAim,
    TraverseTake,
    TraverseClip,
    TraverseRig,
    TraverseCamera,
    TraversePlayCamera,
    TraverseMark,
    TraverseQuestion,
    TraverseCharacter,
)


def character_data(root: bpy.types.Object) -> TraverseCharacter:
    return cast(TraverseCharacter, cast(Any, root).traverse)


def is_character(obj: bpy.types.Object) -> bool:
    # Reading a group makes it, which would leave our mark on every object in the file.
    return obj.is_property_set("traverse") and character_data(obj).format > 0


@persistent  # type: ignore[untyped-decorator]
def _upgrade(*_: object) -> None:
    for root in filter(is_character, bpy.data.objects):
        for question in character_data(root).questions:
            question.upgrade()


def _loads() -> list[Any]:
    """The handlers of opening a file, and from Blender 4.3 on, of linking or appending."""
    names = "load_post", "blend_import_post"
    return [getattr(bpy.app.handlers, name) for name in names if hasattr(bpy.app.handlers, name)]


def attach() -> None:
    cast(Any, bpy.types.Object).traverse = overridable(PointerProperty, type=TraverseCharacter)
    for handlers in _loads():
        handlers.append(_upgrade)
    # A file may be open already, and it cannot be read while an extension is being enabled.
    bpy.app.timers.register(_upgrade)


def detach() -> None:
    if bpy.app.timers.is_registered(_upgrade):
        bpy.app.timers.unregister(_upgrade)
    for handlers in _loads():
        if _upgrade in handlers:  # Scripts often clear these lists.
            handlers.remove(_upgrade)
    del cast(Any, bpy.types.Object).traverse
