"""Makes one object of what several views found."""

from collections.abc import Sequence
from dataclasses import replace

from ..masks import FULL
from ..objects import FoundObject, Origin
from .naming import NOUNS_KEPT
from .views import Sighting

SAME_SHAPE_IOU = 0.6
SAME_NAME_IOU = 0.3
"""Two outlines of one name need overlap less to be one object."""
_GRID = 24


def merged(individuals: Sequence[Sighting], regions: Sequence[Sighting], most: int) -> list[Sighting]:
    """Every individual, then the surest regions that are not one of them or of each other.

    Of two regions that are the same, the one in the closer view is kept.
    """
    kept = list(individuals)
    for region in sorted(regions, key=lambda each: each.view.box.area):
        twin = next((index for index, each in enumerate(kept) if _are_one(each.found, region.found)), None)
        if twin is None:
            kept.append(region)
        elif kept[twin].found.origin is Origin.PATCHES:
            kept[twin] = replace(kept[twin], found=_with_nouns_of(kept[twin].found, region.found))
    others = sorted(kept[len(individuals) :], key=lambda each: -max(each.found.nouns.values()))
    return [*individuals, *others][:most]


def mask_iou(first: FoundObject, second: FoundObject) -> float:
    shared_box = first.box.intersection(second.box)
    if not shared_box.area:
        return 0.0
    ours, theirs = (
        (each.mask or FULL).coverage(each.box, shared_box, _GRID, _GRID) for each in (first, second)
    )
    shared = float((ours * theirs).mean()) * shared_box.area
    areas = sum(float((each.mask or FULL).bits.mean()) * each.box.area for each in (first, second))
    return shared / (areas - shared)


def _are_one(first: FoundObject, second: FoundObject) -> bool:
    if first.origin is Origin.PATCHES:
        needed = SAME_NAME_IOU if first.name == second.name else SAME_SHAPE_IOU
    elif first.nouns.get(second.name, 0) >= second.nouns[second.name] / 2:
        needed = SAME_NAME_IOU
    else:
        return False  # A coat may fill the outline of the person who wears it.
    return first.box.iou(second.box) > needed / 2 and mask_iou(first, second) > needed


def _with_nouns_of(found: FoundObject, other: FoundObject) -> FoundObject:
    best = {
        noun: max(found.nouns.get(noun, 0), other.nouns.get(noun, 0))
        for noun in {**found.nouns, **other.nouns}
    }
    nouns = dict(sorted(best.items(), key=lambda pair: -pair[1])[:NOUNS_KEPT])
    return replace(found, name=next(iter(nouns)), nouns=nouns)
