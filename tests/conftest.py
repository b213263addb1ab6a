import os
from pathlib import Path

import pytest

from support.models import save_tiny_model

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"

# Converting a tiny model for OpenVINO takes longer than any test of it. Tests of real models undo this.
os.environ["ATTRSEARCH_RUNTIME"] = "torch"


@pytest.fixture(autouse=True)
def _by_marker(request, monkeypatch):
    if request.node.get_closest_marker("real_models"):
        monkeypatch.delenv("ATTRSEARCH_RUNTIME")
    if request.node.get_closest_marker("cuda") and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("there is no CUDA device")


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the real photos and labels are not in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """The folder of a checkpoint with a tiny random SigLIP, a tiny random detector and a few words."""
    return save_tiny_model(tmp_path_factory.mktemp("tiny-model"))
