"""Match one life of a take: ask, search, and pose the body from what was chosen."""

import numpy as np

from ...core.work import Work
from .choices import Choices
from .costs import Costs
from .queries import QueryBuilder
from .search import search
from .warping import CapturePlayer, MatchedRun


def matched(player: CapturePlayer, builder: QueryBuilder) -> Work[tuple[Choices, list[MatchedRun]]]:
    database, (queries, pins) = player.database, builder.built()
    spans = yield from search(Costs(database, queries, builder.wishes.performance), pins)
    parts = database.parts_at(spans[:, 0])
    keys, own = np.array(database.keys)[parts], spans - database.firsts[parts, None]
    asked = queries.paths, queries.strides, queries.labels
    times = np.append(queries.times, queries.times[-1] + queries.seconds[-1])
    runs = yield from player.runs(builder.path, times, spans)
    return Choices(queries.times, keys, own, *asked), runs
