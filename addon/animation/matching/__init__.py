"""Motion matching: perform a take from minutes of capture that nobody has cut or labelled.

`captures` keeps each file's motion in a form that suits any rig, and `labels` finds its root, its
contacts, its jumps and its flaws. `database` lays them end to end, each with its mirror image, and
describes every frame by the `features`. `queries` describes a take's path in the same way, in steps
of a tenth of a second, and `search` chooses a frame for each step by its `costs`. `warping` then
poses the body from those `choices`, and bends their travel onto the path. `matcher` runs these in
turn, and `coverage` sums a library up for a user.

Lengths are in leg lengths here, so one library serves figures of any size.
"""
