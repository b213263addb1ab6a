"""The default model with SigLIP 2 and DETR, on photos that scikit-image ships."""

import io
import json

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from PIL import Image
from pycocotools import mask as coco
from skimage import data

from attrsearch.cli.main import main
from attrsearch.formats.photos import read_photo
from attrsearch.model.analyser import Analyser
from attrsearch.model.backbones.siglip import SiglipBackbone
from attrsearch.model.checkpoint import Checkpoint
from attrsearch.model.finding.detector_models import AnyDetector, Detr
from attrsearch.model.pretrained import DETR, SIGLIP
from attrsearch.model.query_encoder import query_encoder
from attrsearch.model.settings import BackboneSettings
from attrsearch.model.text import TextEncoder

pytestmark = pytest.mark.real_models

PHOTOS = {
    "astronaut": data.astronaut,
    "cat": data.chelsea,
    "coffee": data.coffee,
    "motorcycle": lambda: data.stereo_motorcycle()[0],
    "rocket": data.rocket,
}


def attrsearch(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines() if line.startswith("{")]


@pytest.fixture(scope="module")
def search(tmp_path_factory):
    folder, library = tmp_path_factory.mktemp("photos"), tmp_path_factory.mktemp("library")
    for name, pixels in PHOTOS.items():
        Image.fromarray(pixels()).save(folder / f"{name}.jpg", quality=92)
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("ATTRSEARCH_RUNTIME", raising=False)
        attrsearch("index", folder, "--library", library, "--threads", 1)
    return lambda *query: attrsearch("search", *query, "--library", library, "--format", "json")


@pytest.mark.parametrize(
    ("query", "photo"),
    [
        ("red motorcycle", "motorcycle"),
        ("wooden table", "coffee"),
        ("smiling woman", "astronaut"),
        ("tabby cat", "cat"),
        ("eine Tasse Kaffee", "coffee"),
        ("una taza de café", "coffee"),
    ],
)
def test_a_query_finds_its_photo_first(search, query, photo):
    assert search(query)[0]["photo"].endswith(f"{photo}.jpg")


@pytest.mark.parametrize("query", ["purple giraffe", "green motorcycle"])
def test_what_is_not_there_is_not_found(search, query):
    assert search(query) == []


def test_the_default_models_are_read_as_transformers_reads_them():
    images = torch.randint(256, (2, 3, 48, 64), dtype=torch.uint8)
    outputs = 3 * torch.randn(2, 100, 92), torch.rand(2, 100, 4), [(640, 480), (300, 500)]
    ours, theirs = Detr(), AnyDetector(DETR)
    assert (ours.labels, ours.size) == (theirs.labels, theirs.size)
    torch.testing.assert_close(ours.pixels(images), theirs.pixels(images))
    torch.testing.assert_close(ours.boxes(*outputs), theirs.boxes(*outputs))

    ours, theirs = (
        SiglipBackbone.frozen(BackboneSettings(), torch.device("cpu")),
        SiglipBackbone(BackboneSettings()),
    )
    regions = torch.randn(1, 196, 768), torch.zeros(3, dtype=torch.long), torch.rand(3, 196)
    assert ours.grid == theirs.grid
    torch.testing.assert_close(ours.pool(*regions), theirs.pool(*regions))


def test_queries_are_encoded_as_transformers_encodes_them():
    phrases = ["A zebu at the Straßenbahn", "黒い犬", "  odd  spaces ", "too long " * 50]
    ours, theirs = query_encoder(Checkpoint.open())(phrases), TextEncoder(SIGLIP).encode(phrases)
    assert (ours * theirs).sum(axis=1).min() > 0.995


@pytest.mark.usefixtures("search")
def test_every_default_model_could_be_converted(caplog):
    pytest.importorskip("attrsearch.model.runtime.openvino")
    photo = io.BytesIO()
    Image.fromarray(data.coffee()).save(photo, "JPEG")
    Analyser.load(Checkpoint.open(), "cpu").detailed([read_photo(photo.getvalue())])
    query_encoder(Checkpoint.open())(["a cup"])
    assert "OpenVINO" not in caplog.text


def test_the_mask_is_on_the_object_and_not_on_its_box(search):
    motorcycle = search("red motorcycle")[0]["objects"][0]
    mask, (_, _, width, height) = coco.decode(motorcycle["mask"]), motorcycle["box"]
    tank, above_the_seat = np.s_[190:215, 370:430], np.s_[105:130, 170:280]
    assert mask[tank].mean() > 0.9
    assert mask[above_the_seat].mean() < 0.1
    assert 0.35 < mask.sum() / (width * height) < 0.75
