import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.analysis import arcs, ledge_map, reach
from bl_ext.user_default.traverse.addon.analysis.changes import change_between
from bl_ext.user_default.traverse.addon.collision.world import World
from bl_ext.user_default.traverse.addon.core import caches
from bl_ext.user_default.traverse.addon.core.work import finish
from bl_ext.user_default.traverse.addon.navigation import links, memo
from bl_ext.user_default.traverse.addon.navigation.moves import checked_moves
from bl_ext.user_default.traverse.addon.navigation.nav_mesh import on_nav_mesh
from bl_ext.user_default.traverse.addon.navigation.terms import Terms
from bl_ext.user_default.traverse.addon.reports import picture
from bl_ext.user_default.traverse.addon.scene.level import level_files
from bl_ext.user_default.traverse.addon.scene.samples import demo_course
from bl_ext.user_default.traverse.addon.simulation.trace import Start
from support import wandering
from support.levels import box, floor, join, piece, ramp, sheet, turn_z, world_of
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
    places = (7.5, 0, 1.44), (16.5, 0, 0), (33, 0, 5.4), (49.5, 0, 11.9)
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
        assert found.areas()["walk"] == approx(12 * 12, rel=0.03)


@needs_assets
@pytest.mark.slow
def test_the_map_of_a_real_level_agrees_with_random_play_and_with_the_search():
    """A sample of what scripts/reach_trial.py does on every level."""
    level_files.open_level(ASSETS / "levels" / "avian_demo.glb")
    world, start = api.load_world(), REAL_LEVELS["avian_demo.glb"][0]
    found = wandering.reach_map(world, start)
    plain, gained, lips = wandering.places_stood_on(world, start, 20)
    assert not wandering.off_the_ledge_map(world, lips)
    assert len(gained) >= 6
    assert wandering.held(found, plain + gained) == 20
    goals = wandering.reached_places(found, 10)
    assert sum(wandering.solve(world, start, goal) is not None for goal in goals) == 10


@pytest.mark.parametrize("mirror", [1, -1])
def test_floor_inside_a_block_is_left_out_but_a_sealed_room_s_is_not_reached(mirror):
    block, room = box(2, 5, -1, 1, 0, 9), box(-5, -2, -1, 1, 0, 9)[:, ::-1]
    placed = piece(join(FLOOR, block, room))
    placed.matrix[1, 1] = mirror
    found = wandering.reach_map(World([placed]), (0, 0, 0), ["walk"])
    sides = {s.position[0] > 0 for s in found.spots if s.kind != "walk" and s.position[2] < 1}
    assert sides == {False}


def test_a_roof_that_takes_a_long_jump_from_a_mound_is_found():
    """No wall or edge of the mound faces it, so no set manoeuvre is aimed there."""
    mound = ramp([(-12, 0), (-8, 1), (-4, 0), (9, 0)], -6, 6)
    found = wandering.reach_map(
        world_of(mound, box(-3, 1, -2, 2, 0, 3.7)), (5, 0, 0), ["jump", "climb"]
    )
    assert kind_at(found, (-1, 0, 3.7)) == "climb"


def test_areas_are_of_the_true_surface():
    """A slope is larger than its plan, and a turned floor's edges cut through the tiles."""
    hill, tower = ramp([(0, 0), (6, 0), (10, 3)], -2, 2), box(-7, -4, -1, 1, 0, 30)
    parts = (part @ turn_z(23).T for part in (hill, sheet(-9, 0, -2, 2, 0), tower))
    areas = wandering.reach_map(world_of(*parts), (1, 0, 0)).areas()
    assert areas["walk"] == approx(4 * (6 + 5 + 9) - 3 * 2, rel=0.03)
    assert areas["not_reached"] == approx(3 * 2, rel=0.03)


@pytest.mark.parametrize("is_one_mesh", [True, False])
def test_there_is_no_floor_inside_blocks_that_overlap(is_one_mesh):
    blocks = box(-4, 1, -2, 2, 0, 9), box(0, 4, -1, 3, 0, 6), box(-1, 3, -3, 0, 0, 3.5)
    pieces = [piece(join(FLOOR, *blocks))] if is_one_mesh else list(map(piece, (FLOOR, *blocks)))
    found = wandering.reach_map(World(pieces), (-5, -5, 0), ["walk"])
    for low, high in ((block.min(axis=(0, 1)), block.max(axis=(0, 1))) for block in blocks):
        inside = (low + (0.05, 0.05, -0.05), high - 0.05)
        assert not [
            s for s in found.spots if ((inside[0] < s.position) & (s.position < inside[1])).all()
        ]
    assert sum(found.areas().values()) == approx(12 * 12, rel=0.03)


