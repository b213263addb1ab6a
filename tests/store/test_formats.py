"""A library of any released format opens whole."""

import json
import shutil

import pytest

from attrsearch import indexer
from attrsearch.search import Searcher
from attrsearch.store import schema
from attrsearch.store.copying import copy_library
from attrsearch.store.library import Library
from attrsearch.store.verifying import verify
from support.formats import FIXTURES, contents


@pytest.fixture(params=schema.VERSIONS)
def stored(request, tmp_path, database_url):
    shutil.unpack_archive(FIXTURES / f"library-{request.param}.zip", tmp_path)
    if database_url:
        with Library.open(tmp_path / "library") as old, Library.open(old.folder, database_url) as new:
            copy_library(old, new)
    with Library.open(tmp_path / "library", database_url, create=False) as library:
        yield library


def test_it_holds_and_finds_what_it_did(stored, tmp_path):
    assert verify(stored) == []
    assert contents(stored) == json.loads((tmp_path / "contents.json").read_bytes())
    best = {
        "red bird": "robin.jpg",
        "my-robin": "robin.jpg",
        "wet bus": "été/bus.jpg",
        "plate": "été/bus.jpg",
    }
    for query, path in best.items():
        assert Searcher(stored).search(query).hits[0].path == f"s3://album/{path}"


def test_it_knows_its_photos_again(stored, tmp_path, database_url):
    stored.roots.move(1, str(tmp_path / "photos"))
    report = indexer.index(library=stored.folder, database=database_url, quick=True)
    assert (report.found, report.recognised, report.added) == (4, 4, 0)
