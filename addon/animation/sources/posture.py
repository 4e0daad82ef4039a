"""What the path asks of any source pose: to lean, look into a turn, sway, duck and face aside."""

import numpy as np

from ...core.vectors import UP as UPWARDS
from ...core.vectors import Floats
from ...curves.sampled_fit import Marks
from ...simulation.presets import EARTH_GRAVITY
from ..body import BACK, HIPS, LEFT, UP, BodyPose, about
from ..path import HILL_LEAD, BodyPath
from ..pose_arrays import cross, from_rotation_vectors, inverted, lengths, normalized, rotated
from ..signals import averaged, delayed, dilated, nearness, smoothstep
from ..turning import STEP_TIME
from . import styles
from .posing import squat
from .timeline import FADE, Timeline

STEEPEST_LEAN = np.radians(24)
LOOK_AHEAD, FURTHEST_LOOK = 0.15, np.radians(50)
"""The seconds by which the head leads a turn, and the most that it does."""
LEAD, LAG = 0.05, 0.2
"""In seconds, by which a lean comes before a drive or a brake, and the torso's bow follows it."""
BRAKE_GIVE = 0.3
"""In leg lengths, for each radian of lean."""
AIR_SWAY = np.radians(5)
HILL_DROP, HILL_BOW = 0.22, 0.6
"""In heights of the hips and in radians, on a grade of one."""
EASY_SQUAT = 0.42
"""The depth of a crouch where there is no roof."""
CROUCH_BOB = 0.02
"""In leg lengths, up and down."""
DUCKING = 0.3
"""In seconds."""
HEADROOM = 0.025
DEPTHS = np.linspace(0, 1, 7)
PELVIS_SHARE = 0.35
"""Of the twist between the legs and the chest."""
STEP_HEIGHT, STEP_PITCH = 0.06, 14.0
"""In leg lengths and in degrees, by which a foot and its heel rise in a step on the spot."""
WEIGHT_SHIFT = 0.25
"""The share of the way from one foot to the other that the hips then go."""


def stylize(pose: BodyPose, path: BodyPath, timeline: Timeline) -> None:
    """A style shows on foot. A crouch, a flight and a move have postures of their own."""
    is_free = _is_on_foot(timeline) & ~timeline.is_placed & ~path.is_short
    styles.apply(pose, timeline.styles, 1 - nearness(~is_free, path.rate / 3), path.rate)


def _is_on_foot(timeline: Timeline) -> Marks:
    return np.asarray(timeline.down.any(axis=1) | timeline.is_stepping)


def lean(pose: BodyPose, path: BodyPath, timeline: Timeline) -> None:
    """Its weight must be over the feet that push it, so they go behind it or ahead of it."""
    body, rate = pose.body, path.rate
    weights = 1 - nearness(~_is_on_foot(timeline) | timeline.is_placed, rate / 6)[:, None]
    # Capture leans and looks by itself, but knows of no hill.
    grades = (path.grades * (1 - 2 * path.backing))[:, None] * weights
    weights *= 1 - averaged(timeline.is_captured * 1.0, FADE * rate)[:, None]
    pushes = averaged(path.local(path.accelerations) * weights, rate / 5) * (1, 1, 0)
    pushes = delayed(pushes, -LEAD * rate) * weights
    angles = STEEPEST_LEAN * np.tanh(lengths(pushes) / EARTH_GRAVITY / STEEPEST_LEAN)
    leans = cross(UP, normalized(pushes)) * angles
    braking = np.maximum(-leans[:, :1], 0)
    # After a drive the torso is left bowed, and comes up.
    lagging = averaged(delayed(leans[:, :1], LAG * rate), rate / 4)
    torso = leans + LEFT * 0.8 * np.maximum(lagging - leans[:, :1], 0) * weights
    # The twist that `face` adds will carry the torso's lean round with it.
    untwisted = about(UP, -path.twists * (1 + PELVIS_SHARE) / 2)
    pose.rotate(HIPS, from_rotation_vectors(torso := rotated(untwisted, torso)))
    pose.rotate(body.head, from_rotation_vectors(-rotated(untwisted, leans) / 2))
    for leg, is_down in zip(body.legs, timeline.down.T, strict=True):
        swings = leans * (body.size / body.leg) ** 0.5 * nearness(is_down, rate / 6)[:, None]
        # On a hill the body stays nearer to the lower foot, which must reach the ground too.
        swings -= LEFT * HILL_LEAD * grades
        pose.rotate(leg.upper, from_rotation_vectors(swings - torso))
        # A foot feels for the ground with its heel in a quick brake.
        pitches = -braking * smoothstep(path.speeds - 3)[:, None]
        pitches *= 1 - averaged(is_down * 1.0, rate / 5)[:, None]
        pose.rotate(leg.end, from_rotation_vectors(LEFT * pitches - swings))
    pose.translate(-UP * body.hip_height * (angles**2 / 4 + HILL_DROP * np.abs(grades)))
    _bend(pose, LEFT * HILL_BOW * np.maximum(grades, 0))
    _look_into_turns(pose, path, weights)
    thrown = averaged(delayed(braking, 0.6 * LAG * rate), rate / 4) - braking / 3
    _brake(pose, braking, np.maximum(thrown, 0) * weights, rate)


