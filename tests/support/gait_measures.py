"""Measure a walk, a run or a jump from the positions of a humanoid's joints.

A `Motion` holds each joint's path under its VRM name, in metres with Z up. The measures were
taken of motion capture at 24 fps, so a motion at any other rate is resampled to that first.
Footfalls come between frames, and are timed on a spline through them. Lengths are given in legs
(thigh plus shin) or in percent of a leg, so that figures of different sizes can be compared.
`gait_bands.toml` has the same measures of real people.
"""

import itertools
import tomllib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

FPS = 24
SUBFRAMES = 5
GRAVITY = 9.81
SIDES = ("left", "right")
LEG = ("UpperLeg", "LowerLeg", "Foot")
ARM = ("UpperArm", "LowerArm", "Hand")
JOINTS = ("head", *(side + part for side in SIDES for part in (*LEG, "Toes", *ARM)))
BANDS = tomllib.loads(Path(__file__).with_name("gait_bands.toml").read_text("utf-8"))

SEGMENTS = {
    ("UpperLeg", "UpperArm"): (0.2485, 0.5),
    ("UpperLeg", "LowerLeg"): (0.1, 0.433),
    ("LowerLeg", "Foot"): (0.0465, 0.433),
    ("Foot", "Toes"): (0.0145, 0.5),
    ("UpperArm", "LowerArm"): (0.028, 0.436),
    ("LowerArm", "Hand"): (0.022, 0.682),
}
"""Dempster's table for one side: the fraction of the mass, and how far along its centre is."""
HEAD_MASS = 1 - 2 * sum(mass for mass, _ in SEGMENTS.values())

STANCE_HEIGHT = 0.08
"""In legs. A foot bears weight only while it is lower than this, and slow."""
FLIGHT_HEIGHT = 0.05
"""In legs. The ball of a foot is this high by the time that the toe's tip leaves the ground."""
SHORTEST_STANCE = 0.06  # Seconds, as are the next three.
SHORTEST_JUMP = 0.22
LONGEST_PUSH = 0.6
LONGEST_RECOVERY = 1.2
ROUGHNESS = ("jerk_", "peak_")
UPPER_LIMIT_ONLY = (*ROUGHNESS, "slide", "asymmetry", "stride_change")
"""Some of what capture shows of these is noise, so less than it shows is no fault."""


def length(vectors):
    return np.linalg.norm(vectors, axis=-1)


def angle_between(first, second):
    cosine = (first * second).sum(axis=-1) / (length(first) * length(second))
    return np.degrees(np.arccos(cosine.clip(-1, 1)))


def angle_of(along, across):
    """In degrees, and continuous from each sample to the next."""
    return np.degrees(np.unwrap(np.arctan2(across, along)))


def root_mean_square(values):
    return np.mean(np.square(values)) ** 0.5


def detrended(values):
    """Less the straight line from the first value to the last."""
    return values - np.interp(range(len(values)), (0, len(values) - 1), values[[0, -1]])


def spans(flags):
    """A range of indices for each unbroken run of true flags."""
    found, start = [], 0
    for flag, group in itertools.groupby(flags):
        stop = start + len(list(group))
        if flag:
            found.append(range(start, stop))
        start = stop
    return found


def spline(samples, indices):
    """A cubic Hermite curve through the samples. It smooths nothing, so it keeps every pop."""
    slopes = np.gradient(samples, axis=0)
    left = np.clip(np.floor(indices).astype(int), 0, len(samples) - 2)
    t = np.reshape(indices - left, (-1,) + (1,) * (samples.ndim - 1))
    rise = (samples[left + 1] - samples[left]) * t * t * (3 - 2 * t)
    return samples[left] + rise + t * (1 - t) * ((1 - t) * slopes[left] - t * slopes[left + 1])


