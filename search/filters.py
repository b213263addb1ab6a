"""Which photos pass a filter."""

import os
import re
from pathlib import Path

import numpy as np

from ..store.library import Library
from ..store.snapshot import Snapshot
from .language.dates import bounds
from .language.plan import Field, Filter
from .ranking.arrays import Flags


def passing(library: Library, snapshot: Snapshot, filter_: Filter) -> Flags:
    if filter_.field is Field.TAG:
        return snapshot.tagged(filter_.value)
    if filter_.field is Field.FOLDER:
        folders = [snapshot.in_folder(address) for address in _folders(library, filter_.value)]
        return np.logical_or.reduce([np.zeros(snapshot.photo_count, bool), *folders])
    # A photo with no date fails every comparison.
    start, end = (np.datetime64(day) for day in bounds(filter_.value))
    if filter_.field is Field.BEFORE:
        return snapshot.taken < start
    since = snapshot.taken >= start
    return since if filter_.field is Field.AFTER else since & (snapshot.taken < end)


def _folders(library: Library, typed: str) -> set[str]:
    """A whole path is that folder. Anything else is every folder whose path ends so, in any letter case."""
    if "://" in typed:
        return {typed.rstrip("/")}
    if typed.startswith(("~", ".")) or Path(typed).is_absolute():
        path = os.path.expanduser(typed)  # noqa: PTH111 (pathlib's raises for an unknown user)
        return {os.path.normpath(Path.cwd() / path), os.path.realpath(path)}
    names = r"[/\\]".join(map(re.escape, re.split(r"[/\\]+", typed.strip("/\\"))))
    ending = re.compile(rf".*?[/\\]{names}(?=[/\\]|$)", re.IGNORECASE | re.DOTALL)
    return {match[0] for address in library.files.folders() if (match := ending.match(address))}