def test_a_map_after_an_edit_is_that_of_a_fresh_start():
    def mapped(x):
        crate = piece(box(0, 1, 0, 1, 0, 1.2), "Crate")
        crate.matrix[0, 3] = x
        return wandering.reach_map(World([*still, crate]), (0, 0, 0), ["jump", "climb"])

    still = [piece(sheet(-20, 20, -4, 4, 0)), piece(box(14, 17, -2, 2, 0, 4), "Tower")]
    assert kind_at(mapped(-15), (15.5, 0, 4)) == "not_reached"
    edited = mapped(12.9)
    assert kind_at(edited, (15.5, 0, 4)) == "climb"
    caches.clear_all()
    assert mapped(12.9) == edited


def test_nothing_that_is_kept_through_seeded_edits_is_out_of_date():
    def kept():
        [entries] = (each._entries for each in memo._memos)
        # A tile, and a survey of tiles, is equal only to itself.
        plain = {
            key: entry[0] for key, entry in entries.items() if key[0] not in ("tile", "survey")
        }
        return {key: getattr(value, "state", value) for key, value in plain.items()}

    def blocks():
        places, sizes = rng.uniform(-6, 4, (3, 2)), rng.uniform(0.5, 3, (3, 3))
        return [
            piece(box(x, x + w, y, y + d, 0, h))
            for (x, y), (w, d, h) in zip(places, sizes, strict=True)
        ]

    rng, ground = np.random.default_rng(0), piece(sheet(-8, 8, -8, 8, 0))
    for _ in range(3):
        still, start = [ground, *blocks()], (-7, -7, 0)
        caches.clear_all()
        wandering.reach_map(World([*still, *blocks()]), start, ["jump"])
        after = World([*still, *blocks()])
        edited, before = wandering.reach_map(after, start, ["jump"]), kept()
        caches.clear_all()
        assert wandering.reach_map(after, start, ["jump"]) == edited
        assert kept().items() <= before.items()


def test_two_maps_give_what_was_gained_and_lost():
    def mapped(x):
        islands = sheet(-30, -20, -2, 2, 0), sheet(20, 25, -2, 2, 0), sheet(x, x + 14, -1, 1, 0)
        return wandering.reach_map(world_of(FLOOR, *islands), (0, 0, 0))

    gained, lost = change_between(mapped(-20), mapped(6))
    assert reach.area_of(gained) == approx(5 * 4 + 14 * 2, rel=0.03)
    assert reach.area_of(lost) == approx(10 * 4 + 14 * 2, rel=0.03)


def test_a_sky_is_left_out_and_what_is_too_wide_is_named():
    sky = piece(box(-500, 500, -500, 500, -500, 500), "Sky")
    found = wandering.reach_map(World([piece(FLOOR), sky]), (0, 0, 0))
    assert '"Sky" is taken for a sky' in found.effort
    assert sum(found.areas().values()) == approx(144, rel=0.03)
    hall = piece(
        join(sheet(-9, -2, -9, 9, 0), sheet(2, 9, -9, 9, 0), sheet(-9, 9, -9, 9, 40)), "Hall"
    )
    found = wandering.reach_map(World([piece(sheet(-1, 1, -1, 1, 0)), hall]), (0, 0, 0))
    assert kind_at(found, (5, 0, 0)) == "jump"
    with pytest.raises(api.TraverseError, match='"Sea" is 4,000 by 4,000 m'):
        wandering.reach_map(World([piece(FLOOR), piece(floor(2000) - (0, 0, 1), "Sea")]), (0, 0, 0))


def test_a_try_from_under_a_low_roof_sets_out_crouched_however_that_place_was_come_to():
    world = world_of(FLOOR, box(2, 4, -1, 1, 1.2, 2))

    def height_at(mesh):
        yield ""
        return links.controller_at(mesh, Start((3, 0, 0)), None).state.height

    terms = Terms(DEFAULTS, Start((0, 0, 0)), checked_moves(None), 1)
    assert finish(on_nav_mesh(world, terms, None, height_at)) == DEFAULTS.crouch_height


def test_a_map_s_picture_marks_the_start_where_it_is():
    found = wandering.reach_map(world_of(sheet(-6, 6, -6, 6, 0)), (1.3, 1.3, 0))
    pixels = picture.picture_of(found, lambda _words, height: np.zeros((height, 1)))
    panel = pixels[: -picture.LETTER_HEIGHT - 2 * picture.MARGIN]
    ground, marker = (panel != picture.GROUND).any(axis=2), (panel == picture.START).all(axis=2)
    low, size = np.argwhere(ground).min(axis=0), np.ptp(np.argwhere(ground), axis=0)
    down, across = (np.argwhere(marker).mean(axis=0) - low) / size * 12
    assert (across - 6, 6 - down) == approx((1.3, 1.3), abs=found.cell)