@dataclass(frozen=True)
class Motion:
    paths: dict[str, np.ndarray]
    """For each joint, [frames, 3]."""
    fps: float = FPS

    def __len__(self):
        return len(self.paths["head"])

    def __getitem__(self, joint):
        return self.paths[joint]

    def mapped(self, change):
        return Motion({joint: change(path) for joint, path in self.paths.items()}, self.fps)

    def during(self, indices):
        return self.mapped(lambda path: path[indices])

    def resampled(self, fps):
        step = self.fps / fps
        indices = np.arange(0, len(self) - 1 + 1e-6, step)
        return Motion(self.mapped(lambda path: spline(path, indices)).paths, fps)

    def facing_its_travel(self):
        """Rotated about Z, so that the pelvis travels along X and its left is Y."""
        x, y, _ = self.pelvis[-1] - self.pelvis[0]
        cosine, sine = np.divide((x, y), np.hypot(x, y))
        return self.mapped(lambda path: path @ [[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])

    def both(self, part):
        """[frames, sides, 3]."""
        return np.stack([self[side + part] for side in SIDES], axis=1)

    def bones(self, start, end):
        """[frames, sides, 3], from one joint of each limb to another."""
        return self.both(end) - self.both(start)

    def flexion(self, limb):
        """[frames, sides], in degrees from straight, of the knees for LEG or the elbows for ARM."""
        return angle_between(self.bones(*limb[:2]), self.bones(*limb[1:]))

    def swing(self, limb):
        """[frames, sides], in degrees of the thighs or upper arms from straight down towards X."""
        bones = self.bones(*limb[:2])
        return np.stack([angle_of(-z, x) for x, _, z in bones.transpose(1, 2, 0)], axis=1)

    def limb_length(self, limb):
        return sum(length(self.bones(*ends)).mean() for ends in itertools.pairwise(limb))

    @property
    def leg(self):
        return self.limb_length(LEG)

    @property
    def pelvis(self):
        return self.both("UpperLeg").mean(axis=1)

    @property
    def shoulders(self):
        return self.both("UpperArm").mean(axis=1)

    @property
    def lean(self):
        """Degrees of the torso from upright towards X."""
        x, _, z = (self.shoulders - self.pelvis).T
        return angle_of(z, x)

    @property
    def centre_of_mass(self):
        centre = HEAD_MASS * self["head"]
        for (start, end), (mass, along) in SEGMENTS.items():
            centre = centre + mass * (self.both(start) + along * self.bones(start, end)).sum(axis=1)
        return centre

    def foot_speeds(self, axes=slice(3)):
        """[frames, sides]. A foot rolls over its heel and then its ball, so the slower counts."""
        points = np.stack([self.both("Foot"), self.both("Toes")])[..., axes]
        return length(np.gradient(points, 1 / self.fps, axis=1)).min(axis=0)

    def foot_heights(self):
        """[frames, sides], of the ankle or the ball over where it is on level ground."""
        heights = np.stack([self.both("Foot"), self.both("Toes")])[..., 2]
        return (heights - np.percentile(heights, 5, axis=1, keepdims=True)).min(axis=0)


def outside_bands(measures, kind):
    """Each measure that people do not show, with its limits. One that is missing is outside.

    Capture has few performers, so a band is twice as wide as its 10th to 90th percentile.
    """
    outside = {}
    for name, (tenth, _, ninetieth) in BANDS[kind].items():
        middle, width = (tenth + ninetieth) / 2, ninetieth - tenth
        low, high = 0 if name.startswith(UPPER_LIMIT_ONLY) else middle - width, middle + width
        if not low <= (value := measures.get(name, np.nan)) <= high:
            outside[name] = f"{value:.3g}, not {low:.3g} to {high:.3g}"
    return outside


def measure_gait(motion):
    """Of a steady, straight walk or run on level ground, averaged over its whole strides."""
    frames = motion.resampled(FPS).facing_its_travel()
    fine = frames.resampled(FPS * SUBFRAMES)
    strides = []
    for side, stances in enumerate(find_stances(fine)):
        pairs = list(itertools.pairwise(stances))
        # From strike to strike, or from lift to lift if the motion is too short for that.
        whole = [(one.start, two.start, one) for one, two in pairs if one.start]
        whole = whole or [(one.stop, two.stop, two) for one, two in pairs if two.stop < len(fine)]
        for first, last, stance in whole:
            stride = fine.during(slice(first, last + 1))
            cycle = _over_a_stride(stride.facing_its_travel(), side, frames.leg)
            strides.append(cycle | _over_a_stance(fine, side, stance, stride, frames.leg))
    if not strides:
        return {}
    means = {name: np.mean([stride[name] for stride in strides]) for name in strides[0]}
    return means | _roughness(frames) | _variation(frames, 2 * 60 / means["cadence_per_min"])


def find_stances(motion):
    """For each foot, the spans in which it is down, in a steady gait on level ground."""
    speed = length((motion.pelvis[-1] - motion.pelvis[0])[:2]) * motion.fps / (len(motion) - 1)
    is_low = motion.foot_heights() < STANCE_HEIGHT * motion.leg
    stances = []
    for is_down in (is_low & (motion.foot_speeds() < speed / 2)).T:
        for gap in spans(~is_down):
            is_down[gap] = len(gap) < motion.fps / FPS  # Under a frame long, it is the spline's.
        stances.append([s for s in spans(is_down) if len(s) > SHORTEST_STANCE * motion.fps])
    return stances


def _over_a_stride(stride, side, leg):
    """`stride` travels along X, and ends at the phase at which it starts."""
    percent, (ahead, aside, height) = 100 / leg, stride.pelvis.T
    hips, chest = (-np.diff(stride.both(part), axis=1)[:, 0].T for part in (LEG[0], ARM[0]))
    hips_yaw, chest_yaw = (detrended(angle_of(y, -x)) for x, y, _ in (hips, chest))
    hips_wave, chest_wave = (np.fft.rfft(yaw[:-1])[1] for yaw in (hips_yaw, chest_yaw))
    knee, elbow, arm = (
        angles[:, side] for angles in (stride.flexion(LEG), stride.flexion(ARM), stride.swing(ARM))
    )
    return {
        "cadence_per_min": 2 * 60 * stride.fps / (len(stride) - 1),
        "stride_legs": (ahead[-1] - ahead[0]) / leg,
        "surge_percent": np.ptp(detrended(ahead)) * percent,
        "sway_percent": np.ptp(aside) * percent,
        "bob_percent": np.ptp(detrended(height)) * percent,
        "mass_bob_percent": np.ptp(detrended(stride.centre_of_mass[:, 2])) * percent,
        "ankle_lift_percent": np.ptp(stride.both("Foot")[:, side, 2]) * percent,
        "pelvis_roll_deg": np.ptp(angle_of(hips[1], hips[2])),
        "pelvis_yaw_deg": np.ptp(hips_yaw),
        "chest_yaw_deg": np.ptp(chest_yaw),
        "twist_deg": np.ptp(chest_yaw - hips_yaw),
        "counter_phase_deg": abs(np.angle(chest_wave * hips_wave.conjugate(), deg=True)),
        "torso_pitch_range_deg": np.ptp(stride.lean),
        "knee_min_deg": knee.min(),
        "knee_max_deg": knee.max(),
        "arm_swing_deg": np.ptp(arm),
        "arm_centre_deg": arm.mean(),
        "elbow_range_deg": np.ptp(elbow),
        "elbow_mean_deg": elbow.mean(),
    }


def _over_a_stance(motion, side, stance, stride, leg):
    strike, lift, count = stance.start, stance.stop, len(stance)
    knee = motion.flexion(LEG)[stance, side]
    x, _, z = motion.bones("Foot", "Toes")[:, side].T
    pitch = angle_of(x, z)
    pitch -= np.median(pitch[stance[count // 4 : count // 2]])  # The sole is flat then.
    reach = 2 * SUBFRAMES  # The foot's steepest is within two frames of the event.
    at_strike, at_lift = (pitch[max(at - reach, 0) : at + reach] for at in (strike, lift))
    settled = stance[count // 5 : count - count // 5]
    over_the_foot = motion.pelvis[stance[count // 2], 2]
    return {
        "duty": count / (len(stride) - 1),
        "mid_stance_height_percent": (over_the_foot - stride.pelvis[:, 2].mean()) * 100 / leg,
        "knee_at_contact_deg": knee[0],
        "knee_stance_deg": knee[: count // 2].max(),
        "strike_pitch_deg": at_strike.max(),
        "toe_off_pitch_deg": -at_lift.min(),
        "slide_cm_s": 100 * motion.foot_speeds(slice(2))[settled, side].mean(),
    }


def _roughness(motion):
    found = {}
    ends = {"head": motion["head"], "hand": motion.both("Hand"), "foot": motion.both("Foot")}
    for name, path in ends.items():
        jerk = length(np.diff(path, 3, axis=0)) * FPS**3
        found[f"jerk_{name}_legs_s3"] = root_mean_square(jerk) / motion.leg
    for name, limb in {"knee": LEG, "elbow": ARM}.items():
        found[f"peak_{name}_deg_s"] = np.abs(np.diff(motion.flexion(limb), axis=0)).max() * FPS
    for name, joints in {"thigh": LEG[:2], "foot": ("Foot", "Toes"), "arm": ARM[:2]}.items():
        bones = motion.bones(*joints)
        found[f"peak_{name}_deg_s"] = angle_between(bones[:-1], bones[1:]).max() * FPS
    return found


def _variation(motion, period):
    """How much a pose differs from that of a stride later, and from the mirrored next step's."""
    if len(motion) < 1.5 * period * FPS:
        return {}
    other = {"left": "right", "right": "left"}
    twins = ["head", *(other[side] + part for side in SIDES for part in (*LEG, "Toes", *ARM))]
    poses, mirrored = (
        np.stack([motion[joint] - motion.pelvis for joint in joints], axis=1)
        for joints in (JOINTS, twins)
    )

    def least_difference(later, seconds):
        """The period is only an estimate, so the best delay near it is taken."""
        differences = []
        for delay in np.linspace(0.94, 1.06, 121) * seconds * FPS:
            times = np.arange(0, len(motion) - 1 - delay, 0.5)
            gaps = spline(later, times + delay) - spline(poses, times)
            differences.append(root_mean_square(length(gaps)))
        return min(differences) * 100 / motion.leg

    return {
        "stride_change_percent": least_difference(poses, period),
        "asymmetry_percent": least_difference(mirrored * (1, -1, 1), period / 2),
    }


def measure_jump(motion):
    """Of the highest jump in a motion on level ground. At rest, a push or a landing is 0 g."""
    frames = motion.resampled(FPS)
    fine = frames.resampled(rate := FPS * SUBFRAMES)
    leg, height = frames.leg, fine.pelvis[:, 2]
    is_airborne = fine.foot_heights().min(axis=1) > FLIGHT_HEIGHT * leg
    grounded = spans(~is_airborne)
    jumps = [
        (before, range(before.stop, after.start), after)
        for before, after in itertools.pairwise(grounded)
        if after.start - before.stop >= SHORTEST_JUMP * rate
    ]
    if not jumps:
        return {}
    before, flight, after = max(jumps, key=lambda jump: height[jump[1]].max())
    push, give = before[-int(LONGEST_PUSH * rate) :], after[: int(LONGEST_PUSH * rate)]
    dip, deepest = push[height[push].argmin()], give[height[give].argmin()]
    rising = height[after[deepest - after.start :][: int(LONGEST_RECOVERY * rate)]]
    risen = deepest + np.argmax(rising - rising[0] >= 0.9 * (rising.max() - rising[0]))
    standing = leg + np.percentile(fine.both("Foot")[..., 2], 5, axis=0).mean()

    centre = frames.centre_of_mass
    in_flight = centre[[at // SUBFRAMES for at in flight if at % SUBFRAMES == 0]]
    times = np.arange(len(in_flight)) / FPS
    line, arc = (np.vander(times, terms) for terms in (2, 3))
    course = np.linalg.lstsq(line, in_flight[:, :2], rcond=None)[0]
    parabola = np.linalg.lstsq(arc, in_flight[:, 2], rcond=None)[0]
    lift = np.pad(np.diff(centre[:, 2], 2), 1) * FPS**2 / GRAVITY

    def most_lift(first, last):
        return lift[max(first // SUBFRAMES - 1, 0) : last // SUBFRAMES + 2].max()

    hands = frames.bones("UpperArm", "Hand").mean(axis=1)
    hands = hands[push.start // SUBFRAMES : give.stop // SUBFRAMES]
    return {
        "speed_m_s": length(course[0]),
        "flight_s": len(flight) / rate,
        "rise_m": in_flight[:, 2].max() - fine.centre_of_mass[flight.start, 2],
        "gravity_m_s2": -2 * parabola[0],
        "off_parabola_cm": 100 * root_mean_square(arc @ parabola - in_flight[:, 2]),
        "off_line_cm": 100 * root_mean_square(length(line @ course - in_flight[:, :2])),
        "dip_percent": (standing - height[dip]) * 100 / leg,
        "push_s": (flight.start - dip) / rate,
        "push_peak_g": most_lift(dip, flight.start),
        "landing_percent": (standing - height[deepest]) * 100 / leg,
        "sink_s": (deepest - flight.stop) / rate,
        "landing_peak_g": most_lift(flight.stop, deepest),
        "recovery_s": (risen - flight.stop) / rate,
        "hand_peak_m_s": length(np.diff(hands, axis=0)).max() * FPS,
    }
