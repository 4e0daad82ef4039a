"""The mark that a result gets, and its words, alike in the sidebar, the terminal and the page."""

from collections.abc import Iterable, Sequence

from ..routes.expectations import UNSURE
from ..routes.level_tests import CHANGED, Case

FAILED, PASSED = "failed", "passed"
MARKS = FAILED, UNSURE, CHANGED, PASSED
"""The worst first."""
MOST_HIDDEN_NAMED = 10


def mark_of(case: Case) -> str:
    if not case.passed:
        return UNSURE if case.basis == UNSURE else FAILED
    return CHANGED if case.status == CHANGED else PASSED


def worst_mark(cases: Iterable[Case]) -> str:
    return min(map(mark_of, cases), key=MARKS.index)


def hidden_note(names: Sequence[str], most: int = MOST_HIDDEN_NAMED) -> str:
    """Empty if there are none."""
    listed = ", ".join(f'"{name}"' for name in names[:most])
    more = f" and {len(names) - most} more" * (len(names) > most)
    return f"Left out for being hidden: {listed}{more}" * bool(names)
