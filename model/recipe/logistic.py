"""Logistic regression with an offset and soft targets, neither of which scikit-learn's takes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

Array = NDArray[np.floating]


def fit_logistic(design: Any, offset: Array, value: Array, weight: Array) -> Array:
    """The most probable coefficients under a unit Gaussian prior."""
    # Columns of very different size would take L-BFGS many times the steps.
    scale = (1 + (design * design).T @ (weight * (value + 0.05)) / 2) ** -0.5

    def loss(scaled: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        coefficients = (scale * scaled).astype(np.float32)
        logits = design @ coefficients + offset
        total = (
            weight @ (np.logaddexp(0, logits) - value * logits).astype(float)
            + coefficients @ coefficients / 2
        )
        return total, scale * (design.T @ (weight * (special.expit(logits) - value)) + coefficients).astype(
            float
        )

    start = np.zeros(design.shape[1])
    return (
        scale
        * optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 60, "ftol": 1e-6}).x
    ).astype(np.float32)
