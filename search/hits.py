"""From ranked rows to hits: which objects to show, and why, in a fixed number of SQL statements."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import exp

import numpy as np

from ..model.geometry import Box
from ..model.masks import Mask
from ..model.objects import WHOLE_PHOTO, Origin
from ..model.vocabulary import Vocabulary
from ..store.library import Library
from ..store.records import StoredObject, StoredPhoto
from .language.plan import And, Kind, Node, Or, Related, Term, Thing, seeks_a_thing, walk, wanted
from .language.writing import label
from .ranking.objects import Scope
from .ranking.order import Ranked, Ranking, worth_showing
from .ranking.photos import cutoff
from .results import Hit, PhotoObject, TermScore

LIKELY = 0.5
"""An attribute that was not asked about is listed from this probability on."""
LISTED_IN_HITS = 8
MOST_OBJECTS_SHOWN = 12


@dataclass(frozen=True)
class Pick:
    """An object that answers to one of the query's things."""

    row: int
    thing: Thing
    log_p: float
    terms: tuple[TermScore, ...]


def hits_of(library: Library, ranking: Ranking, page: Ranked, good: int) -> list[Hit]:
    """The first `good` of the page are good matches. A photo that has just left the library is left out."""
    snapshot, vocabulary = ranking.evidence.snapshot, ranking.evidence.vocabulary
    picker = _Picker(Scope(ranking.evidence, np.unique(page.photos), ranking.fusion), ranking.root)
    picks = [
        picker.picks(photo, row)
        for photo, row in zip(page.photos.tolist(), page.objects.tolist(), strict=True)
    ]
    rows = np.array([pick.row for each in picks for pick in each], np.intp)
    ids = dict(zip(rows.tolist(), snapshot.object_ids(rows).tolist(), strict=True))
    photo_ids = snapshot.photo_ids[page.photos].tolist()
    photos, objects = library.photos.get(photo_ids), library.objects.get(list(ids.values()))

    things = [node for node in walk(ranking.root) if isinstance(node, Thing)]
    asked = [
        node.name for node in walk(ranking.root) if isinstance(node, Term) and node.kind is Kind.ATTRIBUTE
    ]

    def shown(pick: Pick) -> PhotoObject:
        found = photo_object(objects[ids[pick.row]], vocabulary, asked, LISTED_IN_HITS)
        group = next(index for index, thing in enumerate(things) if thing is pick.thing)
        return replace(found, group=group, score=exp(pick.log_p), terms=pick.terms)

    return [
        hit(
            photos[photo_id],
            [shown(pick) for pick in picks[place] if ids[pick.row] in objects],
            exp(log_p),
            place < good,
        )
        for place, (photo_id, log_p) in enumerate(zip(photo_ids, page.log_p.tolist(), strict=True))
        if photo_id in photos
    ]


def hit(photo: StoredPhoto, objects: list[PhotoObject], score: float = 1.0, good: bool = True) -> Hit:
    return Hit(
        photo_id=photo.id,
        path=photo.address,
        width=photo.width,
        height=photo.height,
        taken=photo.taken,
        tags=photo.tags,
        offline=not photo.online,
        score=score,
        good=good,
        objects=tuple(sorted(objects, key=lambda each: each.group or 0)),
    )


def photo_object(
    stored: StoredObject, vocabulary: Vocabulary, asked: list[str], most: int | None
) -> PhotoObject:
    """With the attributes that were asked about, and up to `most` other likely ones that suit it."""
    record, probabilities = stored.record, stored.scores.probabilities()
    likely = np.flatnonzero(probabilities >= LIKELY)
    listed: list[int] = []
    for index in likely[np.argsort(-probabilities[likely], kind="stable")].tolist():
        if len(listed) != most and vocabulary.applies(stored.attributes[index], record.name):
            listed.append(index)
    for name in filter(stored.attributes.__contains__, asked):
        # An attribute of whole photos was scored on the whole photo, not here.
        if (attribute := vocabulary.attribute(name)) and (
            attribute.applies_to != (WHOLE_PHOTO,) or record.origin == Origin.PHOTO
        ):
            listed.append(stored.attributes.index(name))
    listed.sort(key=lambda index: -probabilities[index])
    return PhotoObject(
        id=stored.id,
        instance_id=record.instance_id or str(stored.id),
        name=record.name,
        origin=Origin(record.origin),
        box=Box(*record.box),
        mask=Mask.from_bytes(record.mask) if record.mask else None,
        attributes={stored.attributes[index]: float(probabilities[index]) for index in listed},
    )


class _Picker:
    def __init__(self, scope: Scope, root: Node | None) -> None:
        self._scope = scope
        self._things = list(_leading(root, required=True))
        self._firsts = list(_first_things(root))
        self._shown = {thing: worth_showing(scope.matches(thing)) for thing, _ in self._things}
        self._cutoffs = {thing: cutoff(thing, scope.fusion) for thing, _ in self._things}
        self._partners = {
            (thing, related): scope.partners(scope.matches(thing).candidates, related).rows
            for thing in wanted(root)
            if isinstance(thing, Thing)
            for related in _relations(thing)
        }

    def picks(self, photo: int, only: int) -> list[Pick]:
        """One object for each thing that the query needs, and all others that fit well, or else `only`."""
        offers = sorted(self._offers(photo), key=lambda offer: -offer.log_p)
        picked: dict[int, Pick] = {}
        if only >= 0:
            picked[only] = next(each for each in offers if each.row == only and each.thing in self._firsts)
        for offer in offers:
            is_new = offer.row not in picked and all(
                each.thing is not offer.thing for each in picked.values()
            )
            if is_new and (not picked or (offer.thing, True) in self._things):
                picked[offer.row] = offer
        for offer in offers if only < 0 else ():
            if offer.log_p >= self._cutoffs[offer.thing] and len(picked) < MOST_OBJECTS_SHOWN:
                picked.setdefault(offer.row, offer)
        for pick in list(picked.values()):
            for partner in self._partners_of(pick):
                picked.setdefault(partner.row, partner)
        return list(picked.values())

    def _offers(self, photo: int) -> Iterator[Pick]:
        place = int(np.searchsorted(self._scope.photos, photo))
        for thing, _ in self._things:
            start, stop = np.searchsorted(self._scope.matches(thing).candidates.owners, [place, place + 1])
            for at in np.flatnonzero(self._shown[thing][start:stop]) + start:
                yield self._pick(thing, at)

    def _partners_of(self, pick: Pick) -> Iterator[Pick]:
        at = np.searchsorted(self._scope.matches(pick.thing).candidates.rows, pick.row)
        for related in _relations(pick.thing):
            if (row := self._partners[pick.thing, related][at]) >= 0:
                candidates = self._scope.matches(related.thing).candidates
                if not candidates.is_whole[theirs := int(np.searchsorted(candidates.rows, row))]:
                    yield (partner := self._pick(related.thing, theirs))
                    yield from self._partners_of(partner)

    def _pick(self, thing: Thing, at: int) -> Pick:
        matches = self._scope.matches(thing)
        terms = tuple(TermScore(_label(node), exp(values[at])) for node, values in matches.parts)
        return Pick(int(matches.candidates.rows[at]), thing, float(matches.log_p[at]), terms)


def _label(node: Node) -> str:
    return label(node).replace('"', "")


def _leading(node: Node | None, *, required: bool) -> Iterator[tuple[Thing, bool]]:
    """The things that a photo should show, and whether each is needed or only an alternative."""
    if isinstance(node, Thing):
        yield node, required
    elif isinstance(node, And | Or):
        for part in node.parts:
            yield from _leading(part, required=required and isinstance(node, And))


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
