"""Which of a rig's bones go into a file, and which is the parent of each."""

from collections.abc import Iterable, Iterator
from typing import Any

Parents = dict[str, str | None]
"""For each bone that is written. A parent comes before its children."""

SAME_PLACE, SAME_WAY = 1e-3, 0.999
"""A share of a bone's length, and a cosine."""


def whole(armature: Any) -> Parents:
    return _in_order({bone.name: bone.parent and bone.parent.name for bone in armature.data.bones})


def deforming(armature: Any, objects: Iterable[Any]) -> Parents:
    """Those that deform, those that hold any of the objects, and a root that is over them all."""
    held = {obj.parent_bone for obj in objects if obj.parent == armature}
    kept = [bone for bone in armature.data.bones if bone.use_deform or bone.name in held]
    tops = {[bone, *bone.parent_recursive][-1] for bone in kept}
    kept += [top for top in tops if top not in kept and len(tops) == 1]
    parents: Parents = {}
    for bone in kept:
        names = (each.name for each in _possible_parents(bone, kept))
        parents[bone.name] = next((n for n in names if bone.name not in _line(parents, n)), None)
    return _in_order(parents) or whole(armature)


def _possible_parents(bone: Any, kept: list[Any]) -> Iterator[Any]:
    """A control rig often hangs a limb from a helper, which lies on the bone that is meant."""
    for above in bone.parent_recursive:
        yield from [above] if above in kept else (each for each in kept if _lies_on(each, above))


def _lies_on(bone: Any, other: Any) -> bool:
    is_there = (bone.head_local - other.head_local).length <= SAME_PLACE * other.length
    return bool(is_there and bone.matrix_local.col[1].dot(other.matrix_local.col[1]) > SAME_WAY)


def _line(parents: Parents, name: str) -> list[str]:
    """A bone and all that are over it so far."""
    line = [name]
    while parent := parents.get(line[-1]):
        line.append(parent)
    return line


def _in_order(parents: Parents) -> Parents:
    return {name: parents[name] for each in parents for name in reversed(_line(parents, each))}
