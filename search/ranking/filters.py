"""Which photos pass a filter."""

import os
import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from pathlib import Path

import numpy as np

from ...core.text import fold
from ...store.derived.texts import contains
from ...store.errors import NotFound
from ...store.library import Library
from ...store.records import Location, StoredPhoto, TextField
from ...store.snapshot import Snapshot
from ..errors import QueryError
from ..language.dates import bounds
from ..language.plan import Field, Filter
from ..language.ratings import rating_bounds
from .arrays import Flags

TEXT_FIELDS = {
    Field.NAME: TextField.NAME,
    Field.CAPTION: TextField.CAPTION,
    Field.TAG: TextField.TAG,
    Field.PLACE: TextField.PLACE,
    Field.CAMERA: TextField.CAMERA,
    Field.LENS: TextField.LENS,
    Field.COLOUR_LABEL: TextField.COLOUR,
}
ANYWHERE = (TextField.TAG, TextField.PLACE, TextField.CAPTION, TextField.NAME, TextField.FOLDER)
REMEMBERED = 64
"""Filters, of which a query has half as many at most. Each takes a byte for every photo."""


class Filters:
    """Of one snapshot."""

    def __init__(self, library: Library, snapshot: Snapshot) -> None:
        self._library, self._snapshot = library, snapshot
        self.passing = lru_cache(REMEMBERED)(self._passing)
        self._matching_bits = lru_cache(REMEMBERED * len(ANYWHERE))(
            lambda field, words: np.packbits(snapshot.matching(field, words), bitorder="little")
        )
        self._folders = lru_cache(REMEMBERED)(self._folders_meant)

    def undated(self, filter_: Filter) -> Flags:
        """The photos with no date, or with too rough a one to say whether they pass this filter of dates."""
        start, end = _period(filter_)
        is_outside = (self._snapshot.taken_until <= start) | (self._snapshot.taken >= end)
        return ~(is_outside | self.passing(filter_))

    def found_in(self, filters: Iterable[Filter], photo: int) -> str:
        """The first field in which the photo at this row has any of these bare words."""
        for each in filters:
            if self.passing(each)[photo]:
                byte, bit = divmod(photo, 8)
                fields = (
                    field for field in ANYWHERE if self._matching_bits(field, each.value)[byte] >> bit & 1
                )
                return (next(fields) if each.field is Field.ANYWHERE else each.field).value
        return ""

    def location(self, photo: StoredPhoto, wanted: Collection[Filter]) -> Location:
        """Of a photo's files, the one that these filters asked for."""
        return max(photo.locations, key=lambda at: sum(self._holds(each, at) for each in wanted))

    def _passing(self, filter_: Filter) -> Flags:
        snapshot, value = self._snapshot, filter_.value
        match filter_.field:
            case Field.FOLDER:
                return self._any(map(snapshot.in_folder, self._folders(value)))
            case Field.ALBUM:
                try:
                    return snapshot.in_album(value)
                except NotFound as error:
                    raise QueryError(str(error)) from error
            case Field.RATING:
                least, most = rating_bounds(value)
                return (snapshot.ratings >= least) & (snapshot.ratings <= most)
            case Field.ANYWHERE:
                bits = np.bitwise_or.reduce([self._matching_bits(field, value) for field in ANYWHERE])
                return np.unpackbits(bits, count=snapshot.photo_count, bitorder="little").view(bool)
            case Field.TAG | Field.COLOUR_LABEL if not value.endswith("*"):
                return snapshot.having(TEXT_FIELDS[filter_.field], value)
            case Field.DATE | Field.AFTER | Field.BEFORE:
                start, end = _period(filter_)
                return (snapshot.taken >= start) & (snapshot.taken_until <= end)
            case field:
                return snapshot.matching(TEXT_FIELDS[field], _phrase(filter_))

    def _holds(self, filter_: Filter, location: Location) -> bool:
        if filter_.field is Field.FOLDER:
            address = _plain_path(location.address)
            return any(address.startswith(f"{_plain_path(each)}/") for each in self._folders(filter_.value))
        return filter_.field in (Field.NAME, Field.ANYWHERE) and contains(location.path, _phrase(filter_))

    def _any(self, masks: Iterable[Flags]) -> Flags:
        return np.logical_or.reduce([np.zeros(self._snapshot.photo_count, bool), *masks])

    def _folders_meant(self, typed: str) -> set[str]:
        """A whole path is that folder. Anything else is every folder whose path ends so, however spelt."""
        if "://" in typed:
            return {typed.rstrip("/")}
        if typed.startswith(("~", ".")) or Path(typed).is_absolute():
            path = os.path.expanduser(typed)  # noqa: PTH111 (pathlib's raises for an unknown user)
            return {os.path.normpath(Path.cwd() / path), os.path.realpath(path)}
        ending = "/" + re.sub("/+", "/", _plain_path(typed).lstrip("/"))
        above = (
            address[: separator.start()]
            for address in self._library.files.folders()
            if ending in _plain_path(address)
            for separator in re.finditer(r"[/\\]|$", address)
        )
        return {address for address in above if _plain_path(address).endswith(ending)}


def _plain_path(path: str) -> str:
    return fold(path).replace("\\", "/").rstrip("/")


def _phrase(filter_: Filter) -> str:
    """A name may be cut short, as in camera:fuji, but a number may not."""
    is_open = filter_.field in (Field.NAME, Field.CAMERA, Field.LENS) and filter_.value[-1:].isalpha()
    return filter_.value + "*" * is_open


def _period(filter_: Filter) -> tuple[np.datetime64, np.datetime64]:
    start, end = (np.datetime64(day) for day in bounds(filter_.value))
    if filter_.field is Field.BEFORE:
        return np.datetime64("0001-01-01"), start
    return start, np.datetime64("9999-12-31") if filter_.field is Field.AFTER else end
