"""Loads public models by name: from the disk if they are there, so that nothing waits on a network."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .errors import ModelError


def pretrained(kind: Any, name: str, **options: Any) -> Any:
    """`kind.from_pretrained(name)`, for any class of `transformers`."""
    try:
        with _quiet(downloading=False):
            return kind.from_pretrained(name, local_files_only=True, **options)
    except (OSError, ValueError):
        with downloading(name), _quiet(downloading=True):
            return kind.from_pretrained(name, **options)


@contextmanager
def downloading(name: str) -> Iterator[None]:
    """Turns the many ways in which a download fails into one message that says what to do."""
    try:
        yield
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"Could not load the model {name}: {cause}\n"
            "It is downloaded once from huggingface.co. Check the connection and the free disk space, "
            "or copy ~/.cache/huggingface from a machine that has the model, and try again."
        ) from error


@contextmanager
def _quiet(*, downloading: bool) -> Iterator[None]:
    """We load one tower of two, and `transformers` would list every weight of the other."""
    from transformers.utils import logging

    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if had_bars and not downloading:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
