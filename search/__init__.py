"""A query in, ranked photos out, each with the objects that matched."""

from .errors import QueryError
from .results import Hit, PhotoObject, Results
from .searcher import Searcher

__all__ = ["Hit", "PhotoObject", "QueryError", "Results", "Searcher"]
