"""Add files of capture, or an armature's actions, to a character's library."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import bpy

from ...animation.matching.captures import RATE, capture_of
from ...animation.matching.database import Analysis
from ...animation.matching.labels import SHORTEST
from ...animation.signals import runs_of
from ...core.errors import TraverseError
from ...core.work import Work
from ...formats.motion import pack_capture, unpack_capture
from ..character import characters
from ..properties import character_data
from ..rigs import borrowing, clip_files
from ..rigs.lending import LentClip
from . import libraries
from .libraries import Packed


class Added(NamedTuple):
    new: int
    """The number of captures that the library did not have."""
    seconds: float
    """Of all that was read and can be used."""
    skipped: list[str]


def add_files(root: bpy.types.Object, paths: Sequence[Path], style: str) -> Work[Added]:
    """Nothing is changed until every file has been read."""
    _check_can_take(root)
    found, captures, skipped = clip_files.files_among(paths), list[Packed](), list[str]()
    for number, path in enumerate(found, 1):
        yield f"Reading {path.name}, {number} of {len(found)}"
        try:
            clips = clip_files.clips_in(path, characters.scene_of(root), RATE)
        except TraverseError as error:
            skipped.append(str(error))
            continue
        names = (path.stem + f" {clip.title}" * (len(clips) > 1) for clip in clips)
        clips = [clip._replace(title=name) for clip, name in zip(clips, names, strict=True)]
        captures += _packed(clips, skipped)
        libraries.check_room(root, captures)
    return _store(root, captures, skipped, style)


def add_actions(root: bpy.types.Object, armature: object, style: str) -> Work[Added]:
    _check_can_take(root)
    offered, skipped = borrowing.offered_by(root, armature := borrowing.checked_armature(armature))
    captures = list[Packed]()
    for number, action in enumerate(offered, 1):
        yield f"Reading {action.name}, {number} of {len(offered)}"
        lent = borrowing.lent_by_armature(root, armature, [action], RATE)
        captures += _packed(list(lent.values()), skipped)
        libraries.check_room(root, captures)
    if not (captures or skipped):
        raise TraverseError(f'"{armature.name}" has no action that moves it')
    added = _store(root, captures, skipped, style)
    borrowing.mark_as_lender(armature)
    return added


def share(root: bpy.types.Object, library: bpy.types.Text | None) -> None:
    """The one that it had stays in the file."""
    characters.check_not_linked(root)
    if library:
        borrowing.humanoid_of(root, "capture", is_measured=True)
    character_data(root).motion = library


def _check_can_take(root: bpy.types.Object) -> None:
    libraries.check_editable(root)
    borrowing.humanoid_of(root, "capture")


def _packed(clips: Sequence[LentClip], skipped: list[str]) -> Iterator[Packed]:
    """Those that have something to use. What is left out is added to `skipped`."""
    for title, _, motion in clips:
        capture = capture_of(motion) if motion.seconds else None
        if capture is None or len(capture) < SHORTEST * RATE:
            skipped.append(f"{title} is too short, at {motion.seconds:.1f} s")
            continue
        # It is analysed as it will be read back, so that saving the file changes nothing.
        analysis = Analysis(unpack_capture(blob := pack_capture(capture)))
        flaws = [
            f"{flaw} from {', '.join(_times(run) for run in runs)}"
            for flaw, marks in analysis.labels.flaws.items()
            if (runs := runs_of(marks))
        ]
        if analysis.labels.is_usable.any():
            skipped += [f"{title} has {flaw}" for flaw in flaws]
            yield Packed(title, hashlib.sha256(blob).hexdigest()[:16], blob, analysis, flaws)
        else:
            skipped.append(f"{title} has nothing to use: it has {' and '.join(flaws)}")


def _times(frames: slice) -> str:
    return f"{frames.start / RATE:.1f} to {frames.stop / RATE:.1f} s"


def _store(
    root: bpy.types.Object, captures: Sequence[Packed], skipped: list[str], style: str
) -> Added:
    if not captures:
        more = f", and {len(skipped) - 1} more were skipped" * (len(skipped) > 1)
        raise TraverseError(skipped[0] + more if skipped else "give at least one file or folder")
    borrowing.humanoid_of(root, "capture", is_measured=True)
    frames = sum(int(each.analysis.labels.is_usable.sum()) for each in captures)
    return Added(
        libraries.store(root, captures, libraries.style_name(style)), frames / RATE, skipped
    )
