import numpy as np
import pytest

from attrsearch.search.teaching.contrast import RIDGE, USUAL_LIKENESS, Contrast
from attrsearch.search.teaching.keywords import word_weights, words_of


@pytest.mark.parametrize("seed", range(5))
def test_the_direction_is_fishers_and_leaves_each_example_out(seed):
    random = np.random.default_rng(seed)
    right, others = random.integers(2, 6), random.integers(3, 30)
    vectors = random.normal(size=(right + others, 12)).astype(np.float32) / 4
    vectors[:right] += 0.5
    weights = random.integers(1, 9, others).astype(np.float32)
    found = Contrast(right, weights).direction(vectors)

    covariance = np.cov(vectors[right:].T, aweights=weights, bias=True)
    inverse = np.linalg.inv(covariance / (RIDGE * covariance.trace()) + np.eye(12))
    centred = vectors[:right] - np.average(vectors[right:], axis=0, weights=weights)
    scale = centred.mean(axis=0) @ inverse @ centred.mean(axis=0)
    left_out = [centred[n] @ inverse @ np.delete(centred, n, 0).sum(axis=0) / right for n in range(right)]
    assert found.weights == pytest.approx(inverse @ centred.mean(axis=0) / scale, abs=1e-3)
    assert found.expected == pytest.approx((sum(left_out) / scale + USUAL_LIKENESS) / right, abs=1e-3)
    assert np.average(vectors[right:] @ found.weights, weights=weights) == pytest.approx(
        -found.bias, abs=1e-4
    )


def test_tags_are_split_into_words_and_numbers_are_dropped():
    assert words_of(["New York", "2019", "york-city", "747s"]) == {"new", "york", "city", "747s"}


def test_a_tag_that_every_photo_has_says_nothing():
    weights = word_weights(
        [["mine", "Rex"]] * 3 + [["mine", "walk"]] * 9, Contrast(3, np.ones(9, np.float32))
    )
    assert weights == pytest.approx({"mine": 0, "rex": 2**0.5}, abs=1e-4)
