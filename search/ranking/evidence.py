"""What one snapshot says about the terms of one query. Everything is looked up once, when first needed."""

from collections.abc import Callable, Iterable
from functools import cache

import numpy as np

from ...model.vocabulary import Kind as NounKind
from ...store.snapshot import Snapshot
from ..language.plan import And, Filter, Kind, Node, Or, Related, Term, Thing, wanted
from . import formula
from .arrays import Flags, LogP, Rows, log_sigmoid
from .phrases import Phrases, Vector
from .scorers import AttributeScorer, NounScorer, PhotoAttributeScorer, Remembering, Scorer, TextScorer

Nouns = tuple[Term, ...]


class Evidence:
    def __init__(
        self,
        snapshot: Snapshot,
        phrases: Phrases,
        taught: Callable[[Term], Scorer],
        passing: Callable[[Filter], Flags],
        corrected: Flags,
    ) -> None:
        """`taught` gives the scorer of a concept or of the examples, and `passing` a filter's photos.

        `corrected` marks the photos in which a user rejected or renamed an object.
        """
        self.snapshot = snapshot
        self.vocabulary = phrases.vocabulary
        self.passing = cache(passing)
        self.corrected = corrected
        self._phrases = phrases
        self._is_of_photo = phrases.lexicon.is_of_photo
        self._taught = taught
        self._scorers: dict[object, Scorer] = {}
        self._candidates: dict[Scorer, Rows | None] = {}
        self._similarities: dict[bytes, LogP] = {}

    def of_nouns(self, nouns: Nouns) -> Scorer:
        key = frozenset(name for noun in nouns for name in self.vocabulary.narrower(noun.name))
        if key not in self._scorers:
            self._scorers[key] = NounScorer(self.snapshot, sorted(key))
        return self._scorers[key]

    def of_term(self, term: Term, nouns: Nouns) -> Scorer:
        """The scorer of a trait of these nouns."""
        key = term.kind, term.name, nouns
        if key not in self._scorers:
            self._scorers[key] = self._scorer(term, nouns)
        return self._scorers[key]

    def candidates(self, thing: Thing) -> Rows | None:
        """The only objects that could be a good match. None means any."""
        if thing.nouns:
            return self._candidates_of(self.of_nouns(thing.nouns))
        leads = [trait for trait in thing.traits if self._narrows(trait)]
        return self._candidates_for(min(leads, key=self._breadth)) if leads else None

    def has_outline(self, thing: Thing) -> bool:
        """Whether it is an object within a photo, unlike "kitchen", "blurry" or free text."""
        nouns = [self.vocabulary.noun(noun.name) for noun in thing.nouns]
        if nouns:
            return any(noun and noun.kind is not NounKind.PLACE for noun in nouns)
        terms = [node for node in wanted(thing) if isinstance(node, Term)]
        return all(term.kind is Kind.ATTRIBUTE for term in terms) and not all(map(self._is_of_photo, terms))

    def support(self, thing: Thing, photos: Rows) -> LogP:
        """How far each whole photo agrees with the thing's phrase, which is the sum of its words' vectors."""
        vectors = list(self._word_vectors(thing))
        if not vectors:
            return np.zeros(len(photos), np.float32)
        words = self._phrases.words
        cosines = np.sum(self._similarities_to(vectors, photos), axis=0) / np.linalg.norm(
            np.sum(vectors, axis=0)
        )
        return formula.SUPPORT_WEIGHT * log_sigmoid(
            words.scale * cosines + (words.bias - formula.SUPPORT_MIDPOINT)
        )

    def prepare_support(self, attributes: Iterable[Term], photos: Rows) -> None:
        """Reads these photos' vectors once for many words."""
        self._similarities_to([self._phrases.of_word(term) for term in attributes], photos)

    def _scorer(self, term: Term, nouns: Nouns) -> Scorer:
        snapshot = self.snapshot
        if term.kind is Kind.TEXT:
            contrast = self._phrases.of_text(term.name, nouns) - self._phrases.rival(nouns)
            slope, intercept = formula.TEXT_ON_NOUN if nouns else formula.TEXT_ALONE
            scorer = TextScorer(snapshot, contrast, slope * self._phrases.words.scale, intercept)
            return Remembering(scorer, snapshot.object_count)
        index = self.vocabulary.attribute_index(term.name)
        if term.kind is not Kind.ATTRIBUTE or index is None:
            return Remembering(self._taught(term), snapshot.object_count)
        if self._is_of_photo(term) and not any(
            self.vocabulary.applies(term.name, noun.name) for noun in nouns
        ):
            return PhotoAttributeScorer(snapshot, index)
        if nouns:
            return AttributeScorer(snapshot, index, None)
        unsuited = self._phrases.lexicon.unsuited_nouns(term.name)
        return AttributeScorer(snapshot, index, np.array([name in unsuited for name in snapshot.names], bool))

    def _narrows(self, trait: Node) -> bool:
        match trait:
            case And(parts):
                return any(map(self._narrows, parts))
            case Or(parts):
                return all(map(self._narrows, parts))
            case _:
                return isinstance(trait, Term)

    def _breadth(self, trait: Node) -> int:
        """Text and concepts have a shortlist, and an attribute of the whole photo rules out no object."""
        terms = [node for node in wanted(trait) if isinstance(node, Term)]
        return max((term.kind is Kind.ATTRIBUTE) + self._is_of_photo(term) for term in terms)

    def _candidates_for(self, trait: Node) -> Rows | None:
        match trait:
            case Term():
                return self._candidates_of(self.of_term(trait, ()))
            case And(parts):
                return self._candidates_for(min(filter(self._narrows, parts), key=self._breadth))
            case Or(parts):
                lists = [rows for part in parts if (rows := self._candidates_for(part)) is not None]
                return np.unique(np.concatenate(lists)) if len(lists) == len(parts) else None
            case _:
                return None

    def _candidates_of(self, scorer: Scorer) -> Rows | None:
        if scorer not in self._candidates:
            self._candidates[scorer] = scorer.candidates()
        return self._candidates[scorer]

    def _word_vectors(self, thing: Thing) -> Iterable[Vector]:
        if thing.nouns:
            yield np.mean([self._phrases.of_word(noun) for noun in thing.nouns], axis=0)
        for trait in thing.traits:
            yield from self._trait_vectors(trait, thing.nouns)

    def _trait_vectors(self, trait: Node, nouns: Nouns) -> Iterable[Vector]:
        match trait:
            case Term(Kind.ATTRIBUTE):
                yield self._phrases.of_word(trait)
            case Term(Kind.TEXT, text):
                yield self._phrases.of_text(text, nouns)
            case Related(_, thing):
                yield from self._word_vectors(thing)
            case And(parts):
                yield from (vector for part in parts for vector in self._trait_vectors(part, nouns))
            case Or(parts):
                if vectors := [vector for part in parts for vector in self._trait_vectors(part, nouns)]:
                    yield np.mean(vectors, axis=0)
            case _:
                return

    def _similarities_to(self, vectors: list[Vector], photos: Rows) -> list[LogP]:
        columns = []
        for vector in vectors:
            if (key := vector.tobytes()) not in self._similarities:
                self._similarities[key] = np.full(self.snapshot.photo_count, np.nan, np.float32)
            columns.append(self._similarities[key])
        known = [column[photos] for column in columns]
        missing = [place for place, values in enumerate(known) if np.isnan(values).any()]
        if missing:
            queries = np.stack([vectors[place] for place in missing])
            found = self.snapshot.vectors.similarities(queries, self.snapshot.starts[photos])
            for place, values in zip(missing, found.T, strict=True):
                columns[place][photos] = known[place] = values
        return known
