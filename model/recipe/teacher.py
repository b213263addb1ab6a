"""A logistic regression for each attribute, which borrows from the others what its own labels cannot say.

Most attributes have under ten labels. So the weights are first sought along a few directions that mean the
same for every attribute, such as its text embedding or its swatch: once for all attributes, once for each
type, and only then for each attribute, together with weights of its own. All of it is linear in what the
classifier sees, and is folded into it.
"""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import ImageColor
from scipy import sparse
from torch import Tensor

from ..backbones.colours import oklab, palette
from ..network.scone import UNIT_GAIN, legible
from ..weights import Weights
from .logistic import Array, fit_logistic
from .survey import Survey
from .targets import Targets

OWN_SPREADS = {"low": 0.12, "vector": 0.1, "middle": 0.08, "name": 0.17}
"""The prior's standard deviation for an attribute's own weights, on an average component of each block."""
COMPONENTS = 192
LEVEL_SPREADS = 1.0, 0.2, 0.15
"""For the shared directions: of all attributes, of a type's departure, and of one attribute's."""
BIAS_SPREAD = 3.0
MOST_FAINT_LABELS = 500
"""Faint negatives are many and alike, so a sample stands for them."""
MOST_SAY = 40
"""In labels: how much one attribute counts for in what all share."""


@torch.no_grad()
def start_from_teacher(weights: Weights, survey: Survey, targets: Targets) -> None:
    network, vocabulary = weights.network, weights.vocabulary
    assert network.text_prior is not None
    blocks = pooled_features(weights, survey, torch.from_numpy(targets.rows))
    features = torch.cat(list(blocks.values()), dim=1)
    mean, zero_shot = features.mean(0), network.text_prior(blocks["vector"] / UNIT_GAIN).numpy()
    centred, directions, basis = (features - mean).numpy(), _directions(weights, blocks), _basis(blocks)
    components = centred @ basis
    training = targets.weight * ~survey.is_held_out[targets.rows, None].numpy()
    chance = np.random.default_rng(0)
    lessons = [
        _thinned(training[:, column], targets.is_firm[:, column], chance) for column in range(len(directions))
    ]
    along = [
        np.column_stack([zero_shot[rows, column], centred[rows] @ directions[column].T])
        for column, (rows, _) in enumerate(lessons)
    ]
    values = [targets.value[rows, column] for column, (rows, _) in enumerate(lessons)]

    shared = np.zeros((len(directions), along[0].shape[1]), np.float32)
    for spread, members in [
        (LEVEL_SPREADS[0], range(len(directions))),
        *((LEVEL_SPREADS[1], each) for each in vocabulary.types.values()),
    ]:
        parts = [(along[c], along[c] @ shared[c], values[c], lessons[c][1]) for c in members]
        shared[list(members)] += _shared_fit(parts, spread)

    learned, biases = (
        np.zeros((len(directions), len(mean)), np.float32),
        np.zeros(len(directions), np.float32),
    )
    for column, (rows, weight) in enumerate(lessons):
        design = np.column_stack(
            [np.full(len(rows), BIAS_SPREAD, np.float32), LEVEL_SPREADS[2] * along[column], components[rows]]
        )
        fitted = fit_logistic(design, along[column] @ shared[column], values[column], weight)
        bias, departure, own = np.split(fitted, [1, 1 + shared.shape[1]])
        shared[column] += LEVEL_SPREADS[2] * departure
        learned[column], biases[column] = (
            shared[column, 1:] @ directions[column] + basis @ own,
            BIAS_SPREAD * bias[0],
        )

    low = blocks["low"].shape[1]
    network.text_prior.trust.mul_(torch.from_numpy(shared[:, 0]))
    network.classifier.weight[:, :low] = torch.from_numpy(learned[:, :low])
    network.classifier.weight[:, low - len(mean) :] = torch.from_numpy(learned[:, low:])
    network.classifier.bias.copy_(torch.from_numpy(biases - learned @ mean.numpy()))


