"""An unfinished run: one file in the output folder, which goes once the checkpoint is there."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load
from torch import Tensor, nn

from ..errors import ModelError
from .storage import write_tensors

FILE = "unfinished.safetensors"
FORMAT = 1


@dataclass(frozen=True)
class Epoch:
    number: int
    pretraining: bool
    loss: float
    figures: dict[str, float | None]
    """On the validation set, if there is one."""


@dataclass
class Progress:
    epochs: list[Epoch] = field(default_factory=list)
    step: int = 0
    """Batches done in the epoch after those."""
    loss: float = 0
    """Their sum."""

    @property
    def best(self) -> Epoch | None:
        """By mAP. Of equals the last, which without validation is simply the last."""
        trained = [epoch for epoch in reversed(self.epochs) if not epoch.pretraining]
        return max(trained, key=lambda epoch: epoch.figures.get("mAP") or 0, default=None)


class SavedRun:
    def __init__(self, folder: Path, recipe: dict[str, Any]) -> None:
        """recipe: all that the result depends on. Only a run with the same one is taken up."""
        self.file, self._recipe = folder / FILE, json.loads(json.dumps(recipe))
        self.best: dict[str, Tensor] = {}
        self._notes = self._read_notes() if self.file.exists() else None
        if self._notes and (
            differs := [key for key in self._recipe if self._recipe[key] != self._notes["recipe"].get(key)]
        ):
            raise ModelError(
                f"{folder} holds an unfinished run that differs in: {', '.join(differs)}. "
                f"Repeat its command to finish it, or delete {self.file} to start afresh."
            )

    def restore(
        self, model: nn.Module, optimiser: torch.optim.Optimizer, scaler: torch.GradScaler
    ) -> Progress:
        if self._notes is None:
            return Progress()
        tensors = load(self.file.read_bytes())  # Not mapped: Windows could not then replace it.
        self.best = _part(tensors, "best")
        model.load_state_dict(_part(tensors, "model"))
        state = optimiser.state_dict()
        state["state"] = {index: _part(tensors, f"optimiser/{index}") for index in self._notes["optimiser"]}
        optimiser.load_state_dict(state)
        if self._notes["scaler"]:
            scaler.load_state_dict(self._notes["scaler"])
        progress = self._notes["progress"]
        return Progress([Epoch(**epoch) for epoch in progress["epochs"]], progress["step"], progress["loss"])

    def keep_as_best(self, model: nn.Module) -> None:
        self.best = {key: tensor.to("cpu", copy=True) for key, tensor in model.state_dict().items()}

    def save(
        self, model: nn.Module, optimiser: torch.optim.Optimizer, scaler: torch.GradScaler, progress: Progress
    ) -> None:
        moments = optimiser.state_dict()["state"]
        parts = {"model": model.state_dict(), "best": self.best}
        parts |= {f"optimiser/{index}": each for index, each in moments.items()}
        notes = {
            "format": FORMAT,
            "recipe": self._recipe,
            "progress": asdict(progress),
            "optimiser": list(moments),
            "scaler": scaler.state_dict(),
        }
        tensors = {f"{name}/{key}": tensor for name, part in parts.items() for key, tensor in part.items()}
        write_tensors(self.file, tensors, {"notes": json.dumps(notes)})

    def remove(self) -> None:
        for file in self.file.parent.glob(f"{self.file.stem}.*"):  # Also what a kill left half written.
            file.unlink()

    def _read_notes(self) -> dict[str, Any]:
        try:
            with safe_open(self.file, "pt") as saved:
                notes = json.loads(saved.metadata()["notes"])
            if notes["format"] == FORMAT:
                return notes
        except (SafetensorError, KeyError, TypeError, ValueError):
            pass
        raise ModelError(f"{self.file} is damaged or from another release. Delete it to start afresh.")


def _part(tensors: dict[str, Tensor], name: str) -> dict[str, Tensor]:
    return {key.removeprefix(f"{name}/"): each for key, each in tensors.items() if key.startswith(f"{name}/")}
