"""Tensors on disk, whole or not at all, and never pickled."""

import os
from collections.abc import Mapping
from pathlib import Path

from safetensors.torch import save
from torch import Tensor

from ..errors import ModelError


def serialised(tensors: Mapping[str, Tensor], metadata: dict[str, str] | None = None) -> bytes:
    # Copies, because safetensors refuses tensors that share memory.
    return save(
        {key: each.detach().to("cpu", copy=True).contiguous() for key, each in tensors.items()}, metadata
    )


def write_tensors(file: Path, tensors: Mapping[str, Tensor], metadata: dict[str, str] | None = None) -> None:
    unfinished = file.with_suffix(f".{os.getpid()}.unfinished")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        unfinished.write_bytes(serialised(tensors, metadata))
        unfinished.replace(file)
    except OSError as error:
        unfinished.unlink(missing_ok=True)
        raise ModelError(f"{file} cannot be written: {error.strerror}.") from error
