"""Lists of like values as columns of numbers. A sample value gives their kind."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ..simulation.commands import button_names, shared_buttons
from .columns import Columns


class Table:
    def __init__(self, columns: Columns, words: Iterable[str] = ()) -> None:
        self.columns, self.words = columns, list(words)
        self._numbers: dict[Any, int] = {}

    def put(self, name: str, sample: Any, values: Sequence[Any], dtype: str = "<f8") -> None:
        if isinstance(sample, str | frozenset):
            for word in dict.fromkeys(values):
                if self._numbers.setdefault(word, len(self.words)) == len(self.words):
                    self.words.append(
                        word if isinstance(word, str) else " ".join(button_names(word))
                    )
            values = [self._numbers[word] for word in values]
        width, kind = _shape(sample)
        self.columns[name] = np.array(values, "<i4" if kind == "i" else dtype).reshape(-1, width)

    def holds(self, name: str, sample: Any) -> bool:
        column = self.columns.get(name)
        return column is not None and (column.shape[1], column.dtype.kind) == _shape(sample)

    def get(self, name: str, sample: Any) -> list[Any]:
        if not (self.holds(name, sample) and np.isfinite(column := self.columns[name]).all()):
            raise ValueError(name)
        if isinstance(sample, tuple):
            return list(zip(*column.T.tolist(), strict=True))
        if isinstance(sample, str | frozenset):
            words: list[Any] = self.words
            if isinstance(sample, frozenset):
                words = [shared_buttons(*word.split()) for word in words]
            return [words[index] for index in column[:, 0].tolist()]
        values: list[Any] = column[:, 0].astype(type(sample)).tolist()
        return values

    def put_rows(
        self,
        name: str,
        samples: Mapping[str, Any],
        rows: Sequence[Sequence[Any]],
        dtype: str = "<f8",
    ) -> None:
        """For what only some ticks have. Each row is a tick, and then a value for each sample."""
        self.put(f"{name}@tick", 0, [row[0] for row in rows])
        for index, (key, sample) in enumerate(samples.items(), 1):
            self.put(f"{name}.{key}", sample, [row[index] for row in rows], dtype)

    def get_rows(self, name: str, samples: Mapping[str, Any]) -> Iterable[tuple[Any, ...]]:
        """A value that the table does not hold, or not as that kind, is its sample."""
        ticks = self.get(f"{name}@tick", 0)
        columns = (self.get_or_sample(f"{name}.{key}", samples[key], len(ticks)) for key in samples)
        return zip(ticks, *columns, strict=True)

    def get_or_sample(self, name: str, sample: Any, count: int) -> list[Any]:
        return self.get(name, sample) if self.holds(name, sample) else [sample] * count


def _shape(sample: Any) -> tuple[int, str]:
    """The width of its column, and NumPy's letter for the kind."""
    if isinstance(sample, tuple):
        return len(sample), "f"
    return 1, "f" if isinstance(sample, float) else "i"
