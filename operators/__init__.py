"""Blender's operators. Each one polls, calls into `addon`, and reports."""

from . import bake, characters, play, presets, rigs, takes

CLASSES = (
    *bake.CLASSES,
    *characters.CLASSES,
    *play.CLASSES,
    *presets.CLASSES,
    *rigs.CLASSES,
    *takes.CLASSES,
)
