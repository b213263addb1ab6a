"""The objects of some examples as arrays, in the words of the library's present model."""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from ...model.vocabulary import Vocabulary
from ...store.codecs import MAX_COST, to_costs, to_vectors
from ..ranking.arrays import Flags, Rows, best_in_runs
from .examples import Example

Floats = NDArray[np.float32]
Costs = NDArray[np.uint8]


class Table:
    """A row for each object, example by example, the whole photo first."""

    def __init__(self, examples: Sequence[Example], vocabulary: Vocabulary) -> None:
        self.examples, self.vocabulary = examples, vocabulary
        counts = [len(each.nouns) for each in examples]
        self.starts: Rows = np.cumsum([0, *counts])[:-1]
        self.owners: Rows = np.repeat(np.arange(len(examples)), counts)
        self.subjects: Rows = self.starts + [each.subject for each in examples]
        self.is_object: Flags = np.array([each.is_object for each in examples], bool)

    def __len__(self) -> int:
        return len(self.examples)

    def best_rows(self, values: Floats) -> Rows:
        """Each example's object with the largest value, or the one that was pointed at."""
        return np.where(self.is_object, self.subjects, best_in_runs(values, self.starts))

    def best(self, values: Floats) -> Floats:
        """[rows, ...] to [examples, ...]."""
        best = np.maximum.reduceat(values, self.starts)
        best[self.is_object] = values[self.subjects[self.is_object]]
        return best

    @cached_property
    def vectors(self) -> Floats:
        return to_vectors(np.concatenate([each.scores.vector_codes for each in self.examples]))

    @cached_property
    def attributes(self) -> Costs:
        """[rows, attributes]. An example lacks what the model that scored it had no word for."""

        @cache
        def columns(names: tuple[str, ...]) -> Rows:
            known = {name: column for column, name in enumerate(names)}
            return np.array([known.get(each.name, -1) for each in self.vocabulary.attributes])

        def costs(example: Example) -> Costs:
            wanted = columns(example.attributes)
            return np.where(wanted < 0, np.uint8(MAX_COST), example.scores.costs[:, wanted])

        return np.concatenate([costs(each) for each in self.examples])

    @cached_property
    def nouns(self) -> Costs:
        """[rows, nouns], where a noun includes its narrower ones."""

        @cache
        def family(name: str) -> list[int]:
            return [
                index
                for each in self.vocabulary.broader(name)
                if (index := self.vocabulary.noun_index(each)) is not None
            ]

        width = len(self.vocabulary.nouns)
        listed = (nouns for example in self.examples for nouns in example.nouns)
        cells, probabilities = [], []
        for row, nouns in enumerate(listed):
            for name, probability in nouns.items():
                for column in family(name):
                    cells.append(row * width + column)
                    probabilities.append(probability)
        distinct, which = np.unique(np.array(cells, np.intp), return_inverse=True)
        costs = np.full((len(self.owners), width), MAX_COST, np.uint8)
        costs.flat[distinct] = to_costs(np.bincount(which, probabilities))
        return costs
