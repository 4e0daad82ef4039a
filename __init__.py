"""Traverse: play a character through a level, and bake the motion."""

from typing import Any

import bpy
from bpy.app.handlers import persistent

from . import operators, panels
from .addon import api, cli
from .addon.collision.cell import BUILT
from .addon.overlay import findings, live
from .addon.overlay.handlers import OVERLAY
from .addon.play import bindings
from .addon.scene import options, properties
from .addon.scene.level import loading
from .addon.scene.takes import inputs, store

__all__ = ["api", "register", "unregister"]

_CLASSES = (
    *properties.CLASSES,
    *options.CLASSES,
    *inputs.CLASSES,
    *operators.CLASSES,
    *panels.CLASSES,
)
_commands: list[Any] = []


@persistent  # type: ignore[untyped-decorator]
def _forget_the_file(*_: object) -> None:
    BUILT.clear()
    loading.forget_meshes()
    store.forget_recordings()
    findings.forget()
    live.forget()


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    operators.play.register_play()
    properties.attach()
    options.attach()
    inputs.attach()
    live.attach()
    bindings.add_defaults()
    OVERLAY.attach()
    panels.menus.attach()
    bpy.app.handlers.load_post.append(_forget_the_file)
    register_command: Any = bpy.utils.register_cli_command  # Its stub returns None.
    _commands.append(register_command("traverse", cli.main))


def unregister() -> None:
    operators.play.unregister_play()
    operators.long_work.stop_work()
    bpy.utils.unregister_cli_command(_commands.pop())
    panels.menus.detach()
    OVERLAY.detach()
    bindings.remove_defaults()
    live.detach()
    inputs.detach()
    options.detach()
    properties.detach()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
    bpy.app.handlers.load_post.remove(_forget_the_file)
    _forget_the_file()
