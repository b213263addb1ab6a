"""Chooses where a model runs."""

import torch

from ..errors import ModelError


def pick_device(name: str | torch.device | None = None) -> torch.device:
    """The named device, or else CUDA if there is one, then Apple's MPS, then the CPU."""
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present += ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    wanted = present[0] if name is None else str(name).strip().lower()
    if wanted not in present and f"{wanted}:0" not in present:
        raise ModelError(f'There is no device "{name}" here. Choose from: {", ".join(present)}.')
    return torch.device(wanted)
