"""The sidebar and the preferences. They only draw."""

from . import bake, level, main, preferences, settings, takes

CLASSES = (
    *main.CLASSES,
    *takes.CLASSES,
    *bake.CLASSES,
    *settings.CLASSES,
    *level.CLASSES,
    *preferences.CLASSES,
)
