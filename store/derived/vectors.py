"""The vectors or the embeddings of all a snapshot's objects, or the vectors of its photos."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numkong
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..codecs import rotate, to_vectors
from .rows import Rows
from .segment import Segment, codes_in

SHORTLIST_FACTOR = 8
"""So many times the number of results are compared exactly."""
_LEAST_SHORTLIST = 4000
_BLOCK = 1024
"""Rows that are unpacked at once. They should stay in the processor's cache."""
_MOST_HELD = 1 << 15
_FEW = 0.1
"""Comparing this share of a segment's rows takes about as long as finding as many through its index."""
_MOST = 0.7
"""Picking out more than this share of a segment's rows takes longer than comparing them all."""

Comparer = Callable[[NDArray[np.float32]], NDArray[np.float32]]


class Vectors:
    def __init__(self, space: str, size: int, rows: Rows, live: NDArray[np.bool_]) -> None:
        self._space, self.size, self._rows, self._live = space, size, rows, live

    def at(self, rows: ArrayLike) -> NDArray[np.float32]:
        """[len(rows), size], at unit length."""
        return to_vectors(self._rows.gather(rows, self._codes, np.int8, self.size))

    def similarities(self, query: ArrayLike, rows: ArrayLike | None = None) -> NDArray[np.float32]:
        """Inner products: [rows] for a query of [size], and [rows, queries] for [queries, size].

        Only the second are exact.
        """
        rotated = rotate(query).T
        if rows is not None:
            return self._compare_rows(rotated, rows)
        parts = [self._compare(segment, rotated, None) for segment, _ in self._rows]
        return np.concatenate([np.empty((0, *rotated.shape[1:]), np.float32), *parts])

    def held(self, rows: NDArray[np.integer]) -> Comparer:
        """`similarities` for many queries in turn. Fetching scattered rows costs more than comparing them."""
        if len(rows) > _MOST_HELD:
            return partial(self.similarities, rows=rows)
        codes = self._rows.gather(rows, self._codes, np.int8, self.size)
        scales = self._rows.take(f"{self._space}_scales", rows, np.float32)
        return lambda query: _multiplier(rotate(query))(codes) * scales

    def nearest(
        self, query: ArrayLike, k: int, among: NDArray[np.bool_] | None = None
    ) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """The live rows with the largest inner products, and those products, best first."""
        rows = self.shortlist(query, max(k * SHORTLIST_FACTOR, _LEAST_SHORTLIST), among)
        exact = self.similarities(np.asarray(query)[None], rows)[:, 0]
        best = np.argsort(-exact, kind="stable")[:k]
        return rows[best], exact[best]

    def shortlist(
        self, query: ArrayLike, count: int, among: NDArray[np.bool_] | None = None
    ) -> NDArray[np.intp]:
        """The live rows whose inner products seem the largest to the indexes, ascending."""
        rotated = rotate(query)
        allowed = self._live if among is None else self._live & among
        masks = np.split(allowed, self._rows.offsets[1:-1])
        search = partial(self._shortlist, rotated, count)
        with ThreadPoolExecutor(os.cpu_count()) as pool:  # FAISS gives one query only one thread.
            found = list(pool.map(search, self._rows.segments, masks))
        rows = [own + offset for (own, _), offset in zip(found, self._rows.offsets, strict=False)]
        estimates = np.concatenate([np.empty(0, np.float32), *(rough for _, rough in found)])
        return np.sort(np.concatenate([np.empty(0, np.intp), *rows])[_largest(estimates, count)])

    def _shortlist(
        self, query: NDArray[np.float32], wanted: int, segment: Segment, allowed: NDArray[np.bool_]
    ) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        count = int(np.count_nonzero(allowed))
        index = segment.shortlist if self._space == "vector" else None
        if index and count > max(2 * wanted, _FEW * len(allowed)) and query.any():
            # A GPU's index is exact, so its list needs no margin.
            for search, needed in ((index.search_on_gpu, wanted // SHORTLIST_FACTOR), (index.search, wanted)):
                # These indexes cannot filter, so ask for more in proportion.
                if found := search(query, needed * len(allowed) // count):
                    rows, similarities = found
                    if np.count_nonzero(kept := allowed[rows]) >= needed // 2:
                        return rows[kept], similarities[kept]
        rows = np.flatnonzero(allowed)
        return rows, self._compare(segment, query, None if count == len(allowed) else rows)

    def _codes(self, segment: Segment, rows: np.ndarray | slice) -> NDArray[np.int8]:
        stored = segment[f"{self._space}_codes"]
        return codes_in(stored[rows] if isinstance(rows, slice) else stored.take(rows, axis=0), self.size)

    def _compare_rows(self, query: NDArray[np.float32], rows: ArrayLike) -> NDArray[np.float32]:
        return self._rows.gather(
            rows, lambda segment, own: self._compare(segment, query, own), np.float32, *query.shape[1:]
        )

    def _compare(
        self, segment: Segment, query: NDArray[np.float32], rows: np.ndarray | None
    ) -> NDArray[np.float32]:
        scales = segment[f"{self._space}_scales"]
        if rows is not None and len(rows) > _MOST * len(scales):
            return self._compare(segment, query, None)[rows]
        products = np.empty((len(scales if rows is None else rows), *query.shape[1:]), np.float32)
        multiply = _multiplier(query)
        for start in range(0, len(products), _BLOCK):
            block = slice(start, start + _BLOCK)
            products[block] = multiply(self._codes(segment, block if rows is None else rows[block]))
        return (products.T * (scales if rows is None else scales[rows])).T


def _multiplier(query: NDArray[np.float32]) -> Callable[[NDArray[np.int8]], NDArray[np.float32]]:
    """A single query is rounded as a photo's codes are, since products of bytes are three times as fast."""
    if query.ndim > 1:
        return lambda codes: codes.astype(np.float32) @ query
    step = max(float(np.abs(query).max()), 1e-30) / 127
    levels = np.rint(query[None] / step).astype(np.int8)

    def multiply(codes: NDArray[np.int8]) -> NDArray[np.float32]:
        products = numkong.cdist(np.ascontiguousarray(codes), levels, "dot") if len(codes) else ()
        return step * np.asarray(products, np.float32).ravel()

    return multiply


def _largest(values: NDArray[np.float32], count: int) -> NDArray[np.intp]:
    return np.arange(len(values)) if len(values) <= count else np.argpartition(values, -count)[-count:]