def pooled_features(weights: Weights, survey: Survey, rows: Tensor) -> dict[str, Tensor]:
    """What the classifier sees of each sample, but for the branches that look at single tokens."""
    priors = survey.prior[rows].float()
    low = torch.stack(
        [prior @ survey.low[view].float() for prior, view in zip(priors, survey.view[rows], strict=True)]
    )
    names = weights.lexicon.embed([survey.samples[row].name for row in rows.tolist()], weights.vocabulary)
    return {
        "low": legible(low / priors.sum(1, keepdim=True).clamp(min=1e-6)),
        "vector": UNIT_GAIN * survey.vector[rows].float(),
        "middle": survey.middle[rows].float(),
        "name": UNIT_GAIN * names,
    }


def _directions(weights: Weights, blocks: dict[str, Tensor]) -> Array:
    """[attributes, 6, features], each scaled to about a logit."""
    vocabulary = weights.vocabulary
    text = torch.tensor(weights.words.attributes) * weights.words.scale / UNIT_GAIN
    against_all, against_group = text - text.mean(0), text - text.mean(0)
    for members in map(list, vocabulary.groups.values()):
        against_group[members] = text[members] - text[members].mean(0)
    broader = [
        [vocabulary.attribute_index(w) or 0 for w in vocabulary.implied(a.name)[1:]]
        for a in vocabulary.attributes
    ]
    inherited = torch.stack([against_group[indices].sum(0) for indices in broader])

    def placed(name: str, part: Tensor) -> Tensor:
        return torch.cat(
            [part if key == name else torch.zeros(len(part), each.shape[1]) for key, each in blocks.items()],
            dim=1,
        )

    return torch.stack(
        [
            *(placed("vector", each) for each in (against_all, against_group, inherited)),
            # A noun tints its object's vector: any banana looks yellow, and any fork metal.
            *(placed("name", each / 3) for each in (against_all, against_group)),
            placed("low", torch.stack([_like_swatch(each.swatch) for each in vocabulary.attributes])),
        ],
        dim=1,
    ).numpy()


def _like_swatch(swatch: str) -> Tensor:
    """How near each colour of the histograms is to the swatch."""
    if not swatch:
        return torch.zeros(len(palette()))
    distance = (palette() - oklab(torch.tensor(ImageColor.getrgb(swatch)) / 255)).norm(dim=1)
    nearness = (-((distance / 0.18) ** 2) / 2).exp()
    return (nearness - nearness.mean()) / nearness.norm()


def _basis(blocks: dict[str, Tensor]) -> Array:
    """[features, components]: each block's principal axes, scaled so that a unit Gaussian is their prior."""
    parts = []
    for name, block in blocks.items():
        variances, axes = torch.linalg.eigh(block.T.cov())
        parts.append(OWN_SPREADS[name] * axes[:, -COMPONENTS:] / variances[-COMPONENTS:].mean().sqrt())
    return torch.block_diag(*parts).numpy()


def _thinned(
    weight: Array, is_firm: NDArray[np.bool_], chance: np.random.Generator
) -> tuple[NDArray[np.intp], Array]:
    """The rows to learn from, with their weights."""
    faint = weight * ~is_firm
    share = np.where(is_firm, weight > 0, (MOST_FAINT_LABELS * faint / max(faint.sum(), 1e-9)).clip(max=1))
    rows = np.flatnonzero(chance.random(len(weight)) < share)
    return rows, (weight[rows] / share[rows]).astype(np.float32)


def _shared_fit(parts: Sequence[tuple[Array, Array, Array, Array]], spread: float) -> Array:
    """One set of coefficients for several attributes, each with a bias of its own."""
    along, offsets, values, weights = zip(*parts, strict=True)
    biases = sparse.block_diag([np.full((len(each), 1), BIAS_SPREAD) for each in along])
    design = sparse.hstack([sparse.csr_array(spread * np.concatenate(along)), biases], format="csr")
    says = [
        min(1, MOST_SAY / max(float(weight @ value), 1))
        for weight, value in zip(weights, values, strict=True)
    ]
    weight = np.concatenate([say * each for say, each in zip(says, weights, strict=True)])
    return (
        spread
        * fit_logistic(design, np.concatenate(offsets), np.concatenate(values), weight)[: along[0].shape[1]]
    )
