"""What goes wrong for a reason that the user can put right."""


class ModelError(Exception):
    """A model, a photo or a file of labels cannot be used. The message says what to do next."""


def printable(line: str) -> str:
    """For a message that quotes users' files, which may hold line breaks, control codes or stray bytes."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)
