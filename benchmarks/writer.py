"""How many photos a second the single writer stores, and how much disk an object takes.

    python -m benchmarks.writer SOURCE [--database URL] [--analysis-rate PHOTOS_A_SECOND]

SOURCE is a library of real photos. They are stored again and again, under new hashes, in a new SQLite
library and, with --database, in that empty PostgreSQL database, which is left full.
"""

import hashlib
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
from sqlalchemy import ColumnElement, func, select

from attrsearch.store import schema
from attrsearch.store.codecs import Scores
from attrsearch.store.library import Library
from attrsearch.store.records import File, PhotoRecord


@click.command(help=__doc__)
@click.argument("source", type=click.Path(exists=True, path_type=Path))
@click.option("--database", metavar="URL")
@click.option("--photos", default=10_000, show_default=True)
@click.option("--batch", default=64, show_default=True, help="Photos in one transaction.")
@click.option("--analysis-rate", type=float, help="Photos a second that the quick pass analyses.")
def main(source: Path, database: str | None, photos: int, batch: int, analysis_rate: float | None) -> None:
    with Library.open(source, create=False) as real:
        samples = list(read_samples(real, 300))
        click.echo(f"{photos:,} photos of {np.mean([len(each.objects) for each in samples]):.0f} objects")
        for url in [None, database] if database else [None]:
            with TemporaryDirectory() as folder, Library.open(folder, url) as library, library.writing():
                copy_model(real, library)
                storing = store(library, samples, photos, batch)
                started = time.perf_counter()
                library.tidy()
                deriving = time.perf_counter() - started
                click.echo("PostgreSQL" if url else "SQLite")
                for what, seconds in (("stored", storing), ("with derived files", storing + deriving)):
                    ratio = f" = {photos / seconds / analysis_rate:.0f} x analysis" if analysis_rate else ""
                    click.echo(f"  {what}: {photos / seconds:,.0f} photos a second{ratio}")
                sizes = [f"{what} {size:,.0f}" for what, size in bytes_an_object(library).items()]
                click.echo(f"  bytes an object: {', '.join(sizes)}")


def read_samples(library: Library, count: int) -> Iterator[PhotoRecord]:
    photos = library.photos.get(library.photos.ids()[:count])
    for photo_id, objects in library.objects.of_photos(photos).items():
        photo, rows = photos[photo_id], [each.scores for each in objects]
        scores = Scores(
            np.stack([row.costs for row in rows]),
            np.stack([row.vector_codes for row in rows]),
            np.stack([row.embedding_codes for row in rows]),
        )
        records = [each.record for each in objects]
        facts = photo.taken, photo.tags, library.photos.thumbnail(photo_id), photo.fingerprint
        yield PhotoRecord(photo.hash, photo.width, photo.height, photo.stage, records, scores, *facts)


def copy_model(source: Library, target: Library) -> None:
    model = source.generations.active()
    assert model, "The source library is empty."
    target.generations.begin(model.identity, model.attributes, model.vector_size, model.embedding_size, {})


def store(library: Library, samples: list[PhotoRecord], photos: int, batch: int) -> float:
    """The seconds spent in the store."""
    root, seconds = library.roots.add("s3://bucket/photos"), 0.0
    for start in range(0, photos, batch):
        numbers = range(start, min(start + batch, photos))
        records = [
            replace(samples[n % len(samples)], hash=hashlib.sha256(b"%d" % n).hexdigest()) for n in numbers
        ]
        files = [
            File(root.id, f"{n // 1000}/IMG_{n}.jpg", 3_000_000 + n, n, record.hash)
            for n, record in zip(numbers, records, strict=True)
        ]
        started = time.perf_counter()
        library.photos.store(records, files)
        seconds += time.perf_counter() - started
    return seconds


def bytes_an_object(library: Library) -> dict[str, float]:
    def ask(expression: ColumnElement[int]) -> int:
        return library.database.read(lambda connection: connection.execute(select(expression)).scalar_one())

    def size_of(paths: Iterator[Path]) -> int:
        return sum(path.stat().st_size for path in paths if path.is_file())

    objects = library.status().objects
    thumbnails = ask(func.sum(func.length(schema.thumbnails.c.image)))
    if library.database.is_sqlite:
        library.database.run_script("PRAGMA wal_checkpoint(TRUNCATE)")
        tables = size_of(library.folder.glob("library.sqlite*")) - thumbnails
    else:
        tables = ask(func.pg_database_size(func.current_database())) - thumbnails
    derived = size_of((library.folder / "derived").rglob("*"))
    sizes = {"tables": tables, "derived": derived, "together": tables + derived, "thumbnails": thumbnails}
    return {what: size / objects for what, size in sizes.items()}


if __name__ == "__main__":
    main()
