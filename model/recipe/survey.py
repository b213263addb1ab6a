"""Every object of the training photos as the indexer would meet it, kept in memory for the later stages."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from ..finding.finder import REGIONS_IN_A_PHOTO, Finder
from ..finding.naming import CLUES, NOUNS_KEPT
from ..finding.scene import Scene
from ..finding.views import Sighting, sight
from ..geometry import Box
from ..objects import FoundObject, Origin
from .looking import in_each_view, scenes
from .sources import Source

SMALLEST_SIDE = 40


class Sample(NamedTuple):
    source: Source
    name: str
    box: Box
    origin: Origin


@dataclass(frozen=True, eq=False)
class Survey:
    """N samples in V views. The tensors are in half precision, and named as in `network.Inputs`."""

    samples: list[Sample]
    tokens: list[Tensor]
    low: Tensor
    view: Tensor
    prior: Tensor
    vector: Tensor
    middle: Tensor
    candidates: Tensor
    """[N, NOUNS_KEPT]: the nouns that each sample looks most like."""
    clues: Tensor
    """[N, NOUNS_KEPT, CLUES]"""

    @cached_property
    def by_photo(self) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for row, sample in enumerate(self.samples):
            rows[sample.source.path.name].append(row)
        return rows

    @cached_property
    def is_held_out(self) -> Tensor:
        return torch.tensor([sample.source.is_held_out for sample in self.samples])


@torch.no_grad()
def survey(finder: Finder, sources: Sequence[Source]) -> Survey:
    samples, tokens, low, rows = [], [], [], []
    for source, scene in scenes(finder, sources, "Looking at objects"):
        found = [scene.whole, *scene.regions(scene.frame, REGIONS_IN_A_PHOTO)] if source.is_scene else []
        index = {box: len(tokens) + offset for offset, box in enumerate(scene.views)}
        tokens += [view.tokens.half().cpu() for view in scene.views.values()]
        low += [view.low.half().cpu() for view in scene.views.values()]
        for each in found + _boxed(source, scene):
            name, box, origin = each.found.name, each.found.box, each.found.origin
            samples.append(Sample(source, name, box, origin))
            measured = [part.half().cpu() for part in (each.prior, each.vector, each.middle)]
            rows.append([torch.tensor(index[each.view.box]), *measured, *_candidates(scene, each)])
    return Survey(samples, tokens, torch.stack(low), *map(torch.stack, zip(*rows, strict=True)))


def _boxed(source: Source, scene: Scene) -> list[Sighting]:
    """The dataset's objects, with the outliner's masks even where it has true ones."""
    regions = [each.region for each in source.objects if min(each.region.box[2:]) >= SMALLEST_SIDE]
    people = sorted((each for each in regions if each.name == "person"), key=lambda each: -each.box.area)
    regions = [each for each in regions if each not in people[1:]]  # Nothing is said of the others.
    if not (pairs := in_each_view(source, scene, [*source.close_ups, *regions])):
        return []
    masks = scene.outliner.masks(scene.cues([region for region, _ in pairs], [view for _, view in pairs]))
    objects = [
        (FoundObject(region.name, Origin.GIVEN, region.box, mask, view, {}), scene.views[view])
        for (region, view), mask in zip(pairs, masks, strict=True)
    ]
    return sight(scene.backbone, objects)


def _candidates(scene: Scene, sighting: Sighting) -> tuple[Tensor, Tensor]:
    if sighting.found.origin is not Origin.PATCHES:
        return torch.zeros(NOUNS_KEPT, dtype=torch.long), torch.zeros(NOUNS_KEPT, CLUES)
    patches, prior, vector = scene.patch_nouns[scene.frame], sighting.prior[None], sighting.vector[None]
    (clues,) = scene.nouns.clues(sighting.view, patches, prior, vector, scene.photo_nouns).cpu()
    nouns = clues[:, :2].sum(1).topk(NOUNS_KEPT).indices
    return nouns, clues[nouns]
