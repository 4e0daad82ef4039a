"""Faults that other controllers shipped. Each runs shuffled, flipped and turned as well."""

import itertools
import math

import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.scene.level import level_files
from support.levels import block, box, floor, lattice, plane, ramp, sheet, stairs, wall
from support.runs import EAST, IDLE, MM, NORTH, VARIANTS, WEST, Run, towards, without_repeats
from support.scenes import ASSETS, needs_assets, steps

FIXTURE = {
    "gravity": 10,
    "jump_speed": 5,
    "wall_jump_speed": 10,
    "step_height": 0.35,
    "snap_distance": 0.4,
    "max_slope": 45,
    "crouch_speed": 4,
    "acceleration": 100_000,
    "auto_grab": False,
    "wall_slide": False,
    "wall_jump": False,
}
APEX = 5**2 / (2 * 10)


def tan(degrees):
    return math.tan(math.radians(degrees))


@pytest.fixture(params=VARIANTS)
def start(request):
    runs = []

    def make(*parts, **options):
        runs.append(Run(*parts, variant=request.param, **FIXTURE | options))
        return runs[-1]

    yield make
    for run in runs:
        run.verify()


@pytest.mark.parametrize(("angle", "rate"), [(20, 60), (5, 24), (55, 144)])
def test_seams_between_flush_pieces_do_not_catch(start, angle, rate):
    tiles = [box(i, i + 1, -2, 2, -1, 0) for i in range(-1, 20)]
    walls = [box(i, i + 1, 0.5, 1, 0, 3) for i in range(-1, 20)]
    run = start(*tiles, *walls, tick_rate=rate).go(4, towards(angle))
    assert run.speeds[:, 0] == approx(towards(angle, 4)[0], rel=0.01)
    assert np.ptp(run.path[:, 2]) <= MM
    assert run.grounded.all()


def test_the_edges_of_a_wall_s_triangles_are_not_ground(start):
    y, z = np.meshgrid(np.arange(-2, 8.1, 0.25), np.arange(0, 4.1, 0.25))
    run = start(floor(), lattice(np.dstack([np.full_like(y, 0.32), y, z])))
    run.go(0.2, towards(60)).go(1.3, towards(60), "jump")
    assert run.path[:, 2].max() == approx(APEX, abs=0.02)
    assert not run.grounded[run.path[:, 2] > 0.05].any()
    assert run.speeds[:, 1].min() >= 3.4


@pytest.mark.parametrize("half_angle", [60, 45, 80])
@pytest.mark.parametrize("acceleration", [40, 100_000])
def test_no_jitter_in_a_wide_corner(start, half_angle, acceleration):
    dx, dy = towards(half_angle, 4)
    walls = wall((3, 0), (3 - dx, dy)), wall((3, 0), (3 - dx, -dy))
    run = start(floor(), *walls, at=(0, 0.5, 0), acceleration=acceleration).go(4, EAST)
    assert run.is_at_rest(1)
    assert run.position[:2] == approx((3 - 0.3 * 4 / dy, 0), abs=MM)


@pytest.mark.parametrize("half_angle", [10, 4])
def test_an_acute_corner_holds_and_lets_go(start, half_angle):
    side = 9 * tan(half_angle)
    run = start(floor(), wall((8, 0), (-1, side)), wall((8, 0), (-1, -side)), at=(0, 0.2, 0))
    stop = run.go(3, EAST).position[0]
    assert run.is_at_rest(1)
    assert stop == approx(8 - 0.3 / math.sin(math.radians(half_angle)), abs=MM)
    assert run.path[:, 2].max() <= MM
    assert stop - run.go(0.5, WEST).position[0] >= 1.9


@pytest.mark.parametrize("height", [0.45, 3])
def test_sliding_along_a_wall_does_not_outrun_the_input(start, height):
    run = start(floor(), box(-1, 20, 0.32, 1, 0, height)).go(3, towards(30))
    assert run.speeds[:, 0] == approx(3.464, rel=0.01)
    assert np.hypot(*run.speeds[:, :2].T).max() <= 4.004
    assert run.path[:, 2].max() <= MM


@pytest.mark.parametrize("slope", [56, 47, 75])
def test_a_v_is_ground(start, slope):
    run = start(ramp([(-3, 3 * tan(slope)), (0, 0), (3, 3 * tan(slope))], -10, 10), at=(0.2, 0, 2))
    rest = run.go(3).position[2]
    assert run.is_at_rest(1)
    assert run.grounded[-60:].all()
    assert (rest, run.velocity[2]) == approx((0.3 / math.cos(math.radians(slope)) - 0.3, 0), abs=MM)
    assert run.go(1, NORTH).position[1] >= 3.8
    assert run.grounded[-60:].all()
    assert run.go(1, IDLE, "jump").path[-60:, 2].max() - rest == approx(APEX, abs=0.02)


