"""The terminal: text that came from users' files, and Ctrl-C."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import click

from ..model.errors import printable

GRACE_SECONDS = 1.0


def say(line: str, *, err: bool = False) -> None:
    click.echo(printable(line), err=err)


@contextmanager
def prompt_ctrl_c() -> Iterator[None]:
    """Python would wait for the thread that runs the model to finish a batch which nobody will store."""
    try:
        yield
    except KeyboardInterrupt:
        leaving = threading.Timer(GRACE_SECONDS, os._exit, [1])
        leaving.daemon = True
        leaving.start()
        raise
