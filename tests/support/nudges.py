"""Small edits to the Kenney level, which can still be finished after each, against its tests."""

from typing import NamedTuple

import bpy
import numpy as np

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.core.work import finish
from bl_ext.user_default.traverse.addon.scene.level import level_files
from bl_ext.user_default.traverse.addon.scene.level_tests import take_tests

from .scenes import ASSETS

START, ENDS = (0, 0, 0.55), ((0.7, 6.78, 3.5), (-22.5, 5.2, 2.0))
NUDGES = [(0.2, 0, 0), (-0.2, 0, 0), (0, 0.2, 0), (0, -0.2, 0), (0, 0, 0.2), (0, 0, -0.2)]
SPEEDS = [(name, share) for name in ("sprint_speed", "jump_speed") for share in (0.98, 1.02)]


class Tally(NamedTuple):
    changes: int
    exact: int
    lasting: int
    """How many of the changes each kind of test passed."""
    is_broken_without: bool


def trial(count=None):
    level_files.open_level(ASSETS / "levels" / "kenney_kit_instances.blend")
    scene, root = bpy.context.scene, api.add_character(START)
    runs = [api.simulate(api.find_route(START, end)) for end in ENDS]
    for is_exact in (True, False):
        for trace in runs:
            api.mark_test(api.add_take(root, trace), exact=is_exact)
    stood_on = sorted({touch.object for run in runs for each in run.touches for touch in each})
    platforms = [scene.objects[name] for name in stood_on]

    def passes():
        bpy.context.view_layer.update()
        cases = finish(take_tests.run_all(scene))
        return [all(case.passed for case in pair) for pair in (cases[:2], cases[2:])]

    settings, results = root.traverse.settings, []
    changes = [(settings, name, getattr(settings, name) * share) for name, share in SPEEDS]
    changes += [(obj, "location", np.add(obj.location, by)) for obj in platforms for by in NUDGES]
    for index in np.random.default_rng(0).permutation(len(changes))[:count]:
        owner, name, value = changes[index]
        old = np.array(getattr(owner, name)).tolist()
        setattr(owner, name, value)
        results.append(passes())
        setattr(owner, name, old)
    bpy.data.objects.remove(scene.objects[runs[1].touches[-1][-1].object])
    exact, lasting = np.sum(results, axis=0).tolist()
    return Tally(len(results), exact, lasting, not passes()[1])
