"""Photos, known by the hash of their content."""

import json
import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, Table, delete, insert, select, update

from .database import Tables, reads, writes
from .errors import NotFound
from .files import IS_LOCATED, ids_by_hash, located, put_files
from .generations import NEWEST_FIRST, require_active
from .objects import object_rows, read_objects
from .records import File, Location, PhotoRecord, Stage, StoredPhoto
from .revisions import log_revision
from .roots import read_roots
from .schema import corrections, files, marks, objects, photos, scores, thumbnails
from .scores import score_row
from .sql import among, as_text, batches, insert_rows, new_ids


class Photos(Tables):
    @writes
    def store(
        self, connection: Connection, photos: Sequence[PhotoRecord] = (), files: Sequence[File] = ()
    ) -> None:
        """All or nothing. A photo that is known keeps its id, and its objects are replaced."""
        if photos or files:
            log_revision(connection, _put_photos(connection, photos) | put_files(connection, files))

    @writes
    def follow(
        self, connection: Connection, old_hash: str, file: File, taken: datetime | None, tags: Sequence[str]
    ) -> None:
        """A file's keywords were edited: it has the old photo's pixels, so its objects and marks too."""
        new_hash = file.photo_hash or old_hash
        ids = ids_by_hash(connection, [old_hash, new_hash])
        if old_hash not in ids:
            raise NotFound(f"The library has no photo {old_hash}.")
        if new_hash not in ids:
            ids[new_hash] = _fork(connection, ids[old_hash], new_hash, file)
            _copy_user_data(connection, old_hash, new_hash)
        facts = update(photos).values(taken=_taken(taken), tags=_tags(tags))
        connection.execute(facts.where(photos.c.id == ids[new_hash]))
        changed = put_files(connection, [file])
        if not located(connection, ids_by_hash(connection, [old_hash]).values()):
            _move_user_data(connection, old_hash, new_hash)
        log_revision(connection, changed | {ids[new_hash]})

    def drop_unlocated(self) -> int:
        """Deletes and counts the photos with no file, which were only hidden in case it was being moved."""
        query = select(photos.c.id).where(~IS_LOCATED)
        ids = self._database.read(lambda connection: connection.scalars(query).all())
        for batch in batches(ids, 1000):
            self.forget(batch)
            self._database.release_space()
        return len(ids)

    @writes
    def forget(self, connection: Connection, ids: Collection[int]) -> None:
        """Deletes photos and the record of their files. Marks and corrections wait for their return."""
        connection.execute(delete(objects).where(among(connection, objects.c.photo_id, ids)))
        connection.execute(delete(photos).where(among(connection, photos.c.id, ids)))
        log_revision(connection, ids)

    @reads
    def get(self, connection: Connection, ids: Collection[int]) -> dict[int, StoredPhoto]:
        """Leaves out photos that have left the library."""
        found = _read(connection, among(connection, photos.c.id, ids))
        return {photo.id: photo for photo in found if photo.locations}

    @reads
    def by_hash(self, connection: Connection, hashes: Collection[str]) -> dict[str, StoredPhoto]:
        """Includes photos whose last file has just gone."""
        return {photo.hash: photo for photo in _read(connection, among(connection, photos.c.hash, hashes))}

    @reads
    def at(self, connection: Connection, address: str) -> StoredPhoto | None:
        for root in read_roots(connection).values():
            if path := root.path_of(address):
                where = files.c.root_id == root.id, files.c.path == os.fsencode(path)
                if photo_id := connection.scalar(select(files.c.photo_id).where(*where)):
                    return _read(connection, photos.c.id == photo_id)[0]
        return None

    @reads
    def ids(self, connection: Connection, stage: Stage | None = None) -> list[int]:
        """Newest first."""
        query = select(photos.c.id).where(IS_LOCATED).order_by(*NEWEST_FIRST)
        return list(connection.scalars(query.where(photos.c.stage == stage.value) if stage else query))

    @reads
    def thumbnail(self, connection: Connection, photo_id: int) -> bytes | None:
        where = among(connection, thumbnails.c.photo_id, [photo_id])
        return connection.scalar(select(thumbnails.c.image).where(where))


def _read(connection: Connection, where: ColumnElement[bool]) -> list[StoredPhoto]:
    roots = read_roots(connection)
    query = select(photos, files.c.root_id, files.c.path).outerjoin_from(photos, files).where(where)
    rows, locations = {}, defaultdict(list)
    for row in connection.execute(query):
        rows[row.id] = row
        if row.root_id is not None:
            locations[row.id].append(Location(roots[row.root_id], os.fsdecode(row.path)))
    return [
        StoredPhoto(
            row.id,
            row.hash,
            row.width,
            row.height,
            Stage(row.stage),
            datetime.fromisoformat(row.taken) if row.taken else None,
            tuple(json.loads(row.tags)),
            row.fingerprint,
            row.recipe,
            tuple(sorted(locations[row.id], key=lambda at: (not at.root.online, at.root.id, at.path))),
        )
        for row in rows.values()
    ]


