"""How much each attribute's positives and negatives count in the loss (section 4.4 and table 4)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Weighting = Literal["none", "rw-bce", "inverse-frequency", "class-balanced"]


@dataclass(frozen=True)
class LossWeights:
    """The factors of equation 13, each [attributes]."""

    attribute: NDArray[np.float64]
    """w_c, which average one."""
    positive: NDArray[np.float64]
    """p_c"""
    negative: NDArray[np.float64]
    """n_c, with p_c + n_c = 2."""


def loss_weights(
    labels: NDArray[np.int8], method: Weighting, *, alpha: float = 0.1, beta: float = 0.999
) -> LossWeights:
    """From [objects, attributes] labels. A count of zero is taken as one, where the paper's would diverge."""
    positives, negatives = ((labels == value).sum(0).clip(min=1).astype(np.float64) for value in (1, 0))
    even = np.ones_like(positives)
    match method:
        case "none":
            rarity = even
        case "class-balanced":
            rarity = (1 - beta) / (1 - beta**positives)
        case "inverse-frequency" | "rw-bce":
            rarity = positives**-alpha
    positive = 2 / (1 + (positives / negatives) ** alpha) if method == "rw-bce" else even
    return LossWeights(rarity / rarity.mean(), positive, 2 - positive)
