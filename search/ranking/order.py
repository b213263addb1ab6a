"""Finds the photos or objects that match a plan, in order: the good matches, then the weak."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from math import log2
from typing import Literal

import numpy as np

from ...core.rows import union
from ..language.plan import And, Node, Or, Thing, seeks_a_thing, walk
from .arrays import NEVER, Flags, LogP, Rows, best_in_runs, runs
from .assignment import Assignment, MatchedObject
from .census import Census
from .evidence import Evidence
from .objects import Fusion, Scope, is_crisp
from .once import once
from .photos import ceiling, cutoff, effort, possible, rules_objects_out, score
from .promise import promise
from .ranked import Order, Ranked, Sort
from .stages import Stages

Unit = Literal["photo", "object"]

EFFORT = 1 << 15
"""Of one block of photos, in terms worked out for an object. It bounds memory, and the time of a page."""
FEWEST_TRIED = 1024
"""Photos in the first stage, however much effort they take."""
SAMPLE = 512
"""Good matches, among which those of narrower queries are counted."""
ROUNDING = np.float32(1e-4)


@dataclass(eq=False)
class Ranking:
    evidence: Evidence
    root: Node | None
    fusion: Fusion
    by: Unit
    sort: Sort

    def __post_init__(self) -> None:
        self.order = Order(self.evidence.snapshot, self.sort)
        self._cutoff = cutoff(self.evidence, self.root, self.fusion) if self.root else NEVER
        self._is_crisp = self.root is None or is_crisp(self.root)

    @once
    def within(self) -> Flags:
        """The photos that the filters let through."""
        live = self.evidence.snapshot.live_photos
        return live & possible(self.evidence, self.root) if self.root else live

    @once
    def good(self) -> Stages:
        photos = np.flatnonzero(self._listed)
        return Stages(photos, self.order, self._first_stage, self._promise, self.good_in, self._hopeful)

    @once
    def weak(self) -> Stages:
        """Reading these finds all the good matches first."""
        return Stages(
            np.flatnonzero(self.within), self.order, self._first_stage, self._promise, self._weak_in
        )

    @once
    def census(self) -> Census:
        """Of the good matches."""
        if not self._is_crisp:
            return self.good.census()
        photos = np.flatnonzero(self.within)
        photos = photos[self._scores(self._scope_of(photos)) >= self._cutoff]
        return Census.of(photos, self.evidence.snapshot.counts[photos] - 1 if self.by == "object" else None)

    @property
    def lists_every_photo(self) -> bool:
        """Whether each photo that the filters keep is one hit, good or weak."""
        return self.by == "photo" and not any(map(rules_objects_out, walk(self.root)))

    def census_of_all(self) -> Census:
        """Of the good matches and the weak."""
        if self._is_crisp and not self.evidence.unknowns.gaps(self.root):
            return self.census
        sample = Census.sampled(self.evidence.snapshot, np.flatnonzero(self.within), self._first_stage)
        return sample.having(self._hits_in(sample.photos, lambda hits: hits.log_p > NEVER))

    def good_in(self, photos: Rows) -> Ranked:
        return self._hits_in(photos, lambda hits: hits.log_p >= self._cutoff)

    def count_within(self, broader: "Ranking") -> None:
        """This plan has one more attribute, which adds no match. So only the other's matches are tried."""
        sample, scope = broader._sample
        if self.evidence.sentences:  # They are other words, with other scores.
            scope = self._scope_of(sample.photos)
        hits = self._hits(scope)
        self.census = sample.having(hits[hits.log_p >= self._cutoff])

    def matching(self, photos: Rows) -> Flags:
        """Which of these are good matches."""
        census = self.census
        found = census.photos if census.is_exact else self.good_in(photos[self._listed[photos]]).photos
        return np.isin(photos, found, kind="table")

    def best_objects(self, thing: Thing, photos: Rows | None = None) -> Rows:
        """The one that fits the thing best in each of a few photos, by default a sample of the matches."""
        matches = (self._sample[1] if photos is None else self._scope_of(photos)).matches(thing)
        shown = np.where(matches.shown, matches.log_p, NEVER)
        return matches.candidates.rows[best_in_runs(shown, matches.candidates.firsts)]

    def scores(self, photos: Rows) -> LogP:
        return np.concatenate(list(map(self._scores, self._blocks(photos))))

    def matched(self, hits: Ranked) -> list[list[MatchedObject]]:
        """The objects that earned each hit its place."""
        found: list[list[MatchedObject]] = [[] for _ in range(len(hits))]
        for scope in self._blocks(union(hits.photos)) if seeks_a_thing(self.root) else ():
            assignment = Assignment(scope, self.root)
            for at in np.flatnonzero(np.isin(hits.photos, scope.photos)).tolist():
                found[at] = assignment.in_photo(hits.photos.item(at), hits.objects.item(at))
        return found

    @once
    def _listed(self) -> Flags:
        """The photos that could be a good match."""
        if self.root is None or self.fusion == "sum":
            return self.within
        return self.within & possible(self.evidence, self.root, listed=True)

    @once
    def _sample(self) -> tuple[Census, Scope]:
        """Of the photos that are good matches, even if none of their objects is one by itself."""
        census = self.census if self.by == "photo" else replace(self, by="photo").census
        sample = census.thinned(min(SAMPLE, self._block))
        return sample, self._scope_of(sample.photos)

    @once
    def _block(self) -> int:
        """How many photos are scored at once: a power of two, so that it seldom changes with the library."""
        everything = np.arange(self.evidence.snapshot.photo_count)
        each = effort(self._scope_of(everything[:: len(everything) // 64 + 1]), self.root)
        return 1 << max(round(log2(EFFORT / max(each, 4))), 0)

    @property
    def _first_stage(self) -> int:
        return max(self._block, FEWEST_TRIED)

    def _promise(self) -> LogP:
        return promise(self.evidence, self.root)

    def _hopeful(self, photos: Rows) -> Rows:
        """Those whose bound, from the score columns alone, reaches the cut-off."""
        if self.root is None or self.fusion == "sum":
            return photos
        bounds = [ceiling(scope, self.root) for scope in self._blocks(photos, is_optimistic=True)]
        return photos[np.concatenate(bounds) + ROUNDING >= self._cutoff]

    def _weak_in(self, photos: Rows) -> Ranked:
        hits = self._hits_in(photos, lambda hits: hits.log_p > NEVER)
        return hits[~np.isin(self._rows(hits), self._rows(Ranked.join(*self.good)))]

    def _rows(self, hits: Ranked) -> Rows:
        return hits.photos if self.by == "photo" else hits.objects

    def _hits_in(self, photos: Rows, keep: Callable[[Ranked], Flags]) -> Ranked:
        return Ranked.join(*(hits[keep(hits)] for hits in map(self._hits, self._blocks(photos))))

    def _blocks(self, photos: Rows, *, is_optimistic: bool = False) -> Iterator[Scope]:
        for start in range(0, max(len(photos), 1), self._block):
            block = photos[start : start + self._block]
            yield Scope(self.evidence, block, self.fusion, is_optimistic=is_optimistic)

    def _scope_of(self, photos: Rows) -> Scope:
        return Scope(self.evidence, photos, self.fusion)

    def _scores(self, scope: Scope) -> LogP:
        return score(scope, self.root) if self.root else np.zeros(len(scope.photos), np.float32)

    def _hits(self, scope: Scope) -> Ranked:
        root, log_p = self.root, self._scores(scope)
        if self.by == "photo":
            return Ranked.of_photos(scope.photos, log_p)
        if root is None or not seeks_a_thing(root):
            counts = scope.snapshot.counts[scope.photos] - 1
            rows, _ = runs(scope.snapshot.starts[scope.photos] + 1, counts)
            return Ranked(np.repeat(scope.photos, counts), np.repeat(log_p, counts), rows)
        hits = _objects(scope, root, log_p)
        hits = hits[np.argsort(-hits.log_p, kind="stable")]
        return hits[np.unique(hits.objects, return_index=True)[1]]


def _objects(scope: Scope, node: Node, photo_log_p: LogP) -> Ranked:
    """The objects of the query's first thing, each scored as its photo would be with no other like it."""
    if isinstance(node, And):
        lead = next(filter(seeks_a_thing, node.parts))
        return _objects(scope, lead, photo_log_p)
    if isinstance(node, Or):
        best = score(scope, node)
        leads = filter(seeks_a_thing, node.parts)
        gaps = ((part, _gap(score(scope, part), best)) for part in leads)
        return Ranked.join(*(_objects(scope, part, photo_log_p + gap) for part, gap in gaps))
    assert isinstance(node, Thing)
    matches = scope.matches(node)
    candidates, shown = matches.candidates, matches.shown
    owners = candidates.owners[shown]
    log_p = photo_log_p[owners] + _gap(matches.log_p[shown], candidates.best(matches.log_p)[owners])
    return Ranked(scope.photos[owners], log_p, candidates.rows[shown])


def _gap(log_p: LogP, best: LogP) -> LogP:
    return np.subtract(log_p, best, out=np.full_like(log_p, NEVER), where=best > NEVER)
