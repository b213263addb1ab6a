import re
from dataclasses import fields
from pathlib import Path

import pytest

from attrsearch.cli import train
from attrsearch.model.settings import BackboneSettings, NetworkSettings
from attrsearch.model.training.settings import PRESETS, BadSetting, TrainingSettings, with_changes


def test_the_scone_preset_is_appendix_e():
    expected = {
        "batch_size": 64,
        "weight_decay": 1e-5,
        "backbone_learning_rate": 1e-5,
        "learning_rate": 0.0007,
        "epochs": 12,
        "schedule": "plateau",
        "lambda_rel": 0.25,
        "lambda_div": 0.004,
        "repeat_threshold": 0.0006,
        "alpha": 0.1,
        "pretrain_epochs": 10,
        "pretrain_batch_size": 384,
        "temperature": 0.25,
        "lambda_sup": 0.5,
        "contrastive": "joint",
        "weighting": "rw-bce",
        "sampling": "repeat-factor",
        "expand_negatives": True,
    }
    scone = PRESETS["scone"]
    assert {name: getattr(scone, name) for name in expected} == expected
    assert (scone.backbone["image_size"], scone.backbone["context"]) == (224, 0.3)
    assert (scone.network["attention_maps"], scone.network["attention_width"]) == (3, 128)


def test_table_3_leads_from_the_strong_baseline_to_scone():
    steps = ["expand_negatives=true", "contrastive='joint'", "weighting=RW-BCE", " Sampling = repeat-factor"]
    assert with_changes(PRESETS["strong-baseline"], steps) == PRESETS["scone"]


def test_table_5_leads_from_the_strong_baseline_to_the_resnet_baseline():
    steps = ["network.localiser=no", "network.attention-maps=0", "network.low_level=false"]
    assert with_changes(PRESETS["strong-baseline"], steps) == PRESETS["resnet-baseline"]
    assert PRESETS["strong-baseline"].network["localiser"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("epochs", "NAME=VALUE"),
        ("epoch=3", "Did you mean epochs"),
        ("localiser=false", "Did you mean network.localiser"),
        ("epochs=0", "greater than 0"),
        ("learning_rate=0,001", "valid number"),
        ("anchor=nan", "finite"),
        ("sampling=rare", "repeat-factor"),
        ("network.narrow_to=-1", "too small"),
        ("backbone.family=vit", "resnet"),
        ("backbone.family=resnet", "needs a backbone.name"),
        ("backbone.context=inf", "finite"),
    ],
)
def test_a_bad_change_says_what_is_wrong(change, message):
    with pytest.raises(BadSetting, match=message):
        with_changes(TrainingSettings(), [change])


def test_the_command_and_the_manual_have_every_preset_and_setting():
    assert tuple(PRESETS) == train.PRESETS
    manual = (Path(__file__).parents[2] / "docs" / "training-settings.md").read_text(encoding="utf-8")
    names = {*PRESETS, *TrainingSettings.model_fields} - {"backbone", "network"}
    names |= {f"backbone.{field.name}" for field in fields(BackboneSettings)}
    names |= {f"network.{field.name}" for field in fields(NetworkSettings)}
    assert names - set(re.findall(r"`([\w.-]+)`", manual)) == set()


def test_a_backbones_folder_is_kept_by_its_whole_path(tmp_path, monkeypatch):
    (tmp_path / "Mine").mkdir()
    monkeypatch.chdir(tmp_path)
    backbone = with_changes(TrainingSettings(), ["backbone.family=ResNet", "backbone.name=Mine"]).backbone
    assert backbone == {"family": "resnet", "name": str(tmp_path.resolve() / "Mine")}
    assert with_changes(PRESETS["scone"], ["backbone.name=timm/Other"]).backbone["name"] == "timm/Other"


def test_a_resnet_needs_a_size_that_it_can_divide():
    with pytest.raises(BadSetting, match="multiple of 32"):
        with_changes(PRESETS["scone"], ["backbone.image_size=100"])
