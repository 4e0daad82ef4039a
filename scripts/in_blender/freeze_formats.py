"""Arguments: pytest's folder, the released commit's tests folder, and the folder to write."""

import json
import runpy
import shutil
import sys
import tempfile
from pathlib import Path

import bpy

pytest_folder, their_tests, output = sys.argv[sys.argv.index("--") + 1 :]
sys.path += [pytest_folder, their_tests]

from bl_ext.user_default.traverse import api  # noqa: E402
from support import scenes  # noqa: E402
from support.window import Window  # noqa: E402

READING = Path(__file__).resolve().parents[2] / "tests" / "released" / "reading.py"
PROFILE = Path(bpy.utils.extension_path_user("bl_ext.user_default.traverse"))
STAGE = f"""
import sys
sys.path += {[pytest_folder, their_tests]}
from support import levels, scenes
bpy.data.batch_remove(list(bpy.data.objects))
scenes.add_mesh("Floor", levels.box(-40, 40, -40, 40, -1, 0))
scenes.add_mesh("Block", levels.box(6, 30, -2, 2, 0, 3.6))
lift = scenes.add_mesh("Lift", levels.box(-2, 2, 8, 12, 0, 0.2))
scenes.key_linear(lift, "location", {{1: (0, 0, 0), 97: (2, 0, 4)}})
scenes.add_mesh("Curtain", levels.box(1, 1.1, -2, 2, 0, 3), traverse_collision="NEVER")
props = scene.traverse.leave_out = scenes.add_collection("Props")
scenes.add_mesh("Bush", levels.box(2, 2.5, -2, 2, 0, 3), props)
scene.traverse.goal = scenes.add_object("Flag", location=(7, 0, 3.6))
scene.traverse.tolerance, scene.traverse.show_contacts = 2, False
scene.traverse.key_spacing, scene.traverse.moves = "WHOLE", {{"jump", "climb"}}
root = api.add_character()
root.name, root.rotation_euler.z = "Hero", 3.14159265 / 2
root.traverse.settings.jump_speed, root.traverse.settings.wall_slide = 8.5, False
"""
DRESSING = """
played, punched = api.takes(root)
played.name, punched.name = "Played", "Punched In"
played.item.is_test, played.item.goal = True, scene.objects["Flag"]
played.item.within, played.item.before = 0.75, 60
for event, rule, count in (("grab", "EXACTLY", 1), ("respawn", "NEVER", 1), ("climb", "EVER", 1)):
    row = played.item.expected.add()
    row.event, row.rule, row.count = event, rule, count
ride = scenes.add_take(root, (1, (0, 0)), (1, (0.2, 0), "jump"), start=[0, 10, 0.2])
ride.name = "Trimmed on the Lift"
api.trim_take(ride, 13, 45)
hang = api.duplicate_take(played)
hang.name, hang.item.is_test = "Trimmed in a Hang", False
grab = next(event.tick for event in hang.trace.events if event.type == "grab")
api.trim_take(hang, 3 + grab * 0.4, 1000)
api.bake(root, played)

double = api.add_character((0, -8, 0))
double.name = "Double"
rig = api.add_mannequin(double)
for frame, turn in ((1, 0), (9, 0.5)):
    rig.pose.bones["head"].rotation_quaternion = (1, turn, 0, 0)
    rig.keyframe_insert('pose.bones["head"].rotation_quaternion', frame=frame)
row = double.traverse.rig.clips.add()
row.clip, row.action = "fall", rig.animation_data.action
row.action.name, rig.animation_data.action = "Nod", None
api.bake(double, scenes.add_take(double, (0.3, (1, 0), "crouch"), (0.9, (1, 0), "jump")))
"""


def play(window):
    """Jump at the block, hang, climb, and walk on."""
    window.play()
    window.down("w")
    window.wait("session.controller.state.on_wall")
    window.tap("space")
    window.wait_for("climb_end")
    window.up("w")
    window.end()


def punch_in(window):
    window.do("scene.frame_set(20)")
    window.do("bpy.ops.traverse.play('INVOKE_DEFAULT', from_frame=True)")
    window.down("a", "c")
    window.wait("session.controller.state.position[1] > 0.5")
    window.up("a", "c")
    window.end()
    window.do("scene.frame_set(1)")


def cut_a_play_off(window):
    window.play()
    window.down("d")
    window.wait("len(session.trace.commands) > 70")
    window.tap("BackSpace", "space")
    window.wait("len(session.trace.commands) > 130 and session.trace.events")


def write_files(folder):
    root = bpy.data.objects["Hero"]
    takes = {take.name: take for take in api.takes(root)}
    for name, take in (("route", "Played"), ("route_with_state", "Trimmed on the Lift")):
        root.traverse.active_take = list(takes).index(take)
        bpy.context.view_layer.objects.active = root
        bpy.ops.traverse.export_route(filepath=str(folder / f"{name}.json"))
    bpy.ops.traverse.save_preset(preset="Springy")
    shutil.copy(PROFILE / "presets" / "Springy.json", folder / "preset.json")
    level, short = folder / "level.blend", folder / "route_with_state.json"
    command = "--command", "traverse"
    scenes.blender(*command, "run", level, short, "--trace", folder / "trace.json", check=True)
    report = "--from", "Hero", "--moves", "jump", "--report", folder / "reach.json"
    scenes.blender(*command, "reach", level, *report, check=True)
    api.export(root, takes["Trimmed on the Lift"], folder / "shot.glb")
    (folder / "shot.glb").unlink()


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch, "files")
    folder.mkdir()
    window = Window(scratch)
    try:
        window.do(STAGE)
        play(window)
        punch_in(window)
        window.do(DRESSING)
        window.do("bpy.context.view_layer.objects.active = root")
        window.do(f"bpy.ops.wm.save_as_mainfile(filepath='{folder}/level.blend', compress=True)")
        cut_a_play_off(window)
    finally:
        window.close()
    [journal] = (PROFILE / "recovery").iterdir()
    shutil.copy(journal, folder / "journal.jsonl")

    bpy.ops.wm.open_mainfile(filepath=str(folder / "level.blend"))
    expected = runpy.run_path(str(READING))["contents"]()
    write_files(folder)
    bpy.ops.traverse.recover_play()
    expected["recovered"] = runpy.run_path(str(READING))["motion"](
        api.takes(bpy.data.objects["Hero"])[-1].trace
    )
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")
    shutil.copytree(folder, output, dirs_exist_ok=True)
