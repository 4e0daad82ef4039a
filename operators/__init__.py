"""Blender's operators. Each one polls, calls into `addon`, and reports."""

from . import (
    aims,
    analysis,
    bake,
    characters,
    directing,
    files,
    gizmos,
    level_tests,
    long_work,
    manual,
    marks,
    motion,
    placed_clips,
    play,
    presets,
    questions,
    range_drag,
    recovery,
    rigs,
    roles,
    takes,
)

__all__ = ["CLASSES", "gizmos", "long_work", "play"]

CLASSES = (
    *aims.CLASSES,
    *analysis.CLASSES,
    *level_tests.CLASSES,
    *questions.CLASSES,
    *bake.CLASSES,
    *characters.CLASSES,
    *directing.CLASSES,
    *files.CLASSES,
    *manual.CLASSES,
    *marks.CLASSES,
    *motion.CLASSES,
    *placed_clips.CLASSES,
    *play.CLASSES,
    *presets.CLASSES,
    *range_drag.CLASSES,
    *recovery.CLASSES,
    *rigs.CLASSES,
    *roles.CLASSES,
    *takes.CLASSES,
)
