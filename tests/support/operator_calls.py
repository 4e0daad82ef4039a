"""A call for every operator, a file in which each has work to do, and all that they can change."""

import json
import tempfile
from pathlib import Path

import bpy
from mathutils import Vector

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.scene.role_properties import UNSET
from bl_ext.user_default.traverse.addon.scene.takes import recovery

from . import scenes
from .captures import gait, idle, straight, write_bvh
from .file_state import FIELDS

CHANGE_THE_FILE = {
    "add_character": {},
    "add_demo_course": {},
    "add_gym": {},
    "apply_preset": {"preset": "Human"},
    "add_mannequin": {},
    "bind_rig": {},
    "bake": {},
    "bake_camera": {"follow": True},
    "fit_frame_range": {},
    "duplicate_take": {},
    "delete_take": {},
    "trim_take": {"first": 3, "last": 9},
    "delete_input": {},
    "resimulate": {},
    "direct_beat": {"index": 1, "height": 1.35},
    "hold": {"frames": 2},
    "ease": {},
    "refit": {},
    "take_through": {},
    "face": {},
    "follow": {},
    "stop_following": {},
    "remove_mark": {},
    "import_route": {"filepath": "typed.json"},
    "recover_play": {},
    "recover_other_play": {},
    "follow_curve": {},
    "add_mark": {},
    "find_route": {},
    "add_expectation": {},
    "remove_expectation": {},
    "mark_test": {},
    "add_question": {},
    "remove_question": {},
    "ask": {},
    "set_role": {"role": "no_climb", "to_collection": True},
    "hide_and_collide": {},
    "collide_hidden": {},
}
CHANGE_THE_RIG = {
    "bake": {},
    "unbind_rig": {},
    "add_clip": {},
    "remove_clip": {},
    "measure_rig": {},
    "map_joint": {"joint": "head", "bone": "neck"},
    "use_clips": {"armature": "Spare Rig"},
    "import_clips": {"filepath": "Walk.glb"},
    "place_clip": {"action": "Walk"},
    "remove_placed_clip": {},
    "set_style": {"style": "tired", "first_frame": 2, "last_frame": 9},
    "remove_style": {},
    "look_at": {},
    "set_aim_target": {"target": "3D Cursor"},
    "move_range": {"first_frame": 4, "last_frame": 14},
    "remove_aim": {},
    "find_loop": {},
    "add_motion": {"filepath": "Idle.bvh"},
    "share_motion": {},
    "remove_capture": {},
    "allow_motion": {},
    "fit_motion": {},
    "another_performance": {},
    "fit_capsule": {},
    "fit_speeds": {},
}
CHANGE_NOTHING = {
    "export": {"filepath": "shot.glb"},
    "export_route": {"filepath": "route.json"},
    "measure": {},
    "ledge_map": {},
    "reach_map": {},
    "clear_maps": {},
    "run_tests": {},
    "time_presses": {},
    "save_preset": {"preset": "Trial", "replace": True},
    "remove_preset": {"preset": "Trial"},
    "discard_play": {},
}
TESTED_ELSEWHERE = (
    "play",
    "add_and_play",
    "pick_goal",
    "go_to_failure",
    "keep_way",
    "compare_maps",
    "key",
    "reset_keys",
    "bind_pad",
    "open_manual",
    "drop_ability",
    "plant_feet",
    "key_pose",
    "click_marks",
    "remove_hold",
    "edit_input_anyway",
    "add_motion_actions",
    "match_again",
    "forbid_motion",
)


def call(name, folder, *how):
    arguments = (CHANGE_THE_FILE | CHANGE_THE_RIG | CHANGE_NOTHING)[name]
    if "filepath" in arguments:
        arguments = {"filepath": str(Path(folder, arguments["filepath"]))}
        Path(folder, "typed.json").write_text(json.dumps({"steps": [{"ticks": 5}]}))
    if name == "import_clips" and bpy.ops.traverse.import_clips.poll():
        root = bpy.data.objects["Character"]
        api.export(root, api.takes(root)[0], arguments["filepath"])
    if name == "follow" and bpy.ops.traverse.duplicate_take.poll() and bpy.ops.traverse.bake.poll():
        add_leader()
    if name in ("hide_and_collide", "collide_hidden") and bpy.ops.traverse.collide_hidden.poll():
        roof = scenes.add_mesh("Roof", scenes.levels.sheet(-1, 1, -1, 1, 9))
        roof.select_set(True) if name == "hide_and_collide" else roof.hide_set(True)
    if name == "add_motion":
        write_bvh(Path(arguments["filepath"]), idle(), 1)
    if name.startswith("recover") and not recovery.interrupted():
        cut_a_play_off(api.simulate({"steps": [{"seconds": 1.5}]}))
    if name == "recover_other_play":
        arguments = {"filepath": str(recovery.left_behind()[0])}
    return getattr(bpy.ops.traverse, name)(*how, **arguments)


