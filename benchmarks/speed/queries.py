"""How fast a library answers, through the real store and the HTTP API."""

import os
import subprocess
import sys
import tracemalloc
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch
from uuid import uuid4

import faiss
import numpy as np
import psutil
import torch
from sqlalchemy import text as sql
from transformers import SiglipTextModel

from attrsearch.formats.tables import read_topics
from attrsearch.indexer.checkpoints import checkpoint_of
from attrsearch.model.checkpoint import Checkpoint
from attrsearch.model.pretrained import pretrained
from attrsearch.search import Searcher
from attrsearch.search.ranking import order
from attrsearch.search.ranking.phrases import Phrases
from attrsearch.search.teaching import ExampleSet, examples_of_objects, scorers
from attrsearch.store.library import Library

from .. import synthetic
from .processes import ATTRSEARCH, Cost, cost_of, serving, unmapped_memory
from .setup import Setup

PAGE = {"limit": 30, "facets": "true", "masks": "box", "all": "true"}
"""What the browser asks for."""
QUERIES = [
    *("small red bird", "purple giraffe", "red bus and white car", "man in a blue shirt"),
    *("wooden", "person", "not red thing near not white thing"),
]
FREE_TEXT = [
    *("perro negro", "zebu", "wakeboarding", "commuters", "picnic", "coucher de soleil", "songbird"),
    *("a messy desk at lunchtime", "Straßenbahn", "breakfast", "playtime", "downtown", "safari"),
    *("vacation", "plumage", "takeaway", "rush hour", "homework", "lifeguard", "tournament"),
]
WORDS = (
    *("red", "blue", "green", "yellow", "white", "black", "brown", "pink", "purple"),
    *("wet", "old", "wooden", "striped", "shiny", "round", "dirty", "broken"),
)
HEAVY = {
    "Every pair of objects": ("not red thing near not white thing", {}),
    "16 such relations": (" and ".join(f"not {a} thing near not {b} thing" for a, b in pairwise(WORDS)), {}),
    "32 phrases": (" or ".join(f'"{each} {at}"' for at in (1, 2) for each in FREE_TEXT[:16]), {}),
    "Every object, newest first": ("", {"by": "object", "sort": "newest"}),
    "Every match counted": ("person", {"exact": True}),
    "Every match of a relation counted": ("not red thing near not white thing", {"exact": True}),
}
REPEATS = 10


def times(setup: Setup) -> Iterator[str]:
    folder = setup.synthetic_library(setup.sizes[-1])
    inventor = synthetic.Inventor(synthetic.originals_of(setup.sources, setup.objects))
    yield f"| {setup.sizes[-1]:,} photos | Wall clock; CPU time |\n|---|---|"
    yield from (f"| {row} | {figures} |" for row, figures in measure(folder, inventor).items())
    yield cold_start(folder)


