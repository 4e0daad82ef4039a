"""The manual's settings page, from the declarations."""

import dataclasses
import json

from bl_ext.user_default.traverse.addon.simulation.presets import PRESETS
from bl_ext.user_default.traverse.addon.simulation.settings import DECLARATIONS, DEFAULTS

INTRODUCTION = """# Settings

Routes and the API use the names; the sidebar shows the labels. Lengths are in metres whatever the
scene's unit scale. `crouch_height` must lie between twice the radius and `height`; a route that
changes only `radius` or `height` has it fitted to that range.

`python3 scripts/pictures.py` writes this page from `addon/simulation/settings.py`.
"""


def spelt(value):
    return f"{value:,g}" if type(value) in (int, float) else json.dumps(value)


def settings_page():
    lines, group = [INTRODUCTION.rstrip()], None
    for name, declared in DECLARATIONS.items():
        if declared.group != group:
            group = declared.group
            lines += [
                "",
                f"## {group}",
                "",
                "| Name | Label | Default | Range | Meaning |",
                "|---|---|---|---|---|",
            ]
        default = getattr(DEFAULTS, name)
        limits = ", ".join(map(spelt, declared.choices))
        if type(default) in (int, float):
            limits = f"{spelt(declared.low)} to {spelt(declared.high)}"
        value = f"{spelt(default)} {declared.unit}".strip()
        lines.append(
            f"| `{name}` | {declared.label} | {value} | {limits} | {declared.description} |"
        )
    lines += ["", "## Presets", "", "| Preset | Differs from the defaults |", "|---|---|"]
    for name, preset in PRESETS.items():
        values = dataclasses.asdict(preset).items()
        changes = [
            f"`{key}` {spelt(value)}" for key, value in values if value != getattr(DEFAULTS, key)
        ]
        lines.append(f"| {name} | {', '.join(changes) or 'Nothing'} |")
    return "\n".join(lines) + "\n"
