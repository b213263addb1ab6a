"""How like a phrase the photos and objects of a library are, to SigLIP."""

import numpy as np

from ...store.snapshot import Snapshot
from .arrays import Floats, Rows
from .candidates import Candidates
from .once import once
from .phrases import Phrases

NEAREST = 1024
"""How many objects the index is asked for."""


class Likeness:
    """In SigLIP's logits, above those of a typical photo."""

    def __init__(self, snapshot: Snapshot, phrases: Phrases, vector: Floats, limit: float = np.inf) -> None:
        self.limit = np.float32(limit)
        """None counts for more, so this bounds one whose vector has not been read."""
        self._snapshot, self._direction = snapshot, vector * np.float32(phrases.words.scale)
        self._typical = self._direction @ phrases.typical_photo
        self.level = self._typical + np.float32(phrases.words.bias)
        """A typical photo's logit."""

    def of_photos(self, candidates: Candidates) -> Floats:
        return self._above(candidates.compare_photos(self._direction))

    def of_objects(self, candidates: Candidates) -> Floats:
        return self._above(candidates.compare_objects(self._direction))

    def of_best_objects(self, photos: Rows) -> Floats:
        """What none of each photo's objects exceeds, as far as the index can tell."""
        owners, similarities = self._nearest
        best, places = np.full(len(photos), similarities[-1]), photos.searchsorted(owners)
        is_among = np.append(photos, -1).take(places) == owners
        np.maximum.at(best, places[is_among], similarities[is_among])
        return self._above(best)

    @once
    def _nearest(self) -> tuple[Rows, Floats]:
        """Each of the nearest objects' photo, and its similarity."""
        rows, similarities = self._snapshot.vectors.nearest(self._direction, NEAREST)
        return self._snapshot.photo_of[rows], similarities

    def _above(self, similarities: Floats) -> Floats:
        return np.minimum(similarities - self._typical, self.limit)
