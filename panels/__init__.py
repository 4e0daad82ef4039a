"""The sidebar and the preferences. They only draw."""

from . import (
    aims,
    analysis,
    bake,
    jobs,
    level_tests,
    main,
    menus,
    motion,
    performance,
    preferences,
    rig,
    roles,
    scene,
    settings,
    takes,
)

__all__ = ["CLASSES", "jobs", "menus", "motion"]

CLASSES = (
    *main.CLASSES,
    *menus.CLASSES,
    *takes.CLASSES,
    *aims.CLASSES,
    *performance.CLASSES,
    *bake.CLASSES,
    *rig.CLASSES,
    *motion.CLASSES,
    *settings.CLASSES,
    *analysis.CLASSES,
    *level_tests.CLASSES,
    *roles.CLASSES,
    *scene.CLASSES,
    *preferences.CLASSES,
)
