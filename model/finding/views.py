"""One backbone run, and an object as it appears in one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..backbones import Backbone, crops
from ..geometry import Box
from ..masks import FULL, Mask
from ..objects import FoundObject
from ..photos import Photo


@dataclass(frozen=True, eq=False)
class View:
    box: Box
    pixels: Tensor
    """[3, S, S]"""
    tokens: Tensor
    """[P, D]"""
    low: Tensor
    """[P, L]"""
    middle: Tensor
    """[P, M]"""

    @property
    def grid(self) -> int:
        return round(len(self.tokens) ** 0.5)

    @cached_property
    def contrast(self) -> Tensor:
        """[P]: the standard deviation of each patch's brightness."""
        gray = self.pixels.mean(0, keepdim=True)
        mean, mean_square = functional.adaptive_avg_pool2d(torch.cat([gray, gray.square()]), self.grid)
        return (mean_square - mean.square()).clamp(min=1e-6).sqrt().flatten()

    def priors(self, shapes: Sequence[tuple[Box, Mask | None]]) -> Tensor:
        """[N, P]: how much of each patch each shape covers."""
        covered = [(mask or FULL).coverage(box, self.box, self.grid, self.grid) for box, mask in shapes]
        return torch.from_numpy(np.stack(covered)).flatten(1).to(self.tokens.device)

    def pool(self, backbone: Backbone, priors: Tensor) -> Tensor:
        """[N, vector_width]"""
        return backbone.pool(self.tokens[None], priors.new_zeros(len(priors), dtype=torch.long), priors)


@dataclass(frozen=True, eq=False)
class Sighting:
    found: FoundObject
    view: View
    prior: Tensor
    """[P]"""
    vector: Tensor
    """[vector_width]"""

    @property
    def middle(self) -> Tensor:
        """[M]: the mean of the middle tokens that the object covers."""
        return self.prior @ self.view.middle / self.prior.sum().clamp(min=1e-6)


def frame_of(photo: Photo) -> Box:
    return Box(0, 0, photo.width, photo.height)


def look(
    backbone: Backbone, photos: Sequence[Photo], boxes: Sequence[Sequence[Box]], device: torch.device
) -> list[dict[Box, View]]:
    """For each photo, the view of each of its boxes. All run as one batch, and a repeated box once."""
    distinct = [list(dict.fromkeys(each)) for each in boxes]
    frames = [(photo, box) for photo, each in zip(photos, distinct, strict=True) for box in each]
    if not frames:
        return [{} for _ in photos]
    pixels = crops(frames, backbone.settings.image_size, device)
    runs = zip(pixels, *backbone(pixels), strict=True)
    return [{box: View(box, *next(runs)) for box in each} for each in distinct]


def sight(backbone: Backbone, pairs: Sequence[tuple[FoundObject, View]]) -> list[Sighting]:
    """Objects whose shapes are known, each in a view."""
    sightings: dict[int, Sighting] = {}
    for view in dict.fromkeys(view for _, view in pairs):
        inside = {index: found for index, (found, its_view) in enumerate(pairs) if its_view is view}
        priors = view.priors([(found.box, found.mask) for found in inside.values()])
        for (index, found), prior, vector in zip(
            inside.items(), priors, view.pool(backbone, priors), strict=True
        ):
            sightings[index] = Sighting(found, view, prior, vector)
    return [sightings[index] for index in range(len(pairs))]
