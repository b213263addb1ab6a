"""Starts each taught attribute from how common it is on each kind of object. Not in the paper.

Most of what labels say is that cars have wheels and cats do not. Left to gradient descent, that is learned
through the pixels, by the very weights that should tell one car from another.
"""

import torch
from torch import Tensor

from ..network.scone import UNIT_GAIN
from .objective import Objective

MOST_OBJECTS = 20_000
STEPS = 150
SCALE_SPREAD, BIAS_SPREAD, OFFSET_SPREAD = 0.5, 3.0, 2.0
"""The standard deviations of Gaussian priors."""
OTHER_NAMES = 0.02
"""How much it matters that a name without examples is left alone, beside one with."""


def start_from_base_rates(objective: Objective, logits: Tensor, all_names: Tensor) -> None:
    """Platt scaling with an offset for each name, folded into the classifier.

    logits: [objects, attributes], as the network gives them now.
    all_names: [names, width], the embedding of every name that the model knows.
    """
    classifier, text_prior = objective.network.classifier, objective.network.text_prior
    assert text_prior is not None, "Only with it does the classifier see the name."
    scale, bias, offsets = _fit(objective, logits)
    by_name = _linear_map(objective.feed.names, offsets, all_names)
    with torch.no_grad():
        text_prior.trust.mul_(scale)
        classifier.weight.mul_(scale[:, None])
        classifier.bias.mul_(scale).add_(bias)
        classifier.weight[:, -all_names.shape[1] :] += by_name / UNIT_GAIN


def _fit(objective: Objective, logits: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Attributes that are not taught get no gradient, and so stay exactly as they are."""
    feed, count = objective.feed, logits.shape[1]
    rows = torch.arange(0, len(logits), -(-len(logits) // MOST_OBJECTS), device=feed.device)
    columns = torch.tensor(objective.targets.columns, device=feed.device)
    logits, names = logits.to(feed.device)[rows[:, None], columns], feed.name_of_row[rows]
    sizes = [(len(columns),), (len(columns),), (len(feed.names), len(columns))]
    fitted = growth, bias, offsets = [logits.new_zeros(size, requires_grad=True) for size in sizes]
    spreads = SCALE_SPREAD, BIAS_SPREAD, OFFSET_SPREAD
    optimiser = torch.optim.Adam(fitted, lr=0.2)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, STEPS)
    for _ in range(STEPS):
        taught = logits * growth.exp() + bias + offsets[names]
        prior = sum((each / spread).square().sum() / 2 for each, spread in zip(fitted, spreads, strict=True))
        optimiser.zero_grad()
        (len(rows) * objective.taught_loss(taught, rows) + prior).backward()
        optimiser.step()
        schedule.step()
    growth, bias, offsets = (
        each.new_zeros(*each.shape[:-1], count).index_copy(-1, columns, each.detach()) for each in fitted
    )
    return growth.exp(), bias, offsets


def _linear_map(names: Tensor, offsets: Tensor, other_names: Tensor) -> Tensor:
    """[attributes, width]: by ridge regression, what takes each of `names` to its offsets."""
    names, others, wanted = (each.cpu().double() for each in (names, other_names, offsets))
    gram = names.T @ names + OTHER_NAMES * others.T @ others
    ridge = 1e-3 * names.square().sum(1).mean() * torch.eye(len(gram))
    return torch.linalg.solve(gram + ridge, names.T @ wanted).T.float().to(offsets.device)
