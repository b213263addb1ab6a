import subprocess
import sys

import pytest
import torch
from torch import nn

from attrsearch.model.errors import ModelError
from attrsearch.model.runtime import Frozen, pick_device
from attrsearch.model.text import TextEncoder

CPU = torch.device("cpu")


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
    files = list(tmp_path.glob("openvino/*/model.*"))
    assert len(files) == 4

    for file in files:
        file.write_bytes(b"damaged")
    torch.testing.assert_close(Frozen(first, CPU)(batch), first(batch), atol=0.03, rtol=0)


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
