"""Queries with words outside the vocabulary."""

import pytest

from attrsearch.search.ranking.phrases import Phrases
from support.staging import found, prop, scene


@pytest.fixture
def heard(monkeypatch):
    """What the text encoder is asked. To it, every phrase is a dog on a beach."""
    asked = []
    monkeypatch.setattr(
        Phrases, "_encode_one", lambda self, text: asked.append(text) or self.of_text("dog beach")
    )
    return asked


def test_the_encoder_hears_the_words_as_typed_and_nothing_that_only_narrows_them(staged, heard):
    searcher = staged(a=scene([prop("dog", "red")]))
    for query in [
        "a scruffy dog on the beach",
        "show me photos of a scruffy dog on the beach",
        "a scruffy dog on the beach without a red car",
        "-tag:x a scruffy dog on the beach in 2019",
        "a scruffy dog not black on the beach",
        "a scruffy red dog on the beach",
        "a scruffy dog on the beach and a cat",
    ]:
        searcher.photo_scores(query)
    assert heard == ["a scruffy dog on the beach"]


def test_the_vocabulary_needs_no_encoder(staged, heard):
    searcher = staged(a=scene([prop("dog", "black running"), prop("grass")]))
    assert found(searcher, "black dog running in the grass", facets=True) == ["a"]
    searcher.search("a man in a blue shirt with a dog")
    searcher.search("red kitchen table near a fire hydrant sign")
    assert heard == []


def test_no_facet_changes_the_free_text(staged, heard):
    nouns = {"dog": 0.9, "beach": 0.9}
    colours = ["orange", "blue", "blue", "orange", "green"]
    searcher = staged(
        **{f"p{at}": scene([prop("dog", each)], nouns=nouns) for at, each in enumerate(colours)}
    )
    facets = searcher.search('"coucher de soleil"', facets=True).groups[0].facets
    assert "blue" in [each.name for each in facets]
    assert heard == ["coucher de soleil"]


def test_prose_is_heard_whole_though_every_word_is_known(staged, heard):
    staged(a=scene([prop("dog")])).photo_scores("A man and a woman are sitting on a bench.")
    assert heard == ["a man and a woman are sitting on a bench"]


def test_a_part_that_was_parsed_wrong_does_not_sink_the_sentence(staged, heard):
    searcher = staged(
        beach=scene([prop("dog", nouns={"dog": 1, "beach": 0.9})], nouns={"dog": 0.9, "beach": 0.9}),
        office=scene([prop("dog"), prop("fox")], nouns={"office": 0.9, "dog": 0.1}),
    )
    assert found(searcher, "a dog frolics like a fox at the seaside", weak=True) == ["beach", "office"]
