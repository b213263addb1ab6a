import csv
import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import click
import pytest
from click.testing import CliRunner
from pycocotools import mask as coco

from attrsearch.cli.main import main
from attrsearch.model.checkpoint import Checkpoint
from attrsearch.search import Searcher
from support.libraries import add_photos, build_library, photo
from support.staging import prop, scene


@pytest.fixture
def run(staged, tmp_path):
    staged(
        **{
            "red bird.jpg": scene([prop("bird", {"red": 0.9, "small": 0.8}, (10, 20, 30, 40))]),
            "blue\nbird.jpg": scene([prop("bird", {"blue": 0.9})]),
        }
    )
    return lambda *arguments: CliRunner().invoke(
        main, ["search", "--library", tmp_path / "library", *arguments]
    )


def test_json_gives_each_object_with_its_mask(run, tmp_path):
    (hit,) = map(json.loads, run("small red bird", "--format", "json").stdout.splitlines())
    (bird,) = hit["objects"]

    assert hit["photo"] == bird["photo"] == str(tmp_path / "photos" / "red bird.jpg")
    assert (bird["object_name"], bird["box"]) == ("bird", [10, 20, 30, 40])
    assert coco.toBbox(bird["mask"]).tolist() == [10, 20, 30, 40]
    assert bird["attributes"] == pytest.approx({"red": 0.9, "small": 0.8}, rel=0.02)


def test_the_table_draws_a_line_under_the_good_matches(run):
    good, line, weak = run("red", "bird", "--all").stdout.splitlines()

    assert re.search(r"red bird.jpg  bird: bird [01]\.\d\d, red [01]\.\d\d$", good)
    assert "weak matches" in line
    assert "blue\\nbird.jpg" in weak


def test_other_formats(run, tmp_path):
    assert run("red bird", "--format", "paths").stdout == f"{tmp_path / 'photos' / 'red bird.jpg'}\n"
    assert len(list(csv.DictReader(io.StringIO(run("bird", "--format", "csv").stdout)))) == 2
    assert len(json.loads(run("bird", "--format", "coco", "--limit", "1").stdout)["annotations"]) == 1


def test_a_name_with_a_line_break_is_never_split(run, tmp_path):
    plain, whole = (run("bird", "--format", "paths", *more) for more in ([], ["--null"]))
    paths = [str(tmp_path / "photos" / name) for name in ("red bird.jpg", "blue\nbird.jpg")]

    assert (plain.exit_code, plain.stdout.splitlines()) == (1, paths[:1])
    assert "blue\\nbird.jpg" in plain.stderr
    assert (whole.exit_code, sorted(whole.stdout.split("\0"))) == (0, sorted(["", *paths]))


def in_a_process(library, *words, **options):
    command = [sys.executable, "-c", "from attrsearch.cli.main import main; main()", "search", *words]
    return subprocess.run([*command, "--library", library], stderr=subprocess.PIPE, check=False, **options)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no device that is always full")
def test_a_full_disk_gives_a_message(run, tmp_path):
    with Path("/dev/full").open("wb") as full:
        done = in_a_process(tmp_path / "library", "bird", "--format", "csv", stdout=full)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith(b"Error: Cannot write the output: No space")
    assert b"Traceback" not in done.stderr


def test_redirected_output_is_utf8_whatever_the_code_page(run, tmp_path):
    with Searcher.open(tmp_path / "library") as searcher:
        add_photos(searcher.library, [photo("東京.jpg", prop("tram"))])
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert (
        "東京.jpg"
        in in_a_process(tmp_path / "library", "tram", stdout=subprocess.PIPE, env=windows).stdout.decode()
    )


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["search", "name:*", "*"], ("name:*", "*")),
        (["index", "--exclude", "*.png", "."], ("*.png",)),
        (["describe", "*.png"], ("a.png",)),
    ],
)
def test_on_windows_only_the_names_of_files_are_expanded(tmp_path, monkeypatch, words, expected):
    (tmp_path / "a.png").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["attrsearch", *words])
    monkeypatch.setattr(main.get_command(None, words[0]), "callback", lambda **options: options)
    assert expected in main(standalone_mode=False).values()


def test_notes_go_to_standard_error(run):
    result = run("find a purple giraffe", "--explain")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "giraffe (noun)" in result.stderr
    assert "Ignored: find" in result.stderr
    assert "No good match" in result.stderr


@pytest.mark.parametrize("words", [["bird", "-blue", "-hat"], ["-blue bird"]])
def test_a_leading_minus_is_no_option(run, words):
    assert run(*words, "--format", "paths").stdout.endswith("red bird.jpg\n")


def test_topics_rank_every_photo(run, tmp_path):
    (tmp_path / "topics.tsv").write_bytes("t1\tred bird\r\n\r\nt2\tblue bird\r\n".encode("utf-8-sig"))
    lines = [
        line.split()
        for line in run("--topics", tmp_path / "topics.tsv", "--format", "trec").stdout.splitlines()
    ]

    assert [(topic, photo.rsplit("photos")[-1][1:], rank) for topic, _, photo, rank, _, _ in lines] == [
        ("t1", "red%20bird.jpg", "1"),
        ("t1", "blue%0Abird.jpg", "2"),
        ("t2", "blue%0Abird.jpg", "1"),
        ("t2", "red%20bird.jpg", "2"),
    ]
    assert float(lines[0][4]) > float(lines[1][4]) > 0


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ([], 2, "Give a QUERY"),
        (["bird", "--limt", "3"], 2, "--limt"),
        (["bird", "--same", "color"], 2, "needs --like"),
        (["bird", "--format", "trec", "--sort", "newest"], 2, "by relevance"),
        (["bird after:1/2/2024"], 2, "year first"),
        (["bird", "--library", "nowhere"], 1, "no library"),
    ],
)
def test_misuse_and_failure(run, arguments, status, cause):
    result = run(*arguments)
    assert (result.exit_code, cause in result.stderr) == (status, True)


def test_words_of_the_vocabulary_load_no_network(run, tmp_path):
    script = (
        "import sys; from attrsearch.cli.main import main;"
        "main(['search', 'red bird or kitchen table', '--library', sys.argv[1]], standalone_mode=False);"
        "print(sorted({'torch', 'faiss', 'transformers', 'scipy'} & set(sys.modules)))"
    )
    printed = subprocess.run(
        [sys.executable, "-c", script, tmp_path / "library"], capture_output=True, check=True, text=True
    )
    assert "red bird.jpg" in printed.stdout
    assert printed.stdout.endswith("[]\n")


def test_other_words_go_through_the_text_encoder(tiny_model, tmp_path):
    from attrsearch.model.query_encoder import query_encoder

    checkpoint = Checkpoint.open(tiny_model)
    phrases = {"zebu": "dog", "qqqq wwww": "cat"}
    vectors = query_encoder(checkpoint)(list(phrases))
    props = [prop(noun, vector=vector) for noun, vector in zip(phrases.values(), vectors, strict=True)]
    build_library(tmp_path / "library", [photo("a", *props)], root=tmp_path, model=tiny_model).close()

    with Searcher.open(tmp_path / "library") as searcher:
        best = {each: searcher.search(each, weak=True).hits[0].objects[0].name for each in phrases}
    assert best == phrases
