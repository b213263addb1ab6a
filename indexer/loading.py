"""From a task to pixels. A file is read once, and decoded only if its hash is not known."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Generic

from ..model.objects import DETAIL_SIDE
from ..model.photos import MAX_BYTES, Photo, UnreadablePhoto
from .decoding import THUMBNAIL_SIDE, Facts, closer_look, first_look
from .files import content_hash, explain, read_file
from .isolation import WorkerLost, Workers
from .tasks import Failed, Fault, Pass, Recognised, Subject, Task

DECODING_SECONDS = 120


@dataclass(frozen=True)
class Loaded(Generic[Subject]):
    task: Task[Subject]
    hash: str
    photo: Photo
    facts: Facts


def load(
    kind: Pass, task: Task[Subject], decoders: Workers
) -> Loaded[Subject] | Recognised[Subject] | Failed[Subject]:
    content = _read(task)
    if isinstance(content, Failed):
        return content
    data, hash = content
    if hash in task.known_hashes and not task.retag:
        return Recognised(task.subject, hash)
    try:
        if kind is Pass.QUICK:
            photo, facts = decoders.call(first_look, data, _read_sidecars(task))
        else:
            has_no_crops = len({each.view for each in task.stored}) == 1
            photo, facts = decoders.call(closer_look, data, THUMBNAIL_SIDE if has_no_crops else DETAIL_SIDE)
    except (UnreadablePhoto, WorkerLost) as error:
        return Failed(task.subject, str(error), Fault.CONTENT)
    except MemoryError:
        return Failed(task.subject, "there is not enough memory to decode it", Fault.ACCESS)
    if hash in task.known_hashes or facts.fingerprint == task.known_fingerprint:
        return Recognised(task.subject, hash, facts)
    return Loaded(task, hash, photo, facts)


def _read(task: Task[Subject]) -> tuple[bytes, str] | Failed[Subject]:
    if (task.size or 0) > MAX_BYTES:
        return Failed(
            task.subject, f"the file is larger than the limit of {MAX_BYTES >> 30} GB", Fault.CONTENT
        )
    failure = Failed(task.subject, "it is offline", Fault.UNSETTLED)
    for address in task.addresses:
        try:
            data = read_file(address)
        except OSError as error:
            fault = Fault.UNSETTLED if isinstance(error, FileNotFoundError) else Fault.ACCESS
            failure = Failed(task.subject, explain(error), fault)
            continue
        hash = content_hash(data)
        if task.size in (None, len(data)) and task.hash in (None, hash):
            return data, hash
        failure = Failed(task.subject, "the file has changed since it was found", Fault.UNSETTLED)
    return failure


def _read_sidecars(task: Task[Subject]) -> list[bytes]:
    sidecars = []
    for address in task.sidecars:
        with suppress(OSError):  # The photo is still worth having without its keywords.
            sidecars.append(read_file(address))
    return sidecars
