"""The preset that makes the shipped model: its data, and the whole of it on a tiny model."""

import csv
import json
from types import SimpleNamespace

import numpy as np
from PIL import Image, ImageDraw

from attrsearch.core.geometry import Box
from attrsearch.core.objects import Region
from attrsearch.formats.photos import read_photo
from attrsearch.formats.vocabulary import Vocabulary
from attrsearch.model.analyser import Analyser
from attrsearch.model.checkpoint import Checkpoint
from attrsearch.model.training import scales
from attrsearch.model.training.shipped import model_labels
from attrsearch.model.training.shipped.finder import naming, outlining, proposing, stages
from attrsearch.search import recipe
from support.training import attrsearch

WORDS = Vocabulary.default()
BOX = [8, 8, 48, 48]


def test_the_shipped_labels_use_the_vocabularys_words():
    with model_labels.FILE.open(encoding="utf-8", newline="") as stream:
        words = {word for line in csv.DictReader(stream) for word in f"{line['yes']}|{line['no']}".split("|")}
    assert len(words) > 600
    assert words - {each.name for each in WORDS.attributes} == {""}


def test_a_label_of_a_piece_attaches_to_the_whole_by_noun_and_containment():
    sleeve = Box(10, 30, 10, 20)
    objects = [
        (Box(10, 0, 50, 150), ["man"]),
        (Box(10, 25, 50, 50), ["t-shirt", "shirt"]),
        (Box(11, 26, 50, 50), ["shirt"]),
        (Box(100, 25, 50, 50), ["shirt"]),
    ]
    assert model_labels.attached("shirt", sleeve, objects, WORDS) == [1, 2]
    assert model_labels.attached("hat", sleeve, objects, WORDS) == []


def test_a_scale_points_to_the_large_kinds_of_every_noun(tmp_path, monkeypatch):
    rows = "low,high,noun,low examples,usual examples,high examples\n"
    (tmp_path / "scales.csv").write_text(
        rows + "small,large,bird,wren,crow,swan\nsmall,large,boat,kayak,tug,ship"
    )
    monkeypatch.setattr(scales, "EXAMPLES", tmp_path / "scales.csv")
    # Whether it is a boat, then how large it is. Every boat is larger than every bird.
    kinds = {"wren": (0, 0), "crow": (0, 1), "swan": (0, 2), "kayak": (1, 3), "tug": (1, 4), "ship": (1, 5)}
    encoder = SimpleNamespace(encode=lambda captions: np.array([kinds[c.split()[-1][:-1]] for c in captions]))
    directions = scales.scale_directions(WORDS, encoder)
    large, huge, small, red = directions[list(map(WORDS.attribute_index, ["large", "huge", "small", "red"]))]
    np.testing.assert_allclose([large, huge, -small], [[0, 1]] * 3, atol=0.06)
    assert not red.any()


def draw_disc(path, colour, ground):
    image = Image.new("RGB", (64, 64), (ground,) * 3)
    ImageDraw.Draw(image).ellipse((8, 8, 56, 56), colour)
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path)
    return path


def write_discs(data):
    """Red and blue discs that are called animals, in COCO's files, and one more in aPascal's."""
    turn = np.linspace(0, 2 * np.pi, 24)
    outline = (32 + 24 * np.column_stack([np.cos(turn), np.sin(turn)])).flatten().tolist()
    photos, boxes, captions = [], [], []
    for index, colour in enumerate(["red", "blue"] * 20):
        draw_disc(data / "coco" / "images" / f"{index}.png", colour, 60 + 4 * index)
        photos.append({"id": index, "file_name": f"{index}.png", "width": 64, "height": 64})
        boxes.append(
            {"id": index, "image_id": index, "category_id": 1, "bbox": BOX, "segmentation": [outline]}
        )
        captions.append({"image_id": index, "caption": f"A {colour} animal."})
        boxes.append(
            {"id": 99 + index, "image_id": index, "category_id": 2 + index % 4, "bbox": [0, 0, 6, 6]}
        )
    names = ["animal", "person", "vehicle", "clothing", "table"]
    coco = {"images": photos, "categories": [{"id": i, "name": name} for i, name in enumerate(names, 1)]}
    (data / "coco" / "instances.json").write_text(json.dumps(coco | {"annotations": boxes}))
    (data / "coco" / "captions.json").write_text(json.dumps(coco | {"annotations": captions}))
    draw_disc(data / "apascal" / "images" / "other.jpg", "gray", 0)
    other = {"image_id": "other", "instance_id": "1", "instance_bbox": BOX, "object_name": "car"}
    (data / "apascal" / "train.json").write_text(json.dumps([other | {"positive_attributes": ["metal"]}]))


