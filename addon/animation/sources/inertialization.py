"""Join sources. At a cut, the difference in pose and in velocity fades away on both sides."""

from collections.abc import Mapping

import numpy as np

from ...core.vectors import Floats
from ..pose_arrays import lengths, normalized, without_flips
from ..signals import faded
from ..skeleton import ROTATION


def inertialized(rows: Floats, cuts: Mapping[int, tuple[float, float]]) -> Floats:
    """`cuts` has the first frame of each new source, and how many frames fade before and after.

    Each side takes a part of the difference in proportion to its frames. Rows are [frames, n, 10].
    """
    rows[..., ROTATION] = without_flips(rows[..., ROTATION])
    joined, ends = rows.copy(), {0, len(rows), *cuts}
    for cut, (before, after) in cuts.items():
        if not 0 < cut < len(rows):
            continue
        leaving = rows[cut - 1] - rows[cut - 1 - (cut - 1 not in ends)]
        arriving = rows[cut + (cut + 1 not in ends)] - rows[cut]
        gap, slip = rows[cut - 1] - rows[cut] + (leaving + arriving) / 2, leaving - arriving
        for span, sign in ((after, 1), (before, -1)):
            frames = cut - (sign < 0) + sign * np.arange(int(span + 0.5))
            frames = frames[(frames >= 0) & (frames < len(rows))]
            if len(frames):
                since = np.abs(frames - cut + 0.5)
                offsets = faded(since, span, sign * gap[None], 0 * slip[None])
                # A quick joint's speed dies away sooner, or it would carry the limb through itself.
                times, spans = since[:, None, None], span / np.maximum(span * lengths(slip), 1)
                offsets += slip * times * np.maximum(1 - times / spans, 0) ** 2
                joined[frames] += offsets * span / (before + after)
    joined[..., ROTATION] = normalized(joined[..., ROTATION])
    return joined
