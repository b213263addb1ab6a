"""Phrases to vectors, with SigLIP's text tower."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional
from transformers import AutoTokenizer, SiglipModel

from .checkpoint import Checkpoint
from .pretrained import pretrained

BATCH_SIZE = 64


class TextEncoder:
    def __init__(self, name: str) -> None:
        siglip = pretrained(SiglipModel, name)
        self.scale, self.bias = siglip.logit_scale.exp().item(), siglip.logit_bias.item()
        self._tower = siglip.text_model.eval()
        self._tokenizer: Any = pretrained(AutoTokenizer, name)

    @classmethod
    def load(cls, checkpoint: Checkpoint) -> "TextEncoder":
        """The encoder whose space the checkpoint's vectors are in."""
        return cls(checkpoint.settings.finder.backbone.name)

    @torch.no_grad()
    def encode(self, phrases: Sequence[str]) -> NDArray[np.float32]:
        """[phrases, vector_size], at unit length."""
        if not phrases:
            return np.zeros((0, self._tower.config.projection_size), np.float32)
        # SigLIP was trained on lower-case text padded to full length, and reads its last position.
        tokens = self._tokenizer(
            [phrase.lower() for phrase in phrases],
            padding="max_length",
            max_length=self._tower.config.max_position_embeddings,
            truncation=True,
            return_tensors="pt",
        ).input_ids
        vectors = torch.cat([self._tower(batch).pooler_output for batch in tokens.split(BATCH_SIZE)])
        return functional.normalize(vectors.float(), dim=-1).numpy()
