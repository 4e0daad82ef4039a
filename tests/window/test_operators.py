"""Each operator that changes the file is one undo step, in any mode. None changes the mode."""

import pytest

from support import operator_calls as calls

STAGE = """
from support import operator_calls as calls
bpy.data.batch_remove(list(bpy.data.objects))
calls.add_level()
calls.add_cast({is_rigged})
bpy.context.view_layer.objects.active = active = bpy.data.objects.get({active!r})
if active:
    active.select_set(True)
bpy.ops.ed.undo_push()
if {mode!r} != "OBJECT":
    bpy.ops.object.mode_set("EXEC_DEFAULT", True, mode={mode!r})

def mode():
    return getattr(bpy.context.view_layer.objects.active, "mode", "OBJECT")
"""
# An editing mode has a step of its own, on top of ours.
STEP = "for _ in range(2 if {mode!r} == 'EDIT' else 1): bpy.ops.ed.{step}()"


@pytest.mark.parametrize(
    ("mode", "active", "is_rigged"),
    [
        ("OBJECT", "", False),
        ("OBJECT", "", True),
        ("EDIT", "Floor", False),
        ("EDIT", "Floor", True),
        ("POSE", "Spare Rig", False),
        ("POSE", "Rig", True),
    ],
)
def test_undo_and_redo(window, tmp_path, mode, active, is_rigged):
    window.do(STAGE.format(mode=mode, active=active, is_rigged=is_rigged))
    before = window.get("calls.contents()")
    # The modes are handled in one place, so each operator is tried in one of the two.
    share = {"OBJECT": slice(None), "EDIT": slice(0, None, 2), "POSE": slice(1, None, 2)}[mode]
    for name in list(calls.CHANGE_THE_RIG if is_rigged else calls.CHANGE_THE_FILE)[share]:
        window.do(f"calls.call({name!r}, {str(tmp_path)!r}, 'EXEC_DEFAULT', True)")
        after, mode_after = window.get("calls.contents(), mode()")
        assert (after != before, mode_after) == (True, mode), name
        for step, contents in (("undo", before), ("redo", after), ("undo", before)):
            window.do(STEP.format(mode=mode, step=step))
            assert window.get("calls.contents(), mode()") == (contents, mode), (name, step)
    for name in ["export"] if is_rigged or mode == "POSE" else calls.CHANGE_NOTHING:
        window.do(f"calls.call({name!r}, {str(tmp_path)!r})")
        assert window.get("calls.contents(), mode()") == (before, mode), name


def test_a_rig_whose_bones_are_being_edited_is_left_alone(window, tmp_path):
    window.do(STAGE.format(mode="EDIT", active="Rig", is_rigged=True))
    before = window.get("calls.contents()")
    for name in ("bake", "export", "unbind_rig", "fit_capsule", "play"):
        call = f"calls.call({name!r}, {str(tmp_path)!r})"
        with pytest.raises(AssertionError, match="is in Edit Mode; leave it first"):
            window.do("bpy.ops.traverse.play()" if name == "play" else call)
        assert window.get("calls.contents(), mode(), Session.current") == (before, "EDIT", None)


def test_play_in_tweak_mode_keeps_the_take_and_the_strip(window):
    window.do("""
        scenes.key_linear(root, "location", {1: (0, 0, 0), 21: (0, 2, 0)})
        animation = root.animation_data
        track = animation.nla_tracks.active = animation.nla_tracks.new()
        track.strips.new("Theirs", 1, animation.action).select = True
        animation.action = None
        animation.use_tweak_mode = True
    """)
    before = window.get("scenes.snapshot()")
    window.play()
    window.end("Return")
    assert window.get("scenes.snapshot(), animation.use_tweak_mode") == (before, True)
    assert window.get("len(api.takes(root))") == 1


def test_play_with_its_own_rig_in_pose_mode_bakes_and_stays_in_it(window):
    window.do("""
        bpy.context.view_layer.objects.active = rig = api.add_mannequin(root)
        bpy.ops.object.mode_set(mode="POSE")
    """)
    window.play()
    window.end("Return")
    assert window.get("rig.mode, bool(rig.animation_data.nla_tracks)") == ("POSE", True)
