"""What is written for other programs, and never read back."""

import re
from collections.abc import Callable, Sequence
from typing import Any
from xml.etree import ElementTree

from ..analysis.changes import Change
from ..analysis.reach import ReachMap, Spot, area_of, middle_of
from ..core.files import Writer
from ..formats.traces import event_to_dict
from ..routes.level_tests import Case
from ..simulation.trace import Trace
from .marks import hidden_note

EVENTS_FORMAT = REACH_FORMAT = 1
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def events_to_dict(
    trace: Trace, name: str, duration: float, time_at: Callable[[float], float]
) -> dict[str, Any]:
    """For an export. `time_at` gives the export's time for one of the trace's."""
    events = [
        event_to_dict(trace, event) | {"time": time_at(trace.time_of(event))}
        for event in trace.events
    ]
    return {"format": EVENTS_FORMAT, "name": name, "duration": duration, "events": events}


def reach_to_dict(reach: ReachMap, change: Change | None = None) -> dict[str, Any]:
    changes = {
        name: [_region_to_dict(region) for region in reach.regions(spots)]
        for name, spots in (change._asdict().items() if change else ())
    }
    return {
        "format": REACH_FORMAT,
        "start": list(reach.start),
        "moves": [move.name for move in reach.moves],
        "cell": reach.cell,
        "areas": reach.areas(),
        "places": [_region_to_dict(region) for region in reach.regions()],
        "effort": reach.effort,
        **changes,
    }


def _region_to_dict(region: list[Spot]) -> dict[str, Any]:
    axes = list(zip(*(spot.position for spot in region), strict=True))
    inside = middle_of(region)
    points = {"position": inside.position, "low": map(min, axes), "high": map(max, axes)}
    facts = {
        "takes": inside.kind,
        "trap": inside.is_trap,
        "area": round(area_of(region), 2),
    }
    return facts | {name: [round(value, 3) for value in point] for name, point in points.items()}


def junit_writer(level: str, cases: Sequence[Case], hidden: Sequence[str] = ()) -> Writer:
    def add(parent: ElementTree.Element, tag: str, **texts: object) -> ElementTree.Element:
        allowed = {key: NOT_IN_XML.sub("\ufffd", str(text)) for key, text in texts.items()}
        return ElementTree.SubElement(parent, tag, allowed)

    root, failures = ElementTree.Element("testsuites"), sum(not case.passed for case in cases)
    suite = add(root, "testsuite", name=level, tests=len(cases), failures=failures, errors=0)
    for case in cases:
        element = add(suite, "testcase", classname=case.test, name=case.name)
        if not case.passed:
            failure = add(element, "failure", message=case.message)
            failure.text = failure.get("message")  # Some readers show only one of the two.
    if hidden:
        add(suite, "system-out").text = NOT_IN_XML.sub("\ufffd", hidden_note(hidden, len(hidden)))
    ElementTree.indent(root)
    return lambda path: ElementTree.ElementTree(root).write(path, "utf-8", xml_declaration=True)
