"""A network that no longer learns: under OpenVINO on a CPU, in half precision on a GPU."""

import logging
import os
from collections.abc import Callable, Sequence
from importlib.util import find_spec

import torch
from torch import Tensor, nn

from .blueprint import Inconvertible, built

Run = Callable[[Tensor], Sequence[Tensor]]

log = logging.getLogger(__name__)


class Frozen(nn.Module):
    """Wraps a module from one batch to a tuple of batches. What comes out is always float32."""

    def __init__(self, module: nn.Module, device: torch.device, threads: int | None = None) -> None:
        super().__init__()
        self.device = device
        self.batch_size = 8 if device.type == "cpu" else 256
        if device.type == "cpu" and os.environ.get("ATTRSEARCH_RUNTIME") != "torch" and find_spec("openvino"):
            from .openvino import Compiled

            self._run: Run = Compiled(module, threads)
        else:
            self._run = _under_torch(module, device)

    @torch.no_grad()
    def forward(self, inputs: Tensor) -> tuple[Tensor, ...]:
        while True:
            try:
                parts = [self._run(batch.to(self.device)) for batch in inputs.split(self.batch_size)]
                return tuple(torch.cat(output).float() for output in zip(*parts, strict=True))
            except Inconvertible as error:
                log.warning("OpenVINO cannot run a model (%s), so PyTorch does, more slowly.", error)
                self._run = _under_torch(error.module, self.device)
            except torch.OutOfMemoryError:
                if min(self.batch_size, len(inputs)) == 1:
                    raise
                self.batch_size = min(self.batch_size, len(inputs)) // 2


def _under_torch(module: nn.Module, device: torch.device) -> Run:
    dtype = torch.float32 if device.type == "cpu" else torch.float16
    module = built(module).to(device, dtype)
    return lambda batch: module(batch.to(dtype))
