"""Makes a segment from the tables."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sqlalchemy import Connection, select

from ..codecs import inverse_lengths, to_costs
from ..files import IS_LOCATED
from ..objects import read_objects
from ..records import FOOTPRINT_BYTES, ORIGINS, Generation, ObjectRecord
from ..schema import photos
from ..scores import widths
from ..sql import among
from .arrays import ArrayWriter, Seal
from .segment import SPACES, add_postings

PHOTOS_AT_ONCE = 1000
"""Bounds the memory that building takes."""


def build_segment(
    connection: Connection, generation: Generation, photo_ids: Sequence[int], folder: Path
) -> Seal:
    """A segment that replaces these photos with what the tables now say, which may be nothing."""
    query = select(photos).where(among(connection, photos.c.id, photo_ids), IS_LOCATED).order_by(photos.c.id)
    rows = connection.execute(query).all()
    by_photo = read_objects(connection, generation, [row.id for row in rows])
    rows = [row for row in rows if row.id in by_photo]
    found = [by_photo[row.id] for row in rows]
    counts = np.array([len(photo.ids) for photo in found], np.int32)
    sizes = np.array([(row.width, row.height) for row in rows], np.int32).reshape(-1, 2)
    records = [record for photo in found for record in photo.records]
    attributes, *space_sizes = widths(generation)

    with ArrayWriter(folder, ".segment") as writer:
        writer.add("tombstones", np.array(photo_ids, np.int64))
        writer.add("photo_ids", np.array([row.id for row in rows], np.int64))
        writer.add("counts", counts)
        writer.add("sizes", sizes)
        writer.add("taken", np.array([row.taken for row in rows], "datetime64[s]"))
        writer.add("object_ids", np.array([id for photo in found for id in photo.ids], np.int64))
        _add_geometry(writer, records, np.repeat(sizes.prod(axis=1), counts))
        costs = np.concatenate(
            [np.empty((0, attributes), np.uint8), *(photo.scores.costs for photo in found)]
        )
        writer.add("costs", _transposed(costs))
        for space, size in zip(SPACES, space_sizes, strict=True):
            pieces = [getattr(photo.scores, f"{space}_codes") for photo in found]
            codes = np.concatenate([np.empty((0, size), np.int8), *pieces])
            writer.add(f"{space}_codes", codes)
            writer.add(f"{space}_scales", inverse_lengths(codes))
        words = _add_nouns(writer, records)
        tags = _add_tags(writer, [json.loads(row.tags) for row in rows])
        return writer.seal({"words": words, "tags": tags})


def _add_geometry(writer: ArrayWriter, records: Sequence[ObjectRecord], frame_areas: np.ndarray) -> None:
    boxes = np.array([record.box for record in records], np.float32).reshape(-1, 4)
    footprints = np.frombuffer(b"".join(record.footprint for record in records), np.uint8)
    writer.add("boxes", boxes)
    writer.add(
        "shares", (boxes[:, 2] * boxes[:, 3] / np.maximum(frame_areas, 1)).clip(0, 1).astype(np.float16)
    )
    writer.add("footprints", footprints.reshape(-1, FOOTPRINT_BYTES))
    writer.add("origins", np.array([ORIGINS.index(record.origin) for record in records], np.uint8))


def _add_nouns(writer: ArrayWriter, records: Sequence[ObjectRecord]) -> list[str]:
    words: dict[str, int] = {}
    names = [words.setdefault(record.name, len(words)) for record in records]
    nouns = [words.setdefault(noun, len(words)) for record in records for noun in record.nouns]
    rows = np.repeat(np.arange(len(records), dtype=np.int32), [len(record.nouns) for record in records])
    costs = to_costs([probability for record in records for probability in record.nouns.values()])
    writer.add("names", np.array(names, np.int32))
    add_postings(writer, "noun", np.array(nouns, np.int32), len(words), rows=rows, costs=costs)
    return list(words)


def _add_tags(writer: ArrayWriter, tags_by_photo: Sequence[list[str]]) -> list[str]:
    folded = [dict.fromkeys(tag.casefold() for tag in tags) for tags in tags_by_photo]
    known: dict[str, int] = {}
    keys = [known.setdefault(tag, len(known)) for tags in folded for tag in tags]
    rows = np.repeat(np.arange(len(folded), dtype=np.int32), [len(tags) for tags in folded])
    add_postings(writer, "tag", np.array(keys, np.int32), len(known), rows=rows)
    return list(known)


def _transposed(matrix: np.ndarray) -> np.ndarray:
    """In blocks that fit the processor's cache."""
    result = np.empty(matrix.shape[::-1], matrix.dtype)
    for start in range(0, len(matrix), 256):
        result[:, start : start + 256] = matrix[start : start + 256].T
    return result
