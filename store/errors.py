"""What goes wrong for a reason that the user can put right."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class LibraryError(Exception):
    """A library cannot be opened or changed as asked. The message says what to do next."""


class LibraryBusy(LibraryError):
    """Another process is indexing, refreshing or migrating the library."""


class NotFound(LibraryError):
    """The library has no such root, photo or concept."""


@contextmanager
def explaining_disk_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LibraryError(
            f"Cannot write in {folder}: {error.strerror or error}. "
            "Check that the disk has room and that the folder is yours, then run the command again."
        ) from error
