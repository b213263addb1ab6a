"""One photo's backbone runs, and the objects in them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional

from ..backbones.colours import SAMPLES
from ..backbones.siglip import SiglipBackbone
from ..geometry import Box
from ..masks import Mask
from ..objects import WHOLE_PHOTO, FoundObject, Origin, Region
from ..photos import Photo
from . import regions
from .naming import PHOTO_NOUNS_KEPT, Nouns
from .outliner import Cues, Outliner, cues_of
from .views import Sighting, View, frame_of, sight


class Scene:
    def __init__(
        self,
        backbone: SiglipBackbone,
        nouns: Nouns,
        outliner: Outliner,
        photo: Photo,
        views: dict[Box, View],
        patch_nouns: dict[Box, Tensor],
        vector: Tensor,
    ) -> None:
        """`vector` is SigLIP's embedding of the first view, which is the whole photo."""
        self.vector = vector
        self.backbone, self.nouns, self.outliner = backbone, nouns, outliner
        self.photo, self.frame, self.views, self.patch_nouns = photo, frame_of(photo), views, patch_nouns

    @cached_property
    def photo_nouns(self) -> Tensor:
        return self.nouns.of_photo(self.vector)

    @property
    def whole(self) -> Sighting:
        view, (nouns,) = (
            self.views[self.frame],
            self.nouns.likeliest(self.photo_nouns[None], PHOTO_NOUNS_KEPT),
        )
        found = FoundObject(WHOLE_PHOTO, Origin.PHOTO, self.frame, None, self.frame, nouns)
        return Sighting(found, view, view.tokens.new_ones(len(view.tokens)), self.vector)

    def regions(self, box: Box, most: int) -> list[Sighting]:
        """What the patches of one view show. Stuff is left to the whole photo, which has all of it."""
        view, patches = self.views[box], self.patch_nouns[box]
        wanted = patches.cpu().numpy() * (1 if box == self.frame else ~self.nouns.is_stuff)
        maps = torch.from_numpy(regions.propose(wanted, self.nouns.is_stuff, most)).to(patches)
        if not len(maps):
            return []
        bitmaps = regions.sharpen(maps, self.backbone.colours.shares(view.pixels[None])[0], view.low)
        shapes = [regions.shape_of(bitmap, box) for bitmap in bitmaps.cpu().numpy()]
        priors = functional.avg_pool2d(bitmaps.float(), SAMPLES).flatten(1)
        vectors = view.pool(self.backbone, priors)
        names = self.nouns.likeliest(self.nouns.of_regions(view, patches, priors, vectors, self.photo_nouns))
        return [
            Sighting(FoundObject(next(iter(nouns)), Origin.PATCHES, *shape, box, nouns), view, prior, vector)
            for nouns, shape, prior, vector in zip(names, shapes, priors, vectors, strict=True)
        ]

    def individuals(
        self, labelled: Sequence[tuple[Region, float]], origin: Origin, views: Sequence[Box] | None = None
    ) -> list[Sighting]:
        """Regions, each with how sure its name is. By default, each is seen in the closest view of it."""
        if not labelled:
            return []
        given = [region for region, _ in labelled]
        views = views or [self.closest_view(region.box) for region in given]
        pairs = [
            (
                FoundObject(region.name, origin, region.box, mask, view, {}, region.instance_id),
                self.views[view],
            )
            for region, mask, view in zip(given, self._masks(given, views), views, strict=True)
        ]
        return [
            self._named(each, sureness)
            for each, (_, sureness) in zip(sight(self.backbone, pairs), labelled, strict=True)
        ]

    def closest_view(self, box: Box) -> Box:
        holding = [view for view in self.views if view.intersection(box).area >= 0.95 * box.area]
        return min(holding, key=lambda view: view.area, default=self.frame)

    def cues(self, given: Sequence[Region], views: Sequence[Box]) -> Cues:
        pairs = zip(given, views, strict=True)
        likeness = torch.stack(
            [self.nouns.likeness(self.patch_nouns[view], each.name) for each, view in pairs]
        )
        return cues_of(
            self.photo, [each.box for each in given], [self.views[view] for view in views], likeness
        )

    def _masks(self, given: Sequence[Region], views: Sequence[Box]) -> list[Mask]:
        outlined = self.outliner.masks(self.cues(given, views))
        return [region.mask or mask for region, mask in zip(given, outlined, strict=True)]

    def _named(self, sighting: Sighting, sureness: float) -> Sighting:
        patches, found = self.patch_nouns[sighting.view.box], sighting.found
        (seen,) = self.nouns.of_regions(
            sighting.view, patches, sighting.prior[None], sighting.vector[None], self.photo_nouns
        )
        nouns = self.nouns.given_label(seen, found.name, sureness)
        noun = self.nouns.vocabulary.noun(found.name)
        name = noun.name if noun and found.origin is Origin.DETECTOR else found.name
        return replace(sighting, found=replace(found, name=name, nouns=nouns))
