"""Prints text that came from users' files."""

import click


def say(line: str, *, err: bool = False) -> None:
    """One line. A file's name may hold a line break, a terminal's control codes or stray bytes."""
    click.echo("".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line), err=err)
