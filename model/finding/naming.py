"""What a patch, a region or a photo is, among the vocabulary's nouns."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from ..checkpoint import WordVectors
from ..vocabulary import Kind, Vocabulary, normalise

NOUNS_KEPT = 5
PHOTO_NOUNS_KEPT = 32
LEAST_PROBABILITY = 1e-3


class Namer(nn.Module):
    """Weighs the evidence for each noun. The weights are shared, so they hold for nouns without labels."""

    patch_bias: Tensor
    """[K]: some nouns are close to every patch, and are marked down."""

    def __init__(self, nouns: int) -> None:
        super().__init__()
        self.register_buffer("patch_bias", torch.zeros(nouns))
        self.weights = nn.Parameter(torch.tensor([0.5, 0.0, 0.5, 0.0, 0.0]))
        self.bias = nn.Parameter(torch.zeros(()))

    def forward(self, evidence: Tensor) -> Tensor:
        """[..., 5] to logits [...]."""
        return evidence @ self.weights + self.bias


class Nouns:
    def __init__(
        self, vocabulary: Vocabulary, words: WordVectors, namer: Namer, device: torch.device
    ) -> None:
        self.vocabulary, self.namer = vocabulary, namer.to(device).eval()
        self._text = words.scale * torch.tensor(words.nouns, device=device)
        kinds = np.array([noun.kind for noun in vocabulary.nouns])
        self.is_stuff = kinds == Kind.STUFF
        self._not_a_photo = torch.tensor(kinds == Kind.CATEGORY, device=device)
        self._not_an_object = self._not_a_photo | torch.tensor(kinds == Kind.PLACE, device=device)

    def of_patches(self, patches: Tensor) -> Tensor:
        """Unit vectors [..., E] to probabilities [..., K]."""
        return _softmax(patches @ self._text.T + self.namer.patch_bias, self._not_an_object)

    def of_photo(self, vector: Tensor) -> Tensor:
        return _softmax(vector @ self._text.T, self._not_a_photo)

    def evidence(self, patches: Tensor, priors: Tensor, vectors: Tensor, photo: Tensor) -> Tensor:
        """[N, K, 5], from the nouns of the patches [P, K] and of the photo [K], for N regions."""
        weights = priors / priors.sum(1, keepdim=True).clamp(min=1e-6)
        overall = weights @ patches
        best = (priors.square() @ patches.square()).sqrt().clamp(max=1)
        pooled = _softmax(vectors @ self._text.T + self.namer.patch_bias, self._not_an_object)
        size = priors.mean(1, keepdim=True)
        evidence = torch.broadcast_tensors(overall, best, pooled, photo, size)
        return (torch.stack(evidence, dim=-1) + 1e-5).log()

    def of_regions(self, patches: Tensor, priors: Tensor, vectors: Tensor, photo: Tensor) -> Tensor:
        """[N, K]: the probability that each region is each noun."""
        logits = self.namer(self.evidence(patches, priors, vectors, photo))
        return logits.sigmoid().masked_fill(self._not_an_object, 0)

    def family(self, noun: str) -> list[int]:
        """The indices of a noun and its narrower ones, the noun first."""
        return [self.vocabulary.noun_spellings[normalise(name)] for name in self.vocabulary.narrower(noun)]

    def likeness(self, patches: Tensor, noun: str) -> Tensor:
        """[P]: how much each patch looks like the noun, from 0 to 1."""
        return (1 + (patches[:, self.family(noun)].sum(1) + 1e-6).log() / 10).clamp(min=0)

    def likeliest(self, probabilities: Tensor, most: int = NOUNS_KEPT) -> list[dict[str, float]]:
        """[N, K] to each row's likeliest nouns, in order. There is always one."""
        top = probabilities.topk(min(most, probabilities.shape[1]))
        return [
            {
                self.vocabulary.nouns[index].name: value
                for rank, (value, index) in enumerate(zip(values, indices, strict=True))
                if rank == 0 or value >= LEAST_PROBABILITY
            }
            for values, indices in zip(top.values.tolist(), top.indices.tolist(), strict=True)
        ]

    def given_label(self, probabilities: Tensor, label: str, sureness: float) -> Mapping[str, float]:
        """The nouns of an object with a label, which keeps its total: "person" may be mostly "woman"."""
        if not (family := self.family(label)):
            return self.likeliest(probabilities[None])[0]
        shares = probabilities[family] + 1e-6
        total = max(sureness, min(float(shares.sum()), 1))
        kinds = torch.zeros_like(probabilities)
        kinds[family[1:]] = total * (shares / shares.sum())[1:]
        others = probabilities.index_fill(0, torch.tensor(family, device=kinds.device), 0)
        nouns = self.likeliest((kinds + others * (1 - sureness / 2))[None], NOUNS_KEPT - 1)[0]
        name, *narrower = self.vocabulary.narrower(label)
        return nouns | {name: max(total - sum(nouns.get(each, 0) for each in narrower), LEAST_PROBABILITY)}


def _softmax(logits: Tensor, ruled_out: Tensor) -> Tensor:
    return logits.masked_fill(ruled_out, -torch.inf).softmax(-1)
