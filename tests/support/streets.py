"""A library of cluttered street scenes to teach in, whose photos are named for what is in them."""

from pathlib import Path

import numpy as np

from attrsearch.search.teaching import examples_of_objects
from attrsearch.search.teaching.concepts import get_concept
from support.libraries import photo, thing

CLUTTER = ("tree", "sky", "wall", "window", "fence", "door", "pole", "grass", "sidewalk", "roof")
RED_BUSES = [f"red-bus-{n}" for n in range(8)]


def street(name, *things):
    random = np.random.default_rng(list(name.encode()))
    clutter = [
        thing(noun, random.choice(["gray", "brown", "black"])) for noun in random.choice(CLUTTER, 3, False)
    ]
    return photo(f"{name}.jpg", *clutter[:2], *things, clutter[2])


def streets():
    return [
        street("white-bus-red-car", thing("bus", "white"), thing("car", "red")),
        *(street(f"empty-{n}") for n in range(20)),
        *(
            street(f"{colour}-{noun}-{n}", thing(noun, colour + " rusty" * (n >= 6)))
            for colour in ("red", "blue", "green")
            for noun in ("bus", "car", "bench")
            for n in range(8)
        ),
    ]


def object_id(library, name, noun="photo"):
    photos = library.photos.get(library.photos.ids()).values()
    (found,) = (each.id for each in photos if Path(each.address).stem == name)
    return next(each.id for each in library.objects.of_photos([found])[found] if each.record.name == noun)


def example(library, name, noun="photo"):
    return examples_of_objects(library, [object_id(library, name, noun)])[0]


def names(hits):
    return [Path(hit.path).stem for hit in hits]


def concept_marks(library, name):
    """The ids of the objects that were marked right, and wrong. Examples from elsewhere have none."""
    marks = library.concepts.marks(get_concept(library, name).name)
    pairs = list(zip(marks, library.objects.attach([mark.anchor for mark in marks]), strict=True))
    return tuple([id_ for mark, id_ in pairs if id_ and mark.positive is side] for side in (True, False))
