"""Moves that are turned on, and users' own, with real keys."""

STATE = "session.controller.state"
HINTS = "[label for _, label in hud.key_hints(session)]"


def test_an_air_jump_and_a_dash_are_played_and_replay(window):
    window.do("from bl_ext.user_default.traverse.addon.overlay import hud")
    window.play()
    assert "Dash" not in window.get(HINTS)
    window.end()
    window.do("""
        settings = root.traverse.settings
        # Floaty, so that a slow display leaves time for each press.
        settings.gravity, settings.jump_speed, settings.air_jump_speed = 0.2, 1, 1
        settings.air_jumps, settings.dash = 1, True
    """)
    window.play()
    assert "Dash" in window.get(HINTS)
    for key, event in (("space", "jump"), ("space", "air_jump"), ("q", "dash")):
        window.tap(key)
        window.wait_for(event)
    window.wait(f"{STATE}.activity != 'DASHING'")
    window.end("Return")
    window.do("take = api.takes(root)[-1]")
    assert window.get("round(take.trace.states[-1].position[0], 4)") == 2.8
    assert window.get("api.simulate(take.to_route()).states == take.trace.states")
    assert {"air_jump", "dash"} <= {*window.get("scene.timeline_markers.keys()")}


def test_an_ability_that_raises_ends_play_with_its_name_and_the_take_is_kept(window):
    window.do("""
        from support.abilities import own
        button = api.Button("boom", ("B",), "")
        api.register_ability(own(button, on_press=lambda _, name: name == "boom" and 1 / 0))
        root.traverse.settings.mine = True
    """)
    window.play()
    window.down("w")
    window.wait(f"{STATE}.position[0] > 1")
    window.tap("b")
    window.wait("session is None and not window.modal_operators")
    assert 'The ability "test.mine" failed in on_press: ZeroDivisionError' in window.new_output()
    window.tap("Escape")
    window.do("[take] = api.takes(root)")
    assert window.get("api.simulate(take.to_route()).states == take.trace.states")
    assert window.get("take.trace.states[-1].position[0]") > 1
    window.do("api.unregister_ability('test.mine')")


def test_a_key_that_the_user_chose_outlasts_abilities_that_come_and_go(window):
    window.do("""
        from bl_ext.user_default.traverse.addon.play import bindings
        from support.abilities import GLIDE
        api.register_ability(GLIDE)
    """)
    window.settle()
    window.do("items = bindings.user_items(); items['dash'][0].type = 'F'")
    window.do("bindings.user_items()['glide'][0].type = 'H'")
    for call in ("unregister_ability", "register_ability"):
        window.settle()
        window.do(f"api.{call}(GLIDE)")
    window.settle()
    keys = window.get("bindings.current_keys()")
    window.do("bindings.reset()")
    window.do("api.unregister_ability(GLIDE)")
    assert (keys["dash"], keys["glide"]) == (["F"], ["H"])
