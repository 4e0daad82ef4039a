"""What files hold does not follow the code's own names, or the order of its lists."""

import bpy
import pytest

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.formats import blend, columns, takes
from bl_ext.user_default.traverse.addon.navigation.moves import all_moves
from support import levels, scenes
from support.abilities import GLIDE, registered
from support.runs import EAST, Run

TAKE_COLUMNS = {
    "inputs": "move buttons",
    "playback": """position velocity heading height standing_height crouched state clip
        wish_direction buttons grounded ground_normal ground_level on_wall wall_normal
        input_velocity base_velocity respawns ledge@tick found_ledge@tick probe@tick touch@tick""",
    "playback.ledge": "stand lip normal rest clearance mover",
    "playback.found_ledge": "stand lip normal rest clearance mover",
    "playback.probe": "refusal wall amount",
    "playback.touch": "surface normal offset object",
    "resume": """is_on_face take_off_velocity impulse vertical_speed turning_to platform
        platform_position safe_position safe_height safe_platform has_safe_ground ground_coyote
        wall_coyote landing""",
    "resume.memory": "jump@tick wall_jump@tick air_jump@tick dash@tick climb@tick crouch@tick",
    "resume.memory.jump": "buffered can_cut",
    "resume.memory.wall_jump": "is_in_flight",
    "resume.memory.air_jump": "used is_in_flight",
    "resume.memory.dash": "direction time_left is_spent",
    "resume.memory.climb": "no_grab path_start path_time hang_position pushing_time",
    "resume.memory.crouch": "resize_speed is_cramped",
    "resume.memory.stretch": "natural seconds lead ramp_in ramp_out trail elapsed scale",
}


@pytest.fixture(scope="module")
def trace():
    """Every move."""
    run = Run(levels.floor(), levels.block(2, 3), air_jumps=1, dash=True)
    run.go(0.2, EAST, "crouch").go(0.1, EAST, "dash")
    run.character.call("stretch", 0.1, 0.15, 0, 0, 0, 0)
    run.go(0.2, EAST, "dash")
    for _ in range(3):
        run.go(0.1, EAST, "jump").tick(EAST)
    return run.until("climb_end", EAST, "climb").trace


def test_a_take_has_the_columns_of_format_2(trace):
    _, _, found = columns.from_blob(takes.pack(takes.Recording(trace)), takes.FORMAT)
    expected = {f"{part}.{name}" for part, names in TAKE_COLUMNS.items() for name in names.split()}
    assert found.keys() >= expected


def test_a_take_plays_back_with_no_resume_state_and_with_columns_that_are_not_known(trace):
    _, header, found = columns.from_blob(takes.pack(takes.Recording(trace)), takes.FORMAT)
    kept = {name: each for name, each in found.items() if not name.startswith("resume.")}
    kept["resume.stamina"] = kept["playback.height"]
    loaded = takes.unpack(columns.to_blob(takes.FORMAT, header | {"memory": {}}, kept)).trace
    assert loaded.to_dict() == trace.to_dict()
    assert {(state.vertical_speed, len(state.memory)) for state in loaded.states} == {(0, 0)}


def test_a_choice_has_the_same_number_whatever_is_installed(scene):
    scenes.add_floor()
    row = scenes.add_take(api.add_character(), (0.1, EAST)).item.expected.add()

    def numbers():
        return [(setattr(row, "event", name), row["event"])[1] for name in ("land", "dash")]

    with registered(GLIDE):
        assert numbers() == [2, blend.number_of("dash")]
    assert numbers() == [2, 1000 + 0x9B6EDD00 % 2**23]


def test_an_exported_route_has_none_of_the_moves_of_the_character_that_imports_it(scene):
    scenes.add_floor()
    root = api.add_character()
    take = scenes.add_take(root, (0.2, EAST, "jump"), (0.1, EAST), (0.5, EAST, "jump"))
    route = take.to_route() | {"character": root.name}
    del route["settings"]["air_jumps"]  # As if the move had been added since.
    root.traverse.settings.air_jumps = 1
    assert api.simulate(route).states == take.trace.states
    del route["abilities"], route["settings"]["climb"]  # As release 0.1.0 wrote it.
    root.traverse.settings.climb = False
    assert api.simulate(route).settings == take.trace.settings


def test_a_list_of_abilities_turns_them_on_and_a_slip_in_it_is_named(scene):
    scenes.add_floor()
    settings = api.simulate({"abilities": ["Air_Jump", "dash"], "steps": []}).settings
    assert (settings.abilities, settings.air_jumps) == (("air_jump", "dash"), 1)
    with pytest.raises(api.TraverseError, match='unknown ability "dahs"; did you mean "dash"'):
        api.simulate({"abilities": ["dahs"], "steps": []})


def test_a_scene_s_moves_are_kept_by_name(scene, tmp_path):
    with registered(GLIDE):
        scene.traverse.moves -= {"glide", "climb"}
    scene.traverse.moves -= {"dash"}
    scenes.save_and_reopen(tmp_path / "moves.blend")
    with registered(GLIDE):
        others = {move.name for move in all_moves()} - {"walk", "glide", "climb", "dash"}
        assert bpy.context.scene.traverse.moves == others
