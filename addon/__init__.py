"""The simulation, its files, and its ties to Blender. `docs/architecture.md` has the map."""
