import pytest

from support.training import draw_squares


@pytest.fixture(scope="session")
def squares(tmp_path_factory):
    """A folder with train.json, val.json and their photos."""
    folder = tmp_path_factory.mktemp("squares")
    draw_squares(folder / "train.json", photos=24, seed=0)
    draw_squares(folder / "val.json", photos=10, seed=1)
    return folder


@pytest.fixture(autouse=True)
def _private_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("ATTRSEARCH_CACHE", str(tmp_path_factory.getbasetemp() / "training-cache"))
