"""No operator, API call or background refresh changes a value that it was not asked to."""

import json
import re
import subprocess
import sys

import bpy
import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.overlay import updates
from bl_ext.user_default.traverse.addon.scene.takes import recovery
from support import levels
from support import operator_calls as calls
from support.abilities import GLIDE, registered
from support.captures import idle, write_bvh
from support.file_state import changes, file_state
from support.runs import EAST, IDLE
from support.scenes import (
    Nodes,
    add_bone_rig,
    add_floor,
    add_mesh,
    add_object,
    add_shape_key,
    add_take,
    curves_of,
    key_linear,
    on_frames,
    save_and_reopen,
    steps,
    world_path,
)

pytestmark = pytest.mark.usefixtures("scene")
CRATE = levels.box(-0.5, 0.5, 1, 2, 0, 1)


def fill_with_unkeyed_edits(scene):
    """Animate every kind of data, go to a frame, and then give each value one that is not keyed."""
    edits = []

    def animate(owner, path, first, last, typed):
        def put(value):
            if path.startswith("["):
                owner[path[2:-2]] = value
            else:
                setattr(owner, path, value)

        for frame, value in ((1, first), (20, last)):
            put(value)
            owner.keyframe_insert(path, frame=frame)
        edits.append(lambda: put(typed))

    camera = scene.camera = add_object("Camera", bpy.data.cameras.new("Camera"))
    animate(camera.data, "lens", 50, 60, 24)
    animate(camera.data.dof, "focus_distance", 1, 9, 77)
    scene.timeline_markers.new("Cut", frame=2).camera = add_object("Other", camera.data)
    edits.append(lambda: setattr(scene, "camera", camera))
    animate(add_object("Lamp", bpy.data.lights.new("Lamp", "POINT")).data, "energy", 1, 9, 300)
    scene.world = bpy.data.worlds.new("Sky")
    animate(scene.world, "color", (0, 0, 0), (1, 1, 1), (1, 0, 0))
    animate(scene.view_settings, "exposure", 0, 1, -3)

    lift = add_mesh("Lift", CRATE)
    animate(lift, "location", (0, 0, 0), (0, 0, 2), (3, 0, 0))
    animate(lift, '["odd.name"]', 0.0, 1.0, 7.0)
    animate(lift, '["triple"]', [0.0] * 3, [1.0] * 3, [4.0, 5.0, 6.0])
    animate(lift.modifiers.new("Array.1", "ARRAY"), "count", 1, 3, 5)
    animate(lift.constraints.new("LIMIT_SCALE"), "influence", 0, 1, 0.9)
    animate(add_shape_key(lift, lambda points: points * 1.1, {}), "value", 0, 1, 0.9)
    nodes = Nodes(lift)
    moved = nodes.add("Transform", {"Geometry": nodes.input})
    nodes.give(moved)
    animate(moved.inputs["Translation"], "default_value", (0, 0, 0), (0, 1, 0), (0, 0, 1))
    animate(add_mesh("Gate", CRATE), "hide_viewport", False, False, True)
    animate(add_mesh("Ghost", CRATE), "display_type", "SOLID", "SOLID", "WIRE")

    paint = bpy.data.materials.new("Paint")
    if not paint.node_tree:
        paint.use_nodes = True
    animate(paint, "roughness", 0, 1, 0.77)
    animate(paint.node_tree.nodes["Principled BSDF"].inputs["Metallic"], "default_value", 0, 1, 0.9)
    root = bpy.data.objects["Character"]
    prop = add_mesh("Prop", CRATE, parent=root)
    prop.data.materials.append(paint)
    animate(prop, "location", (9, 0, 0), (9, 0, 1), (3, 0, 0))

    extra = add_bone_rig("Extra")
    animate(extra.pose.bones[0], "scale", (1, 1, 1), (2, 2, 2), (5, 5, 5))
    animation = extra.animation_data
    strip = animation.nla_tracks.new().strips.new("Grow", 1, animation.action)
    animation.action, strip.use_animated_influence = None, True
    animate(strip, "influence", 0.2, 0.4, 0.9)

    # One mover that only the scene's own change of frame can show.
    driver = add_mesh("Clock", CRATE).driver_add("location", 2).driver
    [target] = driver.variables.new().targets
    target.id_type, target.id, target.data_path = "SCENE", scene, "frame_current"
    driver.expression = "var / 100"

    bpy.context.view_layer.objects.active = root
    scene.frame_set(8, subframe=0.25)
    for edit in edits:
        edit()


