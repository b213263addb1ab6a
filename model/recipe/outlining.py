"""Teaches the outliner from COCO's masks."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional
from tqdm import trange

from ..finding.finder import Finder
from ..finding.outliner import FINE, Cues, Outliner
from .looking import in_each_view, scenes
from .sources import SMALLEST_CLOSE_UP, Source

EPOCHS = 8
BATCH_SIZE = 16
LEARNING_RATE = 4e-3
JITTER = 0.08
"""A detector's box misses each edge by up to about this share of its size."""


def train_outliner(finder: Finder, sources: Sequence[Source]) -> dict[str, float]:
    masked = [source for source in sources if any(each.region.mask for each in source.objects)]
    # The outliner has few settings to choose, so it keeps back fewer photos than the scorer.
    held = [source for source in masked if source.is_held_out][::3]
    cues, targets = _lessons(finder, [source for source in masked if source not in held])
    outliner = finder.outliner.train()
    optimiser = torch.optim.AdamW(outliner.parameters(), weight_decay=0.1)
    steps = EPOCHS * (len(targets) // BATCH_SIZE)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=steps, pct_start=0.1)
    for _ in trange(EPOCHS, desc="Training the outliner", unit="epoch", disable=None):
        for rows in torch.randperm(len(targets)).split(BATCH_SIZE)[: steps // EPOCHS]:
            batch, wanted = _varied(_some(cues, rows), targets[rows].float())
            logits = outliner(batch)
            loss = functional.binary_cross_entropy_with_logits(logits, wanted)
            optimiser.zero_grad()
            (loss - _iou(logits.sigmoid(), wanted).mean()).backward()
            optimiser.step()
            schedule.step()
    return _measure(outliner.eval(), *_lessons(finder, held))


@torch.no_grad()
def _lessons(finder: Finder, sources: Sequence[Source]) -> tuple[Cues, Tensor]:
    """Cues in half precision, and the true masks [N, FINE, FINE]."""
    lessons = []
    for source, scene in scenes(finder, sources, "Looking at masks"):
        regions = [each.region for each in source.objects]
        large = [r for r in regions if r.mask and r.mask.bits.mean() * r.box.area >= SMALLEST_CLOSE_UP / 2]
        if pairs := in_each_view(source, scene, large):
            cues = scene.cues([region for region, _ in pairs], [view for _, view in pairs])
            masks = [torch.from_numpy(r.mask.coverage(r.box, r.box, FINE, FINE)) for r, _ in pairs if r.mask]
            lessons.append([each.half() for each in (*cues, torch.stack(masks).to(finder.device))])
    *cues, targets = map(torch.cat, zip(*lessons, strict=True))
    return Cues(*cues), targets


def _some(cues: Cues, rows: Tensor) -> Cues:
    return Cues(*(each[rows].float() for each in cues))


def _varied(cues: Cues, targets: Tensor) -> tuple[Cues, Tensor]:
    """Moves each box's edges a little, shuffles its colours, and mirrors half of the batches."""
    moves = JITTER * (2 * torch.rand_like(cues.place) - 1) * torch.rand_like(cues.place[:, :1])
    start, end = cues.place.chunk(2, dim=1)
    place = cues.place + moves * (end - start).repeat(1, 2)
    near, far = moves.chunk(2, dim=1)
    transform = torch.cat([torch.diag_embed(1 + far - near), (far + near)[..., None]], dim=2)
    grid = functional.affine_grid(transform, [len(targets), 1, FINE, FINE], align_corners=False)
    pixels = functional.grid_sample(cues.pixels[:, torch.randperm(3)], grid, "bilinear", "border", False)
    targets = functional.grid_sample(targets[:, None], grid, "bilinear", "zeros", False)[:, 0]
    if torch.rand(()) < 0.5:
        return cues._replace(place=place, pixels=pixels), targets
    side = round(cues.likeness.shape[1] ** 0.5)
    tokens, likeness = (each.unflatten(1, (side, side)).flip(2).flatten(1, 2) for each in cues[:2])
    mirrored = place[:, [2, 1, 0, 3]] * place.new_tensor([-1, 1, -1, 1])
    return Cues(tokens, likeness, mirrored, pixels.flip(-1)), targets.flip(-1)


def _iou(first: Tensor, second: Tensor) -> Tensor:
    shared = (first * second).sum((1, 2))
    return shared / ((first + second).sum((1, 2)) - shared + 1)


@torch.no_grad()
def _measure(outliner: Outliner, cues: Cues, targets: Tensor) -> dict[str, float]:
    masks = torch.cat([outliner(_some(cues, rows)) > 0 for rows in torch.arange(len(targets)).split(64)])
    return {
        "mask IoU": _iou(masks.float(), targets.float()).mean().item(),
        "box IoU": targets.float().mean().item(),
    }
