"""The attribute-aware embedding (section 4.6): a matrix A_c for each attribute.

Each matrix is kept as its change from the identity, so that it starts there (appendix E).
Departure: the change can be of low rank. Full matrices for 700 attributes would take 23 MB.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional


class AttributeProjections(nn.Module):
    def __init__(self, attributes: int, size: int, rank: int | None) -> None:
        super().__init__()
        self.rank = rank
        if rank is None:
            self.change = nn.Parameter(torch.zeros(attributes, size, size))
        else:
            self.left = nn.Parameter(torch.zeros(attributes, size, rank))
            self.right = nn.Parameter(torch.randn(attributes, rank, size) / size**0.5)

    def forward(self, embedding: Tensor, attributes: Tensor) -> Tensor:
        """z [N, S] and the indices of K attributes to A_c z [N, K, S], at unit length."""
        if self.rank is None:
            change = torch.einsum("kij,nj->nki", self.change[attributes], embedding)
        else:
            reduced = torch.einsum("krj,nj->nkr", self.right[attributes], embedding)
            change = torch.einsum("kir,nkr->nki", self.left[attributes], reduced)
        return functional.normalize(embedding[:, None] + change, dim=-1)
