"""What can be wrong with a query."""

from ..store.errors import LibraryError


class QueryError(LibraryError):
    """A query cannot be understood, or is past a limit. The message says what to type instead."""
