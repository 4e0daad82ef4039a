"""Arguments: pytest's folder, the released commit's tests folder, and the folder to write.

It is written for the last release, and uses that release's API and test helpers.
"""

import gzip
import json
import runpy
import shutil
import sys
import tempfile
from pathlib import Path

import bpy
import numpy as np

pytest_folder, their_tests, output = sys.argv[sys.argv.index("--") + 1 :]
TESTS = Path(__file__).resolve().parents[2] / "tests"
sys.path += [pytest_folder, their_tests]

from bl_ext.user_default.traverse import api  # noqa: E402
from bl_ext.user_default.traverse.addon.scene.samples import demo_course  # noqa: E402
from support import abilities, levels, rigs, scenes  # noqa: E402
from support.runs import EAST, NORTH  # noqa: E402
from support.window import Window  # noqa: E402

READING = TESTS / "released" / "reading.py"
reading = runpy.run_path(str(READING))
PROFILE = Path(bpy.utils.extension_path_user("bl_ext.user_default.traverse"))
STILL = (0, 0)
STAGE = f"""
import runpy, sys
sys.path += {[pytest_folder, their_tests]}
from support import levels, scenes
reading = runpy.run_path({str(READING)!r})
bpy.data.batch_remove(list(bpy.data.objects))
scenes.add_mesh("Floor", levels.box(-8, 16, -30, 14, -1, 0))
scenes.add_mesh("Block", levels.box(6, 16, -2, 2, 0, 3.6))
root = api.add_character()
root.name, root.rotation_euler.z = "Hero", 3.14159265 / 2
root.traverse.settings.jump_speed, root.traverse.settings.dash = 8.5, True
"""
REBINDING = """
from bl_ext.user_default.traverse.addon.play import bindings
from bl_ext.user_default.traverse.addon.scene.profile import preferences
keys = bindings.user_items()
keys["jump"][0].type, keys["dash"][0].type, keys["forward"][1].active = "J", "F", False
bindings.shortcuts()[0].type = "F6"
bpy.ops.traverse.bind_pad(action="dash", button="a")
preferences().dead_zone, preferences().look_speed, preferences().invert_look = 0.25, 150, True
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


def cut_a_play_off(window):
    window.play()
    window.down("d")
    window.wait("len(session.trace.commands) > 70")
    window.tap("BackSpace", "space", "q")
    window.wait("len(session.trace.commands) > 130 and session.trace.events")


def write_what_needs_a_window(folder):
    """A played take, a journal and the preferences. Gives what those hold."""
    window = Window(folder.parent)
    try:
        window.do(STAGE)
        play(window)
        window.do(f"bpy.ops.wm.save_as_mainfile(filepath='{folder}/level.blend')")
        cut_a_play_off(window)
        [journal] = (PROFILE / "recovery").iterdir()
        shutil.copy(journal, folder / "journal.jsonl")
        window.up("d")
        window.end()
        window.do(REBINDING)
        window.settle()
        window.do("bpy.ops.wm.save_userpref()")
        controls = window.get("reading['controls']()")
    finally:
        window.close()
    shutil.copy(folder / "journal.jsonl", journal)
    saved = Path(bpy.utils.user_resource("CONFIG"), "userpref.blend")
    (folder / "userpref.blend").write_bytes(gzip.compress(saved.read_bytes(), mtime=0))
    return controls


def add_character(name, position):
    root = api.add_character(position)
    root.name = name
    return root


def add_take(root, name, *rows, **route):
    take = scenes.add_take(root, *rows, **route)
    take.name = name
    return take


def activate(root, take):
    bpy.context.view_layer.objects.active = root
    root.traverse.active_take = api.takes(root).index(take)


def export_route(take, path):
    activate(take.character, take)
    bpy.ops.traverse.export_route(filepath=str(path))


def add_row(rows, **values):
    row = rows.add()
    for name, value in values.items():
        setattr(row, name, value)


def dress_the_level(folder):
    """A lift, each way to choose what collides, and roles on a collection and on linked data."""
    options = bpy.context.scene.traverse
    lift = scenes.add_mesh("Lift", levels.box(-2, 2, 8, 12, 0, 0.2))
    scenes.key_linear(lift, "location", {1: (0, 0, 0), 97: (2, 0, 4)})
    scenes.add_mesh("Curtain", levels.box(1, 1.1, -2, 2, 0, 3), traverse_collision="NEVER")
    scenes.add_mesh("Tower", levels.box(12, 16, 4, 7, 0, 9), traverse_collision="ALWAYS")
    api.set_role(scenes.add_mesh("Ladder", levels.box(13.7, 14.3, 3.9, 4, 0, 9)), "ladder")
    scenes.add_mesh("Beam", levels.box(2, 3, -24, -10, 1.3, 4))
    scenes.add_mesh("Lintel", levels.box(-7, -5, -1, 1, 2.2, 2.5))
    options.leave_out, options.proxies = map(scenes.add_collection, ("Props", "Proxies"))
    scenes.add_mesh("Bush", levels.box(2, 2.5, -2, 2, 0, 3), options.leave_out)
    scenes.add_mesh("Kerb", levels.box(4, 4.5, 4, 7, 0, 0.2), options.proxies).hide_set(True)
    flags = scenes.add_collection("Flags")
    scenes.add_mesh("Banner", levels.box(1, 1.5, -28, -26, 0, 3), flags)
    api.set_role(flags, "checkpoint")

    lava = scenes.add_mesh("Lava", levels.box(5, 7, -28, -26, 0, 0.1))
    bpy.data.libraries.write(str(folder / "kit.blend"), {lava}, compress=True)
    bpy.data.batch_remove([lava, lava.data])
    with bpy.data.libraries.load(str(folder / "kit.blend"), link=True, relative=True) as (_, kit):
        kit.objects = ["Lava"]
    bpy.context.scene.collection.objects.link(kit.objects[0])
    api.set_role(kit.objects[0], "kill")

    options.goal = scenes.add_object("Flag", location=(7, 0, 3.6))
    options.tolerance, options.angle_tolerance, options.key_spacing = 2, 1, "WHOLE"
    options.show_contacts, options.show_arcs, options.live_mode = False, True, "INPUTS"
    options.moves = {"jump", "climb", "dash"}


def add_hero_s_takes(hero, folder):
    [played] = api.takes(hero)
    played.name = "Played"
    api.mark_test(played, "Flag")
    played.item.within, played.item.before = 0.75, 60
    for event, rule in (("grab", "EXACTLY"), ("dash", "NEVER"), ("climb", "EVER")):
        add_row(played.item.expected, event=event, rule=rule)
    export_route(played, folder / "route.json")

    rows = (1, STILL), (1, (0.2, 0), "jump")
    ride = add_take(hero, "Trimmed on the Lift", *rows, start=[0, 10, 0.2])
    api.trim_take(ride, 13, 45)
    export_route(ride, folder / "route_with_state.json")

    letting_go = (0.3, STILL), (1, STILL, "crouch")
    add_take(hero, "Drop", (0.5, EAST, "jump"), *letting_go, start=[5.5, 0, 0])
    add_take(hero, "Off the Ladder", (1, NORTH), *letting_go, start=[14, 3, 0])
    add_take(hero, "Wall Slide", (1.5, EAST, "jump"), start=[11, 5.5, 0])
    add_take(hero, "Head Bump", (0.6, STILL, "jump"), start=[-6, 0, 0])
    add_take(hero, "Respawn", (1.5, EAST), (0.3, STILL), start=[0, -27, 0])
    calls = [{"seconds": 1, "call": ["jump", 5]}, {"seconds": 1, "call": ["set_height", 1.4, 0.5]}]
    api.add_take(hero, api.simulate({"character": "Hero", "steps": calls}), "Calls")

    hop = add_take(hero, "Hop", (1, EAST), (1.3, EAST, "jump"), start=[-6, -6, 0])
    beats = [beat.type for beat in hop.beats]
    pinned = api.direct(hop, beats.index("land"), position=(1.5, -5, 0), frame=52)
    boosted = api.direct(hop, beats.index("jump"), height=2.5)
    held = api.pause(hop, 12, 18)
    for position, frame in (((0, -4, 0), 0), ((-3, -5, 0), 72)):
        add_row(hero.traverse.marks, position=position, has_frame=bool(frame), frame=frame)
    activate(hero, hop)
    bpy.ops.traverse.take_through()
    api.takes(hero)[-1].name = "Through Marks"
    pinned.name, boosted.name, held.name = "Pinned", "Boosted", "Held"
    api.mark_test(hop, hop.trace.states[-1].position, exact=True)
    api.bake(hero, pinned)
    camera = hero.traverse.camera
    camera.lens, camera.distance, camera.side, camera.damping = 40, 6, 30, 0.25
    api.bake_camera(pinned, follow=True)


def add_engine_characters(folder):
    """Each crawls under the beam, and then jumps twice with no wait between."""
    for number, engine in enumerate(("Unreal", "Unity", "Godot")):
        root = add_character(engine, (0, -12 - 3 * number, 0))
        bpy.context.view_layer.objects.active = root
        bpy.ops.traverse.apply_preset(preset=engine)
        jump = {"seconds": 2, "hold": ["jump"], "until": "land"}
        steps = [*scenes.steps((2.5, EAST, "crouch"), (0.5, EAST)), jump, {"ticks": 1}, jump]
        take = api.add_take(root, api.simulate({"character": engine, "steps": steps}), "Crawl")
        api.mark_test(take, exact=True)
        if engine == "Unreal":
            export_route(take, folder / "route_of_unreal.json")
            bpy.ops.traverse.save_preset(preset="Saved")
            shutil.copy(PROFILE / "presets" / "Saved.json", folder / "preset.json")


def add_glider(folder):
    root = add_character("Glider", (-6, 4, 0))
    root.traverse.settings.glide, root.traverse.settings.glide_fall_speed = True, 1.5
    take = add_take(root, "Glide", (0.4, EAST, "jump"), (1.5, EAST, "glide"))
    api.mark_test(take)
    add_row(take.item.expected, event="glide", rule="EVER")
    export_route(take, folder / "route_with_ability.json")


def add_questions():
    """They are about a closed corridor, with a gate across it."""
    facing_in = levels.box(20, 30, -1.5, 1.5, 0, 3)[:, ::-1]
    api.set_role(scenes.add_mesh("Corridor", facing_in), "no_climb")
    gates, coins = scenes.add_collection("Gates"), scenes.add_collection("Coins")
    gate = scenes.add_mesh("Gate", levels.box(25, 26, -2, 2, -1, 4), gates, display_type="WIRE")
    bounds = scenes.add_mesh("Bounds", levels.box(19, 31, -3, 3, -1, 4), display_type="WIRE")
    near, far = (scenes.add_object("Coin", None, coins, location=(x, 0, 0)) for x in (23, 29))
    rows = add_character("Asker", (21, 0, 0)).traverse.questions
    add_row(rows, kind="REACHABLE", is_about_many=True, places=coins, before=20, window=0.25)
    add_row(rows, kind="REACHABLE", place=near, avoid=gate, moves={"jump"})
    add_row(rows, kind="UNREACHABLE", place=far, avoids_many=True, avoid_all=gates, moves={"jump"})
    add_row(rows, kind="NO_TRAPS", moves={"jump", "crouch"})
    add_row(rows, kind="INSIDE", place=bounds, moves={"jump"})


def build_level(folder):
    bpy.ops.wm.open_mainfile(filepath=str(folder / "level.blend"))
    dress_the_level(folder)
    add_hero_s_takes(bpy.data.objects["Hero"], folder)
    add_engine_characters(folder)
    add_glider(folder)
    add_questions()


def build_course(_folder):
    """The demo route has every built-in move, and its course every role."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    root = demo_course.add_demo_course(bpy.context.scene)
    api.unbind_rig(root)
    take = api.add_take(root, api.simulate(json.loads(demo_course.ROUTE.read_text())), "Every Move")
    api.mark_test(take, "Finish")
    for event in ("vault", "ladder", "launch"):
        add_row(take.item.expected, event=event, rule="EXACTLY")


