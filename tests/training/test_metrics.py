import numpy as np
import pytest

from attrsearch.model.training.metrics import attribute_results, overall

SCORES = np.array(
    [[0.9, 0.2, 0.1], [0.8, 0.7, 0.1], [0.5, 0.6, 0.1], [0.1, 0.3, 0.9], [0.99, 0.1, 0.2]], np.float32
)
LABELS = np.array([[1, 0, -1], [0, 1, -1], [1, 1, -1], [0, 0, -1], [-1, 1, -1]], np.int8)


def test_the_four_metrics_follow_equations_16_to_21():
    results = attribute_results("abc", SCORES, LABELS, top=1)
    # a ranks yes, no, yes, no; b ranks yes, yes, no, no, yes. The top choices are a, a, b, c, a.
    precisions = (1 + 2 / 3) / 2, (1 + 1 + 3 / 5) / 3
    accuracies = (1 / 2 + 1 / 2) / 2, (2 / 3 + 1) / 2
    precision, recall = 2 / 3, 2 / 5
    assert overall(results) == pytest.approx(
        {
            "mAP": 50 * sum(precisions),
            "mR@15": 50 * (1 / 2 + 1 / 3),
            "mA": 50 * sum(accuracies),
            "F1@15": 100 * 2 * precision * recall / (precision + recall),
        }
    )
    assert [(result.positives, result.negatives) for result in results] == [(2, 2), (3, 2), (0, 0)]


def test_scores_of_unlabelled_entries_do_not_move_average_precision():
    changed = np.where(LABELS == -1, 1 - SCORES, SCORES)
    before, after = (overall(attribute_results("abc", scores, LABELS)) for scores in (SCORES, changed))
    assert before == after


def test_positives_alone_give_a_recall_but_no_perfect_precision():
    figures = overall(attribute_results("abc", SCORES, np.where(LABELS == 1, 1, -1).astype(np.int8)))
    assert (figures["mAP"], figures["mA"], figures["mR@15"]) == (None, None, 100)
