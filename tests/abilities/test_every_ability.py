"""What holds for any ability. A new one is tested here with no change to this file."""

import dataclasses
import itertools
from contextlib import nullcontext
from unittest import mock

import numpy as np
import pytest

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.abilities import BUILT_IN
from bl_ext.user_default.traverse.addon.animation.sources.clip_types import ClipType
from bl_ext.user_default.traverse.addon.formats import takes
from bl_ext.user_default.traverse.addon.formats.routes import route_of
from bl_ext.user_default.traverse.addon.replay.editing import part_of
from bl_ext.user_default.traverse.addon.simulation import registry
from bl_ext.user_default.traverse.addon.simulation.ability import Button, EventType
from bl_ext.user_default.traverse.addon.simulation.context import HOOKS
from bl_ext.user_default.traverse.addon.simulation.controller import Controller
from bl_ext.user_default.traverse.addon.simulation.settings import Settings
from support import levels, random_play
from support.abilities import GLIDE, registered
from support.judge import Judge
from support.runs import replay

TICKS, MOST_SEEDS = 900, 60
WITH_RULES = [
    ability
    for ability in (*BUILT_IN, GLIDE)
    if ability.switch or any(getattr(ability, name) for name in HOOKS)
]


@dataclasses.dataclass
class Case:
    ability: api.Ability
    trace: api.Trace
    world: api.World
    judge: Judge

    @property
    def busy_ticks(self):
        """Those that show one of the ability's events or clips, or that it has a memory on."""
        events, clips, memories = (
            {part.name for part in registry.parts_of(self.ability, kind)}
            for kind in (EventType, ClipType, api.Memory)
        )
        ticks = {event.tick for event in self.trace.events if event.type in events}
        for tick, state in enumerate(self.trace.states):
            if state.clip in clips or memories & state.memory.keys():
                ticks.add(tick)
        return sorted(ticks)

    def some_busy_ticks(self, count):
        busy = [tick for tick in self.busy_ticks if tick < TICKS]
        return busy[:: max(1, len(busy) // count)]


@pytest.fixture(scope="module", params=WITH_RULES, ids=lambda ability: ability.id)
def case(request):
    """Random play with every move on, in which each of this one's events and clips comes up."""
    ability = request.param
    wanted = {(type(p), p.name) for p in ability.parts if isinstance(p, EventType | ClipType)}
    with nullcontext() if ability.is_built_in else registered(ability):
        settings, buttons = (
            Settings().with_only(registry.installed),
            list(registry.declared(Button)),
        )
        for seed in range(MOST_SEEDS):
            rng = np.random.default_rng(seed)
            parts = [random_play.random_level(rng), *random_play.random_roles(rng)]
            world, commands = (
                levels.world_of(*parts),
                random_play.random_commands(rng, TICKS, 30, buttons),
            )
            trace = random_play.play(world, settings, (0, 0, 5.5), commands)
            seen = {(EventType, event.type) for event in trace.events}
            if wanted - {(EventType, "drop")} <= seen | {(ClipType, s.clip) for s in trace.states}:
                yield Case(ability, trace, world, Judge(levels.solid_triangles(*parts)))
                return
    pytest.fail(f"random play never shows all of {wanted}")


def test_the_judge_finds_no_fault(case):
    assert random_play.faults(case.trace, case.world, case.judge) == []


TOLD_BY = {
    "ON_LADDER": ({"ladder"}, {"ladder_end"}),
    "HANGING": ({"grab"}, {"drop", "climb", "wall_jump", "launch", "respawn", "swim"}),
    "CLIMBING": ({"climb"}, {"climb_end", "drop", "launch", "respawn", "swim"}),
    "SWIMMING": ({"swim"}, None),
    "DASHING": ({"dash"}, None),
    "SLIDING": ({"slide"}, None),
    "VAULTING": ({"vault"}, None),
    "WALL_RUNNING": ({"wall_run"}, None),
}
"""For a state, the events that may begin it and those that may end it, if the manual names any."""


def test_each_change_of_state_comes_with_the_event_that_the_manual_names(case):
    trace = case.trace
    for tick, (before, after) in enumerate(itertools.pairwise(trace.states), 1):
        events = {event.type for event in trace.events if event.tick == tick}
        wanted = []
        if before.activity != after.activity:
            wanted += [TOLD_BY.get(after.activity, [None])[0]]
            wanted += [TOLD_BY.get(before.activity, [None])[-1]]
        if before.crouched != after.crouched:
            wanted += [{"crouch" if after.crouched else "stand"}]
        if after.grounded and not before.grounded:
            wanted += [{"land", "climb_end", "ladder_end", "wade", "respawn"}]
        assert all(events & each for each in wanted if each), (tick, after.activity)


def test_rewinding_equals_running_again(case):
    trace = case.trace
    controller = Controller(case.world, trace.settings, trace.start, trace.frame)
    detours = set(case.some_busy_ticks(40))
    for tick, command in enumerate(trace.commands):
        if tick in detours:
            for other in trace.commands[-tick - 12 : -tick]:
                controller.tick(other)
            controller.rewind(tick)
        controller.tick(command)
    assert (controller.trace.states, controller.trace.events) == (trace.states, trace.events)


def test_a_stored_take_resumes_at_any_tick(case):
    loaded = takes.unpack(takes.pack(takes.Recording(case.trace))).trace
    for tick in range(TICKS):
        controller = random_play.resumed(case.world, loaded, tick)
        for command in loaded.commands[tick : tick + 2]:
            controller.tick(command)
        assert controller.trace.states == case.trace.states[tick : tick + 3], tick


def test_a_route_from_the_middle_of_it_gives_the_rest(case):
    for tick in case.some_busy_ticks(30):
        part = part_of(case.trace, tick, min(tick + 20, TICKS), 24)
        assert api.simulate(route_of(part), case.world).states == part.states, tick


def test_it_stores_and_loads(case):
    part = part_of(case.trace, case.busy_ticks[0], TICKS, 24)
    loaded = takes.unpack(takes.pack(takes.Recording(part))).trace
    for name in ("start", "settings", "commands", "states", "events"):
        assert getattr(loaded, name) == getattr(part, name)
    assert loaded.to_dict() == part.to_dict()


def test_an_untraced_run_makes_the_same_moves(case):
    trace = case.trace
    controller = Controller(case.world, trace.settings, trace.start, trace.frame, is_traced=False)
    for command, state in zip(trace.commands, trace.states[1:], strict=True):
        controller.tick(command)
        assert controller.state == state
    assert (controller.trace.events, controller.trace.states) == (trace.events, [])


def test_turned_off_it_is_as_if_it_were_not_there(case):
    ability, trace = case.ability, case.trace
    if not ability.switch:
        assert ability.role or ability.id in ("jump", "crouch"), "it cannot be turned off"
        return
    settings = trace.settings.with_only(set(trace.settings.abilities) - {ability.id})
    off = replay(dataclasses.replace(trace, settings=settings), case.world)
    with mock.patch.object(registry, "listeners", []):
        with mock.patch.dict(registry.installed):
            registry.uninstall(ability.id)
            absent = replay(off, case.world)
        registry.install()
    assert (off.states, off.events) == (absent.states, absent.events)
    assert dataclasses.replace(case, trace=off).busy_ticks == []
    first = case.busy_ticks[0]
    assert off.states[:first] == trace.states[:first]
