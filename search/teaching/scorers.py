"""A detector applied to the objects of a library: as a concept, or as marks on a query's words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from math import log
from operator import add
from typing import NamedTuple

import numpy as np

from ...core.rows import union
from ...formats.vocabulary import Vocabulary
from ...store.snapshot import Snapshot
from ..language.plan import Thing
from ..ranking.arrays import NO_ROWS, Floats, LogP, Rows, best_in_runs, log_odds, log_sigmoid, runs
from ..ranking.once import once
from ..ranking.ranked import strata
from .hypotheses import Posterior, log_fit_of
from .learner import LinearDetector
from .table import Costs

ByWords = Callable[[Sequence[Thing], Rows], list[LogP]]
"""The ranker's probability that each of some objects is a thing."""

SHORTLIST = 2000
"""In a library of more photos, so many are tried by the object that fits the words best."""
CROWDED, PROMISING = 0.1, -2.5
"""As many again are tried while this share of the last ones has these log-odds."""
CROWD_SAMPLE = 200
LOOKALIKES = 4000
"""Objects that are tried too, for their vectors."""
IN_FULL = 300
"""Of the photos that then seem the best, every object is tried."""
MANY = 0.1
"""For more than this share of the photos, reading whole columns is quicker than picking rows."""
LEAST_BY_WORDS = log(1e-3)
"""Guessed words may be wrong, so they rule nothing out."""
CERTAIN = 30.0
"""The log-odds of what a person has said."""
AS_GOOD = 0.2
"""An object that is no further than this above one that was marked wrong goes with it."""


@dataclass(frozen=True, eq=False)
class Marked:
    """The rows of the examples: every piece of each, the best first, or none."""

    snapshot: Snapshot
    right: Sequence[Sequence[int]]
    wrong: Sequence[Sequence[int]]

    def certainties(self, odds: Callable[[Rows], Floats], *, by_photo: bool) -> "Certainties":
        """A whole photo that is right stands for its best object, and one that is wrong for them all."""
        snapshot, pieces = self.snapshot, [row for each in (*self.right, *self.wrong) for row in each]
        rows = objects_of(snapshot, union(snapshot.photo_of[np.array(pieces, np.intp)]))
        values, right, wrong = odds(rows), [], []

        def beside(row: int) -> tuple[Rows, Floats]:
            found = snapshot.photo_of[rows] == snapshot.photo_of[row]
            return rows[found], values[found]

        for each in filter(None, self.right):
            own, scores = beside(each[0])
            right += [own[scores.argmax()]] if each[0] == own[0] else each
        for row in (row for each in self.wrong for row in each):
            own, scores = beside(row)
            # A hit is marked by its best object, and must not come back under its second best.
            no_better = (scores <= scores[row - own[0]] + AS_GOOD) | (own == own[0])
            wrong += own[no_better | by_photo | (row == own[0])].tolist()
        return Certainties(np.unique(right).astype(np.intp), np.array(wrong, np.intp))


@dataclass(frozen=True, eq=False)
class Certainties:
    right: Rows
    wrong: Rows

    def added_to(self, odds: Floats, rows: Rows) -> Floats:
        said = np.where(np.isin(rows, self.right), CERTAIN, -CERTAIN * np.isin(rows, self.wrong))
        return odds + said.astype(np.float32)


class _Shortlists(NamedTuple):
    leading: Rows
    candidates: Rows


