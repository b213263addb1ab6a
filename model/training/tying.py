"""A classifier whose attributes learn from each other's labels. Not in the paper.

Most attributes have under ten labels. So each one's weights lie first along a few directions that mean the
same for every attribute, such as its text embedding or its swatch, by amounts that all attributes share,
from which its type and then it alone may depart. Weights of its own come last. With the setting `anchor`,
this is a hierarchical Gaussian prior. When training ends it is multiplied out into one linear layer.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import torch
from PIL import ImageColor
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import parametrize

from ..backbones.colours import oklab, palette
from ..network.scone import UNIT_GAIN
from ..weights import Weights

SHARED_SPREADS = 1.0, 0.2, 0.15
"""The prior's standard deviations: for all attributes, for a type's departure, and for one attribute's."""
BIAS_SPREADS = 5.0, 2.0, 3.0
OWN_SPREADS = {"low": 0.12, "branches": 0.1, "vector": 0.1, "middle": 0.08, "name": 0.17}
"""For an attribute's own weights, on an average component of each block of features."""
COMPONENTS = 192
SWATCH_WIDTH = 0.18
"""In Oklab."""


class Hierarchy(nn.Module):
    """[attributes, size]: what all share, plus what each type adds, plus what each attribute adds."""

    levels: Tensor

    def __init__(self, types: Tensor, size: int, spreads: tuple[float, float, float], gain: float) -> None:
        super().__init__()
        members = torch.ones(len(types), 1), functional.one_hot(types).float(), torch.eye(len(types))
        levels = [gain * spread * each for spread, each in zip(spreads, members, strict=True)]
        self.register_buffer("levels", torch.cat(levels, dim=1), persistent=False)
        self.amounts = nn.Parameter(torch.zeros(self.levels.shape[1], size))

    def forward(self, start: Tensor) -> Tensor:
        return start + (self.levels @ self.amounts).squeeze(1)


class Block(nn.Module):
    """The weights on one block of features."""

    directions: Tensor
    """[attributes, K, width]"""
    basis: Tensor
    """[components, width]"""

    def __init__(self, directions: Tensor, basis: Tensor, types: Tensor, gain: float) -> None:
        super().__init__()
        self.register_buffer("directions", directions, persistent=False)
        self.register_buffer("basis", gain * basis)
        self.along = Hierarchy(types, directions.shape[1], SHARED_SPREADS, gain)
        self.own = nn.Parameter(torch.zeros(len(types), len(basis)))

    def forward(self) -> Tensor:
        amounts = self.along(self.own.new_zeros(())).view(self.directions.shape[:2])
        return torch.einsum("ck,ckw->cw", amounts, self.directions) + self.own @ self.basis


class TiedClassifier(nn.Module):
    mean: Tensor

    def __init__(self, attributes: int, blocks: Mapping[str, Block], bias: Hierarchy, mean: Tensor) -> None:
        super().__init__()
        self.out_features, self.blocks, self.bias = attributes, nn.ModuleDict(blocks), bias
        self.register_buffer("mean", mean)

    def forward(self, features: Tensor) -> Tensor:
        return functional.linear(features, *self.multiplied_out())

    def multiplied_out(self) -> tuple[Tensor, Tensor]:
        weight = torch.cat([block() for block in self.blocks.values()], dim=1)
        return weight, self.bias(-weight @ self.mean)


@contextmanager
def tied(weights: Weights, features: Tensor, sizes: Tensor, anchor: float) -> Iterator[None]:
    """For an untrained scorer with a text prior.

    features: [objects, features], a sample of what its classifier sees.
    sizes: [attributes, vector], as `scales.scale_directions` gives them.
    """
    network, vocabulary, gain = weights.network, weights.vocabulary, max(anchor, 1) ** 0.5
    plain, prior = network.classifier, network.text_prior
    assert prior is not None
    types = torch.tensor([list(vocabulary.types).index(each.type) for each in vocabulary.attributes])
    parts = dict(zip(network.blocks, features.split(list(network.blocks.values()), dim=1), strict=True))
    directions = _directions(weights, sizes / (parts["vector"] @ sizes.T).std(0).clamp(min=1e-6)[:, None])
    blocks = {
        name: Block(
            directions.get(name, torch.zeros(len(types), 0, part.shape[1])), _basis(name, part), types, gain
        )
        for name, part in parts.items()
        if part.shape[1]
    }
    classifier = TiedClassifier(len(types), blocks, Hierarchy(types, 1, BIAS_SPREADS, gain), features.mean(0))
    network.add_module("classifier", classifier.to(plain.weight.device))
    trust = Hierarchy(types, 1, SHARED_SPREADS, gain).to(plain.weight.device)
    parametrize.register_parametrization(prior, "trust", trust)
    yield
    parametrize.remove_parametrizations(prior, "trust")
    plain.load_state_dict(dict(zip(("weight", "bias"), classifier.multiplied_out(), strict=True)))
    network.classifier = plain


def _directions(weights: Weights, sizes: Tensor) -> dict[str, Tensor]:
    """For each block, [attributes, directions, width], each scaled to about a logit."""
    vocabulary = weights.vocabulary
    text = torch.tensor(weights.words.attributes) * weights.words.scale / UNIT_GAIN
    against_all, against_group = text - text.mean(0), text - text.mean(0)
    for members in map(list, vocabulary.groups.values()):
        against_group[members] = text[members] - text[members].mean(0)
    broader = (map(vocabulary.attribute_index, vocabulary.implied(a.name)[1:]) for a in vocabulary.attributes)
    inherited = torch.stack([against_group[list(indices)].sum(0) for indices in broader])
    return {
        "low": torch.stack([_like_swatch(each.swatch) for each in vocabulary.attributes])[:, None],
        "vector": torch.stack([against_all, against_group, inherited, sizes], dim=1),
        # A noun tints its object's vector: any banana looks yellow, and any fork metal.
        "name": torch.stack([against_all, against_group], dim=1) / 3,
    }


def _like_swatch(swatch: str) -> Tensor:
    """How near each colour of the histograms is to the swatch."""
    if not swatch:
        return torch.zeros(len(palette()))
    distance = (palette() - oklab(torch.tensor(ImageColor.getrgb(swatch)) / 255)).norm(dim=1)
    nearness = (-((distance / SWATCH_WIDTH) ** 2) / 2).exp()
    return (nearness - nearness.mean()) / nearness.norm()


def _basis(name: str, features: Tensor) -> Tensor:
    """The block's principal axes. The branches' features are yet to be learned, so they have none."""
    if name == "branches":
        return OWN_SPREADS[name] * torch.eye(features.shape[1])
    variances, axes = torch.linalg.eigh(features.double().T.cov())
    typical = variances[-COMPONENTS:].mean().clamp(min=1e-2).sqrt()
    return (OWN_SPREADS[name] * axes[:, -COMPONENTS:].T / typical).float()
