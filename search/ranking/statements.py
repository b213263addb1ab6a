"""What people have said of a snapshot's objects, in labels and corrections. It overrules the model."""

from collections.abc import Collection, Iterable
from functools import cached_property, lru_cache

import numpy as np

from ...core.rows import union
from ...formats.vocabulary import normalise
from ...store.codecs import MAX_COST
from ...store.library import Library
from ...store.records import Correction, CorrectionKind, LabelField, Stage
from ...store.snapshot import Snapshot
from ..language.lexicon import Lexicon
from ..language.plan import Term, TermKind
from .arrays import Flags, Rows, runs

REMEMBERED = 64

_ANSWERS = (CorrectionKind.HAS, CorrectionKind.LACKS)
_DISPUTES = (CorrectionKind.LACKS, CorrectionKind.RENAME, CorrectionKind.REJECT)


class Statements:
    def __init__(self, library: Library, snapshot: Snapshot, lexicon: Lexicon) -> None:
        self._library, self._snapshot, self._lexicon = library, snapshot, lexicon
        self.named = lru_cache(REMEMBERED)(self._named)
        self.answered = lru_cache(REMEMBERED)(self._answered)
        self.labelled = lru_cache(REMEMBERED)(self._labelled)

    @cached_property
    def disputed(self) -> Flags:
        """The photos in which someone has said that the model is wrong."""
        return self._photos(each for each in self._corrections if each.kind in _DISPUTES)

    def _labelled(self, term: Term) -> Rows:
        """The objects that were given this id, or this class or attribute."""
        if term.kind is TermKind.ID:
            return np.flatnonzero(self._snapshot.labelled(LabelField.ID, term.name))
        given = (self._snapshot.labelled(field, term.name) for field in (LabelField.CLASS, LabelField.HAS))
        return union(*map(np.flatnonzero, given), self._called({term.name}, self._renamings))

    def _answered(self, attribute: str) -> tuple[Rows, Rows]:
        """The objects that are said to have one of our attributes, and to lack it."""
        yes, no = (
            union(self._corrected(kind, attribute, cost), *labels.get(attribute, ()))
            for kind, cost, labels in zip(_ANSWERS, (0, MAX_COST), self._answers, strict=True)
        )
        return yes, no

    def _corrected(self, kind: CorrectionKind, attribute: str, cost: int) -> Rows:
        """The snapshot has the correction as this cost, on every piece of its thing."""
        snapshot, index = self._snapshot, self._lexicon.vocabulary.attribute_index(attribute)
        assert index is not None
        photos = [at for each, at in self._corrections.items() if (each.kind, each.word) == (kind, attribute)]
        rows, _ = runs(snapshot.starts[photos], snapshot.counts[photos])
        return rows[snapshot.costs(index, rows) == cost]

    def _named(self, nouns: frozenset[str]) -> Rows:
        """The objects that are said to be one of these. Who calls a suitcase purple calls it a suitcase."""
        given = (rows for noun in nouns for rows in self._classes.get(noun, ()))
        return union(*given, self._called(nouns, self._renamings), self._called(nouns, self._affirmations))

    def _called(self, names: Collection[str], rows: Rows) -> Rows:
        snapshot = self._snapshot
        return rows[[snapshot.names[name] in names for name in snapshot.name_of[rows]]]

    def _objects(self, kind: CorrectionKind) -> Rows:
        """Those with such a correction. A given object's is in its labels."""
        is_given = self._snapshot.at_stage(Stage.GIVEN)
        anchors = [
            each.anchor for each, at in self._corrections.items() if each.kind is kind and not is_given[at]
        ]
        ids = self._library.objects.attach(anchors) if anchors else []
        rows = self._snapshot.rows_of([each for each in ids if each is not None])
        return np.unique(rows[rows >= 0])

    def _photos(self, corrections: Iterable[Correction]) -> Flags:
        photos = np.zeros(self._snapshot.photo_count, bool)
        photos[[self._corrections[each] for each in corrections]] = True
        return photos

    @cached_property
    def _corrections(self) -> dict[Correction, int]:
        """Each with the row of its photo."""
        made = self._library.corrections.all()
        photos = self._library.photos.by_hash({each.anchor.photo_hash for each in made})
        made = [each for each in made if each.anchor.photo_hash in photos]
        rows = self._snapshot.photo_rows_of([photos[each.anchor.photo_hash].id for each in made])
        return {each: row for each, row in zip(made, rows.tolist(), strict=True) if row >= 0}

    @cached_property
    def _renamings(self) -> Rows:
        return self._objects(CorrectionKind.RENAME)

    @cached_property
    def _affirmations(self) -> Rows:
        return self._objects(CorrectionKind.HAS)

    @cached_property
    def _classes(self) -> dict[str, list[Rows]]:
        return self._by_our_word(LabelField.CLASS)

    @cached_property
    def _answers(self) -> list[dict[str, list[Rows]]]:
        return [self._by_our_word(LabelField.HAS), self._by_our_word(LabelField.LACKS)]

    def _by_our_word(self, field: LabelField) -> dict[str, list[Rows]]:
        read = self._lexicon.noun if field is LabelField.CLASS else self._lexicon.attribute
        found: dict[str, list[Rows]] = {}
        for word, rows in self._snapshot.labels(field).items():
            if term := read(normalise(word)):
                found.setdefault(term.name, []).append(rows)
        return found
