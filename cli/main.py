"""The command group. A subcommand's module is imported only when it is needed, to start quickly."""

import atexit
import errno
import gc
import sys
from importlib import import_module
from typing import Any

import click

from ..core.errors import UserError
from .terminal import standard_output

COMMANDS = (
    "serve",
    "index",
    "search",
    "describe",
    "status",
    "concept",
    "album",
    "saved",
    "duplicates",
    "annotate",
    "audit",
    "stats",
    "root",
    "export",
    "verify",
    "copy",
    "train",
    "evaluate",
    "refresh",
)
_TAKE_QUERIES = {"search", "annotate", "album", "saved"}
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@atexit.register
def _skip_last_collection() -> None:
    """It takes over a second for torch's objects. But Triton would list each of its own as a leak."""
    if "triton" not in sys.modules:
        gc.freeze()


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(import_module(f".{cmd_name}", __package__), cmd_name)

    def main(self, *args: Any, **settings: Any) -> Any:
        """On Windows click expands wildcards itself, and cannot see that a query or a pattern was quoted."""
        words = sys.argv[1:]
        is_literal = _TAKE_QUERIES.intersection(words[:1]) or any(w.startswith("--exclude") for w in words)
        return super().main(*args, windows_expand_args=not is_literal, **settings)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with standard_output():
                return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            if error.errno not in _NO_ROOM:
                raise
            raise click.ClickException(
                f"Cannot write {error.filename or 'the output'}: {error.strerror}. "
                "Make room on the disk, then run the command again."
            ) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="attrsearch")
def main() -> None:
    """Search photos by what the objects in them look like."""
