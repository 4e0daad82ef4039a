import bpy
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.analysis.arcs import jump_arcs
from bl_ext.user_default.traverse.addon.navigation.moves import all_moves
from bl_ext.user_default.traverse.addon.scene.level import level_files
from bl_ext.user_default.traverse.addon.simulation.presets import PRESETS
from bl_ext.user_default.traverse.addon.simulation.settings import Settings
from bl_ext.user_default.traverse.addon.simulation.trace import Start
from support import scenes, wandering
from support.courses import COURSES, LAVA, across, in_a_row, slab
from support.levels import box, floor, role, rungs, sheet, triangles_of, wall, world_of
from support.wandering import kind_at

START = (2, 0, 0)
PARKOUR = PRESETS["Parkour"] | {"crouch_speed": 0}
KENNEY = {
    "radius": 0.3,
    "height": 1,
    "walk_speed": 4.17,
    "sprint_speed": 4.17,
    "easing": 10,
    "jump_speed": 7,
    "air_jumps": 1,
    "air_jump_speed": 7,
    "gravity": 25,
    "air_control": 1,
    "wall_jump": False,
    "wall_slide": False,
    "climb": False,
    "coyote_time": 0,
    "jump_buffer": 0,
    "step_height": 0,
    "max_slope": 45,
}


def events_on_the_way(parts, goal, moves=None, settings=PARKOUR, start=START):
    world = world_of(*parts)
    route = api.find_route(start, goal, settings, world, moves)
    if route is None:
        return None
    trace = api.simulate(route, world)
    assert trace.states[-1].position == approx(goal, abs=0.5)
    assert not trace.states[-1].respawns
    return {event.type for event in trace.events}


@pytest.mark.parametrize("name", COURSES)
def test_a_course_is_solved_with_its_move_alone_and_not_without(name):
    parts, goal = in_a_row([name])
    assert name in events_on_the_way(parts, goal, [name, *COURSES[name].needs])
    rivals = {"vault": {"jump", "climb"}, "wall_run": {"wall_jump", "dash"}, "slide": {"dash"}}.get(
        name, set()
    )
    others = {move.name for move in all_moves()} - rivals - {name}
    assert events_on_the_way(parts, goal, sorted(others)) is None


def test_all_of_them_in_a_row_are_solved():
    moves = [*COURSES, "jump"]
    assert events_on_the_way(*in_a_row(COURSES), moves) >= COURSES.keys() - {"vault"}


@pytest.mark.parametrize("name", ["ladder", "swim"])
def test_there_is_a_way_back_too(name):
    parts, goal = in_a_row([name])
    parts.append(rungs(4.92, 0, bottom=-3) if name == "ladder" else box(4, 5.1, -3, 3, -3, 0))
    found = wandering.reach_map(world_of(*parts), START)
    assert (kind_at(found, goal), found.areas()["trap"]) == (name, approx(0, abs=3))


def test_lava_is_not_floor_and_is_gone_round_or_jumped():
    ground, pool = sheet(0, 20, -5, 5, 0), role("kill", sheet(8, 11, -5, 2, 0))
    assert "jump" not in events_on_the_way([ground, pool], (18, -3, 0), [])
    moat = role("kill", sheet(8, 11, -9, 9, 0))
    assert events_on_the_way([ground, moat], (18, 0, 0), []) is None
    assert "jump" in events_on_the_way([ground, moat], (18, 0, 0), ["jump"])
    found = wandering.reach_map(world_of(ground, moat), START)
    # It loses the moat, and a strip on each side that is as wide as the foot's berth.
    assert sum(found.areas().values()) == approx(200 - 10 * 3.3, rel=0.03)
    assert kind_at(found, (18, 0, 0)) == "jump"


def test_a_beam_that_kills_is_crawled_or_slid_under():
    parts = [slab(0, 30), role("kill", across(12, 12.1, 1.1, 9))]
    assert "crouch" in events_on_the_way(parts, (20, 0, 0), ["crouch"], {})
    assert "slide" in events_on_the_way(parts, (20, 0, 0), ["slide"])


def test_a_ladder_and_a_pad_are_jumped_to():
    parts = [slab(0, 8), slab(12, 20, 6), rungs(11.9, 6, bottom=-1), LAVA]
    assert events_on_the_way(parts, (15, 0, 6), ["jump", "ladder"]) >= {"jump", "ladder"}
    parts = [
        slab(0, 8),
        slab(24, 30),
        LAVA,
        role("launch", box(11, 12, -1, 0, -0.2, 0), target=(26, 0, 0)),
    ]
    assert events_on_the_way(parts, (28, 0, 0), ["jump", "launch"]) >= {"jump", "launch"}


def test_wall_runs_are_chained_from_side_to_side():
    walls = box(7, 19, 1.5, 2, -1, 12), box(19, 33, -2, -1.5, -1, 12)
    parts = [slab(0, 9), slab(35, 42), *walls, role("kill", box(0, 40, -20, 20, -5, -3))]
    assert events_on_the_way(parts, (40, 0, 0), ["jump", "wall_run", "wall_jump"])