def stepped_by_hand():
    character = api.Character(api.load_world(), (0, 0, 0))
    for _ in range(3):
        character.tick(EAST)


def refreshed(scene):
    bpy.ops.traverse.run_tests()
    options = scene.traverse
    options.live_update = options.show_arcs = options.show_colliders = True
    updates._update_now()
    options.live_update = options.show_arcs = options.show_colliders = False


def come_and_go():
    with registered(GLIDE):
        pass


def forbid_a_stroll(root):
    stroll = api.simulate({"steps": steps((2, EAST)), "settings": {"walk_speed": 1.2}})
    api.bake(root, take := api.add_take(root, stroll))
    api.forbid_motion(take, 1, 99)


def api_calls(scene, folder):
    root = bpy.data.objects["Character"]
    take, route = api.takes(root)[0], {"character": "Character", "steps": steps((0.3, EAST))}
    return {
        "load_world": api.load_world,
        "Character": stepped_by_hand,
        "simulate": lambda: api.simulate(route),
        "run": lambda: api.run(route | {"expect": [{"reach": "Lift"}]}),
        "find_route": lambda: api.find_route((0, 0, 0), (2, 0, 0)),
        "takes": lambda: api.takes(root),
        "export": lambda: api.export(root, take, folder / "shot.fbx", scene.camera),
        "add_take": lambda: api.add_take(root, take.trace),
        "add_character": api.add_character,
        "bake": lambda: api.bake(root, take),
        "bake_camera": lambda: api.bake_camera(take),
        "resimulate": lambda: api.resimulate(root, take),
        "direct": lambda: api.direct(take, 1, height=1.35),
        "pause": lambda: api.pause(take, 1, 2),
        "set_duration": lambda: api.set_duration(
            add_take(root, (0.3, EAST, "dash"), settings={"dash": True, "dash_speed": 3}), 1, 9
        ),
        "ease": lambda: api.ease(take, 1, 4),
        "refit": lambda: api.refit(take),
        "take_through": lambda: api.take_through(root, [{"at": (1, 0, 0)}]),
        "look_at": lambda: api.look_at(take, "Clock", 2, 9),
        "face": lambda: api.face(take, "Clock", 2, 9),
        "follow": lambda: api.follow(root, calls.add_leader()),
        "route_from": lambda: api.route_from(root, 5),
        "mark_test": lambda: api.mark_test(take, "Lift"),
        "set_role": lambda: api.set_role(bpy.data.objects["Lift"], "no_climb"),
        "timing_windows": lambda: api.timing_windows(api.simulate(route)),
        "duplicate_take": lambda: api.duplicate_take(take),
        "trim_take": lambda: api.trim_take(take, 2, 9),
        "delete_take": lambda: api.delete_take(api.duplicate_take(take)),
        "add_mannequin": lambda: api.add_mannequin(root),
        "bind_rig": lambda: api.bind_rig(root, bpy.data.objects["Spare Rig"]),
        "bone_map": lambda: api.bone_map(root),
        "use_clips": lambda: api.use_clips(root, bpy.data.objects["Spare Rig"]),
        "import_clips": lambda: api.import_clips(root, [write_bvh(folder / "Idle.bvh", idle(), 1)]),
        "rig_problems": lambda: api.rig_problems(root),
        "place_clip": lambda: api.place_clip(take, bpy.data.actions["Walk"], 3),
        "plant_feet": lambda: (api.bake(root, take), api.plant_feet(take)),
        "find_loop": lambda: api.find_loop(root, bpy.data.actions["Walk"]),
        "add_motion": lambda: api.add_motion(root, [write_bvh(folder / "Idle.bvh", idle(), 1)]),
        "share_motion": lambda: api.share_motion(root, None),
        "fit_motion": lambda: api.fit_motion(root),
        "set_style": lambda: api.set_style(take, "tired", 1, 9),
        "another_performance": lambda: api.another_performance(take),
        "forbid_motion": lambda: forbid_a_stroll(root),
        "motion_sources": lambda: api.motion_sources(take),
        "register_ability": come_and_go,
        "fit_capsule": lambda: api.fit_capsule(root),
        "fit_speeds": lambda: api.fit_speeds(root),
        "unbind_rig": lambda: api.unbind_rig(root),
        "refresh": lambda: refreshed(scene),
    }


