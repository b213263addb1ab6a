"""Counts of what a library holds."""

from collections.abc import Sequence

from sqlalchemy import Connection, exists, func, select

from .files import IS_LOCATED, count_skipped
from .generations import read_active
from .records import Progress, RootStatus, Stage, Status
from .roots import read_roots
from .schema import files, photos


def read_status(connection: Connection, progress: Sequence[Progress], writing: bool, paused: bool) -> Status:
    by_stage = select(photos.c.stage, func.count(), func.sum(photos.c.object_count)).where(IS_LOCATED)
    stages = connection.execute(by_stage.group_by(photos.c.stage)).all()
    by_root = select(files.c.root_id, func.count(files.c.photo_id.distinct())).group_by(files.c.root_id)
    in_root = {row[0]: row[1] for row in connection.execute(by_root)}
    roots = read_roots(connection).values()
    generation = read_active(connection)
    return Status(
        photos=sum(count for _, count, _ in stages),
        objects=sum(int(objects) for _, _, objects in stages),
        stages=dict.fromkeys(Stage, 0) | {Stage(stage): count for stage, count, _ in stages},
        offline=_count_offline(connection, [root.id for root in roots if not root.online]),
        skipped=count_skipped(connection),
        roots=tuple(RootStatus(root, in_root.get(root.id, 0)) for root in roots),
        model=generation.identity if generation else None,
        progress=tuple(progress),
        writing=writing,
        paused=paused,
    )


def _count_offline(connection: Connection, offline_roots: list[int]) -> int:
    other = files.alias()
    elsewhere = exists().where(other.c.photo_id == files.c.photo_id, other.c.root_id.not_in(offline_roots))
    query = select(func.count(files.c.photo_id.distinct())).where(
        files.c.root_id.in_(offline_roots), ~elsewhere
    )
    return connection.execute(query).scalar_one()
