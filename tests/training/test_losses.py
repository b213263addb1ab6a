"""Each loss against its equation, written out as loops over plain numbers."""

import math
import re
import subprocess
import sys
from itertools import permutations
from pathlib import Path

import pytest
import torch

from attrsearch.model.training import losses


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def cosine(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True)) / (math.hypot(*a) * math.hypot(*b))


def test_reweighted_bce_is_equation_13():
    logits = torch.tensor([[0.8, 0.4, 0.9], [0.5, 0.25, 0.1]]).logit()
    labels = torch.tensor([[1, 0, -1], [0, 1, -1]])
    positive, negative = torch.tensor([1.5, 0.5, 1.0]), torch.tensor([0.3, 2.0, 1.0])
    first = -(1.5 * math.log(0.8) + 2.0 * math.log(0.6))
    second = -(0.3 * math.log(0.5) + 0.5 * math.log(0.25))
    assert losses.reweighted_bce(logits, labels, positive, negative) == pytest.approx((first + second) / 2)

    soft = -0.05 * (math.log(0.1) + math.log(0.9))
    with_soft_negatives = losses.reweighted_bce(logits, labels, positive, negative, 0.05)
    assert with_soft_negatives == pytest.approx((first + second + soft) / 2)


def test_bce_stays_finite_on_confident_mistakes_in_half_precision():
    logits = torch.tensor([[-200.0, 200.0]], dtype=torch.float16)
    assert losses.reweighted_bce(logits, torch.tensor([[1, 0]])) == 400


def test_cross_entropy_shares_the_target_and_skips_objects_with_no_positive():
    logits = torch.tensor([[0.5, 0.3, 0.2], [0.1, 0.1, 0.8]]).log()
    labels = torch.tensor([[1, 1, 0], [0, -1, 0]])
    expected = -(math.log(0.5) + math.log(0.3)) / 2 / 2
    assert losses.softmax_cross_entropy(logits, labels) == pytest.approx(expected)


def test_localiser_loss_is_equation_6_and_ignores_objects_without_a_mask():
    region = torch.tensor([[[0.1, 0.2], [0.3, 0.4]]] * 2)
    mask = torch.tensor([[[0.0, 1.0], [0.0, 1.0]]] * 2)
    loss = losses.localiser_loss(region, mask, torch.tensor([True, False]))
    assert loss == pytest.approx((0.4 - 0.25 * 0.6) / 2)


def test_divergence_loss_is_equation_9():
    energies = torch.randn(2, 3, 2, 2)
    each = [sum(cosine(a, b) for a, b in permutations(maps, 2)) for maps in energies.flatten(2).tolist()]
    assert losses.divergence_loss(energies) == pytest.approx(sum(each) / 2, abs=1e-5)


def test_contrastive_loss_is_equation_15():
    embeddings, labels = torch.randn(7, 4, 5), torch.randint(-1, 2, (7, 4))
    z, y, total = embeddings.tolist(), labels.tolist(), 0.0
    for i in range(7):
        others = [j for j in range(7) if j != i]
        for c in (c for c in range(4) if y[i][c] == 1):
            alike = [p for p in others if y[p][c] == y[i][c]]
            below = sum(math.exp(cosine(z[i][c], z[j][c]) / 0.25) for j in others)
            for p in alike:
                total -= math.log(math.exp(cosine(z[i][c], z[p][c]) / 0.25) / below) / len(alike)
    assert total > 1
    assert losses.contrastive_loss(embeddings, labels) == pytest.approx(total / 7, rel=1e-5)


@pytest.mark.parametrize("shape", [(1, 3), (4, 0)])
def test_contrastive_loss_of_a_batch_without_pairs_is_zero(shape):
    embeddings = torch.randn(*shape, 5, requires_grad=True)
    loss = losses.contrastive_loss(embeddings, torch.ones(shape))
    loss.backward()
    assert loss == 0
    assert not embeddings.grad.any()


def test_the_manuals_example_runs_without_the_rest_of_the_product():
    manual = (Path(__file__).parents[2] / "docs" / "training.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    script = example + (
        "assert all(each.grad is not None for each in network.parameters())\n"
        "import sys\n"
        "print(*{'transformers', 'sqlalchemy', 'faiss', 'flask', 'sklearn', 'click'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []
