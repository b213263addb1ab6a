"""`train` and `evaluate` on a GPU, with a tiny model and no network."""

import json

import numpy as np
import pytest
from safetensors.torch import save_file
from torchvision.models import resnet50

from attrsearch.model.checkpoint import BACKBONE_FILE, Checkpoint
from support.training import attrsearch

pytestmark = pytest.mark.cuda

GPU = "cuda"
BRISK = "epochs=8", "learning_rate=0.02", "anchor=1"


def losses(checkpoint):
    return [epoch["loss"] for epoch in checkpoint.description["training"]["epochs"]]


@pytest.fixture
def assert_evaluated_alike(squares, tmp_path):
    def scores(checkpoint, device):
        out = tmp_path / f"{device}.jsonl"
        options = "--model", checkpoint.folder, "--device", device, "--cache", squares / device
        attrsearch("evaluate", squares / "val.json", *options, "--predictions", out, "--maps", f"{out}.png")
        return [list(json.loads(line)["attributes"].values()) for line in out.read_text().splitlines()]

    def check(checkpoint):
        np.testing.assert_allclose(scores(checkpoint, GPU), scores(checkpoint, "cpu"), atol=0.05)

    return check


@pytest.mark.parametrize("precision", ["auto", "float16", "float32"])
def test_frozen_features_teach_what_they_do_on_a_cpu(train, assert_evaluated_alike, precision):
    on_gpu = train(*BRISK, f"precision={precision}", device=GPU)
    assert on_gpu.description["metrics"]["mAP"] > 95
    assert losses(on_gpu) == pytest.approx(losses(train(*BRISK, name="on-cpu")), rel=0.1)
    assert_evaluated_alike(on_gpu)


@pytest.mark.parametrize(
    ("learn", "precision"), [("backbone", "auto"), ("backbone", "float16"), ("network", "auto")]
)
def test_augmented_crops_are_learned_in_mixed_precision(train, assert_evaluated_alike, learn, precision):
    checkpoint = train(*BRISK, f"learn={learn}", f"precision={precision}", "augment=true", device=GPU)
    assert checkpoint.description["metrics"]["mAP"] > 90
    assert (checkpoint.folder / BACKBONE_FILE).exists() == (learn == "backbone")
    assert_evaluated_alike(checkpoint)


def test_the_papers_preset_fine_tunes_a_resnet(train, assert_evaluated_alike, tmp_path):
    start = resnet50(zero_init_residual=True).state_dict()
    save_file(start, tmp_path / "model.safetensors")
    changes = f"backbone.name={tmp_path}", "backbone.image_size=64", "contrastive=pretrain"
    checkpoint = train(*changes, "pretrain_epochs=1", device=GPU, more=["--preset=scone"])
    assert not np.array_equal(checkpoint.tensors(BACKBONE_FILE)["tower.stem.0.weight"], start["conv1.weight"])
    assert_evaluated_alike(checkpoint)


@pytest.mark.parametrize(("precision", "then"), [("auto", GPU), ("float16", GPU), ("auto", "cpu")])
def test_a_killed_run_resumes_there_or_on_a_cpu(train, arguments, die_after_save, tmp_path, precision, then):
    changes = "learn=network", "epochs=4", "learning_rate=0.005", f"precision={precision}"
    whole = train(*changes, name="whole", device=GPU)
    die_after_save(5)
    attrsearch(*arguments(tmp_path / "out", *changes, device=GPU), exit_code=1)
    assert "Resuming after 1 epoch" in attrsearch(*arguments(tmp_path / "out", *changes, device=then)).stderr
    tolerance = 0.002 if then == GPU else 0.05
    assert losses(Checkpoint.open(tmp_path / "out")) == pytest.approx(losses(whole), rel=tolerance)
