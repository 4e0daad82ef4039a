"""What a scene keeps in a .blend: what collides, how takes are baked, and what is drawn."""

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

from .move_properties import moves_property
from .property_kinds import announce_change
from .role_properties import TraverseLinkedRole

COLLISION_MODES = (
    (
        "VISIBLE",
        "When Visible",
        "Collide when it is shown, and not as wire; or if named as a proxy",
        0,
    ),
    ("NEVER", "Never", "Let characters pass through", 1),
    ("ALWAYS", "Always", "Collide even when hidden or drawn as wire", 2),
)


def _switch(name: str, description: str, default: bool = True) -> Any:
    return BoolProperty(
        name=name, description=description, default=default, options=set(), update=announce_change
    )


def _collection(name: str, description: str) -> Any:
    return PointerProperty(
        type=bpy.types.Collection, name=name, description=description, update=announce_change
    )


def _tolerance(name: str, description: str, default: float, most: float) -> Any:
    limits = {"min": default / 500, "max": most, "soft_max": 10 * default, "step": 10}
    return cast(Any, FloatProperty)(
        name=name, description=description, default=default, options=set(), **limits
    )


KEY_SPACINGS = (
    ("SPARSE", "Few Keys", "Keys at the true times of events, and as few between as will do", 0),
    ("WHOLE", "Few Keys, on Whole Frames", "The same, but never between two frames", 1),
    ("EVERY", "Every Frame", "A key on every frame", 2),
    ("POSES", "Key Poses", "Every control that moves, on the same frames: about four to a step", 3),
)
LIVE_MODES = (
    ("BEATS", "Same Beats", "What Refit would give. If that fails, what Run Again would", 0),
    ("INPUTS", "Same Inputs", "What Run Again would give", 1),
)


class TraverseScene(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        collide_only: bpy.types.Collection | None
        leave_out: bpy.types.Collection | None
        proxies: bpy.types.Collection | None
        linked_roles: Any
        last_character: str
        key_spacing: str
        tolerance: float
        angle_tolerance: float
        ease_visual: bool
        ease_turns: bool
        blend: int
        polish_follows: bool
        camera_lead: str
        in_place: bool
        as_strip: bool
        timeline_markers: bool
        live_update: bool
        live_mode: str
        show_handles: bool
        show_overlays: bool
        show_capsule: bool
        show_flags: bool
        show_bits: bool
        show_state: bool
        show_contacts: bool
        show_ledges: bool
        show_path: bool
        show_roles: bool
        show_arcs: bool
        show_refused: bool
        show_colliders: bool
        moves: set[str]
        goal: bpy.types.Object | None
    else:
        collide_only: _collection("Only", "Collide with this collection and nothing else")
        leave_out: _collection("Leave Out", "Never collide with this collection")
        proxies: _collection("Proxies", "Collide with this collection even where it is hidden")
        linked_roles: CollectionProperty(type=TraverseLinkedRole)
        last_character: StringProperty()
        key_spacing: EnumProperty(name="Keys", items=KEY_SPACINGS, options=set())
        tolerance: _tolerance("Tolerance (mm)", "How far the root may be from the take", 5, 1000)
        angle_tolerance: _tolerance("Angle (°)", "How far its heading may be off", 0.5, 45)
        ease_visual: _switch("Ease Over Steps", "Glide the visual over steps. The root does not")
        ease_turns: _switch("Ease Turns", "Turn a character that has a rig gently in and out")
        blend: IntProperty(
            name="Blend (frames)",
            description="How long a bake takes to leave what is keyed before it, and to meet what "
            "is keyed after it. At 0 it cuts",
            default=12,
            min=0,
            max=1000,
            soft_max=48,
            options=set(),
        )
        polish_follows: _switch(
            "Polish Follows",
            "After a note, move your keys, cameras and cut markers with the beats near them",
        )
        camera_lead: StringProperty(
            name="Cameras Follow",
            description="The one character whose notes move cameras and cut markers. If none is "
            "chosen, it is the next whose note moves any",
        )
        in_place: _switch("In Place", "Leave out the root's horizontal travel", False)
        as_strip: _switch("As NLA Strip", "Give the bake an action and a strip of its own", False)
        live_update: _switch(
            "Live Update", "Preview the active take as the level and the settings change", False
        )
        live_mode: EnumProperty(
            name="Preview", items=LIVE_MODES, options=set(), update=announce_change
        )
        show_handles: _switch("Handles", "Show a handle on each beat of the active take")
        timeline_markers: _switch(
            "Timeline Markers", "Mark the baked events on the timeline as well as in the action"
        )
        show_overlays: _switch("Overlays", "Draw the active take in the viewport")
        show_capsule: _switch("Capsule", "Draw the capsule and the way that it faces")
        show_flags: _switch("Flags", "Show the five flags in play, and afterwards those set")
        show_bits: _switch("Bit Values", "Show each flag's number, and their sum", False)
        show_state: _switch(
            "State", "Show the state and the speed, and in play the clip and the last jump"
        )
        show_contacts: _switch("Contacts", "Draw what the capsule touches, with normals")
        show_ledges: _switch("Ledges", "Draw the ledge probe, and what it found or why it refused")
        show_path: _switch("Path", "Draw the path, with a mark at each event")
        show_roles: _switch("Roles", "Colour and name what has a role, and draw each pad's arc")
        show_arcs: _switch("Jump Arcs", "Draw two jumps from where the character stands", False)
        show_refused: _switch(
            "Show Refused", "Mark the edges that cannot be grabbed, and say why", False
        )
        show_colliders: _switch(
            "Show Colliders", "Tint all that collides: green if it is still, orange if not", False
        )
        moves: moves_property()
        moves_off: StringProperty()
        goal: PointerProperty(
            type=bpy.types.Object, name="Goal", description="What to find a route to"
        )


CLASSES = (TraverseLinkedRole, TraverseScene)


def scene_options(scene: bpy.types.Scene) -> TraverseScene:
    return cast(TraverseScene, cast(Any, scene).traverse)


def collision_mode(obj: bpy.types.Object) -> str:
    return str(cast(Any, obj).traverse_collision)


def attach() -> None:
    cast(Any, bpy.types.Scene).traverse = cast(Any, PointerProperty)(type=TraverseScene)
    cast(Any, bpy.types.Object).traverse_collision = cast(Any, EnumProperty)(
        name="Collides",
        description="When it collides",
        items=COLLISION_MODES,
        options=set(),
        update=lambda obj, _context: obj.update_tag(refresh={"OBJECT"}),  # For what is on screen.
    )


def detach() -> None:
    del cast(Any, bpy.types.Scene).traverse, cast(Any, bpy.types.Object).traverse_collision
