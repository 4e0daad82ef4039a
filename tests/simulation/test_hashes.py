"""A trace is the same on every processor."""

import json

import numpy as np
import pytest

from support import hashes

pytestmark = pytest.mark.everywhere
STORED = json.loads(hashes.STORED.read_text())


@pytest.mark.parametrize("seed", hashes.SEEDS)
def test_random_play_has_its_stored_hash(seed):
    assert hashes.hash_of(seed) == STORED[str(seed)]


@pytest.mark.slow
def test_it_has_with_ties_sorted_the_other_way(monkeypatch):
    """NumPy leaves the order of ties to the processor, unless it is asked for a stable sort."""
    argsort = np.argsort

    def contrary(values, kind=None):
        if kind == "stable":
            return argsort(values, kind=kind)
        return len(values) - 1 - argsort(values[::-1], kind="stable")

    monkeypatch.setattr(np, "argsort", contrary)
    assert {str(seed): hashes.hash_of(seed) for seed in hashes.SEEDS} == STORED