def add_action(rig, name, poses):
    """Each pose has a matrix for each bone."""
    rig.animation_data_create().action = None
    for frame, pose in enumerate(poses, 1):
        for bone, matrix in zip(rig.pose.bones, pose, strict=True):
            bone.matrix_basis = matrix.T
            bone.keyframe_insert("rotation_quaternion", frame=frame)
            if bone.name in ("root", "hips"):
                bone.keyframe_insert("location", frame=frame)
    action, rig.animation_data.action = rig.animation_data.action, None
    action.name, action.use_fake_user = name, True
    return action


def add_plain_rig():
    """A rig with no IK, and with clips that are cut from the built-in poses."""
    rig, root = rigs.add_figure(), api.add_character()
    api.bind_rig(root, rig)
    before = set(bpy.data.actions)
    api.bake(root, scenes.add_take(root, (1, STILL), (3, (0.35, 0)), (1, STILL, "crouch")))
    poses = scenes.on_frames(range(1, 120), lambda: [b.matrix_basis for b in rig.pose.bones])
    api.unbind_rig(root)
    bpy.data.batch_remove([root, *root.children, *(set(bpy.data.actions) - before)])
    cycle = min(range(15, 36), key=lambda length: np.abs(poses[50 + length] - poses[50]).sum())
    add_action(rig, "Walk", poses[50 : 51 + cycle])
    add_action(rig, "Duck", poses[[0, 0, 118, 118, 118, 118, 118, 118, 0, 0]])
    rig.animation_data.action = add_action(rig, "Idle", poses[:12])
    rig.name, rig.parent = "Plain Rig", scenes.add_object("Stand")
    return rig


