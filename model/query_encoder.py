"""The text encoder as a search needs it: ready soon, small, and quick for one phrase."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Tokenizer
from torch import nn
from torch.nn import functional

from .checkpoint import Checkpoint
from .pretrained import PINNED, SIGLIP, downloading, pinned_files
from .runtime import Blueprint, Frozen
from .runtime.integers import quantise_transformer


def query_encoder(checkpoint: Checkpoint) -> Callable[[Sequence[str]], NDArray[np.float32]]:
    """Into the space that the checkpoint's vectors are in."""
    name = checkpoint.settings.finder.backbone.name
    if name == SIGLIP:
        return _DefaultEncoder()
    from .text import TextEncoder

    return TextEncoder(name).encode


class _DefaultEncoder:
    """Does what TextEncoder would, without `transformers`, and reads only the words that it is asked for."""

    def __init__(self) -> None:
        files = pinned_files(SIGLIP)
        with downloading(SIGLIP):
            self._tokenizer = Tokenizer.from_file(str(files["tokenizer.json"]))
            stored = safe_open(files["model.safetensors"], "pt")
        self._words = stored.get_slice("text_model.embeddings.token_embedding.weight")
        self._positions = stored.get_tensor("text_model.embeddings.position_embedding.weight")
        self._tokenizer.enable_truncation(len(self._positions))
        self._tokenizer.enable_padding(length=len(self._positions))
        tower = Blueprint(
            f"text {PINNED[SIGLIP].revision}", _tower, lambda built: quantise_transformer(built.encoder)
        )
        self._tower = Frozen(tower, torch.device("cpu"))

    def __call__(self, phrases: Sequence[str]) -> NDArray[np.float32]:
        tokens = (self._tokenizer.encode(phrase.lower()).ids for phrase in phrases)
        words = torch.stack([torch.stack([self._words[token] for token in each]) for each in tokens])
        (vectors,) = self._tower(words + self._positions)
        return functional.normalize(vectors, dim=-1).numpy()


def _tower() -> nn.Module:
    from .text import TextEncoder

    return TextEncoder(SIGLIP).tower
