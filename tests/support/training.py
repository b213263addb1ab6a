"""A small dataset that even a tiny random backbone can learn: coloured squares, in VAW's format."""

import json

import numpy as np
from click.testing import CliRunner
from PIL import Image, ImageDraw

from attrsearch.cli.main import main

COLOURS = {"red": (220, 30, 30), "Grey": (128, 128, 128), "sea-foam": (60, 230, 190)}
"""An attribute that the tiny model knows, one that it knows as "gray", and a new one."""


def draw_squares(labels, photos, seed):
    """Two squares a photo. The left one has a mask, and a name that the vocabulary has."""
    random, rows = np.random.default_rng(seed), []
    (labels.parent / "photos").mkdir(exist_ok=True)
    for image_id in range(1000 * seed, 1000 * seed + photos):
        image = Image.fromarray(random.integers(0, 256, (48, 96, 3), np.uint8))
        for x, name in (8, "cup"), (56, "paper lantern"):
            colour = list(COLOURS)[random.integers(3)]
            outline = [(x, 8), (x + 32, 8), (x + 32, 40), (x, 40)]
            ImageDraw.Draw(image).polygon(outline, COLOURS[colour])
            rows.append(
                {
                    "image_id": str(image_id),
                    "instance_id": f"{image_id}-{x}",
                    "instance_bbox": [x, 8, 32, 32],
                    "instance_polygon": [outline] if name == "cup" else None,
                    "object_name": name,
                    "positive_attributes": [colour],
                    "negative_attributes": [each for each in COLOURS if each != colour],
                }
            )
        image.save(labels.parent / "photos" / f"{image_id}.jpg", quality=95)
    labels.write_text(json.dumps(rows))


def attrsearch(*arguments, exit_code=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result