def test_without_flickr_the_preset_makes_a_finder_and_a_scorer_that_knows_its_colours(
    tiny_model, tmp_path, monkeypatch
):
    write_discs(data := tmp_path / "data")
    monkeypatch.setattr(outlining, "EPOCHS", 1)
    monkeypatch.setattr(proposing, "EPOCHS", 1)
    monkeypatch.setattr(naming, "STEPS", 20)
    monkeypatch.setattr(stages, "_outlined", lambda spotter, sources, *_: sources)  # SAM has its own test.
    lines = {
        f"{index}.png": [{"instance_id": str(index), "object": "animal", "yes": colour, "no": ""}]
        for index, colour in enumerate(["red", "blue"] * 20)
    }
    monkeypatch.setattr(model_labels, "lines_by_photo", lambda: lines)
    fitted = []  # Discs give too few topics to rank. The fitting has its own tests.
    monkeypatch.setattr(
        recipe,
        "fit_ranker",
        lambda _, work, model, flickr, device, say: fitted.append((model, flickr, device)),
    )
    out, sets = tmp_path / "model", ["--set=epochs=8", "--set=batch_size=8"]
    command = "train", data, "--preset=shipped", "--no-flickr", "--model", tiny_model, "--out", out, *sets
    attrsearch(*command)
    checkpoint = Checkpoint.open(out)

    # With no ranker written, it is as if the command had been stopped in its last step.
    attrsearch(*command, "--device=cpu")
    assert fitted == [(out, False, None), (out, False, "cpu")]
    assert "would be lost" in attrsearch(*command, "--set=epochs=9", exit_code=1).output
    assert checkpoint.settings.finder.weights == str(out / "finder.safetensors")
    photos = [read_photo(draw_disc(tmp_path / f"{colour}.png", colour, 130)) for colour in ("red", "blue")]
    (_, red), (_, blue) = Analyser.load(checkpoint, "cpu").given(photos, [[Region("animal", Box(*BOX))]] * 2)
    column = checkpoint.vocabulary.attribute_index("red")
    assert red.attributes[column] > 0.5 > blue.attributes[column]
    assert not checkpoint.norms.reliable[checkpoint.vocabulary.attribute_index("wooden")]


def test_captions_alone_teach_a_colour_to_the_objects_that_the_finder_finds(tiny_model, tmp_path):
    colours = ["red", "blue"] * 12
    paths = [draw_disc(tmp_path / f"{at}.png", colour, 60 + 4 * at) for at, colour in enumerate(colours)]
    photos = list(map(read_photo, paths))
    nouns = [
        objects[1].found.name for objects in Analyser.load(Checkpoint.open(tiny_model), "cpu").quick(photos)
    ]
    rows = (f"{path.name},A {c} {noun}." for path, c, noun in zip(paths, colours, nouns, strict=True))
    (tmp_path / "captions.csv").write_text("\n".join(["photo,caption", *rows]))
    sets = ["--set=batch_size=4", "--set=learning_rate=0.02", "--set=anchor=1"]
    attrsearch("train", tmp_path / "captions.csv", "--model", tiny_model, "--out", tmp_path / "out", *sets)

    trained = Checkpoint.open(tmp_path / "out")
    column = trained.vocabulary.attribute_index("red")
    scores = [objects[1].attributes[column] for objects in Analyser.load(trained, "cpu").quick(photos)]
    assert np.mean(scores[::2]) > 0.7 > 0.3 > np.mean(scores[1::2])


def test_the_preset_names_the_data_that_is_missing(tmp_path):
    write_discs(tmp_path)
    refusal = attrsearch("train", tmp_path, "--preset=shipped", "--out", tmp_path / "model", exit_code=1)
    assert str(tmp_path / "captioned" / "captions.json") in refusal.output
