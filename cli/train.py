"""attrsearch train"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from .models import chosen_model
from .options import (
    FILE,
    FOLDER,
    database_option,
    device_option,
    library_option,
    model_option,
    threads_option,
)
from .terminal import say

LABELS = click.Path(exists=True, path_type=Path)
"""VOC's and YOLO's are folders."""
PRESETS = ("default", "shipped", "scone", "strong-baseline", "resnet-baseline", "resnet-baseline-ce")
PRESETS += ("lsep", "ml-gcn", "partial-bce", "sarafianos")


def labels_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """What `train` and `evaluate` both take."""
    options = [
        click.option(
            "--images",
            type=FOLDER,
            multiple=True,
            help="Where the photos are; repeats.  [default: beside the labels]",
        ),
        click.option(
            "--attribute-files",
            type=FOLDER,
            help="Where VAW's attribute_types.json and the like are.  [default: beside the labels]",
        ),
        click.option(
            "--skip-bad-rows", is_flag=True, help="Name the rows that cannot be used, and go on without them."
        ),
        click.option(
            "--cache",
            type=click.Path(file_okay=False, path_type=Path),
            help="Where the backbone's features are kept.  [default: a folder in your user cache]",
        ),
        library_option,
        database_option,
        model_option,
        device_option,
        threads_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


def limit_threads(threads: int | None) -> None:
    if threads:
        import torch

        torch.set_num_threads(threads)


@click.command()
@click.argument("labels", nargs=-1, type=LABELS)
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The new checkpoint's folder.",
)
@click.option(
    "--val",
    "validation",
    type=LABELS,
    multiple=True,
    help="Labels to validate on.  [default: a tenth of the photos]",
)
@click.option(
    "--preset",
    type=click.Choice(PRESETS, case_sensitive=False),
    default="default",
    help="`shipped` makes the model that ships, from one folder of data. The later ones are the paper's.",
)
@click.option("--finder", is_flag=True, help="With `shipped`: make the finder again too, which takes hours.")
@click.option(
    "--flickr/--no-flickr",
    default=True,
    help="With `shipped`: whether scorer, finder and ranker learn from Flickr8k, which is noncommercial.",
)
@click.option(
    "--set",
    "changes",
    metavar="NAME=VALUE",
    multiple=True,
    help="Change a setting, such as epochs=20; repeats.",
)
@click.option(
    "--vocabulary", type=FOLDER, help="A folder with an attributes.csv, a nouns.csv or both, of words to add."
)
@click.option("--wordnet", type=FOLDER, help="WordNet's dict folder, for negative label expansion.")
@click.option("--conceptnet", type=FILE, help="ConceptNet's assertions.csv.gz, for the same.")
@click.option("--glove", type=FILE, help="GloVe's vectors, to name objects by in a new scorer.")
@labels_options
def train(
    out: Path,
    preset: str,
    finder: bool,
    flickr: bool,
    changes: tuple[str, ...],
    cache: Path | None,
    library: Path | None,
    database: str | None,
    model: Path | None,
    device: str | None,
    threads: int | None,
    **files: Any,
) -> None:
    """Teach a model the attributes in LABELS: CSV, COCO, VAW, CVAT, VOC, YOLO, Label Studio or captions.

    Repeat the command to resume a run that was stopped. With --vocabulary and no LABELS, the words are added
    from their text alone. --library only lends its model to start from.
    """
    from ..curation.outputs import check_output
    from ..model.training import settings
    from ..model.training.sources import Sources

    sources = Sources(**files)
    if not sources.labels and not sources.vocabulary:
        raise click.UsageError("Give files of LABELS, or a --vocabulary to add without any.")
    try:
        chosen = settings.with_changes(settings.PRESETS[preset], changes)
    except settings.BadSetting as error:
        raise click.BadParameter(str(error), param_hint="--set") from error
    if not sources.labels and chosen != settings.PRESETS["default"]:
        raise click.UsageError("--preset and --set need LABELS to train on.")
    if preset != "shipped" and (finder or not flickr):
        raise click.UsageError("--finder and --no-flickr go with --preset shipped.")
    if preset == "shipped" and (len(sources.labels) > 1 or sources != Sources(sources.labels)):
        raise click.UsageError("--preset shipped takes one folder of data, and no other files.")

    model = chosen_model(model, library, database)
    for folder in filter(None, (out, cache)):
        check_output(folder, inputs=[model, sources.vocabulary])

    from ..model.training import run

    limit_threads(threads)
    tell = partial(say, err=True)
    if sources.vocabulary and not sources.labels:
        checkpoint = run.add_words(sources.vocabulary, out, model=model)
    elif preset == "shipped":
        from ..model.training.cache import default_cache
        from ..model.training.shipped import labels, making
        from ..search.recipe import fit_ranker

        data, cache = labels.ShippedLabels.under(sources.labels[0], flickr=flickr), cache or default_cache()
        checkpoint = making.make(
            data, chosen, out, finder=finder, model=model, cache=cache, device=device, say=tell
        )
        if checkpoint:
            work = cache / f"ranker-{checkpoint.identity[:16]}"
            fit_ranker(data.data, work, out, flickr=flickr, device=device, say=tell)
    else:
        checkpoint = run.train(sources, chosen, out, model=model, cache=cache, device=device, say=tell)
    if checkpoint:
        say(f'Saved {checkpoint.folder}. To search with it: attrsearch refresh --model "{checkpoint.folder}"')
