"""Blender's operators. Each one polls, calls into `addon`, and reports."""

from . import characters, play, presets, takes

CLASSES = (*characters.CLASSES, *play.CLASSES, *presets.CLASSES, *takes.CLASSES)