def recall(setup: Setup) -> Iterator[str]:
    """Of the first 100 hits, against scoring every photo in full, and the error of the estimated counts."""
    topics = [
        query
        for qrels in setup.work.topic_sets
        for query in read_topics(qrels.with_suffix(".topics.tsv")).values()
    ]
    with TemporaryDirectory() as folder, Library.open(folder) as real:
        synthetic.gather(real, setup.sources[0], synthetic.originals_of(setup.sources))
        yield f"{real.snapshot().photo_count:,} real photos: {against_full_ranking(real, QUERIES + topics)}"
        phrases = Phrases(checkpoint_of(real))
        texts = np.stack([phrases.of_text(text) for text in FREE_TEXT])
        # Or they would hold nearly every photo of so small a library.
        with patch.multiple(scorers, SHORTLIST=scorers.SHORTLIST // 10, LOOKALIKES=scorers.LOOKALIKES // 10):
            yield f"  More like this, with a tenth of its shortlists: {recall_by_example(real, 10)}"
    with Library.open(setup.synthetic_library(setup.sizes[-1])) as large:
        queries = [*QUERIES, *(f'"{text}"' for text in FREE_TEXT[:5]), *topics[::10]]
        yield f"{setup.sizes[-1]:,} photos: {against_full_ranking(large, queries)}"
        yield f"  The index: {index_recalls(large, texts)}"


def memory(setup: Setup) -> Iterator[str]:
    """The most that a query holds at once, beside what the searcher keeps for all."""
    with Searcher.open(setup.synthetic_library(setup.sizes[-1])) as searcher:
        searcher.search('person "loads the text encoder and the indexes"')
        examples = ExampleSet(examples_of_objects(searcher.library, some_objects(searcher.library, 5)))
        for name, (query, options) in (HEAVY | {"Five examples": ("", {"examples": examples})}).items():
            tracemalloc.start()
            cost = cost_of(partial(searcher.search, query, limit=30, weak=True, facets=True, **options))
            yield f"{name}: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB, {cost.cpu:.1f} s while traced"
            tracemalloc.stop()


def size(setup: Setup) -> Iterator[str]:
    """Of the scenes after both passes, without thumbnails and the model."""
    with Library.open(setup.work.library("scenes", "both"), create=False) as library:
        library.tidy()
        snapshot = library.snapshot()
        query = sql("SELECT sum(pgsize) FROM dbstat WHERE name != 'thumbnails' AND name NOT LIKE '%model%'")
        tables = library.database.read(lambda connection: connection.scalar(query))
        derived = sum(path.stat().st_size for path in library.folder.glob("derived/*/*/*"))
        photos, objects = snapshot.live_photos.sum(), snapshot.live.sum()
    yield (
        f"{(tables + derived) / photos / 1000:.1f} KB for a photo of {objects / photos:.1f} objects, "
        f"{derived / photos / 1000:.1f} KB of it in derived files"
    )


def against_full_ranking(library: Library, queries: Sequence[str]) -> str:
    searcher, shares, errors = Searcher(library), {}, []
    for query in queries:
        with patch.object(order, "FEWEST_TRIED", 1 << 40):
            every = searcher.ranked_ids(query)
        if true := every[:100]:
            shares[query] = len(set(true) & set(searcher.ranked_ids(query, limit=100))) / len(true)
        if "good" in (found := searcher.search(query, limit=0)).estimated:
            errors.append(abs(found.good / len(every) - 1))
    worst = min(shares, key=shares.__getitem__)
    return (
        f"{np.mean(list(shares.values())):.1%} the same over {len(shares)} queries, and {shares[worst]:.0%} "
        f'for "{worst}". {len(errors)} counts are estimates, off by {np.mean(errors or 0):.1%} on average '
        f"and {max(errors, default=0):.1%} at most."
    )


def measure(folder: Path, inventor: synthetic.Inventor) -> dict[str, str]:
    with Library.open(folder, create=False) as library:
        snapshot = library.snapshot()
        photos, objects = int(snapshot.live_photos.sum()), int(snapshot.live.sum())
        disk = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
        unit = one_vector_search(photos)
        rows = {"Objects": f"{objects:,}", "Q": "; ".join(f"{1000 * each:,.0f} ms" for each in unit)}
        for segment in snapshot.segments:
            segment.check()  # Which brings it into the system's cache, as the scan's vectors are in memory.
        with serving(folder) as server:
            ask, race = partial(server.get, "/search", **PAGE), partial(_race, server.process, unit)
            rows["The first page after starting"] = race([partial(ask, q="")])
            rows["The overview, at first"] = race([partial(server.get, "/overview")])
            rows["The home page"] = race([partial(ask, q="")] * REPEATS)
            first, *examples = some_objects(library, REPEATS + 1)
            ask(like=first)
            rows["More like this"] = race(partial(ask, like=each) for each in examples)
            for query in QUERIES:
                figures = race([partial(ask, q=query)] * REPEATS)
                rows[f'"{query}"'] = f"{figures} ({ask(q=query)['good']:,} good)"
            rows["The first free text, which loads its models"] = race([partial(ask, q="gato blanco")])
            free_text = [partial(ask, q=f'"{text}"') for text in FREE_TEXT[:REPEATS]]
            rows["Free text, with its encoding"] = race(free_text)
            rows["Free text, already encoded"] = race(free_text)
            memory = unmapped_memory(server.process)
        return rows | {
            "The server's memory, mapped files aside": f"{memory / 1e9:.2f} GB",
            "Load average": f"{psutil.getloadavg()[0]:.1f} on {os.cpu_count()} cores",
            "Adding 100 photos": "; ".join(f"{1000 * each:,.0f} ms" for each in adding(library, inventor)),
            "Disk for each object": f"{disk / objects / 1000:.2f} KB",
        }


@torch.no_grad()
def one_vector_search(photos: int) -> Cost:
    """Q: the query through SigLIP 2 in `transformers`, and a flat FAISS scan of one vector a photo."""
    tower = pretrained(SiglipTextModel, Checkpoint.open().settings.finder.backbone.name)
    tokens = torch.zeros(1, tower.config.max_position_embeddings, dtype=torch.long)
    index = faiss.IndexFlatIP(tower.config.projection_size)
    index.add(np.random.default_rng(0).random((photos, index.d), np.float32))
    costs = [cost_of(lambda: index.search(tower(tokens).pooler_output.numpy(), 100)) for _ in range(REPEATS)]
    return Cost(*np.median(costs, axis=0))


def _race(server: psutil.Process, unit: Cost, requests: Iterable[Callable[[], object]]) -> str:
    """The median and the 95th percentile, and that in Q: by the clock, then in the server's CPU time."""
    costs = [cost_of(each, lambda: sum(server.cpu_times()[:2])) for each in requests]
    return "; ".join(
        f"{1000 * median:,.0f}, {1000 * slowest:,.0f} ms: {slowest / one:.2f} Q"
        for median, slowest, one in zip(*np.percentile(costs, [50, 95], axis=0), unit, strict=True)
    )


def some_objects(library: Library, count: int) -> list[int]:
    snapshot = library.snapshot()
    return snapshot.object_ids(np.random.default_rng(0).choice(np.flatnonzero(snapshot.live), count)).tolist()


def index_recalls(library: Library, texts: np.ndarray) -> str:
    snapshot = library.snapshot()

    def share_found(queries: np.ndarray) -> float:
        space = snapshot.vectors
        exact = (np.where(snapshot.live, -each, np.inf) for each in space.similarities(queries).T)
        found = [
            np.isin(np.argpartition(distances, 100)[:100], space.nearest(query, 100)[0])
            for query, distances in zip(queries, exact, strict=True)
        ]
        return float(np.mean(found))

    examples = snapshot.rows_of(some_objects(library, len(texts)))
    like = share_found(snapshot.vectors.at(examples))
    return f"{share_found(texts):.3f} of the 100 objects nearest to a text, and {like:.3f} to an object"


def recall_by_example(library: Library, count: int) -> str:
    """Against trying every object: the shares found of the first 100 photos, and of the good matches."""
    examples = [ExampleSet([each]) for each in examples_of_objects(library, some_objects(library, count))]

    def search() -> tuple[list[list[int]], int]:
        searcher, firsts, good = Searcher(library), [], 0
        for each in examples:
            found = searcher.search(examples=each, limit=100, weak=True, exact=True)
            firsts.append([hit.photo_id for hit in found.hits])
            good += found.good
        return firsts, good

    firsts, good = search()
    with patch.object(scorers, "SHORTLIST", sys.maxsize):
        true_firsts, true_good = search()
    found = np.mean([np.isin(*pair) for pair in zip(true_firsts, firsts, strict=True)])
    return f"{found:.3f}, and {good / true_good:.3f} of the good matches"


def adding(library: Library, inventor: synthetic.Inventor) -> Cost:
    """From the analysed photos to a snapshot that has them. They are taken out again afterwards."""
    batches = [
        {name: inventor.photo(name) for name in (f"{uuid4()}.jpg" for _ in range(100))} for _ in range(3)
    ]

    def add(records: dict) -> None:
        synthetic.store(library, records)
        library.tidy()
        library.snapshot()

    with library.writing():
        costs = [cost_of(partial(add, records)) for records in batches]
        added = library.photos.by_hash([each.hash for records in batches for each in records.values()])
        library.photos.forget([photo.id for photo in added.values()])
        library.tidy()
    return Cost(*np.median(costs, axis=0))


def cold_start(folder: Path) -> str:
    """A whole process, with its files in the system's cache."""
    command = [*ATTRSEARCH, "search", QUERIES[0], "--library", str(folder)]
    run = partial(subprocess.run, command, check=True, capture_output=True)
    wall, cpu = np.min([cost_of(run, lambda: sum(os.times()[2:4])) for _ in range(3)], axis=0)
    return f"A cold search: {wall:.2f} s; {cpu:.2f} s"