class Like:
    """By examples alone. The words that they most likely share stand in for typed ones."""

    affirmed = NO_ROWS

    def __init__(
        self,
        marked: Marked,
        vocabulary: Vocabulary,
        by_words: ByWords,
        hypotheses: Posterior,
        detector: LinearDetector,
        *,
        by_photo: bool,
    ) -> None:
        self._snapshot, self._vocabulary, self._by_words = marked.snapshot, vocabulary, by_words
        self.hypotheses, self.detector = hypotheses, detector
        self._is_of_a_scene = hypotheses.best.is_of_a_scene(vocabulary)
        self._tags = detector.by_tags(marked.snapshot)
        self._known = NO_ROWS, np.empty(0, np.float32)
        self._certainties = marked.certainties(self._as_examples, by_photo=by_photo)

    def candidates(self) -> Rows:
        return self._shortlists.candidates

    def leading(self) -> Rows:
        return self._shortlists.leading

    def shift(self, rows: Rows) -> Floats:
        return self._certainties.added_to(self._learned(rows), self._judged_by(rows))

    def log_p(self, rows: Rows) -> LogP:
        return log_sigmoid(self.shift(rows))

    def words(self, rows: Rows) -> Floats:
        """What the hypotheses say, in log-odds."""
        likely = {one.thing(self._vocabulary): log(p) for one, p in self.hypotheses.likely.items() if p}
        each = list(map(add, likely.values(), self._by_words(list(likely), rows)))
        return log_odds(np.logaddexp.reduce(each).clip(max=0)).clip(LEAST_BY_WORDS)

    def _learned(self, rows: Rows) -> Floats:
        rows, weights = self._judged_by(rows), self.detector.weights
        known, values = self._known
        if len(new := union(rows[~np.isin(rows, known, kind="table")])):
            shift = self.detector.shift(self._snapshot, new, self._tags)
            odds = weights.words * self.words(new) + shift
            is_guessed = self.detector.training.projection is None  # Known words keep the ranker's scale.
            odds = odds + weights.bias + weights.lead if is_guessed else odds / weights.words
            places = known.searchsorted(new)
            known, values = self._known = np.insert(known, places, new), np.insert(values, places, odds)
        return values.take(known.searchsorted(rows))

    def _as_examples(self, rows: Rows) -> Floats:
        """Unless a scene is meant, a photo stands for one of its objects, which a negation then rules out."""
        is_whole = self._snapshot.starts[self._snapshot.photo_of[rows]] == rows
        return self._learned(rows) - np.float32(CERTAIN) * (is_whole & (not self._is_of_a_scene))

    def _judged_by(self, rows: Rows) -> Rows:
        """All that is in a photo of a kitchen is in a kitchen."""
        return self._snapshot.starts[self._snapshot.photo_of[rows]] if self._is_of_a_scene else rows

    @once
    def _shortlists(self) -> _Shortlists:
        """Beyond the leading ones, only samples are scored here. The ranking scores those that it gets to."""
        if self._snapshot.photo_count <= SHORTLIST:
            every = union(self._judged_by(np.arange(self._snapshot.object_count)))
            return _Shortlists(every, every)
        batches = self._batches()
        samples = [self._best_objects(each[:: len(each) // CROWD_SAMPLE + 1]) for each in batches[:-1]]
        leading = self._leading(union(self._best_objects(batches[0]), *samples))
        crowded = takewhile(lambda sample: np.mean(self._learned(sample) > PROMISING) >= CROWDED, samples)
        hopeful = self._best_objects(np.concatenate(batches[: len(list(crowded)) + 1]))
        return _Shortlists(leading, union(leading, self._judged_by(hopeful)))

    def _leading(self, tried: Rows) -> Rows:
        snapshot, detector = self._snapshot, self.detector
        if detector.training.projection is None:
            looks = detector.training.direction("looks", detector.duals)
            tried = union(tried, snapshot.vectors.shortlist(looks, LOOKALIKES))
        best = tried[np.argsort(-self._learned(tried))[:IN_FULL]]
        in_full = objects_of(snapshot, union(snapshot.photo_of[best]))
        return union(self._judged_by(union(tried, in_full, self._certainties.right)))

    def _batches(self) -> list[Rows]:
        """The photos from the most promising on. Each batch is as large as all before it."""
        snapshot, detector = self._snapshot, self.detector
        hope = detector.weights.words * log_fit_of(np.minimum.reduceat(self._costs(None), snapshot.starts))
        if detector.training.projection is None:
            scenes = snapshot.photo_vectors.similarities(detector.training.direction("scene", detector.duals))
            hope = hope + detector.weights.kernel({"scene": scenes, "tags": self._tags})
        live = np.flatnonzero(snapshot.live_photos)
        sizes = [
            SHORTLIST << doublings for doublings in range((max(len(live) - 1, 0) // SHORTLIST).bit_length())
        ]
        return strata(live, [-hope[live], live], sizes)

    def _costs(self, rows: Rows | None) -> Costs:
        snapshot, vocabulary = self._snapshot, self._vocabulary
        return self.hypotheses.best.costs(
            lambda noun: snapshot.noun_costs(vocabulary.narrower(vocabulary.nouns[noun].name), rows),
            lambda attribute: snapshot.costs(attribute, rows),
        )

    def _best_objects(self, photos: Rows) -> Rows:
        """The one in each that fits the words best."""
        photos = np.sort(photos)
        if len(photos) > MANY * self._snapshot.photo_count:
            return best_in_runs(-self._costs(None), self._snapshot.starts)[photos]
        rows, firsts = runs(self._snapshot.starts[photos], self._snapshot.counts[photos])
        return rows[best_in_runs(-self._costs(rows), firsts)]


@dataclass(frozen=True, eq=False)
class Variation:
    """Like the examples, and as some words say that are not true of them: this sofa, in leather."""

    like: Like
    by_words: Callable[[Rows], LogP]
    affirmed = NO_ROWS

    def candidates(self) -> Rows:
        return self.like.candidates()

    def leading(self) -> Rows:
        return self.like.leading()

    def shift(self, rows: Rows) -> Floats:
        log_p = self.by_words(rows).clip(-CERTAIN)
        return log_odds(log_p + self.like.log_p(rows)) - log_odds(log_p)


class Refinement:
    """Marks on the hits of some words. Right ones alone take no match away, and wrong ones alone add none."""

    def __init__(
        self, marked: Marked, odds: Callable[[Rows], Floats], detector: LinearDetector, *, by_photo: bool
    ) -> None:
        self._snapshot, self._detector, right = marked.snapshot, detector, detector.training.right
        self._bounds = 0 if right.all() else -np.inf, np.inf if right.any() else 0
        self._tags = detector.by_tags(marked.snapshot)
        self._certainties = marked.certainties(
            lambda rows: odds(rows) + self._learned(rows), by_photo=by_photo
        )
        self.affirmed = self._certainties.right

    def candidates(self) -> Rows | None:
        return self.affirmed if self._detector.training.right.any() else None

    def leading(self) -> Rows:
        return self.affirmed

    def shift(self, rows: Rows) -> Floats:
        return self._certainties.added_to(self._learned(rows), rows)

    def _learned(self, rows: Rows) -> Floats:
        """On the scale of the words' own log-odds, which stay as they are."""
        shift = self._detector.shift(self._snapshot, rows, self._tags) / self._detector.weights.words
        return shift.clip(*self._bounds)


def objects_of(snapshot: Snapshot, photos: Rows) -> Rows:
    return runs(snapshot.starts[photos], snapshot.counts[photos])[0]
