"""From examples to a scorer of a library's objects. The last few are kept, so paging learns nothing."""

import numpy as np

from ...model.checkpoint import Checkpoint
from ...store.library import Library
from ...store.snapshot import Snapshot
from ..ranking.arrays import LogP, Rows, log_sigmoid
from ..ranking.scorers import Scorer
from .concepts import concept_examples, get_concept
from .examples import Examples
from .respects import SameIn
from .table import Table


class Detectors:
    def __init__(self, library: Library) -> None:
        self._library = library

    def of_concept(self, snapshot: Snapshot, checkpoint: Checkpoint, name: str) -> Scorer:
        return self.of_examples(
            snapshot, checkpoint, concept_examples(self._library, get_concept(self._library, name))
        )

    def of_examples(self, snapshot: Snapshot, checkpoint: Checkpoint, examples: Examples) -> Scorer:
        if examples.respects:
            return SameIn(snapshot, checkpoint, examples)
        return _Nearest(snapshot, checkpoint, examples)


class _Nearest:
    """Rocchio's direction: towards the right examples, and away from the wrong ones."""

    def __init__(self, snapshot: Snapshot, checkpoint: Checkpoint, examples: Examples) -> None:
        self._snapshot, self._direction = snapshot, np.zeros(checkpoint.vector_size, np.float32)
        for some, weight in (examples.like, 1.0), (examples.unlike, -0.3):
            if some:
                table = Table(some, checkpoint.vocabulary)
                mean = table.vectors[np.where(table.is_object, table.subjects, table.starts)].mean(axis=0)
                self._direction += weight * mean / np.linalg.norm(mean)
        self._direction /= np.linalg.norm(self._direction)

    def candidates(self) -> Rows:
        return np.sort(self._snapshot.vectors.nearest(self._direction, 4000)[0])

    def log_p(self, rows: Rows) -> LogP:
        return log_sigmoid(
            20 * (self._snapshot.vectors.similarities(self._direction, rows) - np.float32(0.75))
        )
