"""Rewinding, punching in and live updates, with real keys in a real window."""

from pytest import approx

TICKS = "len(session.trace.commands)"
REPLAYS = "all(api.simulate(t.to_route()).to_dict() == t.trace.to_dict() for t in api.takes(root))"


def test_rewind_takes_a_jump_back_and_the_take_replays(window):
    window.play()
    window.down("w")
    window.wait(f"{TICKS} > 90")
    window.tap("space")
    window.wait_for("land")
    window.down("r")
    window.wait("session.trace.events == []")
    window.up("r", "w")
    window.down("c")
    window.wait_for("crouch")
    window.end()
    assert window.get("[event.type for event in api.takes(root)[0].trace.events]") == ["crouch"]
    assert window.get(REPLAYS)


def test_pause_single_tick_slow_motion_and_restart(window):
    window.play()
    window.tap("p")
    window.wait("session.transport.is_paused")
    paused_at = window.get(TICKS)
    window.tap("space", "period")
    window.wait_for("jump")
    window.settle()
    assert window.get(TICKS) == paused_at + 1
    window.tap("BackSpace")
    window.wait(f"{TICKS} == 0")
    window.tap("t", "p")
    window.wait(f"{TICKS} > 0 and session.transport.speed == 0.5")
    window.end()


def test_play_from_this_frame_goes_on_mid_jump_while_another_bake_plays_along(window):
    window.do("""
        hare = api.add_character((0, 5, 0))
        api.bake(hare, scenes.add_take(hare, (60, (1, 0)), settings={"acceleration": 1e5}))
        first = scenes.add_take(root, (2, (1, 0)), (3, (1, 0), "jump"))
        scene.frame_set(55)
    """)
    window.point_at(260, 300)
    window.do("bpy.ops.traverse.play('INVOKE_DEFAULT', from_frame=True)")
    window.down("a")
    window.wait("session.controller.state.position[1] > 1")
    x, frame = window.get("hare.matrix_world.translation.x, scene.frame_current_final")
    assert x == approx(4 * (frame - 1) / 24, abs=0.01)
    window.end()
    assert window.get("api.takes(root)[1].trace.states[:136] == first.trace.states[:136]")
    assert window.get("api.takes(root)[1].trace.states[170] != first.trace.states[170]")
    assert window.get(f"first.trace.duration, scene.frame_current, {REPLAYS}") == (5, 55, True)


def test_live_update_redraws_the_path_during_a_drag(window):
    window.do("""
        from bl_ext.user_default.traverse.addon.live import previews
        take = scenes.add_take(root, (1, (1, 0)), (2, (1, 0), "jump"))
        crate = scenes.add_mesh("Crate", levels.block(30, 9))
        root.select_set(False)
        crate.select_set(True)
        bpy.context.view_layer.objects.active = crate
        scene.traverse.live_update = True
        def heights_and_end():
            preview = previews.preview_of(scene, take)
            path = [state.position for state in preview.trace.states] if preview else [(0, 0, 0)]
            return round(max(z for _, _, z in path), 1), round(path[-1][0], 1)
    """)
    window.wait("heights_and_end() == (1.4, 11.8)")
    window.point_at(260, 300)
    window.tap("g", "x", "2", "0", "minus")
    window.wait("heights_and_end() == (1.4, 9.7) and len(window.modal_operators) == 1")
    window.tap("Escape")
    window.wait("heights_and_end() == (1.4, 11.8)")
    window.do("root.traverse.settings.jump_speed = 10")
    window.wait("heights_and_end() == (2.5, 11.8)")
    assert window.get("len(api.takes(root)), take.trace.settings.jump_speed") == (1, 7.5)


def test_deleting_a_take_can_be_undone(window):
    window.do("""
        expected = scenes.add_take(root, (1, (1, 0))).trace.to_dict()
        bpy.ops.ed.undo_push(message="Stage")
        bpy.ops.traverse.delete_take("EXEC_DEFAULT", True)
    """)
    window.point_at(260, 300)
    window.tap("ctrl+z")
    window.wait(
        "[t.trace.to_dict() for t in api.takes(bpy.data.objects['Character'])] == [expected]"
    )


def test_a_play_is_recovered_after_blender_is_killed(window, tmp_path):
    window.do(f"bpy.ops.wm.save_as_mainfile(filepath={str(tmp_path / 'level.blend')!r})")
    window.play()
    window.down("w")
    window.wait(f"{TICKS} > 130")
    window.tap("BackSpace", "space")
    window.wait_for("land")
    landed = window.get(TICKS)
    window.wait(f"{TICKS} > {landed} + 120")
    path = "[state.position for state in {}.trace.states[:" + str(landed) + "]]"
    played = window.get(path.format("session"))
    window.blender.kill()
    window.blender.wait()
    window.up("w")
    window.start_blender(str(tmp_path / "level.blend"))
    window.do("bpy.ops.traverse.recover_play()")
    assert window.get(path.format("api.takes(bpy.data.objects['Character'])[0]")) == played
    assert not window.get("bpy.ops.traverse.recover_play.poll()")
