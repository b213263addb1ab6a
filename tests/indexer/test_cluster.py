import os
import subprocess
import sys

import pytest

from attrsearch import indexer
from attrsearch.indexer.pipeline import Hardware
from support.albums import assert_same, fill, held, put, skipped
from support.buckets import need
from support.clusters import kill, kill_node, two_nodes

need("ray.data")

from attrsearch.indexer.cluster import Pool, plan_pool  # noqa: E402


@pytest.mark.parametrize(
    ("nodes", "hardware", "pool"),
    [
        ([{"CPU": 2}], Hardware(), Pool(1, 2, gpu=False)),
        ([{}, {"CPU": 16}, {"CPU": 8}], Hardware(), Pool(6, 4, gpu=False)),
        ([{"CPU": 2}, {"CPU": 16}], Hardware(threads=8), Pool(2, 8, gpu=False)),
        ([{"CPU": 4}, {"CPU": 32, "GPU": 4}, {"CPU": 12, "GPU": 1}], Hardware(), Pool(5, 8, gpu=True)),
        ([{"CPU": 8, "GPU": 1}], Hardware("cpu"), Pool(2, 4, gpu=False)),
    ],
)
def test_the_pool_fits_the_nodes(nodes, hardware, pool):
    assert plan_pool(nodes, hardware) == pool


@pytest.mark.skipif(os.name != "posix", reason="Ray has several nodes on one machine only on POSIX systems")
def test_ray_gives_what_a_local_run_does_although_workers_the_driver_and_a_node_are_lost(
    index, photos, library, tmp_path, tiny_model, other_model, bucket, monkeypatch
):
    put(fill(photos, 24) / "broken.jpg", b"?"), put(photos / "copy.jpg", 0)
    index(photos, library=tmp_path / "local", quick=False)
    bucket.upload(photos)
    with two_nodes(monkeypatch) as cluster:

        def start(*words):
            program = [sys.executable, "-P", "-c", "from attrsearch.cli.main import main; main()"]
            return subprocess.Popen(
                [*program, *map(str, words), "--library", library, "--ray", cluster.address]
            )

        def lose_workers():
            lost.extend(cluster.actors())
            kill(*lost)

        def on_download(name):
            for mishap in [each for each in mishaps if each[0] <= len(bucket.downloads)]:
                mishaps.remove(mishap)
                mishap[1]()

        # The quick pass makes 26 downloads and some repeats, so only the first mishap falls in it.
        lost, bucket.refuses = [], on_download
        mishaps = [(12, lose_workers), (45, lambda: driver.kill())]
        driver = start("index", bucket.url, "--model", tiny_model)
        assert driver.wait(400) == -9
        assert (len(lost), len(held(library))) == (2, 25)

        mishaps = [(len(bucket.downloads) + 2, lambda: kill_node(cluster.second))]
        assert start("index").wait(400) == 0
        assert cluster.second.poll() is not None
        assert_same(held(library), held(tmp_path / "local"))
        assert (
            skipped(library) == skipped(tmp_path / "local") == {"broken.jpg": skipped(library)["broken.jpg"]}
        )

        indexer.refresh(other_model, library=tmp_path / "local")
        assert start("refresh", "--model", other_model).wait(400) == 0
        assert_same(held(library), held(tmp_path / "local"))
        assert cluster.strays.read_text() == ""
