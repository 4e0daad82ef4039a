from bl_ext.user_default.traverse.addon.simulation.state import FIELDS, State, values_of


def test_a_copy_has_every_field_in_its_place():
    state = State(*FIELDS)

    assert values_of(state.copy()) == FIELDS
