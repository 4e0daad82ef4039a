"""Whatever an object, a bone or a take is called, the name stays text."""

import csv
import json
from xml.etree import ElementTree

import bpy
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon import cli
from support import levels
from support.scenes import add_floor, add_mesh, add_object, add_take, on_frames


@pytest.mark.parametrize("name", ['"].x["\\', "=1+1,\n<a b='&'>", "{0} %s é 軽い", "1,2,3"])
def test_odd_names_come_through_a_bake_an_export_and_a_report(scene, tmp_path, name):
    add_floor()
    root = api.add_character()
    rig = api.add_mannequin(root)
    root.name, rig.data.bones["root"].name = f"C{name}", name
    root.traverse.rig.root_bone = name
    take = add_take(root, (1, (1, 0)))
    take.name, take.item.is_test, take.item.goal = name, True, add_object(name, location=(3, 0, 0))
    api.bake(root, take)
    [carried] = on_frames([25], lambda: rig.matrix_world @ rig.pose.bones[name].head)
    assert carried == approx(take.trace.states[-1].position, abs=1e-3)
    api.export(root, take, tmp_path / "shot.glb")
    assert json.loads((tmp_path / "shot.events.json").read_text())["name"] == name

    add_mesh(f"W{name}", levels.box(1, 2, -9, 9, 0, 9))
    level, route, report, trace = (tmp_path / f for f in ("l.blend", "r.json", "o.xml", "t.csv"))
    bpy.ops.wm.save_as_mainfile(filepath=str(level))
    assert cli.main(["check", str(level), "--junit", str(report)]) == 1
    case = ElementTree.parse(report).find(".//testcase")
    assert case.get("classname") == f"C{name} / {name}"
    assert f'"W{name}" is in the way' in case.find("failure").get("message")
    route.write_text(json.dumps({"steps": [{"seconds": 1, "toward": name}]}))
    assert cli.main(["run", str(level), str(route), "--trace", str(trace)]) == 0
    rows = list(csv.reader(trace.read_text().splitlines()))
    assert (len(rows), len({len(row) for row in rows})) == (62, 1)
