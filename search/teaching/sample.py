"""Random photos of a library: van de Sande and Snoek's random negatives. Examples stand out against them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ...formats.vocabulary import Vocabulary
from ...store.codecs import Scores, to_probabilities
from ...store.snapshot import Snapshot
from ..ranking.arrays import Floats, Rows
from .examples import Example, stacked
from .table import Costs, Table, attribute_costs

MOST_OBJECTS = 512
RIDGE = 0.03
"""Added to a covariance, as a share of its trace, so that only its few largest directions are shrunk."""
LEAST_VARIANCE = 0.05
"""Of unit vectors. In a library of copies, the differences between them are noise."""


@dataclass(frozen=True, eq=False)
class Spread:
    """Two vectors' likeness is `(a - centre) @ metric @ (b - centre)`, and a typical one's to itself is 1."""

    centre: Floats
    metric: Floats

    @classmethod
    def of(cls, vectors: Floats) -> Self:
        """What varies most in a library, such as indoors or out, says least about two photos of it."""
        centre = vectors.mean(axis=0)
        centred = (vectors - centre) / np.float32(np.sqrt(len(vectors)))
        # Woodbury's identity: the system has the size of the sample, not of the vectors.
        gram = centred @ centred.T
        gram[np.diag_indices_from(gram)] += RIDGE * max(float(gram.trace()), LEAST_VARIANCE)
        metric = np.eye(len(centre), dtype=np.float32) - centred.T @ np.linalg.solve(gram, centred)
        return cls(centre, metric / max(float(np.sum(centred @ metric * centred)), LEAST_VARIANCE))


@dataclass(frozen=True)
class Colours:
    """A library's objects as vectors of their scores for each colour."""

    snapshot: Snapshot
    vocabulary: Vocabulary

    def similarities(self, query: Floats, rows: Rows) -> Floats:
        return _roots(self.snapshot.cost_table(_colours(self.vocabulary), rows)) @ query.T


@dataclass(frozen=True, eq=False)
class RandomPhotos:
    photos: Sequence[Example]
    vocabulary: Vocabulary

    @property
    def model(self) -> str:
        return self.photos[0].model

    @cached_property
    def table(self) -> Table:
        return Table.of(self.photos, self.vocabulary)

    @cached_property
    def scenes(self) -> Spread:
        return Spread.of(Scores.stack([each.scores[0] for each in self.photos]).vectors())

    @cached_property
    def looks(self) -> Spread:
        return Spread.of(self._objects.vectors())

    @cached_property
    def traits(self) -> Spread:
        return Spread.of(self._objects.embeddings())

    @cached_property
    def colours(self) -> Spread:
        vectors = _roots(self.table.attributes[:, _colours(self.vocabulary)])
        variance = max(float(vectors.var(axis=0).sum()), LEAST_VARIANCE)
        return Spread(vectors.mean(axis=0), np.eye(vectors.shape[1], dtype=np.float32) / variance)

    def colours_of(self, example: Example, place: int) -> Floats:
        """People are never compared by colour, so theirs is no different from any other."""
        nouns = example.nouns[place]
        if place and nouns and self.vocabulary.is_person(max(nouns, key=nouns.__getitem__)):
            return self.colours.centre
        return _roots(attribute_costs([example], self.vocabulary)[place, _colours(self.vocabulary)])

    def projected(self, projection: Floats) -> Spread:
        """As `traits`, for what a matrix keeps of them."""
        scaled = projection / np.linalg.norm(projection, ord=2)
        kept = Spread.of(np.asarray(self._objects.embeddings() @ scaled.T, np.float32))
        return Spread(self.traits.centre, np.asarray(scaled.T @ kept.metric @ scaled, np.float32))

    @cached_property
    def _objects(self) -> Scores:
        every = stacked([each.scores for each in self.photos])
        return every[np.random.default_rng(0).permutation(len(every.costs))[:MOST_OBJECTS].tolist()]


def _colours(vocabulary: Vocabulary) -> list[int]:
    return list(vocabulary.types.get("color", ()))


def _roots(costs: Costs) -> Floats:
    """Of the probabilities, as in Hellinger's distance."""
    return np.sqrt(to_probabilities(costs))
