"""Which objects of some photos could be a good match for a thing. Its words point to them."""

from math import log

import numpy as np

from ...core.rows import union
from ...store.codecs import COST_PER_NAT, MAX_COST
from ..language.plan import And, Node, Or, Term, TermKind, Thing, wanted
from .arrays import NO_ROWS, Rows, runs
from .evidence import Evidence
from .names import Nouns

NEGLIGIBLE = 0.05
"""With no noun to go by, an object that scores less for an attribute is left to the whole photo."""


class Listing:
    """Columns are read only for these photos. What people have said or taught is listed for all."""

    def __init__(self, evidence: Evidence, photos: Rows) -> None:
        self._evidence, self._snapshot, self._photos = evidence, evidence.snapshot, photos
        self._lists: dict[Nouns | Node, Rows | None] = {}

    def of(self, thing: Thing) -> Rows | None:
        """None means any. Things with the same lead get the same array."""
        evidence, leads = self._evidence, list(filter(narrows, thing.traits))
        if not (thing.nouns or leads):
            is_only_said = not evidence.sentence_of(thing) and evidence.in_sentences.issuperset(thing.traits)
            return NO_ROWS if thing.traits and is_only_said else None
        lead = thing.nouns or min(leads, key=self._breadth)
        if lead not in self._lists:
            self._lists[lead] = self._by_nouns(lead) if isinstance(lead, tuple) else self._by_trait(lead)
        return self._lists[lead]

    def _breadth(self, trait: Node) -> int:
        """Concepts and labels have a shortlist, and an attribute of the whole photo rules out no object."""
        terms, lexicon = [node for node in wanted(trait) if isinstance(node, Term)], self._evidence.lexicon
        return max((term.kind is TermKind.ATTRIBUTE) + lexicon.is_of_photo(term) for term in terms)

    def _by_nouns(self, nouns: Nouns) -> Rows:
        listed = self._snapshot.listing(self._evidence.kinds_of(nouns), self._photos)
        return union(listed, named) if len(named := self._evidence.named(nouns)) else listed

    def _by_trait(self, trait: Node) -> Rows | None:
        match trait:
            case Term(TermKind.ATTRIBUTE):
                return NO_ROWS if self._evidence.lexicon.is_of_photo(trait) else self._likely(trait)
            case Term(TermKind.CONCEPT, name):
                return self._evidence.concept(name).candidates()
            case Term():
                return self._evidence.statements.labelled(trait)
            case And(parts):
                return self._by_trait(min(filter(narrows, parts), key=self._breadth))
            case Or(parts):
                lists = [rows for part in parts if (rows := self._by_trait(part)) is not None]
                return union(*lists) if len(lists) == len(parts) else None
            case _:
                raise TypeError(trait)

    def _likely(self, attribute: Term) -> Rows:
        """Every likely object, and each photo's best even if it is not, to order the weak matches."""
        snapshot, counts = self._snapshot, self._snapshot.counts[self._photos]
        rows, firsts = runs(snapshot.starts[self._photos], counts)
        costs = snapshot.costs(self._evidence.index_of(attribute), rows)
        limits = np.minimum.reduceat(costs, firsts).clip(round(-COST_PER_NAT * log(NEGLIGIBLE)), MAX_COST - 1)
        likely = rows[costs <= np.repeat(limits, counts)]
        affirmed, _ = self._evidence.statements.answered(attribute.name)
        return union(likely, affirmed) if len(affirmed) else likely


def narrows(trait: Node) -> bool:
    match trait:
        case And(parts):
            return any(map(narrows, parts))
        case Or(parts):
            return all(map(narrows, parts))
        case _:
            return isinstance(trait, Term) and trait.kind not in (TermKind.TEXT, TermKind.EXAMPLES)