def test_a_pit_of_three_faces_is_ground(start):
    rim = [(*towards(120 * i, 1.5), 4) for i in range(4)]
    run = start(np.array([[(0, 0, 0), a, b] for a, b in itertools.pairwise(rim)]), at=(0.1, 0, 3.5))
    assert run.go(2).is_at_rest(0.5)
    assert run.grounded[-30:].all()
    assert "jump" in run.tick(IDLE, "jump").events


@pytest.mark.parametrize("slope", [55, 46, 59])
def test_a_steep_slope_cannot_be_climbed(start, slope):
    level = floor(), ramp([(2, 0), (8, 6 * tan(slope))])
    walker = start(*level, wall_jump=True).go(5, EAST)
    assert walker.path[:, 2].max() <= MM
    assert walker.is_at_rest(1)
    hopper = start(*level, wall_jump=True)
    for _ in range(100):
        hopper.go(0.05, EAST, "jump").go(0.05, EAST)
    assert hopper.path[:, 2].max() <= 1.3
    assert not hopper.grounded[hopper.path[:, 2] > 0.05].any()


@pytest.mark.parametrize("slope", [5, 30, 44])
def test_no_creep_on_a_slope(start, slope):
    run = start(plane(slope), at=(0, 0, 0.2)).go(10)
    assert np.ptp(run.path, axis=0).max() <= MM
    assert run.grounded.all()


def test_no_creep_on_the_edge_of_a_stair(start):
    run = start(floor(), box(0.15, 2, -2, 2, 0, 0.18), at=(0, 0, 0.2)).go(10)
    assert np.ptp(run.path, axis=0).max() <= MM
    assert run.grounded.all()
    assert run.position[2] == approx(0.18 - 0.3 + math.sqrt(0.3**2 - 0.15**2), abs=MM)


@pytest.mark.parametrize("speed", [4, 8, 30])
def test_no_hopping_off_ramps(start, speed):
    hill = floor(), ramp([(2, 0), (6, 2.309), (9, 2.309), (13, 0)])
    run = start(*hill, walk_speed=speed).go(16 / speed, EAST)
    assert run.grounded.all()
    assert run.path[:, 2].max() <= 2.309 + MM
    run = start(*hill, walk_speed=speed).until(lambda run: run.position[0] >= 4, EAST)
    released = run.position[2]
    assert run.go(1).path[:, 2].max() - released <= speed**2 / 2e5 * tan(30) + MM


def test_a_slope_does_not_bend_the_heading(start):
    x, y, _ = start(plane(30), at=(0, 0, 0.1)).go(3, towards(45)).position
    assert (x, y) == approx((12 / math.sqrt(2),) * 2, abs=MM)


def test_a_ramp_does_not_inflate_the_jump(start):
    run = start(plane(30), at=(0, 0, 0.1)).go(1, EAST)
    take_off = run.position[2]
    assert run.until("apex", EAST, "jump").position[2] - take_off == approx(APEX, abs=0.02)


@pytest.mark.parametrize(
    ("speed", "angle", "rate"),
    [
        case
        for case in itertools.product((0.1, 0.5, 4), (0, 45, 75), (30, 60, 240))
        if case[0] > 0.1 or case[1:] in ((0, 240), (45, 60), (75, 30))
    ],
)
def test_stairs_work_when_slow_oblique_or_finely_ticked(start, speed, angle, rate):
    run = start(
        floor(), stairs(1, 6, 0.28, 0.18, 6), at=(0.6, 0, 0), walk_speed=speed, tick_rate=rate
    )
    limit = 2.5 / towards(angle, speed)[0]
    run.until(lambda run: run.position[0] >= 3, towards(angle), seconds=limit)
    assert run.position[2] == approx(1.08, abs=MM)
    assert run.grounded.all()
    assert np.hypot(*run.speeds[:, :2].T).max() <= 1.01 * speed


@pytest.mark.parametrize("tilt", [0, 1e-7, -1e-7])
@pytest.mark.parametrize("height", [0.34, 0.4, 0.6])
def test_no_step_above_the_limit(start, height, tilt):
    run = start(floor(), ramp([(2, 0), (2 + tilt * height, height), (5, height)])).go(1, EAST)
    assert run.position == approx((4, 0, 0.34) if height < 0.35 else (1.7, 0, 0), abs=MM)


