import json
import shutil
import subprocess
import sys

import pytest
import torch
from torch import nn
from transformers import SiglipVisionModel

from attrsearch.model.errors import ModelError
from attrsearch.model.pretrained import PINNED, pretrained
from attrsearch.model.runtime import Blueprint, Frozen, cache_folder, device, pick_device, usable_gpus
from attrsearch.model.text import TextEncoder

CPU = torch.device("cpu")
SIGLIP = "google/siglip2-base-patch16-224"


class Small(nn.Module):
    def __init__(self, fits=99):
        super().__init__()
        self.layer, self.fits = nn.Linear(16, 4), fits

    def forward(self, batch):
        if batch.shape[0] > self.fits:
            raise torch.OutOfMemoryError
        return self.layer(batch), batch.relu()


def test_openvino_agrees_with_torch_and_converts_each_model_once(monkeypatch, tmp_path):
    pytest.importorskip("attrsearch.model.runtime.openvino")
    monkeypatch.delenv("ATTRSEARCH_RUNTIME")
    monkeypatch.setenv("ATTRSEARCH_CACHE", str(tmp_path))
    batch, first, second = torch.randn(11, 16), Small(), Small()
    for module in (first, second, first):
        torch.testing.assert_close(Frozen(module, CPU)(batch), module(batch), atol=0.03, rtol=0)
    files = list(tmp_path.glob("openvino/*"))
    assert len(files) == 2

    for kept in (0, 7, 200, -30):
        for file in files:
            file.write_bytes(file.read_bytes()[:kept])
        torch.testing.assert_close(Frozen(first, CPU)(batch), first(batch), atol=0.03, rtol=0)


def test_a_model_runs_though_its_conversion_cannot_be_kept(monkeypatch, tmp_path, caplog):
    pytest.importorskip("attrsearch.model.runtime.openvino")
    monkeypatch.delenv("ATTRSEARCH_RUNTIME")
    (tmp_path / "a file").touch()
    monkeypatch.setenv("ATTRSEARCH_CACHE", str(tmp_path / "a file"))
    batch, module = torch.randn(3, 16), Small()
    torch.testing.assert_close(Frozen(module, CPU)(batch), module(batch), atol=0.03, rtol=0)
    assert "Set ATTRSEARCH_CACHE" in caplog.text


def test_a_model_that_cannot_be_converted_runs_under_torch(monkeypatch, tmp_path, caplog):
    class Choosy(nn.Module):
        def forward(self, batch):
            return (batch + 1 if batch.sum() > 0 else batch,)

    pytest.importorskip("attrsearch.model.runtime.openvino")
    monkeypatch.delenv("ATTRSEARCH_RUNTIME")
    monkeypatch.setenv("ATTRSEARCH_CACHE", str(tmp_path))
    assert Frozen(Choosy(), CPU)(torch.ones(2, 1))[0].tolist() == [[2], [2]]
    assert "so PyTorch does" in caplog.text


def test_a_blueprint_is_built_only_until_it_is_converted(monkeypatch, tmp_path):
    pytest.importorskip("attrsearch.model.runtime.openvino")
    batch, module, builds = torch.randn(3, 16), Small(), []
    monkeypatch.setenv("ATTRSEARCH_CACHE", str(tmp_path))
    for runtime, identity in ("", "a"), ("", "a"), ("", "b"), ("torch", "a"):
        monkeypatch.setenv("ATTRSEARCH_RUNTIME", runtime)
        blueprint = Blueprint(identity, lambda identity=identity: builds.append(identity) or module)
        torch.testing.assert_close(Frozen(blueprint, CPU)(batch), module(batch), atol=0.03, rtol=0)
    assert builds == ["a", "b", "a"]


def test_openvino_is_imported_without_its_telemetry():
    pytest.importorskip("attrsearch.model.runtime.openvino")
    code = (
        "import sys, attrsearch.model.runtime.openvino, openvino.tools.ovc.telemetry_utils as ovc;"
        "print(ovc.tm.__name__, [name for name in sys.modules if name.startswith('openvino_telemetry.')])"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.split() == ["openvino.tools.ovc.telemetry_stub", "[]"]


def test_a_batch_shrinks_until_it_fits():
    module, batch = Small(fits=3), torch.randn(10, 16)
    torch.testing.assert_close(Frozen(module, CPU)(batch)[0], module.layer(batch))
    with pytest.raises(torch.OutOfMemoryError):
        Frozen(Small(fits=0), CPU)(batch)


def test_an_absent_device_is_refused_with_those_that_there_are():
    assert pick_device(" CPU") == CPU
    with pytest.raises(ModelError, match=r'no device "cuda:99".*cpu'):
        pick_device("cuda:99")


def test_a_model_that_cannot_be_downloaded_says_what_to_do(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(ModelError, match=r"(?s)attrsearch-tests/absent.*Check the connection"):
        TextEncoder("attrsearch-tests/absent")


@pytest.fixture
def downloaded(tiny_model, tmp_path, monkeypatch):
    """The tiny SigLIP where the real one's pinned revision would be, on a machine with no network."""
    snapshot = tmp_path / f"models--{SIGLIP.replace('/', '--')}" / "snapshots" / PINNED[SIGLIP].revision
    shutil.copytree(tiny_model.with_name("siglip"), snapshot)
    (snapshot / "special_tokens_map.json").write_text("{}")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    return snapshot


def test_the_pinned_revision_is_loaded_with_no_network(downloaded):
    cat, dog = TextEncoder(SIGLIP).encode(["cat", "dog"])
    assert cat.shape == (32,)
    assert abs(cat - dog).max() > 0


def test_the_image_tower_is_fetched_only_together_with_the_tokenizer(downloaded):
    (downloaded / "tokenizer.json").unlink()
    with pytest.raises(ModelError, match="Check the connection"):
        pretrained(SiglipVisionModel, SIGLIP)


def test_a_tokenizer_without_its_vocabulary_is_refused(downloaded):
    (downloaded / "tokenizer.json").unlink()
    (downloaded / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "GemmaTokenizer"}))
    with pytest.raises(ModelError, match="vocabulary is missing"):
        TextEncoder(str(downloaded))


@pytest.mark.skipif(torch.cuda.is_available(), reason="the GPU here works")
def test_a_gpu_that_is_listed_but_does_not_work_gives_way_to_the_cpu(monkeypatch, caplog, request):
    request.addfinalizer(device._works.cache_clear)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    assert pick_device("cpu") == CPU
    assert not caplog.messages
    assert (pick_device(), pick_device(), usable_gpus()) == (CPU, CPU, [])
    assert [each.split(" (")[0] for each in caplog.messages] == [
        "cuda:0 does not work",
        "cuda:1 does not work",
    ]
    with pytest.raises(ModelError, match=r"cuda does not work \(.+\).*--device cpu"):
        pick_device("cuda")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
def test_caches_are_private_though_they_were_not(monkeypatch, tmp_path):
    monkeypatch.setenv("ATTRSEARCH_CACHE", str(tmp_path))
    tmp_path.chmod(0o755)
    (tmp_path / "old").mkdir(0o755)
    modes = [folder.stat().st_mode & 0o777 for folder in (cache_folder("old"), cache_folder("new"), tmp_path)]
    assert modes == [0o700, 0o700, 0o755]
