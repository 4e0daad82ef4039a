"""The manual's examples, and abilities that come and go."""

import re
from contextlib import contextmanager
from pathlib import Path

from bl_ext.user_default.traverse import api

MANUAL = Path(__file__).parents[2] / "docs" / "abilities.md"
GLIDE_SOURCE, KNEEL_SOURCE = re.findall(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.S)


@contextmanager
def registered(ability):
    api.register_ability(ability)
    try:
        yield ability
    finally:
        api.unregister_ability(ability)


def _example(source, name):
    names = {"__name__": name.lower()}
    exec(source, names)
    api.unregister_ability(names[name])
    return names[name]


GLIDE, KNEEL = _example(GLIDE_SOURCE, "GLIDE"), _example(KNEEL_SOURCE, "KNEEL")


def own(*parts, **rules):
    """An ability that the setting `mine` turns on."""
    switch = api.Setting("mine", False, "Mine", "")
    return api.Ability("test.mine", "Mine", (switch, *parts), **{"switch": "mine", **rules})
