"""Files that release 0.1.0 wrote open whole. `scripts/freeze_formats.py` made them."""

import hashlib
import json
import shutil
from pathlib import Path

import bpy
import numpy as np
import pytest
from pytest import approx
from released import reading

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon import cli
from bl_ext.user_default.traverse.addon.scene.character import presets
from bl_ext.user_default.traverse.addon.scene.profile import user_folder
from bl_ext.user_default.traverse.addon.scene.takes import recovery
from support.rigs import bone_paths
from support.scenes import add_floor, world_path

pytestmark = pytest.mark.everywhere
FILES = Path(__file__).with_name("format_1")


def stored(name):
    return json.loads((FILES / name).read_text("utf-8"))


EXPECTED = stored("expected.json")
TAKES = EXPECTED["characters"]["Hero"]["takes"]


@pytest.fixture
def hero(tmp_path):
    bpy.ops.wm.open_mainfile(filepath=str(shutil.copy(FILES / "level.blend", tmp_path)))
    return bpy.data.objects["Hero"]


def take_named(root, name):
    return next(take for take in api.takes(root) if take.name == name)


def assert_holds(found, expected, where=""):
    """A later release may add keys, but not lose or change one."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value, f"{where}/{key}")
    else:
        assert found == expected, where


def assert_moves_as(trace, expected):
    found = reading.motion(trace)
    assert found["events"] == expected["events"]
    assert np.array(found["path"]) == approx(np.array(expected["path"]), abs=1e-9)


def test_the_file_holds_all_that_it_did_before_and_after_saving(hero):
    expected = {key: value for key, value in EXPECTED.items() if key != "recovered"}
    assert_holds(reading.contents(), expected)
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.revert_mainfile()
    assert_holds(reading.contents(), expected)


@pytest.mark.parametrize("name", TAKES)
def test_a_take_runs_again_and_bakes(hero, name):
    take = take_named(hero, name)
    assert_moves_as(api.resimulate(hero, take).trace, TAKES[name]["motion"])
    api.bake(hero, take)
    assert world_path(hero, [500])[0] == approx(take.trace.states[-1].position, abs=0.002)


def test_a_played_take_has_its_views(hero):
    for name in ("Played", "Punched In"):
        assert "Played Camera" in api.bake_camera(take_named(hero, name)).name


def test_its_test_passes(hero, capsys):
    assert cli.main(["check", bpy.data.filepath]) == 0
    assert "4 passed, 0 failed" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["Hero", "Double"])
def test_baking_again_replaces_the_released_bake(hero, name):
    root, rig = bpy.data.objects[name], bpy.data.objects["Double Rig"]

    def outcome():
        # A new bake poses the body as today's Traverse does, along the path that was stored.
        bones = ["root"] if name == "Double" else ["root", "foot.L", "head"]
        paths = bone_paths(rig, bones, range(1, 30))
        names = bpy.data.actions.keys(), rig.animation_data.nla_tracks.keys()
        return *([each for each in row if not each.endswith("Legs")] for row in names), paths

    *names, paths = outcome()
    api.bake(root, api.takes(root)[0])
    *new_names, new_paths = outcome()
    assert new_names == names
    assert new_paths == approx(paths, abs=1e-3)


def test_its_mannequin_is_unbound(hero):
    api.unbind_rig(bpy.data.objects["Double"])
    assert not bpy.data.objects["Double"].traverse.visual.hide_viewport
    assert "Nod" in bpy.data.actions


@pytest.mark.parametrize(
    ("name", "take"), [("route.json", "Played"), ("route_with_state.json", "Trimmed on the Lift")]
)
def test_a_route_gives_its_take(hero, name, take):
    assert_moves_as(api.simulate(stored(name)), TAKES[take]["motion"])


def test_a_trace_s_causes_are_a_route(hero):
    trace = stored("trace.json")
    again = api.simulate({key: trace[key] for key in ("start", "frame", "settings", "steps")})
    assert again.to_dict().keys() >= trace.keys()
    for found, expected in zip(again.to_dict()["ticks"], trace["ticks"], strict=True):
        assert_holds(found, {key: approx(value, abs=1e-6) for key, value in expected.items()})


@pytest.mark.slow
def test_events_and_reach_reports_keep_their_keys(hero, tmp_path):
    api.export(hero, take_named(hero, "Trimmed on the Lift"), tmp_path / "shot.glb")
    written = json.loads((tmp_path / "shot.events.json").read_text())
    assert_holds(written, stored("shot.events.json"))
    report = tmp_path / "reach.json"
    question = "--from", "Hero", "--moves", "jump", "--report", str(report)
    assert cli.main(["reach", bpy.data.filepath, *question]) == 0
    found, old = json.loads(report.read_text()), stored("reach.json")
    assert_holds(found, {key: old[key] for key in old.keys() - {"areas", "places"}})
    # That release counted whole tiles, so its areas were a little too large.
    assert found["areas"]["walk"] == approx(old["areas"]["walk"], rel=0.01)
    assert old["areas"].keys() <= found["areas"].keys()
    assert old["places"][0].keys() <= found["places"][0].keys()


def test_the_preset_applies(scene):
    path = shutil.copy(FILES / "preset.json", user_folder(presets.FOLDER, True) / "Springy.json")
    add_floor()
    root = api.add_character()
    bpy.ops.traverse.apply_preset(preset="Springy")
    Path(path).unlink()
    found = api.simulate({"character": root.name, "steps": []})
    assert_holds(found.to_dict()["settings"], EXPECTED["characters"]["Hero"]["settings"])


def test_the_journal_is_recovered(hero):
    key = hashlib.sha256(bpy.data.filepath.encode()).hexdigest()[:16]
    name = f"{key}-{'0' * 32}.jsonl"
    shutil.copy(FILES / "journal.jsonl", user_folder(recovery.FOLDER, create=True) / name)
    bpy.ops.traverse.recover_play()
    assert_moves_as(api.takes(hero)[-1].trace, EXPECTED["recovered"])
