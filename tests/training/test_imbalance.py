"""The reweighting and resampling methods of table 4, against values worked out on paper."""

import numpy as np
import pytest

from attrsearch.model.training.sampling import epoch_order, repeat_factors
from attrsearch.model.training.weighting import loss_weights


def labels_with(*counts, objects=100):
    """One column for each (positives, negatives)."""
    columns = [[1] * yes + [0] * no + [-1] * (objects - yes - no) for yes, no in counts]
    return np.array(columns, np.int8).T


def test_rw_bce_weighs_rare_attributes_and_the_rarer_answer():
    weights = loss_weights(labels_with((4, 36), (16, 4)), "rw-bce", alpha=0.5)
    assert weights.attribute == pytest.approx([4 / 3, 2 / 3])  # 1/2 : 1/4, summing to C
    assert weights.positive == pytest.approx([1.5, 2 / 3])  # p/n = 3 and 1/2, summing to 2
    assert weights.negative == pytest.approx([0.5, 4 / 3])


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("none", [1, 1]),
        ("inverse-frequency", [4 / 3, 2 / 3]),
        ("class-balanced", [30 / 23, 16 / 23]),  # effective numbers 1 and 15/8
    ],
)
def test_the_other_weightings_treat_both_answers_alike(method, expected):
    weights = loss_weights(labels_with((1, 50), (4, 3)), method, alpha=0.5, beta=0.5)
    assert weights.attribute == pytest.approx(expected)
    assert weights.positive.tolist() == weights.negative.tolist() == [1, 1]


@pytest.mark.parametrize("method", ["rw-bce", "inverse-frequency", "class-balanced"])
def test_an_attribute_with_one_answer_only_has_finite_weights(method):
    weights = loss_weights(labels_with((0, 9), (9, 0)), method)
    assert np.isfinite([weights.attribute, weights.positive, weights.negative]).all()


def test_an_object_is_repeated_for_its_rarest_positive():
    factors = repeat_factors(labels_with((1, 99), (4, 0), (50, 0), (0, 5)), threshold=0.09)
    assert factors == pytest.approx([3] + [1.5] * 3 + [1] * 96)


def test_repeat_factor_sampling_shows_each_object_its_factor_on_average():
    labels, random = labels_with((1, 99), (4, 0)), np.random.default_rng(0)
    counts = np.array(
        [np.bincount(epoch_order(labels, "repeat-factor", random, threshold=0.09)) for _ in range(400)]
    )
    assert counts.min() == 1
    assert counts.mean(0) == pytest.approx([3] + [1.5] * 3 + [1] * 96, abs=0.08)


def test_class_aware_sampling_gives_each_attribute_the_same_share():
    labels = np.zeros((100, 3), np.int8)
    labels[:2, 0] = labels[2:, 1] = 1
    counts = np.bincount(epoch_order(labels, "class-aware", np.random.default_rng(0)), minlength=100)
    assert counts[:2].tolist() == [25, 25]
    assert (counts[2:].sum(), counts[2:].max()) == (50, 1)


def test_uniform_sampling_shows_each_object_once():
    order = epoch_order(labels_with((1, 5)), "uniform", np.random.default_rng(0)).tolist()
    assert order != sorted(order) == list(range(100))
