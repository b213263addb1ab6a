"""Unknown is not false: what was never scored or counted satisfies neither a test nor its negation."""

from collections.abc import Iterator
from functools import cached_property, lru_cache, reduce
from typing import NamedTuple

import numpy as np

from ...core.objects import Origin
from ...store.records import ORIGINS, Stage
from ...store.snapshot import Snapshot
from ..language.lexicon import Lexicon
from ..language.plan import DATES, Filter, Node, Term, TermKind, Thing, is_given, walk
from .arrays import LEAST, Flags, LogP, Rows
from .filters import Filters
from .statements import Statements

FIRST_COUNTING_FINDER = 2
"""From this version on, the quick pass tells individuals apart too."""
REMEMBERED = 256

COUNTED = frozenset({
    "person", "bicycle", "car", "motorcycle", "airplane", "bus", "train", "truck", "boat", "traffic light",
    "fire hydrant", "stop sign", "parking meter", "bench", "bird", "cat", "dog", "horse", "sheep", "cow",
    "elephant", "bear", "zebra", "giraffe", "backpack", "umbrella", "handbag", "tie", "suitcase", "frisbee",
    "skis", "snowboard", "ball", "kite", "baseball bat", "baseball glove", "skateboard", "surfboard",
    "tennis racket", "bottle", "wine glass", "cup", "fork", "knife", "spoon", "bowl", "banana", "apple",
    "sandwich", "orange", "broccoli", "carrot", "hot dog", "pizza", "donut", "cake", "chair", "sofa",
    "potted plant", "bed", "table", "toilet", "television", "laptop", "mouse", "remote", "keyboard", "phone",
    "microwave", "oven", "toaster", "sink", "refrigerator", "book", "clock", "vase", "scissors",
    "teddy bear", "hair dryer", "toothbrush",
})  # fmt: skip
"""COCO's classes, whose individuals the finder has learned. Of other nouns, one object may be a forest."""


class Gap(NamedTuple):
    photos: Flags
    cause: str
    """Completes "... could not be judged: "."""


class Unknowns:
    """Of one snapshot."""

    def __init__(
        self, snapshot: Snapshot, lexicon: Lexicon, filters: Filters, statements: Statements
    ) -> None:
        self._snapshot, self._lexicon = snapshot, lexicon
        self._filters, self._statements = filters, statements
        self._gaps_of = lru_cache(REMEMBERED)(
            lambda node: [gap for gap in self._own_gaps(node) if gap.photos.any()]
        )

    def gaps(self, node: Node | None) -> list[Gap]:
        return [gap for each in walk(node) for gap in self._gaps_of(each)]

    def photos(self, node: Node) -> Flags:
        """Those of which some part of it is unknown."""
        nothing = np.zeros(self._snapshot.photo_count, bool)
        return reduce(np.logical_or, (gap.photos for gap in self.gaps(node)), nothing)

    def masked(self, node: Node, log_p: LogP, photos: Rows) -> LogP:
        """Scores that rest on the node, each from one of these photos."""
        if not self.gaps(node):
            return log_p
        return np.where(self.photos(node)[photos], np.minimum(log_p, LEAST), log_p)

    def _own_gaps(self, node: Node) -> Iterator[Gap]:
        snapshot, offline = self._snapshot, "they have been offline since the model changed"
        match node:
            case Filter(field) if field in DATES:
                yield Gap(self._filters.undated(node), "their date is not known well enough")
            case Thing(count=int(count)) if count > 1:
                yield from self._uncounted(node)
            case Term(TermKind.ATTRIBUTE, name) if snapshot.carried.any():
                index = self._lexicon.vocabulary.attribute_index(name)
                assert index is not None
                unscored = np.logical_or.reduceat(snapshot.unscored(index), snapshot.starts)
                yield Gap(unscored, f'{offline}, so "{name}" was never scored')
            case Term(TermKind.LABEL | TermKind.ID):
                unlabelled = ~snapshot.at_stage(Stage.GIVEN)
                unlabelled[snapshot.photo_of[self._statements.labelled(node)]] = False
                yield Gap(unlabelled, "they came with no labels")
            case Term(TermKind.TEXT | TermKind.CONCEPT | TermKind.EXAMPLES):
                yield Gap(self._without_vectors, offline)

    def _uncounted(self, thing: Thing) -> Iterator[Gap]:
        snapshot, lexicon = self._snapshot, self._lexicon
        given = snapshot.at_stage(Stage.GIVEN)
        what = " or ".join(f'"{noun.name}"' for noun in thing.nouns) or "what has no noun"
        is_labelled = any(map(is_given, thing.traits)) or (
            thing.nouns
            and all(len(self._statements.named(frozenset(lexicon.narrower(n.name)))) for n in thing.nouns)
        )
        if not is_labelled:
            yield Gap(given, f"{what} is not among their labels")
        if thing.nouns and all(
            self._counted.intersection(lexicon.vocabulary.broader(n.name)) for n in thing.nouns
        ):
            rough = snapshot.at_stage(Stage.QUICK) & (snapshot.finders < FIRST_COUNTING_FINDER)
            yield Gap(rough, "their objects have not been counted. Run `attrsearch refresh --objects`")
        else:
            yield Gap(~given, f"{what} cannot be counted")

    @cached_property
    def _counted(self) -> set[str]:
        """With whatever else the library's own detector has found."""
        snapshot = self._snapshot
        detected = np.bincount(snapshot.name_of[snapshot.origins == ORIGINS.index(Origin.DETECTOR)])
        return {*COUNTED, *(snapshot.names[name] for name in np.flatnonzero(detected))}

    @cached_property
    def _without_vectors(self) -> Flags:
        photos, carried = self._snapshot.carried.copy(), np.flatnonzero(self._snapshot.carried)
        if len(carried):
            probe = np.ones((1, self._snapshot.photo_vectors.size), np.float32)  # A table is not rounded.
            photos[carried] = self._snapshot.photo_vectors.similarities(probe, carried)[:, 0] == 0
        return photos
