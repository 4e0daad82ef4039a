"""Small levels from a seed, as Blender scenes.

A level is a grid of rooms, each with a floor at its own height and one thing in it. A random tree
of passages joins the rooms, and most other borders are walls, so that a door or a lift is often
the only way on. Sizes are drawn from both sides of what the preset can do.
"""

import itertools
import math
import random
from typing import NamedTuple

import bpy

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.scene import compat
from bl_ext.user_default.traverse.addon.simulation.presets import PRESETS
from bl_ext.user_default.traverse.addon.simulation.settings import Settings, with_values

from .. import levels
from ..scenes import add_mesh, add_object
from .level import BOUNDS, FIRST_FRAME, GOAL, HEADROOM, Level
from .shapes import Box, Boxes, Sphere

PRESET_ORDER = [*PRESETS, "Action", "Parkour"]
"""Seeds take them in turn. Those with the most moves come twice."""
WALL = 0.15
"""In metres: half of a wall's thickness."""
CLIMB = 2.8
"""In metres: about what a ledge climb adds to a jump."""


class Site(NamedTuple):
    """Axes to build in."""

    origin: tuple
    yaw: float

    def point(self, x, y, z):
        return tuple((levels.turn_z(self.yaw) @ (x, y, z) + self.origin).tolist())

    def at(self, x=0.0, y=0.0, z=0.0, yaw=0.0):
        return Site(self.point(x, y, z), self.yaw + yaw)

    def add(self, name, triangles, role=None, target=None):
        placement = {"location": self.origin, "rotation_euler": (0, 0, math.radians(self.yaw))}
        obj = add_mesh(name, triangles, **placement)
        if role:
            api.set_role(obj, role, target)
        return obj

    def box(self, name, *sides, role=None, target=None):
        return self.add(name, levels.box(*sides), role, target)


