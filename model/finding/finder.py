"""The quick pass, the detail pass, and the user's own regions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import torch
from torch import Tensor

from ..backbones import view_of
from ..backbones.siglip import SiglipBackbone
from ..geometry import Box
from ..masks import Mask
from ..objects import WHOLE_PHOTO, FoundObject, Origin, Region
from ..photos import Photo
from ..weights import Weights
from . import regions
from .detector import Detection, Detector
from .merging import merged
from .naming import PHOTO_NOUNS_KEPT, Nouns
from .outliner import cues_of
from .views import Sighting, View, frame_of, look, sight

REGIONS_IN_A_PHOTO = 30
REGIONS_IN_A_CROP = 8
MOST_OBJECTS = 50
MOST_CROPS = 6
LEAST_SCORE_FOR_A_CROP = 0.6
LARGEST_CROP = 0.6
"""A larger share of the photo shows little that the whole photo's run did not."""


class Finder:
    def __init__(self, weights: Weights, device: torch.device, threads: int | None = None) -> None:
        self.settings, self.device, self.threads = weights.settings.finder, device, threads
        self.backbone = SiglipBackbone(self.settings.backbone).freeze(device, threads)
        self.nouns = Nouns(weights.vocabulary, weights.words, weights.namer, device)
        self.outliner = weights.outliner.to(device).eval()

    @cached_property
    def detector(self) -> Detector:
        return Detector(self.settings.detector, self.device, self.threads)

    def quick(self, photos: Sequence[Photo]) -> list[list[Sighting]]:
        """One backbone run a photo."""
        scenes = self.scenes(photos, [[] for _ in photos])
        return [[scene.whole, *scene.regions(scene.frame, REGIONS_IN_A_PHOTO)] for scene in scenes]

    def detailed(self, photos: Sequence[Photo]) -> list[list[Sighting]]:
        """The detector, and a run for the whole photo and for each of the detections that gain most."""
        detections = self.detector(photos)
        close_ups = [self._close_ups(*pair) for pair in zip(photos, detections, strict=True)]
        results = []
        for scene, detected in zip(self.scenes(photos, close_ups), detections, strict=True):
            labelled = [(Region(each.label, each.box), each.score) for each in detected]
            individuals = scene.individuals(labelled, Origin.DETECTOR)
            found = scene.regions(scene.frame, REGIONS_IN_A_PHOTO)
            for close_up in list(scene.views)[1:]:
                found += scene.regions(close_up, REGIONS_IN_A_CROP)
            results.append([scene.whole, *merged(individuals, found, MOST_OBJECTS - 1)])
        return results

    def given(self, photos: Sequence[Photo], given: Sequence[Sequence[Region]]) -> list[list[Sighting]]:
        """A run for the whole photo and for each region. One that has no mask is outlined."""
        close_ups = [
            [view_of(region.box, photo, self.settings.backbone) for region in each]
            for photo, each in zip(photos, given, strict=True)
        ]
        return [
            [scene.whole, *scene.individuals([(region, 1.0) for region in each], Origin.GIVEN, views)]
            for scene, each, views in zip(self.scenes(photos, close_ups), given, close_ups, strict=True)
        ]

    def again(self, photos: Sequence[Photo], found: Sequence[Sequence[FoundObject]]) -> list[list[Sighting]]:
        """Objects that were found before, in the views that they had."""
        views = look(
            self.backbone, photos, [[each.view for each in objects] for objects in found], self.device
        )
        return [
            sight(self.backbone, [(each, seen[each.view]) for each in objects])
            for objects, seen in zip(found, views, strict=True)
        ]

    def scenes(self, photos: Sequence[Photo], close_ups: Sequence[Sequence[Box]]) -> list["Scene"]:
        boxes = [[frame_of(photo), *each] for photo, each in zip(photos, close_ups, strict=True)]
        views = look(self.backbone, photos, boxes, self.device)
        tokens = torch.stack([view.tokens for each in views for view in each.values()])
        patch_nouns = map(self.nouns.of_patches, self.backbone.patches(tokens))
        return [
            Scene(self, photo, each, {box: next(patch_nouns) for box in each})
            for photo, each in zip(photos, views, strict=True)
        ]

    def _close_ups(self, photo: Photo, detections: Sequence[Detection]) -> list[Box]:
        chosen: list[Box] = []
        for each in sorted(detections, key=lambda each: -each.score * each.box.area**0.25):
            view = view_of(each.box, photo, self.settings.backbone)
            is_new = view.area < LARGEST_CROP * frame_of(photo).area and all(
                view.iou(c) < 0.6 for c in chosen
            )
            if each.score >= LEAST_SCORE_FOR_A_CROP and is_new:
                chosen.append(view)
        return chosen[:MOST_CROPS]


class Scene:
    """One photo's backbone runs, and the objects in them."""

    def __init__(
        self, finder: Finder, photo: Photo, views: dict[Box, View], patch_nouns: dict[Box, Tensor]
    ) -> None:
        self.backbone, self.nouns, self.outliner = finder.backbone, finder.nouns, finder.outliner
        self.photo, self.frame, self.views, self.patch_nouns = photo, frame_of(photo), views, patch_nouns
        found = FoundObject(WHOLE_PHOTO, Origin.PHOTO, self.frame, None, self.frame, {})
        (whole,) = sight(self.backbone, [(found, views[self.frame])])
        self.photo_nouns = self.nouns.of_photo(whole.vector)
        (nouns,) = self.nouns.likeliest(self.photo_nouns[None], PHOTO_NOUNS_KEPT)
        self.whole = replace(whole, found=replace(found, nouns=nouns))

    def regions(self, box: Box, most: int) -> list[Sighting]:
        """What the patches of one view show. Stuff is left to the whole photo, which has all of it."""
        view, patches = self.views[box], self.patch_nouns[box]
        wanted = patches.cpu().numpy() * (1 if box == self.frame else ~self.nouns.is_stuff)
        maps = torch.from_numpy(regions.propose(wanted, self.nouns.is_stuff, most)).to(patches)
        if not len(maps):
            return []
        bitmaps = regions.sharpen(maps, self.backbone.colours.shares(view.pixels[None])[0], view.low)
        shapes = [regions.shape_of(bitmap, box) for bitmap in bitmaps.cpu().numpy()]
        priors = view.priors(shapes)
        vectors = view.pool(self.backbone, priors)
        names = self.nouns.likeliest(self.nouns.of_regions(patches, priors, vectors, self.photo_nouns))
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

    def cues(self, given: Sequence[Region], views: Sequence[Box]):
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
            patches, sighting.prior[None], sighting.vector[None], self.photo_nouns
        )
        nouns = self.nouns.given_label(seen, found.name, sureness)
        noun = self.nouns.vocabulary.noun(found.name)
        name = noun.name if noun and found.origin is Origin.DETECTOR else found.name
        return replace(sighting, found=replace(found, name=name, nouns=nouns))
