"""Takes the training photos through the finder's backbone."""

from collections.abc import Iterator, Sequence
from itertools import islice

from tqdm import tqdm

from ..backbones import view_of
from ..finding.finder import Finder
from ..finding.scene import Scene
from ..finding.views import frame_of
from ..geometry import Box
from ..objects import Region
from ..photos import read_photo
from .sources import Source

PHOTOS_AT_ONCE = 4


def scenes(finder: Finder, sources: Sequence[Source], task: str) -> Iterator[tuple[Source, Scene]]:
    remaining = iter(tqdm(sources, desc=task, unit="photo", disable=None))
    while batch := list(islice(remaining, PHOTOS_AT_ONCE)):
        photos = [read_photo(source.path) for source in batch]
        boxes = [
            [frame_of(photo)] * source.is_scene
            + [view_of(region.box, photo, finder.settings.backbone) for region in source.close_ups]
            for source, photo in zip(batch, photos, strict=True)
        ]
        yield from zip(batch, finder.scenes(photos, boxes), strict=True)


def in_each_view(source: Source, scene: Scene, regions: Sequence[Region]) -> list[tuple[Region, Box]]:
    """A region in the whole photo and in its close-up, since the indexer may meet it either way."""
    close = [each for each in regions if each in source.close_ups]
    pairs = [(region, view_of(region.box, scene.photo, scene.backbone.settings)) for region in close]
    return list(dict.fromkeys(pairs + [(region, scene.frame) for region in regions if source.is_scene]))
