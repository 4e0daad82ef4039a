"""The built-in moves, each whole in a file or a folder."""

from . import basics, crouch, jump, ledges, wall_jump, wall_slide

BUILT_IN = (
    *(basics.BODY, basics.GROUND, basics.AIR),
    jump.ABILITY,
    wall_jump.ABILITY,
    wall_slide.ABILITY,
    ledges.ABILITY,
    crouch.ABILITY,
    basics.SIMULATION,
)
"""In the order of their rules and their panels."""
