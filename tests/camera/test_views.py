import math

import numpy as np
import pytest
from pytest import approx

from bl_ext.user_default.traverse.addon.camera import views
from bl_ext.user_default.traverse.addon.camera.cutaway import cut_for
from bl_ext.user_default.traverse.addon.replay.capsule_poses import pose_at
from support.judge import Judge
from support.levels import box, floor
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


@pytest.mark.parametrize("mode", [views.Mode.FOLLOW, views.Mode.SIDE])
def test_a_mount_puts_the_eye_at_its_distance_and_height(mode):
    head = (0, 0, 1.8 - 0.3)
    eye = views.Mount(7, 5).view(mode, 30, 1.8, 0.3).eye(head)
    assert (math.dist(eye, head), eye[2]) == approx((7, 5))
    assert views.Mount(2, 50).view(mode, 30, 1.8, 0.3).pitch == approx(-views.STEEPEST_PITCH)


@pytest.mark.parametrize(("near", "top"), [(-0.6, 9), (-5, 9), (-0.6, 1), (-5, 0.3), (1, 9)])
def test_the_side_view_is_cut_between_the_body_and_what_hides_it(near, top):
    run = Run(floor(), box(-9, 9, near - 0.2, near, 0, top))
    view, pivot = views.side_view(run.trace.settings, 90), views.pivot_at(run.trace, 0)
    cut = cut_for(run.world.at(1), view, pivot, pose_at(run.trace, 0), 0.3)
    assert bool(cut) == (near < 0 and top > 0.3)
    if cut:
        depths = (np.array([(0, near, 0), (0, -0.3, 1.5)]) - view.eye(pivot)) @ view.forward
        assert depths[0] < cut.depth < depths[1]
