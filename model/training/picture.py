"""Figure 3 for a user's own objects: each crop, where the network looks, and its scores."""

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from ..backbones import crop, view_of
from .evaluation import Evaluation
from .inference import outputs_of

OBJECTS = 8
TILE, GAP, HEADING, TEXT_WIDTH, LINE = 160, 6, 24, 260, 18
SHOWN_ATTRIBUTES = 7
LABEL_STYLES = {1: ("yes", "#16713a"), 0: ("no", "#b3261e"), -1: ("not labelled", "#666666")}


def maps_picture(evaluation: Evaluation) -> Image.Image:
    """For a few objects, spread evenly over the labels."""
    feed, network = evaluation.feed, evaluation.weights.network
    rows = np.linspace(0, len(feed.examples) - 1, min(OBJECTS, len(feed.examples)), dtype=int).tolist()
    ((_, outputs),) = outputs_of(network, feed, rows, torch.float32)
    maps = torch.cat([outputs.localiser[:, None], outputs.attention], dim=1).cpu().numpy()
    headings = [
        "object",
        "localiser",
        *(f"attention {number}" for number in range(1, maps.shape[1])),
        "scores",
    ]

    step = TILE + GAP
    picture = Image.new(
        "RGB", (GAP + (len(headings) - 1) * step + TEXT_WIDTH, HEADING + len(rows) * step), "white"
    )
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(13)
    for column, heading in enumerate(headings):
        draw.text((GAP + column * step, GAP), heading, "black", font)
    for place, row in enumerate(rows):
        top, tiles = HEADING + place * step, _tiles(evaluation, row, maps[place])
        for column, tile in enumerate(tiles):
            picture.paste(tile, (GAP + column * step, top))
        for number, (text, colour) in enumerate(_lines(evaluation, row)):
            draw.text((GAP + len(tiles) * step, top + number * LINE), text, colour, font)
    return picture


def _tiles(evaluation: Evaluation, row: int, maps: NDArray[np.float32]) -> list[Image.Image]:
    photo, box = evaluation.feed.examples.photo(row), evaluation.feed.examples.regions[row].box
    view = view_of(box, photo, evaluation.weights.settings.backbone)
    plain = crop(photo, view, TILE)
    dimmed, side, tiles = plain.point(lambda value: value / 6), round(maps.shape[1] ** 0.5), [plain]
    for weights in maps:
        strength = Image.fromarray((255 * weights / weights.max()).astype(np.uint8).reshape(side, side))
        tiles.append(Image.composite(plain, dimmed, strength.resize(plain.size, Image.Resampling.BILINEAR)))
    inside = box._replace(x=box.x - view.x, y=box.y - view.y).scaled(TILE / view.width, TILE / view.height)
    ImageDraw.Draw(plain).rectangle(inside.corners, outline="yellow", width=2)
    return tiles


def _lines(evaluation: Evaluation, row: int) -> list[tuple[str, str]]:
    examples, scores = evaluation.feed.examples, evaluation.scores[row]
    lines = [(examples.regions[row].name, "black")]
    for column in np.argsort(-scores)[:SHOWN_ATTRIBUTES]:
        label, colour = LABEL_STYLES[examples.labels[row, column]]
        lines.append((f"{scores[column]:.2f}  {examples.attributes[column]} ({label})", colour))
    return lines
