import pytest

from attrsearch.model.checkpoint import Checkpoint
from attrsearch.model.training import loop, resume
from support.training import attrsearch, draw_squares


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


@pytest.fixture(scope="session")
def arguments(squares, tiny_model):
    """Those of a short `train` with some settings changed."""

    def of(out, *changes, device="cpu"):
        labels = [squares / "train.json", "--val", squares / "val.json", "--cache", squares / device]
        sets = [f"--set={change}" for change in ("epochs=2", "batch_size=16", *changes)]
        return ["train", *labels, "--model", tiny_model, "--device", device, "--out", out, *sets]

    return of


@pytest.fixture
def train(arguments, tmp_path):
    def run(*changes, name="out", device="cpu", more=()):
        attrsearch(*arguments(tmp_path / name, *changes, device=device), *more)
        return Checkpoint.open(tmp_path / name)

    return run


@pytest.fixture
def die_after_save(monkeypatch):
    """Has runs save after every batch, and stops the one that makes the save with this number."""

    def arrange(number):
        saves, save = [], resume.SavedRun.save

        def save_and_die(*parts):
            saves.append(save(*parts))
            if len(saves) == number:
                raise KeyboardInterrupt

        monkeypatch.setattr(loop, "SAVE_EVERY", -1)
        monkeypatch.setattr(resume.SavedRun, "save", save_and_die)

    return arrange
