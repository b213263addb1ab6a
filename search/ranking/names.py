"""What the names that a snapshot's objects go by have to do with the words of the vocabulary."""

from functools import cache, lru_cache

import numpy as np

from ...core.objects import WHOLE_PHOTO
from ...store.snapshot import Snapshot
from ..language.lexicon import Lexicon
from ..language.plan import Term
from .arrays import Flags

Nouns = tuple[Term, ...]

REMEMBERED_NOUNS = 1024


class Names:
    """Every search of the snapshot shares these answers."""

    def __init__(self, snapshot: Snapshot, lexicon: Lexicon) -> None:
        self._snapshot, self._lexicon = snapshot, lexicon
        self.kinds_of = lru_cache(REMEMBERED_NOUNS)(self._kinds_of)
        self.going_by = lru_cache(REMEMBERED_NOUNS)(self._going_by)
        self.unsuited = cache(self._unsuited)

    def _kinds_of(self, nouns: Nouns) -> frozenset[str]:
        return frozenset(name for noun in nouns for name in self._lexicon.narrower(noun.name))

    def _going_by(self, nouns: Nouns) -> Flags:
        """Which names are these nouns, or narrower or broader ones."""
        family = self.kinds_of(nouns).union(*(self._lexicon.vocabulary.broader(noun.name) for noun in nouns))
        return np.array([name in family for name in self._snapshot.names], bool)

    def _unsuited(self, attribute: str) -> Flags:
        """Which names it makes no sense for: a smiling wall."""
        names = self._snapshot.names
        return np.array(
            [name != WHOLE_PHOTO and not self._lexicon.applies(attribute, name) for name in names]
        )
