"""A segment: some photos and their objects, laid out by column, in a file that never changes.

Segments are kept in the order they were written. Each has tombstones: the ids of the photos that it
replaces or deletes in those before it. Its arrays, for P photos, N objects and A attributes:

    photo_ids, counts, taken, taken_until, ratings, stages, finders, carried [P]; tombstones
    object_ids, origins, shares, names [N]; footprints [N, 32]; costs [A / 3, N]
    vector_codes [N, D / 2], vector_scales [N], and the same for embedding; in a large segment vector_index
    photo_codes [P, D], photo_scales [P]: the whole photos' vectors again, side by side and unrounded, as
        most searches read many of these and few of the others
    noun_starts, noun_rows, noun_costs: for each of `words`, the objects that may be one
    the arrays of texts.py, for each field of PHOTO_TEXTS and of OBJECT_TEXTS
"""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from ..codecs import MAX_COST, to_costs, to_probabilities
from ..records import LabelField, TextField
from ..rounding import COSTS_IN_A_WORD, unpack_codes, unpack_costs
from .arrays import Damaged, SealedFile, read_arrays
from .shortlist import Shortlist
from .texts import Texts

SPACES = ("vector", "embedding")
UNSCORED = "unscored"
"""A text field of objects. A value lists the attributes that were never scored, one a line."""
PHOTO_TEXTS, OBJECT_TEXTS = tuple(TextField), (*LabelField, UNSCORED)
_PROBABILITIES = to_probabilities(np.arange(MAX_COST + 1))
_REMEMBERED_NOUNS = 64
"""Adding up the kinds of a broad noun is a quarter of a search, and most searches refine the last."""

Postings = tuple[NDArray[np.int32], NDArray[np.uint8]]


class Segment:
    def __init__(self, source: SealedFile | bytes, gpu: int | None = None) -> None:
        """One that found no room on the disk is only bytes."""
        self._file = source if isinstance(source, SealedFile) else None
        try:
            self.arrays, notes = read_arrays(source.content if isinstance(source, SealedFile) else source)
        except (ValueError, KeyError) as error:
            raise Damaged(self._file and self._file.seal.name) from error
        self.words: dict[str, int] = {word: index for index, word in enumerate(notes["words"])}
        self.texts = {field: Texts(self.arrays, field) for field in (*PHOTO_TEXTS, *OBJECT_TEXTS)}
        self._any_of = lru_cache(_REMEMBERED_NOUNS)(partial(_any_of, self.arrays, self.words))
        self.shortlist = Shortlist(self.arrays, gpu) if "vector_index" in self.arrays else None

    def __getitem__(self, name: str) -> np.ndarray:
        return self.arrays[name]

    def __len__(self) -> int:
        return len(self["object_ids"])

    @cached_property
    def starts(self) -> NDArray[np.intp]:
        """Each photo's first row."""
        return np.cumsum(self["counts"]) - self["counts"]

    @cached_property
    def photo_of(self) -> NDArray[np.int32]:
        """Each row's photo."""
        return np.repeat(np.arange(len(self.starts), dtype=np.int32), self["counts"])

    @property
    def is_stored(self) -> bool:
        return self._file is not None

    def is_untouched(self) -> bool:
        return self._file is None or self._file.is_untouched()

    def check(self) -> None:
        """Reads every byte, and raises Damaged if one is wrong."""
        if self._file:
            self._file.check()

    def costs(self, attribute: int, rows: np.ndarray | slice = slice(None)) -> NDArray[np.uint8]:
        return unpack_costs(self["costs"][attribute // COSTS_IN_A_WORD][rows], attribute)

    def cost_table(self, attributes: Sequence[int], rows: np.ndarray) -> NDArray[np.uint8]:
        """[rows, attributes]. Neighbouring attributes share a word, which is read once."""
        words = {at: self["costs"][at].take(rows) for at in {each // COSTS_IN_A_WORD for each in attributes}}
        costs = [unpack_costs(words[each // COSTS_IN_A_WORD], each) for each in attributes]
        return np.array(costs, np.uint8).reshape(len(attributes), len(rows)).T

    def nouns(self, words: frozenset[str]) -> Postings:
        """The rows that list any of these, and the cost of the sum of their probabilities."""
        return self._any_of(words)

    def noun_costs(self, words: frozenset[str], rows: np.ndarray) -> NDArray[np.uint8]:
        listed, costs = self.nouns(words)
        if not len(listed):
            return np.full(len(rows), MAX_COST, np.uint8)
        places = listed.searchsorted(rows.astype(listed.dtype))  # Or NumPy would widen the whole list.
        is_listed = listed.take(places, mode="clip") == rows
        return np.where(is_listed, costs.take(places, mode="clip"), np.uint8(MAX_COST))

    def listing(self, words: frozenset[str], photos: np.ndarray) -> NDArray[np.int32]:
        """The rows of these photos that list any of the words."""
        listed, starts = self.nouns(words)[0], self.starts[photos].astype(np.int32)
        firsts = listed.searchsorted(starts)
        counts = listed.searchsorted(starts + self["counts"][photos]) - firsts
        return listed.take(np.arange(counts.sum()) + np.repeat(firsts + counts - np.cumsum(counts), counts))


def codes_in(stored: np.ndarray, size: int) -> NDArray[np.int8]:
    """Some rows of any of a segment's arrays of codes."""
    return stored if stored.dtype == np.int8 else unpack_codes(stored, size)


def _any_of(arrays: Mapping[str, np.ndarray], numbers: Mapping[str, int], words: frozenset[str]) -> Postings:
    known = sorted(numbers[word] for word in words if word in numbers)
    starts, rows, costs = (arrays[f"noun_{column}"] for column in ("starts", "rows", "costs"))
    spans = [slice(starts[word], starts[word + 1]) for word in known] or [slice(0)]
    if len(spans) == 1:
        return rows[spans[0]], costs[spans[0]]
    rows, costs = (
        np.concatenate([column[span] for span in spans], dtype=np.intp) for column in (rows, costs)
    )
    total = np.zeros(len(arrays["object_ids"]), np.float32)
    np.add.at(total, rows, _PROBABILITIES.take(costs))
    rows = np.flatnonzero(total > 0)
    return rows.astype(np.int32), to_costs(total.take(rows))


def live_photos(segments: Sequence[Segment]) -> list[NDArray[np.bool_]]:
    """For each segment, which of its photos no later segment has replaced or deleted."""
    largest = max((int(segment["photo_ids"].max(initial=0)) for segment in segments), default=0)
    gone = np.zeros(largest + 1, bool)
    live = []
    for segment in reversed(segments):
        live.append(~gone[segment["photo_ids"]])
        tombstones = segment["tombstones"]
        gone[tombstones[tombstones <= largest]] = True
    return live[::-1]
