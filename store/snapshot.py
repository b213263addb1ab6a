"""A library at one revision, as arrays that a search can run over."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ..core.objects import FOOTPRINT_BYTES
from ..core.rows import union
from ..core.text import fold
from .albums import Albums
from .codecs import MAX_COST
from .database import Database
from .derived.rows import Rows
from .derived.segment import UNSCORED, Segment, live_photos
from .derived.texts import Texts, contains
from .derived.vectors import Vectors
from .files import Files
from .records import Generation, LabelField, Stage, TextField
from .roots import Roots


class Snapshot:
    """One table of photos and one of objects, which never change and which threads can share.

    A photo's objects are neighbouring rows, the whole photo first. Rows that a later write replaced stay
    until their segment is merged, so mask results with `live` or `live_photos`. Row numbers mean nothing
    in another snapshot; ids do. Users' corrections are already applied.
    """

    def __init__(
        self,
        generation: Generation | None,
        revision: int,
        segments: Sequence[Segment],
        database: Database,
    ) -> None:
        self.generation = generation
        self.revision = revision
        self.segments = segments
        self._rows = Rows(segments, "object_ids")
        self._photo_rows = Rows(segments, "photo_ids")
        self._database = database
        self._photos_under = lru_cache(16)(
            lambda address: np.array(Files(database).photos_under(address), np.int64)
        )
        self._in_album = lru_cache(16)(lambda name: np.array(Albums(database).photo_ids(name), np.int64))
        self._values: dict[str, dict[str, NDArray[np.intp]]] = {}
        self.object_count = len(self._rows)
        self.photo_count = len(self._photo_rows)

    # Photos

    @cached_property
    def live_photos(self) -> NDArray[np.bool_]:
        return _join(live_photos(self.segments), bool)

    @cached_property
    def photo_ids(self) -> NDArray[np.int64]:
        return self._column("photo_ids", np.int64)

    @cached_property
    def counts(self) -> NDArray[np.int32]:
        """How many objects each photo has."""
        return self._column("counts", np.int32)

    @cached_property
    def starts(self) -> NDArray[np.intp]:
        """Each photo's first row, which is the whole photo."""
        return _join([np.cumsum(self.counts) - self.counts], np.intp)

    @cached_property
    def taken(self) -> NDArray[np.datetime64]:
        """NaT where it is not known."""
        return self._column("taken", "datetime64[s]")

    @cached_property
    def taken_until(self) -> NDArray[np.datetime64]:
        """The end of the second, day, month or year to which each date is known."""
        return self._column("taken_until", "datetime64[s]")

    @cached_property
    def ratings(self) -> NDArray[np.int8]:
        return self._column("ratings", np.int8)

    @cached_property
    def finders(self) -> NDArray[np.uint8]:
        """The version of the finder that saw each photo."""
        return self._column("finders", np.uint8)

    @cached_property
    def carried(self) -> NDArray[np.bool_]:
        """The photos that this model has not seen. Their vectors are the former model's, or zero."""
        return self._column("carried", bool)

    def at_stage(self, stage: Stage) -> NDArray[np.bool_]:
        return self._column("stages", np.uint8) == list(Stage).index(stage)

    @cached_property
    def photo_vectors(self) -> Vectors:
        """Those of `vectors` that are of whole photos, by the rows of the photos."""
        return Vectors("photo", self.vectors.size, self._photo_rows, self.live_photos)

    def photo_rows_of(self, photo_ids: ArrayLike) -> NDArray[np.intp]:
        """-1 for a photo that is not here."""
        ids = np.asarray(photo_ids, np.int64)
        last = len(self._photo_row_by_id) - 1
        return self._photo_row_by_id[np.where((ids >= 0) & (ids < last), ids, last)]

    def in_folder(self, address: str) -> NDArray[np.bool_]:
        """Which photos have a file in this folder or below it."""
        return self._photo_mask(self._photos_under(address))

    def in_album(self, name: str) -> NDArray[np.bool_]:
        """Raises NotFound if there is no such album."""
        return self._photo_mask(self._in_album(name))

    # Photos' texts. Case, accents and Unicode's forms make no difference.

    def matching(self, field: TextField, phrase: str) -> NDArray[np.bool_]:
        """Which photos have these words one after another in one value. `word*` is a prefix."""
        mask = _mask(self._photo_rows, field, lambda texts: texts.matching(phrase))
        return self._or_in_roots(field, mask, lambda name: contains(name, phrase))

    def having(self, field: TextField, value: str) -> NDArray[np.bool_]:
        """Which photos have this whole value."""
        mask = _mask(self._photo_rows, field, lambda texts: texts.having(value))
        return self._or_in_roots(field, mask, lambda name: fold(name) == fold(value))

    def values(self, field: TextField) -> dict[str, NDArray[np.intp]]:
        """The live photos that have each value."""
        return self._grouped(field, self._photo_rows, self.live_photos)

    # Objects

    @cached_property
    def live(self) -> NDArray[np.bool_]:
        return _join([np.repeat(self.live_photos, self.counts)], bool)

    @cached_property
    def photo_of(self) -> NDArray[np.int32]:
        """The row of each object's photo."""
        return _join([np.repeat(np.arange(self.photo_count, dtype=np.int32), self.counts)], np.int32)

    @cached_property
    def origins(self) -> NDArray[np.uint8]:
        """Positions in records.ORIGINS."""
        return self._column("origins", np.uint8)

    @cached_property
    def shares(self) -> NDArray[np.float16]:
        """How much of the frame each object's box covers."""
        return self._column("shares", np.float16)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Every object name and noun, in alphabetical order."""
        return tuple(sorted({word for segment in self.segments for word in segment.words}))

    @cached_property
    def name_of(self) -> NDArray[np.int32]:
        """Each object's name, as a position in `names`."""
        position = {name: index for index, name in enumerate(self.names)}
        parts = (
            np.array([position[word] for word in segment.words], np.int32).take(segment["names"])
            for segment in self.segments
        )
        return _join(parts, np.int32)

    def object_ids(self, rows: ArrayLike) -> NDArray[np.int64]:
        return self._rows.take("object_ids", rows, np.int64)

    def rows_of(self, object_ids: ArrayLike) -> NDArray[np.intp]:
        """-1 for an object that is not here."""
        ids = np.asarray(object_ids, np.int64)
        rows = np.full(len(ids), -1, np.intp)
        # A photo's objects have consecutive ids, less any that were rejected.
        first_ids, photo_rows = self._first_object_ids
        for index, place in enumerate(np.searchsorted(first_ids, ids, side="right") - 1):
            if place >= 0:
                start, count = int(self.starts[photo_rows[place]]), int(self.counts[photo_rows[place]])
                [match] = np.nonzero(self.object_ids(np.arange(start, start + count)) == ids[index])
                rows[index] = start + match[0] if len(match) else -1
        return rows

    def footprints(self, rows: ArrayLike) -> NDArray[np.uint8]:
        return self._rows.take("footprints", rows, np.uint8, FOOTPRINT_BYTES)

    def labelled(self, field: LabelField, value: str) -> NDArray[np.bool_]:
        """Which given objects have this class, attribute or id."""
        return _mask(self._rows, field, lambda texts: texts.having(value))

    def labels(self, field: LabelField) -> dict[str, NDArray[np.intp]]:
        """The live objects that have each value."""
        return self._grouped(field, self._rows, self.live)

    # Scores. A cost is -ln(p) in steps of 1 / codecs.COST_PER_NAT.

    def unscored(self, attribute: int) -> NDArray[np.bool_]:
        """The objects for which this attribute is unknown, though their cost says that they lack it."""
        mask = np.zeros(self.object_count, bool)
        for names, rows in self._grouped(UNSCORED, self._rows, self.live).items():
            mask[rows] = self.generation and self.generation.attributes[attribute] in names.split("\n")
        return mask

    def costs(self, attribute: int, rows: ArrayLike | None = None) -> NDArray[np.uint8]:
        if rows is None:
            return _join((segment.costs(attribute) for segment in self.segments), np.uint8)
        return self._rows.gather(rows, lambda segment, own: segment.costs(attribute, own), np.uint8)

    def cost_table(self, attributes: Sequence[int], rows: ArrayLike) -> NDArray[np.uint8]:
        """[rows, attributes]"""
        return self._rows.gather(
            rows, lambda each, own: each.cost_table(attributes, own), np.uint8, len(attributes)
        )

    def showing(self, names: frozenset[str]) -> NDArray[np.bool_]:
        """The photos in which some object has one of these among its likely nouns."""
        mask = np.zeros(self.photo_count, bool)
        for segment, offset in self._photo_rows:
            mask[offset:][segment.photo_of.take(segment.nouns(names)[0])] = True
        return mask

    def listing(self, names: frozenset[str], photos: NDArray[np.integer]) -> NDArray[np.intp]:
        """Those objects, in these photos. Both are in ascending order."""
        parts = np.split(photos, photos.searchsorted(self._photo_rows.offsets[1:-1]))
        found = (
            segment.listing(names, own - first).astype(np.intp) + offset
            for (segment, offset), first, own in zip(
                self._rows, self._photo_rows.offsets, parts, strict=False
            )
            if len(own)
        )
        return _join(found, np.intp)

    def noun_costs(self, names: Iterable[str], rows: ArrayLike | None = None) -> NDArray[np.uint8]:
        """The cost of being any of these."""
        words = frozenset(names)
        if rows is not None:
            return self._rows.gather(rows, lambda segment, own: segment.noun_costs(words, own), np.uint8)
        costs = np.full(self.object_count, MAX_COST, np.uint8)
        for segment, offset in self._rows:
            listed, own = segment.nouns(words)
            costs[offset:][listed] = own
        return costs

    @cached_property
    def vectors(self) -> Vectors:
        """The finder's, in the space of the text encoder."""
        return Vectors("vector", self.generation.vector_size if self.generation else 1, self._rows, self.live)

    @cached_property
    def embeddings(self) -> Vectors:
        """SCoNE's, which each attribute's matrix projects."""
        size = self.generation.embedding_size if self.generation else 1
        return Vectors("embedding", size, self._rows, self.live)

    def _column(self, name: str, dtype: DTypeLike) -> np.ndarray:
        return _join((segment[name] for segment in self.segments), dtype)

    def _photo_mask(self, photo_ids: ArrayLike) -> NDArray[np.bool_]:
        mask, rows = np.zeros(self.photo_count, bool), self.photo_rows_of(photo_ids)
        mask[rows[rows >= 0]] = True
        return mask

    def _or_in_roots(
        self, field: TextField, mask: NDArray[np.bool_], fits: Callable[[str], bool]
    ) -> NDArray[np.bool_]:
        """The segments know the folders below a root, but not its own name."""
        for name, address in self._root_names if field is TextField.FOLDER else ():
            if fits(name):
                mask |= self.in_folder(address)
        return mask

    def _grouped(self, field: str, rows: Rows, live: NDArray[np.bool_]) -> dict[str, NDArray[np.intp]]:
        """Spellings that fold alike are one value, under the first of them."""
        if field not in self._values:
            spellings, parts = {}, defaultdict(list)
            for segment, offset in rows:
                for value, own in segment.texts[field].items():
                    parts[spellings.setdefault(fold(value), value)].append(np.add(own, offset, dtype=np.intp))
            joined = ((value, np.asarray(union(*own), np.intp)) for value, own in parts.items())
            self._values[field] = {value: kept for value, own in joined if len(kept := own[live[own]])}
        return self._values[field]

    @cached_property
    def _root_names(self) -> list[tuple[str, str]]:
        return [(re.split(r"[/\\]", root.address)[-1], root.address) for root in Roots(self._database).all()]

    @cached_property
    def _photo_row_by_id(self) -> NDArray[np.intp]:
        """With a last entry of -1, for ids beyond it."""
        rows = np.full(self.photo_ids.max(initial=0) + 2, -1, np.intp)
        rows[self.photo_ids[self.live_photos]] = np.flatnonzero(self.live_photos)
        return rows

    @cached_property
    def _first_object_ids(self) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
        """In ascending order, with the rows of their photos."""
        photo_rows = np.flatnonzero(self.live_photos)
        ids = self.object_ids(self.starts[photo_rows])
        order = np.argsort(ids)
        return ids[order], photo_rows[order]


def _mask(rows: Rows, field: str, find: Callable[[Texts], NDArray[np.int32]]) -> NDArray[np.bool_]:
    mask = np.zeros(len(rows), bool)
    for segment, offset in rows:
        mask[offset:][find(segment.texts[field])] = True
    return mask


def _join(parts: Iterable[np.ndarray], dtype: DTypeLike) -> np.ndarray:
    """Read-only, as threads share it."""
    listed = list(parts)
    joined = listed[0] if len(listed) == 1 else np.concatenate([np.empty(0, dtype), *listed])
    joined.flags.writeable = False
    return joined