def build_bodies(_folder):
    """Gives the actions that each character's bake made."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scenes.add_mesh("Floor", levels.box(-10, 10, -10, 20, -1, 0))
    rig = add_plain_rig()
    bpy.context.scene.frame_set(1)
    names = "Plain", "Mannequin", "Borrower", "Rigify"
    roots = [add_character(name, (0, 3 * number, 0)) for number, name in enumerate(names)]
    plain, mannequin, borrower, rigify = roots
    api.bind_rig(plain, rig, {"neck": "", "head": "neck"})
    api.add_mannequin(mannequin)
    api.add_mannequin(borrower)
    api.use_clips(borrower, rig)
    borrower.traverse.rig.root_bone = "hips"
    api.bind_rig(rigify, rigs.add_rigify())
    # Rigify's widgets and its panel's script would only make the file larger.
    widgets = {bone.custom_shape for bone in rigify.traverse.rig.armature.pose.bones} - {None}
    bpy.data.batch_remove([*widgets, *bpy.data.texts])

    made = {}
    for root in roots:
        take = add_take(root, "Hop", (0.6, (0.4, 0)), (0.9, EAST, "jump"), (0.4, STILL))
        if root in (plain, mannequin):
            api.place_clip(take, bpy.data.actions["Duck"], 36, speed=1.25)
            take.item.placed[0].length = 6
        before = set(bpy.data.actions)
        api.bake(root, take)
        made[root.name] = sorted(action.name for action in set(bpy.data.actions) - before)
    layered = mannequin.traverse.rig.armature
    for frame, turn in ((1, 0), (21, 0.25)):
        layered.pose.bones["head"].rotation_quaternion = (1, turn, 0, 0)
        layered.keyframe_insert('pose.bones["head"].rotation_quaternion', frame=frame)
    layered.animation_data.action.name = "Nod"
    return {"made": made}


def write_blend(folder, name, build):
    """Gives what the file holds once it is opened again."""
    extras, path = build(folder) or {}, str(folder / f"{name}.blend")
    bpy.context.scene.frame_set(1)
    bpy.data.orphans_purge(do_recursive=True)
    bpy.ops.wm.save_as_mainfile(filepath=path, compress=True)
    bpy.ops.wm.open_mainfile(filepath=path)
    return {"contents": reading["contents"](), "playback": reading["playback"](), **extras}


def write_routes(folder):
    """Those that a user types. Gives the motion of each that names a preset."""
    hop = scenes.steps((0.3, NORTH), (0.3, NORTH, "jump"), (0.1, NORTH), (1.5, NORTH, "jump"))
    named = {"route_with_preset": "Parkour", "route_with_saved_preset": "Saved"}
    routes = {
        name: {"preset": preset, "start": [-4, -8, 0], "steps": hop}
        for name, preset in (named | {"route_with_engine_preset": "Unreal"}).items()
    }
    for route in routes.values():
        route["expect"] = [{"event": "jump"}, {"never": "respawn"}]
    routes["route_with_questions"] = {
        "character": "Asker",
        "expect": [
            {"reachable": "Coins", "within": 0.4, "before": 20, "window": 0.2},
            {"unreachable": "Coin.001", "avoid": ["Gates"], "moves": ["jump"]},
            {"no_traps": True, "moves": ["jump"]},
            {"inside": "Bounds", "moves": ["jump"]},
        ],
    }
    for name, route in routes.items():
        assert api.run(route).passed, name
        (folder / f"{name}.json").write_text(json.dumps({"format": 1, **route}) + "\n")
    return {name: reading["motion"](api.simulate(routes[name])) for name in named}


def write_reports(folder):
    level, short = folder / "level.blend", folder / "route_with_state.json"
    command = "--python", folder / "glide.py", "--command", "traverse"
    scenes.blender(*command, "run", level, short, "--trace", folder / "trace.json", check=True)
    report = "--from", "Asker", "--moves", "jump", "--report", folder / "reach.json"
    scenes.blender(*command, "reach", level, *report, check=True)
    hero = bpy.data.objects["Hero"]
    [ride] = (take for take in api.takes(hero) if take.name == "Trimmed on the Lift")
    api.export(hero, ride, folder / "shot.glb")
    (folder / "shot.glb").unlink()


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch, "files")
    folder.mkdir()
    bpy.context.preferences.filepaths.save_version = 0
    expected = {"controls": write_what_needs_a_window(folder)}
    (folder / "glide.py").write_text(abilities.GLIDE_SOURCE)
    api.register_ability(abilities.GLIDE)
    for name, build in (("course", build_course), ("bodies", build_bodies), ("level", build_level)):
        expected[name] = write_blend(folder, name, build)
    bpy.context.scene.frame_set(1)
    expected["routes"] = write_routes(folder)
    write_reports(folder)
    bpy.context.view_layer.objects.active = bpy.data.objects["Hero"]
    bpy.ops.traverse.recover_play()
    expected["recovered"] = reading["motion"](api.takes(bpy.data.objects["Hero"])[-1].trace)
    (folder / "expected.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")
    shutil.copytree(folder, output, dirs_exist_ok=True)
