"""A guess at every photo's score, in a few passes over the columns. It decides which are scored first."""

from functools import reduce

import numpy as np

from ...store.codecs import MAX_COST, to_probabilities
from ...store.derived.segment import Segment
from ..language.plan import And, Filter, Node, Not, Or, Related, Share, Term, TermKind, Thing, is_given
from .arrays import LEAST, LogP, Rows, complement, log_odds, log_sigmoid
from .candidates import Candidates, is_individual
from .evidence import Evidence
from .features import SMALLEST, Reader
from .objects import is_marked, marks_of
from .photos import factors

SOFTNESS = 0.5
"""Of a stored score's log-odds, as the ranker trusts none of them fully."""
ECHO = 0.5
"""How much the whole photo counts beside its best object."""
SIZE = 0.5
"""How much the log of an object's share of the frame counts, where no noun says what to look for."""

_ODDS = log_odds(np.log(to_probabilities(np.arange(MAX_COST + 1).clip(0.25)))) * np.float32(SOFTNESS)
_HAS, _LACKS = log_sigmoid(_ODDS), log_sigmoid(-_ODDS)
_SIZES = np.log(np.arange(1 << 14, dtype=np.uint16).view(np.float16).clip(SMALLEST, 1).astype(np.float32))
"""By the bits of a share, which NumPy is slow to widen."""


def promise(evidence: Evidence, node: Node | None) -> LogP:
    match node:
        case Thing():
            return _of_thing(evidence, node)
        case Related(thing=thing):
            return _of_thing(evidence, thing)
        case And():
            return reduce(np.add, (promise(evidence, part) for part in factors(evidence, node)))
        case Or(parts):
            return reduce(np.maximum, (promise(evidence, part) for part in parts))
        case Not(Thing() | Related() as part):
            return complement(promise(evidence, part).clip(max=0))
        case Filter():
            return LEAST * ~evidence.passing(node)
        case Term() if is_given(node):
            return _of_objects(evidence, evidence.statements.labelled(node), np.float32(0))
        case Term(TermKind.CONCEPT, name):
            rows = evidence.concept(name).leading()
            return _of_objects(evidence, rows, evidence.concept(name).log_p(rows))
        case Term(TermKind.TEXT, words) if node not in evidence.in_sentences:
            return _of_words(evidence, words, promise(evidence, None), 0, is_a_phrase=True)
        case _:
            return np.zeros(evidence.snapshot.photo_count, np.float32)


def _of_thing(evidence: Evidence, thing: Thing) -> LogP:
    guess = np.concatenate([_by_columns(evidence, thing, each) for each in evidence.snapshot.segments])
    guess += sum(promise(evidence, trait) for trait in thing.traits)
    if sentence := evidence.sentence_of(thing):
        guess += sum(promise(evidence, other) for other in sentence.things[1:])
        guess = _of_words(
            evidence, sentence.words, guess, sentence.explained, is_a_phrase=sentence.is_a_phrase
        )
    if is_marked(thing):
        rows = (marks := marks_of(evidence, thing)).leading()
        guess += _of_objects(evidence, rows, log_sigmoid(marks.shift(rows)))
    return guess


def _by_columns(evidence: Evidence, thing: Thing, segment: Segment) -> LogP:
    """Each photo's best object and the photo as a whole, by their nouns, attributes and sizes."""
    starts, traits = segment.starts, And(thing.traits)
    whole = np.zeros(len(starts), np.float32) + _of_traits(evidence, traits, segment, starts)
    if thing.nouns:
        rows, costs = segment.nouns(evidence.kinds_of(thing.nouns))
        owners, is_one = segment.photo_of.take(rows), _HAS.take(costs)
        wholes, about = np.flatnonzero(starts.take(owners) == rows), np.full(len(starts), _HAS[MAX_COST])
        about[owners.take(wholes)] = is_one.take(wholes)
        whole += about
        best = np.full(len(starts), 2 * LEAST)
        np.maximum.at(best, owners, is_one + _of_traits(evidence, traits, segment, rows))
        if thing.count:
            individuals = to_probabilities(costs) * is_individual(segment["origins"][rows])
            whole -= np.abs(np.bincount(owners, individuals, len(starts)) - thing.count) / ECHO
    elif evidence.has_outline(thing):
        guesses = _SIZES.take(segment["shares"].view(np.uint16)) * np.float32(SIZE)
        guesses += _of_traits(evidence, traits, segment, slice(None))
        best = np.maximum.reduceat(guesses, starts)
    else:
        return whole
    return best + np.float32(ECHO) * whole


def _of_traits(evidence: Evidence, node: Node, segment: Segment, rows: Rows | slice) -> LogP | np.float32:
    match node:
        case Term(TermKind.ATTRIBUTE):
            return _HAS.take(segment.costs(evidence.index_of(node), rows))
        case Not(Term(TermKind.ATTRIBUTE) as term):
            return _LACKS.take(segment.costs(evidence.index_of(term), rows))
        case Share(above, share):
            return LEAST * ((segment["shares"][rows] >= share) != above)
        case And(parts) | Or(parts) if parts:
            join = np.add if isinstance(node, And) else np.maximum
            return reduce(join, (_of_traits(evidence, part, segment, rows) for part in parts))
        case _:
            return np.float32(0)


def _of_objects(evidence: Evidence, rows: Rows, log_p: LogP | np.float32) -> LogP:
    """A photo with none of these objects comes after all that have one."""
    best = np.full(evidence.snapshot.photo_count, 4 * LEAST)
    np.maximum.at(best, evidence.snapshot.photo_of.take(rows), np.maximum(log_p, 2 * LEAST))
    return best


def _of_words(evidence: Evidence, words: str, parsed: LogP, explained: float, *, is_a_phrase: bool) -> LogP:
    wholes = Candidates.wholes(evidence.snapshot, np.arange(evidence.snapshot.photo_count))
    reader = Reader(evidence, wholes, is_optimistic=True)
    return evidence.ranker.log_p(reader.text(words, parsed, explained, is_a_phrase=is_a_phrase))
