"""How the floors of a tile join up, so that few walks between them have to be played.

A floor is clear if a capsule is sure to fit on it. A walk between level, clear floors needs no
proof. Most of the rest are only a rim, along a wall or an edge, and lead nowhere. Those that may
lead through to somewhere else, as in a narrow door or on a stair, are gates.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..core.vectors import Floats, Integers
from .raster import BORDER, COINCIDENT, DIRECTIONS, WIDTH, Flags, Floors

BLOCK = 4
"""In columns: the width of a patch."""
FAR = BORDER + 1
"""The layer of a floor that is no rim of any clear one."""
SIDES = np.array(DIRECTIONS[:4], float)


class Topology(NamedTuple):
    sure: Integers
    """[8, floors]: the floor in each direction that is walked to with no proof, or -1."""
    beside: Integers
    """[4, floors]: that which may be walked to, with no wall between."""
    brinks: Flags
    """[4, floors]: neither a floor nor a wall is to that side."""
    layers: Integers
    """How many columns it is from a clear floor, up to `FAR`."""
    owners: Integers
    """That clear floor, or -1."""
    is_gate: Flags
    patches: Integers
    """Equal for floors that are joined within one block."""


def topology_of(
    floors: Floors,
    is_clear: Flags,
    is_kept: Flags,
    steps: tuple[float, float],
    are_walled: Callable[[Integers, Integers, Integers], Flags],
) -> Topology:
    """`steps` are the highest that is sure to be walked, and the highest that may be.

    `are_walled` tells whether a face is between each floor and another, or the column to a side.
    """
    is_near = (floors.steps <= steps[1]) & is_kept & is_kept[floors.beside]
    beside = np.where(is_near, floors.beside, -1)
    may_be_walled = (floors.is_crowded | floors.is_crowded[beside] | ~is_near) & is_kept
    # A pair of floors is looked at from one side only.
    is_mutual = is_near & (beside[[[2], [3], [0], [1]], beside] == np.arange(len(is_kept)))
    is_mutual[:2] = False
    sides, numbers = np.nonzero(may_be_walled & ~is_mutual)
    is_walled = np.zeros_like(is_near)
    is_walled[sides, numbers] = are_walled(numbers, beside[sides, numbers], sides)
    is_walled |= is_mutual & is_walled[[[2], [3], [0], [1]], beside]
    beside[is_walled] = -1
    level = np.where(floors.steps <= steps[0] + COINCIDENT / 10, beside, -1)
    sure = np.where(is_clear & is_clear[level], level, -1)
    layers, owners, inward = _rims(level, is_clear, floors.is_roomy)
    return Topology(
        np.concatenate([sure, _diagonals(sure)]),
        beside,
        ~is_near & ~is_walled & is_kept,
        layers,
        owners,
        _gates(beside, level, sure, layers, inward),
        _patches(floors.columns, level),
    )


def _diagonals(sure: Integers) -> Integers:
    """Those that can be got to round both corners."""
    following = np.roll(sure, -1, axis=0)
    one, other = np.take_along_axis(following, sure, 1), np.take_along_axis(sure, following, 1)
    return np.where((sure >= 0) & (following >= 0) & (one == other), one, -1)


def _rims(level: Integers, is_clear: Flags, is_roomy: Flags) -> tuple[Integers, Integers, Floats]:
    """Each floor's layer and owner, and its mean direction to clear floor."""
    layers, inward = np.where(is_clear, 0, FAR), np.zeros((len(is_clear), 2))
    owners = np.where(is_clear, np.arange(len(is_clear)), -1)
    for layer in range(1, FAR):
        leads = (level >= 0) & (layers[level] < layer) & (layers == FAR) & is_roomy
        for side, others, is_led in zip(SIDES, level, leads, strict=True):
            inward[is_led] += side + inward[others[is_led]]
            owners[is_led] = owners[others[is_led]]
        is_new = leads.any(axis=0)
        layers[is_new] = layer
        inward[is_new] /= np.maximum(np.abs(inward[is_new]).sum(axis=1, keepdims=True), 1)
    return layers, owners, inward


def _gates(
    beside: Integers, level: Integers, sure: Integers, layers: Integers, inward: Floats
) -> Flags:
    """A rim is one if it is between two clear floors, or is on the way to anything else."""
    theirs = np.where((layers[beside] == 0)[..., None], SIDES[:, None], inward[beside])
    is_opposed = theirs[..., 0] * inward[:, 0] + theirs[..., 1] * inward[:, 1] < -0.25
    leads_on = (beside >= 0) & (is_opposed | (level < 0) | (layers[beside] == FAR))
    is_gate = (layers == FAR) | leads_on.any(axis=0) | ~inward.any(axis=1)
    # Two clear floors that meet only at a corner are joined by way of the rim between them.
    is_clear, onward = (level >= 0) & (layers[level] == 0), np.roll(sure, -1, axis=0)
    is_pinched = (
        is_clear & np.roll(is_clear, -1, axis=0) & (np.take_along_axis(onward, level, 1) < 0)
    )
    is_gate = (is_gate | is_pinched.any(axis=0)) & (layers > 0)
    for _ in range(BORDER - 1):
        is_gate |= ((level >= 0) & is_gate[level] & (layers[level] >= layers)).any(axis=0)
        is_gate &= layers > 0
    return np.asarray(is_gate)


def _patches(columns: Integers, level: Integers) -> Integers:
    x, y = ((each - BORDER) // BLOCK for each in np.divmod(columns, WIDTH))
    blocks, labels = x * WIDTH + y, np.arange(len(columns))
    joined = np.where((level >= 0) & (blocks[level] == blocks), level, labels)
    for _ in range(BLOCK):
        labels = np.minimum(labels, labels[joined].min(axis=0))
        labels = labels[labels]
    return labels
