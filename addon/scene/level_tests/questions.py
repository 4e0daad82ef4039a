"""The questions that a character keeps in the file, asked from where it is on the first frame."""

import dataclasses
import math
from typing import Any

import bpy

from ...analysis.questions import Inside, NoTraps, Question, questions_about
from ...core import checks
from ...core.errors import TraverseError
from ...core.work import Work
from ...navigation.goals import WITHIN
from ...navigation.moves import checked_moves
from ...navigation.terms import Terms
from ...routes.level_tests import Case, answer_to
from ...simulation import registry
from ..character import characters
from ..level import loading
from ..level.names import SceneNames, members_of
from ..properties import character_data
from ..question_properties import TraverseQuestion
from ..units import as_typed
from .places import is_in_level, place_of


def rows_in(scene: bpy.types.Scene) -> list[TraverseQuestion]:
    return [
        row for root in characters.characters_in(scene) for row in character_data(root).questions
    ]


def _root_of(row: Any) -> bpy.types.Object:
    root: bpy.types.Object = row.id_data
    return root


def name_of(row: TraverseQuestion) -> str:
    rows = list(character_data(_root_of(row)).questions)
    return f"{_root_of(row).name} / Question {rows.index(row) + 1}"


def causes_of(scene: bpy.types.Scene, row: TraverseQuestion) -> object:
    root, frame = _root_of(row), SceneNames(scene).first_frame
    groups = [each.all_objects for each in (row.places, row.avoid_all) if each]
    objects = [*filter(None, (row.place, row.avoid)), *(obj for group in groups for obj in group)]
    places = [(obj.name, place_of(scene, obj, frame)) for obj in (root, *objects)]
    limits = row.before, row.window, row.fall, row.moves_off
    fields = (
        row.name,
        row.kind,
        row.is_about_many,
        row.avoids_many,
        row.place_name,
        row.avoid_name,
        *limits,
    )
    return frame, characters.settings_of(root), fields, places


def check(scene: bpy.types.Scene, row: TraverseQuestion) -> None:
    """Refuse one that is not filled in."""
    if not _lost(scene, row):
        with checks.error_context(name_of(row)):
            _questions(scene, row)


def ask(scene: bpy.types.Scene, row: TraverseQuestion) -> Work[list[Case]]:
    name, root, cases = name_of(row), _root_of(row).name, []
    if lost := _lost(scene, row):
        # As for a take's goal, that is a fault of the level and not bad input.
        where = (
            round(SceneNames(scene).first_frame),
            characters.placement_of(scene, _root_of(row)).position,
        )
        return [
            Case(
                name,
                "start",
                False,
                f'"{lost}" is no longer in the scene',
                *where,
                "",
                take=row.key,
            )
        ]
    with checks.error_context(name):
        asked, world = _questions(scene, row), loading.load_whole_world(scene)
        for question in asked:
            verdict = yield from question.ask(world)
            case = answer_to(name, verdict, question.terms.frame, world.frame_rate)
            cases.append(dataclasses.replace(case, character=root, take=row.key))
    return cases


def _chosen(row: TraverseQuestion) -> list[tuple[Any, str]]:
    """Its place and what it avoids, as far as its kind has them, with their names when chosen."""
    avoided = row.avoid_all if row.avoids_many else row.avoid
    return [(row.subject, row.place_name), *[(avoided, row.avoid_name)] * row.is_search]


def _lost(scene: bpy.types.Scene, row: TraverseQuestion) -> str:
    for chosen, name in _chosen(row):
        if isinstance(chosen, bpy.types.Object) and not is_in_level(scene, chosen):
            return chosen.name
        if name and chosen is None:
            return name
    return ""


def _names(chosen: Any) -> list[str]:
    if isinstance(chosen, bpy.types.Collection):
        return members_of(chosen)
    return [chosen.name] if chosen else []


def _questions(scene: bpy.types.Scene, row: TraverseQuestion) -> list[Question]:
    names, root = SceneNames(scene), _root_of(row)
    settings, frame = characters.settings_of(root), names.first_frame
    registry.check_installed(settings.abilities)
    terms = Terms(
        settings, names.start_of(root.name, frame), checked_moves(sorted(row.moves)), frame
    )
    places, *others = (_names(chosen) for chosen, _ in _chosen(row))
    if not places and row.kind != "NO_TRAPS":
        raise TraverseError("choose what it is about first")
    if row.kind == "INSIDE":
        return [Inside(terms, names.volume(places[0], is_closed=True), label=row.name)]
    avoided = names.volumes([name for each in others for name in each])
    terms = dataclasses.replace(terms, avoid=avoided, fall=as_typed(row.fall) or math.inf)
    if row.kind == "REACHABLE":
        terms = dataclasses.replace(
            terms, before=as_typed(row.before) or None, window=as_typed(row.window)
        )
    if not places:
        return [NoTraps(terms, label=row.name)]
    return questions_about(row.kind.lower(), terms, [*map(names.goal, places)], WITHIN, row.name)
