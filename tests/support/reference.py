"""The manual's pages that are written from the abilities' declarations."""

import json

from bl_ext.user_default.traverse.addon.analysis.obstacles import Obstacle
from bl_ext.user_default.traverse.addon.animation.sources.clip_types import ClipType
from bl_ext.user_default.traverse.addon.navigation.moves import Move, all_moves
from bl_ext.user_default.traverse.addon.play.bindings import key_name
from bl_ext.user_default.traverse.addon.simulation import registry
from bl_ext.user_default.traverse.addon.simulation.ability import (
    Activity,
    Button,
    CallType,
    EventType,
    Setting,
)
from bl_ext.user_default.traverse.addon.simulation.presets import PRESETS

SETTINGS = """# Settings

Routes and the API use the names; the sidebar shows the labels. Lengths are in metres whatever the
scene's unit scale. `crouch_height` must lie between twice the radius and `height`; a route that
changes only `radius` or `height` has it fitted to that range.

`python3 scripts/pictures.py` writes this page from the abilities in `addon/abilities`.
"""
NAMES = """# Names

These are the names that routes, traces and the API use, with the ability that each belongs to.

`python3 scripts/pictures.py` writes this page from the abilities in `addon/abilities`.
"""


def spelt(value):
    return f"{value:,g}" if type(value) in (int, float) else json.dumps(value)


def section(title, header, rows):
    lines = [f"| {' | '.join(map(str, row))} |" for row in (header, *rows)]
    lines.insert(1, "|---" * len(header) + "|")
    return f"\n## {title}\n\n" + "\n".join(lines) + "\n"


def setting_row(setting):
    limits = ", ".join(map(spelt, setting.choices))
    if type(setting.default) in (int, float):
        limits = f"{spelt(setting.low)} to {spelt(setting.high)}"
    value = f"{spelt(setting.default)} {setting.unit}".strip()
    return f"`{setting.name}`", setting.label, value, limits, setting.description


def settings_page():
    page, header = SETTINGS, ("Name", "Label", "Default", "Range", "Meaning")
    for ability in registry.installed.values():
        if settings := registry.parts_of(ability, Setting):
            page += section(ability.label, header, map(setting_row, settings))
    rows = [
        (name, ", ".join(f"`{key}` {spelt(value)}" for key, value in preset.items()) or "Nothing")
        for name, preset in PRESETS.items()
    ]
    return page + section("Presets", ("Preset", "Differs from the defaults"), rows)


def names_page():
    def table(title, kind, header, cells, parts=None):
        rows = [
            (f"`{part.name}`", *cells(part), registry.owner_of(kind, part.name).label)
            for part in parts or registry.declared(kind).values()
        ]
        return section(title, ("Name", *header, "Ability"), rows)

    states = sorted(registry.declared(Activity).values(), key=lambda state: state.number)
    tables = [
        table("Buttons", Button, ["Key", "Does"], lambda b: (key_name(b.keys[0]), b.description)),
        table("States", Activity, ["Number", "When"], lambda s: (s.number, s.description), states),
        table("Events", EventType, ["When"], lambda event: [event.description]),
        table("Clips", ClipType, ["When", "Stand-in"], lambda c: (c.description, c.stand_in)),
        table("Calls", CallType, ["Arguments"], lambda call: [", ".join(call.limits)]),
        table("Moves for the search", Move, [], lambda _: [], all_moves()),
        table("Obstacles", Obstacle, ["Measure finds the"], lambda each: [each.label.lower()]),
    ]
    return NAMES + "".join(tables)


PAGES = {"settings.md": settings_page, "names.md": names_page}
