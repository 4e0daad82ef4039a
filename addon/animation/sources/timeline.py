"""The second pass: a source pose for every frame, with the feet that it has down."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from ...core.vectors import Floats
from ...core.work import Work
from ...curves.sampled_fit import Marks
from ..body import HIPS, UP, Body, about
from ..matching.choices import Choices
from ..matching.matcher import matched
from ..matching.queries import QueryBuilder, Wishes
from ..matching.warping import CapturePlayer
from ..path import POSING, SLOWEST, BodyPath
from ..pose_arrays import sampled
from ..signals import averaged, runs_of
from ..solve.contacts import LimbContact
from .clip_types import RESTS
from .clips import Clip
from .directions import Directions, Placement, Strides
from .flight import leap_weight
from .history import History
from .inertialization import inertialized
from .library import Library
from .playing import Playing
from .posing import posed
from .segments import IN_AIR, ON_FOOT, Segment, segments_of
from .shapes import Shape
from .stepping import Stepping

FADE, QUICK_FADE = 0.25, 0.14
"""In seconds, on each side of a cut."""
STEEPEST_CAPTURE = 0.3
"""The grade over which capture from a level floor gives way, as it does on stairs."""
CAPTURE, CLIP, PLACED, BUILT_IN = "capture", "clip", "placed", "built-in"


class FrameSource(NamedTuple):
    kind: str
    name: str
    start: int = 0
    """The frame that it starts on, which tells apart two stretches of one capture."""


class Timeline:
    def __init__(self, library: Library, path: BodyPath, history: History | None = None) -> None:
        self._library, self._path, count = library, path, len(path)
        self.segments = segments_of(path)
        self.rows = np.empty((count, library.joints + len(library.bones), 10))
        self.down = np.zeros((count, 2), bool)
        self.phases, self.leads = np.full(count, np.nan), np.ones(count, int)
        self.is_resting, self.is_placed, self.is_finishing = np.zeros((3, count), bool)
        self.is_captured, self.twists = np.zeros(count, bool), np.zeros((count, 2))
        self.choices: Choices | None = None
        self.sources = [FrameSource(BUILT_IN, "")] * count
        self.styles = [""] * count
        """The one that each frame is to have, unless its source has that already."""
        self.is_low = np.zeros(count, bool)
        """Where the source is made for a crouched capsule."""
        self.fidelity, self.slips = np.zeros(count), np.zeros((count, 2, 3))
        self.contacts: list[LimbContact] = []
        rests = (each.frames for each in self.segments if each.type.name in (*RESTS, "land"))
        self._rest_edges = {edge for rest in rests for edge in (rest.start, rest.stop)}
        self._shapes: dict[int, Shape] = {}
        self._cuts: dict[int, tuple[float, float]] = {}
        self.kept = Strides.free(count)
        self._history, self._lead = history, int(history.leads[0]) if history else 1

    def fill(self, directions: Directions) -> Work[None]:
        library, path, segments = self._library, self._path, self.segments
        self.styles = directions.styles_at(path.times)
        self.kept = directions.strides(path.times) if directions.strides else self.kept
        for steps, group in itertools.groupby(segments, self._takes_steps):
            if steps:
                self._walk(list(group))
            else:
                for segment in group:
                    self._play(segment)
            yield POSING
        if library.body and self._shapes:
            pose = posed(library.body, list(self._shapes.values()))
            self.rows[list(self._shapes)] = library.filled(pose)
        for before, after in itertools.pairwise(segments):
            is_same = path.grounded[before.own.start] == path.grounded[after.own.start]
            is_quick = after.type.is_quick or not is_same
            is_sharp = after.type.is_quick or after.type.is_take_off
            spans = QUICK_FADE if is_quick else FADE, QUICK_FADE if is_sharp else FADE
            self._cuts[after.frames.start] = spans[0] * path.rate, spans[1] * path.rate
        self._join()
        yield POSING
        if library.capture and library.body:
            yield from self._match(library.capture, library.body, directions)
            self._join()
        for placement in sorted(directions.placements, key=lambda each: each.start):
            self._place(placement)
        self._join()

    @property
    def is_stepping(self) -> Marks:
        return np.where(self.is_captured, self._path.grounded, np.isfinite(self.phases))

    def _join(self) -> None:
        if self._cuts:
            self.rows, self._cuts = inertialized(self.rows, self._cuts), {}

    def _match(self, capture: CapturePlayer, body: Body, directions: Directions) -> Work[None]:
        """All that has been filled in so far is the fallback, which capture then replaces."""
        library, path, database = self._library, self._path, capture.database
        is_open = (np.abs(path.grades) < STEEPEST_CAPTURE) & ~self.is_finishing
        for segment in self.segments:
            is_open[segment.frames] &= segment.type.name in (*ON_FOOT, *IN_AIR)
        settled, fallback = math.inf, body.from_rows(self.rows[:, : library.joints])
        if history := self._history:
            settled, directions = history.times[-1], directions._replace(choices=history.choices)
        wishes = Wishes(self.styles, directions.performance, directions.choices, settled)
        builder = QueryBuilder(database, path, fallback, self.down, is_open, wishes)
        self.choices, stretches = yield from matched(capture, builder)
        for stretch in stretches:
            frames = stretch.frames
            self.rows[frames] = np.hstack([stretch.rows, library.still(len(stretch.rows))])
            self.down[frames], self.twists[frames] = stretch.down, stretch.twists
            self.is_captured[frames], self.is_resting[frames] = True, False
            self.is_low[frames] = database.frames.is_crouched[stretch.places.astype(int)]
            self.fidelity[frames], self.slips[frames] = 0, 0
            self._cuts |= dict.fromkeys((frames.start, frames.stop), (FADE * path.rate,) * 2)
            for first, stop in itertools.pairwise((frames.start, *stretch.joins, frames.stop)):
                part = int(database.parts_at(stretch.places[first - frames.start]))
                entry = database.entry_of(part)
                source = FrameSource(CAPTURE, entry.name, first)
                self.sources[first:stop] = [source] * (stop - first)
                if entry.style:
                    self.styles[first:stop] = [""] * (stop - first)

    def _takes_steps(self, segment: Segment) -> bool:
        return segment.is_gait and bool(self._library.gaits(segment.type.name))

    def _walk(self, segments: list[Segment]) -> None:
        library, path = self._library, self._path
        frames = slice(segments[0].frames.start, segments[-1].frames.stop)
        before, after = frames.start in self._rest_edges, frames.stop in self._rest_edges
        self._lead = int(self.kept.leads[frames.start]) or self._lead
        # From rest, the first step is with the foot on the inside of the turn.
        turn = path.turning[frames][: math.ceil(path.rate / 2)].mean()
        segments[0].lead = -int(np.sign(turn)) if before and abs(turn) > 10 else self._lead
        # A step to the side starts with the foot on that side, as the other has no room.
        aside = (path.local(path.velocities)[:, 0] * path.faced)[frames][: math.ceil(path.rate / 2)]
        if before and abs(aside.mean()) > SLOWEST:
            segments[0].lead = -int(np.sign(aside.mean()))
        self.leads[frames], start = self._lead, (0, np.nan)
        if history := self._history:
            _, own, past = np.intersect1d(path.times[frames], history.times, return_indices=True)
            start = (int(own[-1]), history.phases[past[-1]]) if len(own) else start
        is_low = bool(library.crouches) and all(s.type.name == "crouch_walk" for s in segments)
        standing = library.resting("crouch" if is_low else "stand")
        stepping, kept = Stepping(library, path, segments), self.kept.phases[frames]
        steps = stepping.steps((before, after), standing, *start, kept)
        self.rows[frames], self.down[frames], self.phases[frames] = steps[:3]
        self.fidelity[frames], self.slips[frames] = steps.fidelity, steps.slips
        self._lead = 1 if np.floor(2 * steps.phases[-1]) % 2 else -1
        self.sources[frames] = [
            FrameSource(BUILT_IN if its else CLIP, "") for its in steps.is_built_in
        ]
        for segment in segments:
            if segment.type.name == "crouch_walk":
                self.is_low[segment.frames] = bool(library.crouches)

    def _play(self, segment: Segment) -> None:
        library, path, kind, frames = self._library, self._path, segment.type, segment.frames
        body, start = library.body, path.times[segment.own.start] - 0.5 / path.rate
        self._lead = int(self.kept.leads[frames.start]) or self._lead
        segment.lead = self.leads[frames] = self._lead
        clip, times = library.clip_for(kind.name), path.times[frames]
        if (flight := path.flight_from(start + 1 / path.rate)) and body and kind.name in IN_AIR:
            # A standing jump's clip would hang upright in the air, at any speed.
            jump = library.clip_for("jump")
            is_leap = flight.from_ground and leap_weight(body, flight.speeds[0]) > 0.5
            is_leap &= not flight.is_backwards
            clip = None if is_leap and not (jump and leap_weight(body, jump.speed) > 0.5) else clip
        is_posed = clip is None or kind.places_clip or kind.contacts
        moments = self._moments(segment) if body and is_posed else []
        if clip and body and kind.is_take_off and not library.winds_up(clip):
            # The built-in arms swing for it, and the clip takes over in the air.
            early = [each for each in self._moments(segment) if each.time < QUICK_FADE / 2]
            if frames.start < segment.own.start:
                self._shapes |= enumerate((kind.pose(body, each) for each in early), frames.start)
                self._cuts[frames.start + len(early)] = 0, FADE * path.rate
        if clip:
            self.sources[frames] = [FrameSource(CLIP, "")] * len(times)
            self.rows[frames] = sampled(library.rows_of(clip), self._places(segment, clip))
            if body and kind.places_clip:
                self._follow(body, frames, [kind.pose(body, each) for each in moments])
        elif body:
            shapes = [kind.pose(body, each) for each in moments]
            self._shapes |= zip(range(frames.start, frames.stop), shapes, strict=True)
            if kind.contacts:  # What it held decided which foot is now ahead.
                self._lead = 1 if shapes[-1].feet[0].ahead > shapes[-1].feet[1].ahead else -1
        else:
            self.rows[frames] = library.still(len(times))
        self.is_finishing[segment.own.stop : frames.stop] = kind.name not in ON_FOOT
        if body and kind.contacts:
            self.contacts += kind.contacts(body, moments)
        is_on_foot = [state.clip in (*ON_FOOT, *IN_AIR) for state in path.states[frames]]
        stays = ~self.is_finishing[frames] & path.grounded[frames] & is_on_foot
        self.down[frames] = stays[:, None] & (path.footwork.lifts[frames] == 0)
        self.is_resting[frames] = stays
        self.is_low[frames] = kind.is_low or (kind.name == "crouch" and "crouch" in library.clips)

    def _moments(self, segment: Segment) -> list[Playing]:
        path, frames, own = self._path, segment.frames, segment.own
        first, last = path.first_sample(own.start), path.sample(own.stop - 1)
        start, seconds = first.time - 0.5 / path.rate, last.time - first.time + 1 / path.rate
        early = (own.start - frames.start) / path.rate
        late = (frames.stop - own.stop) / path.rate
        samples = map(path.sample, range(frames.start, frames.stop))
        return [
            Playing(s, s.time - start, segment.lead, seconds, early, late, first, last)
            for s in samples
        ]

    def _places(self, segment: Segment, clip: Clip) -> Floats:
        """The index of a clip's pose on each frame, with its fraction."""
        path, kind = self._path, segment.type
        start = path.first_sample(segment.own.start).time - 0.5 / path.rate
        # A rest goes by the take's time, so that a step aside does not start it again.
        times = path.times[segment.frames] - start * (kind.name not in RESTS)
        if kind.is_take_off:
            earliest, latest = clip.flight()
            # A rise that outlasts the clip slows it, so that it does not freeze.
            pace = min((latest - earliest) / max(times[-1], 1e-6), 1.0)
            times = earliest + np.where(times > 0, pace, 1.0) * times
        elif kind.name == "land":
            times += max(0.0, clip.impact() - QUICK_FADE)
        elif kind.lasts:
            times *= clip.seconds / (path.times[segment.own.stop - 1] + 0.5 / path.rate - start)
        return clip.places(times % clip.seconds if kind.loops and clip.seconds else times)

    def _follow(self, body: Body, frames: slice, shapes: list[Shape]) -> None:
        """Put a rig's own clip where the built-in pose would be, and facing its way."""
        rows, wanted = self.rows[frames, : self._library.joints], posed(body, shapes)
        pose = body.from_rows(rows)
        pose.rotate(HIPS, about(UP, np.array([shape.yaw for shape in shapes])), np.zeros(3))
        gaps = (wanted.positions - pose.positions)[:, body.head]
        pose.translate(averaged(gaps, FADE * self._path.rate))
        rows[:] = pose.rows()

    def _place(self, placement: Placement) -> None:
        """Where the clip is on its feet and would skate, the gait keeps the legs."""
        library, path, clip = self._library, self._path, placement.clip
        since = path.times - placement.start
        length = max(placement.seconds - QUICK_FADE, QUICK_FADE)
        for frames in runs_of((since > -1e-6) & (since < length)):
            times, under = since[frames] * placement.speed, self.rows[frames].copy()
            places = clip.places(
                times % clip.seconds if placement.loops and clip.seconds else times
            )
            if not placement.is_upper_body:
                self.sources[frames] = [FrameSource(PLACED, clip.name, frames.start)] * len(times)
            self.rows[frames] = sampled(library.rows_of(clip), places)
            edges = [frames.start, frames.stop]
            if body := library.body:
                skates = clip.skates(places, path.speeds[frames], body.stance[HIPS, 2])
                is_gait: Marks = averaged(skates * 1.0, FADE * path.rate) > 0.5
                is_gait = is_gait & self.is_stepping[frames] | placement.is_upper_body
                legs = [HIPS, *(joint for leg in body.legs for joint in body.below[leg.upper])]
                pose = body.from_rows(self.rows[frames, : library.joints])
                cells = np.flatnonzero(is_gait)[:, None], legs
                back = pose.rotations[:, body.waist]
                self.rows[frames][cells] = under[cells]
                pose = body.from_rows(self.rows[frames, : library.joints])
                if body.waist != HIPS:
                    pose.orient(body.waist, back)
                self.rows[frames, : library.joints] = pose.rows()
                own = clip.planted[places.astype(int)] & path.grounded[frames, None]
                self.down[frames] = np.where(is_gait[:, None], self.down[frames], own)
                self.slips[frames][~is_gait], self.twists[frames][~is_gait] = 0, 0
                self.is_placed[frames] = ~is_gait | self.is_placed[frames] & placement.is_upper_body
                self.is_resting[frames] &= is_gait
                self.is_captured[frames] &= is_gait
                edges += [frames.start + 1 + int(each) for each in np.flatnonzero(np.diff(is_gait))]
            inside = range(frames.start + 1, frames.stop)
            self._cuts = {cut: spans for cut, spans in self._cuts.items() if cut not in inside}
            self._cuts |= dict.fromkeys(edges, (QUICK_FADE * path.rate,) * 2)
