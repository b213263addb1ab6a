"""A real S3 server, moto's, on loopback. Clients get dummy credentials and look for no others."""

import importlib
import logging
import os
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field

import pytest
from werkzeug.serving import make_server


def need(module):
    """Skips where an extra is not installed, except in CI."""
    return importlib.import_module(module) if os.environ.get("CI") else pytest.importorskip(module)


@dataclass
class Bucket:
    url: str = "s3://photos"
    filesystem: object = None
    downloads: list = field(default_factory=list)
    listings: int = 0
    refuses: object = None
    """Called with the name of each file that is asked for. If it gives True, the answer is "slow down"."""

    def upload(self, folder):
        for path in folder.rglob("*.*"):
            self.filesystem.pipe_file(f"{self.url}/{path.relative_to(folder).as_posix()}", path.read_bytes())


@contextmanager
def serving(monkeypatch, tmp_path):
    s3fs, moto = need("s3fs"), need("moto.moto_server.werkzeug_app")
    bucket, s3 = Bucket(), moto.create_backend_app("s3")

    def application(request, respond):
        if request["REQUEST_METHOD"] == "GET" and "list-type" in request["QUERY_STRING"]:
            bucket.listings += 1
        elif request["REQUEST_METHOD"] == "GET" and request["PATH_INFO"].count("/") > 1:
            name = request["PATH_INFO"].rpartition("/")[2]
            if bucket.refuses and bucket.refuses(name):
                respond("503 Slow Down", [])
                return [b"<Error><Code>SlowDown</Code><Message>Slow down</Message></Error>"]
            bucket.downloads.append(name)
        return s3(request, respond)

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, application, threaded=True)
    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
        monkeypatch.delenv(name)
    settings = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.port}",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(tmp_path / "none"),
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "none"),
        "MOTO_S3_DEFAULT_MAX_KEYS": "3",
        "no_proxy": "127.0.0.1",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    s3fs.S3FileSystem.clear_instance_cache()
    bucket.filesystem = s3fs.S3FileSystem(use_listings_cache=False)
    bucket.filesystem.mkdir(bucket.url)
    try:
        yield bucket
    finally:
        bucket.refuses = None
        bucket.filesystem.rm(bucket.url, recursive=True)
        server.shutdown()
        s3fs.S3FileSystem.clear_instance_cache()
