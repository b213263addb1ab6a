"""How a detector is fed and read: any that `transformers` can load, and the default one without it."""

import json
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ..pretrained import DETR, PINNED, pinned_files, pretrained
from ..runtime import Blueprint
from ..runtime.integers import quantise_resnet


class Boxes(NamedTuple):
    """N guesses in one photo."""

    labels: Tensor
    scores: Tensor
    corners: Tensor
    """[N, 4], in the photo's pixels."""


class AnyDetector:
    def __init__(self, name: str) -> None:
        from transformers import AutoImageProcessor

        self.network: nn.Module = (network := _Network(name))
        self.labels: Mapping[int, str] = network.detector.config.id2label
        self._processor: Any = pretrained(AutoImageProcessor, name)
        wanted = self._processor.size
        self.size = (wanted["width"], wanted["height"]) if wanted.get("width") else None

    def pixels(self, images: Tensor) -> Tensor:
        """From [V, 3, height, width] of bytes."""
        return self._processor(list(images), do_resize=False, return_tensors="pt").pixel_values

    def boxes(self, logits: Tensor, boxes: Tensor, sizes: Sequence[tuple[int, int]]) -> list[Boxes]:
        """From the network's outputs, and each photo's width and height."""
        outputs, shapes = SimpleNamespace(logits=logits, pred_boxes=boxes), [size[::-1] for size in sizes]
        results = self._processor.post_process_object_detection(outputs, threshold=0, target_sizes=shapes)
        return [Boxes(each["labels"], each["scores"], each["boxes"]) for each in results]


class Detr:
    """Does what AnyDetector would, whose imports take several times as long as detecting in a photo."""

    size = None

    def __init__(self) -> None:
        files = pinned_files(DETR)
        config = json.loads(files["config.json"].read_bytes())
        steps = json.loads(files["preprocessor_config.json"].read_bytes())
        self.network: nn.Module = Blueprint(
            f"detr {PINNED[DETR].revision}",
            lambda: _Network(DETR),
            lambda network: quantise_resnet(network.detector.model.backbone),
        )
        self.labels: Mapping[int, str] = {int(index): name for index, name in config["id2label"].items()}
        self._mean, self._spread = (
            255 * torch.tensor([steps["image_mean"], steps["image_std"]])[..., None, None]
        )

    def pixels(self, images: Tensor) -> Tensor:
        return (images - self._mean.to(images.device)) / self._spread.to(images.device)

    def boxes(self, logits: Tensor, boxes: Tensor, sizes: Sequence[tuple[int, int]]) -> list[Boxes]:
        scores, labels = logits.softmax(-1)[..., :-1].max(-1)  # The last class is "no object".
        centres, sides = boxes.chunk(2, dim=-1)
        corners = torch.cat([centres - sides / 2, centres + sides / 2], dim=-1)
        return list(map(Boxes, labels, scores, corners * torch.tensor(sizes).repeat(1, 2)[:, None]))


class _Network(nn.Module):
    def __init__(self, name: str) -> None:
        from transformers import AutoModelForObjectDetection

        super().__init__()
        self.detector: Any = pretrained(AutoModelForObjectDetection, name)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.detector(pixels)
        return outputs.logits, outputs.pred_boxes
