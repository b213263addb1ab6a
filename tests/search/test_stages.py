"""A library of 150 photos is ranked as a large one would be, in stages of a few."""

from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from attrsearch.search import Searcher, overview
from attrsearch.search.ranking import order, stages
from attrsearch.search.ranking.census import Census, Count
from attrsearch.search.ranking.ranked import foremost, strata

seeded = settings(derandomize=True, deadline=None, max_examples=50, database=None)
SEARCHES = [
    ("", {}),
    ("dog", {}),
    ("dog", {"sort": "oldest"}),
    ("red", {"by": "object"}),
    ("small blue bus", {}),
    ("x", {}),
    ("red dog or hat", {"fusion": "sum"}),
    ("two dogs", {}),
    ("red>0.8 dog", {}),
    ("man near a red thing, without a bus", {}),
    ("ornithology", {}),
]


@contextmanager
def in_stages(first=16):
    with (
        patch.multiple(order, EFFORT=64, FEWEST_TRIED=first, SAMPLE=8),
        patch.multiple(stages, SETTLED=4, GROWTH=3, SAMPLED=0.5),
    ):
        yield


def keys(hits):
    return [(hit.photo_id, hit.good, tuple(each.id for each in hit.objects)) for hit in hits]


@pytest.mark.parametrize(("query", "options"), SEARCHES)
def test_pages_are_pieces_of_one_list_that_has_every_hit_of_a_full_ranking(crowded, encoder, query, options):
    in_full = list(crowded.hits(query, weak=True, **options))
    with in_stages():
        listed = list(crowded.hits(query, weak=True, **options))
        for offset in (0, 3, 11, 35, len(listed) - 2):
            page = crowded.search(query, offset=offset, limit=3, weak=True, **options)
            assert keys(page.hits) == keys(listed[offset : offset + 3])
            assert page.total >= min(offset + 4, len(listed))
            assert page.good >= min(offset + 4, sum(hit.good for hit in listed))
    assert (page.good, page.total, page.estimated) == (sum(hit.good for hit in in_full), len(in_full), ())
    assert sorted(keys(listed)) == sorted(keys(in_full))
    assert sorted(hit.score for hit in listed) == pytest.approx(
        sorted(hit.score for hit in in_full), rel=1e-4
    )


@pytest.mark.parametrize("query", ["dog", "red", "blue shirt", "bus without dogs", "not red hat"])
def test_the_first_page_scores_few_photos_and_has_the_best(crowded, query):
    best = crowded.ranked_ids(query, limit=3)
    with in_stages(24), patch.object(order, "score", wraps=order.score) as score:
        first = crowded.ranked_ids(query, limit=3)
    assert sum(len(scope.photos) for (scope, _), _ in score.call_args_list) == 24
    assert len(set(first) & set(best)) >= 2


def test_a_large_count_is_an_estimate_that_says_so_unless_an_exact_one_is_asked_for(crowded):
    true = crowded.search("dog", limit=1, facets=True)
    with in_stages():
        rough, exact = crowded.search("dog", limit=1, facets=True), crowded.search("dog", limit=1, exact=True)
    assert (true.estimated, rough.estimated, exact.estimated) == ((), ("good",), ())
    assert (rough.good, rough.total) == (pytest.approx(true.good, rel=0.4), true.total)
    assert (exact.good, keys(exact.hits)) == (true.good, keys(rough.hits))
    assert {facet.estimated for facet in true.groups[0].facets} == {False}
    assert {facet.estimated for facet in rough.groups[0].facets} == {True}


def test_a_small_count_is_exact(crowded):
    true = crowded.search("small red wooden bus", limit=1).good
    with in_stages(4), patch.object(stages, "SETTLED", true + 1):
        found = crowded.search("small red wooden bus", limit=1)
    assert (found.good, found.estimated) == (true, ())


def test_the_overview_of_a_large_library_comes_from_a_sample(crowded):
    true = {facet.name: facet for facet in crowded.overview()}
    with patch.object(overview, "SAMPLE", 75):
        rough = {facet.name: facet for facet in Searcher(crowded.library).overview()}
    assert (true["dog"].estimated, rough["dog"].estimated) == (False, True)
    assert rough["dog"].count == pytest.approx(true["dog"].count, rel=0.3)


@seeded
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1), st.integers(1, 12))
def test_the_foremost_are_those_that_sorting_puts_first(pairs, count):
    columns = [*np.transpose(pairs), np.arange(len(pairs))]
    assert np.flatnonzero(foremost(columns, count)).tolist() == sorted(np.lexsort(columns[::-1])[:count])


@seeded
@given(st.lists(st.integers(0, 3), min_size=1), st.sets(st.integers(1, 12)))
def test_strata_cut_the_sorted_rows_at_each_size(keys, sizes):
    rows = np.arange(len(keys))
    cut = np.split(np.argsort(keys, kind="stable"), sorted(sizes))
    assert [each.tolist() for each in strata(rows, [np.array(keys), rows], sorted(sizes))] == list(
        map(sorted, cut)
    )


@seeded
@given(st.lists(st.floats(1, 500), min_size=1), st.integers(1, 8))
def test_a_thinned_census_stands_for_as_many_photos(weights, most):
    census = Census(np.arange(len(weights)), np.array(weights), np.ones(len(weights), int), is_exact=False)
    thinned = census.thinned(most)
    assert len(thinned.photos) <= most
    assert thinned.weights.sum() == pytest.approx(sum(weights))


def test_an_estimate_is_written_with_two_digits():
    assert list(map(str, [Count(48_613), Count(48_613, True), Count(7, True)])) == [
        "48,613",
        "about 49,000",
        "about 7",
    ]
