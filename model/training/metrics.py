"""The paper's metrics (section 5.2 and appendix D), on labelled entries only."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score

TOP = 15
THRESHOLD = 0.5


@dataclass(frozen=True)
class AttributeResult:
    """A share is None where the labels leave it undefined: recall without a positive, for one."""

    name: str
    positives: int
    negatives: int
    average_precision: float | None
    balanced_accuracy: float | None
    predicted: int
    """Labelled objects that have this attribute in their top 15."""
    correct: int
    """Those of them for which it is a positive."""

    @property
    def recall(self) -> float | None:
        return self.correct / self.positives if self.positives else None


def attribute_results(
    names: Sequence[str], scores: NDArray[np.float32], labels: NDArray[np.int8], top: int = TOP
) -> list[AttributeResult]:
    """Scores and labels are [objects, attributes]. Unlabelled attributes do compete for the top 15."""
    in_top = np.zeros(scores.shape, bool)
    np.put_along_axis(in_top, np.argsort(-scores, axis=1, kind="stable")[:, :top], True, axis=1)
    return [
        _result(name, scores[known, column], in_top[known, column], labels[known, column] == 1)
        for column, (name, known) in enumerate(zip(names, labels.T >= 0, strict=True))
    ]


def _result(
    name: str, scores: NDArray[np.float32], in_top: NDArray[np.bool_], truth: NDArray[np.bool_]
) -> AttributeResult:
    positives, negatives = int(truth.sum()), int((~truth).sum())
    precision = accuracy = None
    if positives and negatives:
        precision = float(average_precision_score(truth, scores))  # (17)
        accuracy = (
            float((scores[truth] > THRESHOLD).mean() + (scores[~truth] <= THRESHOLD).mean()) / 2
        )  # (18)
    predicted, correct = int(in_top.sum()), int(in_top[truth].sum())
    return AttributeResult(name, positives, negatives, precision, accuracy, predicted, correct)


def overall(results: Sequence[AttributeResult]) -> dict[str, float | None]:
    """The four figures of the paper's tables, in percent."""
    correct = sum(result.correct for result in results)
    either = sum(result.predicted + result.positives for result in results)
    return {
        "mAP": mean_average_precision(results),
        "mR@15": _percent(result.recall for result in results),  # (20)
        "mA": _percent(result.balanced_accuracy for result in results),  # (18)
        "F1@15": 100 * 2 * correct / either if either else None,  # (19) put into (21)
    }


def mean_average_precision(results: Iterable[AttributeResult]) -> float | None:
    return _percent(result.average_precision for result in results)  # (16)


def _percent(shares: Iterable[float | None]) -> float | None:
    defined = [share for share in shares if share is not None]
    return 100 * fmean(defined) if defined else None
