"""What the routes work with. Each application has its own."""

from dataclasses import dataclass

from flask import current_app

from ..search.searcher import Searcher
from ..store.library import Library
from .attention import Attention
from .guard import Access
from .images import Images
from .indexing import Indexing
from .uploads import Uploads

EXTENSION = "attrsearch"


@dataclass(frozen=True)
class Services:
    library: Library
    searcher: Searcher
    indexing: Indexing
    images: Images
    uploads: Uploads
    attention: Attention
    access: Access


def services() -> Services:
    return current_app.extensions[EXTENSION]
