"""Tables that people type or save from a spreadsheet: vocabularies, labels and topics.

All of them are read here, so all put up with the same things: any common encoding, line ending and
separator, headings in any case and order, a title above them, empty rows and stray spaces.
"""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from charset_normalizer import from_bytes

from .errors import ModelError

MAX_BYTES = 1 << 30
MAX_TITLE_ROWS = 30
MAX_PROBLEMS_SHOWN = 50

_SEPARATORS = "\t,;|"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# A spreadsheet runs a cell that starts with one of these. An apostrophe in front keeps it text.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


class BadFile(ModelError):
    """Everything that is wrong with some typed files, so that one round of editing puts it right."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        unshown = len(self.problems) - MAX_PROBLEMS_SHOWN
        more = [f"... and {unshown} more"] if unshown > 0 else []
        return "\n".join([*self.problems[:MAX_PROBLEMS_SHOWN], *more])


@dataclass(frozen=True)
class Column:
    name: str
    required: bool = False
    also: tuple[str, ...] = ()
    """Other headings that mean the same."""


@dataclass(frozen=True)
class Row:
    where: str
    """The file and the row as a spreadsheet numbers it, to start a message with."""
    cells: Mapping[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


def decode(data: bytes) -> str | None:
    """Text in UTF-8, UTF-16 or Windows' Western code page."""
    text = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf).best()
    return None if text is None else str(text).lstrip("\ufeff")


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadFile(f"{path}: is larger than {MAX_BYTES >> 30} GB. Split it into several files.")
        data = path.read_bytes()
    except OSError as error:
        raise BadFile(f"{path}: {error.strerror}") from error
    text = decode(data)
    if text is None or "\0" in text:
        raise BadFile(f'{path}: is not text. From a spreadsheet, save it as "CSV UTF-8".')
    return text


def read_table(path: Path, columns: Sequence[Column]) -> list[Row]:
    """The rows under the first line that has every required heading. Other columns are left out."""
    text = read_text(path)
    separator, start, names = _find_headings(path, text, columns)
    rows, problems = [], []
    for number, cells in _records(path, text, separator):
        if number <= start or _names(cells, columns) == names:
            continue
        where = f"{path}, row {number}"
        if any(cells[len(names) :]):
            problems.append(f"{where}: has more cells than headings. Put quotes around a {separator!r}.")
        rows.append(Row(where, {name: cell for name, cell in zip(names, cells, strict=False) if name}))
    if problems:
        raise BadFile(*problems)
    return rows


def write_table(stream: TextIO, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """CSV in which no text is a formula, and which `read_table` gives back unchanged."""
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(headings)
    writer.writerows([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def as_text(cell: str) -> str:
    """The cell in a form that a spreadsheet will not run."""
    return "'" + cell if _FORMULA.match(cell) else cell


def _records(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, with its number."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            cells = [_plain(cell.strip()) for cell in cells]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield number, cells
    except csv.Error as error:
        raise BadFile(f"{path}, row {number + 1}: {error}. Is a quote left open?") from error


def _plain(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _find_headings(path: Path, text: str, columns: Sequence[Column]) -> tuple[str, int, list[str | None]]:
    """The separator, the number of the row of headings, and the column that each heading names."""
    required = {column.name for column in columns if column.required}
    top = text[: 1 << 16]
    candidates = [
        (separator, number, _names(cells, columns))
        for separator in _SEPARATORS
        for number, cells in _records(path, top, separator)
        if number <= MAX_TITLE_ROWS
    ]
    separator, number, names = max(
        candidates, key=lambda found: len(set(found[2]) - {None}), default=(",", 0, [])
    )
    if missing := sorted(required.difference(names)):
        expected = ", ".join(column.name for column in columns)
        raise BadFile(f"{path}: no column is headed {', '.join(missing)}. The headings are: {expected}.")
    if repeated := [name for name in set(names) if name and names.count(name) > 1]:
        raise BadFile(f"{path}, row {number}: two columns stand for {repeated[0]}. Keep one of them.")
    return separator, number, names


def _names(cells: Sequence[str], columns: Sequence[Column]) -> list[str | None]:
    known = {_letters(heading): column.name for column in columns for heading in (column.name, *column.also)}
    return [known.get(_letters(cell)) for cell in cells]


def _letters(heading: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", heading).casefold()))
