"""How likely each object of some photos is to be a thing: a product with a factor for each of its words."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from math import log
from typing import Literal

import numpy as np

from ...core.rows import union
from ..language.plan import (
    And,
    Filter,
    Node,
    Not,
    Or,
    Related,
    Share,
    Term,
    TermKind,
    Thing,
    children,
    is_given,
    walk,
    wanted,
)
from . import features
from .arrays import LEAST, NEVER, Flags, LogP, Rows, from_costs, from_flags, log_odds, log_sigmoid
from .candidates import Candidates, is_individual
from .evidence import Evidence
from .features import Reader
from .listing import Listing
from .names import Nouns
from .relations import Partners, Relation
from .scorers import Marks, Prior
from .sentences import Sentence, is_strict
from .weights import Reading

Fusion = Literal["product", "sum"]
Parts = list[tuple[Node, LogP]]

OUTLINE_SHOWN = 0.1
"""A hit shows an object rather than the whole photo if it scores at least this share of the photo's score."""
DOUBT = 0.02
"""That a part of a sentence was parsed wrong, and so does not have to hold."""


@dataclass(frozen=True, eq=False)
class Matches:
    candidates: Candidates
    log_p: LogP
    parts: Parts
    """The nouns, then each trait, with what it gave every candidate."""

    @cached_property
    def shown(self) -> Flags:
        """Every object with an outline, and the whole photo only where none of them comes close to it."""
        candidates = self.candidates
        outlined = candidates.best(np.where(candidates.is_whole, NEVER, self.log_p))
        shown = ~candidates.is_whole
        shown[candidates.firsts] = outlined < self.log_p[candidates.firsts] + log(OUTLINE_SHOWN)
        return shown & (self.log_p > NEVER)


