"""Whether a note can be done at all, by a search that shares nothing with the solver.

It evolves the stick and the timing round the beat, on the real controller, with some hundreds of
times the solver's usual effort. It stops at the first steady footing after the beat and takes the
rest on trust, so it errs towards saying yes.
"""

import math

import numpy as np

from bl_ext.user_default.traverse.addon.simulation.commands import Command, rounded_move
from bl_ext.user_default.traverse.addon.simulation.controller import Controller
from bl_ext.user_default.traverse.addon.simulation.trace import Start

WITHIN, RUN_UP, STEADY = 0.05, 45, 15
KNOTS, POPULATION, GENERATIONS, PATIENCE = 3, 20, 220, 20


def can_be_done(source, beat, position, followers):
    trace, beats = source.trace, source.beats
    first = last = beats.index(beat)

    def has_run(one, other):
        between = trace.states[one.tick : other.tick + 1]
        return len(between) > STEADY and all(state.grounded for state in between[-STEADY:-1])

    while first > 1 and not has_run(beats[first - 1], beats[first]):
        first -= 1
    while last + 1 < len(beats) and not (
        all(state.grounded for state in trace.states[beats[last].tick :][:STEADY])
    ):
        last += 1
    window = beats[first : last + 1]
    ticks = [max(beats[first - 1].tick, window[0].tick - RUN_UP), *(each.tick for each in window)]
    goals = [position if each == beat else each.position for each in window]

    def cost(genes):
        misses = misses_of(source, ticks, window, goals, genes.reshape(len(window), -1))
        return [
            miss * (0.08 if b in followers else 1) for b, miss in zip(window, misses, strict=True)
        ]

    size = len(window) * (2 * KNOTS + 1)
    return any(evolve(cost, size, np.random.default_rng(seed)) for seed in range(2))


def misses_of(source, ticks, window, goals, genes):
    old, top = source.trace, source.trace.settings.sprint_speed
    state = old.states[ticks[0]]
    controller = Controller(source.world, old.settings, Start(state.position, 0, state), 1, False)
    commands, ends = [], []
    for began, ended, (stretch, *knots) in zip(ticks, ticks[1:], genes, strict=False):
        count = max(0, ended - began + round(4 * stretch))
        shares = np.arange(count) / max(count, 1)
        offsets = (np.interp(shares, np.linspace(0, 1, KNOTS), knots[axis::2]) for axis in (0, 1))
        for share, dx, dy in zip(shares, *offsets, strict=True):
            (x, y), buttons, _ = old.commands[began + int(share * (ended - began))]
            speed = old.settings.gait_speed(buttons)
            move = (
                rounded_move((x * speed + dx) / top, (y * speed + dy) / top) if x or y else (0, 0)
            )
            commands.append(Command(move, buttons | {"sprint"}))
        ends.append(len(commands))
    path = [state.position]
    for command in commands + old.commands[ticks[-1] : ticks[-1] + 6]:
        controller.tick(command)
        path.append(controller.state.position)
    kinds = old.legend.events
    events = iter([event for event in controller.trace.events if kinds[event.type].is_beat])
    for beat, goal, end in zip(window, goals, ends, strict=True):
        event = next(events, None) if beat.event else None
        if event and event.type == beat.type:
            yield math.dist(path[event.tick - kinds[event.type].at_start], goal)
        else:
            yield math.dist(path[end], goal) + bool(beat.event)


def evolve(cost, size, rng):
    """The cross-entropy method, with a full covariance that learns slowly."""
    mean, covariance, scale = np.zeros(size), np.eye(size), 0.8
    weights = np.log(POPULATION / 2 + 0.5) - np.log(np.arange(1, POPULATION // 2 + 1))
    weights /= weights.sum()
    selection, drift = 1 / (weights @ weights), np.zeros(size)
    records = []
    for _ in range(GENERATIONS):
        draws = rng.normal(size=(POPULATION, size))
        steps = draws @ np.linalg.cholesky(covariance).T
        misses = [cost(mean + scale * step) for step in steps]
        if min(map(max, misses)) <= WITHIN:
            return True
        best = np.argsort([math.hypot(*each) for each in misses])[: len(weights)]
        mean = mean + scale * weights @ steps[best]
        rate = min(0.3, 4 * selection / (size + 2) ** 2 + 0.03)
        covariance += rate * (steps[best].T * weights @ steps[best] - covariance)
        drift = 0.7 * drift + math.sqrt(0.51 * selection) * weights @ draws[best]
        scale *= math.exp(0.25 * (np.linalg.norm(drift) / math.sqrt(size) - 1))
        records.append(min(math.hypot(*each) for each in misses))
        if len(records) > PATIENCE and min(records) > 0.95 * min(records[:-PATIENCE]):
            break
    return False
