import dataclasses

from bl_ext.user_default.traverse.addon.formats.states import LEDGE, PLAYBACK, RESUME
from bl_ext.user_default.traverse.addon.kinematics.climb_path import Ledge
from bl_ext.user_default.traverse.addon.simulation.state import State

FIELDS = tuple(field.name for field in dataclasses.fields(State))


def test_a_copy_has_every_field_in_its_place():
    assert dataclasses.astuple(State(*FIELDS).copy()) == FIELDS


def test_every_field_is_stored_under_one_name():
    assert sorted([*PLAYBACK.values(), *RESUME.values(), "ledge", "memory"]) == sorted(FIELDS)
    assert sorted(LEDGE.values()) == sorted(Ledge._fields)