class Scope:
    """Some photos of a snapshot. A search narrows its scope as it goes on to costlier steps."""

    def __init__(
        self, evidence: Evidence, photos: Rows, fusion: Fusion, *, is_optimistic: bool = False
    ) -> None:
        """An optimistic one reads no vector and no mask, and gives upper bounds."""
        self.evidence, self.snapshot, self.photos = evidence, evidence.snapshot, photos
        self.fusion: Fusion = fusion
        self._is_optimistic, self._log_p = is_optimistic, evidence.ranker.log_p
        self._listing = Listing(evidence, photos)
        self._matches: dict[tuple[Thing, Sentence | None], Matches] = {}
        self._candidates: dict[int, tuple[Rows | None, Candidates]] = {}
        self._traits: dict[tuple[Candidates, Node, Nouns], LogP] = {}
        self._partners: dict[tuple[Candidates, Related], Partners] = {}

    def candidates(self, thing: Thing) -> Candidates:
        listed = candidates_of(self.evidence, self._listing, thing)
        if id(listed) not in self._candidates:  # Holding the list keeps its id in use.
            self._candidates[id(listed)] = listed, Candidates.of(self.snapshot, self.photos, listed)
        return self._candidates[id(listed)][1]

    def matches(self, thing: Thing) -> Matches:
        if (key := (thing, self.evidence.sentence_of(thing))) not in self._matches:
            worded = self.by_words(thing, self.candidates(thing))
            self._matches[key] = self._refined(thing, worded) if is_marked(thing) else worded
        return self._matches[key]

    def by_words(self, thing: Thing, candidates: Candidates) -> Matches:
        parts = self.parts(thing, candidates)
        if sentence := self.evidence.sentence_of(thing):
            parts = self._as_a_sentence(sentence, candidates, parts)
        log_p = self.fuse(parts) if parts else np.zeros(len(candidates.rows), np.float32)
        return Matches(candidates, log_p, parts)

    def parts(self, thing: Thing, candidates: Candidates) -> Parts:
        """Each word's own probability. With no noun, the first trait's includes the choice of an object."""
        nodes = [Or(thing.nouns)] * bool(thing.nouns) + [
            trait
            for trait in thing.traits
            if trait not in self.evidence.in_sentences and not _is_marks(trait)
        ]
        parts = [(node, self._trait(candidates, node, thing.nouns)) for node in nodes]
        if parts and not thing.nouns and self.evidence.has_outline(thing):
            parts[0] = parts[0][0], parts[0][1] + self._prominence(thing, candidates)
        return parts

    def fuse(self, parts: Parts) -> LogP:
        """The product of some probabilities, or their mean. What is ruled out stays so."""
        product = reduce(np.add, (values for _, values in parts))
        graded = [values for node, values in parts if not is_crisp(node)]
        if self.fusion == "product" or len(graded) < 2:
            return product
        mean = reduce(np.logaddexp, graded) - np.float32(log(len(graded)))
        return np.where(product == NEVER, NEVER, mean)

    def by_photo(self, thing: Thing) -> LogP:
        """Each photo's best object, and that there are as many as the thing counts."""
        matches = self.matches(thing)
        return matches.candidates.best(matches.log_p) + self.counted(thing)

    def partners(self, candidates: Candidates, related: Related) -> Partners:
        if (key := (candidates, related)) not in self._partners:
            self._partners[key] = self.relation(candidates, related).partners()
        return self._partners[key]

    def relation(self, candidates: Candidates, related: Related) -> Relation:
        targets = self.matches(related.thing)
        log_p = targets.log_p + targets.candidates.spread(self.counted(related.thing))
        return Relation(self.evidence, related, candidates, targets.candidates, log_p)

    def count_reading(self, thing: Thing, log_p: LogP) -> Reading:
        """For each photo, from the probabilities of the thing's candidates."""
        assert thing.count
        candidates = self.candidates(thing)
        last = candidates.best(log_p) if thing.count == 1 else self._nth(candidates, log_p, thing.count)
        surplus = np.full_like(last, NEVER)
        # Ten people are no fewer than three. By the nouns alone, or a narrower query would have less surplus.
        if thing.nouns and thing not in self.evidence.negated:
            nouns = self._trait(candidates, Or(thing.nouns), thing.nouns)
            surplus = self._nth(candidates, nouns, thing.count + 1)
        return features.count(last, surplus)

    def sentence_reading(self, sentence: Sentence, candidates: Candidates, parts: Parts) -> Reading:
        subject, *others = sentence.things
        known = [values for node, values in parts if node not in sentence.asides]
        if subject.count and subject.nouns and not (sentence.is_a_phrase or self._is_optimistic):
            known.append(candidates.spread(self._log_p(self.count_reading(subject, reduce(np.add, known)))))
        known += [candidates.spread(self.by_photo(each)) for each in others]
        parsed = sum(
            (np.logaddexp(each + log(1 - DOUBT), log(DOUBT)) for each in known),
            np.zeros(len(candidates.rows), np.float32),
        )
        return self.reader(candidates).text(
            sentence.words, parsed, sentence.explained, is_a_phrase=sentence.is_a_phrase
        )

    def reader(self, candidates: Candidates) -> Reader:
        return Reader(self.evidence, candidates, self._is_optimistic)

    def _as_a_sentence(self, sentence: Sentence, candidates: Candidates, parts: Parts) -> Parts:
        """It needs its subject: a "blak hat" is at least a hat. For prose, any sign of the noun will do."""
        subject = sentence.things[0]
        log_p = self._log_p(self.sentence_reading(sentence, candidates, parts))
        if subject.nouns:
            nouns, least = parts[0][1], self.evidence.ranker.least
            is_missing = (
                self._is_unlisted(candidates, subject.nouns)
                if sentence.is_prose
                else candidates.best(nouns) < least
            )
            # Squeezed below the cut-off and not clipped, which keeps the order.
            excess = np.logaddexp(candidates.best(log_p) - least, 0) * is_missing
            log_p = np.where(nouns == NEVER, NEVER, log_p - candidates.spread(excess))
        said = Term(TermKind.TEXT, sentence.words)
        strict = [
            part for part in parts[bool(subject.nouns) :] if is_strict(part[0]) or part[0] in sentence.asides
        ]
        return [(said, self._judged(candidates, said, log_p)), *strict]

    def _refined(self, thing: Thing, worded: Matches) -> Matches:
        """Marks refine what the thing is. What narrows that stays a factor, and so still adds no match."""
        candidates, examples = worded.candidates, next(filter(_is_marks, thing.traits))
        if self._is_optimistic:
            return replace(worded, log_p=np.zeros_like(worded.log_p))
        marks, own = marks_of(self.evidence, thing), [part for part in worded.parts if not _narrows(part[0])]
        words = self.fuse(own) if own else None
        refined = log_sigmoid(marks.shift(candidates.rows) + (0 if words is None else log_odds(words)))
        is_affirmed = np.isin(candidates.rows, marks.affirmed)
        if thing.nouns and words is not None:  # Likeness alone makes no match of a photo without the noun.
            is_unlisted = candidates.spread(self._is_unlisted(candidates, thing.nouns)) & ~is_affirmed
            refined = np.where(is_unlisted, np.minimum(refined, words), refined)
        log_p = refined = self._judged(candidates, examples, refined)
        for node, values in worded.parts:
            if _narrows(node):
                log_p = log_p + np.where(is_affirmed & isinstance(node, Related), np.float32(0), values)
        return Matches(candidates, log_p, [*worded.parts, (examples, refined)])

    def counted(self, thing: Thing) -> LogP:
        """A sentence counts for itself, unless it is a phrase with a noun."""
        sentence = self.evidence.sentence_of(thing)
        is_said = sentence and not (sentence.is_a_phrase and thing.nouns)
        if thing.count is None or self._is_optimistic or is_said:
            return np.zeros(len(self.photos), np.float32)
        return self._log_p(self.count_reading(thing, self.matches(thing).log_p))

    def _nth(self, candidates: Candidates, log_p: LogP, place: int) -> LogP:
        """For each photo, that of the individual in this place, counting from 1."""
        counted = np.flatnonzero(is_individual(self.snapshot.origins[candidates.rows]))
        counted = counted[np.lexsort((-log_p[counted], candidates.owners[counted]))]
        owners = candidates.owners[counted]
        is_nth = np.arange(len(owners)) - np.searchsorted(owners, owners) == place - 1
        nth = np.full(len(self.photos), NEVER)
        nth[owners[is_nth]] = log_p[counted[is_nth]]
        return nth

    def _trait(self, candidates: Candidates, node: Node, nouns: Nouns) -> LogP:
        key = candidates, node, nouns
        if key not in self._traits:
            self._traits[key] = self._scored(candidates, node, nouns)
        return self._traits[key]

    def _scored(self, candidates: Candidates, node: Node, nouns: Nouns) -> LogP:
        match node:
            case Or(parts) if parts == nouns:
                return self._nouns(candidates, nouns)
            case Term(TermKind.ATTRIBUTE):
                return self._attribute(candidates, node, nouns)
            case Share(above, share):
                shares = self.snapshot.shares[candidates.rows]
                return from_flags((shares >= share if above else shares <= share) & ~candidates.is_whole)
            case And(parts):
                return self.fuse([(part, self._trait(candidates, part, nouns)) for part in parts])
            case Or(parts):
                return reduce(np.maximum, (self._trait(candidates, part, nouns) for part in parts))
            case Related() if self._is_optimistic:
                return candidates.spread(self.relation(candidates, node).ceiling())
            case Related():
                return self.partners(candidates, node).log_p
            case Term(_, _, least) if not self._is_optimistic or is_given(node):
                log_p = self._term(candidates, node, nouns)
                return self._judged(candidates, node, log_p + _at_least(least, log_p))
            case Not(part) if not self._is_optimistic:
                negated = negation(self.evidence, part, self._trait(candidates, part, nouns))
                return self._judged(candidates, part, negated)
            case _:
                return np.zeros(len(candidates.rows), np.float32)

    def _nouns(self, candidates: Candidates, nouns: Nouns) -> LogP:
        evidence, reader, rows = self.evidence, self.reader(candidates), candidates.rows
        log_p = self._log_p(reader.presence(nouns))
        if evidence.has_outline(Thing(nouns)):
            choice = reader.choice(nouns)
            # A stand-in speaks only for an object that was missed: a red wall makes no bird red.
            log_p = self._undisputed(candidates, log_p + self._log_p(choice) + choice.features["missed"])
        stored = from_costs(candidates.noun_costs(evidence.kinds_of(nouns)))
        is_unlisted = candidates.spread(self._is_unlisted(candidates, nouns))
        log_p += is_unlisted * evidence.ranker.least + _at_least(
            max(noun.least or 0 for noun in nouns), stored
        )
        return np.where(np.isin(rows, evidence.named(nouns)), np.float32(0), log_p)

    def _is_unlisted(self, candidates: Candidates, nouns: Nouns) -> Flags:
        """For each photo. Only the nouns' lists are searched for good matches."""
        costs = candidates.noun_costs(self.evidence.kinds_of(nouns))
        return candidates.best(from_costs(costs)) <= LEAST

    def _prominence(self, thing: Thing, candidates: Candidates) -> LogP:
        """What a person has said needs none, and nor does what passes a least score."""
        statements, terms = (
            self.evidence.statements,
            [each for each in wanted(thing) if isinstance(each, Term)],
        )
        if any(is_given(term) or term.least for term in terms):
            return np.zeros(len(candidates.rows), np.float32)
        log_p = self._log_p(self.reader(candidates).prominence())
        # Captions name few of a photo's blue things, so they tell what size is worth, and not how many count.
        log_p = self._undisputed(candidates, log_p - candidates.spread(log_p[candidates.firsts]))
        for term in terms:
            log_p[np.isin(candidates.rows, statements.answered(term.name)[0])] = 0
        return log_p

    def _undisputed(self, candidates: Candidates, log_p: LogP) -> LogP:
        """Or the whole photo would bring back what a person has denied of its object."""
        log_p[candidates.firsts[self.evidence.statements.disputed[self.photos]]] += LEAST
        return log_p

    def _attribute(self, candidates: Candidates, term: Term, nouns: Nouns) -> LogP:
        evidence, snapshot, rows = self.evidence, self.snapshot, candidates.rows
        if is_of_scene := evidence.is_of_scene(term, nouns):
            rows = candidates.spread(rows[candidates.firsts])
        if term.least:  # The query has said which score it trusts.
            log_p = from_costs(snapshot.costs(evidence.index_of(term), rows))
            log_p += _at_least(term.least, log_p)
        else:
            log_p = self._log_p(self.reader(candidates).attribute(term, nouns))
        if not (nouns or is_of_scene):
            log_p[evidence.unsuited(term.name).take(snapshot.name_of.take(rows))] += LEAST
        yes, no = evidence.statements.answered(term.name)
        log_p[np.isin(rows, no)] = NEVER if term.least else LEAST
        log_p[np.isin(rows, yes)] = 0
        return self._judged(candidates, term, log_p)

    def _term(self, candidates: Candidates, term: Term, nouns: Nouns) -> LogP:
        evidence, rows = self.evidence, candidates.rows
        if is_given(term):
            return from_flags(np.isin(rows, evidence.statements.labelled(term)))
        if term.kind is TermKind.CONCEPT:
            return evidence.concept(term.name).log_p(rows)
        words = " ".join([term.name, *(noun.name for noun in nouns[:1])])
        certain, explained = np.zeros(len(rows), np.float32), 1 - len(term.name.split()) / len(words.split())
        return self._log_p(self.reader(candidates).text(words, certain, explained, is_a_phrase=True))

    def _judged(self, candidates: Candidates, node: Node, log_p: LogP) -> LogP:
        return self.evidence.unknowns.masked(node, log_p, self.snapshot.photo_of.take(candidates.rows))


