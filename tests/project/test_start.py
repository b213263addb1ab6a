import ctypes
import io
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).parents[2]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has two builds")


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """`start` in a new folder on a machine with no driver, and what it asks of pip. Nothing is downloaded."""
    for name in ["start", "pyproject.toml", "requirements.txt"]:
        shutil.copy(ROOT / name, tmp_path)
    start = runpy.run_path(str(tmp_path / "start"))
    checkout = SimpleNamespace(install=start["install"], asked=[], builds=[], has_driver=False)
    checkout.settings_of_pip = b"global.index-url='https://mirror.example/simple'"

    def call(command, env=None, **_):
        if "venv" in command:
            start["PROGRAMS"].mkdir(parents=True, exist_ok=True)
            start["PYTHON"].touch()
            return 0
        checkout.asked.append(" ".join(command[len(start["PIP"]) :]).removeprefix("install --editable "))
        if "--editable" in command:
            checkout.builds.append(env["ATTRSEARCH_BUILD"])
        return int("no-such-package" in (tmp_path / "requirements.txt").read_text())

    def load(library):
        if not checkout.has_driver:
            raise OSError(library)

    monkeypatch.setattr(subprocess, "call", call)
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: SimpleNamespace(stdout=checkout.settings_of_pip))
    monkeypatch.setattr(ctypes, "CDLL", load)
    monkeypatch.delenv("ATTRSEARCH_BUILD", raising=False)
    monkeypatch.setenv("ATTRSEARCH_TORCH_INDEX", (tmp_path / "index").as_uri())
    return checkout


def have(tmp_path, *packages):
    for name in packages:
        (tmp_path / f".venv/lib/python3/site-packages/{name}.dist-info").mkdir(parents=True)


def test_it_installs_only_when_something_is_missing(checkout, tmp_path):
    for extras in [(), (), ("dev", "s3"), ("dev", "s3"), ()]:
        checkout.install(*extras)
    assert checkout.asked == [".", ".[dev,s3]"]
    (tmp_path / "requirements.txt").write_text("click\n")
    checkout.install()
    checkout.install("dev")
    assert checkout.asked[2:] == [".", ".[dev]"]


def test_uv_installs_unless_pip_has_settings_that_it_would_ignore(checkout):
    checkout.settings_of_pip = b"\n"
    checkout.install()
    assert [each.split()[:2] for each in checkout.asked] == [
        ["install", "uv"],
        ["install", "--compile-bytecode"],
    ]


def test_pip_takes_over_where_uv_fails(checkout, monkeypatch):
    checkout.settings_of_pip, call = b"", subprocess.call
    monkeypatch.setattr(
        subprocess, "call", lambda command, **more: command[2] == "uv" or call(command, **more)
    )
    checkout.install()
    assert checkout.asked == ["install uv", "."]


def test_a_failed_installation_is_tried_again(checkout, tmp_path):
    (tmp_path / "requirements.txt").write_text("no-such-package\n")
    for _ in range(2):
        with pytest.raises(SystemExit, match="installation failed"):
            checkout.install()
    assert checkout.asked == [".", "."]


@on_linux
def test_without_a_driver_it_takes_the_cpu_builds_until_there_is_one(checkout, tmp_path, monkeypatch):
    monkeypatch.setitem(checkout.install.__globals__, "urlopen", lambda *_, **__: io.BytesIO())
    checkout.install()
    assert checkout.asked == [f"install --extra-index-url {tmp_path.as_uri()}/index torch torchvision", "."]
    have(tmp_path, "faiss_cpu-1.1", "torch-2.6+cpu", "torchvision-0.21+cpu")
    checkout.has_driver = True
    checkout.install()
    assert checkout.asked[2:] == ["uninstall --yes faiss-cpu torch torchvision", "."]
    assert checkout.builds == ["cpu", "cuda"]


@on_linux
def test_an_index_that_cannot_be_reached_is_not_given_to_pip(checkout, capsys):
    checkout.install()
    assert (checkout.asked, checkout.builds) == (["."], ["cpu"])
    assert "cannot be reached" in capsys.readouterr().err


@on_linux
def test_a_cuda_build_stays_unless_the_other_is_asked_for(checkout, tmp_path, monkeypatch):
    have(tmp_path, "faiss_gpu-1.1", "torch-2.6")
    checkout.install()
    monkeypatch.setenv("ATTRSEARCH_BUILD", "cpu")
    checkout.install()
    assert (checkout.asked, checkout.builds) == ([".", "uninstall --yes faiss-gpu", "."], ["cuda", "cpu"])
