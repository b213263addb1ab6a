"""torchvision's ResNet-50, as in appendix E: the last block, with blocks 2 and 3 as low-level features."""

from pathlib import Path

import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models import ResNet50_Weights, resnet50
from torchvision.transforms import Normalize

from ..pretrained import downloading
from ..settings import BackboneSettings
from .backbone import Backbone

TORCHVISION = "torchvision"
"""As a backbone's name: torchvision's own first ImageNet weights, which the paper used."""

_WEIGHTS_FILE = "model.safetensors"


class ResnetBackbone(Backbone):
    """The name is TORCHVISION, or a folder or Hugging Face model with the same layers (timm/resnet50.*)."""

    def __init__(self, settings: BackboneSettings) -> None:
        super().__init__(settings)
        self.grid, self.width, self.low_width = settings.image_size // 32, 2048, 512 + 1024
        resnet = resnet50()
        with downloading(settings.name):
            resnet.load_state_dict(_weights(settings.name))
        self.tower = _Tower(resnet)


def _weights(name: str) -> dict[str, Tensor]:
    if name == TORCHVISION:
        return dict(ResNet50_Weights.IMAGENET1K_V1.get_state_dict(check_hash=True))
    if Path(name).is_dir():
        return load_file(Path(name, _WEIGHTS_FILE))
    cached = try_to_load_from_cache(name, _WEIGHTS_FILE)
    return load_file(cached if isinstance(cached, str) else hf_hub_download(name, _WEIGHTS_FILE))


class _Tower(nn.Module):
    def __init__(self, resnet: nn.Module) -> None:
        super().__init__()
        *stem, self.block2, self.block3, self.block4, _pool, _classifier = resnet.children()
        self.stem = nn.Sequential(*stem)
        self.normalise = Normalize(mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225))

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        second = self.block2(self.stem(self.normalise(pixels)))
        third = self.block3(second)
        low = torch.cat([functional.avg_pool2d(second, 4), functional.avg_pool2d(third, 2)], dim=1)
        return self.block4(third).flatten(2).mT, low.flatten(2).mT
