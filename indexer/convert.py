"""Between the model's objects and the store's records, which know nothing of each other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..model.checkpoint import Checkpoint
from ..model.geometry import Box
from ..model.masks import FULL, Mask
from ..model.objects import FoundObject, Origin, ScoredObject
from ..store.codecs import Scores
from ..store.library import Library
from ..store.records import Generation, ObjectRecord, StoredObject
from .tasks import Analysed, Outcome, Subject

FOOTPRINT_SIDE = 16


@dataclass(frozen=True)
class Packed:
    """A photo's objects as the store takes them, at a quarter of the model's size."""

    records: tuple[ObjectRecord, ...]
    scores: Scores


def pack(outcome: Outcome[Subject, list[ScoredObject]]) -> Outcome[Subject, Packed]:
    """The last step of analysis. It is not left to the one writer, which a cluster would outrun."""
    if not isinstance(outcome, Analysed):
        return outcome
    frame = Box(0, 0, outcome.facts.width, outcome.facts.height)
    records = tuple(to_record(each.found, frame) for each in outcome.objects)
    packed: Any = replace(outcome, objects=Packed(records, to_scores(outcome.objects)))
    return packed


def to_scores(objects: Sequence[ScoredObject]) -> Scores:
    return Scores.encode(
        [each.attributes for each in objects],
        [each.vector for each in objects],
        [each.embedding for each in objects],
    )


def to_record(found: FoundObject, frame: Box) -> ObjectRecord:
    footprint = (found.mask or FULL).coverage(found.box, frame, FOOTPRINT_SIDE, FOOTPRINT_SIDE) > 0
    return ObjectRecord(
        name=found.name,
        origin=found.origin.value,
        box=found.box,
        view=found.view,
        mask=found.mask and found.mask.to_bytes(),
        nouns=found.nouns,
        instance_id=found.instance_id,
        footprint=np.packbits(footprint).tobytes(),
    )


def to_found(stored: StoredObject | ObjectRecord) -> FoundObject:
    record = stored.record if isinstance(stored, StoredObject) else stored
    return FoundObject(
        name=record.name,
        origin=Origin(record.origin),
        box=Box(*record.box),
        mask=Mask.from_bytes(record.mask) if record.mask else None,
        view=Box(*record.view),
        nouns=record.nouns,
        instance_id=record.instance_id,
    )


def checkpoint_of(library: Library, model: Path | str | None = None) -> Checkpoint:
    """The one named, or else the library's copy of its model, or else the one that ships."""
    generation = library.generations.active() if model is None else None
    return Checkpoint.open(library.generations.folder(generation) if generation else model)


def begin_generation(library: Library, checkpoint: Checkpoint) -> Generation:
    """Copies the model into the library, or finds the generation that was begun with it."""
    return library.generations.begin(
        checkpoint.identity,
        tuple(attribute.name for attribute in checkpoint.vocabulary.attributes),
        checkpoint.vector_size,
        checkpoint.embedding_size,
        files={path.name: path.read_bytes() for path in checkpoint.files},
    )
