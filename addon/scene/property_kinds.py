"""What our properties have in common."""

from typing import Any

import bpy


def announce_change(group: Any, _context: Any) -> None:
    """Live Update listens for changes, and one made by a script is otherwise silent."""
    group.id_data.update_tag(
        refresh={"OBJECT"} if isinstance(group.id_data, bpy.types.Object) else set()
    )


def overridable(kind: Any, **keywords: Any) -> Any:
    """A property that a library override remembers. None of ours can be keyed.

    Lists take no new items there: Blender mixes those up with the library's when it changes.
    """
    return kind(options=set(), override={"LIBRARY_OVERRIDABLE"}, **keywords)
