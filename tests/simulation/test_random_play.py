"""A quick sample of what scripts/soak.py runs at length."""

from unittest import mock

import numpy as np
import pytest

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.collision import cell
from bl_ext.user_default.traverse.addon.collision.solid import Solid
from bl_ext.user_default.traverse.addon.kinematics import climb_path, depenetration
from bl_ext.user_default.traverse.addon.kinematics.capsule import Capsule
from bl_ext.user_default.traverse.addon.scene.level import level_files
from support import levels, random_play
from support.judge import Judge
from support.scenes import ASSETS, REAL_LEVELS, needs_assets


@pytest.mark.parametrize("seed", range(24))
def test_random_play_on_a_random_level_has_no_fault(seed):
    assert random_play.faults(*random_play.random_case(seed, 1000)) == []


def test_the_short_cuts_for_floors_and_plain_blocks_change_nothing():
    def run(seed):
        rng = np.random.default_rng(seed)
        blocks = [
            levels.box(
                0, *rng.uniform(0.3, 3, 1), 0, *rng.uniform(0.3, 3, 1), 0, rng.uniform(0.2, 3.5)
            )
            @ levels.turn_z(rng.choice([0, 0, 30])).T
            + (*rng.uniform(-9, 9, 2), rng.choice([0, 0, 0, 2]))
            for _ in range(25)
        ]
        world = levels.world_of(levels.box(-9, 9, -9, 9, -1, 0), *blocks)
        settings = random_play.random_settings(rng)
        commands = random_play.random_commands(rng, 1500, settings.tick_rate)
        with mock.patch.object(climb_path, "is_clear", wraps=climb_path.is_clear) as proof:
            trace = random_play.play(world, settings, (0, 0, 6), commands)
        return (trace.states, trace.events, trace.probes), proof.call_count

    quick, few = zip(*map(run, range(8)), strict=True)
    with mock.patch.object(cell, "FEW_TRIANGLES", 0):
        plain, many = zip(*map(run, range(8)), strict=True)
    assert quick == plain
    assert sum(few) < sum(many)


@needs_assets
@pytest.mark.parametrize("name", REAL_LEVELS)
def test_random_play_on_a_real_level_has_no_fault(name):
    for case in random_play.real_cases(name, range(3), 700):
        assert random_play.faults(*case) == []


def test_the_judge_sees_overlap_and_crossing():
    judge = Judge(levels.join(levels.floor(), levels.box(1, 9, -0.01, 0.01, 0.99, 1.01)))
    feet = [(0, 0, -0.002), (0.8, 0, 0.01), (5, 0.32, 0.1), (5, 0, 0.1)]
    assert judge.gaps(feet, 1.8, 0.3) == pytest.approx([-0.002, -0.1, 0.01, -0.3])
    assert list(judge.crossings([(0, 0, 1), (0, 0, 1)], [(0, 1, 0.1), (0, 1, -0.1)])) == [1]


def test_a_run_through_a_wall_is_a_fault():
    """The run is made with no wall, and judged with one."""
    world, settings = levels.world_of(levels.floor()), random_play.DEFAULTS
    trace = random_play.play(world, settings, (0, 0, 0), [random_play.Command((1, 0))] * 60)
    judge = Judge(levels.join(levels.floor(), levels.wall((2.01, -5), (2.01, 5))))
    found = random_play.faults(trace, world, judge)
    assert np.all([any(word in line for line in found) for word in ("inside", "crossed")])


@needs_assets
def test_an_almost_sheer_edge_never_lifts_the_capsule_far():
    """The plane of an edge at this place is clear of the capsule only thousands of metres up."""
    level_files.open_level(ASSETS / "levels" / "zdm2.blend")
    body = Capsule.of(random_play.DEFAULTS, api.load_world().solid, 0.9)
    at = (14.2, 1.73, 4.373148902201712)
    with mock.patch.object(Solid, "ray", autospec=True, side_effect=Solid.ray) as ray:
        placed = depenetration.resolve_penetration(body, at, at, 4.363916327225944)
    assert placed is None or placed.position[2] < at[2] + body.height
    assert max((call.args[3] for call in ray.call_args_list), default=0) < 2 * body.height


@pytest.mark.parametrize("seed", [*range(4), 178, 212])  # Those two are blocked on a ladder.
def test_every_move_and_role_at_once(seed):
    assert random_play.faults(*random_play.case_with_everything(seed, 2000)) == []
