"""Cut a whole shot with real keys: hand keys, two takes, a pursuer, polish and notes."""

import numpy as np
import pytest
from pytest import approx

from support.scenes import needs_assets

STAGE = """
import math, mathutils
from bl_ext.user_default.traverse.addon.scene.directing import listing
from support import baked_motion, rigs, shots
bpy.data.batch_remove(list(bpy.data.objects))
body = baked_motion.on_a_floor({name!r})
body.root.rotation_euler.z = math.pi / 2
scenes.add_mesh("Block", levels.block(13, 3.1, depth=12, width=3))
scene.frame_end = 300
space.show_gizmo, space.show_gizmo_navigate, space.show_region_toolbar = True, False, False
view = space.region_3d
view.view_location, view.view_distance = (7, 0, 0.5), 15
view.view_rotation = mathutils.Euler((math.radians(55), 0, 0)).to_quaternion()
rig_name = body.armature.name
floor = body.paths(body.toes, [1])[..., 2].min()

def hero():
    '''Found again each time, since an undo leaves no reference good.'''
    body.root, body.armature = bpy.data.objects["Character"], bpy.data.objects[rig_name]
    return body

def take():
    return api.takes(hero().root)[hero().root.traverse.active_take]

def select(*objects):
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    for each in bpy.context.scene.objects:
        each.select_set(each in objects)
    bpy.context.view_layer.objects.active = objects[-1]

def select_bones(*names):
    select(rig := hero().armature)
    bpy.ops.object.mode_set(mode="POSE")
    for bone in rig.pose.bones:
        (bone if hasattr(bone, "select") else bone.bone).select = bone.name in names

def choose(name, beat=0):
    select(root := hero().root)
    root.traverse.active_take = [each.name for each in api.takes(root)].index(name)
    listing.listing(take()).active = beat
    bpy.ops.ed.undo_push()

def keyed_frames(obj):
    curves = scenes.curves_of(obj.animation_data.action).values()
    return sorted({{key.co[0] for curve in curves for key in curve.keyframe_points}})

def own_work():
    camera, cut = bpy.data.objects["Camera"], bpy.context.scene.timeline_markers["Cut"]
    return keyed_frames(hero().armature), keyed_frames(camera), cut.frame

select(body.root)
bpy.ops.ed.undo_push()
"""
CAMERA = """
camera = scenes.add_object("Camera", bpy.data.cameras.new("Camera"))
scenes.key_linear(camera, "location", {1: (0, -8, 1), 66: (7, -8, 1), 281: (20, -8, 4)})
scene.timeline_markers.new("Cut", frame=106).camera = camera
"""
CROUCHES = {
    "Rigify": {"torso": "gz-0.4 ry30"},
    "Quaternius": {
        "DEF-hips": "gz-0.3",
        "DEF-spine.001": "ry30",
        "DEF-upper_arm.L": "rx-70",
        "DEF-upper_arm.R": "rx70",
        **{
            f"DEF-{bone}.{side}": f"ry{degrees}"
            for bone, degrees in (("thigh", -49), ("shin", 98), ("foot", -49))
            for side in "LR"
        },
    },
}
POLISH = {
    "Rigify": ("upper_arm_fk.R", "torso", "gz-0.1", "head"),
    "Quaternius": ("DEF-upper_arm.R", "DEF-spine.001", "ry20", "DEF-head"),
}
"""The bone that waves, the one that gives with the landing and how, and the head."""
TYPED = {"-": "minus", ".": "period"}


def go_to(window, frame):
    window.do(f"scene.frame_set({frame})")


def press(window, button, arguments=""):
    """As a button of the panel does, with its undo step."""
    window.do(f"bpy.ops.traverse.{button}('INVOKE_DEFAULT', True, {arguments})")
    window.wait("not window.modal_operators")


def key_pose(window, frame, moves, is_polish=False):
    """Each move is what is typed with that bone selected, such as `gz-0.4`. Then it is keyed."""
    go_to(window, frame)
    window.point_at(250, 300)
    for bone, typed in moves.items():
        window.do(f"select_bones({bone!r})")
        for move in typed.split():
            keys = (TYPED.get(letter, letter) for letter in move)
            window.xdotool("key", "--delay", 20, *keys, "Return")
            window.settle()
        press(window, "key_pose") if is_polish else window.tap("i")
        window.settle()


def play(window, arguments, *rows):
    """Rows of ticks and keys. It is paused and stepped, so a slow display gives the same take."""
    window.point_at(250, 300)
    window.do(f"""
        bpy.ops.traverse.play('INVOKE_DEFAULT', {arguments})
        Session.current.transport.toggle_pause()
    """)
    total, held = 0, set()
    for ticks, *keys in rows:
        for key in held - set(keys):
            window.up(key)
        for key in set(keys) - held:
            window.xdotool("click", "--repeat", 4, 5) if key == "slower" else window.down(key)
        total, held = total + ticks, set(keys) - {"slower"}
        # Blender takes some quick presses for a held key, so those are made up.
        for _ in range(ticks):
            if left := total - window.get("len(session.trace.commands)"):
                window.xdotool("key", "--delay", 6, *["period"] * left)
                window.settle()
            else:
                break
    window.up("w")
    window.end("Return")


