import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.analysis import arcs, ledge_map
from bl_ext.user_default.traverse.addon.collision.world import World
from bl_ext.user_default.traverse.addon.core.work import finish
from bl_ext.user_default.traverse.addon.scene.level import level_files
from bl_ext.user_default.traverse.addon.scene.samples import demo_course
from bl_ext.user_default.traverse.addon.simulation.trace import Start
from support import wandering
from support.levels import box, join, piece, sheet, world_of
from support.runs import DEFAULTS
from support.scenes import ASSETS, REAL_LEVELS, needs_assets
from support.wandering import kind_at

FLOOR = sheet(-6, 6, -6, 6, 0)
FLIGHT = 2 * DEFAULTS.jump_speed / DEFAULTS.gravity


def kinds(found, *places):
    return [kind_at(found, place) for place in places]


def test_a_block_can_be_grabbed_all_round_and_not_under_a_low_roof():
    free = finish(ledge_map.ledge_map(world_of(FLOOR, box(0, 3, 0, 2, 0, 2)), DEFAULTS, 1))
    assert ledge_map.length_of(free) == approx(2 * (3 + 2) + 4 * 12)  # The floor has a rim too.
    roofed = world_of(FLOOR, box(0, 3, 0, 2, 0, 2), box(0, 3, 0, 2, 2.5, 2.7))
    lips = [s for s in finish(ledge_map.ledge_map(roofed, DEFAULTS, 1)) if s.start[2] == approx(2)]
    assert lips
    assert all("room" in stretch.refusal for stretch in lips)


def test_an_arc_gives_its_landing_or_how_far_short_it_falls():
    far = DEFAULTS.walk_speed * FLIGHT + 1
    world = world_of(box(-5, 0.1, -3, 3, -9, 0), box(far, 20, -3, 3, -9, 0))
    walk, sprint = arcs.jump_arcs(world, DEFAULTS, Start((0, 0, 0), 90), 1)
    assert 1 - DEFAULTS.radius < walk.short <= 1
    assert "m short" in walk.verdict
    assert sprint.short is None
    assert sprint.mark[0] == approx(DEFAULTS.sprint_speed * FLIGHT, abs=0.15)


@pytest.mark.slow
def test_each_part_of_the_demo_course_takes_its_own_move(scene):
    demo_course.add_demo_course(scene)
    world = api.load_world()
    places = (7.5, 0, 1.44), (16.5, 0, 0), (33, 0, 5.4), demo_course.FINISH
    found = wandering.reach_map(world, (0, 0, 0))
    assert kinds(found, *places) == ["walk", "crouch", "climb", "wall_jump"]
    without = wandering.reach_map(world, (0, 0, 0), ["jump", "climb"])
    assert kinds(without, *places) == ["walk", "not_reached", "climb", "not_reached"]


def test_floors_above_floors_and_a_sealed_room():
    deck, room = box(-5, -2, -5, -2, 2.6, 2.8), box(2, 5, 2, 5, 0, 5)
    found = wandering.reach_map(world_of(FLOOR, deck, room, box(2, 4, -4, -2, 0, 1)), (0, 0, 0))
    places = (-3.5, -3.5, 0), (-3.5, -3.5, 2.8), (3, -3, 1), (3.5, 3.5, 0)
    assert kinds(found, *places) == ["walk", "climb", "jump", "not_reached"]
    assert wandering.solve(world_of(FLOOR, room), (0, 0, 0), (3.5, 3.5, 0)) is None


def test_a_drop_with_no_way_back_is_a_trap():
    for depth, is_trap in ((1, False), (6, True)):
        found = wandering.reach_map(world_of(FLOOR, box(-1, 1, -1, 1, 0, depth)), (0, 0, depth))
        below = [s for s in found.spots if s.position[2] < 0.1 and abs(s.position[0]) > 2]
        assert below
        assert {spot.is_trap for spot in below} == {is_trap}
        assert found.areas()["walk"] == approx(12 * 12, rel=0.12)


@needs_assets
@pytest.mark.slow
def test_the_map_of_a_real_level_agrees_with_random_play_and_with_the_search():
    """A sample of what scripts/reach_trial.py does on every level."""
    level_files.open_level(ASSETS / "levels" / "avian_demo.glb")
    world, start = api.load_world(), REAL_LEVELS["avian_demo.glb"][0]
    found = wandering.reach_map(world, start)
    plain, gained = wandering.places_stood_on(world, start, 20)
    assert len(gained) >= 6
    assert wandering.held(found, plain + gained) >= 19
    goals = wandering.reached_places(found, 10)
    assert sum(wandering.solve(world, start, goal) is not None for goal in goals) >= 9


@pytest.mark.parametrize("mirror", [1, -1])
def test_floor_inside_a_block_is_left_out_but_a_sealed_room_s_is_not_reached(mirror):
    block, room = box(2, 5, -1, 1, 0, 9), box(-5, -2, -1, 1, 0, 9)[:, ::-1]
    placed = piece(join(FLOOR, block, room))
    placed.matrix[1, 1] = mirror
    found = wandering.reach_map(World([placed]), (0, 0, 0), ["walk"])
    sides = {s.position[0] > 0 for s in found.spots if s.kind != "walk" and s.position[2] < 1}
    assert sides == {False}
