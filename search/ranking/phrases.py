"""Words as vectors: stored ones for the vocabulary, the text encoder's for all others."""

import threading
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from ...model.checkpoint import Checkpoint
from ..language.lexicon import Lexicon
from ..language.plan import Term

Vector = NDArray[np.float32]
Encode = Callable[[Sequence[str]], NDArray[np.float32]]

REMEMBERED_PHRASES = 1024


class Phrases:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint
        self.vocabulary = checkpoint.vocabulary
        self.words = checkpoint.word_vectors()
        self.lexicon = Lexicon(self.vocabulary)
        self._encode: Encode | None = None
        self._encoding = threading.Lock()
        self._encoded = lru_cache(REMEMBERED_PHRASES)(self._encode_one)

    def of_noun(self, noun: Term) -> Vector:
        return self.words.nouns[self.vocabulary.noun_index(noun.name)]

    def of_text(self, text: str, nouns: tuple[Term, ...] = ()) -> Vector:
        """Free text, as said of one of these nouns. The "kitchen" of "kitchen table" needs no network."""
        known = [self.lexicon.noun(word) for word in text.split()]
        if noun := self.lexicon.noun(text):
            known = [noun]
        if all(known):
            return unit(np.sum([self.of_noun(word) for word in (*filter(None, known), *nouns)], axis=0))
        return self._encoded(f"{text} {' or '.join(noun.name for noun in nouns)}".strip())

    def rival(self, nouns: tuple[Term, ...]) -> Vector:
        """What free text has to beat: the bare nouns, or with none, any noun at all."""
        if not nouns:
            return self._average_noun
        return np.mean([self.of_noun(noun) for noun in nouns], axis=0)

    @cached_property
    def _average_noun(self) -> Vector:
        return self.words.nouns.mean(axis=0)

    def _encode_one(self, phrase: str) -> Vector:
        with self._encoding:
            if self._encode is None:
                from ...model.text import TextEncoder  # Imports torch, which most queries do without.

                self._encode = TextEncoder.load(self.checkpoint).encode
            return self._encode([phrase])[0]


def unit(vector: Vector) -> Vector:
    return vector / max(float(np.linalg.norm(vector)), 1e-12)