OURS = r"objects\[Character\]\.traverse\.|scenes\[Scene\]\.traverse\.last_character"
SELECTION = r"scenes\[Scene\]\.view_layers"
CAPSULE = r"(objects|meshes)\[Character Capsule[.\d]*\]"
BODY = CAPSULE + r"|objects\[(Spare )?Rig\]\.(parent|matrix_parent|animation_data|pose)"
POSE = r'objects\[Character\](\.(animation_data|location|rotation_euler)|\["\w+"\])'
FIRST_USE = r"actions\[Rig Walk\]\.id_root"  # Blender 4.3 fills it in when an action first plays.
BAKE = rf"{POSE}|{CAPSULE}|objects\[Rig\]\.(animation_data|pose)"
LIBRARY = r"texts\[Character Motion\]\.traverse\."
ASKED = {
    **dict.fromkeys(("bake", "plant_feet", "follow"), BAKE),
    **dict.fromkeys(("add_motion", "remove_capture", "allow_motion"), LIBRARY),
    "forbid_motion": f"{BAKE}|{LIBRARY}",
    "fit_motion": CAPSULE,
    **dict.fromkeys(("add_mannequin", "bind_rig", "unbind_rig", "remove_clip"), BODY),
    **dict.fromkeys(("apply_preset", "fit_capsule"), CAPSULE + r"|objects\[Rig\]\.scale"),
    "fit_speeds": CAPSULE,
    "use_clips": r'objects\[Spare Rig\]\["traverse_lender"\]',
    "set_role": r".*\.traverse_role",
    "fit_frame_range": r"scenes\[Scene\]\.frame_end",
}
"""What each may change, beside the character's own properties. A displaced action is also kept."""


@pytest.mark.parametrize("is_rigged", [False, True])
@pytest.mark.slow
def test_nothing_changes_but_what_was_asked(scene, tmp_path, is_rigged):
    calls.add_level()
    calls.add_cast(is_rigged)
    save_and_reopen(tmp_path / "start.blend")
    of_the_rig = (
        "fit_capsule",
        "fit_speeds",
        "unbind_rig",
        "bone_map",
        "use_clips",
        "import_clips",
        "rig_problems",
        "place_clip",
        "plant_feet",
        *("find_loop", "add_motion", "share_motion", "fit_motion", "set_style"),
        *("another_performance", "forbid_motion", "motion_sources", "look_at"),
    )
    operators = [*calls.CHANGE_THE_RIG, "export"]
    functions = [name for name in api_calls(bpy.context.scene, tmp_path) if name not in of_the_rig]
    if is_rigged:
        functions = [*of_the_rig, "export", "bake"]
    else:
        operators = [*calls.CHANGE_THE_FILE, *calls.CHANGE_NOTHING]

    faults = {}
    for name, is_operator in [*((n, True) for n in operators), *((n, False) for n in functions)]:
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "start.blend"))
        fill_with_unkeyed_edits(bpy.context.scene)
        before = file_state()
        if is_operator:
            calls.call(name, tmp_path)
        else:
            api_calls(bpy.context.scene, tmp_path)[name]()
        allowed = "|".join(
            [OURS, ASKED.get(name, OURS), r"actions\[.*Walk.*\]\.use_fake_user", FIRST_USE]
        )
        if changed := [p for p in changes(before, file_state()) if not re.match(allowed, p)]:
            faults[name] = changed[:5]
    assert faults == {}


