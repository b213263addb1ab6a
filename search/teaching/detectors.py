"""From examples to scores for a library's objects. The last few are kept, so paging learns nothing."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from math import log
from threading import Lock
from typing import Any, TypeVar

import numpy as np
from cachetools import LRUCache

from ...core.rows import union
from ...model.checkpoint import Checkpoint
from ...store.library import Library
from ...store.snapshot import Snapshot
from ..errors import QueryError
from ..language.plan import Term, TermKind, wanted
from ..ranking.arrays import Floats, Rows, log_odds
from ..ranking.phrases import Phrases
from ..ranking.scorers import Marks, Prior
from .concepts import concept_examples, get_concept
from .examples import Example, ExampleSet, find_photos, model_of
from .hypotheses import ANYTHING, Hypothesis, Posterior, infer
from .learner import RESPECTS, Hyperparameters, TrainingSet
from .sample import RandomPhotos
from .scorers import CERTAIN, ByWords, Like, Marked, Refinement, Variation, objects_of
from .similarity import shared_attributes

NEGATIVES = 256
KEPT = 8
UNTRUE = log(0.15)
"""Attributes that no example fits better than this say how a match should differ from them."""
SURE = 1.0
"""The most log-odds that words have for the examples that they were guessed from."""

Kept = TypeVar("Kept")


class Detectors:
    """What outlasts a snapshot: its random photos, which stay nearly the same as the library grows."""

    def __init__(self, library: Library, negatives: int = NEGATIVES) -> None:
        self.library, self._count = library, negatives
        self._samples: dict[Hashable, RandomPhotos] = {}

    def sample(self, snapshot: Snapshot) -> RandomPhotos:
        live = np.flatnonzero(snapshot.live_photos)
        hashes = snapshot.photo_ids[live].astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        photos = live[np.argsort(hashes)[: self._count]]
        key = snapshot.generation, snapshot.object_ids(snapshot.starts[photos]).tobytes()
        if (sample := self._samples.get(key)) is None:
            if not (examples := find_photos(self.library, snapshot.photo_ids[photos].tolist())):
                raise QueryError("The library has no photos to compare the examples with.")
            self._samples = {key: (sample := RandomPhotos(examples, model_of(self.library).vocabulary))}
        return sample

    def in_words(self, name: str) -> str:
        """What a concept's examples most likely have in common, such as "red bus"."""
        library, checkpoint = self.library, model_of(self.library)
        examples = concept_examples(library, get_concept(library, name)).focused()
        return _guess(examples, self.sample(library.snapshot()), checkpoint).best.text(checkpoint.vocabulary)


