"""Characters in a scene: making one, finding the one that is meant, and reading it."""

import math
from typing import Any

import bpy
from mathutils import Matrix, Vector

from ...collision.results import Level
from ...core import checks
from ...core.errors import TraverseError
from ...core.vectors import Vec3
from ...formats import blend
from ...simulation import registry
from ...simulation.settings import Settings
from ...simulation.spawn import crouched_if_needed
from ...simulation.state import JUMPING, Flags
from ...simulation.trace import Start
from .. import units
from ..bounds import world_bounds
from ..context import Context, current, custom
from ..frames import timeline
from ..libraries import is_linked, is_local
from ..options import scene_options
from ..properties import character_data, is_character
from . import capsule_mesh
from .followers import root_of

CHANNEL_DESCRIPTIONS = {
    "flags": "1 grounded, 2 jumping, 4 falling, 8 in air, plus 16 for wall contact",
    "state": "0 standing, 1 walking, 2 crouching, 3 jumping, 4 hanging, 5 climbing, and so on",
    "speed": "Horizontal speed in m/s",
    "height": "The capsule's height in m",
}


def add_character(
    scene: bpy.types.Scene,
    position: Vec3,
    heading: float = 0.0,
    name: str = "Character",
    settings: Settings | None = None,
    collection: bpy.types.Collection | None = None,
) -> bpy.types.Object:
    """A root at a place in metres, with a capsule as its visual."""
    settings = settings or Settings()
    root = _new_root(scene, position, heading, name, settings, collection)
    scale = units.metres_per_unit(scene)
    visual = capsule_mesh.new_object(
        f"{root.name} Capsule", settings.radius / scale, settings.height / scale
    )
    visual.parent, character_data(root).visual = root, visual
    root.users_collection[0].objects.link(visual)
    timeline.depsgraph_of(scene)
    return root


def add_character_around(scene: bpy.types.Scene, visual: bpy.types.Object) -> bpy.types.Object:
    """A root under the middle of an object, which becomes its visual and stays where it is."""
    timeline.depsgraph_of(scene)
    low, high = world_bounds(visual)
    scale = units.metres_per_unit(scene)
    x, y, z = (low.x + high.x) / 2 * scale, (low.y + high.y) / 2 * scale, low.z * scale
    heading = placement_of(scene, visual).heading
    collections = [found for found in visual.users_collection if is_local(found)]
    root = _new_root(
        scene, (x, y, z), heading, "Character", Settings(), next(iter(collections), None)
    )
    outer = visual.matrix_world @ visual.matrix_basis.inverted_safe() if visual.parent else Matrix()
    visual.parent, visual.parent_type = root, "OBJECT"
    visual.matrix_parent_inverse = root.matrix_basis.inverted() @ outer
    character_data(root).visual = visual
    timeline.depsgraph_of(scene)
    return root


def selected_visual(context: Context) -> bpy.types.Object:
    """The active object, if it can become a new character's visual."""
    visual = context.view_layer.objects.active
    if visual is None or not visual.select_get() or visual.type in ("CAMERA", "LIGHT"):
        raise TraverseError("select the object that is to be the character's visual")
    if root := root_of(visual):
        raise TraverseError(f'"{visual.name}" is already part of the character "{root.name}"')
    if not is_local(visual):
        raise TraverseError(
            f'"{visual.name}" is linked from another file, so it cannot be parented'
        )
    return visual


def _new_root(
    scene: bpy.types.Scene,
    position: Vec3,
    heading: float,
    name: str,
    settings: Settings,
    collection: bpy.types.Collection | None,
) -> bpy.types.Object:
    check_local_scene(scene)
    scale = units.metres_per_unit(scene)
    root = bpy.data.objects.new(name, None)
    root.empty_display_size = 1.5 * settings.radius / scale
    root.location = Vector([axis / scale for axis in position])
    root.rotation_euler.z = math.radians(heading)
    (collection if collection and is_local(collection) else scene.collection).objects.link(root)
    character_data(root).format = blend.FORMAT
    character_data(root).settings.write(settings)
    add_channels(root)
    return root


def add_channels(root: bpy.types.Object) -> None:
    """Give the root the custom properties that a bake keys, as one that was never simulated."""
    blank = {
        "flags": int(Flags.IN_AIR),
        "state": registry.legend().state_numbers[JUMPING],
        "speed": 0.0,
        "height": round(getattr(character_data(root).settings, "height", 0.0), 6),
    }
    for name, value in blank.items():
        if type(custom(root).get(name)) is not type(value):
            root[name] = value
            custom(root).id_properties_ui(name).update(description=CHANNEL_DESCRIPTIONS[name])


