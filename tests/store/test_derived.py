import os
import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import pytest

from attrsearch.store import synchroniser
from attrsearch.store.copying import copy_library
from attrsearch.store.derived import building, merging
from attrsearch.store.library import Library
from attrsearch.store.records import Anchor, CorrectionKind, TextField
from support.records import in_snapshot, in_tables, objects_that_may_be, record, store

only_sqlite = pytest.mark.parametrize("database_url", [None], ids=["sqlite"])


def segment_files(library):
    return sorted(library.folder.glob("derived/*/*/*.segment"))


def test_an_empty_library_has_an_empty_snapshot(library):
    snapshot = library.snapshot()
    assert (snapshot.generation, snapshot.object_count, len(snapshot.starts)) == (None, 0, 0)
    assert snapshot.values(TextField.TAG) == {}
    assert len(objects_that_may_be(snapshot, "bird")) == len(snapshot.vectors.nearest([1.0], 5)[0]) == 0


def test_the_files_agree_with_the_tables_after_any_history(library, database_url, monkeypatch):
    monkeypatch.setattr(merging, "INDEXED_FROM", 200)
    seeded, names = random.Random(1), [str(number) for number in range(25)]
    with Library.open(library.folder, database_url) as other:
        for step in range(40):
            some = seeded.sample(names, seeded.randint(1, 5))
            match seeded.randrange(6) if step else 5:
                case 0:
                    library.files.remove(1, [f"{name}.jpg" for name in some])
                case 1:
                    library.photos.drop_unlocated()
                case 2:
                    library.corrections.add(Anchor(some[0], None, "photo"), CorrectionKind.HAS, "wet")
                case _:
                    store(library, *(record(name, version=step) for name in some))
            if seeded.random() < 0.6:
                assert in_snapshot(seeded.choice([library, other])) == in_tables(library)
    assert len(library.snapshot().segments) == len(segment_files(library)) <= 10


@only_sqlite
def test_a_snapshot_is_reused_until_something_changes_and_is_never_changed(library):
    store(library, record("a"))
    snapshot = library.snapshot()
    costs = snapshot.costs(0).copy()
    assert library.snapshot() is snapshot
    for version in range(1, 6):
        store(library, record("a", version=version))
        assert library.snapshot() is not snapshot
    assert np.array_equal(snapshot.costs(0), costs)


@only_sqlite
def test_adding_photos_leaves_a_large_segment_alone(library):
    store(library, *(record(str(number)) for number in range(400)))
    [large] = library.snapshot().segments
    for name in "abcdefghij":
        store(library, record(name))
        library.tidy()
    assert library.snapshot().segments[0] is large
    assert len(library.snapshot().segments) <= 4


@only_sqlite
def test_a_long_rebuild_merges_as_it_goes(library, monkeypatch):
    monkeypatch.setattr(building, "PHOTOS_AT_ONCE", 2)
    monkeypatch.setattr(synchroniser, "_MOST_UNMERGED", 5)
    monkeypatch.setattr(merging, "INDEXED_FROM", 10**6)
    monkeypatch.setattr(merging, "LARGEST", 60)
    store(library, *(record(str(number)) for number in range(40)))
    assert in_snapshot(library) == in_tables(library)


@only_sqlite
def test_columns_can_be_read_for_any_rows_in_any_order(library):
    for batch in (range(100), range(100, 103)):
        store(library, *(record(str(number)) for number in batch))
        snapshot = library.snapshot()
    assert len(snapshot.segments) == 2
    rows = np.random.default_rng(0).integers(snapshot.object_count, size=900)
    assert np.array_equal(snapshot.costs(3, rows), snapshot.costs(3)[rows])
    assert np.array_equal(snapshot.rows_of(snapshot.object_ids(rows)), rows)
    assert snapshot.rows_of([0, 10**6]).tolist() == snapshot.photo_rows_of([-5, 10**6]).tolist() == [-1, -1]
    assert np.array_equal(snapshot.photo_of[snapshot.starts], range(103))
    assert np.array_equal(np.flatnonzero(snapshot.origins == 0), snapshot.starts)
    assert snapshot.shares[1] == pytest.approx(90 * 120 / 640 / 480, rel=1e-3)
    queries = np.random.default_rng(1).normal(size=(2, 24))
    exact = snapshot.vectors.at(rows) @ queries.T
    assert np.allclose(snapshot.vectors.similarities(queries, rows), exact, atol=1e-4)
    assert np.allclose(
        snapshot.vectors.similarities(queries[0])[rows], exact[:, 0], atol=np.linalg.norm(queries[0]) / 127
    )
    with pytest.raises(IndexError):
        snapshot.costs(0, [-1])


