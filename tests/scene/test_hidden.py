"""What is left out for being hidden, and keeping it in."""

import bpy
import pytest

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.scene.level import loading
from support.levels import box
from support.scenes import (
    Nodes,
    add_collection,
    add_floor,
    add_mesh,
    add_object,
    key_linear,
    save_and_reopen,
    steps,
)

ROOF = box(-2, 2, -2, 2, 2.2, 2.4)


def hidden(name, collection=None, **attributes):
    obj = add_mesh(name, ROOF, collection, **attributes)
    obj.hide_set(True)
    return obj


def named():
    return [obj.name for obj in loading.hidden_from(bpy.context.scene)]


def bumps_its_head():
    trace = api.simulate({"steps": steps((1, (0, 0), "jump"))})
    return "head_bump" in [event.type for event in trace.events]


def test_only_what_would_count_if_it_were_shown_is_named(scene):
    floor, kit, attic = add_floor(), add_collection("Kit"), add_collection("Attic")
    hidden("Roof")
    add_mesh("Disabled", ROOF, hide_viewport=True)
    add_mesh("In a Hidden Collection", ROOF, attic)
    api.set_role(hidden("Lava", display_type="WIRE"), "kill")
    add_mesh("Part of a Kit", ROOF, kit)
    add_object("Prop", instance_type="COLLECTION", instance_collection=kit)
    attic.hide_viewport = bpy.context.view_layer.layer_collection.children["Kit"].exclude = True

    hidden("Never", traverse_collision="NEVER")
    hidden("Always", traverse_collision="ALWAYS")
    hidden("Wire", display_type="WIRE")
    hidden("Statue"), hidden("UCX_Statue")
    hidden("Hat", parent=api.add_character())
    floor.modifiers.new("Cut", "BOOLEAN").object = hidden("Cutter")
    nodes = Nodes(add_mesh("Field", ROOF))
    nodes.add("ObjectInfo", {"Object": hidden("Scattered")})
    key_linear(add_mesh("Gate", ROOF), "hide_viewport", {9: False, 1: True})
    add_object("Marker").hide_set(True)
    expected = ["Disabled", "In a Hidden Collection", "Lava", "Roof"]
    assert named() == expected
    bpy.ops.traverse.collide_hidden()
    world = api.load_world()
    assert {piece.owner.name for piece in (*world.pieces, *world.volumes)} >= set(expected)
    with pytest.raises(RuntimeError, match="Nothing is left out"):
        bpy.ops.traverse.collide_hidden()


@pytest.mark.parametrize("is_linked", [False, True])
def test_one_click_hides_a_roof_that_goes_on_colliding(scene, tmp_path, is_linked):
    add_floor()
    roof = add_mesh("Roof", ROOF)
    if is_linked:
        bpy.data.libraries.write(str(tmp_path / "kit.blend"), {roof})
        bpy.data.objects.remove(roof)
        with bpy.data.libraries.load(str(tmp_path / "kit.blend"), link=True) as (_, wanted):
            wanted.objects = ["Roof"]
        scene.collection.objects.link(roof := wanted.objects[0])
    with pytest.raises(RuntimeError, match="Select the objects"):
        bpy.ops.traverse.hide_and_collide()
    roof.select_set(True)
    bpy.ops.traverse.hide_and_collide()
    roof = save_and_reopen(tmp_path / "level.blend").objects["Roof"]
    assert (roof.visible_get(), bumps_its_head(), named()) == (False, True, [])
