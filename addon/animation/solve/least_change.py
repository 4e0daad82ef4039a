"""Find the smoothest change over time that meets some linear inequalities."""

from typing import NamedTuple

import numpy as np

from ...core.vectors import Floats, Integers

ITERATIONS = 36
ROUGHNESS = 0.02
"""The share of an impulse that stays on its own frame, which keeps the problem well conditioned."""


class Demands(NamedTuple):
    """Each row, times the change on its frame, must be at least its need."""

    frames: Integers
    rows: Floats
    needs: Floats
    softness: Floats
    """Where demands cannot all be met, the softest gives way."""


def least_change(demands: Demands, count: int, responses: Floats) -> Floats:
    """[count, unknowns]. `responses` are the frames over which a change to each comes and goes.

    The answer is a sum of impulses, each spread over time as a critically damped spring would be.
    They are found by accelerated projected gradient descent on the dual problem.
    """
    frames, rows, needs, softness = demands
    used = np.flatnonzero(rows.any(axis=0))
    size = 16 * -(-(count + int(7 * responses.max())) // 16)  # An FFT is quick at such lengths.
    lags = np.minimum(np.arange(size), np.arange(size, 0, -1)) / responses[used, None]
    spectrum = np.fft.rfft((1 + lags) * np.exp(-lags) + ROUGHNESS * (lags == 0)).real
    row, column = np.nonzero(rows[:, used])
    values, cells = rows[row, used[column]], column * size + frames[row]

    def spread(impulses: Floats, entries: Floats) -> Floats:
        forces = np.bincount(cells, entries * impulses[row], len(used) * size).reshape(-1, size)
        return np.asarray(np.fft.irfft(np.fft.rfft(forces) * spectrum, size))

    def met(impulses: Floats, entries: Floats) -> Floats:
        changes = spread(impulses, entries).ravel()[cells]
        return np.asarray(np.bincount(row, entries * changes, len(needs)))

    change, impulses = np.zeros((count, rows.shape[1])), np.zeros(len(needs))
    if len(used):
        steps, ahead = 1 / (met(np.ones(len(needs)), np.abs(values)) + softness), impulses
        for number in range(ITERATIONS):
            lacks = needs - met(ahead, values) - softness * ahead
            before, impulses = impulses, np.maximum(ahead + steps * lacks, 0)
            ahead = impulses + (impulses - before) * number / (number + 3)
        change[:, used] = spread(impulses, values)[:, :count].T
    return change