def test_every_api_call_is_tried(tmp_path):
    calls.add_level()
    calls.add_cast(is_rigged=False)
    functions = {name for name in api.__all__ if name.islower() and "obstacle" not in name}
    functions.remove("unregister_ability")
    assert functions <= api_calls(bpy.context.scene, tmp_path).keys()


def test_the_comparison_sees_an_unkeyed_edit_go(scene):
    calls.add_level()
    calls.add_cast(is_rigged=False)
    fill_with_unkeyed_edits(scene)
    before = file_state()
    scene.frame_set(8, subframe=0.25)
    changed = " ".join(changes(before, file_state()))
    lost = "lens focus_distance energy color exposure odd.name triple count influence .value"
    lost += " Translation hide_viewport display_type roughness Metallic scale camera"
    assert [word for word in lost.split() if word not in changed] == []


@pytest.mark.parametrize("is_background", [False, True])
def test_reading_another_scene_keeps_an_unkeyed_edit_of_what_they_share(scene, is_background):
    crate, other = add_mesh("Crate", CRATE), bpy.data.scenes.new("Other")
    other.collection.objects.link(crate)
    other.frame_current = 10
    key_linear(crate, "location", {1: (0, 0, 0), 20: (0, 0, 2)})
    scene.background_set = other if is_background else None
    bpy.context.view_layer.update()
    crate.location.x = 3
    api.load_world(scene if is_background else other)
    assert crate.location.x == 3


def add_a_bone(rig):
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones.new("Tail").tail = (0, 1, 0)
    bpy.ops.object.mode_set(mode="OBJECT")


MANNEQUIN_EDITS = {
    "shape key": lambda rig, body: body.shape_key_add(),
    "bone": lambda rig, body: add_a_bone(rig),
    "vertex": lambda rig, body: setattr(body.data.vertices[99].co, "x", 1),
    "weight": lambda rig, body: body.vertex_groups[0].add([3], 0.5, "REPLACE"),
    "UV map": lambda rig, body: body.data.uv_layers.new(),
    "material": lambda rig, body: body.data.materials.append(bpy.data.materials.new("Skin")),
    "colour": lambda rig, body: setattr(body.data.materials[1], "diffuse_color", (1, 0, 0, 1)),
    "modifier": lambda rig, body: body.modifiers.new("Smooth", "SUBSURF"),
    "constraint": lambda rig, body: rig.pose.bones["head"].constraints.new("DAMPED_TRACK"),
    "bone's scale": lambda rig, body: setattr(rig.pose.bones["head"], "scale", (2, 2, 2)),
    "pose": lambda rig, body: setattr(rig.pose.bones["head"], "location", (0, 0.1, 0)),
    "property": lambda rig, body: rig.__setitem__("note", "mine"),
    "name": lambda rig, body: setattr(body, "name", "Hero"),
    "child": lambda rig, body: add_object("Hat", parent=body),
    "target": lambda rig, body: setattr(
        add_object("Eye").constraints.new("TRACK_TO"), "target", rig
    ),
}


@pytest.mark.parametrize("edit", ["baked", "new", *MANNEQUIN_EDITS])
def test_unbinding_deletes_the_mannequin_only_if_it_is_as_it_was_made(tmp_path, edit):
    add_floor()
    root = api.add_character()
    rig = api.add_mannequin(root)
    if edit in MANNEQUIN_EDITS:
        MANNEQUIN_EDITS[edit](rig, *rig.children)
    elif edit == "baked":
        root.traverse.settings.height = 1.5
        api.bake(root, add_take(root, (0.5, EAST)))
    save_and_reopen(tmp_path / "shot.blend").frame_set(5)
    api.unbind_rig(bpy.data.objects["Character"])
    assert ("Character Rig" in bpy.data.objects) == (edit in MANNEQUIN_EDITS)


@pytest.fixture
def rigged():
    add_floor()
    root = api.add_character()
    return root, api.add_mannequin(root), add_take(root, (1, EAST))


