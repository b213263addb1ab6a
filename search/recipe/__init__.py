"""Fits a model's ranker, and the learner that builds on it, on photos that the model was not trained on."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from ... import indexer
from ...model.checkpoint import RANKER_FILE, Checkpoint
from ...store.codecs import to_probabilities
from ...store.library import Library
from ..context import SearchContext
from ..language.lexicon import Lexicon
from ..ranking.arrays import LogP, runs
from ..ranking.features import FACTORS
from ..ranking.phrases import Phrases
from ..ranking.weights import Ranker
from ..teaching import Detectors
from .encoding import StoredEncoder
from .fitting import AT_FACE_VALUE, average_precision, best_cutoff, cross_validated, f_measure, fit
from .photos import DescribedPhoto, held_out_photos, rows_by_name
from .teaching import KINDS, START, fit_learner
from .topics import Miner, Topic
from .trials import Stage, Trial, trial_of


def fit_ranker(
    data: Path,
    work: Path,
    model: Path | None,
    *,
    flickr: bool,
    device: str | None = None,
    say: Callable[[str], None],
) -> None:
    """Writes the model's ranker.json. `work` keeps this model's library of the photos, and the phrases."""
    checkpoint = Checkpoint.open(model)
    lexicon = Lexicon(checkpoint.vocabulary)
    photos = held_out_photos(data, lexicon, flickr=flickr)
    families = Miner(photos, lexicon).families()
    _index(photos, folder := work / "fit-quick", model, device)
    with Library.open(folder) as library, StoredEncoder(checkpoint, work / "phrases.npz") as encoder:

        def context(ranker: Ranker) -> SearchContext:
            phrases = Phrases(checkpoint, ranker, encoder)
            return SearchContext(library, Detectors(library), library.snapshot(), [], phrases)

        ranker, scored = _untrained(library, photos), {}
        for stage in Stage:
            trials = list(_trials(context(ranker), stage, families))
            ranker = replace(ranker, factors=fit(trials, ranker.factors))
            scored |= cross_validated(trials, ranker.factors)
        ranker = replace(ranker, cutoff=best_cutoff(scored))
        say("\n".join(_report(scored, ranker.cutoff)))
        ranker = replace(ranker, learner=fit_learner(context(ranker), families, ranker.cutoff, say))
    ranker.save(checkpoint.folder / RANKER_FILE)


def _index(photos: Sequence[DescribedPhoto], folder: Path, model: Path | None, device: str | None) -> None:
    with Library.open(folder) as library:
        known = rows_by_name(library)
    if paths := [photo.path for photo in photos if photo.name not in known]:
        indexer.index(paths, library=folder, quick=True, model=model, device=device, progress=True)


def _untrained(library: Library, photos: Sequence[DescribedPhoto]) -> Ranker:
    snapshot, by_name = library.snapshot(), rows_by_name(library)
    rows = np.sort([by_name[photo.name] for photo in photos])
    objects, firsts = runs(snapshot.starts[rows], snapshot.counts[rows])
    surest = {
        name: np.minimum.reduceat(snapshot.noun_costs([name], objects), firsts) for name in snapshot.names
    }
    shares = {name: round(float(to_probabilities(costs).mean()), 3) for name, costs in surest.items()}
    return Ranker(
        factors=dict.fromkeys(FACTORS, AT_FACE_VALUE),
        learner=dict.fromkeys(KINDS, asdict(START)),
        cutoff=0.2,
        prevalence={name: share for name, share in shares.items() if share},
        typical_photo=snapshot.photo_vectors.at(rows).mean(axis=0).astype(float).round(4).tolist(),
    )


def _trials(context: SearchContext, stage: Stage, families: Mapping[str, list[Topic]]) -> Iterator[Trial]:
    rows = rows_by_name(context.library)
    for family, topics in families.items():
        yield from filter(None, (trial_of(context, stage, family, topic, rows) for topic in topics))


def _report(scored: Mapping[Trial, LogP], cutoff: float) -> Iterator[str]:
    families = defaultdict(list)
    for trial, log_p in scored.items():
        called = log_p >= np.log(cutoff)
        precision = average_precision(trial.relevant, log_p, trial.stands_for)
        families[trial.family].append(
            (precision, f_measure(trial.relevant, called, trial.stands_for), not called.any())
        )
    yield f"Cross-validated, at a cut-off of {cutoff}:"
    yield f"{'':12}{'topics':>9}{'mAP':>9}{'F1':>9}{'no match':>9}"
    for family, rows in families.items():
        yield f"{family:12}{len(rows):9}" + "".join(f"{each:9.1%}" for each in np.mean(rows, axis=0))