def test_a_pad_in_the_way_is_walked_round():
    parts = [slab(0, 30), role("launch", box(10, 12, -1, 1, 0, 0.1), target=(0, 40, 0))]
    assert events_on_the_way(parts, (20, 0, 0)) == set()


@pytest.mark.parametrize("preset", ["Godot", "Unreal", "Unity", "Human"])
def test_a_preset_s_character_is_steered_over_a_gap_and_round_a_corner(preset):
    parts = [slab(0, 9), slab(11.5, 20), wall((15, -3), (15, 1), 0, 9)]
    assert "jump" in events_on_the_way(parts, (18, -2, 0), settings=PRESETS[preset])


@pytest.mark.parametrize(
    ("name", "coin"), [("swim", (20, 1, -5)), ("ladder", (11.5, 1, 5)), ("launch", (15.5, 0.75, 8))]
)
def test_a_coin_that_only_a_move_gets_to_is_reachable(name, coin, scene):
    world = world_of(*in_a_row([name])[0])
    asked = [{"reachable": coin, "moves": [name], "within": 1}, {"unreachable": coin, "moves": []}]
    outcome = api.run({"start": START, "expect": asked}, world)
    assert outcome.passed, outcome


def verdict_on(parts, question, start=START):
    return api.run({"start": start, "expect": [question]}, world_of(*parts)).verdicts[0]


def test_an_answer_does_not_depend_on_what_was_asked_before():
    world = world_of(sheet(-5, 3, -3, 3, 0), box(3, 6, -3, 3, 0, 2), box(3, 6, -3, 3, 3.2, 9))
    settings, questions = {"crouch_speed": 0, "auto_grab": False}, (["climb"], ["climb", "crouch"])
    found = [api.find_route((0, 0, 0), (3.6, 0, 2), settings, world, each) for each in questions]
    assert [each is not None for each in found] == [False, True]


def test_a_pad_s_flight_is_bent_to_an_island_beside_its_target(scene):
    target, island = role("no_climb", box(24, 26, -1, 1, -9, 3)), box(23, 27, 2.6, 6, -9, 3)
    pad = role("launch", box(5, 6, 1, 2, 0, 0.1), target=(25, 0, 3))
    question = {"reachable": (25, 4, 3), "moves": ["launch"]}
    assert verdict_on([slab(0, 8), target, island, LAVA, pad], question).passed


def test_a_way_under_a_deep_dam_is_found(scene):
    banks = box(0, 3, -1, 1, -30, 0), box(9, 12, -1, 1, -30, 0), box(3, 9, -1, 1, -31, -24)
    dam, water = box(5.5, 6.5, -4, 4, -20, 12), box(3, 9, -1, 1, -30, -0.3)
    question = {"unreachable": (11, 0, 0), "moves": ["swim"]}
    verdict = verdict_on([*banks, role("no_climb", dam), role("water", water)], question)
    assert not verdict.passed
    assert min(state.position[2] for state in verdict.trace.states) < -20 - 1.8


@pytest.mark.parametrize(("surface", "is_trap"), [(-0.3, False), (-2, True)])
def test_a_pool_with_no_way_out_is_a_trap(surface, is_trap):
    rim = slab(0, 4), slab(9, 11), box(4, 9, -4, -3, -5, 0), box(4, 9, 3, 4, -5, 0)
    sides = box(3, 4, -3, 3, -5, 0), box(9, 10, -3, 3, -5, 0), sheet(4, 9, -3, 3, -5)
    world = world_of(*rim, *sides, role("water", sheet(4, 9, -3, 3, surface)))
    swum = (5 - 0.6) * (6 - 0.6)
    assert wandering.reach_map(world, START).areas()["trap"] == approx(swum * is_trap, rel=0.2)


def test_two_storeys_of_ladders_in_one_object_are_climbed():
    ladders = role("ladder", *map(triangles_of, (rungs(5.9, 4, y=-2), rungs(9.9, 8, 4, y=2))))
    storeys = role("no_climb", box(6, 14, -3, 3, 0, 4), box(10, 14, -3, 3, 4, 8))
    assert events_on_the_way([slab(0, 6), storeys, ladders], (12, 0, 8), ["ladder"])


@pytest.mark.parametrize(
    ("parts", "verdict"),
    [
        ([role("kill", box(1.5, 20, -5, 5, 0, 0.1))], 'is killed by "Kill"'),
        ([box(2.1, 9, -5, 5, 0, 8), rungs(2, 8)], "ends up on ladder"),
    ],
)
def test_a_jump_s_arc_says_what_it_meets(parts, verdict):
    arcs = jump_arcs(world_of(floor(), *parts), Settings(), Start((0, 0, 0), 90), 1)
    assert [arc.verdict for arc in arcs] == [verdict] * 2


@scenes.needs_assets
@pytest.mark.slow
def test_the_kenney_level_s_coins_are_reached_by_its_own_character():
    level_files.open_level(scenes.ASSETS / "levels" / "kenney_kit_instances.blend")
    coins = [obj.name for obj in bpy.context.scene.objects if obj.name.startswith("i_coin")]
    route = {"start": [0, 0, 0.55], "settings": KENNEY, "expect": [{"reachable": c} for c in coins]}
    outcome = api.run(route)
    assert len(coins) == 14
    assert outcome.passed, outcome.verdicts
