"""A network that is not built until it is needed."""

from collections.abc import Callable
from typing import Any

from torch import nn


class Blueprint(nn.Module):
    """Building takes seconds, most of them to import `transformers`. A conversion in the cache spares that.

    The identity must tell both the weights and the code around them from any others. Give `quantise` only
    for a network whose results have been measured in integers.
    """

    def __init__(
        self, identity: str, build: Callable[[], nn.Module], quantise: Callable[[Any], None] | None = None
    ) -> None:
        super().__init__()
        self.identity, self.build, self.quantise = identity, build, quantise

    def extra_repr(self) -> str:
        return self.identity


class Inconvertible(Exception):
    """PyTorch and OpenVINO are released apart, and not every pair of them can convert every network."""

    def __init__(self, module: nn.Module, cause: Exception) -> None:
        super().__init__(str(cause).strip().partition("\n")[0])
        self.module = module


def built(module: nn.Module) -> nn.Module:
    """Ready to run, and no longer learning."""
    return (module.build() if isinstance(module, Blueprint) else module).eval().requires_grad_(False)
