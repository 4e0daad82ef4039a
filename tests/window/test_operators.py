"""Each operator that changes the file can be undone and redone, in any mode."""

import pytest

STAGE = """
from support import scenes
flag = scenes.add_object("Flag", location=(3, 0, 0))
scene.traverse.goal = flag
scenes.add_take(root, (1, (1, 0), "jump")).item.expected.add()
active = {active}
for obj in scene.objects:
    obj.select_set(obj == active)
bpy.context.view_layer.objects.active = active
bpy.ops.ed.undo_push()
if {mode!r} != "OBJECT":
    bpy.ops.object.mode_set("EXEC_DEFAULT", True, mode={mode!r})
"""
STATE = """(
    sorted((o.name, o.parent and o.parent.name) for o in bpy.data.objects),
    [action.name for action in bpy.data.actions],
    [
        (take.name, take.seconds, len(take.expected))
        for take in bpy.data.objects["Character"].traverse.takes
    ],
)"""
CALLS = {
    "add_character": "",
    "add_demo_course": "",
    "add_mannequin": "",
    "bake": "",
    "bake_camera": "follow=True",
    "duplicate_take": "",
    "delete_take": "",
    "trim_take": "first=3, last=9",
    "find_route": "",
    "add_expectation": "",
    "remove_expectation": "index=0",
}
ACTIVE = {
    "OBJECT": "None",
    "EDIT": "next(o for o in scene.objects if o.type == 'MESH' and not o.parent)",
    "POSE": "scenes.add_object('Prop', bpy.data.armatures.new('Prop'))",
}


@pytest.mark.parametrize("mode", ACTIVE)
def test_undo_and_redo(window, mode):
    window.do(STAGE.format(active=ACTIVE[mode], mode=mode))
    before = window.get(STATE)
    for name, arguments in CALLS.items():
        window.do(f"bpy.ops.traverse.{name}('EXEC_DEFAULT', True, {arguments})")
        after = window.get(STATE)
        assert after != before, name
        # An editing mode has a step of its own, on top of ours.
        count = 2 if mode == "EDIT" else 1
        for step, state in (("undo", before), ("redo", after), ("undo", before)):
            for _ in range(count):
                window.do(f"bpy.ops.ed.{step}()")
            assert window.get(STATE) == state, (name, step)
        assert (
            window.get("getattr(bpy.context.view_layer.objects.active, 'mode', 'OBJECT')") == mode
        )