def test_a_bone_that_nothing_animates_keeps_its_pose(rigged):
    root, rig, take = rigged
    add_a_bone(rig)
    bones = rig.pose.bones
    for size in (2, 3):
        bones["head"].scale, bones["Tail"].location = (size,) * 3, (size, 0, 0)
        api.bake(root, take)
        found = on_frames([1, 20], lambda: (*bones["head"].scale, bones["Tail"].location.x))
        assert found == approx(size)
    api.unbind_rig(root)
    assert (bones["head"].scale.x, bones["Tail"].location.x) == (3, 3)


def push_down(obj):
    animation = obj.animation_data
    strip = animation.nla_tracks.new().strips.new("Mine", 1, animation.action)
    strip.blend_type, animation.action = animation.action_blend_type, None


def add_layer(obj, owner, path, value, is_pushed_down):
    # So that the key holds the value itself, and not its difference from what plays under it.
    obj.animation_data_create().action_blend_type = "REPLACE"
    setattr(owner, path, value)
    owner.keyframe_insert(path, frame=1)
    obj.animation_data.action_blend_type = "COMBINE"
    if is_pushed_down:
        push_down(obj)


@pytest.mark.parametrize("is_baked_first", [True, False])
@pytest.mark.parametrize("is_pushed_down", [True, False])
def test_a_layer_stays_over_a_rig_s_bake(rigged, is_pushed_down, is_baked_first):
    root, rig, take = rigged
    head, turn = rig.pose.bones["head"], np.radians(63)
    api.bake(root, take)
    plain = on_frames([12], lambda: head.rotation_quaternion.normalized())[0]
    if not is_baked_first:
        rig.animation_data_clear()
    add_layer(
        rig, head, "rotation_quaternion", (np.cos(turn / 2), 0, np.sin(turn / 2), 0), is_pushed_down
    )
    for _ in range(2):
        api.bake(root, take)
        layered = on_frames([12], lambda: head.rotation_quaternion.normalized())[0]
        assert 2 * np.arccos(abs(layered @ plain)) == approx(turn, abs=1e-3)
    assert len(rig.animation_data.nla_tracks) == 1 + is_pushed_down


def test_the_lowest_layer_keeps_its_keyed_influence_or_else_the_bake_is_refused():
    add_floor()
    root = api.add_character()
    take = add_take(root, (1, IDLE))
    add_layer(root, root, "location", (0, 0, 2), is_pushed_down=True)
    [strip] = root.animation_data.nla_tracks[0].strips
    strip.use_animated_influence = True
    for frame, strip.influence in ((1, 0), (21, 1)):
        strip.keyframe_insert("influence", frame=frame)
    strip.frame_end_ui, noise = 30, strip.fcurves[0].modifiers.new("NOISE")
    with pytest.raises(api.TraverseError, match="add an empty NLA track"):
        api.bake(root, take)
    strip.fcurves[0].modifiers.remove(noise)
    api.bake(root, take)
    assert world_path(root, [1, 11, 21])[:, 2] == approx([0, 1, 2], abs=0.005)


@pytest.mark.parametrize("is_pushed_down", [True, False])
def test_a_layer_stays_over_the_root_s_bake(is_pushed_down):
    add_floor()
    root = api.add_character()
    api.bake(root, add_take(root, (1, IDLE)))
    push_down(root)
    add_layer(root, root, "location", (0, 0, 2), is_pushed_down)
    api.bake(root, add_take(root, (1, EAST), start=[0, 0, 0], settings={"acceleration": 1e5}))
    assert world_path(root, [25])[0] == approx((4, 0, 2), abs=0.005)


ACTION_EDITS = {
    "asset": lambda action: action.asset_mark(),
    "easing": lambda action: setattr(
        curves_of(action)["location", 0].keyframe_points[0], "easing", "EASE_IN"
    ),
    "group": lambda action: setattr(curves_of(action)["location", 0].group, "mute", True),
    "smoothing": lambda action: setattr(curves_of(action)["location", 0], "auto_smoothing", "NONE"),
    "cyclic": lambda action: setattr(action, "use_cyclic", True),
}


