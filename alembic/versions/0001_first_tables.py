"""The first tables."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.types import TypeEngine

revision = "0001"
down_revision = None

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def key(name: str, *references: sa.ForeignKey) -> sa.Column:
    return sa.Column(name, Id, *references, primary_key=True, autoincrement=False)


def part_of(column: str) -> sa.ForeignKey:
    return sa.ForeignKey(column, ondelete="CASCADE")


def required(kind: type[TypeEngine] | TypeEngine, *names: str) -> list[sa.Column]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def anchor() -> list[sa.Column]:
    box = [sa.Column(name, sa.Double) for name in ("x", "y", "width", "height")]
    return [*required(sa.Text, "photo_hash"), *box, *required(sa.Text, "noun")]


def upgrade() -> None:
    create_bookkeeping()
    create_photos()
    create_generations()
    create_user_data()
    for table, column in (
        ("changes", "revision"),
        ("files", "size"),
        ("files", "photo_id"),
        ("objects", "photo_id"),
        ("marks", "concept_id"),
        ("marks", "photo_hash"),
        ("corrections", "photo_hash"),
    ):
        op.create_index(f"{table}_by_{column}", table, [column])
    for name, table, columns, condition in (
        ("files_skipped", "files", ["root_id", "path"], sa.text("skip_reason IS NOT NULL")),
        ("scores_carried", "scores", ["generation_id", "photo_id"], sa.text("carried")),
    ):
        op.create_index(name, table, columns, sqlite_where=condition, postgresql_where=condition)
    if op.get_bind().dialect.name == "postgresql":
        # These do not compress, and trying would halve the writer's speed.
        for column in ("costs", "vector_codes", "embedding_codes"):
            op.execute(f"ALTER TABLE scores ALTER COLUMN {column} SET STORAGE EXTERNAL")
        op.execute("ALTER TABLE thumbnails ALTER COLUMN image SET STORAGE EXTERNAL")


def create_bookkeeping() -> None:
    state = op.create_table(
        "state",
        key("id"),
        *required(sa.BigInteger, "revision"),
        sa.Column("generation_id", Id),
        *required(sa.Boolean, "paused"),
    )
    op.bulk_insert(state, [{"id": 1, "revision": 0, "paused": False}])
    op.create_table(
        "counters", sa.Column("name", sa.Text, primary_key=True), *required(sa.BigInteger, "last")
    )
    op.create_table("revisions", key("number"), *required(sa.Text, "token"))
    op.create_table("changes", key("photo_id"), *required(sa.BigInteger, "revision"))
    op.create_table(
        "jobs",
        sa.Column("name", sa.Text, primary_key=True),
        *required(sa.BigInteger, "done"),
        sa.Column("total", sa.BigInteger),
        *required(sa.Double, "started", "updated"),
        *required(sa.Boolean, "finished"),
        sa.Column("error", sa.Text),
    )


def create_photos() -> None:
    op.create_table(
        "roots",
        key("id"),
        sa.Column("address", sa.LargeBinary, nullable=False, unique=True),
        *required(sa.Boolean, "online", "listed"),
        *required(sa.Text, "excludes"),
    )
    op.create_table(
        "photos",
        key("id"),
        sa.Column("hash", sa.Text, nullable=False, unique=True),
        *required(sa.Integer, "width", "height", "object_count"),
        sa.Column("taken", sa.Text),
        *required(sa.Text, "stage", "tags", "fingerprint", "recipe"),
    )
    op.create_table(
        "files",
        key("root_id", part_of("roots.id")),
        sa.Column("path", sa.LargeBinary, primary_key=True),
        *required(sa.BigInteger, "size", "mtime_ns"),
        *required(sa.Text, "stamp"),
        sa.Column("photo_id", Id, part_of("photos.id")),
        sa.Column("skip_reason", sa.Text),
    )
    op.create_table("thumbnails", key("photo_id", part_of("photos.id")), *required(sa.LargeBinary, "image"))
    op.create_table(
        "objects",
        key("id"),
        *required(Id, "photo_id"),
        *required(sa.Integer, "position"),
        *required(sa.Text, "name"),
        *required(sa.SmallInteger, "origin"),
        *required(sa.Double, "x", "y", "width", "height", "view_x", "view_y", "view_width", "view_height"),
        *required(sa.Text, "nouns"),
        *required(sa.LargeBinary, "noun_probabilities", "footprint"),
        sa.Column("instance_id", sa.Text),
        sa.Column("mask", sa.LargeBinary),
    )


def create_generations() -> None:
    op.create_table(
        "generations",
        key("id"),
        sa.Column("identity", sa.Text, nullable=False, unique=True),
        *required(sa.Text, "attributes"),
        *required(sa.Integer, "vector_size", "embedding_size"),
    )
    op.create_table(
        "model_files",
        key("generation_id", part_of("generations.id")),
        sa.Column("name", sa.Text, primary_key=True),
        *required(sa.BigInteger, "checksum"),
        *required(sa.LargeBinary, "content"),
    )
    op.create_table(
        "scores",
        key("photo_id", part_of("photos.id")),
        key("generation_id", part_of("generations.id")),
        *required(sa.Boolean, "carried"),
        *required(sa.BigInteger, "checksum"),
        *required(sa.LargeBinary, "costs", "vector_codes", "embedding_codes"),
    )


def create_user_data() -> None:
    op.create_table(
        "concepts",
        key("id"),
        sa.Column("folded_name", sa.Text, nullable=False, unique=True),
        *required(sa.Text, "name"),
        *required(sa.Double, "updated"),
        *required(sa.LargeBinary, "data"),
    )
    op.create_table(
        "marks",
        key("id"),
        sa.Column("concept_id", Id, part_of("concepts.id"), nullable=False),
        *anchor(),
        *required(sa.Boolean, "positive"),
        sa.Column("data", sa.LargeBinary),
    )
    op.create_table("corrections", key("id"), *anchor(), *required(sa.Text, "kind", "word"))
    op.create_table("searches", key("id"), *required(sa.Text, "name", "query"))
