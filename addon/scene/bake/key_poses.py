"""Key the root and every moving control on the same frames: contacts, extremes and a few more."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...animation.pose_arrays import PoseArray, lengths, normalized, rotated, yaws
from ...animation.signals import dilated
from ...animation.skeleton import ROTATION
from ...core.vectors import Floats
from ...curves import pose_keys
from ...curves.keys import Interpolation, Keys, interpolations
from ...curves.sampled_fit import Marks
from ..rigs import bone_keys
from ..rigs.bone_keys import Channels
from ..rigs.pose_rows import parts_of, quaternions_of
from ..rigs.posing import Performance
from .planning import NOTICED, Options, Plan
from .tables import Curves

LOOSE = 8
"""In tolerances: how far a control that holds nothing may be off between two poses.
From an earlier bake's curves it is a third of that, so that a note stays local."""
EXTREME = 0.012
"""In metres: the least rise or fall of the hips, or of the root, whose ends are poses."""
LEVER = 0.1
"""In metres along a bone, where an error in its rotation is measured."""
STEPPED = ('["flags"]', '["state"]')

_Part = tuple[int, slice, str, list[int]]
"""A bone, a part of its pose, its rotation mode, and the columns that hold that part."""


class Posed(NamedTuple):
    rig: Any
    performance: Performance
    channels: Channels


class Kept(NamedTuple):
    """What stays of an earlier bake's key poses, away from a note."""

    marks: Marks
    """The frames whose values are those of its curves."""
    frames: Floats
    """Of its poses."""
    error: float
    """Its worst, in metres."""


class _Body:
    """The points of a rig's controls, for any values of some of their channels."""

    def __init__(self, posed: Posed, names: list[tuple[str, int]]) -> None:
        self._rig, self._skeleton = posed.rig, posed.performance.performer.skeleton
        self._poses = np.tile(self._skeleton.base, (len(posed.performance.frames), 1, 1))
        rows = np.column_stack(list(posed.channels.values()))
        self._poses = self._with(self._parts_of(list(posed.channels)), rows)
        self._parts = self._parts_of(names)
        self.bones = sorted({bone for bone, *_ in self._parts})
        self.is_planted = bone_keys.ends_held(self._skeleton, posed.performance.held)[:, self.bones]

    def _parts_of(self, names: list[tuple[str, int]]) -> list[_Part]:
        columns, parts = {name: column for column, name in enumerate(names)}, []
        for bone, each in enumerate(self._rig.pose.bones):
            for name, part in parts_of(each).items():
                path = each.path_from_id(name)
                own = [columns[path, axis] for axis in range(4) if (path, axis) in columns]
                if len(own) == len(getattr(each, name)):
                    parts.append((bone, part, each.rotation_mode, own))
        return parts

    def _with(self, parts: list[_Part], rows: Floats) -> Floats:
        poses = self._poses.copy()
        for bone, part, mode, own in parts:
            poses[:, bone, part] = (
                quaternions_of(mode, rows[:, own]) if part == ROTATION else rows[:, own]
            )
        return poses

    def points(self, rows: Floats) -> Floats:
        """[frames, bones, 2, 3], in the character's space."""
        poses = PoseArray(self._skeleton, self._with(self._parts, rows))
        matrices = poses.matrices(self.bones)[..., :3, :]
        heads = matrices[..., 3]
        return np.stack([heads, heads + LEVER * normalized(matrices[..., 1])], axis=2)

    def extremes(self) -> Marks:
        body, poses = self._skeleton.humanoid, PoseArray(self._skeleton, self._poses)
        return pose_keys.extremes_of(poses.at(body.hips if body else self.bones[0])[:, 2], EXTREME)


def keyed(
    plan: Plan, options: Options, posed: Posed | None = None, kept: Kept | None = None
) -> tuple[Plan, Curves]:
    """The plan's root must have a key on every frame. Gives it anew, and its child's curves."""
    frames, route, (_, performance, channels) = plan.frames, plan.route, posed or (None, None, {})
    kept = kept or Kept(np.zeros(len(frames), bool), np.zeros(0), 0.0)
    if len(frames) < 3:
        return plan, bone_keys.dense_curves(channels, frames, route.cuts) or plan.visual
    child = channels or {name: keys.at(frames) for name, keys in plan.visual.items()}
    moving = {path for (path, _), values in child.items() if np.ptp(values) > 10 * bone_keys.STILL}
    names = [name for name in child if name[0] in moving]
    roots = route.roots
    own = [keys.at(frames) for keys in plan.root.values()]
    rows = np.column_stack([*(child[name] for name in names), *own, roots])

    body = _Body(posed, names) if posed and names else None
    tolerance = max(options.tolerance, NOTICED)

    def points(values: Floats) -> Floats:
        local = np.zeros((len(frames), 1, 2, 3)) + LEVER * np.array([[0, 0, 0], [0, 1, 0]])
        local = np.hstack([local, body.points(values)]) if body else local
        turned = rotated(yaws(np.radians(values[:, -1]))[:, None, None], local)
        return np.asarray(turned + values[:, None, None, -4:-1])

    exact = points(rows)
    is_exact = np.column_stack([np.ones(len(frames), bool), *([body.is_planted] if body else [])])

    allowed = tolerance * np.where(is_exact, 1, np.where(kept.marks, LOOSE / 3, LOOSE)[:, None])

    def errors(values: Floats) -> Floats:
        return np.asarray(lengths(points(values) - exact)[..., 0].max(axis=2))

    def excess(values: Floats) -> Floats:
        return np.asarray((errors(values) / allowed).max(axis=1))

    is_cut = np.isin(np.arange(len(frames)), np.searchsorted(frames, route.cuts - 1e-5))
    was_keyed = np.isin(frames, np.floor(kept.frames + 0.5))
    is_keyed = np.where(kept.marks, was_keyed, _landmarks(plan, performance, body))
    chosen, slopes = pose_keys.refined(rows, is_keyed, is_cut, excess)
    at = frames[chosen]
    curves = [
        Keys(
            at,
            values,
            interpolations(at, route.cuts, Interpolation.BEZIER),
            np.column_stack([s, s]),
        )
        for values, s in zip(rows[chosen].T, slopes.T, strict=True)
    ]
    root = dict(zip(plan.root, curves[len(names) :], strict=False))
    for name in (name for name in root if name[0] in STEPPED):
        root[name] = Keys(at, root[name].values, np.full(len(at), Interpolation.CONSTANT))
    still = {name: values[:1] for name, values in child.items()}
    keys = dict(bone_keys.dense_curves(still, frames[:1], np.empty(0)))
    keys |= zip(names, curves, strict=False)
    worst = errors(pose_keys.interpolated(rows, chosen, slopes)).max(axis=1)
    return replace(
        plan, root=root, errors=np.maximum(worst, kept.error * kept.marks), pose_frames=at
    ), keys


def _landmarks(plan: Plan, performance: Performance | None, body: _Body | None) -> Marks:
    """Each contact's ends and each change of state, and the extremes that are not next to those."""
    marks = np.isin(plan.frames, [f for name in STEPPED for f in plan.root[name, 0].frames])
    extremes = pose_keys.extremes_of(plan.route.roots[:, 2], EXTREME)
    if performance and body:
        held = np.pad(performance.held[:, :4], [(1, 1), (0, 0)], "edge")
        marks |= (held[1:-1] & ~(held[:-2] & held[2:])).any(axis=1)
        marks, extremes = marks | extremes, body.extremes()
    return np.asarray(marks | extremes & (dilated(marks, 1, 1) == 0))