def candidates_of(evidence: Evidence, listing: Listing, thing: Thing) -> Rows | None:
    """By its words, and by the examples if it has any."""
    listed = listing.of(thing)
    if not is_marked(thing) or (alike := marks_of(evidence, thing).candidates()) is None:
        return listed
    if listed is None:
        return alike if len(_unnarrowed(thing).traits) == 1 else None
    return union(listed, alike)


def is_marked(thing: Thing) -> bool:
    return any(map(_is_marks, thing.traits))


def is_crisp(node: Node) -> bool:
    """Whether it simply holds or fails."""
    return isinstance(node, Share | Filter) or (
        isinstance(node, Not | And | Or) and all(map(is_crisp, children(node)))
    )


def negation(evidence: Evidence, part: Node, log_p: LogP) -> LogP:
    return from_flags(log_p == NEVER) if is_crisp(part) else evidence.ranker.negated(log_p)


def marks_of(evidence: Evidence, thing: Thing) -> Marks:
    def by_words(rows: Rows) -> LogP:
        photos = union(evidence.snapshot.photo_of.take(rows))
        candidates = Candidates.of(evidence.snapshot, photos, None)
        parts = Scope(evidence, photos, "product").by_words(thing, candidates).parts
        log_p = np.sum([values for node, values in parts if not _narrows(node)], axis=0)
        return log_p.take(candidates.rows.searchsorted(rows))

    return evidence.marks(Prior(_unnarrowed(thing), by_words))


def _unnarrowed(thing: Thing) -> Thing:
    return replace(thing, traits=tuple(each for each in thing.traits if not _narrows(each)))


def _narrows(trait: Node) -> bool:
    return any(isinstance(each, Not | Share | Related) for each in walk(trait))


def _is_marks(node: Node) -> bool:
    return isinstance(node, Term) and node.kind is TermKind.EXAMPLES


def _at_least(least: float | None, log_p: LogP) -> LogP:
    return from_flags(log_p >= (log(least) if least else NEVER))