def _bend(pose: BodyPose, vectors: Floats) -> None:
    """At the waist, if the rig has one."""
    if pose.body.waist != HIPS:
        pose.rotate(pose.body.waist, from_rotation_vectors(vectors))


def _look_into_turns(pose: BodyPose, path: BodyPath, weights: Floats) -> None:
    turned = np.cumsum(path.turning)[:, None] / path.rate
    ahead = delayed(turned, -LOOK_AHEAD * path.rate) - turned
    looks = UP * FURTHEST_LOOK * np.tanh(np.radians(ahead) / FURTHEST_LOOK) * weights
    looks *= 1 - np.maximum(path.faced, nearness(path.is_still, LAG * path.rate))[:, None]
    _bend(pose, 0.4 * looks)
    pose.rotate(pose.body.head, from_rotation_vectors(0.6 * looks))


def _brake(pose: BodyPose, braking: Floats, thrown: Floats, rate: float) -> None:
    """It is taken in the knees, as the chest and the arms swing on and come back.

    Both are in radians: the lean against the brake, and what follows through as that ends.
    """
    if not braking.any():
        return
    body, feet = pose.body, pose.copy()
    settling = averaged(delayed(thrown, LAG * rate), rate / 3)
    bows = thrown + settling / 3
    _bend(pose, 1.4 * LEFT * bows)
    pose.rotate(body.head, from_rotation_vectors(-LEFT * bows / 2))
    give = BACK * (settling - thrown) / 2 + UP * (0.6 * bows + braking / 3)
    pose.translate(-give * body.leg * BRAKE_GIVE)
    pose.keep_feet(feet)
    for arm in body.arms:
        pose.rotate(arm.upper, from_rotation_vectors(LEFT * (settling / 4 - 1.2 * thrown)))
        pose.rotate(arm.lower, from_rotation_vectors(-1.4 * LEFT * bows))


def sway_in_flight(pose: BodyPose, path: BodyPath, timeline: Timeline) -> None:
    """The arms go round a little, since a clip's fall may be one pose, held."""
    is_swaying = path.is_flying & ~timeline.is_placed & ~timeline.is_captured
    weights = averaged(1.0 * is_swaying, path.rate / 5)[:, None]
    for arm in pose.body.arms if weights.any() else ():
        angles = 2 * np.pi * path.times[:, None] + arm.side
        axes = np.cos(angles) * (UP + LEFT) + np.sin(angles) * BACK
        pose.rotate(arm.upper, from_rotation_vectors(AIR_SWAY * weights * axes))


def duck(pose: BodyPose, path: BodyPath, timeline: Timeline) -> None:
    """Squat for a crouched capsule, and further only as far as a roof makes it."""
    body, is_short, span = pose.body, path.is_short, DUCKING * path.rate
    frames = np.flatnonzero(dilated(is_short, 2 * span, 2 * span))
    if not len(frames):
        return
    heights, trials = averaged(pose.positions[:, HIPS, 2], 2 * span)[frames], []
    for depth in DEPTHS:
        squat(trial := pose.copy(frames), np.full(len(frames), depth), heights)
        trials.append(trial.tops())
    table, depths = np.minimum.accumulate(trials).T, np.zeros((len(path), 2))
    # The top of each bob must fit, or ducking would iron the bob out.
    bobbing = (timeline.is_stepping & (dilated(~is_short, span, span) == 0))[frames, None]
    table = np.maximum(table, dilated(table * bobbing, 2 * span, 2 * span) * bobbing)
    for frame, row in zip(frames.tolist(), table, strict=True):
        if is_short[frame] and not (
            timeline.is_low[frame] and path.states[frame].clip not in ("crouch", "crouch_walk")
        ):
            rooms = np.array([path.heights[frame], _room(path, frame, body.leg)]) - HEADROOM
            fits, clears = np.interp(-rooms, -row, DEPTHS)
            depths[frame] = min(fits, EASY_SQUAT) * (not timeline.is_low[frame]), clears
    depths = dilated(depths, span, span)
    # Capture that goes down by itself is not taken further by the frames before it has.
    depths[:, 0] *= ~(timeline.is_low & timeline.is_captured)
    depths = averaged(depths.max(axis=1), span)
    # Bent legs cannot vault over the foot, which is most of an upright walk's bob.
    bobs = CROUCH_BOB * np.nan_to_num(np.cos(4 * np.pi * timeline.phases))
    bobs *= ~timeline.is_low & ~timeline.is_captured
    bobs = averaged(bobs * np.minimum(path.speeds, 1), path.rate / 10) * body.leg
    heights -= bobs[frames] / np.maximum(depths[frames], EASY_SQUAT)
    squat(low := pose.copy(frames), depths[frames], heights)
    low.keep_feet(pose.copy(frames))
    pose.positions[frames], pose.rotations[frames] = low.positions, low.rotations


