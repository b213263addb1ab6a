"""Words to add to a search, or to leave out, each with the number of good matches that it leaves."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from .context import SearchContext
from .hits import volunteered
from .language.chips import Facet, Group, narrowed
from .language.editing import ancestors, things_in
from .language.lexicon import Lexicon
from .language.parser import parse
from .language.plan import Or, Term, TermKind, Thing, walk, wanted
from .query import Query
from .ranking.arrays import Rows
from .ranking.order import Ranking
from .ranking.sentences import sentences_of

SAMPLE = 100
"""How many of the matches suggest the words."""
MOST_FACETS = 16
MOST_OF_A_TYPE = 6
NEARLY_ALL = 0.9
"""A word that holds for more than this share of the matches narrows nothing."""
APPEAL_OF_COLOUR = 3
MOST_LEFT_OUT = 6
"""Each word that is tried costs a search."""


def with_facets(groups: tuple[Group, ...], query: Query) -> tuple[Group, ...]:
    typed, lexicon = query.interpretation.plan.root, query.interpretation.lexicon
    ranking = query.ranking(typed)  # Its plan has the examples too, which a query's text cannot hold.
    if ranking is None or ranking.root is None or typed is None or not ranking.census.count.value:
        return groups
    sought = [thing for thing in wanted(ranking.root) if isinstance(thing, Thing)]
    facets: dict[int | None, tuple[Facet, ...]] = {}
    for index, (_, (path, thing)) in enumerate(zip(things_in(typed), things_in(ranking.root), strict=False)):
        # Narrowing one alternative leaves the others' matches, so its count would mislead.
        is_alternative = any(isinstance(node, Or) for node in ancestors(ranking.root, path))
        if is_alternative or not any(thing is each for each in sought):
            continue
        # A word inside a sentence changes it, so each count would take a run of the text encoder.
        sentence = ranking.evidence.sentence_of(thing)
        if ranking.evidence.sentences and not (sentence and sentence.is_a_phrase):
            continue
        found = [
            _facet(term.name, lexicon.type_of(term), query.reworded(text, ranking), lexicon.swatch_of(term))
            for term in _suggestions(query.context, ranking, thing, len(sought))
            if (text := narrowed(typed, index, term, lexicon)) and _keeps_its_phrases(text, ranking, lexicon)
        ]
        facets[index] = _commonest_first(each for each in found if each.count < query.good.value)
    return tuple(replace(group, facets=facets.get(group.index, ())) for group in groups)


def alternatives(groups: tuple[Group, ...], query: Query) -> tuple[Facet, ...]:
    """For a search that finds nothing: the query without each word. Its nouns are given up last."""
    for of_nouns in (False, True):
        chips = (chip for group in groups for chip in group.chips if (chip.kind == "noun") is of_nouns)
        found = _commonest_first(
            _facet(chip.label, chip.type, query.reworded(chip.removed), chip.swatch)
            for chip in islice(chips, MOST_LEFT_OUT)
            if chip.removed
        )
        if found:
            return found[::-1]  # The fewer matches, the more of the query is left.
    return ()


def _keeps_its_phrases(text: str, broader: Ranking, lexicon: Lexicon) -> bool:
    """A word that is a noun too, such as "orange", would join the free text and mean another thing."""
    phrases = {each.words for each in broader.evidence.sentences}
    narrower = sentences_of(parse(text, lexicon).root, text, lexicon) if phrases else ()
    return phrases == {each.words for each in narrower}


def _facet(name: str, type_: str, query: Query, swatch: str) -> Facet:
    return Facet(name, type_, query.good.value, query.text, swatch, estimated=query.good.is_estimate)


def _commonest_first(facets: Iterator[Facet]) -> tuple[Facet, ...]:
    return tuple(sorted((each for each in facets if each.count), key=lambda each: -each.count))


def _suggestions(context: SearchContext, ranking: Ranking, thing: Thing, things: int) -> Iterator[Term]:
    """What is volunteered for many of the matches, colours first, but no more than a few of one type."""
    vocabulary, rows = context.norms.vocabulary, ranking.best_objects(thing)
    rows = rows[:: len(rows) // max(SAMPLE // things, SAMPLE // 4) + 1]
    counts = _volunteered(context, rows)

    used = {node.name for node in walk(thing) if isinstance(node, Term)}
    suits = [vocabulary.applicable(noun.name) for noun in thing.nouns]  # A match may go by another name.
    appeal = {
        index: count * (APPEAL_OF_COLOUR if vocabulary.attributes[index].swatch else 1)
        for index, count in counts.items()
        if count <= NEARLY_ALL * len(rows) and (not suits or any(each[index] for each in suits))
    }
    types: Counter[str] = Counter()
    for index in sorted(appeal, key=lambda index: -appeal[index]):
        attribute = vocabulary.attributes[index]
        if types.total() == max(MOST_FACETS // things, 4):
            return
        has_room = types[attribute.type] < (MOST_OF_A_TYPE if attribute.swatch else MOST_OF_A_TYPE // 2)
        if has_room and attribute.name not in used:
            types[attribute.type] += 1
            yield Term(TermKind.ATTRIBUTE, attribute.name)


def _volunteered(context: SearchContext, rows: Rows) -> Counter[int]:
    """For how many of these objects each attribute is. The tables keep one's scores together."""
    snapshot = context.snapshot
    objects = context.library.objects.get(snapshot.object_ids(rows).tolist(), snapshot.generation).values()
    return Counter(index for each in objects for index in volunteered(each, context.norms))
