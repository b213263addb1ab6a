"""Masks in COCO's run-length encoding."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco

from ..core.geometry import Box
from ..core.masks import Mask


def to_rle(mask: Mask, box: Box, width: int, height: int) -> dict[str, Any]:
    """COCO's compressed RLE over a whole photo, of the mask stretched bilinearly over its box."""
    left, top, right, bottom = map(round, box.corners)
    column, row = _crossings(mask.bits, max(right - left, 1), max(bottom - top, 1))
    edges = (column + left) * height + np.minimum(np.maximum(row + top, 0), height)
    # Two edges in one place cancel: an empty run, or one that goes on at the head of the next column.
    edges, repeats = np.unique(edges[(column >= -left) & (edges < width * height)], return_counts=True)
    counts = np.diff(np.concatenate([[0], edges[repeats % 2 == 1], [width * height]]))
    runs: Any = {"size": [height, width], "counts": counts.tolist()}
    encoded: Any = coco.frPyObjects(runs, height, width)
    return {"size": [height, width], "counts": encoded["counts"].decode("ascii")}


def to_own_rle(mask: Mask) -> dict[str, Any]:
    """The same over the mask's own cells."""
    encoded: Any = coco.encode(np.asfortranarray(mask.bits, np.uint8))
    return {"size": list(mask.bits.shape), "counts": encoded["counts"].decode("ascii")}


def _crossings(bits: NDArray[np.bool_], width: int, height: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The column and the row of each pixel at which the outline is crossed, going down.

    A column crosses it where the mask's nearest column does, shifted by the next nearest. No pixel is drawn.
    """
    rows, columns = bits.shape
    padded = np.zeros((columns, rows + 2), bool)
    padded[:, 1:-1] = bits.T
    centres = np.arange(0.5, width) * (columns / width)
    nearest = centres.astype(np.intp)
    column, cell = np.divmod(np.flatnonzero((padded[:, 1:] != padded[:, :-1])[nearest]), rows + 1)
    own = nearest[column]
    offset = centres[column] - own - 0.5
    other = np.where(offset > 0, np.minimum(own + 1, columns - 1), np.maximum(own - 1, 0))
    before = padded[own, cell]
    # How far the levels on either side of the crossing lie from one half.
    above = 0.501 - np.abs(offset) * (padded[other, cell] != before)
    below = 0.501 - np.abs(offset) * (padded[other, cell + 1] == before)
    place = np.where(cell % rows, cell - 0.5 + above / (above + below), cell)
    return column, np.rint(place * (height / rows)).astype(np.intp)
