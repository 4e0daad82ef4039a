"""A reach map as a picture from above. Floors that lie under others get panels of their own."""

import numpy as np
from numpy.typing import NDArray

from .reach import KINDS, NOT_REACHED, ReachMap, Spot

KIND_COLORS = (
    (86, 180, 233),
    (170, 130, 230),
    (0, 178, 125),
    (240, 228, 66),
    (230, 120, 30),
    (105, 105, 112),
)
"""For each of `KINDS`. They differ in lightness too."""
GROUND, INK, TRAP = (24, 25, 30), (235, 235, 235), (20, 0, 0)
MOST_PANELS = 3
WIDTH = 1500
MARGIN = 16
LETTER_SCALE = 3
# Three pixels by five: each digit is a row, in binary.
LETTERS = {
    "a": "25755", "b": "65656", "c": "34443", "d": "65556", "e": "74647", "h": "55755",
    "i": "72227", "j": "11152", "k": "55655", "l": "44447", "m": "57755", "n": "65555",
    "o": "25552", "p": "65644", "r": "65655", "s": "34216", "t": "72222", "u": "55557",
    "w": "55775", "_": "00000",
}  # fmt: skip

Pixels = NDArray[np.uint8]


def picture_of(reach: ReachMap) -> Pixels:
    """Rows from the top, of red, green and blue. +Y is up, and higher ground is lighter."""
    stacks: dict[tuple[int, int], list[Spot]] = {}
    # What is reached matters most, so it is never the one that is pushed under.
    for spot in sorted(reach.spots, key=lambda spot: (spot.kind == NOT_REACHED, -spot.position[2])):
        stacks.setdefault(spot.column, []).append(spot)
    columns = np.array(list(stacks))
    low, size = columns.min(axis=0), np.ptp(columns, axis=0) + 1
    count = min(
        MOST_PANELS,
        max(1, *(sum(s.kind != NOT_REACHED for s in stack) for stack in stacks.values())),
    )
    is_wide = size[0] > 1.5 * size[1]
    scale = int(np.clip(WIDTH // max(size[0] * (1 if is_wide else count), size[1]), 1, 24))
    heights = [spot.position[2] for spot in reach.spots]
    floor, span = min(heights), max(heights) - min(heights) or 1.0

    panels = []
    for depth in range(count):
        panel = np.full((size[1] * scale, size[0] * scale, 3), GROUND, np.uint8)
        for column, stack in stacks.items():
            if depth < len(stack):
                spot, (x, y) = stack[depth], (column - low) * scale
                color = np.multiply(
                    KIND_COLORS[spot.kind], 0.7 + 0.3 * (spot.position[2] - floor) / span
                )
                _fill(panel, x, y, scale, tuple(color), spot.is_trap)
        x, y = (np.array(reach.spots[0].column) - low) * scale + scale // 2
        panel[max(0, y - 5) : y + 6, max(0, x - 5) : x + 6] = INK
        panels.append(_framed(panel[::-1]))
    return _stacked([_stacked(panels, across=not is_wide), _legend()], across=False)


def _fill(
    pixels: Pixels, x: int, y: int, size: int, color: tuple[float, ...], hatched: bool
) -> None:
    patch = pixels[y : y + size, x : x + size]
    patch[:] = color
    if hatched:
        patch[np.add.outer(np.arange(y, y + size), np.arange(x, x + size)) % 8 < 3] = TRAP


def _legend() -> Pixels:
    entries = []
    for name, color in (
        *zip(KINDS, KIND_COLORS, strict=True),
        ("trap", KIND_COLORS[0]),
        ("start", INK),
    ):
        bits = [
            [
                (int(row) >> shift) & 1
                for letter in f"_{name}"
                for row in LETTERS[letter][line]
                for shift in (2, 1, 0, 3)
            ]
            for line in range(5)
        ]
        words = np.kron(np.array(bits, bool), np.ones((LETTER_SCALE, LETTER_SCALE), bool))
        entry = np.where(np.pad(words, [(0, 0), (len(words), 0)])[..., None], INK, GROUND).astype(
            np.uint8
        )
        _fill(entry, 0, 0, len(words), color, name == "trap")
        entries.append(_framed(entry))
    return _stacked(entries, across=True)


def _framed(pixels: Pixels) -> Pixels:
    framed = np.full((len(pixels) + 2 * MARGIN, pixels.shape[1] + 2 * MARGIN, 3), GROUND, np.uint8)
    framed[MARGIN:-MARGIN, MARGIN:-MARGIN] = pixels
    return framed


def _stacked(parts: list[Pixels], across: bool) -> Pixels:
    if across:
        return _stacked([part.transpose(1, 0, 2) for part in parts], False).transpose(1, 0, 2)
    whole = np.full(
        (sum(map(len, parts)), max(part.shape[1] for part in parts), 3), GROUND, np.uint8
    )
    for part, end in zip(parts, np.cumsum([len(part) for part in parts]), strict=True):
        whole[end - len(part) : end, : part.shape[1]] = part
    return whole
