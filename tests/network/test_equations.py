"""The paper's network against equations 1-12 and section 4.6, worked out one object at a time in numpy."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from attrsearch.model.network import PAPER_NETWORK, Inputs, Scone, Widths

SMALL = replace(
    PAPER_NETWORK, gate_width=7, map_width=6, attention_width=4, embedding_size=3, embedding_hidden=9
)
OBJECTS, CELLS, ATTRIBUTES = 3, 12, 5


def build(**changes):
    torch.manual_seed(0)
    network = Scone(replace(SMALL, **changes), Widths(tokens=8, low=5, name=4), ATTRIBUTES).eval()
    tokens, low, name = 3 * torch.randn(2, CELLS, 8), torch.randn(2, CELLS, 5), torch.randn(OBJECTS, 4)
    nothing = torch.zeros(OBJECTS, 0)
    inputs = Inputs(tokens, low, torch.tensor([1, 0, 1]), name, torch.rand(OBJECTS, CELLS), nothing, nothing)
    return network.requires_grad_(False), inputs


def by_the_paper(network, inputs, index):
    state = {key: value.double().numpy() for key, value in network.state_dict().items()}
    settings, view = network.settings, inputs.view[index]

    def linear(name, x):
        return state[f"{name}.weight"] @ x + state[f"{name}.bias"]

    def two_layers(first, second, x):
        return linear(second, np.maximum(linear(first, x), 0))

    def spatial_map(name):
        energy = np.array([two_layers(f"{name}.0", f"{name}.2", cell)[0] for cell in x])  # (3), (7)
        return energy, np.exp(energy) / np.exp(energy).sum()  # (4), (8)

    def pooled(weights, cells):
        return sum(weight * cell for weight, cell in zip(weights, cells, strict=True))  # (5), (10)

    gate = 1 / (1 + np.exp(-two_layers("gate.first", "gate.second", inputs.name[index].numpy())))  # (2)
    x = np.array([cell * gate for cell in inputs.tokens[view].numpy()])  # (1)
    region = spatial_map("localiser.layers")[1] if settings.localiser else np.full(CELLS, 1 / CELLS)
    maps = [spatial_map(f"attention.maps.{m}") for m in range(settings.attention_maps)]
    z_att = [linear(f"attention.projections.{m}", pooled(a, x)) for m, (_, a) in enumerate(maps)]  # (11)
    z_low = pooled(region, inputs.low[view].numpy()) if settings.low_level else []
    return {
        "logits": linear("classifier", np.concatenate([z_low, pooled(region, x), *z_att])),  # (12)
        "embedding": two_layers("embedder.0", "embedder.2", x.mean(0)),
        "localiser": region,
        "energies": np.array([e for e, _ in maps]).reshape(-1, CELLS),
        "attention": np.array([a for _, a in maps]).reshape(-1, CELLS),
    }


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"attention_maps": 0},
        {"low_level": False},
        {"localiser": False},
        {"attention_maps": 0, "low_level": False, "localiser": False},
    ],
    ids=["strong baseline", "no attention", "no low level", "no localiser", "resnet baseline"],
)
def test_each_row_of_table_5_follows_the_equations(changes):
    network, inputs = build(**changes)
    outputs = network(inputs)
    for index in range(OBJECTS):
        for name, expected in by_the_paper(network, inputs, index).items():
            np.testing.assert_allclose(getattr(outputs, name)[index], expected, atol=1e-5, err_msg=name)


def test_with_a_mask_prior_the_localiser_is_the_papers_times_the_mask():
    network, inputs = build(mask_prior=True)
    expected = by_the_paper(network, inputs, 0)["localiser"] * inputs.prior[0].numpy()
    np.testing.assert_allclose(network(inputs).localiser[0], expected / expected.sum(), atol=1e-5)


@pytest.mark.parametrize("rank", [None, 2])
def test_attribute_matrices_start_as_the_identity_and_project_onto_the_sphere(rank):
    projections, z = build(projection_rank=rank)[0].projections, torch.randn(OBJECTS, 3)
    torch.testing.assert_close(projections(z, torch.tensor([4]))[:, 0], z / z.norm(dim=1, keepdim=True))

    for parameter in projections.parameters():
        parameter.normal_()
    change = projections.change[4] if rank is None else projections.left[4] @ projections.right[4]
    expected = (np.eye(3) + change.numpy()) @ z[1].numpy()
    projected = projections(z, torch.tensor([0, 4]))[1, 1]
    np.testing.assert_allclose(projected, expected / np.linalg.norm(expected), atol=1e-5)
