"""Which objects an epoch shows, and in what order (section 4.4 and table 4)."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

Sampling = Literal["uniform", "repeat-factor", "class-aware"]


def epoch_order(
    labels: NDArray[np.int8], method: Sampling, random: np.random.Generator, *, threshold: float = 0.0006
) -> NDArray[np.intp]:
    """Rows of the [objects, attributes] labels. Only repeat factor sampling makes an epoch longer."""
    match method:
        case "uniform":
            return random.permutation(len(labels))
        case "repeat-factor":
            # Rounding up or down by chance keeps each object's expected count at its factor.
            repeats = (repeat_factors(labels, threshold) + random.random(len(labels))).astype(np.intp)
            return random.permutation(np.repeat(np.arange(len(labels)), repeats))
        case "class-aware":
            return _class_aware(labels, random)


def repeat_factors(labels: NDArray[np.int8], threshold: float) -> NDArray[np.float64]:
    """For each object, the largest max(1, sqrt(t / f_c)) of its positives (Gupta et al., LVIS, 2019)."""
    positive = labels == 1
    frequency = positive.sum(0).clip(min=1) / len(labels)
    factors = np.broadcast_to(np.sqrt(threshold / frequency), labels.shape)
    return factors.max(1, where=positive, initial=1.0)


def _class_aware(labels: NDArray[np.int8], random: np.random.Generator) -> NDArray[np.intp]:
    """Attributes take turns, and each goes round its own positives (Shen et al., 2016)."""
    groups = [rows for column in labels.T if len(rows := np.flatnonzero(column == 1))]
    turns = -(-len(labels) // len(groups))
    rounds = np.stack([np.resize(random.permutation(rows), turns) for rows in groups], axis=1)
    return random.permuted(rounds, axis=1).ravel()[: len(labels)]
