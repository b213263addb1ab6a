"""attrsearch refresh"""

from typing import Any

import click

from .options import FOLDER, database_option, device_option, library_option, ray_option, threads_option
from .terminal import prompt_ctrl_c


@click.command()
@click.option(
    "--model",
    type=FOLDER,
    help="The new checkpoint's folder.  [default: the one that ships]",
)
@click.option("--dry-run", is_flag=True, help="Only say what it would cost.")
@library_option
@database_option
@device_option
@threads_option
@ray_option
def refresh(dry_run: bool, **options: Any) -> None:
    """Score the library again with another model."""
    from .. import indexer

    with prompt_ctrl_c():
        report = indexer.refresh(dry_run=dry_run, progress=True, **options)
    if not dry_run:
        kept = f" Kept their old scores: {report.kept:,}." if report.kept else ""
        click.echo(f"The library uses this model. Photos scored: {report.scored:,}.{kept}")
    elif not report.scored and not report.kept:
        click.echo("No photo needs new scores.")
