"""Traverse: play a character through a level, and bake the motion."""

from typing import Any

import bpy
from bpy.app.handlers import persistent

from . import operators, panels
from .addon import api, cli
from .addon.abilities import BUILT_IN
from .addon.core import caches
from .addon.overlay import source_strip, updates
from .addon.overlay.handlers import OVERLAY
from .addon.play import bindings
from .addon.scene import context, options, properties, role_properties, setting_properties
from .addon.scene.directing import listing
from .addon.scene.motion import properties as motion_properties
from .addon.scene.takes import inputs
from .addon.simulation import registry

__all__ = ["api", "register", "unregister"]

_CLASSES = (
    *properties.CLASSES,
    *motion_properties.CLASSES,
    *options.CLASSES,
    *inputs.CLASSES,
    *listing.CLASSES,
    *operators.CLASSES,
    *operators.gizmos.CLASSES,
    *panels.CLASSES,
)
_FOLLOWERS = (caches.clear_all, setting_properties.follow_registry, bindings.follow_registry)
_commands: list[Any] = []

# Now, since another add-on may register an ability before this one is enabled.
registry.install(*BUILT_IN)


@persistent  # type: ignore[untyped-decorator]
def _forget_the_file(*_: object) -> None:
    caches.clear_all()
    context.forget_old_scenes()


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    operators.play.register_play()
    properties.attach()
    motion_properties.attach()
    options.attach()
    role_properties.attach()
    inputs.attach()
    listing.attach()
    updates.attach()
    for follow in _FOLLOWERS:
        follow()
    registry.listeners[:] = _FOLLOWERS
    OVERLAY.attach()
    source_strip.attach()
    panels.motion.attach()
    panels.jobs.attach()
    panels.menus.attach()
    bpy.app.handlers.load_post.append(_forget_the_file)
    register_command: Any = bpy.utils.register_cli_command  # Its stub returns None.
    _commands.append(register_command("traverse", cli.main))


def unregister() -> None:
    operators.play.unregister_play()
    operators.long_work.stop_work()
    bpy.utils.unregister_cli_command(_commands.pop())
    panels.menus.detach()
    panels.jobs.detach()
    panels.motion.detach()
    source_strip.detach()
    OVERLAY.detach()
    registry.listeners.clear()
    bindings.remove_defaults()
    setting_properties.detach()
    updates.detach()
    listing.detach()
    inputs.detach()
    role_properties.detach()
    options.detach()
    motion_properties.detach()
    properties.detach()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
    bpy.app.handlers.load_post.remove(_forget_the_file)
    caches.clear_all()
