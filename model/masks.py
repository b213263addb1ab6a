"""An object's outline: a small bitmap stretched over its box, so its size is the same for any photo."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pycocotools import mask as coco

from .geometry import Box

MAX_SIDE = 128


@dataclass(frozen=True, eq=False)
class Mask:
    bits: NDArray[np.bool_]
    """[rows, columns], each at most MAX_SIDE."""

    @classmethod
    def from_bitmap(cls, bitmap: NDArray[np.bool_]) -> "Mask":
        """From a bitmap of any size that covers exactly the object's box."""
        rows, columns = (min(side, MAX_SIDE) for side in bitmap.shape)
        return cls(_resized(bitmap, rows, columns) >= 128)

    @classmethod
    def from_bytes(cls, blob: bytes) -> "Mask":
        rows, columns = blob[:2]
        packed = np.frombuffer(zlib.decompress(blob[2:], wbits=-15), np.uint8)
        changes = np.unpackbits(packed, count=rows * columns).reshape(rows, columns).astype(bool)
        return cls(np.logical_xor.accumulate(changes, axis=0))

    def to_bytes(self) -> bytes:
        """The stored form: rows, columns, then each row's changes from the one above, deflated."""
        changes = np.diff(self.bits, axis=0, prepend=False)
        return bytes(self.bits.shape) + zlib.compress(np.packbits(changes).tobytes(), wbits=-15)

    def area(self, box: Box) -> float:
        """In pixels, when it is stretched over `box`."""
        return np.count_nonzero(self.bits) / self.bits.size * box.area

    def coverage(self, box: Box, frame: Box, rows: int, columns: int) -> NDArray[np.float32]:
        """How much of each cell of a grid over `frame` the mask covers, when it is stretched over `box`."""
        height, width = self.bits.shape
        down = _overlaps(frame.y, frame.height, rows, box.y, box.height, height)
        across = _overlaps(frame.x, frame.width, columns, box.x, box.width, width)
        return np.asarray(down @ self.bits.astype(np.float32) @ across.T, np.float32)

    def to_rle(self, box: Box, width: int, height: int) -> dict[str, Any]:
        """COCO's compressed RLE over a whole photo. Only the box's pixels are ever drawn."""
        left, top, right, bottom = map(round, box.corners)
        inside = _resized(self.bits, max(bottom - top, 1), max(right - left, 1)) >= 128
        inside = inside[max(-top, 0) : max(height - top, 0), max(-left, 0) : max(width - left, 0)]
        changes = np.diff(inside, axis=0, prepend=False, append=False)
        row, column = np.divmod(np.flatnonzero(changes), max(inside.shape[1], 1))
        edges, repeats = np.unique((column + max(left, 0)) * height + row + max(top, 0), return_counts=True)
        # A run that ends at the foot of one column and starts again at the head of the next is one run.
        edges = edges[(repeats == 1) & (edges < width * height)]
        counts = np.diff(edges, prepend=0, append=width * height)
        runs: Any = {"size": [height, width], "counts": counts.tolist()}
        encoded: Any = coco.frPyObjects(runs, height, width)
        return {"size": [height, width], "counts": encoded["counts"].decode("ascii")}


FULL = Mask(np.ones((1, 1), bool))
"""Stands for an object that has only a box."""


def _resized(bits: NDArray[np.bool_], rows: int, columns: int) -> NDArray[np.uint8]:
    image = Image.fromarray(bits.astype(np.uint8) * 255)
    return np.asarray(image.resize((columns, rows), Image.Resampling.BILINEAR))


def _overlaps(
    start: float, length: float, cells: int, other_start: float, other_length: float, other_cells: int
) -> NDArray[np.float32]:
    """[cells, other_cells]: the share of each cell of one line that each cell of another covers."""
    ours = start + np.arange(cells + 1)[:, None] * (length / cells)
    theirs = other_start + np.arange(other_cells + 1) * (other_length / other_cells)
    shared = np.minimum(ours[1:], theirs[1:]) - np.maximum(ours[:-1], theirs[:-1])
    return (shared.clip(0) * (cells / length)).astype(np.float32)
