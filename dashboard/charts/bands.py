"""Shrink a table to what a screen can show, by averaging neighbouring rows and columns."""

from dataclasses import dataclass

import numpy as np

from psp_engine.arrays import Floats, Ints


@dataclass(frozen=True)
class Bands:
    """Band `i` covers the positions from `edges[i]` up to, but not including, `edges[i + 1]`."""

    row_edges: Ints
    column_edges: Ints

    @classmethod
    def over(cls, shape: tuple[int, ...], most: int = 120) -> "Bands":
        return cls(*(np.linspace(0, size, min(size, most) + 1).round().astype(int) for size in shape))

    def means(self, table: Floats) -> Floats:
        """Average each block, skipping NaN; a block with nothing in it is NaN."""
        known = ~np.isnan(table)
        counts = self._sums(known)
        return self._sums(np.where(known, table, 0)) / np.where(counts, counts, np.nan)

    def shares(self, marked: np.ndarray) -> Floats:
        return self._sums(marked) / np.outer(np.diff(self.row_edges), np.diff(self.column_edges))

    def _sums(self, table: np.ndarray) -> Floats:
        by_rows = np.add.reduceat(table, self.row_edges[:-1], axis=0, dtype=float)
        return np.add.reduceat(by_rows, self.column_edges[:-1], axis=1)

    def placement(self) -> dict[str, object]:
        """A heatmap's position, with gaps between cells where they are large enough to have them."""
        gap = int(len(self.row_edges) < 50 and len(self.column_edges) < 80)
        return {"x": self.column_edges, "y": self.row_edges, "xgap": gap, "ygap": gap}
