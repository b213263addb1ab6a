"""Makes a library many times as large, in bulk: its rows and its segments are copied under new ids."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from sqlalchemy import Connection, func, insert, select

from attrsearch.store import schema
from attrsearch.store.derived.arrays import ArrayWriter, SealedFile, write_file
from attrsearch.store.derived.manifest import NAME, Manifest
from attrsearch.store.derived.merging import merge_segments
from attrsearch.store.derived.segment import Segment, live_photos
from attrsearch.store.library import Library
from attrsearch.store.sql import new_ids


def multiply(library: Library, times: int) -> None:
    """The library has one root, and has never lost a photo. Each copy gets a root of its own."""
    snapshot, [manifest_file] = library.snapshot(), library.folder.glob(f"derived/*/*/{NAME}")
    folder, photos, objects = manifest_file.parent, snapshot.photo_count, snapshot.object_count
    merge = partial(merge_segments, snapshot.segments, live_photos(snapshot.segments), oldest=True)
    seals = [write_file(folder, ".segment", merge)]
    original = Segment(SealedFile(folder, seals[0]))
    for copy in range(1, times):
        root = library.roots.add(str(Path(library.folder, f"copy {copy}")))
        library.database.write(partial(_copy_rows, root=root.id, photos=photos, objects=objects))
        shifts = {"photo_ids": copy * photos, "object_ids": copy * objects}
        seals.append(write_file(folder, ".segment", partial(_copy_segment, original, shifts)))
    replace(Manifest.read(folder), segments=tuple(seals)).write(folder)
    library.derived.close()
    library.tidy()


def _copy_rows(connection: Connection, root: int, photos: int, objects: int) -> None:
    photo_shift = new_ids(connection, schema.photos, photos).start - 1
    object_shift = new_ids(connection, schema.objects, objects).start - 1
    tables = schema.photos, schema.files, schema.thumbnails, schema.objects, schema.scores, schema.changes
    for table in tables:
        photo_id = table.c.id if table is schema.photos else table.c.photo_id
        columns = {column.name: column for column in table.columns} | {photo_id.name: photo_id + photo_shift}
        if table is schema.photos:
            columns["hash"] = func.printf("%.48s%016d", table.c.hash, root)
        elif table is schema.files:
            columns["root_id"] = root
        elif table is schema.objects:
            columns["id"] = table.c.id + object_shift
        connection.execute(
            insert(table).from_select(list(columns), select(*columns.values()).where(photo_id <= photos))
        )


def _copy_segment(segment: Segment, shifts: dict[str, int], writer: ArrayWriter) -> None:
    for name, array in segment.arrays.items():
        writer.add(name, array + shifts[name] if name in shifts else array)
    writer.finish({"words": list(segment.words)})