@pytest.mark.parametrize("step", [0.2, 0.33])
def test_a_step_needs_only_the_headroom_that_it_uses(start, step):
    def under(spare):
        return start(floor(), block(2, step), sheet(-5, 9, -5, 5, 1.8 + step + spare)).go(1.5, EAST)

    assert under(0.06).position == approx((6, 0, step), abs=MM)
    stopped = under(-0.05)
    assert stopped.position[0] < 2
    assert stopped.is_at_rest(0.5)


@pytest.mark.parametrize("slope", [10, 3, 40])
def test_a_wedge_of_floor_and_ceiling_holds_still(start, slope):
    ceiling = ramp([(-1, 1.8 + 4.4 * tan(slope)), (5, 1.8 - 1.6 * tan(slope))])
    run = start(floor(), ceiling).go(3, EAST)
    stop = run.position[0]
    assert run.is_at_rest(1)
    assert stop == approx(3.4 - 0.3 * tan(slope / 2), abs=5 * MM)
    assert stop - run.go(0.5, WEST).position[0] >= 1.9
    assert np.ptp(run.path[:, 2]) <= MM
    assert (run.column("flag_bits") == 1).all()


def test_the_head_does_not_stick_to_a_ceiling(start):
    run = start(floor(), sheet(-5, 5, -5, 5, 2.2)).until("head_bump", IDLE, "jump")
    assert run.velocity[2] <= 0
    assert run.until("land").now / 60 <= 0.42


def test_no_standing_or_jumping_into_a_crawlspace_s_roof(start):
    run = start(floor(), box(2, 5, -2, 2, 1.2, 1.4))
    run.until(lambda run: run.position[0] >= 2.5, EAST, "crouch")
    run.until(lambda run: run.position[0] >= 3, EAST).tick(EAST, "jump").go(1, EAST)
    x, heights = run.path[:, 0], run.column("height")
    assert (heights[(x >= 2) & (x <= 5)] == 0.9).all()
    assert run.path[:, 2].max() <= 0.3 + MM
    # It fits a radius past the roof, and standing up then takes the crouch time.
    assert (heights[x >= 5.3 + 4 * (0.15 + 1 / 60)] == 1.8).all()
    assert without_repeats(list(run.column("crouched"))) == [False, True, False]


@pytest.mark.parametrize("speed", [100, 300])
def test_no_tunnelling_on_long_ticks(start, speed):
    level = floor(), wall((5, -50), (5, 50), 0, 5)
    runner = start(*level, tick_rate=10, walk_speed=speed).go(1, EAST)
    assert runner.path[:, 0].max() == approx(4.7, abs=MM)
    faller = start(*level, at=(0, 0, 200), tick_rate=10, terminal_speed=300, gravity=speed / 10).go(
        8
    )
    assert faller.path[:, 2].min() == approx(0, abs=MM)
    assert faller.character.is_grounded


@pytest.mark.parametrize("at", [(0, 0, 0), (500, 100, 0)])
def test_grounded_does_not_flicker(start, at):
    run = start(floor(1000), at=at).go(10).go(10, EAST)
    for _ in range(5):
        run.go(0.3, IDLE, "crouch").go(0.3)
    assert run.grounded.all()
    assert "land" not in run.events
    assert np.ptp(run.path[:, 2]) <= MM


def test_no_climb_through_a_gap_too_small(start):
    level = floor(), box(2, 5, -2, 2, 0, 2.4)
    barred = start(*level, box(-1, 1.6, -2, 2, 2.4, 2.5), at=(1.68, 0, 0)).go(1, EAST, "climb")
    assert barred.events == []
    free = start(*level, at=(1.68, 0, 0)).until("climb_end", EAST, "climb")
    assert free.position == approx((2.6, 0, 2.4), abs=MM)
    assert free.character.is_grounded


@needs_assets
def test_a_real_wall_s_lip_under_the_chest_is_grabbed():
    level_files.open_level(ASSETS / "levels" / "recast_nav_test.obj")
    settings = {"height": 2.46, "radius": 0.41, "hand_reach": 1.6, "jump_speed": 9}
    settings |= {"ledge_min": -0.1, "ledge_max": 1.77}
    route = {"start": [0.5, 18, -2.366], "steps": steps((0.3, EAST), (1, EAST, "jump"))}
    assert api.run(route | {"settings": settings, "expect": [{"event": "grab"}]}).passed
