"""What one snapshot says about the terms of one query. Everything is looked up once, when first needed."""

from collections.abc import Callable, Iterable
from functools import cache

from ...formats.vocabulary import Kind as NounKind
from ...store.snapshot import Snapshot
from ..language.plan import Node, Term, TermKind, Thing, is_given, walk, wanted
from .arrays import Rows
from .filters import Filters
from .likeness import Likeness
from .names import Names, Nouns
from .phrases import Phrases
from .scorers import Marks, Prior, Scorer
from .sentences import Sentence
from .statements import Statements
from .unknown import Unknowns

LIKE_A_NOUN, LIKE_AN_ATTRIBUTE = 20, 10
"""The most that a likeness counts for. Only the clearest matches reach these."""


class Evidence:
    def __init__(
        self,
        snapshot: Snapshot,
        phrases: Phrases,
        names: Names,
        filters: Filters,
        statements: Statements,
        unknowns: Unknowns,
        *,
        root: Node | None,
        sentences: Iterable[Sentence],
        concept: Callable[[str], Scorer],
        marks: Callable[[Prior], Marks],
    ) -> None:
        self.snapshot, self.statements, self.unknowns = snapshot, statements, unknowns
        self.phrases, self.ranker = phrases, phrases.ranker
        self.vocabulary, self.lexicon = phrases.vocabulary, phrases.lexicon
        self.passing = filters.passing
        self.sentences = list(sentences)
        self.in_sentences = {node for each in self.sentences for node in (*each.texts, *each.things[1:])}
        """Nodes that count only through their sentence."""
        self.negated = set(walk(root)) - set(wanted(root))
        self.concept, self.marks = cache(concept), cache(marks)
        self.kinds_of, self.going_by, self.unsuited = names.kinds_of, names.going_by, names.unsuited
        self.like_nouns = cache(
            lambda nouns: Likeness(snapshot, phrases, phrases.of_nouns(nouns), LIKE_A_NOUN)
        )
        self.like_attribute = cache(
            lambda index: Likeness(snapshot, phrases, phrases.of_attribute(index), LIKE_AN_ATTRIBUTE)
        )
        self.like_text = cache(
            lambda text: Likeness(snapshot, phrases, phrases.particular(phrases.of_text(text)))
        )

    def sentence_of(self, subject: Node) -> Sentence | None:
        """Another thing of the query may equal its subject: "a man waves to a man"."""
        return next((each for each in self.sentences if each.things[0] is subject), None)

    def has_outline(self, thing: Thing) -> bool:
        """Whether it is an object within a photo, unlike "kitchen", "blurry" or free text."""
        nouns = [self.vocabulary.noun(noun.name) for noun in thing.nouns]
        if nouns:
            return any(noun and noun.kind is not NounKind.PLACE for noun in nouns)
        terms = [node for node in wanted(thing) if isinstance(node, Term)]
        if any(map(is_given, terms)):
            return True
        is_of_photo = all(map(self.lexicon.is_of_photo, terms))
        return all(term.kind is TermKind.ATTRIBUTE for term in terms) and not is_of_photo

    def is_of_scene(self, term: Term, nouns: Nouns) -> bool:
        """Whether it is an attribute such as "blurry", which an object shares with its whole photo."""
        return self.lexicon.is_of_photo(term) and not any(
            self.lexicon.applies(term.name, n.name) for n in nouns
        )

    def index_of(self, attribute: Term) -> int:
        index = self.vocabulary.attribute_index(attribute.name)
        assert index is not None
        return index

    def named(self, nouns: Nouns) -> Rows:
        """The objects that a person has said are one of these."""
        return self.statements.named(self.kinds_of(nouns))
