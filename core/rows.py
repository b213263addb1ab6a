"""Sets of row numbers, as ascending arrays."""

import numpy as np
from numpy.typing import NDArray


def union(*lists: NDArray[np.integer]) -> NDArray[np.integer]:
    """As np.union1d, whose hash table is a hundred times slower on rows that are mostly in order."""
    rows = np.sort(np.concatenate(lists), kind="stable")
    return rows[np.diff(rows, prepend=-1) > 0]
