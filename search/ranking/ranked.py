"""Hits, and the order that they come in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...store.snapshot import Snapshot
from .arrays import NO_ROWS, Flags, LogP, Rows

Sort = Literal["relevance", "newest", "oldest"]
Keys = Sequence[np.ndarray]
"""To sort by, ascending. Each settles the ties of those before it."""


@dataclass(frozen=True, eq=False)
class Ranked:
    photos: Rows
    log_p: LogP
    objects: Rows
    """-1 where the hit is a photo."""

    @classmethod
    def of_photos(cls, photos: Rows, log_p: LogP) -> "Ranked":
        return cls(photos, log_p, np.broadcast_to(np.intp(-1), len(photos)))

    @classmethod
    def join(cls, *parts: "Ranked") -> "Ranked":
        return cls(
            np.concatenate([NO_ROWS, *(each.photos for each in parts)]),
            np.concatenate([np.empty(0, np.float32), *(each.log_p for each in parts)]),
            np.concatenate([NO_ROWS, *(each.objects for each in parts)]),
        )

    def __len__(self) -> int:
        return len(self.photos)

    def __getitem__(self, chosen: Rows | Flags | slice) -> "Ranked":
        return Ranked(self.photos[chosen], self.log_p[chosen], self.objects[chosen])


@dataclass(frozen=True)
class Order:
    snapshot: Snapshot
    sort: Sort

    def keys(self, hits: Ranked) -> Keys:
        # An unknown date is the least integer, which either way becomes the greatest.
        seconds = self.snapshot.taken.view(np.int64).take(hits.photos)
        dates = seconds - 1 if self.sort == "oldest" else ~seconds
        leading = (-hits.log_p, dates) if self.sort == "relevance" else (dates, -hits.log_p)
        return *leading, self.snapshot.photo_ids.take(hits.photos), hits.objects

    def sorted(self, hits: Ranked) -> Ranked:
        return hits[np.lexsort(self.keys(hits)[::-1])]

    def split(self, hits: Ranked, count: int) -> tuple[Ranked, Ranked]:
        """The first so many and the rest, each as they came."""
        is_first = foremost(self.keys(hits), count)
        return hits[is_first], hits[~is_first]


def strata(rows: Rows, keys: Keys, sizes: Sequence[int]) -> list[Rows]:
    """Of the rows in the keys' order, those up to each size and the rest, each as they came."""
    later = []
    for size in reversed(sizes):
        is_first = foremost(keys, size)
        later.append(rows.take(np.flatnonzero(~is_first)))
        first = np.flatnonzero(is_first)
        rows, keys = rows.take(first), [key[first] for key in keys]
    return [rows, *reversed(later)]


def foremost(keys: Keys, count: int) -> Flags:
    """Which are the first so many, without sorting."""
    key, *further = keys
    if count >= len(key):
        return np.ones(len(key), bool)
    last = np.partition(key, count - 1)[count - 1]
    chosen, tied = key < last, np.flatnonzero(key == last)
    chosen[tied] = foremost([each[tied] for each in further], count - int(chosen.sum())) if further else True
    return chosen
