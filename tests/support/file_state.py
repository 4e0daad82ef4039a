"""Every value in the open file, read through RNA with none of the product's code."""

import bpy
import numpy as np

SKIPPED_LISTS = {"all_ids", "screens", "workspaces", "window_managers", "brushes", "palettes"}
FIELDS = (
    "input_start",
    "input_length",
    "aim_firsts",
    "aim_lasts",
    "beat_frame",
    "beat_height",
    "beat_length",
    "beat_is_pinned",
    "jump_height",
    "jump_distance",
)
"""They show and edit the active take, and hold nothing themselves."""
SKIPPED = {
    *("rna_type", "original", "preview", "depsgraph", "tool_settings", "traverse_inputs"),
    *(*FIELDS, "traverse_beats", "tag", "cycles", "use_nodes"),
    # These follow from other values.
    *("matrix_world", "matrix_local", "matrix_basis", "matrix", "dimensions", "all_objects"),
    *("action_slot", "action_suitable_slots"),
    *("loop_triangles", "loop_triangle_polygons", "corner_normals"),
    *("vertex_normals", "polygon_normals", "frame_range", "texspace_location", "texspace_size"),
}
LONGEST_LIST = 300
"""Of a longer one, as a mesh has, only the length and the places are read."""


def file_state():
    bpy.context.view_layer.update()
    state, seen = {}, set()
    for declared in bpy.data.bl_rna.properties:
        if declared.type == "COLLECTION" and declared.identifier not in SKIPPED_LISTS:
            for block in getattr(bpy.data, declared.identifier):
                _read(block, f"{declared.identifier}[{block.name}]", state, seen)
    return state


def changes(before, after):
    """The paths whose values are gone or different."""
    return sorted(path for path, value in before.items() if after.get(path, "gone") != value)


def _read(struct, path, state, seen):
    address = struct.as_pointer(), struct.bl_rna.identifier
    if address in seen:
        return
    seen.add(address)
    for declared in struct.bl_rna.properties:
        name = declared.identifier
        is_nested = declared.type in ("POINTER", "COLLECTION")
        if name in SKIPPED or getattr(declared, "is_deprecated", False):
            continue
        if is_nested and declared.is_runtime and not struct.is_property_set(name):
            continue
        if is_nested or not declared.is_readonly:
            _note(getattr(struct, name), f"{path}.{name}", state, seen)
    try:
        keys = set(struct.keys()) - set(struct.bl_rna.properties.keys())
    except TypeError:
        return
    for key in keys:
        value = struct[key]
        state[f'{path}["{key}"]'] = (
            repr(value.to_dict()) if hasattr(value, "to_dict") else _plain(value)
        )


def _note(value, path, state, seen):
    if isinstance(value, bpy.types.ID) and not value.is_embedded_data:
        state[path] = value.name
    elif isinstance(value, bpy.types.bpy_prop_collection):
        if len(value) > LONGEST_LIST:
            state[path] = len(value), [item.co[:] for item in value if hasattr(item, "co")]
            return
        for index, item in enumerate(value):
            _note(item, f"{path}[{getattr(item, 'name', '') or index}]", state, seen)
    elif isinstance(value, bpy.types.bpy_struct):
        _read(value, path, state, seen)
    else:
        state[path] = _plain(value)


def _plain(value):
    is_simple = value is None or isinstance(value, int | float | str | bytes | set | bpy.types.ID)
    return value if is_simple else repr(np.array(value).tolist())
