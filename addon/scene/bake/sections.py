"""The frames of an action that each take's bake owns, and what is noted of them."""

import json
import math
from dataclasses import dataclass, field, replace
from typing import Any

import bpy
import numpy as np

from ...core import checks
from ...directing.retiming import UNCHANGED, Retiming
from ...formats.bakes import FORMAT
from .. import compat
from . import actions
from .strips import NOTES


@dataclass
class Section:
    take: str
    """Its `uid`."""
    first: int
    last: int
    facts: dict[str, Any] = field(default_factory=dict)
    blobs: dict[str, bytes] = field(default_factory=dict)
    """Only the root's sections have facts and blobs. The blobs are read only for a bake."""

    def copy(self) -> "Section":
        return replace(self, facts=dict(self.facts), blobs=dict(self.blobs))

    def overlaps(self, other: "Section") -> bool:
        """By more than the frame that a take's end is rounded up to."""
        shortest = min(self.last - self.first, other.last - other.first, 2)
        return min(self.last, other.last) - max(self.first, other.first) >= shortest

    @property
    def warp(self) -> Retiming:
        """From its take's frames to its own, which differ if the user has retimed its keys."""
        return Retiming(*np.array(self.facts["warp"])) if "warp" in self.facts else UNCHANGED

    @warp.setter
    def warp(self, warp: Retiming) -> None:
        warp = warp.between(*warp.inverse([self.first, self.last]).tolist())
        self.facts.pop("warp", None)
        if warp.delays.round(3).any():
            self.facts["warp"] = [warp.frames.tolist(), warp.delays.tolist()]

    @property
    def take_frames(self) -> list[int]:
        """Its first and its last."""
        return moved_frames(self.warp.inverse, self.first, self.last)

    def retime(self, retiming: Retiming) -> None:
        """For keys that have moved while its take has not."""
        self.first, self.last = moved_frames(retiming, self.first, self.last)
        if "events" in self.facts:
            self.warp, events = self.warp.then(retiming), self.facts["events"]
            self.facts["events"] = [[name, *moved_frames(retiming, at)] for name, at in events]

    def retime_take(self, retiming: Retiming) -> None:
        """For a take that has moved while its keys have not."""
        self.warp = retiming.inverse.then(self.warp)
        for name in self.facts.keys() & {"ranges", "sources"}:
            rows = self.facts[name]
            self.facts[name] = [[*moved_frames(retiming, *row[:2]), *row[2:]] for row in rows]


def moved_frames(retiming: Retiming, *frames: float) -> list[int]:
    return [round(frame) for frame in retiming(frames).tolist()]


def sections_of(action: bpy.types.Action | None, with_blobs: bool = False) -> list[Section]:
    noted = actions.notes(action)
    if action is None or "revision" not in noted:
        return []
    if "sections" not in noted:  # Releases 0.1.0 and 0.2.0 baked each take to an action.
        first, last = marked_range(action)
        return [Section(noted["take"], math.floor(first), math.ceil(last), dict(noted))]
    found = [Section(*row) for row in json.loads(noted["sections"])]
    for section in found if with_blobs else ():
        section.blobs = dict(noted.get(section.take, {}))
    return found


def check_readable(action: bpy.types.Action) -> None:
    with checks.error_context(f'the bake "{action.name}"'):
        checks.format_version(actions.notes(action).get("format", FORMAT), FORMAT)


def noting(sections: list[Section]) -> dict[str, Any]:
    """For an action's notes."""
    rows = [[each.take, each.first, each.last, each.facts] for each in sections]
    blobs = {each.take: each.blobs for each in sections if each.blobs}
    return {"format": FORMAT, "sections": json.dumps(rows), **blobs}


def renote(action: bpy.types.Action, sections: list[Section]) -> None:
    for name, value in noting(sections).items():
        action[NOTES].pop(name, None)  # Blender 4.3 cuts bytes that replace other bytes.
        action[NOTES][name] = value


def note_planted(action: bpy.types.Action, takes: list[str]) -> None:
    """Their bodies are fitted to the root's edited curves, so their trails no longer hold."""
    if "sections" in actions.notes(action):
        found = sections_of(action, with_blobs=True)
        for section in (each for each in found if each.take in takes):
            section.facts["is_planted"] = True
            section.blobs.pop("trail", None)
        renote(action, found)


def find(obj: bpy.types.Object, take: str) -> tuple[bpy.types.Action, Section] | None:
    """A take's bake, if it moves an object now."""
    found = ((action, each) for action in actions.bakes_in_use(obj) for each in sections_of(action))
    return next((each for each in found if each[1].take == take), None)


def in_use(obj: bpy.types.Object, with_blobs: bool = False) -> list[Section]:
    found = (each for a in actions.bakes_in_use(obj) for each in sections_of(a, with_blobs))
    return sorted(found, key=lambda section: section.first)


def facts_of(root: bpy.types.Object, take: str) -> dict[str, Any]:
    found = find(root, take)
    return found[1].facts if found else {}


def marked_range(action: bpy.types.Action) -> tuple[float, float]:
    """A retime moves the curves of the root's properties. Keys that lengthen a shot do not."""
    own = [c.range()[:] for c in compat.all_fcurves(action) if c.data_path.startswith("[")]
    ranges = own or [action.curve_frame_range[:]]
    return float(np.min(ranges)), float(np.max(ranges))