def key_over_the_bake(window, bone, moves):
    for frame, typed in moves.items():
        key_pose(window, frame, {bone: typed}, is_polish=True)


def set_length(window, name, frames):
    window.do(f"choose({name!r}, 3); hero().root.traverse.beat_length = {frames}")
    window.do("bpy.ops.ed.undo_push()")  # As typing in the field does.


def joints(window, first, last):
    return np.array(window.get(f"shots.joints(hero(), range({first}, {last + 1})).tolist()"))


def jolt(window, frame, reach):
    """The most that any joint's step changes, within some frames of one."""
    points = joints(window, frame - reach - 1, frame + reach + 1)
    return np.linalg.norm(np.diff(points, 2, axis=0), axis=2).max()


def block_the_shot(window, crouch):
    """A crouch until frame 20, a run with a jump until 76, and a climb and two stops until 263."""
    for frame, moves in ((1, dict.fromkeys(crouch, "")), (12, crouch)):
        key_pose(window, frame, moves)
    key_pose(window, 20, dict.fromkeys(crouch, ""))
    crouching = joints(window, 1, 19)
    go_to(window, 20)
    play(window, "", (70, "w"), (12, "w", "space"), (58, "w"))
    climb = (36, "w"), (20, "w", "space"), (125, "w")
    play(window, "from_end=True", *climb, (130,), (75, "w", "slower"), (40,))
    set_length(window, "Take 2", 30)

    window.do("scene.cursor.location = -4, 0, 0")
    press(window, "add_character", "body='MANNEQUIN'")
    press(window, "follow")
    window.do("select(bpy.context.view_layer.objects.active, hero().root)")
    for frame, button in ((175, "look_at"), (205, "face")):
        go_to(window, frame)
        press(window, button)
    return crouching


def give_a_hold_and_a_landing(window):
    window.do("choose('Take 1'); scene.frame_set(36)")
    press(window, "hold")
    said, landing = window.get("take().item.note, take().beats[-2].position")
    mark = np.add(landing, (0.4, -0.3, 0))
    window.drag(window.pixel_of(landing), window.pixel_of(mark))
    window.let_go()
    assert window.get("take().beats[-2].position") == approx(mark, abs=0.08)
    return said


@pytest.mark.parametrize("name", ["Rigify", pytest.param("Quaternius", marks=needs_assets)])
def test_a_shot_is_cut_polished_and_given_three_notes(window, name):
    window.do(STAGE.format(name=name))
    crouching = block_the_shot(window, CROUCHES[name])
    arm, torso, give, head = POLISH[name]
    plain = joints(window, 170, 263)
    key_over_the_bake(window, arm, {271: "rx140", 275: "rx-30"})
    press(window, "bake")
    key_over_the_bake(window, torso, {66: give})
    window.do("before = keyed_frames(hero().armature)")
    key_over_the_bake(window, head, {156: "ry-25"})
    window.tap("ctrl+z")
    window.wait("keyed_frames(hero().armature) == before")
    window.tap("ctrl+shift+z")
    window.wait("156 in keyed_frames(hero().armature)")
    window.do(CAMERA)
    keys = np.array([60, 66, 72, 150, 156, 162, 265, 271, 275, 281])
    assert window.get("own_work()") == (keys.tolist(), [1, 66, 281], 106)
    assert joints(window, 170, 263) == approx(plain, abs=0.03)
    waving = joints(window, 265, 281)
    assert np.ptp(waving[..., 2], axis=0).max() > 0.7

    said = give_a_hold_and_a_landing(window)
    for words in ("12 frames later", "Take 2 Directed", "of yours", "Camera", "1 cut", "follows"):
        assert words in said
    assert window.get("own_work()") == ((keys + 12).tolist(), [1, 78, 293], 118)

    window.do("choose('Take 2 Directed', 3); before = scenes.snapshot()")
    set_length(window, "Take 2 Directed", 40)
    assert "10 frames later" in window.get("take().item.note")
    later = keys + np.where(keys > 136, 22, 12)
    assert window.get("own_work()") == (later.tolist(), [1, 78, 303], 118)
    assert joints(window, 287, 303) == approx(waving, abs=0.1)
    window.point_at(250, 300)
    window.tap("ctrl+z")
    window.wait("round(take().beats[3].length) == 30")
    assert window.get("scenes.snapshot() == before")

    assert joints(window, 1, 19) == approx(crouching, abs=0.005)
    # No join is harsher than the run is by itself, and the last is between two still poses.
    assert max(jolt(window, 20, 3), jolt(window, 88, 3)) < jolt(window, 167, 8) * 1.25
    assert jolt(window, 275, 1) < 0.03
    for join in (20, 88):
        assert window.get(f"shots.skated(hero(), range({join - 8}, {join + 12}), floor)") < 0.03
    assert window.get("shots.skated(hero(), range(180, 294), floor + 3.1)") < 0.1
    backing = np.array(window.get("scenes.world_path(hero().root, [228, 262]).tolist()"))
    facing = window.get("(hero().root.matrix_world.to_3x3() @ mathutils.Vector((0, -1, 0)))[:]")
    assert np.dot(backing[1] - backing[0], facing) < -1.5
