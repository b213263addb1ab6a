import subprocess
import sys

import faiss
import numpy as np
import pytest

from attrsearch.store.codecs import Scores
from attrsearch.store.derived import gpu, merging, shortlist
from attrsearch.store.library import Library
from support.records import ATTRIBUTES, record, store

SIZES = {"vectors": 260, "embeddings": 8}
EACH = 100


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    """An indexed segment with some dead rows, then a small one."""
    random = np.random.default_rng(0)
    centres = {space: random.normal(size=(40, size)) + 1 for space, size in SIZES.items()}

    def photo(number):
        spaces = [
            at[random.integers(40, size=EACH)] + random.normal(size=(EACH, at.shape[1]))
            for at in centres.values()
        ]
        scores = Scores.encode(np.ones((EACH, len(ATTRIBUTES))), *spaces)
        return record(str(number), *[("dog", (0, 0, 9, 9))] * (EACH - 1), scores=scores)

    with Library.open(tmp_path_factory.mktemp("library")) as library:
        library.generations.begin("wide", ATTRIBUTES, *SIZES.values(), {})
        count = merging.INDEXED_FROM // EACH + 40
        store(library, *map(photo, range(count)))
        library.tidy()
        store(library, *map(photo, range(10)))
        snapshot = library.snapshot()
    assert [bool(segment.shortlist) for segment in snapshot.segments] == [True, False]
    return snapshot


def recall(snapshot, space, k, among=None):
    vectors = getattr(snapshot, space)
    allowed = np.flatnonzero(snapshot.live if among is None else snapshot.live & among)
    exact = vectors.at(allowed)
    found = []
    for query in np.random.default_rng(1).normal(size=(8, SIZES[space])):  # Far from the data, as text is.
        rows, similarities = vectors.nearest(query, k, among)
        assert len(rows) == len(set(rows) & set(allowed)) == min(k, len(allowed))
        assert np.allclose(similarities, vectors.at(rows) @ query, atol=1e-4)
        assert (np.diff(similarities) <= 0).all()
        found.append(np.isin(allowed[np.argsort(-exact @ query)[:k]], rows).mean())
    return np.mean(found)


@pytest.mark.parametrize("space", SIZES)
@pytest.mark.parametrize("k", [1, 100, 3000])
def test_the_nearest_live_rows_are_found(snapshot, space, k):
    assert recall(snapshot, space, k) >= 0.98


@pytest.mark.parametrize("every", [2, 50, 1000])
def test_a_filter_is_kept_to_however_little_it_leaves(snapshot, every):
    assert recall(snapshot, "vectors", 50, np.arange(snapshot.object_count) % every == 0) >= 0.98


def test_a_filter_that_shuts_out_everything_near_still_gives_the_best_of_the_rest(snapshot):
    query = snapshot.vectors.at([5000])[0]
    similarities = snapshot.vectors.similarities(query[None])[:, 0]
    among = snapshot.live & (similarities < np.median(similarities))
    assert np.allclose(snapshot.vectors.nearest(query, 10, among)[1], np.sort(similarities[among])[::-1][:10])


def test_on_macos_faiss_comes_after_the_openmp_of_torch_and_keeps_to_one_thread(tmp_path, monkeypatch):
    monkeypatch.delenv("KMP_DUPLICATE_LIB_OK", raising=False)  # Importing scikit-learn sets it.
    (tmp_path / "torch/lib").mkdir(parents=True)
    (tmp_path / "torch/__init__.py").touch(), (tmp_path / "torch/lib/libomp.dylib").touch()
    (tmp_path / "faiss.py").write_text(
        "import os; print(os.environ['KMP_DUPLICATE_LIB_OK']); omp_set_num_threads = print"
    )
    script = (
        "import ctypes, os, sys; from attrsearch.store.derived.shortlist import load_faiss\n"
        "sys.platform, ctypes.CDLL = 'darwin', lambda path: print(os.path.basename(path))\n"
        "load_faiss()"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output.split() == ["libomp.dylib", "TRUE", "1"]


@pytest.mark.cuda
def test_the_gpu_finds_the_same_rows(snapshot):
    if not faiss.get_num_gpus():
        pytest.skip("this FAISS has no GPU support")
    assert recall(snapshot, "vectors", 50) >= 0.98
    assert snapshot.segments[0].shortlist._on_gpu is not None
    assert recall(snapshot, "vectors", 2100) >= 0.98  # More than the GPU can give.


def test_a_driver_on_which_faiss_aborts_leaves_searches_on_the_cpu(monkeypatch, caplog):
    monkeypatch.setattr(gpu, "_has_driver", lambda: True)
    monkeypatch.setattr(gpu, "_TRIAL", "import os; os.abort()")
    assert not gpu.is_usable.__wrapped__(0)
    assert "searches run on the CPU" in caplog.text


@pytest.mark.parametrize(("device", "asked"), [("cpu", []), ("mps", []), (None, [0]), ("CUDA:1", [1])])
def test_the_gpu_is_asked_only_where_the_device_allows_it(snapshot, monkeypatch, device, asked):
    tried = []
    monkeypatch.setattr(shortlist, "is_usable", tried.append)
    with Library.open(snapshot._database.file.parent, device=device) as library:
        for _ in range(4):
            library.snapshot().vectors.nearest(np.ones(SIZES["vectors"]), 10)
    assert tried == asked
