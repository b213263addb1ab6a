"""Where the scorer looked. This runs the model, which is loaded when it is first asked for."""

import threading
from typing import TYPE_CHECKING

from ..indexer.convert import checkpoint_of, to_found
from ..indexer.originals import read_original
from ..model.objects import DETAIL_SIDE, AttentionMaps
from ..model.photos import read_photo
from ..store.library import Library
from ..store.records import Generation, StoredObject

if TYPE_CHECKING:
    from ..model.analyser import Analyser


class Attention:
    def __init__(self, library: Library, device: str | None) -> None:
        self._library = library
        self._device = device
        self._loaded: tuple[Generation | None, Analyser] | None = None
        self._lock = threading.Lock()

    def maps(self, stored: StoredObject) -> AttentionMaps:
        with self._lock:
            photo = read_photo(read_original(self._library, stored.photo_id), short_side=DETAIL_SIDE)
            return self._analyser().attention(photo, to_found(stored))

    def _analyser(self) -> "Analyser":
        from ..model.analyser import Analyser

        generation = self._library.generations.active()
        if self._loaded is None or self._loaded[0] != generation:
            self._loaded = generation, Analyser.load(checkpoint_of(self._library), device=self._device)
        return self._loaded[1]
