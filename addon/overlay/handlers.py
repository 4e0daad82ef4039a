"""The draw handlers: show the run that is being played, or else the active take on this frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import bpy

from ..collision import world
from ..collision.mesh import Piece
from ..collision.movers import stopped
from ..core.errors import TraverseError
from ..curves.clock import Clock
from ..directing.outcomes import Shortfall
from ..live import findings, previews
from ..play.jumps import last_jump
from ..play.session import Session
from ..replay.capsule_poses import pose_at
from ..replay.windows import Window
from ..scene import units
from ..scene.character import characters
from ..scene.character.characters import selected_character
from ..scene.context import Context, current
from ..scene.directing import applying
from ..scene.frames import timeline
from ..scene.options import TraverseScene, scene_options
from ..scene.properties import character_data
from ..scene.takes import store
from ..simulation.settings import Settings
from ..simulation.trace import Trace
from . import hud, notes, paint, tint
from .handles import Pointer, boxes_of, take_with_handles
from .maps import MapDrawing
from .paint import gpu
from .path import PathDrawing, event_labels, tight_presses
from .role_marks import RoleMarks, roles_in
from .sketch import Label, Sketch, Stroke
from .tint import Tint


@dataclass(frozen=True)
class Moment:
    trace: Trace
    tick: float
    title: str
    ghost: Trace | None = None
    """An earlier run of the same inputs."""
    shortfall: Shortfall | None = None
    """Of a note that could not be done."""
    windows: Sequence[Window] = ()
    take: store.Take | None = None

    @property
    def whole_tick(self) -> int:
        return int(self.tick + 1e-4)


class Overlay:
    def __init__(self) -> None:
        self._handlers: list[Any] = []
        self._path, self._ghost = PathDrawing(), PathDrawing(is_ghost=True)
        self._maps, self._roles = MapDrawing(), RoleMarks()
        self._tints = Tint(tint.STILL), Tint(tint.MOVING)
        self._labels: list[Label] = []
        """From `draw_scene` to `draw_flat`, which follows it in each redraw of a region."""

    def attach(self) -> None:
        add: Any = bpy.types.SpaceView3D.draw_handler_add
        self._handlers.append(add(self.draw_scene, (), "WINDOW", "POST_VIEW"))
        self._handlers.append(add(self.draw_flat, (), "WINDOW", "POST_PIXEL"))

    def detach(self) -> None:
        while self._handlers:
            bpy.types.SpaceView3D.draw_handler_remove(self._handlers.pop(), "WINDOW")
        self._maps, self._tints = MapDrawing(), (Tint(tint.STILL), Tint(tint.MOVING))
        self._path, self._ghost = PathDrawing(), PathDrawing(is_ghost=True)
        self._roles = RoleMarks()

    def moment(self, context: Context) -> Moment | None:
        """What the viewport should show now."""
        session = Session.current
        if session and session.scene == context.scene:
            if not scene_options(context.scene).show_overlays:
                return None
            head, status = session.transport.head, session.transport.status
            return Moment(session.trace, head, f"{status}  {head / session.trace.tick_rate:.1f} s")
        root = selected_character(context) if context.space_data.overlay.show_overlays else None
        take = store.active_take(root) if root else None
        if take is None or not scene_options(context.scene).show_overlays:
            return None
        preview, older = previews.preview_of(context.scene, take), store.ghost_of(take)
        try:
            trace = take.shown_trace
            ghost = older.shown_trace if older else None
            title = take.name[:24]
        except TraverseError:
            return None  # The panel says what is wrong with it.
        shortfall = (refusal := applying.refusal_of(take)) and refusal.shortfall
        if preview and preview.trace:
            trace, ghost, title = preview.trace, trace, f"{title} preview"
            shortfall = preview.refit if isinstance(preview.refit, Shortfall) else shortfall
        elif failed := findings.of(context.scene).failed_run(take):
            trace, ghost, title = failed, trace, f"{title} test run"
        tick = Clock(trace, units.frame_rate(context.scene)).tick_on(
            timeline.current_frame(context.scene)
        )
        windows = findings.of(context.scene).windows_of(take) if trace is take.shown_trace else []
        title = f"{title}  {tick / trace.tick_rate:.1f} s"
        return Moment(trace, tick, title, ghost, shortfall, windows, take)

    def draw_scene(self) -> None:
        context = current()
        moment, found, self._labels = self.moment(context), _findings(context), []
        colliders, (marks, mark_labels) = _colliders(context), _marks(context)
        has_roles = _has_roles(context)
        if not (moment or found or colliders or marks or has_roles):
            return
        scale = units.metres_per_unit(context.scene)
        gpu.state.blend_set("ALPHA")
        gpu.state.depth_mask_set(False)
        with gpu.matrix.push_pop():
            gpu.matrix.scale_uniform(1 / scale)
            for drawing, pieces in zip(self._tints, colliders, strict=False):
                drawing.draw(pieces)
            x, y, z = (context.region_data.view_location * scale)[:]
            distance = context.region_data.view_distance * scale
            if found:
                self._labels += self._maps.draw(
                    found, scene_options(context.scene), (x, y, z), distance
                )
            names = (
                self._roles.draw(context, _settings(context), (x, y, z), distance)
                if has_roles
                else []
            )
            if moment:
                self._draw_moment(context, moment, scene_options(context.scene))
            _draw_strokes(marks)
            self._labels += mark_labels + names
        gpu.state.depth_test_set("NONE")
        gpu.state.blend_set("NONE")

    def _draw_moment(self, context: Context, moment: Moment, options: TraverseScene) -> None:
        drag, radius = Pointer.preview, moment.trace.settings.radius
        gpu.state.depth_test_set("LESS_EQUAL")
        if drag:
            self._ghost.draw(moment.trace)
            _draw_strokes(notes.path_stroke(drag.path, radius, paint.BLUE))
        elif options.show_path:
            if moment.ghost:
                self._ghost.draw(moment.ghost)
            self._path.draw(moment.trace)
            strokes, labels = tight_presses(moment.trace, moment.windows)
            _draw_strokes(strokes)
            self._labels += labels
        if shortfall := drag.shortfall if drag else moment.shortfall:
            _draw_strokes(notes.shortfall_strokes(shortfall, radius))
            self._labels += [] if drag else [Label(shortfall.wanted, shortfall.brief, paint.RED)]
        sketch = _sketch(context, moment, options)
        self._labels += sketch.labels
        _draw_strokes(sketch.strokes)

    def draw_flat(self) -> None:
        context, session = current(), Session.current
        moment = self.moment(context)
        found = _findings(context)
        is_playing_here = _is_play_view(context)
        is_cut_short = _colliders(context) and any(each.is_cut_short for each in self._tints)
        if not (moment or found or is_playing_here or is_cut_short or self._labels):
            return
        sheet, free, taken = paint.Sheet(), hud.free_box(context.area, context.region), []
        labels = list(self._labels)
        if session and is_playing_here:
            taken.append(hud.key_bar(sheet, free, hud.key_hints(session)))
            free = free._replace(bottom=taken[0].top)
        notice = session.notice if session and is_playing_here else ""
        if notice or is_cut_short:
            words = notice or f"Only {tint.MOST_TRIANGLES:,} triangles are tinted"
            taken.append(hud.notice(sheet, free, words))
        if found and _is_main_view(context):
            taken += self._maps.legend(sheet, free, found)
        if moment:
            options = scene_options(context.scene)
            state = moment.trace.states[moment.whole_tick]
            if (options.show_state or options.show_flags) and _is_main_view(context):
                facts = sheet, free, moment.title, state, options
                taken.append(
                    hud.readout(*facts, last_jump(moment.trace, moment.whole_tick))
                    if session
                    else hud.status_line(*facts)
                )
            if moment.take and take_with_handles(context):
                taken += boxes_of(context, moment.take)
            if options.show_path and not Pointer.preview:
                labels += event_labels(moment.trace, moment.tick)
        hud.scene_labels(sheet, context, labels, taken)
        sheet.draw()


def _draw_strokes(strokes: list[Stroke]) -> None:
    for stroke in strokes:
        gpu.state.depth_test_set("LESS_EQUAL" if stroke.hides_behind else "NONE")
        paint.lines([paint.line_batch(stroke.points)], stroke.color, stroke.width)


def _marks(context: Context) -> tuple[list[Stroke], list[Label]]:
    is_shown = context.space_data.overlay.show_overlays and not Session.current
    root = selected_character(context) if is_shown else None
    if not (root and character_data(root).marks and scene_options(context.scene).show_overlays):
        return [], []
    return notes.marks(root, float(getattr(character_data(root).settings, "radius", 0)))


def _has_roles(context: Context) -> bool:
    scene = context.scene
    options = scene_options(scene) if scene.is_property_set("traverse") else None
    is_on = options is None or (options.show_overlays and options.show_roles)
    is_shown = context.space_data.overlay.show_overlays or Session.current
    return bool(is_on and is_shown and roles_in(scene).of)


def _settings(context: Context) -> Settings:
    try:
        return characters.settings_of(characters.active_character(context))
    except TraverseError:
        return Settings()


def _findings(context: Context) -> findings.Findings | None:
    found = findings.of(context.scene)
    is_any = found.has_maps or found.arcs
    return found if is_any and scene_options(context.scene).show_overlays else None


def _colliders(context: Context) -> tuple[Sequence[Piece], ...]:
    """Those that stand still and those that move, if they are to be tinted."""
    scene, session = context.scene, Session.current
    if not (scene.is_property_set("traverse") and scene_options(scene).show_colliders):
        return ()
    if session and session.scene == scene:
        level = session.controller.context.capsule.level
        movers = level.in_focus if isinstance(level, world.Moment) else []
        return session.controller.world.pieces, stopped(movers)
    return findings.of(scene).colliders, findings.of(scene).moving_colliders


def _is_main_view(context: Context) -> bool:
    """False in the three fixed quarters of a quad view."""
    return bool(context.region_data == context.space_data.region_3d)


def _is_play_view(context: Context) -> bool:
    session = Session.current
    return bool(session and session.area == context.area and _is_main_view(context))


def _sketch(context: Context, moment: Moment, options: TraverseScene) -> Sketch:
    trace, tick, session = moment.trace, moment.whole_tick, Session.current
    sketch = Sketch(trace.settings, pose_at(trace, moment.tick))
    is_inside = session and _is_play_view(context) and session.camera.is_inside_character
    if options.show_capsule and not is_inside:
        sketch.capsule()
    if options.show_capsule and session and not trace.states[tick].grounded:
        sketch.plumb_line(session.controller.context.capsule.level)
    if options.show_contacts:
        sketch.contacts(trace.touches[tick])
    if options.show_ledges:
        sketch.ledge_probe(trace.states[tick], trace.probes[tick])
    return sketch


OVERLAY = Overlay()
