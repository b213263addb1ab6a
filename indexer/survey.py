"""What is on disk, set against what the library last saw.

Both lists go into a temporary SQLite file, which compares and sorts them in a fixed amount of memory.
"""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from ..store.records import File, Location
from .files import MISSING
from .walking import Sighting

RETRY = "retry"
"""The stamp of a file whose failure may pass. No sighting has it, so the file always seems changed."""

_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE known (root, path, size, mtime, stamp, hash, reason, gone DEFAULT 0, PRIMARY KEY (root, path));
CREATE TABLE seen (root, path, size, mtime, stamp, sidecars, problem, PRIMARY KEY (root, path));
CREATE INDEX known_sizes ON known (size);
"""
_BOTH = "seen LEFT JOIN known USING (root, path)"
_SAME = "(seen.size, seen.mtime, seen.stamp) IS (known.size, known.mtime, known.stamp)"
_CHANGED = f"FROM {_BOTH} WHERE problem IS NULL AND NOT ({_SAME})"
_FILE = "root, path, seen.size, seen.mtime, seen.stamp"


@dataclass(frozen=True)
class Change:
    """A file that is new or has changed."""

    file: File
    """As it is now, but with the hash that it had, if any."""
    sidecars: tuple[str, ...]
    restamped: bool


class Survey:
    def __init__(self) -> None:
        self._sql = sqlite3.connect("")
        self._sql.executescript(_SCHEMA)

    def close(self) -> None:
        self._sql.close()

    def remember(self, files: Iterable[File]) -> None:
        self._sql.executemany(
            "INSERT INTO known VALUES (?, ?, ?, ?, ?, ?, ?, 0)",
            (
                (
                    f.root_id,
                    _key(f.path),
                    f.size,
                    f.mtime_ns,
                    f.stamp,
                    f.photo_hash,
                    f.skip_reason is not None,
                )
                for f in files
            ),
        )

    def add(self, root: int, sightings: Iterable[Sighting], folders: Collection[str] = ()) -> None:
        """Takes the sightings as all that there is in `folders`."""
        self._sql.executemany(
            "INSERT OR IGNORE INTO seen VALUES (?, ?, ?, ?, ?, ?, ?)",
            (
                (root, _key(s.path), s.size, s.mtime_ns, s.stamp, json.dumps(s.sidecars), s.problem)
                for s in sightings
            ),
        )
        self._mark_gone(root, folders, True)
        unreadable = self._sql.execute("SELECT path FROM seen WHERE root = ? AND problem NOT NULL", [root])
        self._mark_gone(root, [_path(key) for (key,) in unreadable], False)

    def leave_alone(self, root: int) -> None:
        self._sql.execute("DELETE FROM seen WHERE root = ?", [root])
        self._sql.execute("UPDATE known SET gone = 0 WHERE root = ?", [root])

    def saw_photos(self, root: int) -> bool:
        return self._count("FROM (SELECT 1 FROM seen WHERE root = ? AND problem IS NULL LIMIT 1)", root) > 0

    def knew_photos(self, root: int) -> bool:
        return self._count("FROM (SELECT 1 FROM known WHERE root = ? AND hash NOT NULL LIMIT 1)", root) > 0

    def count_changes(self) -> int:
        return self._count(_CHANGED)

    def changes(self) -> Iterator[Change]:
        """Newest first."""
        columns = f"{_FILE}, hash, sidecars, seen.stamp != known.stamp"
        for *row, sidecars, restamped in self._sql.execute(
            f"SELECT {columns} {_CHANGED} ORDER BY seen.mtime DESC, root, path"
        ):
            yield Change(_file(*row), tuple(json.loads(sidecars)), bool(restamped))

    def problems(self) -> Iterator[File]:
        """What could not be looked at. A file keeps its photo, unless it is missing."""
        for *row, problem in self._sql.execute(
            f"SELECT {_FILE}, hash, problem FROM {_BOTH} WHERE problem NOT NULL"
        ):
            file = replace(_file(*row), skip_reason=problem, stamp=RETRY)
            yield replace(file, photo_hash=None) if problem == MISSING else file

    def gone(self, root: int) -> list[str]:
        query = "SELECT path FROM known WHERE root = ? AND gone EXCEPT SELECT path FROM seen WHERE root = ?"
        return [_path(key) for (key,) in self._sql.execute(query, [root, root])]

    def hashes_of_size(self, size: int) -> set[str]:
        """As they were before this run, which may give a file another photo before the old one turns up."""
        query = "SELECT DISTINCT hash FROM known WHERE size = ? AND hash NOT NULL"
        return {hash for (hash,) in self._sql.execute(query, [size])}

    def file_at(self, location: Location) -> File | None:
        """None if it was not seen, or was skipped and has not changed since."""
        row = self._sql.execute(
            f"SELECT {_FILE} FROM {_BOTH} WHERE root = ? AND path = ? AND problem IS NULL "
            f"AND NOT (reason AND {_SAME})",
            [location.root.id, _key(location.path)],
        ).fetchone()
        return row and _file(*row)

    def _mark_gone(self, root: int, folders: Iterable[str], gone: bool) -> None:
        for key in map(_key, folders):
            # "0" is the character after "/", so this range is all that lies under the folder.
            below, above = (key + b"/", key + b"0") if key else (b"", b"\xff")
            self._sql.execute(
                "UPDATE known SET gone = ? WHERE root = ? AND path >= ? AND path < ?",
                [gone, root, below, above],
            )

    def _count(self, rows: str, *values: Any) -> int:
        return self._sql.execute(f"SELECT count(*) {rows}", values).fetchone()[0]


def _file(root: int, key: bytes, size: int, mtime_ns: int, stamp: str, hash: str | None = None) -> File:
    return File(root, _path(key), size, mtime_ns, photo_hash=hash, stamp=stamp)


def _key(path: str) -> bytes:
    return path.encode("utf-8", "surrogatepass")


def _path(key: bytes) -> str:
    return key.decode("utf-8", "surrogatepass")
