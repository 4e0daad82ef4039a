"""The sidebar and the preferences. They only draw."""

from . import bake, level, main, preferences, rig, settings, takes

CLASSES = (
    *main.CLASSES,
    *takes.CLASSES,
    *bake.CLASSES,
    *rig.CLASSES,
    *settings.CLASSES,
    *level.CLASSES,
    *preferences.CLASSES,
)
