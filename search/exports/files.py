"""Writing an export, so that a failure never leaves half a file under its name."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from ...store.errors import explaining_disk_errors


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """The path "-" is standard output."""
    if str(path) == "-":
        yield sys.stdout.buffer
        return
    with (
        explaining_disk_errors(path.parent),
        TemporaryDirectory(prefix=".attrsearch-", dir=path.parent) as scratch,
    ):
        draft = Path(scratch, path.name)
        with draft.open("wb") as stream:
            yield stream
        draft.replace(path)
