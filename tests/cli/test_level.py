"""`check`, `solve` and `reach`."""

import html
import json
import math
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import bpy
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon import cli
from bl_ext.user_default.traverse.addon.live import findings
from support.levels import box, sheet
from support.runs import DEFAULTS
from support.scenes import add_mesh, add_object, add_take, steps

CRATE = 'Crate <"&\x01>'


@pytest.fixture
def folder(scene, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PWD", str(tmp_path))
    add_mesh("Floor", sheet(-8, 12, -4, 4, 0))
    add_object("Door", location=(7, 0, 0))
    return tmp_path


def traverse(command, *arguments):
    bpy.ops.wm.save_as_mainfile(filepath=str(Path("level.blend").absolute()))
    return cli.main([command, "level.blend", *arguments])


def add_test():
    item = add_take(api.add_character(), (2, (1, 0))).item
    item.is_test, item.goal = True, bpy.data.objects["Door"]
    item.expected.add()


def test_a_test_take_passes_until_something_is_put_in_its_way(folder, capsys):
    add_test()
    assert traverse("check") == 0
    assert "2 passed, 0 failed" in capsys.readouterr().out
    add_mesh(CRATE, box(4, 5, -1, 1, 0, 1))
    assert traverse("check", "--junit", "out.xml") == 1
    speed, stop = DEFAULTS.walk_speed, 4 - DEFAULTS.radius
    frame = math.ceil(1 + 24 * (stop / speed + speed / (2 * DEFAULTS.acceleration)))
    said = f'On frame {frame} at ({stop:.2f}, 0.00, 0.00), "{CRATE}" is in the way'
    assert said in capsys.readouterr().out
    cases = ElementTree.parse("out.xml").findall(".//testcase")
    assert [case.get("name") for case in cases] == ['reach "Door" within 0.5 m', "never respawn"]
    assert [len(case) for case in cases] == [1, 0]
    assert 'Crate <"&' in cases[0][0].get("message")


def test_a_take_with_no_goal_must_end_where_it_did_and_a_click_goes_to_the_failure(scene):
    add_mesh("Floor", sheet(-8, 12, -4, 4, 0))
    root = api.add_character()
    add_take(root, (2, (1, 0))).item.is_test = True
    add_take(root, (1, (0, 1)))
    add_mesh("Crate", box(4, 5, -1, 1, 0, 1))
    bpy.ops.traverse.run_tests()
    [case] = findings.of(scene).cases
    bpy.ops.traverse.go_to_failure(index=0)
    assert (case.passed, root.traverse.active_take, scene.frame_current) == (False, 0, case.frame)


def test_routes_are_checked_and_name_what_stopped_them(folder, capsys):
    route = {"steps": steps((2, (1, 0))), "expect": [{"reach": "Door"}]}
    (folder / "door.json").write_text(json.dumps(route))
    add_mesh("Crate", box(4, 5, -1, 1, 0, 1))
    assert traverse("check", "door.json") == 1
    assert '"Crate" is in the way' in capsys.readouterr().out


def test_nothing_to_check_is_an_error(folder, capsys):
    (folder / "idle.json").write_text('{"steps": []}')
    assert [traverse("check", "--junit", "out.xml"), traverse("check", "idle.json")] == [2, 2]
    assert capsys.readouterr().err.count("nothing to check") == 2
    assert not (folder / "out.xml").exists()


@pytest.mark.parametrize("goal", ["Door", "7, -1,0"])
def test_a_solved_route_passes_its_own_check(folder, goal):
    add_mesh("Fence", box(2, 2.5, -4, 4, 0, 2))
    assert traverse("solve", "--from", "-3,-1,0", "--to", goal, "--route", "r.json") == 0
    assert traverse("check", "r.json") == 0


def test_a_search_that_fails_says_how_far_short_and_writes_nothing(folder, capsys):
    add_mesh("Fence", box(2, 2.5, -5, 5, 0, 2))
    ends = ["--from", "0,0,0", "--to", "7,0,0", "--route", "r.json"]
    assert traverse("solve", *ends, "--moves", "walk,crouch") == 1
    assert "Not found" in capsys.readouterr().out
    assert not (folder / "r.json").exists()
    assert traverse("solve", *ends[:3], "Dor", *ends[4:]) == 2
    assert "Door" in capsys.readouterr().err


def test_reach_writes_areas_places_and_a_picture(folder):
    add_mesh("Block", box(0, 4, -2, 2, 0, 2.5))
    api.add_character((-4, 0, 0)).traverse.settings.jump_speed = 12
    assert traverse("reach", "--from", "Character", "--report", "r.json", "--picture", "r.png") == 0
    report = json.loads((folder / "r.json").read_text())
    assert report["areas"]["jump"] == approx(4**2, rel=0.03)
    [top] = [place for place in report["places"] if place["takes"] == "jump"]
    assert top["position"] == approx([2, 0, 2.5], abs=0.5)
    assert min(bpy.data.images.load(str(folder / "r.png")).size) > 100


def test_a_fall_past_a_goal_that_the_take_stands_on_is_a_failure(scene):
    add_mesh("Start", box(-9, 1, -2, 2, -9, 0))
    landing = add_mesh("Landing", box(3, 9, -2, 2, -9, 0))
    item = add_take(api.add_character(), (0.3, (1, 0)), (1.5, (1, 0), "jump")).item
    item.is_test, item.goal = True, landing
    verdicts = []
    for landing.location.x in (0, 3):
        bpy.ops.traverse.run_tests()
        verdicts += [(case.name, case.passed) for case in findings.of(scene).cases]
    assert verdicts == [('stand on "Landing"', True), ('stand on "Landing"', False)]
    landing.name = "Exit"
    bpy.ops.traverse.run_tests()
    assert [(c.name, c.passed) for c in findings.of(scene).cases] == [('stand on "Exit"', False)]


def test_a_found_route_is_a_test_of_its_goal_even_once_that_is_gone(folder, capsys):
    root, door = api.add_character(), bpy.data.objects["Door"]
    bpy.context.scene.traverse.goal = door
    bpy.ops.traverse.find_route()
    api.takes(root)[0].item.is_test = True
    assert traverse("check") == 0
    bpy.data.objects["Door"].location.z = 20
    assert traverse("check") == 1
    assert "it is still on the take's own path" in capsys.readouterr().out
    bpy.data.objects.remove(bpy.data.objects["Door"])
    assert traverse("check") == 1
    assert '"Door" is no longer in the scene' in capsys.readouterr().out
    item = api.takes(bpy.data.objects["Character"])[0].item
    item.is_test = False
    item.is_test = True
    assert traverse("check") == 0


@pytest.mark.parametrize(
    "change",
    [
        lambda item: setattr(item, "before", 0.1),
        lambda item: item.expected.add(),
        lambda item: setattr(item.goal, "parent", add_object("Frame", location=(0, 9, 0))),
        lambda item: bpy.context.scene.collection.objects.unlink(item.goal),
        lambda item: setattr(item.id_data.traverse.settings, "walk_speed", 1),
    ],
)
def test_results_go_out_of_date_with_anything_that_they_came_from(folder, change):
    add_test()
    scene, root = bpy.context.scene, bpy.data.objects["Character"]
    bpy.ops.traverse.run_tests()
    findings.refresh(scene, root)
    assert findings.of(scene).stale == set()
    change(api.takes(root)[0].item)
    findings.refresh(scene, root)
    assert findings.of(scene).stale == {findings.TESTS}


def test_a_failure_leads_to_its_own_take_of_two_with_one_name(folder):
    root = api.add_character()
    for move in ((1, 0), (-1, 0)):
        take = add_take(root, (1, move))
        take.name, take.item.is_test = "Twin", True
    add_mesh("Crate", box(2, 3, -1, 1, 0, 1))
    bpy.ops.traverse.run_tests()
    bpy.ops.traverse.go_to_failure(index=0)
    assert root.traverse.active_take == 0
    assert findings.of(bpy.context.scene).failed_run(take) is None


def test_the_page_stands_alone_and_keeps_names_as_text(folder):
    name = '<b>"Tür" & </svg>'
    add_mesh(name, box(-2, 2, 2, 3, 0, 2.5))
    api.add_character((-4, 0, 0))
    questions = [{"unreachable": [0, 2.5, 2.5]}, {"reachable": name}]
    (folder / "ask.json").write_text(json.dumps({"character": "Character", "expect": questions}))
    assert traverse("check", "ask.json", "--html", "page.html", "--save", "ways.blend") == 1

    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = lambda data: texts.append((parser.lasttag, data))
    parser.feed((folder / "page.html").read_text("utf-8"))
    assert texts.count(("text", name)) == 2
    assert [each["class"] for tag, each in tags if tag == "b"] == ["failed", "passed"]
    links = [each[key] for _, each in tags for key in each.keys() & {"href", "src"}]
    places = [f"#{each['id']}" for tag, each in tags if tag == "section"]
    assert [link[:33] for link in links] == places + ["data:image/png;base64,iVBORw0KGgo"] * 2
    order = [tag for tag, _ in tags]
    assert (len(places), order[order.index("h1") + 1], order.count("tr")) == (2, "table", 3)

    bpy.ops.wm.open_mainfile(filepath=str(folder / "ways.blend"))
    skip, _ = api.takes(bpy.data.objects["Character"])
    assert "climb_end" in [event.type for event in skip.trace.events]


def test_every_result_names_a_hidden_roof_until_it_collides(folder, capsys):
    add_test()
    add_mesh("Roof <1>", sheet(-8, 12, -4, 4, 3)).hide_set(True)
    for is_named in (True, False):
        assert traverse("check", "--html", "page.html", "--junit", "out.xml") == 0
        bpy.ops.traverse.run_tests()
        said = 'Left out for being hidden: "Roof <1>"'
        assert [
            said in capsys.readouterr().out,
            html.escape(said) in (folder / "page.html").read_text("utf-8"),
            said == ElementTree.parse("out.xml").findtext(".//system-out"),
            findings.of(bpy.context.scene).hidden == ["Roof <1>"],
        ] == [is_named] * 4
        if is_named:
            bpy.ops.traverse.collide_hidden()


def test_reach_compares_two_levels(folder):
    block = add_mesh("Block", box(0, 4, -2, 2, 0, 9))
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "old.blend"), copy=True)
    block.scale.z = 0.15
    options = "--before", "old.blend", "--report", "r.json", "--picture", "r.png"
    assert traverse("reach", "--from", "-4,0,0", *options) == 0
    report = json.loads((folder / "r.json").read_text())
    assert ([place["area"] for place in report["gained"]], report["lost"]) == (
        [approx(16, rel=0.03)],
        [],
    )
