import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.simulation.presets import PRESETS
from support.levels import (
    block,
    box,
    floor,
    piece,
    ramp,
    role,
    sheet,
    wall,
)
from support.runs import (
    DEFAULTS,
    EAST,
    IDLE,
    INSTANT,
    MM,
    NORTH,
    RATES,
    VARIANTS,
    WEST,
    Run,
    towards,
)

LAVA = role("kill", box(5, 9, -9, 9, -1, 0.05))
RADIUS = DEFAULTS.radius


def respawns(run):
    return [event.object for event in run.trace.events if event.type == "respawn"]


@pytest.mark.parametrize("variant", VARIANTS)
def test_touching_a_kill_volume_respawns_well_back_and_names_it(variant):
    run = Run(floor(), LAVA, variant=variant).until("respawn", EAST).go(1).verify()
    assert respawns(run) == ["Kill"]
    assert 3 < run.position[0] < 5 - 1
    assert run.path[:, 0].max() < 5


@pytest.mark.parametrize("tick_rate", RATES)
@pytest.mark.parametrize(
    "thin", [wall((20, -9), (20, 9)), box(20, 20.01, -9, 9, 1, 1.01)], ids=["sheet", "beam"]
)
def test_no_speed_gets_through_a_thin_one(thin, tick_rate):
    run = Run(floor(), role("kill", thin), sprint_speed=300, tick_rate=tick_rate, **INSTANT)
    assert run.until("respawn", EAST, "sprint").path[:, 0].max() < 20


def test_a_beam_is_crouched_under_and_a_sheet_on_the_floor_is_jumped():
    beam, puddle = role("kill", box(3, 3.1, -9, 9, 1.2, 1.3)), role("kill", sheet(3, 4.5, -9, 9, 0))
    assert not respawns(Run(floor(), beam).go(4, EAST, "crouch"))
    assert not respawns(Run(floor(), puddle).go(0.6, EAST).go(1, EAST, "jump"))
    assert respawns(Run(floor(), puddle).go(1, EAST))


def test_a_start_inside_one_is_refused_by_name():
    with pytest.raises(api.TraverseError, match='touches "Kill"'):
        Run(floor(), role("kill", box(-9, 9, -9, 9, -9, 9)))


def test_a_respawn_comes_back_to_the_last_checkpoint_that_was_entered():
    gates = [
        piece(box(x, x + 1, -2, 4, 0, 3), name, "checkpoint") for name, x in (("A", -8), ("B", -4))
    ]
    run = Run(sheet(-12, 9, -9, 9, 0), LAVA, *gates, at=(-10, 0, 0)).until("respawn", EAST)
    assert run.position == approx((-3.5, 1, 0), abs=MM)
    run.until("respawn", WEST).go(0.5).verify()
    assert run.position == approx((-7.5, 1, 0), abs=MM)
    assert [e.object for e in run.trace.events if e.type == "checkpoint"] == ["A", "B", "A"]


def test_one_over_a_pit_gives_the_last_ground_and_two_that_overlap_do_not_flicker():
    ring = role("checkpoint", box(2.5, 3.5, -1, 1, -3, 2))
    run = Run(sheet(-5, 1, -5, 5, 0), ring).until("respawn", EAST).go(2)
    assert run.events == ["checkpoint", "respawn"]
    assert run.character.is_grounded
    gates = [piece(box(x, x + 3, -2, 2, 0, 3), f"Gate {x}", "checkpoint") for x in (1, 2)]
    assert Run(floor(), *gates).go(2, EAST).events == ["checkpoint"] * 2


def test_no_climb_gives_no_grab_mantle_or_wall_jump():
    for top in (1, 2.8, 9):
        run = Run(floor(), role("no_climb", block(1, top))).go(0.5, EAST, "climb")
        if top > 1:
            run.go(0.2, EAST, "jump").tick(EAST).go(1, EAST, "jump", "climb")
        assert set(run.verify().events) <= {"jump", "apex", "land"}
        assert not run.character.wall_jump(5, 5)
        assert run.position[0] == approx(0.7, abs=MM)
    assert (
        Run(floor(), role("no_climb", block(1, 2))).tick(EAST).probe.reason
        == "its role is No Climb"
    )


def test_cladding_counts_and_a_plain_wall_in_the_same_corner_still_serves():
    run = Run(floor(), block(1, 2), role("no_climb", block(0.95, 2, 0.05))).go(1, EAST, "climb")
    assert run.events == []
    corner = Run(floor(), role("no_climb", block(1, 9)), wall((-5, 1), (5, 1), 0, 9))
    assert (
        "wall_jump"
        in corner.go(1, towards(45))
        .go(0.2, towards(45), "jump")
        .tick(towards(45))
        .tick(IDLE, "jump")
        .events
    )


