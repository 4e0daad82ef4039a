"""The arguments are pytest's folder, the rig, and the folders of capture."""

import sys
import warnings
from pathlib import Path

import numpy as np

pytest_folder, rig, *folders = sys.argv[sys.argv.index("--") + 1 :]
HERE = Path(__file__).resolve().parent
sys.path += [str(HERE), str(HERE.parents[1] / "tests"), pytest_folder]

from benchmarks import empty_scene, table  # noqa: E402

from bl_ext.user_default.traverse import api  # noqa: E402
from bl_ext.user_default.traverse.addon.animation.matching.captures import RATE  # noqa: E402
from bl_ext.user_default.traverse.addon.scene.motion import libraries  # noqa: E402
from support import levels, scenes  # noqa: E402
from support.gait_measures import FPS, Motion, length  # noqa: E402
from support.matched import Matched, matched, take_along  # noqa: E402
from support.rigs import Capsule  # noqa: E402

MOST_FILES, SECONDS = 12, 60


def is_locomotion(entry):
    """A capsule on level ground could follow it, upright."""
    labels = entry.analysis.labels
    speed = length(np.diff(labels.roots[:, :2], axis=0)).mean() * RATE
    return labels.is_usable.mean() > 0.9 and labels.is_crouched.mean() < 0.1 and speed > 0.4


def row(folder):
    empty_scene()
    scenes.add_mesh("Floor", levels.box(-200, 200, -200, 200, -1, 0))
    root = (body := Capsule(rig)).root
    with warnings.catch_warnings(action="ignore"):
        api.add_motion(root, [folder])
    entries = list(filter(is_locomotion, libraries.database_of(root).entries))
    frames, captured, slides, joins, anywhere, ours, theirs = [], [], [], [], [], [], []
    for entry in entries[:: 1 + (len(entries) - 1) // MOST_FILES]:
        root.animation_data_clear()
        root.matrix_basis.identity()
        for each in libraries.captures_of(root):
            each.forbidden.clear()
        made = matched(body, take_along(root, entry.name, SECONDS))
        frames.append(len(made.motion))
        captured.append(min(made.share_of("capture"), 1))
        slides.append((made.slide(), length(made.velocities).sum()))
        joins += list(made.spikes())
        anywhere += list(made.spikes(range(FPS // 2, len(made.motion) - FPS // 2)))
        ours += [len(outside) for *_, outside in made.steady_gaits()]
        paths = entry.analysis.capture.motion().positions
        own = Motion({joint: path * root.traverse.rig.leg for joint, path in paths.items()}, RATE)
        own = Matched(made.take, own.resampled(FPS).during(slice(len(made.motion))), [])
        theirs += [len(outside) for *_, outside in own.steady_gaits()]
    shares, travels = np.transpose(slides)
    spikes = ("{:.2f}, {:.2f}".format(*np.percentile(each, (50, 99))) for each in (joins, anywhere))
    return [
        f"{Path(folder).name}, {len(frames)} files",
        f"{np.average(captured, weights=frames):.0%}",
        f"{np.average(shares, weights=travels):.1%}, at most {shares.max():.1%}",
        *spikes,
        *(" ".join(map(str, each)) or "No steady stretch" for each in (ours, theirs)),
    ]


header = ["Library", "From capture", "Slide", "Spike at joins", "Spike anywhere"]
header += ["Outside the bands", "The file's own"]
print("", *table(header, [row(folder) for folder in folders]), sep="\n")
