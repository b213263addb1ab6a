"""What a search gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from typing_extensions import TypedDict  # Before Python 3.12, pydantic reads no other.

from ..core.geometry import Box
from ..core.masks import Mask
from ..core.metadata import Metadata
from ..core.objects import Origin
from ..formats.rle import to_own_rle, to_rle
from .language.chips import Facet, Group
from .language.plan import Plan

Masks = Literal["photo", "box", "none"]
"""What a mask's RLE covers: the upright photo, or only the object's box, which is far quicker."""
Counted = Literal["good", "total"]


class Rle(TypedDict):
    """COCO's compressed run-length encoding."""

    size: list[int]
    """Height and width."""
    counts: str


class ObjectJson(TypedDict):
    id: int
    """Lasts until the photo is analysed again."""
    photo: str
    instance_id: str
    object_name: str
    whole_photo: bool
    given: bool
    """Whether it comes from the user's own labels."""
    box: list[float]
    """x, y, width and height, in pixels of the upright photo."""
    mask: Rle | None
    score: float | None
    """How well it fits the query or, in the list of a photo's objects, how sure its name is."""
    attributes: dict[str, float]
    """The queried attributes and the strongest others."""
    notable: list[str]
    """Those of them that are worth showing: the queried ones, and what sets it apart from its kind."""
    labels: dict[str, bool]
    """The attributes that it was given, as corrected."""
    terms: dict[str, float]
    """The score of each part of the query."""
    group: int | None
    """Which of the query's objects it matched."""


class HitJson(TypedDict):
    photo: str
    """The path."""
    photo_id: int
    score: float
    good: bool
    """Whether it is above the cut-off."""
    width: int
    height: int
    taken: str | None
    """ISO 8601, by the camera's clock."""
    date: str | None
    """As much of that as is known, which for a scan may be "1952"."""
    offline: bool
    found_in: str
    """Empty if the photo shows it. Else where the words are: name, folder, caption, place or tag."""
    stack: int | None
    """If stacks were asked for, a number that it shares with its near-duplicates."""
    objects: list[ObjectJson]


@dataclass(frozen=True)
class TermScore:
    """How well an object fits one part of the query, such as "red", "not black" or "in blue shirt"."""

    label: str
    score: float


@dataclass(frozen=True)
class PhotoObject:
    id: int
    """The library's number for it, which lasts until its photo is analysed again."""
    instance_id: str
    """The id from the user's dataset, or else `id` as text."""
    name: str
    origin: Origin
    box: Box
    mask: Mask | None
    attributes: Mapping[str, float]
    """The queried attributes and the strongest others, strongest first."""
    group: int | None = None
    """Which of the query's things it matched, as `Group.index` counts them."""
    score: float | None = None
    """How well it fits that thing, or with no query, how sure its name is."""
    terms: tuple[TermScore, ...] = ()
    labels: Mapping[str, bool] = field(default_factory=dict)
    """The attributes that the user's dataset gave it, as corrected."""
    notable: tuple[str, ...] = ()
    """Those of `attributes` worth showing: the queried ones, and what sets it apart from its kind."""


@dataclass(frozen=True)
class Hit:
    photo_id: int
    path: str
    width: int
    height: int
    metadata: Metadata
    offline: bool
    score: float
    """From 0 to 1."""
    good: bool
    """Whether it is above the cut-off."""
    objects: tuple[PhotoObject, ...]
    """The objects that matched, by group and then best first."""
    found_in: str = ""
    stack: int | None = None

    @property
    def taken(self) -> datetime | None:
        return self.metadata.taken

    @property
    def tags(self) -> tuple[str, ...]:
        return self.metadata.tags

    def to_json(self, masks: Masks = "photo") -> HitJson:
        """As `--format json` prints it and the API gives it."""
        return {
            "photo": self.path,
            "photo_id": self.photo_id,
            "score": _rounded(self.score),
            "good": self.good,
            "width": self.width,
            "height": self.height,
            "taken": self.taken and self.taken.isoformat(),
            "date": self.metadata.date_text or None,
            "offline": self.offline,
            "found_in": self.found_in,
            "stack": self.stack,
            "objects": [self._object_json(each, masks) for each in self.objects],
        }

    def _object_json(self, found: PhotoObject, masks: Masks) -> ObjectJson:
        return {
            "id": found.id,
            "photo": self.path,
            "instance_id": found.instance_id,
            "object_name": found.name,
            "whole_photo": found.origin is Origin.PHOTO,
            "given": found.origin is Origin.GIVEN,
            "box": [round(side, 1) for side in found.box],
            "mask": self._rle(found, masks),
            "score": found.score and _rounded(found.score),
            "attributes": {name: _rounded(p) for name, p in found.attributes.items()},
            "notable": list(found.notable),
            "labels": dict(found.labels),
            "terms": {term.label: _rounded(term.score) for term in found.terms},
            "group": found.group,
        }

    def _rle(self, found: PhotoObject, masks: Masks) -> Rle | None:
        if found.mask is None or masks == "none":
            return None
        if masks == "photo":
            return Rle(**to_rle(found.mask, found.box, self.width, self.height))
        return Rle(**to_own_rle(found.mask))


@dataclass(frozen=True)
class Results:
    """One page of hits."""

    plan: Plan
    query: str
    """The plan as text, in canonical words."""
    groups: tuple[Group, ...]
    hits: tuple[Hit, ...]
    good: int
    """How many hits are above the cut-off, on all pages together."""
    total: int
    """How many there are with the weak ones, which follow the good."""
    unjudged: int = 0
    """How many photos might match, but were never scored, counted or dated for what the query asks."""
    notes: tuple[str, ...] = ()
    """What a person should know about these results."""
    alternatives: tuple[Facet, ...] = ()
    """If there is no good match, queries that have one. Each is named for the word that it leaves out."""
    estimated: tuple[Counted, ...] = ()
    """Which counts come from a sample. An estimate always reaches past this page if any hit is left."""


def _rounded(probability: float) -> float:
    return float(f"{probability:.4g}")
