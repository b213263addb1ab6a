"""Photos' metadata and finder, given labels, albums, and what must not be lost: pictures and models.

Scores are rounded and deflated.
Columns are added in place. Making a table anew would delete all that refers to it.
"""

import json
import zlib

import numpy as np
import sqlalchemy as sa
from alembic import op
from sqlalchemy.types import TypeEngine

revision = "0002"
down_revision = "0001"

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")

# The store has this format too. It is spelled out here, so that a later format cannot change this migration.
LEVELS = np.array([
    0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 18, 21, 24, 27, 31, 35, 39,
    44, 49, 55, 61, 67, 74, 83, 92, 101, 110, 119, 128, 137, 146, 164, 182, 200, 218, 236, 255,
], np.uint8)  # fmt: skip
NEAREST_LEVEL = LEVELS[np.abs(np.arange(256)[:, None] - LEVELS).argmin(axis=1)]


def key(name: str, *references: sa.ForeignKey) -> sa.Column:
    return sa.Column(name, Id, *references, primary_key=True, autoincrement=False)


def part_of(column: str) -> sa.ForeignKey:
    return sa.ForeignKey(column, ondelete="CASCADE")


def required(kind: type[TypeEngine] | TypeEngine, *names: str) -> list[sa.Column]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def upgrade() -> None:
    extend_tables()
    pack_scores()
    create_tables()
    for table, column in (
        ("photos", "fingerprint"),
        ("labels", "label_set_id"),
        ("album_photos", "photo_hash"),
    ):
        op.create_index(f"{table}_by_{column}", table, [column])


def extend_tables() -> None:
    op.execute("ALTER TABLE photos RENAME COLUMN tags TO metadata")
    op.execute("""UPDATE photos SET metadata = '{"tags": ' || metadata || '}'""")
    op.add_column("photos", sa.Column("finder", sa.SmallInteger, nullable=False, server_default="1"))
    op.add_column("files", sa.Column("stale", sa.Boolean, nullable=False, server_default=sa.true()))
    op.add_column("scores", sa.Column("unscored", sa.Text))
    op.add_column("state", sa.Column("last_compared", Id, nullable=False, server_default="0"))
    op.execute("UPDATE state SET last_compared = (SELECT coalesce(max(id), 0) FROM photos)")
    for table in ("marks", "corrections"):
        op.add_column(table, sa.Column("instance_id", sa.Text))
        op.add_column(
            table, sa.Column("is_individual", sa.Boolean, nullable=False, server_default=sa.false())
        )


def pack_scores() -> None:
    """Damaged ones are left as they are, for `verify` to find."""
    connection = op.get_bind()
    one = "WHERE photo_id = :photo_id AND generation_id = :generation_id"
    read = sa.text(f"SELECT * FROM scores {one}")
    write = sa.text(
        "UPDATE scores SET costs = :costs, vector_codes = :vectors, embedding_codes = :embeddings, "
        f"checksum = :checksum, unscored = :unscored {one}"
    )
    of_generation = sa.text("SELECT photo_id, generation_id FROM scores WHERE generation_id = :id")
    for generation in connection.execute(sa.text("SELECT * FROM generations")).all():
        names = np.array(json.loads(generation.attributes))
        for place in connection.execute(of_generation, {"id": generation.id}).mappings().all():
            row = connection.execute(read, dict(place)).one()
            if zlib.crc32(row.costs + row.vector_codes + row.embedding_codes) != row.checksum:
                continue
            costs = np.frombuffer(row.costs, np.uint8).reshape(-1, len(names))
            whole = generation.vector_size
            blobs = {
                "costs": deflated(NEAREST_LEVEL.take(costs).tobytes()),
                "vectors": deflated(row.vector_codes[:whole], in_four_bits(row.vector_codes[whole:])),
                "embeddings": deflated(in_four_bits(row.embedding_codes)),
            }
            # Scores that were carried over gave every object the greatest cost for each new attribute.
            unscored = json.dumps(names[(costs == 255).all(axis=0)].tolist()) if row.carried else None
            checksum = zlib.crc32(b"".join(blobs.values()))
            connection.execute(write, {**place, **blobs, "checksum": checksum, "unscored": unscored})


def in_four_bits(codes: bytes) -> bytes:
    return ((np.minimum(np.frombuffer(codes, np.int8), 119) + np.int8(8)) & np.int8(-16)).tobytes()


def deflated(*parts: bytes) -> bytes:
    deflater = zlib.compressobj(memLevel=9, strategy=zlib.Z_HUFFMAN_ONLY)
    return (
        b"".join(deflater.compress(part) + deflater.flush(zlib.Z_BLOCK) for part in parts) + deflater.flush()
    )


def create_tables() -> None:
    op.create_table(
        "label_sets",
        key("id"),
        sa.Column("address", sa.LargeBinary, nullable=False, unique=True),
        *required(sa.Text, "format", "classes", "attributes"),
        *required(sa.LargeBinary, "document"),
    )
    op.create_table(
        "labels",
        key("photo_id", part_of("photos.id")),
        key("position"),
        sa.Column("label_set_id", Id, part_of("label_sets.id"), nullable=False),
        *required(sa.Text, "label"),
    )
    op.create_table(
        "albums",
        key("id"),
        sa.Column("folded_name", sa.Text, nullable=False, unique=True),
        *required(sa.Text, "name"),
    )
    op.create_table(
        "album_photos",
        key("id"),
        sa.Column("album_id", Id, part_of("albums.id"), nullable=False),
        *required(sa.Text, "photo_hash"),
        sa.UniqueConstraint("album_id", "photo_hash", name="album_photos_once"),
    )
    op.create_table(
        "lost_photos",
        sa.Column("hash", sa.Text, primary_key=True),
        *required(sa.Integer, "width", "height"),
        sa.Column("taken", sa.Text),
        *required(sa.Boolean, "sought"),
        *required(sa.LargeBinary, "miniature"),
    )
    op.create_table(
        "replaced_models",
        sa.Column("identity", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        *required(sa.Double, "replaced"),
        *required(sa.BigInteger, "checksum"),
        *required(sa.LargeBinary, "content"),
    )
