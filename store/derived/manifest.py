"""The list of a generation's segments. It is replaced whole, so a reader sees all of a change or none."""

import json
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path

from .arrays import Damaged, Seal

FORMAT = 1
"""Of the manifest and the segments. Files in any other are simply made again."""
NAME = "manifest.json"


@dataclass(frozen=True)
class Manifest:
    revision: int = 0
    token: str | None = None
    segments: tuple[Seal, ...] = ()

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        """An empty one if there is none yet."""
        try:
            stored = json.loads((folder / NAME).read_bytes())
            if stored["format"] != FORMAT:
                return cls()
            manifest = cls(
                stored["revision"], stored["token"], tuple(Seal(**one) for one in stored["segments"])
            )
            if stored["checksum"] == manifest._checksum():
                return manifest
        except FileNotFoundError:
            return cls()
        except (ValueError, KeyError, TypeError):
            pass
        raise Damaged(NAME)

    def write(self, folder: Path) -> None:
        partial = folder / f"{NAME}.partial"
        partial.write_text(json.dumps({"format": FORMAT, "checksum": self._checksum(), **asdict(self)}))
        partial.replace(folder / NAME)

    def _checksum(self) -> int:
        return zlib.crc32(json.dumps(asdict(self)).encode())
