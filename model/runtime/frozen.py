"""A network that no longer learns: under OpenVINO on a CPU, in half precision on a GPU."""

import os
from collections.abc import Callable, Sequence
from importlib.util import find_spec

import torch
from torch import Tensor, nn

from .blueprint import built

Run = Callable[[Tensor], Sequence[Tensor]]


class Frozen(nn.Module):
    """Wraps a module from one batch to a tuple of batches. What comes out is always float32."""

    def __init__(self, module: nn.Module, device: torch.device, threads: int | None = None) -> None:
        super().__init__()
        self.device = device
        self.batch_size = 8 if device.type == "cpu" else 256
        if device.type == "cpu" and os.environ.get("ATTRSEARCH_RUNTIME") != "torch" and find_spec("openvino"):
            from .openvino import Compiled

            compiled = Compiled(module, threads)
            self._run: Run = compiled
            self.batch_size = compiled.batch_size or self.batch_size
        else:
            dtype = torch.float32 if device.type == "cpu" else torch.float16
            module = built(module).to(device, dtype)
            self._run = lambda batch: module(batch.to(dtype))

    @torch.no_grad()
    def forward(self, inputs: Tensor) -> tuple[Tensor, ...]:
        while True:
            try:
                parts = [self._run(batch.to(self.device)) for batch in inputs.split(self.batch_size)]
                return tuple(torch.cat(output).float() for output in zip(*parts, strict=True))
            except torch.OutOfMemoryError:
                if min(self.batch_size, len(inputs)) == 1:
                    raise
                self.batch_size = min(self.batch_size, len(inputs)) // 2
