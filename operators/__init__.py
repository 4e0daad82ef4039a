"""Blender's operators. Each one polls, calls into `addon`, and reports."""

from . import (
    analysis,
    bake,
    characters,
    files,
    level_tests,
    long_work,
    manual,
    placed_clips,
    play,
    presets,
    rigs,
    takes,
)

__all__ = ["CLASSES", "long_work", "play"]

CLASSES = (
    *analysis.CLASSES,
    *level_tests.CLASSES,
    *bake.CLASSES,
    *characters.CLASSES,
    *files.CLASSES,
    *manual.CLASSES,
    *placed_clips.CLASSES,
    *play.CLASSES,
    *presets.CLASSES,
    *rigs.CLASSES,
    *takes.CLASSES,
)
