"""How fast a library answers, through the real store and the HTTP API, against a flat FAISS scan.

    python -m benchmarks.queries SOURCE... --work DIR [--photos 10000 --photos 100000]

Each SOURCE is a library of real photos, all indexed with one model. Larger libraries are made from them
in DIR, and kept there for the next run. 100,000 photos take about 12 GB.
"""

import json
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener
from uuid import uuid4

import click
import faiss
import numpy as np
import psutil

from attrsearch.indexer.convert import checkpoint_of
from attrsearch.search.ranking.phrases import Phrases
from attrsearch.store.derived.vectors import Vectors
from attrsearch.store.library import Library

from . import synthetic

ATTRSEARCH = [sys.executable, "-c", "from attrsearch.cli.main import main; main()"]
PAGE = {"limit": 48, "facets": "true", "masks": "box", "all": "true"}
"""What the browser asks for, and more hits."""
HEADLINE = "small red bird"
OTHER_QUERIES = ["red bus and white car", "man in a blue shirt", "wooden", "person", "purple giraffe"]
FREE_TEXT = [
    *(
        "perro negro",
        "zebu",
        "wakeboarding",
        "commuters",
        "picnic",
        "coucher de soleil",
        "a messy desk at lunchtime",
    ),
    *("songbird", "Straßenbahn", "breakfast", "playtime", "downtown", "safari", "vacation", "plumage"),
    *("takeaway", "rush hour", "homework", "lifeguard", "tournament"),
]
REPEATS = 40
SCANNED_AT_ONCE = 1 << 18
"""Vectors. 800 MB is far beyond any cache, so a longer scan takes longer in proportion."""