@only_sqlite
def test_the_probabilities_of_several_nouns_add_up(library):
    store(library, record("a", ("dog", (0, 0, 9, 9)), ("cup", (9, 9, 9, 9))))
    costs = library.snapshot().noun_costs(["dog", "pet", "dog", "unicorn"])
    assert np.array_equal(library.snapshot().noun_costs(["pet", "dog"], [2, 0, 1]), costs[[2, 0, 1]])
    assert np.exp(costs / -32) == pytest.approx([0.25, 0.625, 0.125], rel=0.03)


def flip_a_byte(path):
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(b"\xa5\x5a")


DAMAGE = {
    "segment deleted": lambda segment: segment.unlink(),
    "segment emptied": lambda segment: segment.write_bytes(b""),
    "segment cut short": lambda segment: os.truncate(segment, 100),
    "segment overwritten": flip_a_byte,
    "manifest deleted": lambda segment: segment.with_name("manifest.json").unlink(),
    "manifest overwritten": lambda segment: flip_a_byte(segment.with_name("manifest.json")),
    "manifest of another kind": lambda segment: segment.with_name("manifest.json").write_text("[1]"),
    "everything deleted": lambda segment: shutil.rmtree(segment.parents[2]),
}


@only_sqlite
@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_files_are_made_again(library, damage):
    store(library, record("a"), record("b"))
    expected = in_snapshot(library)
    if os.name == "nt":
        library.derived.close()  # Windows lets nobody change a file that is mapped.
    DAMAGE[damage](segment_files(library)[0])
    assert in_snapshot(library) == expected
    with Library.open(library.folder) as other:
        assert in_snapshot(other) == expected


def test_files_from_another_history_are_not_trusted(tmp_path):
    with Library.open(tmp_path / "used") as used, Library.open(tmp_path / "backup") as backup:
        store(used, record("a"))
        copy_library(used, backup)
        store(used, record("b"))
        store(backup, record("c"))
        assert used.snapshot().revision == backup.snapshot().revision
    shutil.copy(tmp_path / "backup" / "library.sqlite", tmp_path / "used")
    with Library.open(tmp_path / "used") as restored:
        assert in_snapshot(restored) == in_tables(restored)
        assert sorted(in_tables(restored)) == ["a", "c"]


WRITER = """
import sys
from attrsearch.store.library import Library
from support.records import objects_that_may_be, record, store

with Library.open(*sys.argv[1:]) as library, library.writing():
    for step in range(1, 11):
        sys.stdin.read(3)  # Each of the readers has seen the last step, and goes on reading during this one.
        dogs = [("dog", (step, 0, 9, 9))] * step
        store(library, record("a", *dogs), record("b", *dogs), record(str(step), ("cup", (0, 0, 9, 9))))
        library.tidy()
"""


def test_threads_see_only_whole_writes_of_another_process(library, database_url):
    command = [sys.executable, "-c", WRITER, library.folder, *filter(None, [database_url])]
    with subprocess.Popen(command, cwd=Path(__file__).parents[1], stdin=subprocess.PIPE, bufsize=0) as writer:

        def read():
            steps = []
            while 10 not in steps and not writer.poll():
                snapshot = library.snapshot()
                step = max(snapshot.live_photos.sum() - 2, 0)
                dogs = objects_that_may_be(snapshot, "dog")
                assert snapshot.live[dogs].sum() == (2 * step + 2 if step else 0)
                if steps[-1:] != [step]:
                    steps.append(step)
                    if step < 10:
                        writer.stdin.write(b".")
                time.sleep(0.02)
            return steps

        with ThreadPoolExecutor(3) as pool:
            readers = [pool.submit(read) for _ in range(3)]
            if any(each.exception() for each in wait(readers, return_when=FIRST_EXCEPTION).done):
                writer.kill()
    assert [each.result() for each in readers] == [list(range(11))] * 3
    assert writer.returncode == 0
