"""Find where a character can get to, and the inputs that take it there.

`nav_mesh.py` holds the places of a level and the times at which each is free. `search.py` goes
outwards over them from a start. Where walking does not lead, `screening.py` picks the gaps that a
move might cross, the move says how to try, and `rollout.py` plays that on the real controller.
`exploring.py` plays at random for what is left. `route_search.py` turns the result into inputs.
"""
