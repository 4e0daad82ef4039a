"""A gamepad that SDL makes up, in the process that reads it."""

import ctypes

from bl_ext.user_default.traverse.addon.play import sdl

AXES = ("leftx", "lefty", "rightx", "righty", *sdl.TRIGGERS)


class VirtualPad:
    def __init__(self):
        self._sdl, self._running = sdl.library(), sdl.Gamepads()
        self._sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
        self._index = self._sdl.SDL_JoystickAttachVirtual(1, len(AXES), len(sdl.BUTTONS), 0)
        self._stick = ctypes.c_void_p(self._sdl.SDL_JoystickOpen(self._index))
        self.set(lefttrigger=-1, righttrigger=-1)

    def set(self, **values):
        """As SDL has them: an axis is from -1 to 1, and Y is towards the player."""
        for name, value in values.items():
            if name in AXES:
                tilt = ctypes.c_int16(round(value * sdl.FULL_TILT))
                self._sdl.SDL_JoystickSetVirtualAxis(self._stick, AXES.index(name), tilt)
            else:
                self._sdl.SDL_JoystickSetVirtualButton(self._stick, sdl.BUTTONS.index(name), value)

    def pull_out(self):
        self._sdl.SDL_JoystickClose(self._stick)
        self._sdl.SDL_JoystickDetachVirtual(self._index)
        self._running.close()