def _put_photos(connection: Connection, records: Sequence[PhotoRecord]) -> set[int]:
    if not records:
        return set()
    generation = require_active(connection)
    latest = {record.hash: record for record in records}
    known = ids_by_hash(connection, latest)
    fresh = iter(new_ids(connection, photos, len(latest) - len(known)))
    by_id = {known.get(record.hash) or next(fresh): record for record in latest.values()}
    pictures = {id: record.thumbnail for id, record in by_id.items() if record.thumbnail is not None}
    if known:
        for table, ids in ((objects, known.values()), (scores, known.values()), (thumbnails, pictures)):
            connection.execute(delete(table).where(among(connection, table.c.photo_id, ids)))
        for id in known.values():
            values = dict(zip(photos.columns.keys(), _photo_row(id, by_id[id]), strict=True))
            del values["id"], values["hash"]
            connection.execute(update(photos).where(photos.c.id == id), values)
    insert_rows(
        connection, photos, [_photo_row(*item) for item in by_id.items() if item[1].hash not in known]
    )
    insert_rows(connection, thumbnails, list(pictures.items()))
    object_ids = iter(new_ids(connection, objects, sum(len(record.objects) for record in by_id.values())))
    rows = (row for id, record in by_id.items() for row in object_rows(id, object_ids, record.objects))
    insert_rows(connection, objects, rows)
    rows = (score_row(id, len(record.objects), generation, record.scores) for id, record in by_id.items())
    insert_rows(connection, scores, rows)
    return set(by_id)


def _photo_row(id: int, photo: PhotoRecord) -> tuple:
    size = int(photo.width), int(photo.height), len(photo.objects)
    facts = _taken(photo.taken), photo.stage.value, _tags(photo.tags)
    return id, photo.hash, *size, *facts, photo.fingerprint, as_text(photo.recipe)


def _taken(taken: datetime | None) -> str | None:
    return taken.replace(tzinfo=None).isoformat(timespec="seconds") if taken else None


def _tags(tags: Sequence[str]) -> str:
    return json.dumps(list(dict.fromkeys(map(as_text, tags))), ensure_ascii=False)


def _fork(connection: Connection, photo_id: int, new_hash: str, file: File) -> int:
    """The photo under a new hash: itself, or a copy if other files still hold the old content."""
    [old] = _read(connection, photos.c.id == photo_id)
    if all((at.root.id, at.path) == (file.root_id, file.path) for at in old.locations):
        connection.execute(update(photos).where(photos.c.id == photo_id).values(hash=new_hash))
        return photo_id
    found = read_objects(connection, require_active(connection), [photo_id], correct=False)[photo_id]
    copy = PhotoRecord(
        new_hash,
        old.width,
        old.height,
        old.stage,
        found.records,
        found.scores,
        thumbnail=connection.scalar(select(thumbnails.c.image).where(thumbnails.c.photo_id == photo_id)),
        fingerprint=old.fingerprint,
        recipe=old.recipe,
    )
    return _put_photos(connection, [copy]).pop()


def _copy_user_data(connection: Connection, old_hash: str, new_hash: str) -> None:
    """Unless the photo itself took the new hash, in which case its marks are simply moved."""
    if ids_by_hash(connection, [old_hash]):
        for table in (marks, corrections):
            rows = _user_rows(connection, table, old_hash)
            for id, row in zip(new_ids(connection, table, len(rows)), rows.values(), strict=True):
                connection.execute(insert(table), {**row, "id": id, "photo_hash": new_hash})


def _move_user_data(connection: Connection, old_hash: str, new_hash: str) -> None:
    for table in (marks, corrections):
        there = list(_user_rows(connection, table, new_hash).values())
        doubles = [id for id, row in _user_rows(connection, table, old_hash).items() if row in there]
        connection.execute(delete(table).where(among(connection, table.c.id, doubles)))
        connection.execute(update(table).where(table.c.photo_hash == old_hash).values(photo_hash=new_hash))


def _user_rows(connection: Connection, table: Table, photo_hash: str) -> dict[int, dict[str, object]]:
    """What was said of a photo, by id."""
    rows = connection.execute(select(table).where(table.c.photo_hash == photo_hash).order_by(table.c.id))
    return {
        row["id"]: {key: value for key, value in row.items() if key not in ("id", "photo_hash")}
        for row in rows.mappings()
    }
