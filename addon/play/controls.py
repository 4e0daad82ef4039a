"""From keys, buttons and a stick, which come whenever they do, to one command a tick."""

import math
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence

from ..core.vectors import STILL, facing
from ..simulation.commands import Command, rounded_direction, rounded_move, shared_buttons
from .bindings import CONTROLS, FACE, STEERING

PACES = (0.15, 0.25, 0.35, 0.5, 0.65, 0.8, 1.0)
"""The lengths of input that the wheel steps through. At 4 m/s, 0.35 is a real walk."""
SWIPE_A_NOTCH = 40
"""Pixels of scrolling on a trackpad that count as one notch of a wheel."""
SIDE_ON = {"forward": "jump", "back": "crouch"}
"""With an axis locked, up and down are buttons."""


class Controls:
    def __init__(self, keys: Mapping[str, Sequence[str]], buttons: Sequence[str]) -> None:
        """`buttons` are those that the character has."""
        taken = {key for action in (*STEERING, *buttons, *CONTROLS) for key in keys[action]}
        self.keys = {**keys, FACE: [key for key in keys[FACE] if key not in taken]}
        self.buttons = buttons
        self._held_actions = (*STEERING, *buttons, FACE)
        self._pace = len(PACES) - 1
        self._down_keys: set[str] = set()
        self._swiped = 0.0
        self.stick = STILL
        """To the right and ahead. The keys outrank it."""
        self._held: set[str] = set()
        # A tick takes one change from each queue, so a tap lasts a tick however fast it came.
        self._changes: defaultdict[str, deque[bool]] = defaultdict(deque)

    @property
    def pace(self) -> float:
        return PACES[self._pace]

    def change_pace(self, steps: int) -> None:
        self._pace = min(max(self._pace + steps, 0), len(PACES) - 1)

    def take_up_pace(self, length: float) -> None:
        """That of an input, if it is one that the wheel can give."""
        same = (n for n, pace in enumerate(PACES) if math.isclose(pace, length, abs_tol=1e-4))
        self._pace = next(same, self._pace)

    @property
    def is_steering(self) -> bool:
        """In the last command."""
        return any(self.stick) or not self._held.isdisjoint(STEERING)

    def is_down(self, action: str) -> bool:
        return not self._down_keys.isdisjoint(self.keys[action])

    def key(self, key: str, is_down: bool) -> list[str]:
        """Take a key's press or release, and give the actions that it starts."""
        actions = [action for action, keys in self.keys.items() if key in keys]
        before = {action: self.is_down(action) for action in actions}
        # The wheel has presses only.
        if is_down and not key.startswith("WHEEL"):
            self._down_keys.add(key)
        else:
            self._down_keys.discard(key)
        for action in actions:
            if action in self._held_actions and self.is_down(action) != before[action]:
                self._changes[action].append(not before[action])
            elif action in self._held_actions and is_down and not before[action]:
                self._changes[action] += (True, False)
        return [action for action in actions if is_down and not before[action]]

    def swipe(self, pixels: float) -> list[str]:
        """Take a trackpad's scrolling as the wheel's, and give the actions that it starts."""
        self._swiped += pixels
        notches = int(self._swiped / SWIPE_A_NOTCH)
        self._swiped -= notches * SWIPE_A_NOTCH
        key = "WHEELUPMOUSE" if notches > 0 else "WHEELDOWNMOUSE"
        return [action for _ in range(abs(notches)) for action in self.key(key, True)]

    def release_all(self) -> None:
        for key in list(self._down_keys):
            self.key(key, False)

    def forget_taps(self) -> None:
        """Keep only what is held now: a tap made while time went backwards is not for later."""
        self._changes.clear()
        self._held = set(filter(self.is_down, self._held_actions))

    def command(self, yaw: float, lock_axis: str, heading: float = 0.0) -> Command:
        """The next tick's command, for a view that looks along the heading `yaw`."""
        held = self._held
        for action, changes in self._changes.items():
            if changes:
                (held.add if changes.popleft() else held.discard)(action)
        buttons = [name for name in self.buttons if name in held]
        ahead: float = ("forward" in held) - ("back" in held)
        right: float = ("right" in held) - ("left" in held)
        length = self.pace
        if not (ahead or right):
            right, ahead = self.stick
            length = math.hypot(right, ahead * (lock_axis == "none"))
        sine, cosine = math.sin(math.radians(yaw)), math.cos(math.radians(yaw))
        if lock_axis == "none":
            x, y = ahead * sine - right * cosine, -ahead * cosine - right * sine
        else:
            buttons += [button for key, button in SIDE_ON.items() if key in held]
            along = right * math.copysign(1, -cosine if lock_axis == "x" else -sine)
            x, y = (along, 0) if lock_axis == "x" else (0, along)
        scale = length / (math.hypot(x, y) or 1)
        if "climb" in buttons and not (x or y):
            # Ledges are looked for along the input, so climbing on the spot leans the way it faces.
            (x, y), scale = facing(heading), PACES[0]
        face = rounded_direction(sine, -cosine) if FACE in held else STILL
        return Command(rounded_move(x * scale, y * scale), shared_buttons(*buttons), face=face)
