"""Look at a take by its beats."""

import math

from pytest import approx

from bl_ext.user_default.traverse import api


def kinds(take):
    return " ".join(each.type for each in take.beats)


def index_of(take, kind, number=0):
    return [index for index, each in enumerate(take.beats) if each.type == kind][number]


def beat(take, kind, number=0):
    return take.beats[index_of(take, kind, number)]


def replays(take):
    return api.simulate(take.to_route()).to_dict() == take.trace.to_dict()


def check_kept(old, new, but=(), shift=None):
    """It replays, with the same moves in the same places. `shift` gives each one's, in frames."""
    assert replays(new)
    crouches = (
        [e.type for e in t.trace.events if e.type in ("crouch", "stand")] for t in (old, new)
    )
    assert next(crouches) == next(crouches)
    olds = [(index, each) for index, each in enumerate(old.beats) if each.type != "stop"]
    news = [each for each in new.beats if each.type != "stop"]
    assert [each.type for each in news] == [each.type for _, each in olds]
    for (index, then), now in zip(olds, news, strict=True):
        ledge = new.trace.states[now.tick].is_on_ledge and new.trace.states[now.tick].ledge
        places = (
            (ledge.lip, old.trace.states[then.tick].ledge.lip)
            if ledge
            else (now.position, then.position)
        )
        assert index in but or math.dist(*places) <= 0.05, then.name
        if shift:
            assert now.frame == approx(then.frame + shift(then), abs=0.5), then.name
