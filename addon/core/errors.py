"""The errors that bad input raises."""

import difflib
import re
from collections.abc import Iterable

MOST_NAMES_LISTED = 20


class TraverseError(Exception):
    """Bad input or a refusal. The message is written for the user, and names the cause."""


class AbilityError(TraverseError):
    """A fault in the code of a user's own ability."""


def sentence(words: object) -> str:
    """A message begins in lower case, so that it can follow others."""
    return str(words)[:1].upper() + str(words)[1:]


def unknown(kind: str, name: object, known: Iterable[str]) -> TraverseError:
    """The error for a name that does not exist, with the nearest one that does."""
    spellings = {option.lower(): option for option in known}
    message = f'unknown {kind} "{str(name)[:80]}"'
    if nearest := difflib.get_close_matches(str(name)[:80].lower(), spellings, n=1):
        return TraverseError(f'{message}; did you mean "{spellings[nearest[0]]}"?')
    if 0 < len(spellings) <= MOST_NAMES_LISTED:
        return TraverseError(f"{message}; choose from {', '.join(spellings.values())}")
    return TraverseError(message)


def sentences(text: str) -> list[str]:
    """Without their full stops. One inside a name in quotes ends none."""
    return re.split(r'\. (?=(?:[^"]*"[^"]*")*[^"]*$)', text)
