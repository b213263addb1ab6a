"""Folders to model to library. `index`, `describe` and `refresh` are public; docs/indexing.md has the rest.

A photo's way: `scanning` finds its file, `arrivals` plans a task for it, `pipeline` reads, decodes and
analyses it, `convert` packs its objects, and `arrivals` writes them. `revisits` does so again in detail.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .describing import DescribedObject, Description, describe
    from .indexing import index
    from .refreshing import RefreshReport, refresh
    from .reports import IndexReport

__all__ = ["DescribedObject", "Description", "IndexReport", "RefreshReport", "describe", "index", "refresh"]

_MODULES = {
    "describing": ("describe", "Description", "DescribedObject"),
    "indexing": ("index",),
    "refreshing": ("refresh", "RefreshReport"),
    "reports": ("IndexReport",),
}


def __getattr__(name: str) -> Any:
    """Imports on first use, since each decoding process imports this package and needs none of them."""
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
