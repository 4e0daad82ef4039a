"""All that reads or writes Blender's data."""
