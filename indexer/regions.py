"""A dataset's own objects, by the address of their photo."""

from collections.abc import Sequence
from pathlib import Path

from ..model.errors import ModelError
from ..model.labels import read_labels
from ..model.objects import Region
from .files import absolute, is_remote
from .targets import is_file, require_folder


def read_regions(file: Path, addresses: Sequence[str]) -> dict[str, list[Region]]:
    """The file's photos are looked for in the folders among `addresses`, and beside the photos among them."""
    if not addresses or any(map(is_remote, addresses)):
        raise ModelError("Regions need the folder that holds their photos, on a disk or a mounted share.")
    folders = dict.fromkeys(Path(each).parent if is_file(each) else Path(each) for each in addresses)
    for folder in folders:
        require_folder(str(folder))
    photos = read_labels([file], list(folders))
    return {absolute(photo.path): [each.region for each in photo.objects] for photo in photos}
