"""Presets by name: the built-in ones, and the user's own, which are files in their profile."""

from pathlib import Path
from urllib.parse import quote, unquote

from ...core import checks, files
from ...core.errors import TraverseError
from ...formats.settings import preset_to_dict, read_preset
from ...simulation.presets import PRESETS
from ...simulation.settings import Settings
from ..profile import user_folder

FOLDER = "presets"
LONGEST_NAME = 40


def user_presets() -> dict[str, Path]:
    paths = sorted(user_folder(FOLDER).glob("*.json"))
    return {unquote(path.stem): path for path in paths if unquote(path.stem) not in PRESETS}


def load(name: str) -> Settings:
    saved = user_presets()
    name = checks.choice(name, "preset", [*PRESETS, *saved])
    if name in PRESETS:
        return Settings(**PRESETS[name])
    with checks.error_context(str(saved[name])):
        return read_preset(files.read_json(saved[name]))


def save(name: str, settings: Settings, replace: bool = False) -> None:
    name = name.strip()
    if not 0 < len(name) <= LONGEST_NAME:
        raise TraverseError(f"a preset needs a name of up to {LONGEST_NAME} characters")
    if name.casefold() in map(str.casefold, PRESETS):
        raise TraverseError(f'"{name}" is a built-in preset; choose another name')
    existing = [
        path for known, path in user_presets().items() if known.casefold() == name.casefold()
    ]
    if existing and not replace:
        raise TraverseError(
            f'there is a preset called "{name}" already; tick Replace to overwrite it'
        )
    # Letters of any script stay as they are. All else is escaped, so a name is never a path.
    stem = "".join(c if c.isalnum() else quote(c, safe=" ").replace(".", "%2E") for c in name)
    path = existing[0] if existing else user_folder(FOLDER, create=True) / f"{stem}.json"
    files.write_all({path: files.json_writer(preset_to_dict(settings))})


def remove(name: str) -> None:
    saved = user_presets()
    saved[checks.choice(name, "saved preset", saved)].unlink()
