"""Layers in 8-bit integers, written so that OpenVINO runs them so.

An input's step follows from its own largest value, so nothing is calibrated and no photo affects another.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

Layer = TypeVar("Layer", bound=nn.Module)

ROTATED_TOGETHER = 64
HALF, FULL = 127, 255
"""The greatest signed and unsigned levels."""


def quantise_transformer(transformer: nn.Module) -> None:
    _replace(transformer, nn.Linear, IntegerLinear)


def quantise_resnet(resnet: nn.Module) -> None:
    """Its first layer sees the pixels, and every other what a ReLU has left."""
    _replace(resnet, nn.Conv2d, lambda layer: layer if layer.in_channels == 3 else IntegerConvolution(layer))


class IntegerLinear(nn.Module):
    """A few channels of a token are far larger than the rest, and would take up all the levels.

    So a Hadamard rotation first spreads them over their neighbours, as in QuaRot (Ashkboos et al., 2024).
    """

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.rotation = nn.Buffer(_hadamard(ROTATED_TOGETHER))
        self.kernels, self.bias = _Kernels(self._rotated(layer.weight.detach())[..., None, None]), layer.bias
        self.offsets = nn.Buffer(-HALF * self.kernels().sum((1, 2, 3)))

    def forward(self, tokens: Tensor) -> Tensor:
        """[V, P, in] to [V, P, out]"""
        tokens = self._rotated(tokens)
        steps = _steps(tokens.abs().amax(-1, keepdim=True), HALF)
        # Without VNNI, OpenVINO's integer convolution is twice as fast as its integer matrix product.
        image = _unsigned(tokens / steps + HALF)[:, None].permute(0, 3, 1, 2)
        sums = functional.conv2d(image, self.kernels(), self.offsets)
        return sums.permute(0, 2, 3, 1).flatten(1, 2) * steps + self.bias

    def _rotated(self, rows: Tensor) -> Tensor:
        return (rows.unflatten(-1, (-1, ROTATED_TOGETHER)) @ self.rotation).flatten(-2)


class IntegerConvolution(nn.Module):
    """Of a layer with no bias, for inputs that are never negative."""

    def __init__(self, layer: nn.Conv2d) -> None:
        super().__init__()
        self.kernels = _Kernels(layer.weight.detach())
        self.geometry: tuple[Any, ...] = layer.stride, layer.padding, layer.dilation

    def forward(self, maps: Tensor) -> Tensor:
        steps = _steps(maps.amax((1, 2, 3), keepdim=True), FULL)
        return functional.conv2d(_unsigned(maps / steps), self.kernels(), None, *self.geometry) * steps


class _Kernels(nn.Module):
    """Without VNNI, two neighbouring channels' products are added in 16 bits, which must not overflow."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        pairs = weight.unflatten(1, (-1, 2)).sum(2)
        self.steps = nn.Buffer(
            _steps(torch.cat([weight, pairs], 1).abs().amax((1, 2, 3), keepdim=True), HALF)
        )
        self.levels = nn.Buffer((weight / self.steps).round().to(torch.int8))

    def forward(self) -> Tensor:
        return self.levels.float() * self.steps


def _hadamard(size: int) -> Tensor:
    """Sylvester's, scaled to be orthogonal."""
    pair = torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / 2**0.5
    return pair if size == 2 else torch.kron(pair, _hadamard(size // 2))


def _steps(largest: Tensor, levels: int) -> Tensor:
    return largest.clamp(min=1e-3) / levels


def _unsigned(levels: Tensor) -> Tensor:
    return torch.fake_quantize_per_tensor_affine(levels, 1.0, 0, 0, FULL)


def _replace(module: nn.Module, kind: type[Layer], replacement: Callable[[Layer], nn.Module]) -> None:
    for parent in list(module.modules()):
        for name, layer in parent.named_children():
            if isinstance(layer, kind):
                setattr(parent, name, replacement(layer))
