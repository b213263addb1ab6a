"""The multi-attention module (section 4.3): maps that are free to look at parts, or around the object."""

import torch
from torch import Tensor, nn

from .localiser import map_layers, pool

OUTSIDE = 0.02
"""Departure: in a view that objects share, a cell outside the mask starts with this weight."""


class MultiAttention(nn.Module):
    def __init__(self, width: int, hidden: int, maps: int, projected: int) -> None:
        super().__init__()
        self.maps = nn.ModuleList(map_layers(width, hidden) for _ in range(maps))
        self.projections = nn.ModuleList(nn.Linear(width, projected) for _ in range(maps))

    def forward(self, composed: Tensor, prior: Tensor | None = None) -> tuple[Tensor, Tensor, Tensor]:
        """X [N, P, D] to Z_att [N, M * projected], E [N, M, P] and A [N, M, P]."""
        energies = torch.stack([layers(composed).squeeze(-1) for layers in self.maps], dim=1).float()  # (7)
        logits = energies if prior is None else energies + prior.clamp(min=OUTSIDE).log()[:, None]
        attention = logits.softmax(-1)  # (8)
        pooled = [pool(weights, composed) for weights in attention.unbind(1)]  # (10)
        projected = [project(each) for project, each in zip(self.projections, pooled, strict=True)]  # (11)
        return torch.cat(projected, dim=-1), energies, attention  # (12)
