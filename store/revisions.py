"""The log of what changed, from which derived files catch up."""

import secrets
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, delete, select, update

from .schema import changes, revisions, state
from .sql import among, insert_rows


class Head(NamedTuple):
    """Where a library's history stands."""

    revision: int
    token: str | None
    generation_id: int | None


_HEAD = select(state.c.revision, revisions.c.token, state.c.generation_id).outerjoin_from(
    state, revisions, revisions.c.number == state.c.revision
)


def read_head(connection: Connection) -> Head:
    return Head(*connection.execute(_HEAD).one())


def log_revision(connection: Connection, photo_ids: Collection[int] = ()) -> None:
    """Takes the next revision, for a change to these photos or, with none, to where files are."""
    number = read_head(connection).revision + 1
    connection.execute(update(state).values(revision=number))
    insert_rows(connection, revisions, [(number, secrets.token_hex(8))])
    if photo_ids:
        connection.execute(delete(changes).where(among(connection, changes.c.photo_id, photo_ids)))
        insert_rows(connection, changes, [(photo_id, number) for photo_id in set(photo_ids)])


def is_in_history(connection: Connection, revision: int, token: str | None) -> bool:
    return connection.scalar(select(revisions.c.token).where(revisions.c.number == revision)) == token


def changed_since(connection: Connection, revision: int) -> list[int]:
    return sorted(connection.scalars(select(changes.c.photo_id).where(changes.c.revision > revision)))
