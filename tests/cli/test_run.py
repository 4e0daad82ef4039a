import csv
import json
import math

import bpy
import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse.addon import cli
from support import levels
from support.runs import EAST, towards
from support.scenes import ASSETS, REAL_LEVELS, add_floor, add_mesh, blender, needs_assets, steps

ROUTE = {"steps": steps((1, EAST), (1, EAST, "jump")), "expect": [{"event": "jump"}]}


@pytest.fixture
def folder(scene, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PWD", str(tmp_path))  # Blender trusts this over the real folder.
    add_floor()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    (tmp_path / "route.json").write_text(json.dumps(ROUTE))
    return tmp_path


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def run(*arguments):
    return cli.main(["run", *map(str, arguments)])


@pytest.mark.slow
def test_the_real_command_gives_its_exit_codes(folder):
    def code(route):
        (folder / "route.json").write_text(json.dumps(route))
        done = blender("--command", "traverse", "run", "level.blend", "route.json")
        assert "Traceback" not in done.stdout + done.stderr
        return done.returncode

    assert [code(ROUTE), code(ROUTE | {"expect": [{"never": "jump"}]}), code({})] == [0, 1, 2]


def test_the_api_works_from_a_background_script(folder):
    script = f"""
from bl_ext.user_default.traverse import api
root = api.add_character()
print("baked", api.bake(root, api.add_take(root, api.simulate({ROUTE}))).name)"""
    done = blender("--background", "level.blend", "--python-exit-code", 1, "--python-expr", script)
    assert "baked Character Take 1" in done.stdout


def test_csv_and_json_hold_the_same_trace(folder):
    assert [run("level.blend", "route.json", "--trace", name) for name in ("t.json", "t.csv")] == [
        0,
        0,
    ]
    ticks = json.loads((folder / "t.json").read_text())["ticks"]
    rows = list(csv.DictReader((folder / "t.csv").read_text().splitlines()))
    assert [[float(row[axis]) for axis in "xyz"] for row in rows] == [
        tick["position"] for tick in ticks
    ]
    assert [(int(row["flags"]), row["state"]) for row in rows] == [
        (t["flags"], t["state"]) for t in ticks
    ]
    assert rows[61]["events"] == "jump"


def test_save_bakes_onto_the_route_s_character_and_leaves_the_level(folder):
    bpy.ops.traverse.add_character()
    bpy.context.active_object.name = "Hero"
    bpy.ops.wm.save_mainfile()
    (folder / "route.json").write_text(json.dumps(ROUTE | {"character": "Hero"}))
    before = contents(folder)
    assert run("level.blend", "route.json", "--save", "out.blend") == 0
    after = contents(folder)
    assert after.pop("out.blend")
    assert after == before
    bpy.ops.wm.open_mainfile(filepath="out.blend")
    assert "Character" not in bpy.data.objects
    assert bpy.data.objects["Hero"].animation_data.action.name == "Hero route"


@pytest.mark.parametrize("suffix", [".glb", ".obj", ".fbx"])
def test_a_level_can_be_imported(folder, suffix):
    add_mesh("Wall", levels.block(3, 9))
    exporters = {
        ".glb": bpy.ops.export_scene.gltf,
        ".obj": bpy.ops.wm.obj_export,
        ".fbx": bpy.ops.export_scene.fbx,
    }
    with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
        exporters[suffix](filepath=str(folder / f"level{suffix}"))
    assert run(f"level{suffix}", "route.json", "--trace", "t.json") == 0
    last = json.loads((folder / "t.json").read_text())["ticks"][-1]
    assert last["position"] == approx([2.7, 0, 0], abs=1e-3)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_route_reads_the_same_however_it_was_saved(folder, encoding):
    add_mesh("Café", levels.block(3, 9))
    bpy.ops.wm.save_mainfile()
    text = json.dumps(ROUTE | {"expect": [{"reach": "Cafe\u0301"}]}, indent=2, ensure_ascii=False)
    (folder / "route.json").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert run("level.blend", "route.json") == 0


def shelves(folder):
    add_mesh("Shelves", levels.join(*(levels.sheet(-9, 9, -9, 9, z) for z in range(-9, 9))))
    bpy.ops.wm.save_mainfile()


def emptied(folder):
    bpy.data.objects.remove(bpy.data.objects["Floor"])
    bpy.ops.wm.save_mainfile()


def written(name, content):
    return lambda folder: (folder / name).write_bytes(content)


def linked(folder):
    (folder / "link.blend").symlink_to("level.blend")


def with_a_library(folder):
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "out.blend"), copy=True)
    with bpy.data.libraries.load(str(folder / "out.blend"), link=True, relative=True) as (_, kit):
        kit.objects = ["Floor"]
    bpy.context.scene.collection.objects.link(kit.objects[0])
    bpy.ops.wm.save_mainfile()


