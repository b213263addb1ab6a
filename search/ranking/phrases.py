"""Words as vectors: stored ones for the vocabulary, the text encoder's for all others."""

import threading
from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache

import numpy as np

from ...model.checkpoint import Checkpoint
from ..language.lexicon import Lexicon
from ..language.plan import Term
from .arrays import Floats as Vector
from .sentences import nouns_in
from .weights import Ranker

Encode = Callable[[Sequence[str]], Vector]

REMEMBERED_PHRASES = 1024
RIVALS = 16
"""An attribute is told from so many of the nearest others: "jumping" from "running", not from "asleep"."""
NEIGHBOURS, SHARED = 32, 0.6
"""A text loses this much of what it has in common with so many of the vocabulary's nearest words."""


class Phrases:
    def __init__(
        self, checkpoint: Checkpoint, ranker: Ranker | None = None, encode: Encode | None = None
    ) -> None:
        """By default both are the checkpoint's. Its encoder is loaded when it is first needed."""
        self.checkpoint = checkpoint
        self.vocabulary = checkpoint.vocabulary
        self.words = checkpoint.word_vectors()
        self.ranker = ranker or Ranker.of(checkpoint)
        self.lexicon = Lexicon(self.vocabulary)
        self._encode = encode
        self._encoding = threading.Lock()
        self.of_attribute = cache(self._of_attribute)
        self._encoded = lru_cache(REMEMBERED_PHRASES)(self._encode_one)

    def of_nouns(self, nouns: Sequence[Term]) -> Vector:
        return unit(
            np.sum([self.words.nouns[self.vocabulary.noun_index(noun.name)] for noun in nouns], axis=0)
        )

    def particular(self, vector: Vector) -> Vector:
        """Less what its neighbours say too, so that a photo that is a little like them all does not win."""
        return (vector - SHARED * _around(vector, self._vocabulary_vectors, NEIGHBOURS)).astype(np.float32)

    def of_text(self, text: str) -> Vector:
        """Nouns alone, as in "kitchen table", need no network."""
        nouns = nouns_in(text, self.lexicon)
        return self.of_nouns(nouns) if nouns else self._encoded(text)

    @cached_property
    def typical_photo(self) -> Vector:
        """The ranker's, unless it was fitted on vectors of another size."""
        typical, size = np.array(self.ranker.typical_photo, np.float32), self.words.nouns.shape[1]
        return typical if len(typical) == size else np.zeros(size, np.float32)

    @cached_property
    def _vocabulary_vectors(self) -> Vector:
        return np.concatenate([self.words.nouns, self.words.attributes])

    def _of_attribute(self, index: int) -> Vector:
        """What sets it apart from its alternatives."""
        attributes = self.words.attributes
        return attributes[index] - _around(attributes[index], np.delete(attributes, index, axis=0), RIVALS)

    def _encode_one(self, phrase: str) -> Vector:
        with self._encoding:
            if self._encode is None:
                from ...model.query_encoder import query_encoder  # Most queries do without torch.

                self._encode = query_encoder(self.checkpoint)
            return self._encode([phrase])[0]


def _around(vector: Vector, others: Vector, count: int) -> Vector:
    """The mean of the nearest."""
    return others[np.argsort(others @ -vector, kind="stable")[:count]].mean(axis=0)


def unit(vector: Vector) -> Vector:
    return vector / max(float(np.linalg.norm(vector)), 1e-12)
