"""Looks at what is on disk, and decides which roots are online."""

from collections.abc import Iterator, Sequence
from itertools import islice

from ..store.library import Library
from ..store.records import Root
from .files import exists, is_remote
from .progress import Meter
from .survey import Survey
from .targets import Target
from .walking import Sighting, has_photos, look_up, walk

LISTED_FILES_TRIED = 20


def scan(library: Library, targets: Sequence[Target], survey: Survey, meter: Meter) -> None:
    """Fills the survey. A root with no photo left in it is taken to be unplugged, and keeps its index."""
    roots = library.roots.all()
    for target in targets:
        root = target.root
        others = [each.address for each in roots if each.id != root.id and not each.listed]
        survey.remember(library.files.stream(root.id))
        survey.add(root.id, meter.counting(_look(target, [str(library.folder), *others])), target.folders)
        is_online = survey.saw_photos(root.id) or not survey.knew_photos(root.id) or _is_there(library, root)
        if not is_online:
            survey.leave_alone(root.id)
        if is_online != root.online:
            library.roots.set_online(root.id, is_online)
    # When a whole root has moved, its old place must stop being offered as the way to its photos.
    scanned = {target.root.id for target in targets}
    check_roots(library, [root for root in roots if root.id not in scanned and not is_remote(root.address)])


def check_roots(library: Library, roots: Sequence[Root]) -> None:
    """Brings up to date whether each is online, without a scan."""
    for root in roots:
        is_online = _is_there(library, root) or not any(
            file.photo_hash for file in library.files.stream(root.id)
        )
        if is_online != root.online:
            library.roots.set_online(root.id, is_online)


def _look(target: Target, avoid: Sequence[str]) -> Iterator[Sighting]:
    root = target.root
    for folder in sorted(target.folders):
        yield from walk(root.address, folder, root.excludes, avoid)
    for folder, names in target.files.items():
        yield from look_up(root.address, folder, names, root.excludes)


def _is_there(library: Library, root: Root) -> bool:
    if not root.listed:
        return has_photos(root.address)
    photos = (file for file in library.files.stream(root.id) if file.photo_hash)
    return any(exists(root.address_of(file.path)) for file in islice(photos, LISTED_FILES_TRIED))
