"""Pixels to a grid of features: SigLIP, or the paper's ResNet."""

from ..settings import BackboneSettings
from .backbone import Backbone, Features
from .crops import crop, crops, view_of


def load_backbone(settings: BackboneSettings) -> Backbone:
    """With its public weights, on the CPU, ready to be fine-tuned or frozen."""
    if settings.family == "resnet":
        from .resnet import ResnetBackbone

        return ResnetBackbone(settings)
    from .siglip import SiglipBackbone

    return SiglipBackbone(settings)


__all__ = ["Backbone", "Features", "crop", "crops", "load_backbone", "view_of"]
