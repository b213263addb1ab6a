"""The objects of some photos that could answer to a thing."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...core.objects import Origin
from ...store.derived.vectors import Comparer
from ...store.records import ORIGINS
from ...store.snapshot import Snapshot
from .arrays import Flags, LogP, Rows, runs
from .once import once


@dataclass(frozen=True, eq=False)
class Candidates:
    """Objects, photo by photo. Each photo has at least its whole-photo object, which comes first."""

    snapshot: Snapshot
    photos: Rows
    rows: Rows
    firsts: Rows
    """Where each photo's objects begin."""
    counts: Rows

    @classmethod
    def of(cls, snapshot: Snapshot, photos: Rows, listed: Rows | None) -> Self:
        """Those of the listed objects that are in these photos. None lists all."""
        wholes, counts = snapshot.starts[photos], snapshot.counts[photos]
        if listed is None:
            return cls(snapshot, photos, *runs(wholes, counts), counts)
        if not len(listed):
            return cls.wholes(snapshot, photos)
        # Each run starts one place early, to leave room for the whole photo.
        before = np.searchsorted(listed, wholes, side="right") - 1
        counts = np.searchsorted(listed, wholes + counts) - before
        places, firsts = runs(before, counts)
        rows = listed.take(places)
        rows[firsts] = wholes
        return cls(snapshot, photos, rows, firsts, counts)

    @classmethod
    def wholes(cls, snapshot: Snapshot, photos: Rows) -> Self:
        return cls(snapshot, photos, snapshot.starts[photos], np.arange(len(photos)), np.ones_like(photos))

    @once
    def owners(self) -> Rows:
        """Each one's photo, as a place in `photos`."""
        return self.spread(np.arange(len(self.firsts)))

    @once
    def is_whole(self) -> Flags:
        flags = np.zeros(len(self.rows), bool)
        flags[self.firsts] = True
        return flags

    @once
    def compare_objects(self) -> Comparer:
        return self.snapshot.vectors.held(self.rows)

    @once
    def compare_photos(self) -> Comparer:
        return self.snapshot.photo_vectors.held(self.photos)

    @once
    def noun_costs(self) -> Callable[[frozenset[str]], NDArray[np.uint8]]:
        """Each one's cost of being any of some nouns, which several factors ask for in turn."""
        return cache(partial(self.snapshot.noun_costs, rows=self.rows))

    def best(self, log_p: LogP) -> LogP:
        """For each photo."""
        return np.maximum.reduceat(log_p, self.firsts) if len(self.firsts) else log_p

    def spread(self, by_photo: np.ndarray) -> np.ndarray:
        """For each candidate, its photo's."""
        return np.repeat(by_photo, self.counts)


def is_individual(origins: np.ndarray) -> Flags:
    """A region of patches may be a whole flock, or half an animal."""
    return (origins != ORIGINS.index(Origin.PHOTO)) & (origins != ORIGINS.index(Origin.PATCHES))
