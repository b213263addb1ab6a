"""Numbers the objects, or the photos, of several segments as one run of rows."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .segment import Segment


class Rows:
    def __init__(self, segments: Sequence[Segment], ids: str) -> None:
        """`ids` names the array that has an entry for each row."""
        self.segments = segments
        self.offsets = np.cumsum([0, *(len(segment[ids]) for segment in segments)])

    def __len__(self) -> int:
        return int(self.offsets[-1])

    def __iter__(self) -> Iterator[tuple[Segment, int]]:
        """Each segment with its first row."""
        return zip(self.segments, self.offsets.tolist(), strict=False)

    def gather(
        self,
        rows: ArrayLike,
        read: Callable[[Segment, np.ndarray], np.ndarray],
        dtype: DTypeLike,
        *shape: int,
    ) -> np.ndarray:
        """`read(segment, its own rows)` for rows in any order, as [len(rows), *shape]."""
        wanted = np.asarray(rows, np.intp)
        order = None if (wanted[1:] >= wanted[:-1]).all() else np.argsort(wanted)
        ascending = wanted if order is None else wanted[order]
        bounds = np.searchsorted(ascending, self.offsets)
        if bounds[0] != 0 or bounds[-1] != len(wanted):
            raise IndexError(f"Rows run from 0 to {len(self) - 1}, not {ascending[0]} to {ascending[-1]}.")
        result = np.empty((len(wanted), *shape), dtype)
        for (segment, offset), start, stop in zip(self, bounds, bounds[1:], strict=False):
            if stop > start:
                places = slice(start, stop) if order is None else order[start:stop]
                result[places] = read(segment, ascending[start:stop] - offset)
        return result

    def take(self, name: str, rows: ArrayLike, dtype: DTypeLike, *shape: int) -> np.ndarray:
        return self.gather(rows, lambda segment, own: segment[name].take(own, axis=0), dtype, *shape)