def checked_character(obj: Any) -> bpy.types.Object:
    if not isinstance(obj, bpy.types.Object):
        raise TraverseError(f"a character is a Blender object, not {checks.shown(obj)}")
    try:
        name = obj.name
    except ReferenceError:
        raise TraverseError("the character has been deleted") from None
    if not is_character(obj):
        raise TraverseError(f'"{name}" is not a character')
    with checks.error_context(f'"{name}"'):
        checks.format_version(character_data(obj).format, blend.FORMAT)
    return obj


def check_not_linked(data: bpy.types.ID) -> None:
    if is_linked(data):
        raise TraverseError(
            f'"{data.name}" is linked from another file; make it local or override it'
        )


def check_local_scene(scene: bpy.types.Scene) -> None:
    if not is_local(scene):
        raise TraverseError(f'the scene "{scene.name}" is linked from another file')


def check_local(root: bpy.types.Object) -> None:
    """For a change to its takes or its body, which even a library override cannot keep safely."""
    if not is_local(root):
        raise TraverseError(
            f'"{root.name}" is from another file; make it local to change its takes or its body'
        )


def check_in_scene(scene: bpy.types.Scene, obj: bpy.types.Object) -> None:
    """An object that was deleted lives on for as long as one of our properties points to it."""
    if scene not in obj.users_scene:
        raise TraverseError(f'"{obj.name}" is no longer in the scene')


def characters_in(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    return [obj for obj in scene.objects if obj.type == "EMPTY" and is_character(obj)]


def selected_character(context: Context) -> bpy.types.Object | None:
    """The character that is selected. With the level selected, the one that was used last."""
    scene = context.scene
    if root := root_of(context.view_layer.objects.active):
        return root
    if not scene.is_property_set("traverse"):
        return None
    last = scene.objects.get(scene_options(scene).last_character)
    return last if last and is_character(last) else None


def active_character(context: Context) -> bpy.types.Object:
    """The character that the panel shows and the operators act on."""
    found = [root] if (root := selected_character(context)) else characters_in(context.scene)
    if len(found) != 1:
        raise TraverseError("select one of the characters" if found else "add a character first")
    return checked_character(found[0])


def select(context: Context, root: bpy.types.Object) -> None:
    """Make a character the one that the panel shows. An object being edited stays active."""
    remember(root)
    layer = context.view_layer
    if context.mode == "OBJECT" and root.name in layer.objects:
        for obj in list(layer.objects.selected):
            obj.select_set(False)
        root.select_set(True)
        layer.objects.active = root


def remember(root: bpy.types.Object) -> None:
    """Keep showing this character while the user works on the level."""
    scene_options(scene_of(root)).last_character = root.name


def scene_of(root: bpy.types.Object) -> bpy.types.Scene:
    scenes = root.users_scene
    return current().scene if current().scene in scenes or not scenes else scenes[0]


def settings_of(root: bpy.types.Object) -> Settings:
    with checks.error_context(f'the settings of "{root.name}"'):
        return character_data(root).settings.read()


def start_of(scene: bpy.types.Scene, root: bpy.types.Object, level: Level) -> Start:
    """Where play begins."""
    return crouched_if_needed(placement_of(scene, root), settings_of(root), level)


def position_and_heading(scene: bpy.types.Scene, obj: bpy.types.Object) -> list[float]:
    """Of an object or its evaluated copy: x, y and z in metres, and then degrees."""
    matrix = units.in_metres(obj.matrix_world, units.metres_per_unit(scene))
    return [*matrix[:3, 3].tolist(), math.degrees(math.atan2(matrix[1, 0], matrix[0, 0]))]


def placement_of(scene: bpy.types.Scene, obj: bpy.types.Object) -> Start:
    """Where an object is now and which way it faces, in metres and degrees."""
    *place, heading = position_and_heading(scene, obj)
    position = checks.point(place, f'the position of "{obj.name}"')
    # Keep the turns that the user's own rotation has, and none of float32's noise.
    turns = round((math.degrees(obj.rotation_euler.z) - heading) / 360)
    return Start(position, round(heading + 360 * turns, 4) + 0.0)
