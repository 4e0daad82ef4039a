"""Where poses come from before they meet the level: a rig's clips, and the built-in motion.

`segments.py` cuts a take into stretches that each have one source. `timeline.py` samples them and
inertializes the cuts. Gaits are cycles, a rig's own or ours, which `stepping.py` times and blends.
All other built-in motion is key poses, given as shapes. `posture.py` then leans and ducks the body.
"""
