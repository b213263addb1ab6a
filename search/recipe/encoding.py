"""The text encoder behind a file of the phrases that it has seen, since it is most of the work."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from ...model.checkpoint import Checkpoint
from ..ranking.arrays import Floats
from ..ranking.phrases import Encode


class StoredEncoder:
    def __init__(self, checkpoint: Checkpoint, path: Path) -> None:
        self._checkpoint, self._path = checkpoint, path
        self._vectors: dict[str, Floats] = {}

    def __enter__(self) -> Self:
        if self._path.exists():
            with np.load(self._path) as stored:
                self._vectors = dict(zip(stored["phrases"].tolist(), stored["vectors"], strict=True))
        return self

    def __exit__(self, *_: object) -> None:
        np.savez(self._path, phrases=list(self._vectors), vectors=list(self._vectors.values()))

    def __call__(self, phrases: Sequence[str]) -> Floats:
        if new := [phrase for phrase in phrases if phrase not in self._vectors]:
            self._vectors.update(zip(new, self._encode(new), strict=True))
        return np.stack([self._vectors[phrase] for phrase in phrases])

    @cached_property
    def _encode(self) -> Encode:
        from ...model.query_encoder import query_encoder

        return query_encoder(self._checkpoint)
