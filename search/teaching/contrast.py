"""Right examples against the others, and the linear detector that tells them apart."""

from dataclasses import dataclass

import numpy as np

from .table import Floats

RIDGE = 0.03
"""Added to the others' covariance, as a share of its trace: a library of birds has little variance."""
NOTHING = 0.01
"""A squared distance between unit vectors that is too small to divide by."""
USUAL_LIKENESS = 0.35
"""What a true match is taken to score before there is a second example to try."""


@dataclass(frozen=True, eq=False)
class Direction:
    """`vector @ weights + bias` averages 1 over the right examples, and 0 over the others."""

    weights: Floats
    bias: float
    expected: float
    """What a true match that was not an example should score, found by leaving each example out."""


@dataclass(frozen=True, eq=False)
class Contrast:
    """Splits anything that has a row for each example: the right ones come first."""

    right: int
    weights: Floats
    """Of each other example, counted in random photos."""

    def mean_of_others(self, values: Floats) -> Floats:
        return self.weights @ values[self.right :] / max(self.weights.sum(), 1)

    def difference(self, values: Floats) -> Floats:
        return values[: self.right].mean(axis=0) - self.mean_of_others(values)

    def direction(self, vectors: Floats) -> Direction:
        """Fisher's discriminant with the others' covariance, which a few right examples cannot overfit.

        Unlike an SVM, it hardly minds a true match among the random photos, and has a closed form.
        """
        centre = self.mean_of_others(vectors)
        right, others = vectors[: self.right] - centre, vectors[self.right :] - centre
        spread = others * np.sqrt(self.weights / max(self.weights.sum(), 1))[:, None]
        # Woodbury's identity: the system has the size of the sample, not of the vectors.
        gram = spread @ spread.T
        gram[np.diag_indices_from(gram)] += RIDGE * max(float(gram.trace()), NOTHING)
        whitened = right - np.linalg.solve(gram, spread @ right.T).T @ spread
        likeness = whitened @ right.T
        scale = max(float(likeness.mean()), NOTHING)
        left_out = float(likeness.sum() - likeness.trace()) / self.right / scale
        weights = whitened.mean(axis=0) / np.float32(scale)
        return Direction(weights, -float(centre @ weights), (left_out + USUAL_LIKENESS) / self.right)