def cut_a_play_off(trace):
    journal = recovery.Journal(trace)
    journal.keep_up()
    journal.close()


def add_leader():
    take = scenes.add_take(api.add_character((2, 0, 0)), (0.3, (1, 0)))
    bpy.context.scene.traverse.last_character = "Character"
    return take


def add_level():
    scenes.add_mesh("Floor", scenes.levels.box(-4, 4, -2, 2, -1, 0))
    bpy.context.scene.traverse.goal = scenes.add_object("Flag", location=(3, 0, 0))
    bpy.context.scene.frame_end = 5
    for part in add_walker("Spare Rig").children:
        part.traverse_collision = "NEVER"  # It walks through the start.


def add_walker(name):
    """An armature whose one action carries it along."""
    root = api.add_character()
    rig = api.add_mannequin(root)
    rig.name, rig.pose.bones["root"].rotation_mode = name, "XYZ"
    for frame, y in ((1, 0), (25, -2)):
        rig.pose.bones["root"].location.y = y
        rig.keyframe_insert('pose.bones["root"].location', frame=frame)
    rig.animation_data.action.name = "Walk"
    bpy.data.batch_remove([root, *(child for child in root.children if child != rig)])
    return rig


def add_cast(is_rigged):
    """A collection with a character that has a take, a test and a curve to follow."""
    root, cast = api.add_character(), scenes.add_collection("Cast")
    line = bpy.data.curves.new("Guide", "CURVE")
    points = line.splines.new("POLY").points
    points.add(1)
    points[1].co = (1, 0, 0, 1)
    root.traverse.guide = guide = scenes.add_object("Guide", line)
    take = scenes.add_take(root, (0.3, (1, 0), "crouch"), (0.7, (1, 0), "jump"))
    take.item.is_test, take.item.followed = True, "a take that has gone"
    take.item.expected.add()
    question = root.traverse.questions.add()
    question.kind, question.place = "UNREACHABLE", guide
    root.traverse.marks.add().position = (1, 0, 0)
    if is_rigged:
        api.bind_rig(root, add_walker("Rig")).clear()
        api.place_clip(take, bpy.data.actions["Walk"], 20)
        api.set_style(take, "proud", 15, 20)
        api.look_at(take, (3, 3, 1), 5, 12)
        with tempfile.TemporaryDirectory() as folder:
            api.add_motion(root, write_bvh(Path(folder, "Stroll.bvh"), gait(straight(1.2)), 4))
        root.traverse.motion.traverse.captures[0].forbidden.add().stop = 5
        root.traverse.rig.height = 0
    for obj in (root, guide, *root.children_recursive):
        obj.users_collection[0].objects.unlink(obj)
        cast.objects.link(obj)
    return cast


def contents():
    """What the scenes hold, down to the bytes of each take."""
    used = {obj for scene in bpy.data.scenes for obj in scene.objects}
    objects = {obj.name_full: _object(obj) for obj in used}
    times = [(s.frame_end, s.frame_current, s.timeline_markers.keys()) for s in bpy.data.scenes]
    groups = (*(scene.collection for scene in bpy.data.scenes), *bpy.data.collections)
    roles = {each.name: each.traverse_role for each in groups if each.traverse_role != UNSET}
    libraries = {text.name_full: _values(text.traverse) for text in bpy.data.texts}
    return objects, times, roles, libraries


def _object(obj):
    animation = obj.animation_data
    return {
        "parent": obj.parent and obj.parent.name,
        "hidden": obj.hide_viewport,
        "collides": obj.traverse_collision,
        "action": animation and animation.action and animation.action.name,
        "tracks": [track.strips.keys() for track in animation.nla_tracks] if animation else [],
        "ours": _values(obj.traverse) if obj.type == "EMPTY" and obj.traverse.format else None,
    }


def _values(value):
    if isinstance(value, bpy.types.ID):
        return value.name
    if isinstance(value, bpy.types.bpy_prop_collection):
        return [_values(item) for item in value]
    if not isinstance(value, bpy.types.PropertyGroup):
        return value[:] if isinstance(value, Vector) else value
    names = set(value.bl_rna.properties.keys()) - {"rna_type", *FIELDS}
    return {name: _values(getattr(value, name)) for name in names} | {"data": value.get("data")}
