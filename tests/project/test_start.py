import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """`start` in a new folder, and what it asks pip to install. Nothing is downloaded."""
    for name in ["start", "pyproject.toml", "requirements.txt"]:
        shutil.copy(ROOT / name, tmp_path)
    start = runpy.run_path(str(tmp_path / "start"))
    targets = []

    def call(command, **_):
        if "venv" in command:
            start["PROGRAMS"].mkdir(parents=True, exist_ok=True)
            start["PYTHON"].touch()
            return 0
        targets.append(command[-1])
        return int("no-such-package" in (tmp_path / "requirements.txt").read_text())

    monkeypatch.setattr(subprocess, "call", call)
    return start["install"], targets


def test_it_installs_only_when_something_is_missing(checkout, tmp_path):
    install, targets = checkout
    for extras in [(), (), ("dev", "s3"), ("dev", "s3"), ()]:
        install(*extras)
    assert targets == [".", ".[dev,s3]"]
    (tmp_path / "requirements.txt").write_text("click\n")
    install()
    install("dev")
    assert targets[2:] == [".", ".[dev]"]


def test_a_failed_installation_is_tried_again(checkout, tmp_path):
    install, targets = checkout
    (tmp_path / "requirements.txt").write_text("no-such-package\n")
    for _ in range(2):
        with pytest.raises(SystemExit, match="installation failed"):
            install()
    assert targets == [".", "."]
