"""A lesson applied to the objects of a library."""

from collections.abc import Sequence
from functools import cache, cached_property, partial
from math import log

import numpy as np

from ...model.vocabulary import Vocabulary
from ...store.codecs import MAX_COST
from ...store.snapshot import Snapshot
from ..ranking.arrays import LogP, Rows, log_sigmoid, union
from ..ranking.scorers import Scorer
from . import keywords
from .lesson import Lesson, object_odds
from .table import Costs, Floats

SHORTLIST = 1000
"""How many photos each kind of evidence puts forward. It grows while a quarter as many match."""
WHOLE_PHOTO_LEAD = {True: 3.0, False: -1.5}
"""Added to the whole photo's log-odds when it vies with its objects, by whether the concept is a scene."""
FALL, LEAST_SHARE = 0.5, 0.3
"""How fast the other objects of a photo fall behind its best, and the least of its probability they keep."""

UNLIKE = (-5.0, 4.0)
"""Slope and intercept, from likeness to the wrong examples to the log-odds of being wanted."""
RIGHT, WRONG = log(0.9), log(0.001)
AS_GOOD = 0.5
"""An object that is no further than this above one that was marked wrong goes with it."""


class Like:
    """A photo gets the probability of its best object, and its other objects a share of that."""

    def __init__(self, snapshot: Snapshot, vocabulary: Vocabulary, lesson: Lesson) -> None:
        self._snapshot, self._vocabulary, self._lesson = snapshot, vocabulary, lesson
        self._tags = keywords.photo_scores(snapshot, lesson.tags)
        self._nouns = cache(self._noun_costs)

    def candidates(self) -> Rows:
        return self._shortlisted[0]

    def log_p(self, rows: Rows) -> LogP:
        listed, known = self._shortlisted
        places = np.searchsorted(listed, rows).clip(max=len(listed) - 1)
        log_p = known[places]
        if (rest := listed[places] != rows).any():
            photos, which = np.unique(self._snapshot.photo_of[rows[rest]], return_inverse=True)
            log_p[rest] = log_sigmoid(self._photo_odds(photos)[which] + self._object_odds(rows[rest]))
        return log_p

    @cached_property
    def _shortlisted(self) -> tuple[Rows, LogP]:
        size = SHORTLIST
        while 4 * size < self._snapshot.photo_count:
            rows, log_p = self._scored(self._promising(size))
            if len(np.unique(self._snapshot.photo_of[rows[log_p > log(0.5)]])) < size / 4:
                return rows, log_p
            size *= 4
        return self._scored(np.arange(self._snapshot.photo_count))

    def _promising(self, size: int) -> Rows:
        snapshot, lesson = self._snapshot, self._lesson
        is_whole = np.zeros(snapshot.object_count, bool)
        is_whole[snapshot.starts] = True
        by_scene, _ = snapshot.vectors.nearest(lesson.scene, size, among=is_whole)
        by_looks, _ = snapshot.vectors.nearest(lesson.looks.weights, size)
        costs = np.minimum.reduceat(
            lesson.descriptions.best.costs(self._nouns, snapshot.costs), snapshot.starts
        )
        by_words, by_tags = (np.argpartition(each, size)[:size] for each in (costs, -self._tags))
        by_vectors = snapshot.photo_of[np.concatenate([by_scene, by_looks])]
        return np.unique(np.concatenate([by_vectors, by_words, by_tags[self._tags[by_tags] > 0]]))

    def _scored(self, photos: Rows) -> tuple[Rows, LogP]:
        """Every object of these photos."""
        counts = self._snapshot.counts[photos]
        firsts = np.cumsum(counts) - counts
        rows = np.arange(counts.sum()) + np.repeat(self._snapshot.starts[photos] - firsts, counts)
        odds = self._object_odds(rows)
        log_p = log_sigmoid(self._photo_odds(photos) + np.maximum.reduceat(odds, firsts))
        odds[firsts] += WHOLE_PHOTO_LEAD[self._lesson.descriptions.best.is_of_a_scene(self._vocabulary)]
        behind = odds - np.repeat(np.maximum.reduceat(odds, firsts), counts)
        return rows, np.repeat(log_p, counts) + (FALL * behind).clip(log(LEAST_SHARE))

    def _photo_odds(self, photos: Rows) -> Floats:
        scene = self._snapshot.vectors.similarities(self._lesson.scene, self._snapshot.starts[photos])
        return scene + self._tags[photos] + self._lesson.bias

    def _object_odds(self, rows: Rows) -> Floats:
        attributes = cache(partial(self._snapshot.costs, rows=rows))
        log_fit = self._lesson.descriptions.log_fit(lambda noun: self._nouns(noun)[rows], attributes)
        return object_odds(log_fit, _looks(self._snapshot, self._lesson, rows))

    def _noun_costs(self, noun: int) -> Costs:
        rows, listed = self._snapshot.nouns(self._vocabulary.narrower(self._vocabulary.nouns[noun].name))
        costs = np.full(self._snapshot.object_count, MAX_COST, np.uint8)
        costs[rows] = listed
        return costs


class Unlike:
    """With only wrong examples, the words must say what is wanted. This marks down what looks like them."""

    def __init__(self, snapshot: Snapshot, lesson: Lesson) -> None:
        self._snapshot, self._lesson = snapshot, lesson

    def candidates(self) -> None:
        return None

    def log_p(self, rows: Rows) -> LogP:
        slope, intercept = UNLIKE
        return log_sigmoid(slope * _looks(self._snapshot, self._lesson, rows) + intercept)


class Marked:
    """Whatever was learned, what the user marked stays on its side of the cut-off."""

    def __init__(
        self, scorer: Scorer, snapshot: Snapshot, right: Sequence[int], wrong: Sequence[int]
    ) -> None:
        """`right` and `wrong` are rows. A whole photo's stands for all its objects."""
        self._scorer, self._snapshot = scorer, snapshot
        self._right = np.unique([self._best(row) for row in right]).astype(np.intp)
        self._wrong = np.array([each for row in wrong for each in self._no_better(row)], np.intp)

    def candidates(self) -> Rows | None:
        rows = self._scorer.candidates()
        return None if rows is None else union(rows, self._right)

    def log_p(self, rows: Rows) -> LogP:
        log_p = self._scorer.log_p(rows)
        kept_out = np.where(np.isin(rows, self._wrong), log_p + WRONG, log_p)
        return np.where(np.isin(rows, self._right), log_p.clip(RIGHT), kept_out)

    def _best(self, row: int) -> int:
        rows = self._beside(row)
        return int(rows[self._scorer.log_p(rows).argmax()]) if row == rows[0] else row

    def _no_better(self, row: int) -> Rows:
        """A hit is marked by its best object, and must not come back under its second best."""
        rows = self._beside(row)
        log_p = self._scorer.log_p(rows)
        return rows if row == rows[0] else rows[(log_p <= log_p[row - rows[0]] + AS_GOOD) | (rows == rows[0])]

    def _beside(self, row: int) -> Rows:
        photo = self._snapshot.photo_of[row]
        return self._snapshot.starts[photo] + np.arange(self._snapshot.counts.item(int(photo)))


def _looks(snapshot: Snapshot, lesson: Lesson, rows: Rows) -> Floats:
    return snapshot.vectors.similarities(lesson.looks.weights, rows) + lesson.looks.bias
