"""The processes that torchrun starts, one for each GPU. Without torchrun, there is just this one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch
from torch import Tensor, distributed

from ..runtime import pick_device

LONGEST_WAIT = timedelta(days=2)
"""One machine may have every feature cached while another has yet to look at all the photos."""


@dataclass(frozen=True)
class Processes:
    device: torch.device
    rank: int = 0
    size: int = 1
    local_rank: int = 0
    local_size: int = 1
    """The processes on this machine, which share its disk."""

    @property
    def leads(self) -> bool:
        """Only the first process prints and writes."""
        return self.rank == 0

    def wait(self) -> None:
        if self.size > 1:
            distributed.barrier()

    def total(self, tensor: Tensor) -> Tensor:
        if self.size > 1:
            tensor = tensor.to(self.device, copy=True)
            distributed.all_reduce(tensor)
        return tensor.cpu()

    def gathered(self, tensor: Tensor) -> Tensor:
        """Every process's rows, for a loss that each then works out in full.

        Only our own rows get a gradient here, so it is scaled to survive the averaging over processes.
        """
        if self.size == 1:
            return tensor
        parts = [torch.empty_like(tensor) for _ in range(self.size)]
        distributed.all_gather(parts, tensor.detach().contiguous())
        parts[self.rank] = tensor + (self.size - 1) * (tensor - tensor.detach())
        return torch.cat(parts)


@contextmanager
def joined(device: str | None) -> Iterator[Processes]:
    chosen = pick_device(device)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Processes(chosen)
        return
    local_rank, local_size = int(os.environ["LOCAL_RANK"]), int(os.environ["LOCAL_WORLD_SIZE"])
    if chosen.type == "cuda":
        chosen = pick_device(f"cuda:{local_rank}")
        torch.cuda.set_device(chosen)
    else:
        chosen = torch.device("cpu")
    distributed.init_process_group("nccl" if chosen.type == "cuda" else "gloo", timeout=LONGEST_WAIT)
    try:
        yield Processes(chosen, distributed.get_rank(), distributed.get_world_size(), local_rank, local_size)
    finally:
        distributed.destroy_process_group()
