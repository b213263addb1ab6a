"""A segment: some photos and their objects, laid out by column, in a file that never changes.

Segments are kept in the order they were written. Each has tombstones: the ids of the photos that it
replaces or deletes in those before it. Its arrays, for P photos, N objects and A attributes:

    photo_ids, counts, taken [P]; tombstones
    object_ids, origins, shares, names [N]; footprints [N, 32]; costs [A, N]
    vector_codes [N, D], vector_scales [N], in a large segment vector_index; and the same for embedding
    photo_codes [P, D], photo_scales [P]: the whole photos' vectors again, side by side, as most searches
        read many of these and few of the others
    noun_starts, noun_rows, noun_costs: for each of `words`, the objects that may be one
    tag_starts, tag_rows: for each of `tags`, the photos that have it
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..codecs import MAX_COST, to_costs, to_probabilities
from .arrays import ArrayFile, ArrayWriter, Seal
from .shortlist import Shortlist

SPACES = ("vector", "embedding")
_PROBABILITIES = to_probabilities(np.arange(MAX_COST + 1))


class Segment(ArrayFile):
    def __init__(self, folder: Path, seal: Seal) -> None:
        super().__init__(folder, seal)
        self.words: dict[str, int] = {word: index for index, word in enumerate(self.notes["words"])}
        self.tags: list[str] = self.notes["tags"]
        self.shortlists = {
            space: Shortlist(self[f"{space}_index"], self[f"{space}_codes"], self[f"{space}_scales"])
            for space in SPACES
            if f"{space}_index" in self.arrays
        }

    def __getitem__(self, name: str) -> np.ndarray:
        return self.arrays[name]

    def __len__(self) -> int:
        return len(self["object_ids"])

    def nouns(self, words: Iterable[str]) -> tuple[NDArray[np.integer], NDArray[np.uint8]]:
        """The rows that list any of these, and the cost of the sum of their probabilities."""
        starts, known = self["noun_starts"], (self.words[word] for word in words if word in self.words)
        spans = [slice(starts[index], starts[index + 1]) for index in known] or [slice(0)]
        if len(spans) == 1:
            return self["noun_rows"][spans[0]], self["noun_costs"][spans[0]]
        total = np.zeros(len(self), np.float32)
        for span in spans:
            np.add.at(total, self["noun_rows"][span], _PROBABILITIES.take(self["noun_costs"][span]))
        rows = np.flatnonzero(total > 0)
        return rows, to_costs(total.take(rows))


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


def add_postings(
    writer: ArrayWriter, name: str, keys: np.ndarray, key_count: int, **columns: np.ndarray
) -> None:
    """Writes entries grouped by their key. Those of one key stay in order."""
    order = np.argsort(keys.astype(np.min_scalar_type(key_count)), kind="stable")  # Small keys sort by radix.
    writer.add(f"{name}_starts", np.searchsorted(keys[order], np.arange(key_count + 1)))
    for column, values in columns.items():
        writer.add(f"{name}_{column}", values[order])
