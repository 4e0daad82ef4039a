"""Fit source poses to the level, in world space, for all frames at once.

`contacts.py` turns a schedule of contacts into goals for the hands and feet, and `footfalls.py`
adds the steps to that schedule. `centre_of_mass.py` puts flights on the capsule's arc. `solver.py`
then finds the smoothest change that reaches the goals and keeps the skin out of the level, which
`skin.py` tests against the triangles that `faces.py` finds.
"""
