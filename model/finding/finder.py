"""The quick pass, the detail pass, and the user's own regions."""

from collections.abc import Sequence
from functools import cached_property

import torch

from ..backbones import view_of
from ..backbones.siglip import SiglipBackbone
from ..geometry import Box
from ..objects import FoundObject, Origin, Region
from ..photos import Photo
from ..weights import Weights
from .detector import Detection, Detector
from .merging import merged
from .naming import Nouns
from .scene import Scene
from .views import Sighting, frame_of, look, sight

REGIONS_IN_A_PHOTO = 30
REGIONS_IN_A_CROP = 8
MOST_OBJECTS = 50
MOST_CROPS = 5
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
        scenes = self._with_close_ups(photos, [[] for _ in photos])
        return [[scene.whole, *scene.regions(scene.frame, REGIONS_IN_A_PHOTO)] for scene in scenes]

    def detailed(self, photos: Sequence[Photo]) -> list[list[Sighting]]:
        """The detector, and a run for the whole photo and for each of the detections that gain most."""
        detections = self.detector(photos)
        close_ups = [self._close_ups(*pair) for pair in zip(photos, detections, strict=True)]
        results = []
        for scene, detected in zip(self._with_close_ups(photos, close_ups), detections, strict=True):
            labelled = [(Region(each.label, each.box), each.score) for each in detected]
            individuals = scene.individuals(labelled, Origin.DETECTOR)
            found = scene.regions(scene.frame, REGIONS_IN_A_PHOTO)
            for close_up in list(scene.views)[1:]:
                found += scene.regions(close_up, REGIONS_IN_A_CROP)
            results.append(
                [scene.whole, *merged(individuals, found, MOST_OBJECTS - 1, self.nouns.vocabulary)]
            )
        return results

    def given(self, photos: Sequence[Photo], given: Sequence[Sequence[Region]]) -> list[list[Sighting]]:
        """A run for the whole photo and for each region. One that has no mask is outlined."""
        close_ups = [
            [view_of(region.box, photo, self.settings.backbone) for region in each]
            for photo, each in zip(photos, given, strict=True)
        ]
        return [
            [scene.whole, *scene.individuals([(region, 1.0) for region in each], Origin.GIVEN, views)]
            for scene, each, views in zip(
                self._with_close_ups(photos, close_ups), given, close_ups, strict=True
            )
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

    def scenes(self, photos: Sequence[Photo], boxes: Sequence[Sequence[Box]]) -> list[Scene]:
        """A backbone run for each box of each photo."""
        views = look(self.backbone, photos, boxes, self.device)
        tokens = torch.stack([view.tokens for each in views for view in each.values()])
        patch_nouns = map(self.nouns.of_patches, self.backbone.patches(tokens))
        firsts = torch.stack([next(iter(each.values())).tokens for each in views])
        each_alone = torch.arange(len(firsts), device=self.device)
        vectors = self.backbone.pool(firsts, each_alone, firsts.new_ones(firsts.shape[:2]))
        parts = self.backbone, self.nouns, self.outliner
        return [
            Scene(*parts, photo, each, {box: next(patch_nouns) for box in each}, vector)
            for photo, each, vector in zip(photos, views, vectors, strict=True)
        ]

    def _with_close_ups(self, photos: Sequence[Photo], close_ups: Sequence[Sequence[Box]]) -> list[Scene]:
        return self.scenes(photos, [[frame_of(p), *each] for p, each in zip(photos, close_ups, strict=True)])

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