def build(seed):
    """Replace the open file with a seed's level."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return _Builder(seed).build()


class _Builder:
    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        preset = PRESET_ORDER[seed % len(PRESET_ORDER)]
        self.level = Level(f"seed {seed}", seed, preset, None, None)
        self.settings = settings = with_values(Settings(), PRESETS[preset])
        self.is_locked = settings.lock_axis != "none"
        self.reach = settings.jump_speed**2 / (2 * settings.gravity) + CLIMB * settings.climb
        self.columns, self.rows = (4, 1) if self.is_locked else rng.choice([(3, 2), (3, 2), (3, 3)])
        self.half = rng.uniform(2.8, 3.1 if self.is_locked else 3.7)
        self.movers_left = rng.choice([0, 0, 1, 1, 2, 2, 3])
        self.wall_role = rng.choice([None, None, "no_climb"])
        yaw = 0 if self.is_locked or rng.random() < 0.4 else rng.uniform(0, 360)
        self.site = Site(tuple(rng.uniform(-9, 9) for _ in range(3)), yaw)
        self.fps = bpy.context.scene.render.fps = rng.choice([24, 24, 30])

    def build(self):
        rng, level = self.rng, self.level
        rooms = list(itertools.product(range(self.columns), range(self.rows)))
        first = rng.choice(rooms)
        passages, heights = self._tree(rooms, first)
        self.bottom = min(heights.values()) - 1.3 * self.reach - 2
        self.top = max(heights.values()) + 1.3 * self.reach + 2.5
        last = rng.choice([room for room in rooms if room != first])
        walled = rng.choice([0, 0.7, 1, 1])
        jobs = [(self._room, room, heights[room], first, last) for room in rooms]
        for one, other in itertools.combinations(rooms, 2):
            if math.dist(one, other) == 1 and ({one, other} in passages or rng.random() < walled):
                low, high = sorted((one, other), key=heights.get)
                build = self._passage if {one, other} in passages else self._wall
                jobs.append((build, self._border(low, high, heights), heights[high] - heights[low]))
        rng.shuffle(jobs)  # The first to ask get the movers.
        for job, *arguments in jobs:
            job(*arguments)
        self._outside(rooms, heights)
        self._bounds()
        if rng.random() < 0.2:
            self._note("checkpoint at the start")
            Site(level.start, 0).box("Checkpoint", -0.5, 0.5, -0.5, 0.5, 0, 2, role="checkpoint")
        level.changes.sort()
        scene = bpy.context.scene
        scene.frame_end = max(scene.frame_end, math.ceil(FIRST_FRAME + level.settled * self.fps))
        return level

    # The plan.

    def _tree(self, rooms, first):
        rng, passages, heights = self.rng, [], {first: 0.0}
        while len(heights) < len(rooms):
            pairs = itertools.product(heights, rooms)
            old, new = rng.choice(
                [(a, b) for a, b in pairs if b not in heights and math.dist(a, b) == 1]
            )
            rise = rng.choice([0, 0, 0, rng.uniform(0.1, 0.6), self._height(), -self._height()])
            heights[new] = heights[old] + rise
            passages.append({old, new})
        return passages, heights

    def _centre(self, room):
        counts = self.columns, self.rows
        return [(2 * at + 1 - count) * self.half for at, count in zip(room, counts, strict=True)]

    def _border(self, room, other, heights):
        """On the first room's floor, with X towards the other."""
        yaw = math.degrees(math.atan2(other[1] - room[1], other[0] - room[0]))
        return self.site.at(*self._centre(room), heights[room], yaw).at(self.half)

    def _height(self):
        return self.rng.uniform(0.4, 1.3) * self.reach

    def _aside(self, most):
        """All of a side-scroller is on its axis."""
        return 0.0 if self.is_locked else self.rng.uniform(-most, most)

    def _note(self, feature):
        self.level.features.add(feature)

    def _pick(self, still, moving=()):
        """One of some features, which is noted. None stands for nothing."""
        feature = self.rng.choice([*still, *(moving if self.movers_left else ())])
        if feature:
            self._note(feature)
        return feature

    def _z(self, site, height):
        """A height in the level, as the site has it."""
        return height + self.site.origin[2] - site.origin[2]

    # Animation.

    def _key(self, obj, path, values_by_second, repeats, is_linear=False):
        self.movers_left -= 1
        for second, value in values_by_second.items():
            setattr(obj, path, value)
            obj.keyframe_insert(path, frame=FIRST_FRAME + round(second * self.fps))
        setattr(obj, path, values_by_second[0])
        is_linear = is_linear or self.rng.random() < 0.5
        for curve in compat.all_fcurves(obj.animation_data.action):
            for point in curve.keyframe_points if is_linear else ():
                point.interpolation = "LINEAR"
            if repeats:
                curve.modifiers.new("CYCLES")

    def _shuttle(self, obj, ends, travel, timings, path="location"):
        """Move between two values, from either, in `travel` seconds."""
        rng, timing = self.rng, self._pick(timings)
        here, there = rng.sample(ends, 2)
        wait, stay = rng.uniform(0.2, 2), rng.uniform(0.2, 2)
        if timing != "cycle":
            wait = rng.uniform(40, 65) if rng.random() < 0.06 else rng.uniform(1, 9)
        keys = {0: here, wait: here, wait + travel: there}
        if timing != "one way":
            keys |= {wait + travel + stay: there, wait + 2 * travel + stay: here}
        if timing != "cycle":
            ends = {wait + travel, max(keys)}
            self.level.changes += [math.ceil(end * self.fps) / self.fps for end in ends]
        self._key(obj, path, keys, timing == "cycle")

    def _carry(self, obj, site, offset):
        travel = max(1.0, math.hypot(*offset) / self.rng.uniform(1, 3))
        timings = ["cycle"] * 4 + ["one way", "round trip"]
        self._shuttle(obj, [site.origin, site.point(*offset)], travel, timings)

    def _spin(self, obj):
        yaw, seconds = obj.rotation_euler.z, self.rng.uniform(4, 9)
        keys = {0: (0, 0, yaw), seconds: (0, 0, yaw + 2 * math.pi)}
        self._key(obj, "rotation_euler", keys, repeats=True, is_linear=True)

    # Borders. Their sites are on the lower floor, with X towards the higher.

    def _wall(self, site, _rise=0.0, hole=None, top=None):
        """`hole` is its two sides, its sill and its lintel."""
        half, low = self.half + WALL, self._z(site, self.bottom)
        high = self._z(site, self.top) if top is None else top
        parts = [(-half, half, low, high)]
        if hole:
            left, right, sill, lintel = hole
            parts = [(-half, left, low, high), (right, half, low, high), (left, right, low, sill)]
            parts += [(left, right, lintel, high)] * (lintel < high)
        triangles = levels.join(*(levels.box(-WALL, WALL, *part) for part in parts))
        site.add("Wall", triangles, self.wall_role)

    def _hole(self, kind, y, floor):
        rng, width = self.rng, self.rng.uniform(1.3, 2.2)
        sill, height = 0.0, rng.uniform(2.2, 3)
        if kind == "window":
            sill, height = rng.uniform(0.3, 0.9) * self.reach, rng.uniform(1, 2.6)
        elif kind == "crawl hole":
            height = rng.uniform(0.8, 1.5)
        elif kind == "slit":
            width = 2 * self.settings.radius + rng.uniform(-0.1, 0.25)
        return y - width / 2, y + width / 2, floor + sill, floor + sill + height

    def _passage(self, site, rise):
        rng, y = self.rng, self._aside(self.half - 1.5)
        holes = ["doorway", "doorway", "window", "crawl hole", "slit"]
        kind = self._pick([*[None] * 5, *holes, "fence", "spikes", "locked door"], ["door"] * 4)
        if kind in holes:
            self._wall(site, hole=self._hole(kind, y, rise))
        elif kind == "fence":
            self._wall(site, top=rise + rng.choice([rng.uniform(0.5, 1.3), self._height()]))
        elif kind == "spikes":
            sides = 0, rng.uniform(0.3, 1.5), -self.half, self.half, rise, rise + 0.2
            site.box("Spikes", *sides, role="kill")
        elif kind:
            self._door(site, self._hole("doorway", y, rise), is_locked=kind == "locked door")
        if rise > self.settings.step_height:
            self._way_up(site.at(-WALL * bool(kind), y), rise)

    def _door(self, site, hole, is_locked):
        self._wall(site, hole=hole)
        left, right, sill, lintel = hole
        hinge, width, height = site.at(0, left, sill), right - left, lintel - sill
        door, travel = hinge.box("Door", -0.1, 0.1, 0, width, 0, height), self.rng.uniform(0.3, 1.5)
        timings = ["one way", "one way", "round trip", "cycle"]
        if is_locked:
            # Its middle is beyond the door, so touching it and dying is a way through.
            side = hinge.at(0, width / 2, 0, self.rng.choice([0, 180]))
            side.box("Checkpoint", -0.5, 2.1, -0.4, 0.4, 0, 2, role="checkpoint")
            side.box("Spikes", -2.2, -1.9, -0.4, 0.4, 0, 0.2, role="kill")
            self.level.has_optional_checkpoints = True
        elif self.rng.random() < 0.25 and not self.is_locked:
            ends = [(0, 0, math.radians(hinge.yaw + angle)) for angle in (0, 90)]
            self._shuttle(door, ends, travel, timings, "rotation_euler")
        else:
            offset = self.rng.choice([(0, 0, height), (0, 0, -height - 0.05), (0, width, 0)])
            self._shuttle(door, [hinge.origin, hinge.point(*offset)], travel, timings)

    def _way_up(self, site, rise):
        """To the top of a face at X = 0, from before it."""
        rng = self.rng
        kind = self._pick([None, None, "ramp", "stairs", "ladder", "ladder", "pad"], ["lift"] * 8)
        run = min(rise * rng.uniform(0.8, 2), self.half - 1.1)
        if kind == "ramp":
            site.add("Ramp", levels.ramp([(-run, 0), (0, rise)], -0.8, 0.8))
        elif kind == "stairs":
            count = min(8, math.ceil(rise / rng.uniform(0.15, 0.45)))
            site.add("Stairs", levels.stairs(-run, count, run / count, rise / count, 0, 0.8))
        elif kind == "ladder":
            foot = rng.choice([0, 0, rise * rng.uniform(0, 0.6)])
            site.box("Ladder", -0.1, 0, -0.4, 0.4, foot, rise, role="ladder")
        elif kind == "pad":
            target = add_object("Target", location=site.point(1, 0, rise))
            site.box("Pad", -1.9, -1.2, -0.4, 0.4, 0, 0.1, role="launch", target=target)
        elif kind == "lift":
            lift = site.box("Lift", -rng.uniform(1.2, 1.9), -0.05, -0.8, 0.8, -0.2, 0.02)
            self._carry(lift, site, (0, 0, rise))

    # Rooms. Their sites are on the middle of the floor.

    def _room(self, room, height, first, last):
        rng, half = self.rng, self.half
        yaw = rng.choice([0, 180] if self.is_locked else [0, 90, 180, 270])
        site, kind = self.site.at(*self._centre(room), height, yaw), None
        if room == first:
            self.level.start = site.origin
        elif room == last:
            self._goal(site)
        else:
            still = ["hollow"] * 5 + ["tower", "tower", "shaft", "corner", "clutter", "clutter"]
            still += ["crawlspace", "hut", "checkpoint", "checkpoint"]
            kind = self._pick(still, ["hollow", "sweeper", "sweeper", "crusher", "turntable"])
        if kind != "hollow":
            site.box("Floor", -half, half, -half, half, self._z(site, self.bottom), 0)
        if kind:
            getattr(self, f"_{kind}")(site)

    def _goal(self, site):
        height, site = self.rng.choice([0.2, self._height()]), site.at(yaw=self._aside(45))
        site.box(GOAL, -0.7, 0.7, -0.7, 0.7, 0, height)
        self.level.goal = Box(site.point(0, 0, height / 2), (0.7, 0.7, height / 2), site.yaw)

    def _hollow(self, site):
        """A hole in the floor, or a trench from wall to wall."""
        rng, half, bottom = self.rng, self.half, self._z(site, self.bottom)
        x, y = rng.uniform(0.6, half - 0.4), rng.choice([half, half, rng.uniform(0.8, 2)])
        rim = [(-half, -x, -half, half), (x, half, -half, half)]
        rim += [(-x, x, -half, -y), (-x, x, y, half)] * (y < half)
        kind = self._pick(["gap", "gap", "pit", "pit", "lava", "water", "water"])
        depth = rng.uniform(1.2, 2.9) if kind == "water" else self._height()
        floors = [levels.box(*sides, bottom, 0) for sides in rim]
        floors += [levels.box(-x, x, -y, y, bottom, -depth)] * (kind != "gap")
        site.add("Floor", levels.join(*floors))
        if kind == "water":
            surface = -rng.choice([0.1, 0.1, rng.uniform(0.1, 0.6) * depth])
            site.box("Water", -x, x, -y, y, -depth, surface, role="water")
            if rng.random() < 0.4:
                self._note("dive")
                site.box("Sluice", -0.1, 0.1, -half, half, surface - 0.4, self._z(site, self.top))
        elif kind == "lava" or (kind == "gap" and rng.random() < 0.5):
            site.add("Lava", levels.sheet(-x, x, -y, y, -depth * rng.uniform(0.2, 0.9)), "kill")
        elif kind == "pit":
            self.level.sights.append(site.point(0, 0, -depth))
            if rng.random() < 0.3:
                site.box("Spikes", -x, 0.3 - x, -y, y, -depth, 0.2 - depth, role="kill")
            if x > 1.2:
                self._way_up(site.at(x, 0, -depth), depth)
        crossing = self._pick([None, None, "stone", "beam"], ["ferry"] * 6) if x > 1.5 else None
        if crossing == "ferry":
            quay = site.at(0.75 - x)
            self._carry(quay.box("Ferry", -0.7, 0.7, -0.7, 0.7, -0.2, 0), quay, (2 * x - 1.5, 0, 0))
        elif crossing == "stone":
            size, stone = (
                rng.uniform(0.1, 0.5),
                site.at(0, self._aside(0.6), rng.uniform(-0.4, 0.6)),
            )
            stone.box("Stone", -size, size, -size, size, -0.3, 0)
        elif crossing == "beam":
            site.at(yaw=self._aside(20)).box("Beam", -x - 0.3, x + 0.3, -0.06, 0.06, -0.2, 0)

    def _deck(self, site, height, depth=1.6):
        site.box(
            "Tower", 0, depth, -1, 1, 0, height, role=self.rng.choice([None] * 5 + ["no_climb"])
        )
        self.level.sights.append(site.point(depth / 2, 0, height))

    def _tower(self, site):
        site, height = site.at(yaw=self._aside(45)), self._height()
        self._deck(site, height)
        self._way_up(site, height)

    def _shaft(self, site):
        width, height = self.rng.uniform(1, 3), self.reach * self.rng.uniform(1, 1.3)
        site = site.at(yaw=self._aside(45))
        self._deck(site.at(width / 2), height, 1)
        self._deck(site.at(-width / 2, yaw=180), height + self.rng.uniform(-1, 1), 1)

    def _corner(self, site):
        site, height = site.at(yaw=self._aside(180)), self.reach * self.rng.uniform(1, 1.3)
        self._deck(site, height)
        wing = site.at(0, 1, 0, self.rng.uniform(-25, 25))
        wing.box("Wing", -2, 0.2, 0, 0.3, 0, height + self.rng.uniform(0, 1))

    def _clutter(self, site):
        rng = self.rng
        for _ in range(rng.randint(2, 4)):
            x, y, height = rng.uniform(0.2, 1.1), rng.uniform(0.2, 1.1), rng.uniform(0.3, 2)
            spot = site.at(rng.uniform(-1.5, 1.5), self._aside(1.5), 0, rng.uniform(0, 360))
            floats = rng.random() < 0.4
            piece = spot.at(z=height * floats).box(
                "Crate", -x, x, -y, y, -0.2, height * (not floats)
            )
            piece.rotation_euler.x = math.radians(rng.choice([0, rng.uniform(-60, 60)]))

    def _crawlspace(self, site):
        clearance, site = self.rng.uniform(0.8, 1.5), site.at(yaw=self._aside(45))
        parts = [(-1, 1, clearance, clearance + 0.2), (-1, -0.8, 0, clearance)]
        parts += [(0.8, 1, 0, clearance)]
        site.add("Crawlspace", levels.join(*(levels.box(-1.6, 1.6, *part) for part in parts)))
        self.level.sights.append(site.origin)

    def _hut(self, site):
        """Shut on all sides, or open only to the sky."""
        site, height = site.at(yaw=self._aside(45)), self.rng.uniform(2.2, 3)
        for yaw in (0, 90, 180, 270):
            site.at(yaw=yaw).box("Hut", 1, 1.1, -1.1, 1.1, 0, height)
        if self.rng.random() < 0.6:
            site.box("Hut", -1.1, 1.1, -1.1, 1.1, height, height + 0.1)
        self.level.sights.append(site.origin)

    def _checkpoint(self, site):
        width = self.rng.choice([0.6, self.half - WALL])
        site.box("Checkpoint", -0.5, 0.5, -width, width, 0, 2.5, role="checkpoint")
        self.level.has_optional_checkpoints = True

    def _sweeper(self, site):
        span, height = self.half - 0.6, self.rng.choice([0.3, 3])
        if self.rng.random() < 0.4:
            self._spin(site.box("Sweeper", -0.1, 0.1, -span, span, 0, height, role="kill"))
        else:
            site = site.at(0, -span, 0, 90) if self.rng.random() < 0.5 else site.at(-span)
            bar = site.box("Sweeper", -0.3, 0.3, -span, span, 0, height, role="kill")
            self._carry(bar, site, (2 * span, 0, 0))

    def _crusher(self, site):
        span = self.half - WALL
        self._carry(site.box("Crusher", -0.8, 0.8, -span, span, 0, 2), site, (0, 0, 2.6))

    def _turntable(self, site):
        height = self.rng.uniform(0.2, 0.7 * self.reach)
        self._spin(site.box("Turntable", -2.2, 2.2, -0.5, 0.5, height - 0.2, height))

    # The outside.

    def _outside(self, rooms, heights):
        rng, x, y = self.rng, self.columns * self.half, self.rows * self.half
        ways = [(1, 0), (-1, 0)] + [(0, 1), (0, -1)] * (not self.is_locked)
        beside = [(room, (room[0] + u, room[1] + v)) for room in rooms for u, v in ways]
        sites = [self._border(room, other, heights) for room, other in beside if other not in rooms]
        rng.shuffle(sites)
        kind = self._pick(["walled", "walled", "walled", "breached", "breached", "open"])
        if kind == "breached":
            hole = rng.choice(["doorway", "window", "crawl hole", "slit"])
            self._wall(sites.pop(), hole=self._hole(hole, self._aside(self.half - 1.5), 0))
        for site in sites if kind != "open" else ():
            self._wall(site)
        if kind != "open" and self._pick(["roof", "roof", None]):
            self.site.box("Roof", -x, x, -y, y, self.top, self.top + 0.3)
        under = self._pick([None, None, "kill plane", "ground"])
        if under:
            wide = 60 if under == "kill plane" else 3
            sheet = levels.sheet(-x - wide, x + wide, -y - wide, y + wide, self.bottom)
            self.site.add("Under", sheet, "kill" if under == "kill plane" else None)

    def _bounds(self):
        x, y = self.columns * self.half + 0.6, self.rows * self.half + 0.6
        low, high = self.bottom - 1, self.top + HEADROOM
        centre = self.site.point(0, 0, (low + high) / 2)
        bounds = Box(centre, (x, y, (high - low) / 2), self.site.yaw)
        kind = self._pick(["box bounds"] * 3 + ["mesh bounds", "sphere bounds"])
        if kind == "mesh bounds":
            bounds = Boxes([bounds])
        elif kind == "sphere bounds":
            # The corners of the level may stick out of it, though not out of its box.
            centre = self.site.point(0, 0, (self.bottom + self.top) / 2)
            radius = math.hypot(x, y, (self.top - self.bottom) / 2) * self.rng.uniform(0.75, 1.05)
            bounds = Sphere(centre, max(radius, math.dist(centre, self.level.start) + 2.5))
        bounds.add_to_scene(BOUNDS)
        self.level.bounds = bounds
