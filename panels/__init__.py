"""The sidebar and the preferences. They only draw."""

from . import analysis, bake, main, menus, preferences, rig, scene, settings, takes

__all__ = ["CLASSES", "menus"]

CLASSES = (
    *main.CLASSES,
    *menus.CLASSES,
    *takes.CLASSES,
    *bake.CLASSES,
    *rig.CLASSES,
    *settings.CLASSES,
    *analysis.CLASSES,
    *scene.CLASSES,
    *preferences.CLASSES,
)
