"""What indexing costs a photo, beside what other tools spend on one vector, in one run.

U is decoding a photo and one SigLIP 2 vector through `transformers`, in float32 and in batches. The limit is
the bare backbone on our runtime.
"""

from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from PIL import Image
from skimage import data
from transformers import SiglipImageProcessor, SiglipVisionModel

from attrsearch.model.backbones.siglip import SiglipBackbone
from attrsearch.model.checkpoint import Checkpoint
from attrsearch.model.pretrained import pretrained
from attrsearch.model.runtime import pick_device
from attrsearch.model.settings import BackboneSettings

from .processes import Cost, cost_of
from .random_weights import save_random_model
from .setup import Setup
from .watching import timed_index

Encode = Callable[[list[Path]], object]


def scenes(setup: Setup) -> Iterator[str]:
    return _measure(setup, None)


def large_photos(setup: Setup) -> Iterator[str]:
    return _measure(setup, 12e6, "--quick")


def _measure(setup: Setup, pixels: float | None, *options: object) -> Iterator[str]:
    device = pick_device(setup.device)
    count, batch_size = (setup.photos or 48, 8) if device.type == "cpu" else (setup.photos or 450, 64)
    options += "--device", device
    if setup.threads:
        torch.set_num_threads(setup.threads)
        options += "--threads", setup.threads
    with TemporaryDirectory() as scratch:
        checkpoint, folder = Checkpoint.open(), Path(scratch, "photos")
        if setup.random_weights:
            checkpoint = save_random_model(Path(scratch, "model"))
            options += "--model", checkpoint.folder
        backbone = checkpoint.settings.finder.backbone
        some = write_photos(folder, setup.scenes, count, pixels)[: count // 2]
        costs = {
            "U": _per_photo(_one_vector(backbone, device), some, batch_size),
            "The limit": _per_photo(_bare_backbone(backbone, device, setup.threads), some, batch_size),
        }
        ours = timed_index(folder, *options)
        theirs = setup.against and timed_index(folder, *options, checkout=setup.against)

    yield f"| {count} photos on {device} | Wall clock | CPU time |\n|---|---|---|"
    costs |= {"Quick pass": ours.quick, "Both passes": ours.both}
    earlier = {"Quick pass": theirs.quick, "Both passes": theirs.both} if theirs else {}
    for name, cost in costs.items():
        if cost:
            yield _row(name, cost, costs["U"], "{:.2f} U")
        if before := earlier.get(name):
            yield _row("The same before", before, costs["U"], "{:.2f} U")
            yield _row("Now against before", cost, before, "{:.2f} times")
    yield f"Peak memory, mapped files aside: {ours.memory / 1e9:.2f} GB"


def _row(name: str, cost: Cost, unit: Cost, ratio: str) -> str:
    cells = (f"{each:.3f} s, {ratio.format(each / one)}" for each, one in zip(cost, unit, strict=True))
    return f"| {name} | {' | '.join(cells)} |"


def write_photos(folder: Path, source: Path, count: int, pixels: float | None = None) -> list[Path]:
    """Those in `source`, and then ever smaller crops of scikit-image's."""
    folder.mkdir()
    real, spare = sorted(source.glob("*.jpg")), cycle([data.astronaut(), data.coffee(), data.chelsea()])
    for index in range(count):
        if index < len(real):
            image = Image.open(real[index])
        else:
            image = Image.fromarray(next(spare)[index // 3 % 100 :, index // 300 :])
        scale = (pixels / (image.width * image.height)) ** 0.5 if pixels else 1
        size = round(image.width * scale), round(image.height * scale)
        image.convert("RGB").resize(size, Image.Resampling.BICUBIC).save(folder / f"{index}.jpg", quality=92)
    return sorted(folder.iterdir())


@torch.no_grad()
def _per_photo(encode: Encode, photos: list[Path], batch_size: int) -> Cost:
    encode(photos[:batch_size])
    batches = [photos[start : start + batch_size] for start in range(0, len(photos), batch_size)]
    return Cost(*(each / len(photos) for each in cost_of(lambda: list(map(encode, batches)))))


def _one_vector(backbone: BackboneSettings, device: torch.device) -> Encode:
    model = pretrained(SiglipVisionModel, backbone.name).to(device)
    processor = pretrained(SiglipImageProcessor, backbone.name)

    def encode(photos: list[Path]) -> object:
        pixels = processor([Image.open(each).convert("RGB") for each in photos], return_tensors="pt")
        return model(pixels.pixel_values.to(device)).pooler_output.cpu()

    return encode


def _bare_backbone(backbone: BackboneSettings, device: torch.device, threads: int | None) -> Encode:
    tower = SiglipBackbone.frozen(backbone, device, threads).tower
    pixels = torch.rand(64, 3, backbone.image_size, backbone.image_size, device=device)
    return lambda photos: tower(pixels[: len(photos)])[0][0, 0].cpu()
