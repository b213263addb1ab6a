"""Cuts what a backbone looks at out of a photo."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from ..geometry import Box
from ..photos import Photo
from ..settings import BackboneSettings


def view_of(box: Box, photo: Photo, settings: BackboneSettings) -> Box:
    """The box with some context around it, inside the photo."""
    view = box.grown(max(min(box.width, box.height) * settings.context / 2, 1))
    if settings.max_aspect:
        least = max(view.width, view.height) / settings.max_aspect
        wider, taller = max(least - view.width, 0), max(least - view.height, 0)
        view = Box(view.x - wider / 2, view.y - taller / 2, view.width + wider, view.height + taller)
    frame = Box(0, 0, photo.width, photo.height)
    inside = view.intersection(frame)
    return inside if inside.area else frame


def crop(photo: Photo, view: Box, size: int) -> Image.Image:
    """A part of the photo, squeezed into a square."""
    image = photo.image
    reduced = view.scaled(image.width / photo.width, image.height / photo.height)
    inside = reduced.intersection(Box(0, 0, *image.size))
    left, top, right, bottom = inside.corners
    corners = left, top, min(right, image.width), min(bottom, image.height)
    return image.resize((size, size), Image.Resampling.BILINEAR, box=corners)


def crops(views: Sequence[tuple[Photo, Box]], size: int, device: torch.device) -> Tensor:
    """[V, 3, size, size], from 0 to 1."""
    pixels = torch.from_numpy(np.stack([np.asarray(crop(photo, view, size)) for photo, view in views]))
    if device.type == "cuda":
        pixels = pixels.pin_memory()
    return pixels.to(device, non_blocking=device.type == "cuda").permute(0, 3, 1, 2).contiguous() / 255
