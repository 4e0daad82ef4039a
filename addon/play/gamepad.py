"""A gamepad during play: its sticks with their dead zones, and its buttons as keys."""

import math

from ..core.errors import TraverseError
from ..core.vectors import STILL, Vec2
from ..scene.profile import preferences
from . import pad_bindings
from .sdl import Gamepads, Reading, path

RIM = 0.95
"""A stick that is this far over is all the way, since few reach the rim in every direction."""
PITCH_SHARE = 0.6


def past_dead_zone(stick: Vec2, dead_zone: float) -> Vec2:
    """Round, so that it keeps the direction, and from zero at its edge, so that nothing jumps."""
    tilt = math.hypot(*stick)
    if tilt <= dead_zone:
        return STILL
    scale = min(1.0, (tilt - dead_zone) / (RIM - dead_zone)) / tilt
    return stick[0] * scale, stick[1] * scale


class Gamepad:
    def __init__(self) -> None:
        self.buttons, options = pad_bindings.current_buttons(), preferences()
        self._dead_zone, self._look_speed = options.dead_zone, options.look_speed
        self._pitch_share = -PITCH_SHARE if options.invert_look else PITCH_SHARE
        self._pads: Gamepads | None = None
        self._last: Reading | None = None
        self.move, self.turning = STILL, STILL
        """The stick's input, and the degrees a second by which the view turns right and up."""
        self.make, self.is_in_use, self.has_focus = pad_bindings.MAKES[0], False, True

    def open(self) -> str:
        """Gives what is wrong, if this build should be able to read one and cannot."""
        try:
            self._pads = Gamepads() if path() else None
        except TraverseError as error:
            return str(error)
        return ""

    def close(self) -> None:
        if self._pads:
            self._pads.close()
        self._pads = None

    def poll(self) -> list[tuple[str, bool]]:
        """The buttons that have gone down or up. All go up with the pad, or with the focus."""
        reading = self._pads.read() if self._pads else None
        if reading and not self._last:
            self.is_in_use = True
        if reading and not self.has_focus:
            reading = Reading(reading.make)
        old, new, self._last = self._last or Reading(), reading or Reading(), reading
        self.move, (x, y) = (past_dead_zone(s, self._dead_zone) for s in (new.left, new.right))
        speed = self._look_speed * math.hypot(x, y)  # Squared in all, for fine aim near the middle.
        self.turning = x * speed, y * speed * self._pitch_share
        is_touched = bool(new.down - old.down or any(self.move) or speed)
        self.make, self.is_in_use = new.make, bool(reading) and (self.is_in_use or is_touched)
        return [(button, button in new.down) for button in sorted(new.down ^ old.down)]
