"""Scores the most promising photos first, and the others only when a page gets as far as their hits.

A stage settles the next places in the order from the hits found so far. What a later stage finds comes after
them, even if it is better, so the order is the same however far anyone reads.
"""

from collections.abc import Callable, Iterator
from itertools import count

from ...core.rows import union
from .arrays import LogP, Rows
from .census import Census
from .once import once
from .ranked import Order, Ranked, strata

SETTLED = 128
"""The places that the first stage settles."""
GROWTH = 8
"""Each stage takes so many times the photos and the places."""
SAMPLED = 1 / 4
"""The sample of a stage that has not run, as a share of the first stage."""


class Stages:
    def __init__(
        self,
        photos: Rows,
        order: Order,
        size: int,
        promise: Callable[[], LogP],
        hits_in: Callable[[Rows], Ranked],
        hopeful: Callable[[Rows], Rows] = lambda photos: photos,
    ) -> None:
        """The first stage takes `size` photos. `hopeful` thins the others, in which hits are scarcer."""
        self._photos, self._order, self._size = photos, order, size
        self._promise, self._hits_in, self._hopeful = promise, hits_in, hopeful
        self._settled: list[Ranked] = []
        self._waiting = Ranked.join()
        self._done = 0

    def __iter__(self) -> Iterator[Ranked]:
        """The hits in order, in ever longer runs."""
        for place in count():
            if place == len(self._settled):
                if self.is_complete:
                    return
                self._settled.append(self._order.sorted(self._advance()))
            yield self._settled[place]

    @property
    def is_complete(self) -> bool:
        return self._done > 0 and self._done == len(self._stages)

    def census(self) -> Census:
        """Of the hits found so far, and of a sample of each stage to come."""
        next(iter(self))
        found = Ranked.join(*self._settled, self._waiting)
        snapshot, most = self._order.snapshot, round(self._size * SAMPLED)
        samples = (Census.sampled(snapshot, stage, most) for stage in self._stages[self._done :])
        return Census.join(
            Census.of(union(found.photos)).having(found),
            *(sample.having(self._hits_in(sample.photos)) for sample in samples),
        )

    def _advance(self) -> Ranked:
        while True:
            photos, due = (
                self._stages[self._done],
                SETTLED * GROWTH**self._done - sum(map(len, self._settled)),
            )
            found = Ranked.join(self._waiting, self._hits_in(self._hopeful(photos) if self._done else photos))
            self._done, self._waiting = self._done + 1, found
            if self.is_complete or len(found) >= due:
                settled, self._waiting = self._order.split(found, len(found) if self.is_complete else due)
                return settled

    @once
    def _stages(self) -> list[Rows]:
        """None is so small that a sample would be all of it."""
        sizes = [self._size]
        while sizes[-1] + self._size * SAMPLED < len(self._photos):
            sizes.append(sizes[-1] * GROWTH)
        if len(sizes) == 1:
            return [self._photos]
        hopes = Ranked.of_photos(self._photos, self._promise().take(self._photos))
        return strata(self._photos, self._order.keys(hopes), sizes[:-1])
