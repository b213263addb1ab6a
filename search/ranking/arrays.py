"""Names for the arrays that ranking passes around, and arithmetic on logs of probabilities."""

import numpy as np
from numpy.typing import NDArray

from ...store.codecs import COST_PER_NAT, MAX_COST

Rows = NDArray[np.integer]
"""Places in a snapshot's table of objects or of photos, ascending unless said otherwise."""
LogP = NDArray[np.float32]
Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]

NEVER = np.float32(-np.inf)
"""Fails a filter or a least score. Nothing else is ever ruled out altogether."""
LEAST = np.float32(-MAX_COST / COST_PER_NAT)
"""The least that a library stores. It leaves a photo among the weak matches."""
NO_ROWS = np.empty(0, np.intp)


def from_costs(costs: NDArray[np.uint8]) -> LogP:
    return costs * np.float32(-1 / COST_PER_NAT)


def from_flags(flags: Flags) -> LogP:
    return np.where(flags, np.float32(0), NEVER)


def log_sigmoid(logits: NDArray[np.float32]) -> LogP:
    return np.minimum(logits, 0) - np.log1p(np.exp(-np.abs(logits)))


def complement(log_p: LogP) -> LogP:
    """log(1 - p), which stays finite since no model is ever certain."""
    return np.log1p(np.exp(log_p) * np.float32(-0.999))


def log_odds(log_p: LogP) -> Floats:
    return log_p - complement(log_p)


def runs(starts: Rows, counts: Rows) -> tuple[Rows, Rows]:
    """So many numbers from each start on, end to end, and where each run of them begins."""
    firsts = np.cumsum(counts) - counts
    return np.arange(counts.sum()) + np.repeat(starts - firsts, counts), firsts


def best_in_runs(values: NDArray[np.number], firsts: Rows) -> Rows:
    """The place of the largest value in each run, where the runs start at `firsts` and none is empty."""
    if not len(firsts):
        return firsts
    best = np.repeat(np.maximum.reduceat(values, firsts), np.diff(firsts, append=len(values)))
    places = np.flatnonzero(values == best)
    return places[np.searchsorted(places, firsts)]
