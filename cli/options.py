"""Options that several commands share."""

from pathlib import Path

import click

library_option = click.option(
    "--library",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="ATTRSEARCH_LIBRARY",
    help="The library's folder.  [default: a folder in your user data]",
)
database_option = click.option(
    "--database",
    metavar="URL",
    envvar="ATTRSEARCH_DATABASE",
    help="Keep the library's tables in PostgreSQL.  [default: SQLite, in the library's folder]",
)
model_option = click.option(
    "--model",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A checkpoint's folder.  [default: the library's model, or the one that ships]",
)
device_option = click.option(
    "--device", help="cpu, mps, cuda or cuda:N.  [default: the fastest that there is]"
)
threads_option = click.option(
    "--threads", type=click.IntRange(min=1), help="Use at most this many CPU threads.  [default: all]"
)
ray_option = click.option(
    "--ray", metavar="ADDRESS", help="Analyse on a Ray cluster: its address, auto, or local to start one."
)
