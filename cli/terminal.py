"""The terminal: text that came from users' files, and Ctrl-C."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import click

GRACE_SECONDS = 1.0


def say(line: str, *, err: bool = False) -> None:
    """One line. A file's name may hold a line break, a terminal's control codes or stray bytes."""
    click.echo("".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line), err=err)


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
