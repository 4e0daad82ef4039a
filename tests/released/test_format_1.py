"""Files that release 0.1.0 wrote open whole. `scripts/freeze_formats.py` made them."""

import bpy
import pytest
from pytest import approx
from released.checks import Release, assert_holds, assert_moves_as, assert_open_whole, take_named

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon import cli
from support.rigs import bone_paths
from support.scenes import world_path

pytestmark = pytest.mark.everywhere
RELEASE = Release("format_1")
EXPECTED = RELEASE.stored("expected.json")
TAKES = EXPECTED["characters"]["Hero"]["takes"]


@pytest.fixture
def hero(tmp_path):
    RELEASE.open("level", tmp_path)
    return bpy.data.objects["Hero"]


def test_the_file_holds_all_that_it_did_before_and_after_saving(hero):
    assert_open_whole({key: value for key, value in EXPECTED.items() if key != "recovered"})


@pytest.mark.parametrize("name", TAKES)
def test_a_take_runs_again_and_bakes(hero, name):
    take = take_named(hero, name)
    assert_moves_as(api.resimulate(hero, take).trace, TAKES[name]["motion"])
    api.bake(hero, take)
    assert world_path(hero, [500])[0] == approx(take.trace.states[-1].position, abs=0.002)


def test_a_played_take_has_its_views(hero):
    for name in ("Played", "Punched In"):
        assert "Played Camera" in api.bake_camera(take_named(hero, name)).name


def test_the_feet_are_planted_again_on_its_bake_if_the_root_travels(hero):
    root, rig = bpy.data.objects["Double"], bpy.data.objects["Double Rig"]
    before = bone_paths(rig, ["root"], range(1, 30))
    api.plant_feet(api.takes(root)[0])
    assert bone_paths(rig, ["root"], range(1, 30)) == approx(before, abs=0.01)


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
        return set(bpy.data.actions.keys()), rig.animation_data.nla_tracks.keys(), paths

    made, tracks, paths = outcome()
    if name == "Double":  # Its layout of strips becomes one action.
        made -= {"Double Rig Take 1 Posed", "Double Rig Take 1 Contacts"}
        made, tracks = made | {"Double Rig Take 1"}, ["Traverse"]
    names = [made, tracks]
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
    assert_moves_as(api.simulate(RELEASE.stored(name)), TAKES[take]["motion"])


def test_a_trace_s_causes_are_a_route(hero):
    RELEASE.assert_trace_runs_again()


@pytest.mark.slow
def test_events_and_reach_reports_keep_their_keys(hero, tmp_path):
    RELEASE.assert_same_events(take_named(hero, "Trimmed on the Lift"), tmp_path)
    RELEASE.assert_same_reach_report("Hero", tmp_path)


def test_the_preset_applies(scene):
    assert_holds(RELEASE.settings_of_preset(), EXPECTED["characters"]["Hero"]["settings"])


def test_the_journal_is_recovered(hero):
    RELEASE.recover_journal()
    assert_moves_as(api.takes(hero)[-1].trace, EXPECTED["recovered"])