PAD = box(2, 3, -0.5, 0.5, 0, 0.1)


@pytest.mark.parametrize("tick_rate", RATES)
@pytest.mark.parametrize("target", [(14, 5, 6), (4, -20, 0), (30, 0, -10)])
@pytest.mark.parametrize(
    "settings",
    [{}, PRESETS["Unreal"], {"fall_gravity_scale": 2, "terminal_speed": 9, "impulse_drag": 5}],
)
def test_a_pad_lands_it_on_the_target_and_it_stays_there(target, tick_rate, settings):
    x, y, z = target
    parts = sheet(-5, 5, -5, 5, 0), box(x - 0.5, x + 0.5, y - 0.5, y + 0.5, z - 1, z)
    run = Run(*parts, role("launch", PAD, target=target), tick_rate=tick_rate, **settings)
    run.until("launch", EAST).until("land", seconds=20).go(0.5).verify()
    assert run.events == ["launch", "apex", "land"]
    assert run.position == approx(target, abs=0.02 + 2 / tick_rate)


def test_the_way_that_it_came_makes_no_difference_and_the_input_bends_the_arc():
    pad = role("launch", sheet(2, 4, -1, 1, 0), target=(20, 0, 0))
    dropped = Run(floor(), pad, at=(3, 0, 30)).until("launch").until("land")
    dashed = Run(floor(), pad, dash=True).until("launch", EAST, "dash").until("land")
    assert [*dropped.position, *dashed.position] == approx((20, 0, 0) * 2, abs=0.05)
    assert Run(floor(), pad).until("launch", EAST).until("land", NORTH).position[1] > 1


def test_a_pad_that_aims_at_itself_bounces_once_for_each_fall():
    run = Run(floor(), role("launch", box(-1, 1, -1, 1, 0, 3), target=(0, 0, 0))).go(5).verify()
    assert run.events[:5] == ["launch", "apex", "launch", "apex", "launch"]


def test_an_open_kill_mesh_has_no_inside():
    slope, beams = ramp([(2, 6), (14, 0)], -2, 2), (sheet(2, 4, -1, 1, z) for z in (-1, 8))
    assert not respawns(Run(floor(), role("kill", slope, *beams)).go(1.2, EAST))


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize(
    "spans", [[(0, 3), (3, 6)], [(-1, 5.9), (-2, 6)], [(0, 2), (2, 4), (3, 6)]]
)
def test_shapes_that_touch_or_overlap_in_one_mesh_are_one_volume(spans, variant):
    shapes = [box(-5, 5, -5, 5, *span) for span in spans]
    afloat = Run(floor(), role("water", *shapes), variant=variant).go(8).position
    alone = Run(floor(), role("water", box(-5, 5, -5, 5, 0, 6)), variant=variant).go(8).position
    assert afloat == approx(alone, abs=MM)
    with pytest.raises(api.TraverseError, match="Kill"):
        Run(floor(), role("kill", *shapes), at=(0, 0, 0.1), variant=variant)


def test_a_crawlspace_under_a_pool_is_dry():
    pool = box(2, 8, -3, 3, 1.1, 1.25), role("water", box(2, 8, -3, 3, 1.25, 3))
    assert Run(floor(), *pool).go(3, EAST, "crouch").events == ["crouch"]


def test_a_checkpoint_round_a_pillar_is_not_come_back_to_inside_it():
    parts = box(4, 6, -1, 1, 0, 4), role("checkpoint", box(3, 7, -4, 4, 0, 3))
    run = Run(floor(), *parts, role("kill", box(10, 11, -5, 5, 0, 1)), at=(0, 3, 0))
    assert run.until("respawn", EAST).position == approx((3 - RADIUS, 3, 0), abs=0.1)


def test_a_checkpoint_over_a_pit_comes_back_to_the_brink_and_not_to_the_one_before():
    first, second = box(1, 2, -3, 3, 0, 2), box(13, 14, -3, 3, -2, 3)
    checkpoints = role("checkpoint", first), piece(second, "Second", "checkpoint")
    run = Run(box(-2, 12, -3, 3, -1, 0), *checkpoints, role("kill", box(12, 40, -5, 5, -30, -15)))
    assert run.until("respawn", EAST).position == approx((12, 0, 0), abs=RADIUS)
