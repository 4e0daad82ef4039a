"""The sidebar and the preferences. They only draw."""

from . import level, main, preferences, settings, takes

CLASSES = (*main.CLASSES, *takes.CLASSES, *settings.CLASSES, *level.CLASSES, *preferences.CLASSES)
