import numpy as np
import pytest

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.collision import cell
from bl_ext.user_default.traverse.addon.collision.solid import Solid
from bl_ext.user_default.traverse.addon.collision.world import World
from support.judge import Judge, pierces
from support.levels import box, floor, join, piece, terrain, turn_z, world_of

MARGIN = 0.05


def least_gap(solid, feet, radius, height):
    gaps = [contact.gap for contact in solid.contacts(*feet, radius, height, MARGIN)]
    return min(gaps, default=MARGIN)


def soup(rng):
    """Loose triangles of every size and slant, with boxes and a bumpy floor among them."""
    sizes = rng.choice([0.05, 0.5, 4.0], (60, 1, 1))
    loose = rng.uniform(-4, 4, (60, 1, 3)) + rng.normal(size=(60, 3, 3)) * sizes
    boxes = [
        box(0, w, 0, d, 0, h) @ turn_z(rng.uniform(0, 360)).T + rng.uniform(-4, 4, 3)
        for w, d, h in rng.choice([0.02, 0.4, 3.0], (12, 3))
    ]
    bumps = terrain(8, 0.25, lambda x, y: 0.3 * np.sin(3 * x) * np.cos(2 * y) - 3)
    return join(loose, bumps, *boxes)


@pytest.mark.parametrize(
    ("radius", "height"), [(0.3, 1.8), (0.3, 0.6), (0.3, 0.73), (0.05, 0.2), (1, 6)]
)
def test_distance_agrees_with_the_judge(radius, height):
    rng = np.random.default_rng(7)
    triangles = soup(rng)
    solid, judge = Solid([piece(triangles)]), Judge(triangles)
    feet = rng.uniform(-5, 5, (3000, 3)) * (1, 1, 1 + height / 5)
    expected = judge.gaps(feet, height, radius, MARGIN)
    # A face through the axis is out of the query's sight, by design.
    seen = expected > 1e-3 - radius
    found = [least_gap(solid, point, radius, height) for point in feet[seen].tolist()]

    assert np.count_nonzero(expected[seen] < MARGIN) > 50
    assert found == pytest.approx(expected[seen], abs=2e-4)


def test_rays_agree_with_the_judge():
    rng = np.random.default_rng(8)
    triangles = soup(rng)
    solid, hits = Solid([piece(triangles)]), 0
    for _ in range(200):
        origin, direction = rng.uniform(-5, 5, 3), rng.normal(size=3)
        direction /= np.linalg.norm(direction)
        hit = solid.ray(tuple(origin), tuple(direction), 12.0)
        free = hit.distance - 1e-4 if hit else 12.0
        assert not pierces(origin, origin + direction * free, triangles).any()
        if hit:
            hits += 1
            assert pierces(origin, origin + direction * (hit.distance + 1e-4), triangles).any()
            assert np.dot(hit.normal, direction) < 0
    assert hits > 50


@pytest.mark.parametrize("rail_z", [0.31, 0.77, 1.2, 1.49])
@pytest.mark.parametrize("offset", [0, 10_000])
def test_a_long_thin_rail_is_where_it_is(rail_z, offset):
    rail = box(-100, 100, 0.32, 0.33, rail_z, rail_z + 0.005) @ turn_z(23).T + (offset, offset, 0)
    solid = Solid([piece(rail)])
    for along in np.linspace(-99, 99, 40):
        feet = turn_z(23) @ (along, 0, 0) + (offset, offset, 0)
        assert least_gap(solid, feet.tolist(), 0.3, 1.8) == pytest.approx(0.02, abs=1e-4)


def test_broken_triangles_are_dropped():
    point, line = np.zeros((1, 3, 3)) + (0.1, 0, 1), np.array([[(0, 0, 1), (1, 0, 1), (2, 0, 1)]])
    not_numbers = np.array([[(0, 0, 1), (1, 0, 1), (0, bad, 1)] for bad in (np.nan, np.inf)])
    solid = Solid([piece(join(floor(), point, line, not_numbers))])
    assert least_gap(solid, (0, 0, 0.01), 0.3, 1.8) == pytest.approx(0.01)


def test_a_world_needs_a_face():
    with pytest.raises(api.TraverseError, match="nothing to collide with"):
        World([])


def test_the_lowest_point_is_a_real_corner():
    tilted = piece(box(0, 4, 0, 1, 0, 1)[2:4] + 0.0)
    tilted.matrix[:3, :3] = turn_z(45)[[2, 0, 1]]
    assert World([tilted]).lowest == pytest.approx(tilted.corners(np.array([0]))[..., 2].min())


def test_loading_again_builds_only_the_cells_of_what_moved():
    ground = piece(terrain(40, 1, lambda x, y: 0 * x))
    crate = piece(box(10, 11, 0.5, 1, 0, 1), "Crate")

    def cells_built_by_a_walk():
        before = cell.BUILT.builds
        character = api.Character(World([ground, crate]), (-15, 0, 0))
        for _ in range(450):
            character.tick((1, 0))
        return cell.BUILT.builds - before

    assert cells_built_by_a_walk() >= 30 / 2
    assert cells_built_by_a_walk() == 0
    crate = piece(box(10, 10.9, 0.5, 1, 0, 1), "Crate")
    assert cells_built_by_a_walk() == 1


def test_dropping_cells_bounds_memory_and_changes_nothing(monkeypatch):
    hills = terrain(24, 0.1, lambda x, y: 0.2 * np.sin(x) * np.cos(y))

    def there_and_back():
        character, most = api.Character(world_of(hills), (-10, 0, 0.3)), 0
        for tick in range(600):
            character.tick((1 if tick < 300 else -1, 0.1))
            most = max(most, cell.BUILT.triangles)
        return character.trace.states, most

    cell.BUILT.clear()
    roomy, most = there_and_back()
    assert most > 12_000
    monkeypatch.setattr(cell, "TRIANGLE_BUDGET", 3000)
    cell.BUILT.clear()
    cramped, most = there_and_back()
    assert most <= 3000 + 4 * 1000  # One query can build four cells.
    assert cramped == roomy
