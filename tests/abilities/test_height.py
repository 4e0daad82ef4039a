import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse import api
from support.levels import block, box, floor
from support.runs import EAST, IDLE, MM, Run


def roof(z):
    return box(-2, 2, -9, 9, z, z + 0.2)


def test_the_least_height_is_twice_the_radius():
    character = Run(floor()).character
    assert character.set_height(0.6) == 0.6
    with pytest.raises(api.TraverseError, match="twice the radius"):
        character.set_height(0.599)
    assert character.height == 0.6


def test_a_change_under_a_millimetre_is_none():
    run = Run(floor())
    assert run.character.set_height(1.8009) == 1.8
    assert run.go(1).character.height == 1.8
    assert run.character.set_height(1.8011) == 1.8011


def test_resizing_keeps_the_feet_the_velocity_and_the_contacts():
    twins = [Run(floor(), block(0.3, 9)).go(0.1, EAST, "jump") for _ in range(2)]
    assert twins[0].character.set_height(1.0) == 1.0
    assert twins[0].character.is_on_wall
    for run in twins:
        run.character.wall_jump(8, 5)
    twins[0].go(0.2).character.set_height(2.5)
    twins[1].go(0.2)
    assert twins[0].go(1).verify().path == approx(twins[1].go(1).path)


def test_growth_stops_at_the_roof_and_goes_on_when_there_is_room():
    run = Run(floor(), roof(2.2))
    assert run.character.set_height(3) == approx(2.2, abs=MM)
    assert run.go(0.2).character.height == approx(2.2, abs=MM)
    assert run.go(1, EAST).verify().character.height == 3


def test_growth_does_not_pass_through_a_thin_roof():
    assert Run(floor(), roof(2.2)).character.set_height(9) == approx(2.2, abs=MM)


def test_a_height_can_be_eased():
    run = Run(floor())
    assert run.character.set_height(1.0, seconds=0.5) == 1.8
    assert run.go(0.25).character.height == approx(1.4)
    assert run.go(0.25).verify().character.height == 1.0


@pytest.mark.parametrize("seconds", [0.15, 0.5])
def test_a_crouch_takes_the_crouch_time(seconds):
    run = Run(floor(), crouch_time=seconds).go(1, IDLE, "crouch").go(1).verify()
    heights = run.column("height")
    assert np.argmax(heights == 0.9) == round(seconds * 60)
    assert (np.diff(heights[:61]) <= 0).all()
    assert heights[-1] == 1.8
    assert run.path[:, 2] == approx(0, abs=MM)
    assert run.events == ["crouch", "stand"]


def test_standing_waits_until_the_whole_height_fits():
    run = Run(floor(), roof(1.79), at=(-3, 0, 0)).go(1, EAST, "crouch").go(1)
    assert (run.character.height, run.character.state) == (0.9, "CROUCHING")
    assert run.go(3, EAST).verify().character.height == 1.8


def test_the_height_asked_for_is_the_standing_height_from_then_on():
    run = Run(floor())
    run.character.set_height(1.4)
    assert run.go(0.5, IDLE, "crouch").character.height == 0.9
    assert run.go(0.5).character.height == 1.4


def test_with_no_crouch_speed_a_crouch_cannot_walk():
    run = Run(floor(), crouch_speed=0).go(1, EAST, "crouch")
    assert (run.position[0], run.character.clip) == (0, "crouch")
