import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from attrsearch.store.codecs import rotate, to_codes, to_costs, to_probabilities, to_vectors

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
probabilities = st.floats(0.00035, 1)
vectors = arrays(np.float32, st.integers(1, 800), elements=st.floats(-100, 100, width=32)).filter(
    lambda vector: np.linalg.norm(vector) > 1e-3
)


@seeded
@given(probabilities)
def test_a_probability_comes_back_within_1_6_percent(p):
    assert to_probabilities(to_costs(p)) == pytest.approx(p, rel=0.016)


@seeded
@given(st.floats(0, 1), st.floats(0, 1))
def test_costs_keep_the_order(a, b):
    assert to_costs(min(a, b)) >= to_costs(max(a, b))


@seeded
@given(st.lists(probabilities, min_size=1, max_size=6))
def test_a_sum_of_costs_is_a_product(factors):
    total = to_costs(factors).sum(dtype=np.uint16)
    assert to_probabilities(total) == pytest.approx(math.prod(factors), rel=0.017 * len(factors))


def test_values_that_are_no_probability_are_brought_into_range():
    assert to_costs([np.nan, -1, 0, 1.5, np.inf]).tolist() == [255, 255, 255, 0, 0]


@seeded
@given(vectors)
def test_a_vector_keeps_its_direction(vector):
    decoded = to_vectors(to_codes(vector))
    assert np.linalg.norm(decoded) == pytest.approx(1, abs=1e-4)
    assert decoded @ vector / np.linalg.norm(vector) > 0.999


@seeded
@given(vectors)
def test_rotation_keeps_inner_products(vector):
    other = np.roll(vector, 1)
    assert rotate(vector) @ rotate(other) == pytest.approx(vector @ other, abs=1e-4 * float(vector @ vector))


def test_one_huge_dimension_does_not_drown_the_others():
    vector = np.random.default_rng(0).normal(size=768) * 0.025
    vector[5] = 0.7
    vector /= np.linalg.norm(vector)
    plain = np.rint(vector / vector[5] * 127) * vector[5] / 127
    assert np.linalg.norm(to_vectors(to_codes(vector)) - vector) < np.linalg.norm(plain - vector) / 4


def test_a_vector_that_is_zero_or_not_a_number_is_stored_as_zero():
    assert not to_vectors(to_codes([[0, 0, 0], [np.nan, np.nan, np.nan]])).any()


def test_the_stored_bytes_are_those_of_the_first_release():
    assert to_costs([1, 0.5, 0.1, 0.001]).tolist() == [0, 22, 74, 221]
    assert to_codes([1, 2, 3, 4, 5, 6]).tolist() == [26, -97, 71, 95, -19, -127]
