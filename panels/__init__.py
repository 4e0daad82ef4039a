"""The sidebar and the preferences. They only draw."""

from . import analysis, bake, main, preferences, rig, scene, settings, takes

CLASSES = (
    *main.CLASSES,
    *takes.CLASSES,
    *bake.CLASSES,
    *rig.CLASSES,
    *settings.CLASSES,
    *analysis.CLASSES,
    *scene.CLASSES,
    *preferences.CLASSES,
)
