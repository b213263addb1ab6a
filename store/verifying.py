"""Checks a library from its bytes up, and mends what can be mended."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from .derived.arrays import Damaged
from .files import IS_LOCATED
from .generations import read_active
from .library import Library
from .records import Generation
from .schema import model_files, objects, photos, scores
from .scores import checksum, is_whole
from .sql import among, batches


@dataclass(frozen=True)
class Problem:
    message: str
    repairable: bool = True


def verify(library: Library, *, repair: bool = False) -> list[Problem]:
    """What was wrong. With `repair`, all that is repairable has been put right."""
    if repair:
        with library.writing():
            return list(_problems(library, repair=True))
    return list(_problems(library, repair=False))


def _problems(library: Library, *, repair: bool) -> Iterator[Problem]:
    database = library.database
    if database.is_sqlite and (faults := database.read(_faults_of_sqlite)):
        # Nothing more is read from such a file, and nothing is written to it.
        yield Problem(f"{database} is damaged: {faults[0]}. Restore a copy.", repairable=False)
        return
    generation = library.generations.active()
    if generation is None:
        return
    for name in database.read(lambda connection: _damaged_model_files(connection, generation)):
        message = f"The library's copy of its model is damaged ({name}). Restore a copy."
        yield Problem(message, repairable=False)

    photo_ids = sorted(library.photos.ids())
    for batch in batches(photo_ids, 500):
        damaged = database.read(lambda connection, ids=batch: _damaged_photos(connection, generation, ids))
        for photo in library.photos.get(damaged).values():
            yield Problem(f"The stored objects of {photo.address} are damaged. It must be indexed again.")
        if repair and damaged:
            library.photos.forget(damaged)

    try:
        library.derived.check(generation)
    except Damaged as error:
        yield Problem(f"The derived file {error} is missing or damaged.")
        if repair:
            library.derived.discard(generation)
    if repair:
        library.generations.folder(generation)
        library.tidy()


def _faults_of_sqlite(connection: Connection) -> list[str]:
    faults = connection.exec_driver_sql("PRAGMA integrity_check(1)").scalars()
    return [" ".join(fault.split()) for fault in faults if fault != "ok"]


def _damaged_model_files(connection: Connection, generation: Generation) -> list[str]:
    rows = connection.execute(select(model_files).where(model_files.c.generation_id == generation.id))
    return [row.name for row in rows if checksum(row.content) != row.checksum]


def _damaged_photos(connection: Connection, generation: Generation, photo_ids: Sequence[int]) -> list[int]:
    found = select(func.count()).where(objects.c.photo_id == photos.c.id).scalar_subquery().label("found")
    own_scores = (scores.c.photo_id == photos.c.id) & (scores.c.generation_id == generation.id)
    query = select(photos.c.id, photos.c.object_count, found, scores).outerjoin_from(
        photos, scores, own_scores
    )
    rows = connection.execute(query.where(among(connection, photos.c.id, photo_ids), IS_LOCATED))
    damaged = [
        row.id
        for row in rows
        if row.found != row.object_count
        or row.costs is None
        or not is_whole(row, row.object_count, generation)
        or checksum(row.costs, row.vector_codes, row.embedding_codes) != row.checksum
    ]
    # A refresh that switched meanwhile deletes the old scores, which is no damage.
    return damaged if read_active(connection) == generation else []
