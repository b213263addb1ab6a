"""The features of each factor of a score, for each candidate. More of one never makes a match less likely.

Most come from a byte of the score columns, and are their own bounds. A likeness needs a vector, so an
optimistic reader puts its limit in its place.
"""

from dataclasses import dataclass

import numpy as np

from ...formats.vocabulary import Kind as NounKind
from ...store.codecs import MAX_COST, to_probabilities
from ..language.grammar import Contact
from ..language.plan import Term
from .arrays import LEAST, NEVER, Flags, Floats, LogP, best_in_runs, complement, log_odds
from .candidates import Candidates, is_individual
from .evidence import Evidence
from .likeness import Likeness
from .names import Nouns
from .unknown import COUNTED
from .weights import Reading

FACTORS = (
    *("thing", "belonging", "setting", "choice", "anything", "colour", "action", "attribute", "scene"),
    *("wearing", "beside", "above", "count", "phrase", "sentence"),
)
"""Each has weights of its own."""
SMALLEST = 1e-3
"""The least probability of a noun that is stored, and the least share of the frame that is told apart."""

_LOG_P = np.log(to_probabilities(np.arange(MAX_COST + 1)).clip(SMALLEST))
_LOG_ODDS = log_odds(np.log(to_probabilities(np.arange(MAX_COST + 1).clip(0.25))))
"""By cost. A cost of 0 stands for everything up to half a step."""
_FACTOR_OF_TYPE = {"color": "colour", "tone": "colour", "action": "action", "pose": "action"}
_FACTOR_OF_CONTACT = {Contact.WITHIN: "wearing", Contact.TOUCHING: "beside", Contact.NEAR: "beside"}


