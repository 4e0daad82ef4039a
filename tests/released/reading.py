"""What a file holds, by public names. The release that wrote it and today's build both run this."""

import hashlib
import json

import bpy

from bl_ext.user_default.traverse import api

OPTIONS = ("tolerance", "show_contacts", "key_spacing", "as_strip")
TEST_FIELDS = ("is_test", "goal_name", "within", "before")


def motion(trace):
    whole = trace.to_dict()
    return {
        "path": [tick["position"] for tick in whole["ticks"][::5]],
        "events": [[event["tick"], event["type"]] for event in whole["events"]],
    }


def _take(take):
    whole = take.trace.to_dict()
    stored = [whole[key] for key in ("frame", "steps", "events", "ticks")]
    return {
        "start_frame": take.start_frame,
        "digest": hashlib.sha256(json.dumps(stored).encode()).hexdigest(),
        "settings": whole["settings"],
        "motion": motion(take.trace),
        "test": [getattr(take.item, name) for name in TEST_FIELDS],
        "expected": [[row.event, row.rule, row.count] for row in take.item.expected],
    }


def _character(root):
    rig = root.traverse.rig
    return {
        "settings": api.simulate({"character": root.name, "steps": []}).to_dict()["settings"],
        "takes": {take.name: _take(take) for take in api.takes(root)},
        "rig": rig.armature and rig.armature.name,
        "clips": [[row.clip, row.action.name] for row in rig.clips],
    }


def contents():
    options = bpy.context.scene.traverse
    return {
        "options": {name: getattr(options, name) for name in OPTIONS}
        | {"moves": sorted(options.moves), "goal": options.goal.name}
        | {"leave_out": options.leave_out.name},
        "collision": {obj.name: obj.traverse_collision for obj in bpy.data.objects},
        "characters": {name: _character(bpy.data.objects[name]) for name in ("Hero", "Double")},
    }