class Learner:
    """For one snapshot."""

    def __init__(self, detectors: Detectors, snapshot: Snapshot, phrases: Phrases, by_words: ByWords) -> None:
        self._detectors, self._library, self._snapshot = detectors, detectors.library, snapshot
        self._checkpoint, self._by_words = phrases.checkpoint, by_words
        self._weights = {kind: Hyperparameters(**each) for kind, each in phrases.ranker.learner.items()}
        self._lock = Lock()
        self._recent: LRUCache[Hashable, Any] = LRUCache(KEPT)

    def concept(self, name: str) -> Like:
        concept = get_concept(self._library, name)
        return self._kept(
            concept, lambda: self.like(concept_examples(self._library, concept), by_photo=False)
        )

    def marks(self, examples: ExampleSet, prior: Prior, *, by_photo: bool) -> Marks:
        """With `by_photo`, a wrong mark is said of its whole photo."""
        thing, key = prior.thing, _key(examples)
        kinds = {each.kind for each in wanted(thing) if isinstance(each, Term)} - {TermKind.EXAMPLES}

        def odds(rows: Rows) -> Floats:
            return log_odds(prior(rows)) if kinds else np.zeros(len(rows), np.float32)

        words = Hypothesis.of(thing, self._checkpoint.vocabulary)
        is_a_variation = (
            examples.same or not kinds or (kinds == {TermKind.ATTRIBUTE} and self._lack(examples, words))
        )
        if not (examples.like and is_a_variation):
            marked = self._kept(key, lambda: self.marked(examples))
            # Marks on "bus" may teach a colour. On "red bus", the words have said it already.
            weights = self._weights["marks on attributes" if words.attributes else "marks on nouns"]
            detector = self.training(examples, marked, odds, words).learn(weights)
            return Refinement(marked, odds, detector, by_photo=by_photo)
        noun = words.noun
        like = self._kept((key, noun, by_photo), lambda: self.like(examples, noun, by_photo=by_photo))
        return Variation(like, prior) if kinds else like

    def like(self, examples: ExampleSet, noun: int | None = None, *, by_photo: bool) -> Like:
        """`noun` is what should be alike in some respects, if not just anything."""
        examples, checkpoint = examples.focused(), self._checkpoint
        hypotheses, every = _guess(examples, self._sample, checkpoint), [*examples.like, *examples.unlike]
        places, log_p = hypotheses.meant(every, checkpoint.vocabulary)
        kind = "objects" if all(each.is_object for each in examples.like) else "photos"
        projection, weights = None, self._weights[kind]
        if examples.same:
            places, weights = [each.subject for each in every], RESPECTS
            hypotheses = Posterior({replace(hypotheses.best, noun=noun): 1})
            projection = np.vstack([checkpoint.projection(each) for each in hypotheses.best.attributes])
        training = TrainingSet(
            every, places, _sides(examples), log_odds(log_p).clip(max=SURE), self._sample, projection
        )
        return Like(
            self.marked(examples),
            checkpoint.vocabulary,
            self._by_words,
            hypotheses,
            training.learn(weights),
            by_photo=by_photo,
        )

    def training(
        self, examples: ExampleSet, marked: Marked, odds: Callable[[Rows], Floats], words: Hypothesis
    ) -> TrainingSet:
        """Of typed words, which choose each photo's object. The ranker cannot read a picture from outside."""
        snapshot, every, pieces = (
            self._snapshot,
            [*examples.like, *examples.unlike],
            [*marked.right, *marked.wrong],
        )
        rows = objects_of(snapshot, union(snapshot.photo_of[[each[0] for each in pieces if each]]))
        values, meant = odds(rows), []
        for example, own in zip(every, pieces, strict=True):
            if own:
                start = int(rows.searchsorted(own[0]))
                choices = values[start : start + (1 if example.is_object else len(example.nouns))]
                meant.append((1 if example.is_object else int(choices.argmax()), choices.max()))
            elif words == ANYTHING:
                meant.append((example.subject, 0))
            else:
                (place,), log_p = Posterior({words: 1}).meant([example], self._checkpoint.vocabulary)
                meant.append((place, log_odds(log_p)[0]))
        places, said = zip(*meant, strict=True)
        return TrainingSet(every, places, _sides(examples), np.clip(said, -CERTAIN, None), self._sample)

    def _lack(self, examples: ExampleSet, words: Hypothesis) -> bool:
        if words == ANYTHING or examples.unlike:
            return False
        _, log_fit = Posterior({words: 1}).meant(examples.focused().like, self._checkpoint.vocabulary)
        return bool(log_fit.max() < UNTRUE * len(words.attributes))

    @cached_property
    def _sample(self) -> RandomPhotos:
        return self._detectors.sample(self._snapshot)

    def _kept(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        with self._lock:
            if key not in self._recent:
                self._recent[key] = make()
            return self._recent[key]

    def marked(self, examples: ExampleSet) -> Marked:
        def pieces(some: Sequence[Example]) -> list[list[int]]:
            found = map(
                self._snapshot.rows_of, self._library.objects.attach_all([each.anchor for each in some])
            )
            return [rows[rows >= 0].tolist() for rows in found]

        return Marked(self._snapshot, pieces(examples.like), pieces(examples.unlike))


def _guess(examples: ExampleSet, sample: RandomPhotos, checkpoint: Checkpoint) -> Posterior:
    if examples.same:
        return Posterior({shared_attributes(checkpoint.vocabulary, examples.like, examples.same): 1})
    return infer(examples.like, examples.unlike, sample, checkpoint.vocabulary, checkpoint.word_vectors())


def _sides(examples: ExampleSet) -> np.ndarray:
    return np.arange(len(examples)) < len(examples.like)


def _key(examples: ExampleSet) -> Hashable:
    sides = (examples.like, examples.unlike)
    return *(tuple((each.anchor, each.subject, each.tags) for each in side) for side in sides), *examples.same
