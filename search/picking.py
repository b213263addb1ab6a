"""Which of a photo's objects to show for a query, and why."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import exp, log

import numpy as np

from .language.plan import And, Node, Or, Related, Thing, seeks_a_thing, walk
from .language.writing import label
from .ranking.objects import Scope, is_individual
from .ranking.order import worth_showing
from .ranking.photos import cutoff
from .results import TermScore

MOST_SHOWN = 6
NEARLY_AS_GOOD = 0.5
"""Beside the best object for a thing, a hit shows those that score at least this share of it."""
SAME_OBJECT = 0.2
"""The share of the smaller of two regions that may lie in the other."""


@dataclass(frozen=True, eq=False)
class Pick:
    """An object that answers to one of the query's things."""

    offers: "_Offers"
    at: int
    """Its place among the candidates for that thing."""
    row: int
    log_p: float

    @property
    def group(self) -> int:
        return self.offers.group

    def repeats(self, other: "Pick") -> bool:
        """Regions overlap, and one bus may be three of them. Individuals are distinct however they lie."""
        if self.offers.individuals[self.at] and other.offers.individuals[other.at]:
            return False
        ours, theirs = (int.from_bytes(each.offers.footprints[each.at].tobytes()) for each in (self, other))
        return (ours & theirs).bit_count() > SAME_OBJECT * min(ours.bit_count(), theirs.bit_count())

    @property
    def terms(self) -> tuple[TermScore, ...]:
        return tuple(TermScore(name, exp(values[self.at])) for name, values in self.offers.terms)


class Picker:
    def __init__(self, scope: Scope, root: Node | None) -> None:
        self._photos = scope.photos
        things = [node for node in walk(root) if isinstance(node, Thing)]
        leading = [(_Offers(scope, thing, things), required) for thing, required in _leading(root, True)]
        self._offers = [offers for offers, _ in leading]
        self._required = {offers for offers, required in leading if required}
        firsts = list(_first_things(root))
        self._firsts = {offers for offers in self._offers if offers.thing in firsts}

    def picks(self, photo: int, only: int) -> list[Pick]:
        """One object for each thing that the query needs, and all others that fit well, or else `only`."""
        place = int(self._photos.searchsorted(photo))
        offered = sorted((pick for each in self._offers for pick in each.of(place)), key=lambda p: -p.log_p)
        picked: dict[int, Pick] = {}
        if only >= 0:
            picked[only] = next(pick for pick in offered if pick.row == only and pick.offers in self._firsts)
        bests = {pick.offers: pick for pick in picked.values()}
        for pick in offered:
            is_new = pick.row not in picked and pick.offers not in bests
            if is_new and (not picked or pick.offers in self._required):
                picked[pick.row] = bests[pick.offers] = pick
        for pick in offered if only < 0 else ():
            best, individuals = bests.get(pick.offers, pick), pick.offers.individuals
            is_stray = individuals[best.at] and not individuals[pick.at]
            is_close = pick.log_p >= best.log_p + log(NEARLY_AS_GOOD) and not is_stray
            if pick.log_p < pick.offers.cutoff or not (is_close or pick.offers.count):
                continue
            alike = [each for each in picked.values() if each.offers is pick.offers]
            has_room = len(alike) < pick.offers.count or (is_close and len(picked) < MOST_SHOWN)
            if has_room and not any(map(pick.repeats, alike)):
                picked.setdefault(pick.row, pick)
        for pick in list(picked.values()):
            for partner in pick.offers.partners_of(pick):
                picked.setdefault(partner.row, partner)
        return list(picked.values())


class _Offers:
    """The objects that one thing could be."""

    def __init__(self, scope: Scope, thing: Thing, things: list[Thing]) -> None:
        self.thing, self._matches = thing, scope.matches(thing)
        self.group = next(index for index, each in enumerate(things) if each is thing)
        self.cutoff, self.count = cutoff(thing, scope.fusion), thing.count or 0
        self.terms = [(label(node).replace('"', ""), values) for node, values in self._matches.parts]
        rows = self._matches.candidates.rows
        self.footprints = scope.snapshot.footprints(rows)
        self.individuals = is_individual(scope.snapshot.origins[rows])
        self._partners = [
            (_Offers(scope, related.thing, things), scope.partners(self._matches.candidates, related).rows)
            for related in _relations(thing)
        ]

    def of(self, place: int) -> list[Pick]:
        """In the photo at this place of the scope."""
        return [self._pick(at) for at in self._shown[place].tolist()]

    def partners_of(self, pick: Pick) -> Iterator[Pick]:
        for offers, rows in self._partners:
            candidates = offers._matches.candidates
            if (
                rows[pick.at] >= 0
                and not candidates.is_whole[at := candidates.rows.searchsorted(rows[pick.at])]
            ):
                yield (partner := offers._pick(int(at)))
                yield from offers.partners_of(partner)

    @cached_property
    def _shown(self) -> list[np.ndarray]:
        shown = np.flatnonzero(worth_showing(self._matches))
        return np.split(shown, shown.searchsorted(self._matches.candidates.firsts[1:]))

    def _pick(self, at: int) -> Pick:
        return Pick(self, at, self._matches.candidates.rows.item(at), self._matches.log_p.item(at))


def _leading(node: Node | None, required: bool) -> Iterator[tuple[Thing, bool]]:
    """The things that a photo should show, and whether each is needed or only an alternative."""
    if isinstance(node, Thing):
        yield node, required
    elif isinstance(node, And | Or):
        for part in node.parts:
            yield from _leading(part, required and isinstance(node, And))


def _first_things(node: Node | None) -> Iterator[Thing]:
    """Those whose objects are the hits of a search by object."""
    if isinstance(node, Thing):
        yield node
    elif isinstance(node, And | Or):
        for part in list(filter(seeks_a_thing, node.parts))[: 1 if isinstance(node, And) else None]:
            yield from _first_things(part)


def _relations(node: Node) -> Iterator[Related]:
    for trait in node.traits if isinstance(node, Thing) else node.parts if isinstance(node, And | Or) else ():
        yield from [trait] if isinstance(trait, Related) else _relations(trait)
