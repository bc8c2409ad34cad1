"""What an expression works on. NaN is missing, and a condition is 1, 0 or NaN."""

from dataclasses import dataclass

import numpy as np

from regstudio.compute.arrays import Floats


@dataclass(frozen=True, eq=False)
class Labels:
    """A column of texts, as indices into `levels`."""

    codes: Floats
    levels: tuple[str, ...]

    def __getitem__(self, rows: slice) -> "Labels":
        return Labels(self.codes[rows], self.levels)

    def codes_among(self, levels: tuple[str, ...]) -> Floats:
        """The index of each row's label among other levels, or -1 where it is not among them."""
        position = {level: index for index, level in enumerate(levels)}
        table = np.array([*(position.get(level, -1) for level in self.levels), np.nan])
        return table[np.where(np.isnan(self.codes), -1, self.codes).astype(np.intp)]


@dataclass(frozen=True, eq=False)
class Moments:
    """Dates or times. They compare and subtract by `seconds`; other arithmetic uses `counts`."""

    seconds: Floats
    counts: Floats
    dated: bool

    def __getitem__(self, rows: slice) -> "Moments":
        return Moments(self.seconds[rows], self.counts[rows], self.dated)


Value = Floats | Labels | Moments
"""The value of an expression in every row: numbers, texts, or dates or times."""