BAD_INPUT = [
    (with_a_library, "", "never overwritten"),
    (None, "gone.blend route.json", "gone.blend: no such file"),
    (None, "level.blend gone.json", "gone.json: no such file"),
    (None, "route.json route.json", "a level must be a .blend"),
    (written("level.blend", b"junk"), "", "level.blend: Blender cannot read it"),
    (written("a.glb", b"junk"), "a.glb route.json", "a.glb: Blender cannot read it"),
    (written("route.json", b""), "", "route.json: the file is empty"),
    (written("route.json", b'{\n"steps": [1 2]}'), "", "route.json: line 2, column 13"),
    (written("route.json", b'{"start": "Caf\xe9"}'), "", "route.json: line 1: not UTF-8"),
    (written("route.json", b'{"steps": [], "steps": []}'), "", '"steps" is given twice'),
    (written("route.json", b'{"steps": [{"secs": 1}]}'), "", 'steps[0]: unknown key "secs"'),
    (
        written("route.json", b'{"steps": [], "settings": {"radius": 99}}'),
        "",
        "radius must be from",
    ),
    (shelves, "", 'is inside "Shelves"'),
    (emptied, "", "level.blend: there is nothing to collide with"),
    (None, "level.blend route.json --trace nowhere/t.json", "does not exist"),
    (None, "level.blend route.json --trace t.txt", "must end in .json or .csv"),
    (None, "level.blend route.json --trace route.json", "never overwritten"),
    (linked, "level.blend route.json --save link.blend", "never overwritten"),
]


@pytest.mark.parametrize(("prepare", "arguments", "message"), BAD_INPUT)
def test_bad_input_gives_one_message_and_writes_nothing(
    folder, capsys, prepare, arguments, message
):
    if prepare:
        prepare(folder)
    before = contents(folder)
    outputs = ["--trace", "t.json", "--save", "out.blend"]
    assert run(*outputs, *(arguments or "level.blend route.json").split()) == 2
    [line] = [line for line in capsys.readouterr().err.splitlines() if line.startswith("traverse:")]
    assert message in line
    assert contents(folder) == before


READ_WITHOUT_TRAVERSE = """
import bpy, json
assert not hasattr(bpy.types.Object, "traverse")
scene, path = bpy.context.scene, []
for frame in range(scene.frame_start, scene.frame_start + FRAMES):
    scene.frame_set(frame)
    path.append(bpy.data.objects["Character"].matrix_world.translation[:])
print("PATH", json.dumps([scene.render.fps / scene.render.fps_base, path]))
"""


@needs_assets
@pytest.mark.parametrize("name", REAL_LEVELS)
@pytest.mark.slow
def test_a_route_runs_on_a_real_level_and_plays_without_traverse(tmp_path, name):
    # Tight circles, since some of the places to stand are small platforms.
    moves = [(0.05, towards(degrees, 0.5)) for degrees in range(180, 3600 + 180, 30)]
    extras = [(0.25, EAST, "crouch"), (0.25, (-1, 0), "crouch"), (0.3, (0, 0)), (1, (0, 0), "jump")]
    route = {"start": {"position": REAL_LEVELS[name][0]}, "steps": steps(*moves, *extras)}
    route["expect"] = [{"event": "crouch"}, {"event": "jump"}, {"never": "respawn"}]
    (tmp_path / "route.json").write_text(json.dumps(route))
    outputs = ["--trace", "t.json", "--save", "out.blend"]
    done = blender(
        "-c", "traverse", "run", ASSETS / "levels" / name, "route.json", *outputs, cwd=tmp_path
    )
    assert done.returncode == 0, done.stdout + done.stderr

    ticks = json.loads((tmp_path / "t.json").read_text())["ticks"]
    times, points = (np.array([tick[key] for tick in ticks]) for key in ("time", "position"))
    assert np.hypot(*np.diff(points, axis=0)[:, :2].T).sum() >= 10
    assert ticks[-1]["flags"] & 1

    script = READ_WITHOUT_TRAVERSE.replace("FRAMES", str(math.ceil(times[-1] * 60)))
    done = blender("--factory-startup", "-b", tmp_path / "out.blend", "--python-expr", script)
    rate, path = json.loads(done.stdout.split("PATH")[1].splitlines()[0])
    expected = [np.interp(np.arange(len(path)) / rate, times, axis) for axis in points.T]
    assert np.linalg.norm(path - np.transpose(expected), axis=1).max() < 0.01
