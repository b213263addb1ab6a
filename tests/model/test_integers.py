from copy import deepcopy

import pytest
import torch
from torch import nn

from attrsearch.model.runtime import Blueprint, Frozen
from attrsearch.model.runtime.integers import FULL, IntegerLinear, quantise_resnet, quantise_transformer


class Alone(nn.Sequential):
    def forward(self, batch):
        return (super().forward(batch),)


def error(found, true):
    return float(((found - true).flatten(1).norm(dim=1) / true.flatten(1).norm(dim=1)).max())


@torch.no_grad()
def test_a_huge_channel_and_a_huge_token_leave_the_others_their_precision():
    layer, tokens = nn.Linear(256, 64), torch.randn(1, 20, 256)
    layer.weight[:, 3] = 0
    tokens[..., 3] = 100
    tokens[0, 0] *= 1000
    steps = tokens.amax(-1, keepdim=True) / 127
    unrotated = layer((tokens / steps).round() * steps)
    assert (
        error(IntegerLinear(layer)(tokens)[0], layer(tokens)[0]) < error(unrotated[0], layer(tokens)[0]) / 2
    )


def test_no_two_neighbouring_products_can_overflow_sixteen_bits():
    pairs = IntegerLinear(nn.Linear(1024, 512)).kernels.levels.int().unflatten(1, (-1, 2))
    greatest = FULL * int(max(pairs.clamp(min=0).sum(2).max(), -pairs.clamp(max=0).sum(2).min()))
    assert 0.98 * 2**15 < greatest < 2**15


def transformer():
    return Alone(nn.Linear(128, 256), nn.GELU(), nn.Linear(256, 64)), quantise_transformer, (12, 128)


def resnet():
    layers = nn.Conv2d(3, 32, 3), nn.ReLU(), nn.Conv2d(32, 16, 3, stride=2, padding=1, bias=False)
    return Alone(*layers), quantise_resnet, (3, 12, 10)


@pytest.mark.parametrize("network", [transformer, resnet])
@torch.no_grad()
def test_openvino_runs_them_as_torch_does_whatever_else_is_in_the_batch(network, monkeypatch, tmp_path):
    runtime = pytest.importorskip("attrsearch.model.runtime.openvino")
    if runtime.Compiled(nn.Identity(), 1)._has_bfloat16:
        pytest.skip("this processor runs them in bfloat16")
    monkeypatch.delenv("ATTRSEARCH_RUNTIME")
    monkeypatch.setenv("ATTRSEARCH_CACHE", str(tmp_path))
    exact, quantise, shape = network()
    quantise(rounded := deepcopy(exact))
    batch = torch.stack([scale * torch.randn(shape) for scale in (1, 50, 0)])
    (found,) = Frozen(Blueprint("test", lambda: deepcopy(exact), quantise), torch.device("cpu"))(batch)
    assert error(found, rounded(batch)[0]) < 0.003 < error(found, exact(batch)[0]) < 0.03
