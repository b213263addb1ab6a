"""A torch module under OpenVINO: in bfloat16 where the processor has it, or else in integers if it may be."""

import hashlib
import io
import logging
import sys
import threading
import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...formats.files import atomic_write
from ..errors import ModelError
from .blueprint import Blueprint, Inconvertible, built
from .cache import cache_folder

# Importing OpenVINO reports to its makers, unless this package cannot be imported.
sys.modules["openvino_telemetry"] = None  # pyright: ignore[reportArgumentType]

import openvino  # noqa: E402

CONVERSION = 4
"""Raise this when a wrapped module's code changes, so that older conversions are not used."""

log = logging.getLogger(__name__)
_exporting = threading.Lock()
"""torch.export keeps its state in globals."""


class Compiled:
    """Compiles once for each shape of input, and keeps the result in the user's cache."""

    def __init__(self, module: nn.Module, threads: int | None) -> None:
        self._module, self._core = module, openvino.Core()
        self._options = {"INFERENCE_NUM_THREADS": threads or 0, "ENABLE_CPU_PINNING": False}
        self._quantise = module.quantise if isinstance(module, Blueprint) and not self._has_bfloat16 else None
        self._by_shape: dict[torch.Size, Any] = {}

    def __call__(self, batch: Tensor) -> list[Tensor]:
        """One at a time: only with a fixed shape do integer layers pass results on without copying them."""
        shape = batch.shape[1:]
        if shape not in self._by_shape:
            self._by_shape[shape] = self._load(batch[:1].contiguous())
        request = self._by_shape[shape].create_infer_request()
        rows = [request.infer(each.numpy()).to_tuple() for each in batch.contiguous().split(1)]
        return [torch.from_numpy(np.concatenate(output)) for output in zip(*rows, strict=True)]

    @property
    def _has_bfloat16(self) -> bool:
        return self._core.get_property("CPU", "INFERENCE_PRECISION_HINT") == openvino.Type.bf16

    def _load(self, example: Tensor) -> Any:
        name = f"{self._fingerprint(example.shape[1:])}.blob"
        with suppress(ModelError, OSError, RuntimeError):  # It is new, or a cleaner has been at it.
            return self._import((cache_folder("openvino") / name).read_bytes())
        blob = self._export(example)
        try:
            with atomic_write(cache_folder("openvino") / name) as stream:
                stream.write(blob)
        except (ModelError, OSError) as error:
            log.warning("A model was compiled but not kept, so the next start will be slow too. %s", error)
        return self._import(blob)

    def _import(self, blob: bytes) -> Any:
        return self._core.import_model(io.BytesIO(blob), "CPU", self._options)

    def _export(self, example: Tensor) -> bytes:
        module = built(self._module)
        try:
            if self._quantise:
                self._quantise(module)
            with _exporting, warnings.catch_warnings(action="ignore"):
                program = torch.export.export(module, (example,), strict=False)
                converted = openvino.convert_model(program, input=list(example.shape))
            self._core.compile_model(converted, "CPU", self._options).export_model(blob := io.BytesIO())
        except Exception as error:
            raise Inconvertible(self._module, error) from error
        return blob.getvalue()

    def _fingerprint(self, shape: torch.Size) -> str:
        """Machines may share a cache, and a compiled model is for one kind of processor."""
        facts = "FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES"
        processor = tuple(self._core.get_property("CPU", each) for each in facts)
        digest = hashlib.sha256(
            f"{CONVERSION} {openvino.__version__} {processor} {shape} {self._module}".encode()
        )
        # The ends of each tensor tell models apart, and reading no more leaves the weights on the disk.
        for tensor in self._module.state_dict().values():
            values = tensor.flatten()
            digest.update(torch.cat([values[:256], values[-256:]]).numpy().tobytes())
        return digest.hexdigest()[:32]
