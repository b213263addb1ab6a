"""What some photos have in common, in the model's own words: "red bus".

A description is likely if every right example has an object that fits it and few other photos have:
five buses are a coincidence unless buses are meant. Nobody has to say which object of a photo counts.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...model.checkpoint import WordVectors
from ...model.objects import WHOLE_PHOTO
from ...model.vocabulary import Kind, Vocabulary
from ...store.codecs import MAX_COST, to_probabilities
from .contrast import Contrast
from .table import Costs, Floats, Table

NOUNS_TRIED = 12
ATTRIBUTES_TRIED = 8
"""For each description that is extended."""
EXTENDED_TWICE = 3
OBJECTS_TRIED = 3
"""Of a photo's objects that fit a description, these many are tried with each further attribute."""
KEPT = 12

SOFTENING = 0.7
FLOOR = 0.004
"""An object fits a description by p ** SOFTENING + FLOOR, since the model is often wrong."""
TEXT_WEIGHT = 0.4
"""Of SigLIP's logit for the description's words on the whole photos."""
BASIC_PENALTY, OTHER_PENALTY = 1.0, 4.0
"""What an attribute has to earn, in nats. People mean "red" far more often than "crimson"."""

_FIT = to_probabilities(np.arange(3 * MAX_COST + 1)) ** np.float32(SOFTENING) + np.float32(FLOOR)

Column = Callable[[int], Costs]
"""The costs of a noun or of an attribute, by its index, for some objects."""


@dataclass(frozen=True)
class Description:
    noun: int | None
    attributes: frozenset[int] = frozenset()

    def costs(self, nouns: Column, attributes: Column) -> Costs:
        columns = [*map(attributes, self.attributes), *([] if self.noun is None else [nouns(self.noun)])]
        return np.sum(columns, axis=0, dtype=np.int16)

    def text(self, vocabulary: Vocabulary) -> str:
        attributes = (vocabulary.attributes[each].name for each in sorted(self.attributes))
        return " ".join([*attributes, *([] if self.noun is None else [vocabulary.nouns[self.noun].name])])

    def vector(self, words: WordVectors) -> Floats:
        total = words.attributes[list(self.attributes)].sum(axis=0)
        total += 0 if self.noun is None else words.nouns[self.noun]
        return total / np.linalg.norm(total)

    def is_of_a_scene(self, vocabulary: Vocabulary) -> bool:
        if self.noun is not None:
            return vocabulary.nouns[self.noun].kind is Kind.PLACE
        return all(WHOLE_PHOTO in vocabulary.attributes[each].applies_to for each in self.attributes)


@dataclass(frozen=True)
class Descriptions:
    """The likeliest first, each with its probability. They all get a say."""

    likely: dict[Description, float]

    @property
    def best(self) -> Description:
        return next(iter(self.likely))

    def log_fit(self, nouns: Column, attributes: Column) -> Floats:
        fits = (p * _FIT[each.costs(nouns, attributes)] for each, p in self.likely.items())
        return np.log(sum(fits))

    def vector(self, words: WordVectors) -> Floats:
        return np.sum([p * each.vector(words) for each, p in self.likely.items()], axis=0)


def describe(table: Table, contrast: Contrast, vocabulary: Vocabulary, words: WordVectors) -> Descriptions:
    """A beam search: nouns, then one attribute more, then a second."""
    search = _Search(table, contrast, vocabulary, words)
    nouns = dict(search.nouns())
    once = dict(search.extended([Description(None), *nouns]))
    found = nouns | once | dict(search.extended(_largest(once, EXTENDED_TWICE)))
    kept = _largest(found, KEPT)
    odds = np.exp([found[each] - found[kept[0]] for each in kept])
    return Descriptions(dict(zip(kept, (odds / odds.sum()).tolist(), strict=True)))


def _largest(values: dict[Description, float], count: int) -> list[Description]:
    return sorted(values, key=values.__getitem__, reverse=True)[:count]


@dataclass(frozen=True, eq=False)
class _Search:
    """Gives descriptions with their log posterior, up to a constant."""

    table: Table
    contrast: Contrast
    vocabulary: Vocabulary
    words: WordVectors

    def nouns(self) -> Iterator[tuple[Description, float]]:
        evidence = self._evidence(self.table.least(self.table.nouns))
        for noun in np.argsort(-evidence, kind="stable")[:NOUNS_TRIED].tolist():
            yield self._scored(Description(noun), evidence[noun])

    def extended(self, descriptions: Iterable[Description]) -> Iterator[tuple[Description, float]]:
        for each in descriptions:
            evidence = self._evidence(self._with_each_attribute(each))
            for attribute in np.argsort(self._penalties - evidence, kind="stable")[
                :ATTRIBUTES_TRIED
            ].tolist():
                if attribute not in each.attributes and self._suits(attribute, each.noun):
                    yield self._scored(
                        Description(each.noun, each.attributes | {attribute}), evidence[attribute]
                    )

    def _with_each_attribute(self, description: Description) -> Costs:
        """[examples, attributes]: the cost of each example's best object."""
        table = self.table
        if description == Description(None):
            return table.least(table.attributes)
        costs = description.costs(table.nouns.T.__getitem__, table.attributes.T.__getitem__)
        order = np.argsort(costs[table.choices], axis=1, kind="stable")[:, :OBJECTS_TRIED]
        rows = np.take_along_axis(table.choices, order, axis=1)
        return (costs[rows, None] + table.attributes[rows]).min(axis=1)

    def _evidence(self, costs: Costs) -> Floats:
        """[examples, descriptions] to how much likelier each makes the right examples than chance does."""
        fits, count = _FIT.take(costs), self.contrast.right
        weights = np.concatenate([np.ones(count, np.float32), self.contrast.weights])
        return np.log(fits[:count]).sum(axis=0) - count * np.log(weights @ fits / weights.sum())

    def _scored(self, description: Description, evidence: float) -> tuple[Description, float]:
        text = self.contrast.right * self.words.scale * (description.vector(self.words) @ self._photos_lean)
        return description, float(
            evidence + TEXT_WEIGHT * text - self._penalties[list(description.attributes)].sum()
        )

    def _suits(self, attribute: int, noun: int | None) -> bool:
        """With no noun, it has to suit the objects that have it, so that no person is found by colour."""
        table = self.table
        if noun is None:
            rows = table.best_rows(-table.attributes[:, attribute].astype(np.float32))[: self.contrast.right]
            nouns = table.nouns[np.setdiff1d(rows, table.starts)].argmin(axis=1).tolist()
        else:
            nouns = [noun]
        name = self.vocabulary.attributes[attribute].name
        return all(self.vocabulary.applies(name, self.vocabulary.nouns[each].name) for each in nouns)

    @cached_property
    def _photos_lean(self) -> Floats:
        return self.contrast.difference(self.table.vectors(self.table.starts))

    @cached_property
    def _penalties(self) -> Floats:
        is_basic = [each.group.startswith("basic") for each in self.vocabulary.attributes]
        return np.where(is_basic, np.float32(BASIC_PENALTY), np.float32(OTHER_PENALTY))
