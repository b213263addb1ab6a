"""Phrases to vectors, with SigLIP's text tower."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoTokenizer, SiglipModel

from .pretrained import pretrained
from .runtime import Frozen

BATCH_SIZE = 64


class TextEncoder:
    def __init__(self, name: str, device: torch.device | None = None) -> None:
        """Give a device for thousands of phrases. Plain PyTorch is ready sooner, in 400 MB less."""
        siglip = pretrained(SiglipModel, name)
        self.scale, self.bias = siglip.logit_scale.exp().item(), siglip.logit_bias.item()
        self._config = siglip.text_model.config
        self._words, tower = siglip.text_model.embeddings, _Tower(siglip.text_model).eval()
        self.tower = tower if device is None else Frozen(tower, device)
        self._tokenizer: Any = pretrained(_WholeTokenizer, name)

    @torch.no_grad()
    def encode(self, phrases: Sequence[str]) -> NDArray[np.float32]:
        """[phrases, vector_size], at unit length."""
        if not phrases:
            return np.zeros((0, self._config.projection_size), np.float32)
        # SigLIP was trained on lower-case text padded to full length, and reads its last position.
        tokens = self._tokenizer(
            [phrase.lower() for phrase in phrases],
            padding="max_length",
            max_length=self._config.max_position_embeddings,
            truncation=True,
            return_tensors="pt",
        ).input_ids
        vectors = torch.cat([self.tower(self._words(batch))[0] for batch in tokens.split(BATCH_SIZE)])
        return functional.normalize(vectors, dim=-1).cpu().numpy()


class _WholeTokenizer:
    """Without its vocabulary's file, a tokenizer still loads, and gives every phrase the same tokens."""

    @staticmethod
    def from_pretrained(name: str, **options: Any) -> Any:
        tokenizer: Any = AutoTokenizer.from_pretrained(name, **options)
        if tokenizer.encode("cat") == tokenizer.encode("dog"):
            raise OSError("its tokenizer's vocabulary is missing.")
        return tokenizer


class _Tower(nn.Module):
    """All but the table of words, which is most of the weights and needs no faster runtime."""

    def __init__(self, text: Any) -> None:
        super().__init__()
        self.encoder, self.norm, self.head = text.encoder, text.final_layer_norm, text.head

    def forward(self, words: Tensor) -> tuple[Tensor]:
        return (self.head(self.norm(self.encoder(inputs_embeds=words).last_hidden_state[:, -1])),)
