"""The relevant object localiser (section 4.3).

Departure: it can be given the object's mask as a prior, and then learns only how to depart from it.
That lets many objects share one view, where the paper crops each.
"""

import torch
from torch import Tensor, nn

OUTSIDE = 1e-4
"""The prior weight of a cell outside the mask."""


def map_layers(width: int, hidden: int) -> nn.Sequential:
    """Two stacked 1x1 convolutions, which on a list of cells are linear layers: [N, P, D] to [N, P, 1]."""
    return nn.Sequential(nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, 1))


def pool(weights: Tensor, cells: Tensor) -> Tensor:
    """weights [N, P] and cells [N, P, D] to [N, D]."""
    return torch.einsum("np,npd->nd", weights.to(cells.dtype), cells)  # (5)


class Localiser(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.layers = map_layers(width, hidden)

    def forward(self, composed: Tensor, prior: Tensor | None = None) -> Tensor:
        """X [N, P, D] and a prior [N, P] to G [N, P], which sums to one."""
        logits = self.layers(composed).squeeze(-1).float()  # (3)
        if prior is not None:
            logits = logits + prior.clamp(min=OUTSIDE).log()
        return logits.softmax(-1)  # (4)