@pytest.mark.parametrize("edit", [None, *ACTION_EDITS])
def test_a_displaced_bake_is_replaced_only_if_it_is_as_it_was_made(tmp_path, edit):
    add_floor()
    root = api.add_character()
    for take in (add_take(root, (1, EAST)), add_take(root, (1, IDLE))):
        api.bake(root, take)
    if edit:
        ACTION_EDITS[edit](bpy.data.actions["Character Take 1"])
    save_and_reopen(tmp_path / "shot.blend")
    root = bpy.data.objects["Character"]
    api.bake(root, api.takes(root)[0])
    assert len(bpy.data.actions) == 2 + bool(edit)


def test_baking_a_duplicate_leaves_the_original_s_markers(scene):
    add_floor()
    root = api.add_character()
    api.bake(root, add_take(root, (1, IDLE, "jump")))
    first, copy = [marker.frame for marker in scene.timeline_markers], root.copy()
    scene.collection.objects.link(copy)
    api.bake(root, api.takes(root)[0])
    for _ in range(2):
        api.bake(copy, add_take(copy, (1, IDLE), (1, IDLE, "jump")))
    assert [marker.frame for marker in scene.timeline_markers] == first + [f + 24 for f in first]


def test_a_duplicate_of_a_test_is_a_test():
    floor = add_floor()
    item = add_take(api.add_character(), (0.1, EAST)).item
    item.is_test, item.goal, item.within, item.expected.add().event = True, floor, 2, "grab"
    bpy.ops.traverse.duplicate_take()
    copy = bpy.data.objects["Character"].traverse.takes[1]
    assert (copy.is_test, copy.goal, copy.within, copy.expected[0].event) == (
        True,
        floor,
        2,
        "grab",
    )


def test_an_unsaved_file_is_offered_only_its_own_play(tmp_path):
    def start_anew(size):
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        add_mesh("Floor", levels.floor(), scale=(size, size, 1))
        return api.add_character()

    start_anew(1)
    calls.cut_a_play_off(api.simulate({"steps": steps((1.5, EAST))}))
    bpy.data.objects["Floor"].location.z = -1
    assert bpy.ops.traverse.recover_play.poll()
    root = start_anew(2)
    assert not bpy.ops.traverse.recover_play.poll()
    start_anew(1)
    assert bpy.ops.traverse.recover_play.poll()  # As when its autosave is opened.
    root = start_anew(2)
    bpy.ops.traverse.recover_other_play(filepath=str(recovery.left_behind()[0]))
    assert (api.takes(root)[0].trace.duration, recovery.left_behind()) == (1.5, [])


@pytest.mark.slow
def test_a_play_that_is_going_on_elsewhere_is_not_offered(tmp_path):
    add_floor()
    api.add_character()
    save_and_reopen(tmp_path / "level.blend")
    journal = recovery.Journal(api.simulate({"steps": steps((1.5, EAST))}))
    journal.keep_up()
    ask = "import bpy; print('offered', bpy.ops.traverse.recover_play.poll())"
    command = [bpy.app.binary_path, "-b", bpy.data.filepath, "--python-expr", ask]
    assert "offered False" in subprocess.check_output(command, text=True)
    journal.close()
    assert "offered True" in subprocess.check_output(command, text=True)


@pytest.mark.skipif(sys.platform == "win32", reason="that need POSIX's limit on a file's size")
@pytest.mark.parametrize("is_compressed", [True, False])
@pytest.mark.slow
def test_a_full_disk_leaves_the_old_file_whole(tmp_path, is_compressed):
    add_floor()
    level, old, route = (tmp_path / name for name in ("level.blend", "old.blend", "route.json"))
    for path in (level, old):
        bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=is_compressed)
    route.write_text(json.dumps({"steps": steps((1, EAST))}))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    script = f"""
import resource, signal, sys
from bl_ext.user_default.traverse.addon import cli
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
sys.exit(cli.main({["run", str(level), str(route), "--save", str(old)]}))"""
    done = subprocess.run([bpy.app.binary_path, "-b", "--python-expr", script], capture_output=True)
    assert (done.returncode, b"old.blend: cannot be written" in done.stderr) == (2, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
