"""A broken level never passes."""

import json
from pathlib import Path
from xml.etree import ElementTree

import bpy
import pytest

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon import cli
from bl_ext.user_default.traverse.addon.live import findings
from support.levels import block, box, sheet
from support.runs import EAST
from support.scenes import (
    Nodes,
    add_collection,
    add_mesh,
    add_object,
    add_take,
    blender,
    curves_of,
    key_linear,
    save_and_reopen,
    steps,
)

WALL = block(3, 9, depth=1)


@pytest.fixture(autouse=True)
def folder(scene, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PWD", str(tmp_path))
    add_mesh("Floor", sheet(-8, 12, -4, 4, 0))
    add_object("Door", location=(7, 0, 0))
    return tmp_path


def add_test():
    item = add_take(api.add_character(), (2, EAST)).item
    item.is_test, item.goal = True, bpy.data.objects["Door"]
    return item


def save():
    bpy.ops.wm.save_as_mainfile(filepath=str(Path("level.blend").absolute()))


def link(folder, block):
    """Move a block of data to a library, and give it as linked from there."""
    kind, name = {"OBJECT": "objects", "MESH": "meshes"}.get(block.id_type), block.name
    kind = kind or f"{block.id_type.lower()}s"
    bpy.data.libraries.write(str(folder / "kit.blend"), {block})
    bpy.data.batch_remove([block, *getattr(block, "objects", ())])
    with bpy.data.libraries.load(str(folder / "kit.blend"), link=True) as (_, wanted):
        setattr(wanted, kind, [name])
    return getattr(wanted, kind)[0]


def wall_collection(folder):
    add_mesh("Wall", WALL, kit := add_collection("Kit"))
    return link(folder, kit)


WAYS_TO_LINK = {
    "object": lambda at: bpy.context.scene.collection.objects.link(
        link(at, add_mesh("Wall", WALL))
    ),
    "mesh": lambda at: add_object("Linked", link(at, add_mesh("Wall", WALL).data)),
    "collection": lambda at: bpy.context.scene.collection.children.link(wall_collection(at)),
    "instance": lambda at: add_object(
        "Instance", instance_type="COLLECTION", instance_collection=wall_collection(at)
    ),
}


@pytest.mark.parametrize("way", WAYS_TO_LINK)
def test_a_missing_library_is_bad_input(folder, capsys, way):
    add_test()
    WAYS_TO_LINK[way](folder)
    save()
    assert cli.main(["check", "level.blend"]) == 1
    (folder / "kit.blend").unlink()
    (folder / "route.json").write_text(json.dumps({"steps": []}))
    question = "level.blend", "--from", "0,0,0"
    for command in (
        ["check", "level.blend"],
        ["run", "level.blend", "route.json"],
        ["solve", *question, "--to", "Door", "--route", "out.json"],
        ["reach", *question, "--report", "out.json"],
    ):
        capsys.readouterr()
        assert cli.main(command) == 2
        assert "kit.blend is missing" in capsys.readouterr().err
    with pytest.raises(api.TraverseError, match=r"kit\.blend is missing"):
        api.run({"steps": [], "expect": [{"never": "jump"}]})
    with pytest.raises(RuntimeError, match=r"kit\.blend is missing"):
        bpy.ops.traverse.run_tests()
    assert "kit.blend" in findings.omissions_of(bpy.context.scene)[0]
    assert api.simulate({"steps": steps((1, EAST))}).duration == 1


def test_a_missing_material_is_no_part_of_the_level(folder):
    add_test()
    bpy.data.meshes["Floor"].materials.append(link(folder, bpy.data.materials.new("Paint")))
    save()
    (folder / "kit.blend").unlink()
    assert cli.main(["check", "level.blend"]) == 0


@pytest.mark.slow
def test_a_driver_that_may_not_run_is_bad_input():
    add_test()
    door = add_mesh("Gate", WALL, location=(0, 0, 20))
    door.driver_add("location", 2).driver.expression = "__import__('math').floor(frame / 1000)"
    save()
    blocked = blender("--disable-autoexec", "--command", "traverse", "check", "level.blend")
    assert blocked.returncode == 2
    assert 'driver on location of "Gate"' in blocked.stderr
    assert "-y" in blocked.stderr
    assert blender("-y", "--command", "traverse", "check", "level.blend").returncode == 1


@pytest.mark.parametrize("words", ["frame_change_pre.append(print)", "driver_namespace"])
@pytest.mark.slow
def test_a_script_that_may_not_run_is_bad_input_if_it_acts_on_each_frame(words):
    add_test()
    text = bpy.data.texts.new("gate.py")
    text.write(f"import bpy\nbpy.app.{'handlers.' * ('frame' in words)}{words}")
    text.use_module = True
    save()
    done = blender("--disable-autoexec", "--command", "traverse", "check", "level.blend")
    assert (done.returncode, "gate.py" in done.stderr) == (
        (2, True) if "frame" in words else (0, False)
    )


def test_a_driver_that_fails_is_bad_input():
    add_test()
    add_mesh("Gate", WALL).driver_add("location", 2).driver.expression = "gate_height(frame)"
    save()
    done = blender("-y", "--command", "traverse", "check", "level.blend")
    assert (done.returncode, '"Gate" fails' in done.stderr) == (2, True)


def test_a_missing_image_is_bad_input_if_it_shapes_the_level(folder, capsys):
    add_test()
    image = bpy.data.images.new("Heights", 1, 1)
    image.source, image.filepath = "FILE", str(folder / "heights.png")
    add_object("Reference", empty_display_type="IMAGE").data = image
    save()
    assert cli.main(["check", "level.blend"]) == 0
    nodes = Nodes(bpy.data.objects["Floor"])
    heights = nodes.add("ImageTexture", {"Image": bpy.data.images["Heights"]})
    nodes.give(nodes.add("SetPosition", {"Geometry": nodes.input, "Offset": heights}))
    save()
    assert cli.main(["check", "level.blend"]) == 2
    assert "heights.png" in capsys.readouterr().err


def read_by_a_mesh_cache(obj, path):
    obj.modifiers.new("Cache", "MESH_CACHE").filepath = path


def read_by_an_import_node(obj, path, is_an_input=False):
    if bpy.app.version < (4, 5):
        pytest.skip("that need Blender 4.5's Import nodes")
    nodes = Nodes(obj)
    if is_an_input:
        socket = nodes.tree.interface.new_socket("File", socket_type="NodeSocketString")
        socket.subtype = "FILE_PATH"
        nodes.set_input(socket, path)
    nodes.give(nodes.add("ImportOBJ", {"Path": nodes.input.outputs[1] if is_an_input else path}))


def read_by_a_modifier_s_input(obj, path):
    read_by_an_import_node(obj, path, is_an_input=True)


@pytest.mark.everywhere
@pytest.mark.parametrize(
    "read", [read_by_a_mesh_cache, read_by_an_import_node, read_by_a_modifier_s_input]
)
def test_a_missing_file_of_shapes_is_bad_input(folder, capsys, read):
    add_test()
    read(add_mesh("Gate", WALL + (0, 20, 0)), str(folder / "gate.obj"))
    save()
    assert cli.main(["check", "level.blend"]) == 2
    assert "gate.obj is missing" in capsys.readouterr().err
    (folder / "gate.obj").touch()
    assert cli.main(["check", "level.blend"]) == 0


def test_a_file_is_checked_on_the_view_layer_that_it_was_saved_on(scene):
    add_test()
    add_mesh("Wall", WALL, add_collection("Walls"))
    bpy.context.view_layer.layer_collection.children["Walls"].exclude = True
    bpy.context.window.view_layer = scene.view_layers.new("Whole")
    save()
    assert blender("--command", "traverse", "check", "level.blend").returncode == 1


def test_a_route_starts_on_the_scene_s_first_frame_under_time_stretching(scene):
    scene.frame_start, scene.render.frame_map_new = 200, 200
    key_linear(add_mesh("Gate", WALL), "location", {150: (0, 0, 0), 151: (0, 0, 50)})
    outcome = api.run({"steps": steps((2, EAST)), "expect": [{"reach": "Door"}]})
    assert (outcome.trace.frame, outcome.passed) == (100, False)


def test_every_scene_s_tests_run(scene, capsys):
    add_test()
    bpy.ops.scene.new(type="FULL_COPY")
    bpy.context.scene.name = "Cellar"
    add_mesh("Wall", WALL)
    bpy.context.window.scene = scene
    save()
    assert cli.main(["check", "level.blend", "--junit", "out.xml"]) == 1
    said = capsys.readouterr().out
    assert ("1 passed, 1 failed" in said, "FAILED Cellar / " in said) == (True, True)
    [failure] = ElementTree.parse("out.xml").iter("failure")
    assert '"Wall"' in failure.text
    assert failure.text == failure.get("message")


@pytest.mark.parametrize("goal", ["Door", "Chest", [7, 0, 0]])
@pytest.mark.parametrize("thickness", [0.1, 2])
def test_near_is_not_reached_through_a_wall(goal, thickness):
    add_mesh("Chest", box(7, 8, -1, 1, 0, 1))
    route = {"steps": steps((2, EAST)), "expect": [{"reach": goal, "within": 0.6}]}
    assert api.run(route).passed
    add_mesh("Seal", block(6.8, 9, depth=thickness))
    [verdict] = api.run(route).verdicts
    assert (verdict.passed, '"Seal" between' in verdict.detail) == (False, True)


@pytest.mark.parametrize("depth", [0, 0.2, 0.3])
def test_a_thin_wall_shuts_off_a_goal_that_is_sunk_or_is_its_parent(depth):
    door = bpy.data.objects["Door"]
    door.location.z = -depth
    add_mesh("Seal", block(6.85, 9, depth=0.05) - door.location, parent=door)
    [verdict] = api.run({"steps": steps((2, EAST)), "expect": [{"reach": "Door"}]}).verdicts
    assert (verdict.passed, '"Seal" between' in verdict.detail) == (False, True)


def test_a_goal_inside_its_own_child_is_reached():
    add_mesh("Plinth", box(-0.2, 0.2, -9, 9, 0, 2), parent=bpy.data.objects["Door"])
    assert api.run({"steps": steps((2, EAST)), "expect": [{"reach": "Door"}]}).passed


@pytest.mark.parametrize("has_goal", [True, False])
def test_a_take_s_test_fails_at_a_wall_just_before_its_end(has_goal):
    item = add_test()
    item.goal, item.within = item.goal if has_goal else None, 1.5
    add_mesh("Seal", block(6.8, 9, depth=0.1))
    save()
    assert cli.main(["check", "level.blend"]) == 1


def test_no_route_is_found_through_a_wall():
    add_mesh("Seal", block(6.9, 30, depth=0.05))
    assert api.find_route((5, 0, 0), (7, 0, 0), moves=[]) is None


@pytest.mark.parametrize("goal", [[7, 0, -0.2], [7, 0, 0.4], [7.3, 0, 0.3]])
def test_a_goal_that_is_sunk_in_the_floor_or_on_a_wall_is_reached(goal):
    add_mesh("Wall", block(7.3, 9))
    assert api.run({"steps": steps((2, EAST)), "expect": [{"reach": goal}]}).passed


def test_a_solved_route_is_checked_with_the_character_as_it_now_is(folder, capsys):
    add_mesh("Cliff", block(3, 4.2))
    bpy.data.objects["Door"].location.z = 4.2
    hero = api.add_character()
    hero.name, hero.traverse.settings.jump_speed = "Hero", 9.6
    save()
    question = "--from", "Hero", "--to", "Door", "--route", "way.json"
    assert cli.main(["solve", "level.blend", *question]) == 0
    assert cli.main(["check", "level.blend", "way.json"]) == 0
    bpy.data.objects["Hero"].traverse.settings.jump_speed = 3
    save()
    capsys.readouterr()
    assert cli.main(["check", "level.blend", "way.json"]) == 1
    assert "FAILED Hero" in capsys.readouterr().out


@pytest.mark.parametrize("edited", ["Lift", "Door", "Crane"])
def test_results_go_out_of_date_when_a_later_key_is_edited(scene, folder, edited):
    add_test()
    add_mesh("Lift", box(0, 1, 2, 3, 0, 1), parent=add_object("Crane"))
    for name in ("Lift", "Door", "Crane"):
        obj = bpy.data.objects[name]
        here = obj.location[:]
        key_linear(obj, "location", {1: here, 20: (*here[:2], 0.1), 25: here})
    scene = save_and_reopen(folder / "level.blend")
    root, found = scene.objects["Character"], findings.of(scene)
    bpy.ops.traverse.run_tests()
    scene.frame_set(12)
    findings.refresh(scene, root)
    assert found.stale == set()
    curves_of(scene.objects[edited].animation_data.action)["location", 2].keyframe_points[
        1
    ].co.y = 2
    findings.refresh(scene, root)
    assert found.stale == {findings.TESTS}


@pytest.mark.parametrize("kind", ["simulated", "seldom shown"])
def test_results_go_out_of_date_when_a_mover_is_put_elsewhere(kind):
    crate = bpy.context.view_layer.objects.active = add_mesh("Crate", box(0, 1, 2, 3, 0, 1))
    if kind == "simulated":
        bpy.ops.rigidbody.object_add()
    for frame, crate.hide_viewport in ((1, True), (5, False), (9, True)) * (kind != "simulated"):
        crate.keyframe_insert("hide_viewport", frame=frame)
    before = api.load_world().contents
    assert api.load_world().contents == before
    crate.location.y = 1
    assert api.load_world().contents != before
