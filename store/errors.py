"""What goes wrong for a reason that the user can put right."""


class LibraryError(Exception):
    """A library cannot be opened or changed as asked. The message says what to do next."""
