"""attrsearch evaluate"""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TextIO

import click

from .models import chosen_model
from .options import FILE, format_option
from .terminal import say
from .train import labels_options, limit_threads

if TYPE_CHECKING:
    from ..model.training.evaluation import TableRow


@click.command()
@click.argument("labels", nargs=-1, required=True, type=FILE)
@format_option("table", "json")
@click.option(
    "--predictions", type=click.File("w", "utf-8"), help="Write every object's scores here, as JSON lines."
)
@click.option(
    "--per-attribute", type=click.File("w", "utf-8"), help="Write each attribute's results here, as CSV."
)
@click.option(
    "--maps", type=click.File("wb"), help="Draw where the model looks at a few objects here, as PNG."
)
@labels_options
def evaluate(
    format_: str,
    predictions: TextIO | None,
    per_attribute: TextIO | None,
    maps: BinaryIO | None,
    cache: Path | None,
    library: Path | None,
    database: str | None,
    model: Path | None,
    device: str | None,
    threads: int | None,
    **files: Any,
) -> None:
    """Measure a model on LABELS: mAP, mR@15, mA and F1@15, overall, by frequency and by type.

    --library only lends its model.
    """
    from ..model.training import evaluation
    from ..model.training.picture import maps_picture
    from ..model.training.sources import Sources

    limit_threads(threads)
    model = chosen_model(model, library, database)
    result = evaluation.evaluate(
        Sources(**files), model=model, cache=cache, device=device, say=partial(say, err=True)
    )
    click.echo(_as_json(result.table()) if format_ == "json" else _as_table(result.table()))
    if predictions:
        result.write_predictions(predictions)
    if per_attribute:
        result.write_attributes(per_attribute)
    if maps:
        maps_picture(result).save(maps, "PNG")


def _as_json(rows: Sequence["TableRow"]) -> str:
    return "\n".join(
        json.dumps({"section": row.section, "name": row.name, "attributes": row.attributes, **row.figures})
        for row in rows
    )


def _as_table(rows: Sequence["TableRow"]) -> str:
    width = max(len(row.name) for row in rows)
    lines = [" " * width + "  attributes" + "".join(f"{name:>8}" for name in rows[0].figures)]
    for previous, row in zip([rows[0], *rows], rows, strict=False):
        if row.section != previous.section:
            lines.append("")
        figures = ("-" if value is None else f"{value:.1f}" for value in row.figures.values())
        lines.append(f"{row.name:{width}}{row.attributes:12}" + "".join(f"{figure:>8}" for figure in figures))
    return "\n".join(lines)
