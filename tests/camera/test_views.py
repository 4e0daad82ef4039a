import math

import numpy as np

from bl_ext.user_default.traverse.addon.camera import views
from support.judge import Judge
from support.levels import box
from support.runs import Run, towards


def test_the_follow_view_never_goes_behind_a_wall():
    rng = np.random.default_rng(5)
    run = Run(box(-4, 4, -3, 3, 0, 2.6), box(0.6, 0.7, -1, 3, 0, 2.6), box(-4, -2, -3, 3, 1.1, 1.2))
    for _ in range(40):
        run.go(0.4, towards(rng.uniform(0, 360)), *rng.choice(["jump", "crouch", "sprint"], 1))
    view, pivots, eyes = views.View(views.Mode.FOLLOW, 0, 0, math.inf), [], []
    for tick in np.arange(0, run.now, 0.7).tolist():
        view = view._replace(yaw=tick * 3, pitch=80 * math.sin(tick / 20))
        pivots.append(views.pivot_at(run.trace, tick))
        distance = views.boom_length(run.world.at(1), run.trace, pivots[-1], view, 0.1)
        view = view._replace(distance=distance)
        eyes.append(view.eye(pivots[-1]))
    assert len(Judge(run.triangles).crossings(pivots, eyes)) == 0
    assert np.linalg.norm(np.subtract(eyes, pivots), axis=1).max() > 2