@dataclass(frozen=True)
class Reader:
    evidence: Evidence
    candidates: Candidates
    is_optimistic: bool = False

    def presence(self, nouns: Nouns) -> Reading:
        """That the photo shows one of the nouns. The same for all its candidates."""
        evidence, candidates = self.evidence, self.candidates
        own, about = self._nouns(nouns)
        best = candidates.spread(best_in_runs(own, candidates.firsts))
        like = evidence.like_nouns(nouns)
        of_photo, kinds = self._of_photos(like), evidence.lexicon.kinds_of(nouns)
        is_belonging, is_setting = (
            kinds <= {NounKind.WORN, NounKind.PART},
            kinds <= {NounKind.STUFF, NounKind.PLACE},
        )
        return Reading(
            "belonging" if is_belonging else "setting" if is_setting else "thing",
            {
                "sureness": log_odds(own)[best],
                "named": self._is_named(nouns)[best],
                "about": log_odds(about),
                "photo likeness": of_photo,
                "photo logit": of_photo + like.level,
                "object logit": self._of_objects(like)[best] + like.level,
                # With these two, the same faint sign means a spoon, but not a penguin.
                "prevalence": np.full_like(own, evidence.ranker.log_prevalence(evidence.kinds_of(nouns))),
                "familiar": np.full_like(own, not COUNTED.isdisjoint(evidence.kinds_of(nouns))),
            },
        )

    def choice(self, nouns: Nouns) -> Reading:
        """That this object is the one. A region or the whole photo can speak for one that was missed."""
        candidates, is_whole = self.candidates, self.candidates.is_whole
        own, _ = self._nouns(nouns)
        best = candidates.spread(best_in_runs(own, candidates.firsts))
        like = self._of_objects(self.evidence.like_nouns(nouns))
        individual = is_individual(self.evidence.snapshot.origins.take(candidates.rows))
        best_individual = candidates.spread(candidates.best(np.where(individual, own, NEVER)))
        return Reading(
            "choice",
            {
                "outlined": ~is_whole,
                "lead": (own - own[best]) * ~is_whole,
                "likeness lead": np.minimum(like - like[best], 0) * ~is_whole,
                "named": self._is_named(nouns),
                "individual": individual,
                "size": self._sizes,
                "missed": complement(np.where(is_whole, own[best], best_individual)) * ~individual,
            },
        )

    def prominence(self) -> Reading:
        """That an object is worth finding, where the query has no noun."""
        return Reading("anything", {"size": self._sizes})

    def attribute(self, term: Term, nouns: Nouns) -> Reading:
        evidence, candidates = self.evidence, self.candidates
        index = evidence.index_of(term)
        score = _LOG_ODDS.take(evidence.snapshot.costs(index, candidates.rows))
        echo, like = candidates.spread(score[candidates.firsts]), evidence.like_attribute(index)
        if evidence.is_of_scene(term, nouns):
            return Reading("scene", {"score": echo, "photo likeness": self._of_photos(like)})
        # The whole photo's score speaks of an object as far as the photo is about its noun, or filled by it.
        closeness = np.exp((self._nouns(nouns)[1] if nouns else self._sizes) / 2)
        return Reading(
            _FACTOR_OF_TYPE.get(evidence.lexicon.type_of(term), "attribute"),
            {
                "score": score * ~candidates.is_whole,
                "stand-in's score": score * candidates.is_whole,
                "echo": echo * closeness,
                "photo likeness": self._of_photos(like),
                "object likeness": self._of_objects(like),
            },
        )

    def text(self, words: str, parsed: LogP, explained: float, *, is_a_phrase: bool) -> Reading:
        """That some words describe the photo, and this object in it. `parsed` is by those that are known."""
        like, candidates = self.evidence.like_text(words), self.candidates
        of_photo = candidates.spread(like.of_photos(candidates))
        if self.is_optimistic:
            of_object = candidates.spread(like.of_best_objects(candidates.photos))
        else:
            of_object = like.of_objects(candidates)
        return Reading(
            "phrase" if is_a_phrase else "sentence",
            {
                "photo likeness": of_photo,
                "object likeness": of_object,
                "level": np.full_like(of_photo, like.level),
                "parse": parsed,
                "explained parse": parsed * np.float32(explained),
                "explained": np.full_like(of_photo, explained),
            },
        )

    def _nouns(self, nouns: Nouns) -> tuple[LogP, LogP]:
        """Each object's probability of being one, and its whole photo's of being about one."""
        candidates = self.candidates
        own = _LOG_P.take(candidates.noun_costs(self.evidence.kinds_of(nouns)))
        about = candidates.spread(own[candidates.firsts])
        own[candidates.firsts] = _LOG_P[-1]
        return own, about

    def _is_named(self, nouns: Nouns) -> Flags:
        return self.evidence.going_by(nouns).take(self.evidence.snapshot.name_of.take(self.candidates.rows))

    @property
    def _sizes(self) -> Floats:
        return np.log(
            self.evidence.snapshot.shares.take(self.candidates.rows).astype(np.float32).clip(SMALLEST, 1)
        )

    def _of_photos(self, like: Likeness) -> Floats:
        if self.is_optimistic:
            return np.full(len(self.candidates.rows), like.limit, np.float32)
        return self.candidates.spread(like.of_photos(self.candidates))

    def _of_objects(self, like: Likeness) -> Floats:
        if self.is_optimistic:
            return np.full(len(self.candidates.rows), like.limit, np.float32)
        return like.of_objects(self.candidates)


def placement(contact: Contact, target: LogP, fit: Floats, is_unplaced: Flags) -> Reading:
    """That a subject has its target. A whole photo that stands in for either has no place, and fits half."""
    return Reading(
        _FACTOR_OF_CONTACT.get(contact, "above"),
        {"target": log_odds(np.maximum(target, LEAST)), "fit": np.where(is_unplaced, np.float32(0.5), fit)},
    )


def count(last: LogP, surplus: LogP) -> Reading:
    """That there are so many, from the worst of that many individuals and the best of the rest."""
    return Reading("count", {"last": log_odds(np.maximum(last, LEAST / 2)), "no more": complement(surplus)})
