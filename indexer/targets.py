"""From the paths that a user names to the roots that hold them."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ..store.errors import LibraryError
from ..store.library import Library
from ..store.records import Root
from .files import absolute, explain, is_remote, relative, remote
from .lists import LIST_EXTENSIONS, read_list
from .walking import is_photo

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


@dataclass(frozen=True)
class Target:
    """The part of one root that a run brings up to date."""

    root: Root
    folders: set[str] = field(default_factory=set)
    files: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """Names, by their folder."""

    def add_file(self, path: str) -> None:
        folder, name = posixpath.split(path)
        self.files[folder].add(name)


def expand(paths: Paths) -> list[str]:
    """The address of each path, and in place of a list's, those that it lists."""
    named = [absolute(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    addresses = []
    for address in named:
        if address.lower().endswith(LIST_EXTENSIONS) and os.path.isfile(address):
            addresses += read_list(Path(address))
        elif is_photo(address) or not os.path.isfile(address):  # A wildcard brings videos too.
            addresses.append(address)
    if named and not addresses:
        raise LibraryError(f"{named[0]} is not a photo or a folder, nor a .txt file that lists them.")
    return addresses


def is_file(address: str) -> bool:
    return is_photo(address) and (is_remote(address) or not os.path.isdir(address))


def find_targets(library: Library, addresses: Sequence[str], exclude: Sequence[str] | None) -> list[Target]:
    """Adds the roots that are new. With no addresses, every root is a target."""
    if not addresses:
        return [_whole(library, _configured(library, root, exclude)) for root in library.roots.all()]
    folders = sorted({address for address in addresses if not is_file(address)})
    files = [address for address in addresses if is_file(address)]
    roots = _add_roots(library, folders, files)
    walked = [root for root in roots if not root.listed]
    targets: dict[Root, Target] = {}
    for folder in folders:
        root, path = next(_holders(walked, folder))
        targets.setdefault(root, Target(root)).folders.add(path)
        for inner in walked:
            if relative(inner.address, folder):
                targets.setdefault(inner, Target(inner)).folders.add("")
    for file in files:
        root, path = next(_holders(walked, file), None) or next(_holders(roots, file))
        targets.setdefault(root, Target(root)).add_file(path)
    return [
        Target(_configured(library, root, exclude), each.folders, each.files)
        for root, each in targets.items()
    ]


def _add_roots(library: Library, folders: Sequence[str], files: Sequence[str]) -> list[Root]:
    """All roots, innermost first, once every folder and file lies in one."""
    roots = library.roots.all()
    walked = [root.address for root in roots if not root.listed]
    new_folders: list[str] = []
    for folder in folders:
        if all(relative(folder, root) is None for root in walked + new_folders):
            new_folders.append(folder)
    # Loose files get a root that is never walked: the deepest folder that those of one drive have in common.
    held, parents, drive_of = [root.address for root in roots] + new_folders, {}, cache(_drive)
    for file in files:
        if all(relative(file, root) is None for root in held):
            drive = drive_of(_parent(file))
            parent = parents.get(drive, _parent(file))
            while relative(file, parent) is None:
                parent = _parent(parent)
            parents[drive] = parent
    for folder in [*new_folders, *parents.values()]:
        require_folder(folder)
    for folder in [*new_folders, *parents.values()]:
        library.roots.add(folder, listed=folder not in new_folders)
    return sorted(library.roots.all(), key=lambda root: -len(root.address))


def _holders(roots: Iterable[Root], address: str) -> Iterator[tuple[Root, str]]:
    return ((root, path) for root in roots if (path := relative(address, root.address)) is not None)


def _whole(library: Library, root: Root) -> Target:
    if not root.listed:
        return Target(root, {""})
    target = Target(root)
    for file in library.files.stream(root.id):
        target.add_file(file.path)
    return target


def _configured(library: Library, root: Root, exclude: Sequence[str] | None) -> Root:
    return root if exclude is None else library.roots.add(root.address, excludes=list(filter(None, exclude)))


def _drive(folder: str) -> str:
    """The bucket or the mount point."""
    if is_remote(folder):
        return "/".join(folder.split("/")[:3])
    places = Path(folder), *Path(folder).parents
    return str(next(filter(os.path.ismount, places), places[-1]))


def _parent(address: str) -> str:
    return posixpath.dirname(address) if is_remote(address) else str(Path(address).parent)


def require_folder(folder: str) -> None:
    try:
        if is_remote(folder):
            with remote(folder) as (filesystem, path):
                if filesystem.info(path)["type"] == "file":
                    raise OSError("Is a file, but not a photo. A list must be on this machine.")
        else:
            os.scandir(folder).close()
    except OSError as error:
        raise LibraryError(f"{folder}: {explain(error)}") from error