def face(pose: BodyPose, path: BodyPath, timeline: Timeline) -> None:
    """Twist the pelvis and the spine from the way of the legs to the way that is faced."""
    if not (path.faced.any() or path.twists.any()):
        return
    body, feet = pose.body, pose.copy()
    # A performer looks about and leads each turn, so only the sway of that is kept.
    lefts = pose.rotations[:, [(HIPS, *body.spine)[-1], body.head]][..., 0]
    strays = np.degrees(np.arctan2(lefts[..., 1], lefts[..., 0])) * timeline.is_captured[:, None]
    chest, head = averaged(strays, path.rate / 2).T * path.faced
    twists = path.twists - chest
    pelvis = about(UP, twists * (PELVIS_SHARE if body.spine else 1))
    pose.rotate(HIPS, pelvis)
    for leg in body.legs:
        # Each leg goes with its hip, so it swings and bends as it did.
        pose.rotate(leg.upper, inverted(pelvis))
    for joint in body.spine:
        pose.rotate(joint, about(UP, twists * (1 - PELVIS_SHARE) / len(body.spine)))
    pose.rotate(body.head, about(UP, chest - head + path.glances))
    pose.keep_feet(feet)


def step_round(pose: BodyPose, path: BodyPath, splays: Floats, lifts: Floats) -> None:
    """Put each foot where it would stand at its own heading, with the hips over the two."""
    if not splays.any():
        return
    body, feet, ends = pose.body, pose.copy(), [leg.end for leg in pose.body.legs]
    for leg, splay, lift in zip(body.legs, splays.T, lifts.T, strict=True):
        instep = body.stance[leg.end] - body.stance[leg.tip]
        before = feet.rotations[:, leg.end].copy()
        feet.orient(leg.end, before @ about(LEFT, STEP_PITCH * lift))
        feet.positions[:, leg.end] += (feet.rotations[:, leg.end] - before) @ instep
        feet.positions[:, leg.end, 2] += STEP_HEIGHT * body.size * lift
        feet.rotate(leg.upper, about(UP, splay), np.zeros(3))
    left, right = feet.positions[:, ends].transpose(1, 0, 2)
    shifts = (left + right) / 2 - pose.positions[:, ends].mean(axis=1)
    # The weight is off a foot before it rises.
    sides = delayed((lifts @ (1, -1))[:, None], -STEP_TIME / 4 * path.rate)
    shifts += (right - left) * WEIGHT_SHIFT * sides
    shifts = rotated(path.rotations, shifts * (1 - UP))
    pose.translate(path.local(averaged(shifts, path.rate / 4)))
    for leg, splay in zip(body.legs, splays.T, strict=True):
        pose.rotate(leg.upper, about(UP, splay))  # The knee points as its foot does.
    pose.keep_feet(feet)


def _room(path: BodyPath, frame: int, leg: float) -> float:
    """Under the lowest roof that is over the body, or over where its head goes as it bows."""
    level, height = path.stage.at(path.times[frame]), float(path.heights[frame])
    if level is None:
        return height
    starts = path.centres[frame] - np.outer((0, 0.7 * leg), path.rotations[frame, :, 1])
    hits = [level.ray((x, y, z), UPWARDS, 3 * leg) for x, y, z in starts.tolist()]
    return max(height, min((height / 2 + hit.distance for hit in hits if hit), default=np.inf))