@click.command(help=__doc__)
@click.argument("sources", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--work", required=True, type=click.Path(path_type=Path))
@click.option("--photos", "sizes", multiple=True, type=int, default=[10_000, 100_000], show_default=True)
@click.option("--build-only", is_flag=True)
def main(sources: tuple[Path, ...], work: Path, sizes: tuple[int, ...], build_only: bool) -> None:
    for size in sizes:
        synthetic.build(work / str(size), sources, size)
    if build_only:
        return
    with Library.open(sources[0], create=False) as library:
        checkpoint = checkpoint_of(library)
    phrases = Phrases(checkpoint)
    texts = np.stack([phrases.of_text(text) - phrases.rival(()) for text in FREE_TEXT])
    copier = synthetic.Copier(originals := synthetic.originals_of(sources))

    columns = [measure(work / str(size), texts, copier) for size in sizes]
    click.echo("| Photos | " + " | ".join(f"{size:,}" for size in sizes) + " |\n|---|" + "---|" * len(sizes))
    for row in columns[0]:
        click.echo(f"| {row} | " + " | ".join(column[row] for column in columns) + " |")

    with Library.open(work / "real") as library, library.writing():
        synthetic.begin(library, sources[0])
        if not library.photos.ids():
            synthetic.store(
                library, {each.photo.hash: synthetic.record_of(each, each.photo.hash) for each in originals}
            )
        library.tidy()
        click.echo(
            f"\nRecall@100 on {library.snapshot().object_count:,} real objects: {recalls(library, texts)}"
        )
    backbone = checkpoint.settings.finder.backbone.name
    load = f"import transformers; transformers.AutoModel.from_pretrained({backbone!r})"
    loading = whole_process([sys.executable, "-c", load])
    cold = whole_process([*ATTRSEARCH, "search", HEADLINE, "--library", str(work / str(max(sizes)))])
    click.echo(f"A cold search: {cold:.2f} s, {cold / loading:.2f} of loading SigLIP 2 ({loading:.2f} s)")


def measure(folder: Path, texts: np.ndarray, copier: synthetic.Copier) -> dict[str, str]:
    with Library.open(folder, create=False) as library:
        snapshot = library.snapshot()
        objects = int(snapshot.live.sum())
        examples = snapshot.object_ids(
            np.random.default_rng(0).choice(np.flatnonzero(snapshot.live), REPEATS + 1)
        )
        disk = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
        scan = flat_scan(objects, texts)
        rows = {"Objects": f"{objects:,}", "A flat scan of 768-d vectors, median": f"{1000 * scan:.0f} ms"}

        def against_scan(requests: Iterable[Callable[[], object]]) -> str:
            slowest = np.percentile([seconds(request) for request in requests], 95)
            return f"{1000 * slowest:.0f} ms, {scan / slowest:.1f}x"

        with serving(folder) as (ask, server):
            for query in (HEADLINE, *OTHER_QUERIES):
                good = ask(q=query)["good"]
                rows[f'"{query}", p95'] = f"{against_scan([partial(ask, q=query)] * REPEATS)} ({good:,} good)"
            ask(q='"loads the text encoder"')
            free_text = [partial(ask, q=f'"{text}"') for text in FREE_TEXT]
            rows["Free text with its encoding, p95"] = against_scan(free_text)
            rows["Free text, already encoded, p95"] = against_scan(free_text * 2)
            ask(like=examples[0])
            rows["More like this, p95"] = against_scan(partial(ask, like=each) for each in examples[1:])
            memory = server.memory_info()
            rows["Server's memory, mapped files aside"] = (
                f"{(memory.rss - getattr(memory, 'shared', 0)) / 1e9:.2f} GB"
            )
        return rows | {
            "Recall@100": recalls(library, texts),
            "Adding 100 photos, median": f"{1000 * adding(library, copier):.0f} ms",
            "Disk for each object": f"{disk / objects / 1000:.2f} KB",
        }


@contextmanager
def serving(folder: Path) -> Iterator[tuple[Callable[..., dict], psutil.Process]]:
    command = [*ATTRSEARCH, "serve", "--port", "0", "--library", str(folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            (url,) = re.findall(r"http://\S+", server.stdout.readline())

            def ask(**parameters: object) -> dict:
                with build_opener(ProxyHandler({})).open(
                    f"{url}api/v1/search?{urlencode(PAGE | parameters)}"
                ) as answer:
                    return json.load(answer)

            yield ask, psutil.Process(server.pid)
        finally:
            server.terminate()


def flat_scan(objects: int, queries: np.ndarray) -> float:
    index, random = faiss.IndexFlatIP(queries.shape[1]), np.random.default_rng(0)
    index.add(random.random((min(objects, SCANNED_AT_ONCE), index.d), np.float32))
    return (
        float(np.median([seconds(partial(index.search, query[None], 100)) for query in queries]))
        * objects
        / index.ntotal
    )


def recalls(library: Library, texts: np.ndarray) -> str:
    snapshot = library.snapshot()

    def recall(space: Vectors, queries: np.ndarray) -> float:
        exact = np.where(snapshot.live[:, None], space.similarities(queries), -np.inf)
        best = np.argpartition(-exact, 100, axis=0)[:100].T
        return float(
            np.mean(
                [
                    np.isin(rows, space.nearest(query, 100)[0])
                    for query, rows in zip(queries, best, strict=True)
                ]
            )
        )

    examples = np.sort(np.random.default_rng(0).choice(np.flatnonzero(snapshot.live), len(texts)))
    like = [recall(space, space.at(examples)) for space in (snapshot.vectors, snapshot.embeddings)]
    return f"text {recall(snapshot.vectors, texts):.3f}, vectors {like[0]:.3f}, embeddings {like[1]:.3f}"


def adding(library: Library, copier: synthetic.Copier) -> float:
    """From the analysed photos to a snapshot that has them. They are taken out again afterwards."""
    batches = [{name: copier.copy(name) for name in (f"{uuid4()}.jpg" for _ in range(100))} for _ in range(3)]

    def add(records: dict) -> None:
        synthetic.store(library, records)
        library.tidy()
        library.snapshot()

    with library.writing():
        times = [seconds(partial(add, records)) for records in batches]
        added = library.photos.by_hash([each.hash for records in batches for each in records.values()])
        library.photos.forget([photo.id for photo in added.values()])
        library.tidy()
    return float(np.median(times))


def whole_process(command: list[str]) -> float:
    """With its files in the system's cache."""
    return min(seconds(partial(subprocess.run, command, check=True, capture_output=True)) for _ in range(3))


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


if __name__ == "__main__":
    main()
