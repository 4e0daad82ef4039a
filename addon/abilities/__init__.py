"""The built-in moves, each whole in a file or a folder."""

from importlib import import_module

from . import basics

MOVES = (
    "jump",
    "wall_jump",
    "air_jump",
    "dash",
    "wall_slide",
    "ladder",
    "vault",
    "ledges",
    "wall_run",
    "slide",
    "crouch",
    "swim",
    "launch",
    "checkpoint",
)
"""Modules, each with an `ABILITY`. In this order their rules run, and the panel lists them."""

BUILT_IN = (
    *(basics.BODY, basics.GROUND, basics.AIR),
    *(import_module(f".{name}", __name__).ABILITY for name in MOVES),
    basics.SIMULATION,
)
