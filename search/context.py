"""A library at one moment, as a search sees it."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import get_args

import numpy as np

from ..core.rows import union
from ..formats.vocabulary import Vocabulary
from ..model.checkpoint import Checkpoint
from ..model.norms import Norms
from ..store.library import Library
from ..store.records import LabelField, TextField
from ..store.snapshot import Snapshot
from . import overview
from .errors import QueryError
from .language.chips import Facet
from .language.editing import with_examples
from .language.lexicon import Lexicon
from .language.plan import Field, Node, Term, TermKind, Thing
from .ranking.arrays import LogP, Rows
from .ranking.candidates import Candidates
from .ranking.census import Census
from .ranking.evidence import Evidence
from .ranking.filters import TEXT_FIELDS, Filters
from .ranking.names import Names
from .ranking.objects import Fusion, Scope
from .ranking.order import Ranking, Unit
from .ranking.phrases import Phrases
from .ranking.ranked import Sort
from .ranking.sentences import sentences_of
from .ranking.statements import Statements
from .ranking.unknown import Unknowns
from .teaching import Detectors, ExampleSet, Learner


class SearchContext:
    """A snapshot with its words, and whatever is worth keeping until the library changes."""

    def __init__(
        self,
        library: Library,
        detectors: Detectors,
        snapshot: Snapshot,
        concepts: list[str],
        phrases: Phrases | None,
    ) -> None:
        if phrases is None and snapshot.generation is not None:
            phrases = Phrases(Checkpoint.open(library.generations.folder(snapshot.generation)))
        self.library, self.snapshot, self.concepts, self.phrases = library, snapshot, concepts, phrases
        self.detectors = detectors
        vocabulary = phrases.vocabulary if phrases else Vocabulary.default()
        fields = LabelField.LACKS, LabelField.HAS, LabelField.CLASS
        labels = [word for field in fields for word in snapshot.labels(field)]
        self.lexicon = Lexicon(vocabulary, concepts, labels=labels)
        tags, places = snapshot.values(TextField.TAG), snapshot.values(TextField.PLACE)
        self.with_keywords = Lexicon(vocabulary, concepts, tags, places, labels)
        self._names = Names(snapshot, self.lexicon)
        self.filters = Filters(library, snapshot)
        self.statements = Statements(library, snapshot, self.lexicon)
        self.unknowns = Unknowns(snapshot, self.lexicon, self.filters, self.statements)

    def ranking(
        self, root: Node | None, text: str, examples: ExampleSet | None, by: Unit, sort: Sort, fusion: Fusion
    ) -> Ranking | None:
        """For a plan of this text. None if there is nothing to rank."""
        for value, choices in ((by, Unit), (sort, Sort), (fusion, Fusion)):
            if value not in get_args(choices):
                raise QueryError(f'"{value}" is none of: {", ".join(get_args(choices))}.')
        if self.phrases is None or not self.snapshot.photo_count:
            return None
        root = with_examples(root) if examples else root
        return Ranking(self._evidence(root, text, examples, by), root, fusion, by, sort)

    def by_words(self, thing: Thing, rows: Rows) -> LogP:
        """The probability that each of some objects is a thing of the vocabulary."""
        return self.by_each([thing], rows)[0]

    def by_each(self, things: Sequence[Thing], rows: Rows) -> list[LogP]:
        """The same for several things. A word that they share is scored once."""
        snapshot, evidence = self.snapshot, self._evidence(None)
        scope = Scope(evidence, photos := union(snapshot.photo_of.take(rows)), "product")
        rivals = {each.nouns: snapshot.listing(evidence.kinds_of(each.nouns), photos) for each in things}
        among = {nouns: Candidates.of(snapshot, photos, union(rows, own)) for nouns, own in rivals.items()}
        found = (scope.by_words(thing, among[thing.nouns]) for thing in things)
        return [each.log_p.take(each.candidates.rows.searchsorted(rows)) for each in found]

    @property
    def norms(self) -> Norms:
        return (self.phrases.checkpoint if self.phrases else Checkpoint.open()).norms

    @cached_property
    def learner(self) -> Learner:
        assert self.phrases
        return Learner(self.detectors, self.snapshot, self.phrases, self.by_each)

    def _evidence(
        self, root: Node | None, text: str = "", examples: ExampleSet | None = None, by: Unit = "photo"
    ) -> Evidence:
        assert self.phrases
        return Evidence(
            self.snapshot,
            self.phrases,
            self._names,
            self.filters,
            self.statements,
            self.unknowns,
            root=root,
            sentences=sentences_of(root, text, self.lexicon),
            concept=self.learner.concept,
            marks=partial(self.learner.marks, examples or ExampleSet(), by_photo=by == "photo"),
        )

    @cached_property
    def overview(self) -> list[Facet]:
        sample = Census.sampled(self.snapshot, np.flatnonzero(self.snapshot.live_photos), overview.SAMPLE)
        facets = (
            overview.facet_of(thing, ranking, sample, self.lexicon)
            for thing in (overview.common_things(self.snapshot, sample, self.norms) if self.phrases else ())
            if (ranking := self.ranking(thing, "", None, "photo", "relevance", "product"))
        )
        types = list(overview.MOST)
        return sorted(filter(None, facets), key=lambda facet: (types.index(facet.type), -facet.count))

    @cached_property
    def stale_files(self) -> int:
        """Those whose metadata an older release read only in part."""
        return self.library.status().stale

    def values(self, field: str) -> list[tuple[str, int]]:
        """What a filter can be set to, each with its number of photos or labels, the commonest first."""
        if field == Field.ALBUM:
            counts = {album.name: album.photos for album in self.library.albums.all()}
        elif field == TermKind.LABEL:
            labels = self.snapshot.labels(LabelField.HAS) | self.snapshot.labels(LabelField.CLASS)
            counts = {word: len(rows) for word, rows in labels.items()}
        elif field == Field.FOLDER:
            counts = {name: len(rows) for name, rows in self.snapshot.values(TextField.FOLDER).items()}
        elif field in TEXT_FIELDS and field not in (Field.NAME, Field.CAPTION):
            counts = {
                text: len(rows) for text, rows in self.snapshot.values(TEXT_FIELDS[Field(field)]).items()
            }
        else:
            counts = {}
        return sorted(counts.items(), key=lambda each: (-each[1], each[0]))

    def commonness(self, term: Term) -> float:
        """How many objects go by a noun. Attributes rank as a noun that the library has a few of."""
        if term.kind is not TermKind.NOUN:
            return 3
        return sum(self._objects_by_name.get(name, 0) for name in self.lexicon.narrower(term.name))

    @cached_property
    def _objects_by_name(self) -> dict[str, int]:
        return dict(zip(self.snapshot.names, np.bincount(self.snapshot.name_of).tolist(), strict=False))
