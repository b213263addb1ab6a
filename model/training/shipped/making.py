"""The model that ships, from the training photos: if need be its finder, and then its scorer."""

from dataclasses import replace
from pathlib import Path

import torch
from transformers import SiglipVisionConfig

from ....formats.files import private_folder
from ....formats.vocabulary import Vocabulary
from ...backbones.siglip import SiglipBackbone
from ...checkpoint import DESCRIPTION_FILE, RANKER_FILE, Checkpoint
from ...errors import ModelError
from ...finding.spotter import Spotter
from ...finding.weights import DEFAULT_FILE, FinderWeights
from ...initialisation import untrained
from ...pretrained import pretrained
from ...runtime import pick_device
from ...settings import BackboneSettings, FinderSettings, ModelSettings
from ...text import TextEncoder
from ...weights import Weights
from .. import resume
from ..run import claim, train
from ..settings import TrainingSettings
from ..sources import Say
from ..views import key_of
from . import datasets
from .finder.cache import CachedTower
from .finder.stages import train_finder
from .labels import ShippedLabels


def make(
    labels: ShippedLabels,
    settings: TrainingSettings,
    out: Path,
    *,
    finder: bool,
    model: Path | None,
    cache: Path,
    device: str | None,
    say: Say,
) -> Checkpoint | None:
    """Of `model`, only the words and the way of finding objects are kept.

    The package's finder is made again too if it will not do: it has seen Flickr8k, and knows one backbone.
    """
    if missing := [each for each in labels.needed if not each.exists()]:
        raise ModelError(
            f"There is no {missing[0]}. docs/model.md describes the folder that this preset takes."
        )
    if trained := _awaiting_its_ranker(out, labels, settings):
        return trained
    claim(out)
    start = Checkpoint.open(model)
    backbone = settings.backbone.get("name", start.settings.finder.backbone.name)
    is_other_backbone = backbone != start.settings.finder.backbone.name
    if finder or is_other_backbone or not labels.flickr:
        work = private_folder(cache / f"finder-{key_of(start.identity, backbone, labels.flickr)}")
        file = out.resolve() / DEFAULT_FILE.name
        if not (file.exists() and (work / DESCRIPTION_FILE).exists()):
            weights = _untrained(backbone, pick_device(device)) if is_other_backbone else Weights.load(start)
            _make_finder(weights, labels, file, work, pick_device(device))
            own = replace(weights.settings, finder=replace(weights.settings.finder, weights=str(file)))
            replace(weights, settings=own).save(work)
        model = work
    return train(labels, settings, out, model=model, cache=cache, device=device, say=say)


def _awaiting_its_ranker(out: Path, labels: ShippedLabels, settings: TrainingSettings) -> Checkpoint | None:
    """What the same command left, if it was stopped in its last step."""
    if not (out / DESCRIPTION_FILE).exists() or (out / resume.FILE).exists() or (out / RANKER_FILE).exists():
        return None
    checkpoint = Checkpoint.open(out)
    asked = {
        "settings": settings.model_dump(mode="json"),
        "label_files": [file.name for file in labels.labels],
    }
    return checkpoint if asked.items() <= checkpoint.description["training"].items() else None


def _make_finder(
    weights: Weights, labels: ShippedLabels, file: Path, work: Path, device: torch.device
) -> None:
    settings, data = weights.settings.finder, labels.data
    torch.manual_seed(0)
    spotter = Spotter(weights, FinderWeights.untrained(SiglipBackbone(settings.backbone)), device)
    spotter.backbone.tower = CachedTower(spotter.backbone.tower, work / "views")
    others = datasets.apascal(data / "apascal") + (
        datasets.captioned(data / "captioned") if labels.flickr else []
    )
    metrics = train_finder(spotter, datasets.coco(data / "coco"), others, settings.detector, work)
    spotter.finder.save(file, metrics)


def _untrained(name: str, device: torch.device) -> Weights:
    backbone = BackboneSettings(name=name, image_size=pretrained(SiglipVisionConfig, name).image_size)
    settings = ModelSettings(FinderSettings(backbone), backbone)
    return untrained(settings, Vocabulary.default(), TextEncoder(name, device))
