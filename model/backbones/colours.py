"""A colour histogram for each patch.

The paper takes its low-level features from a ResNet's early blocks. A transformer's tokens have all
seen the whole picture, so a red wall tints the shirt before it. The pixels themselves cannot leak.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

SAMPLES = 4
"""Along each side of a patch."""
SOFTNESS = 0.035
"""How far, in Oklab with chroma doubled, a pixel spreads over the palette."""

# Oklab (Ottosson, 2020): linear sRGB to cone responses, and their cube roots to lightness, a and b.
_TO_CONES = ((0.41222, 0.53633, 0.05145), (0.21190, 0.68070, 0.10740), (0.08830, 0.28172, 0.62998))
_TO_LAB = ((0.21045, 0.79362, -0.00407), (1.97800, -2.42859, 0.45059), (0.02590, 0.78277, -0.80868))


def oklab(pixels: Tensor) -> Tensor:
    """[..., 3] of sRGB to [..., 3] of lightness, 2a and 2b, since names change faster with hue."""
    linear = torch.where(pixels <= 0.04045, pixels / 12.92, ((pixels + 0.055) / 1.055) ** 2.4)
    cones = (linear @ pixels.new_tensor(_TO_CONES).T).clamp(min=1e-8) ** (1 / 3)
    return cones @ pixels.new_tensor(_TO_LAB).T * pixels.new_tensor([1, 2, 2])


def palette() -> Tensor:
    grays = [(0.1 + 0.088 * step, 0.0, 0.0) for step in range(11)]
    rings = [(0.07, 6, (0.25, 0.42, 0.58, 0.74, 0.9)), (0.16, 10, (0.35, 0.58, 0.8))]
    rings += [(0.3, 12, (0.5, 0.75)), (0.42, 1, (0.6,))]
    hues = [
        (lightness, chroma * math.cos(angle), chroma * math.sin(angle))
        for chroma, count, levels in rings
        for angle in (0.5 + math.tau * step / count for step in range(count))
        for lightness in levels
    ]
    return torch.tensor(grays + hues)


class ColourHistograms(nn.Module):
    palette: Tensor

    def __init__(self, grid: int) -> None:
        super().__init__()
        self.grid = grid
        self.register_buffer("palette", palette(), persistent=False)

    def forward(self, pixels: Tensor) -> Tensor:
        """[V, 3, S, S] to [V, grid * grid, colours]; each patch sums to one."""
        by_patch = self.shares(pixels).view(len(pixels), self.grid, SAMPLES, self.grid, SAMPLES, -1)
        return by_patch.mean((2, 4)).flatten(1, 2)

    def shares(self, pixels: Tensor) -> Tensor:
        """[V, 3, S, S] to [V, grid * SAMPLES, grid * SAMPLES, colours]."""
        with torch.autocast(pixels.device.type, enabled=False):
            samples = functional.adaptive_avg_pool2d(pixels.float(), self.grid * SAMPLES)
            colours = oklab(samples.permute(0, 2, 3, 1))
            # Minus half the squared distance, up to a term that the softmax cancels.
            nearness = (colours @ self.palette.T - self.palette.square().sum(1) / 2) / SOFTNESS**2
            # Shares too small to matter would be denormal numbers, on which a CPU crawls.
            return (nearness - nearness.amax(-1, keepdim=True)).clamp(min=-20).softmax(-1)
