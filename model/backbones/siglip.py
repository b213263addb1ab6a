"""SigLIP's vision tower (Zhai et al., 2023; Tschannen et al., 2025), with a head that pools any region."""

import math
from copy import deepcopy
from typing import Any, NamedTuple, Self

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional

from ..errors import ModelError
from ..pretrained import PINNED, SIGLIP, downloading, pinned_files, pretrained
from ..runtime import Blueprint, Frozen
from ..runtime.integers import quantise_transformer
from ..settings import BackboneSettings
from .backbone import Backbone, Features
from .colours import ColourHistograms
from .pooling import PatchEmbedder, RegionPooler, empty_head

EARLY, MIDDLE = 0.4, 0.75
"""How far through the tower the early and the middle tokens are taken."""


class _Parts(NamedTuple):
    tower: nn.Module
    patch_embedder: nn.Module
    head: Any
    image_size: int
    patch_size: int


class SiglipBackbone(Backbone):
    def __init__(self, settings: BackboneSettings, parts: _Parts | None = None) -> None:
        super().__init__(settings)
        tower, patch_embedder, head, image_size, patch_size = parts or _any_siglip(settings.name)
        if image_size != settings.image_size:
            raise ModelError(f"{settings.name} needs an image_size of {image_size}.")
        self.grid = image_size // patch_size
        self.tower = tower
        self.colours = ColourHistograms(self.grid)
        self.pooler = RegionPooler(head)
        self.patch_embedder = patch_embedder
        self.width = self.middle_width = self.vector_width = head.probe.shape[-1]
        self.low_width = len(self.colours.palette)

    @classmethod
    def frozen(cls, settings: BackboneSettings, device: torch.device, threads: int | None = None) -> Self:
        """As `freeze` leaves it, but the default one is ready seconds sooner."""
        return cls(settings, _default_siglip() if settings.name == SIGLIP else None).freeze(device, threads)

    def forward(self, pixels: Tensor) -> Features:
        tokens, middle, early = self.tower(pixels)
        return Features(tokens, self.colours(pixels), middle, early)

    def pool(self, tokens: Tensor, view: Tensor, prior: Tensor) -> Tensor:
        return self.pooler(tokens, view, prior)

    def patches(self, tokens: Tensor) -> Tensor:
        """[V, P, vector_width]: each patch by itself in the space of the text encoder, at unit length."""
        return functional.normalize(self.patch_embedder(tokens)[0], dim=-1)

    def freeze(self, device: torch.device, threads: int | None = None) -> Self:
        # A copy, or half precision would reach the pooler, which has the same weights.
        self.patch_embedder = Frozen(deepcopy(self.patch_embedder), device, threads)
        return super().freeze(device, threads)


def _any_siglip(name: str) -> _Parts:
    from transformers import SiglipVisionModel

    vision = pretrained(SiglipVisionModel, name)
    head, config = vision.head, vision.config
    return _Parts(_Tower(vision), PatchEmbedder(head), head, config.image_size, config.patch_size)


def _default_siglip() -> _Parts:
    """Its sizes are known, so the head can be read straight from the file."""
    head, file = empty_head(width=768, heads=12), pinned_files(SIGLIP)["model.safetensors"]
    with downloading(SIGLIP), safe_open(file, "pt") as stored:
        state = {name: stored.get_tensor(f"vision_model.head.{name}") for name in head.state_dict()}
    head.load_state_dict(state, assign=True)
    revision = PINNED[SIGLIP].revision
    tower = Blueprint(f"siglip {revision}", lambda: _any_siglip(SIGLIP).tower, _quantise)
    patches = Blueprint(f"patches {revision}", lambda: PatchEmbedder(deepcopy(head)), quantise_transformer)
    return _Parts(tower, patches, head, image_size=224, patch_size=16)


def _quantise(tower: "_Tower") -> None:
    quantise_transformer(tower)
    for block in (*tower.early, *tower.late):
        block.set_submodule("mlp.activation_fn", _Gelu())


class _Gelu(nn.Module):
    """GELU's tanh form, by a sigmoid, which OpenVINO works out three times as fast."""

    def forward(self, x: Tensor) -> Tensor:
        return x * (2 * (2 / math.pi) ** 0.5 * x * (1 + 0.044715 * x * x)).sigmoid()


class _Tower(nn.Module):
    def __init__(self, vision: Any) -> None:
        super().__init__()
        self.embeddings, self.norm = vision.embeddings, vision.post_layernorm
        blocks = list(vision.encoder.layers)
        split = round(MIDDLE * len(blocks))
        # Fine-tuned checkpoints name the blocks by these two lists.
        self.early, self.late = nn.ModuleList(blocks[:split]), nn.ModuleList(blocks[split:])

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        layers = [self.embeddings(2 * pixels - 1)]
        for block in (*self.early, *self.late):
            layers.append(block(layers[-1], None))
        middle, early = (layers[round(share * (len(layers) - 1))] for share in (MIDDLE, EARLY))
        width = middle.shape[-1:]
        return (
            self.norm(layers[-1]),
            functional.layer_norm(middle, width),
            functional.layer_norm(early, width),
        )
