"""Each patch proposes the object that it lies on, with no name: once as a whole and once as a part.

A dense head after SOLOv2 (Wang et al., 2020) and CondInst (Tian et al., 2020): a mask is a patch's kernel
times each pixel's embedding. As in K-Net (Zhang et al., 2021), the kernel is made from the patches under a
first, coarse mask. As in Mask Scoring R-CNN (Huang et al., 2019), each proposal predicts its own IoU.
"""

from enum import IntEnum
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .layers import cell_centres, convolution, doubled

WIDTH, AFFINITY_WIDTH, EMBEDDING_WIDTH = 192, 64, 32
BLOCKS = 3
SLOTS = 2
"""A patch's proposals: the whole, then the part. Proposal `slot * P + patch` is that patch's."""
CELLS = 4
"""A mask has this many cells along each side of a patch."""


class ShapeRole(IntEnum):
    """What a shape alone tells of its noun. The patches of a man and of his shirt look much the same."""

    PERSON = 0
    THING = 1
    STUFF = 2
    WORN = 3
    PART = 4


class Proposals(NamedTuple):
    """N proposals in each of V views, all as logits."""

    coarse: Tensor
    """[V, N, P]"""
    masks: Tensor
    """[V, N, CELLS**2 * P]"""
    iou: Tensor
    """[V, N]"""
    roles: Tensor
    """[V, N, len(ShapeRole)]"""


class Proposer(nn.Module):
    centres: Tensor
    stretch: Tensor
    """Bilinear enlargement along one side. As a product, it is several times as fast for so many maps."""

    def __init__(self, token_width: int, grid: int) -> None:
        super().__init__()
        self.grid = grid
        self.register_buffer("centres", cell_centres(grid).flatten(0, 1), persistent=False)
        stretch = functional.interpolate(torch.eye(grid)[None], scale_factor=CELLS, mode="linear")[0]
        self.register_buffer("stretch", stretch, persistent=False)
        self.narrow = nn.Linear(3 * token_width, WIDTH)
        self.position = nn.Linear(2, WIDTH)
        self.pixels = nn.ModuleList(
            [nn.Sequential(convolution(3, 16, 2), convolution(16, 32, 2)), convolution(32, 48, 2)]
        )
        self.pixels_to_patches = nn.Conv2d(48, WIDTH, 2, 2)
        self.neighbours = nn.Conv2d(WIDTH, WIDTH, 3, padding=1, groups=WIDTH)
        block = nn.TransformerEncoderLayer(WIDTH, 3, 2 * WIDTH, 0.0, batch_first=True, norm_first=True)
        self.context = nn.TransformerEncoder(block, BLOCKS, nn.LayerNorm(WIDTH), enable_nested_tensor=False)

        self.to_quarters = nn.ConvTranspose2d(WIDTH, 48, 2, 2)
        self.quarters = nn.Sequential(convolution(96, 64), nn.Conv2d(64, 32, 1))
        self.embed = nn.Sequential(convolution(64, 32), nn.Conv2d(32, EMBEDDING_WIDTH, 1))

        self.queries = nn.Sequential(nn.Linear(WIDTH, SLOTS * WIDTH), nn.GELU())
        self.keys, self.affinity = nn.Linear(WIDTH, AFFINITY_WIDTH), nn.Linear(WIDTH, AFFINITY_WIDTH + 5)
        self.kernel = nn.Sequential(
            nn.Linear(2 * WIDTH + 2, 2 * WIDTH),
            nn.GELU(),
            nn.Linear(2 * WIDTH, EMBEDDING_WIDTH + 2 + len(ShapeRole)),
        )

    def forward(self, tokens: Tensor, pixels: Tensor, chosen: Tensor | None = None) -> Proposals:
        """tokens [V, P, 3 * D] of three layers, and pixels [V, 3, S, S].

        Training asks for only the `chosen` [V, N] proposals.
        """
        patches, embeddings = self._features(tokens, pixels)
        queries = torch.cat(self.queries(patches).chunk(SLOTS, dim=-1), dim=1)
        origins = self.centres.repeat(SLOTS, 1)
        if chosen is not None:
            queries, origins = queries.take_along_dim(chosen[..., None], dim=1), origins[chosen]
        coarse = self._coarse(queries, origins, patches)

        inside = coarse.detach().sigmoid()
        size = inside.sum(-1, keepdim=True) + 1e-3
        sharpness = inside.square().sum(-1, keepdim=True) / size
        summary = torch.cat([queries, inside / size @ patches, size.log() / 3, 2 * sharpness], dim=-1)
        kernels, bias, iou, roles = self.kernel(summary).split(
            [EMBEDDING_WIDTH, 1, 1, len(ShapeRole)], dim=-1
        )
        enlarged = self.stretch.T @ (self._square(coarse + bias) @ self.stretch)
        masks = enlarged.flatten(2).baddbmm_(kernels, embeddings)
        return Proposals(coarse, masks.float(), iou[..., 0].float(), roles.float())

    def _features(self, tokens: Tensor, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """Of the patches [V, P, WIDTH], and of the cells [V, EMBEDDING_WIDTH, CELLS**2 * P]."""
        pixels = functional.interpolate(4 * pixels - 2, 4 * CELLS * self.grid, mode="bilinear")
        fine = self.pixels[0](pixels.contiguous(memory_format=torch.channels_last))
        quarters = self.pixels[1](fine)
        patches = self._square(self.narrow(tokens).mT) + self.pixels_to_patches(quarters)
        patches = (patches + self.neighbours(patches)).flatten(2).mT
        patches = self.context(patches + self.position(2 * self.centres - 1))
        quarters = self.quarters(torch.cat([self.to_quarters(self._square(patches.mT)), quarters], dim=1))
        return patches, self.embed(torch.cat([doubled(quarters), fine], dim=1)).flatten(2)

    def _coarse(self, queries: Tensor, origins: Tensor, patches: Tensor) -> Tensor:
        """Likeness, less a cost for distance from where the patch takes its object's centre to be."""
        query, bias, shift, reach = self.affinity(queries).float().split([AFFINITY_WIDTH, 1, 2, 2], dim=-1)
        away = (self.centres - (origins + shift / 4)[..., None, :]).square()
        cost = (away * (2 + 2 * reach).clamp(max=6).exp()[..., None, :]).sum(-1)
        return query @ self.keys(patches).mT / AFFINITY_WIDTH**0.5 + bias - 4 * (cost / 4).log1p()

    def _square(self, maps: Tensor) -> Tensor:
        return maps.unflatten(-1, (self.grid, self.grid))
