import json
import os
import shutil
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from unittest.mock import create_autospec
from urllib.request import ProxyHandler, build_opener

import nltk
import numpy as np
import pytest

from labelgraph.errors import InputError, WordNetError
from labelgraph.wordnet import fetch, locate
from labelgraph.wordnet.cache import cached
from labelgraph.wordnet.database import WordNet, open_wordnet
from labelgraph.wordnet.parse import REQUIRED_FILES


@pytest.fixture
def miniature(tmp_path):
    """A WordNet of four nouns, two of which are each other's hypernym."""
    folder = tmp_path / "mini/wordnet"
    folder.mkdir(parents=True)
    for name in REQUIRED_FILES:
        (folder / name).write_text("")
    synsets = {
        10: ("thing", ""),
        20: ("Dog", "@ 00000010 n 0000"),
        30: ("hen", "@ 00000040 n 0000"),
        40: ("egg", "@ 00000030 n 0000"),
    }
    data = [f"{at:08} 05 n 01 {word} 0 {int(bool(up)):03} {up} | a {word}" for at, (word, up) in synsets.items()]
    (folder / "data.noun").write_text("\n".join(["  1 WordNet 0.1 Copyright", *data]))
    (folder / "index.noun").write_text(
        "\n".join(f"{word.lower()} n 1 0 1 0 {at:08}" for at, (word, _) in synsets.items())
    )
    return folder


@pytest.fixture
def bare_machine(tmp_path, monkeypatch):
    monkeypatch.setenv("LABELGRAPH_CACHE", str(tmp_path / "cache"))
    for name in ("LABELGRAPH_WORDNET", "LABELGRAPH_NO_FETCH", "WNSEARCHDIR", "WNHOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(locate, "SYSTEM_FOLDERS", ())
    monkeypatch.setattr(locate, "_nltk_folders", lambda: [tmp_path / "nltk_data"])


def zipped(folder, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.make_archive(target.with_suffix(""), "zip", folder.parent)
    return target


def test_references_and_forms_find_their_synsets():
    wordnet = open_wordnet()
    dog = wordnet.synset("dog.n.01")
    assert [wordnet.synset(text) for text in ("n02084071", "02084071-n", "dog%1:05:00::", "Canis_familiaris.n.01")] == [
        dog
    ] * 4
    assert wordnet.synset("mouse.n.01") in wordnet.synsets("Mice")
    assert wordnet.key(wordnet.synset("huge.s.01")) == "huge%5:00:01:large:00"


@pytest.mark.parametrize(
    ("form", "synset"), [("boxesful", "box.n.03"), ("oct.", "october.n.01"), ("ice-cream", "ice_cream.n.01")]
)
def test_the_forms_that_morphy_finds(form, synset):
    assert open_wordnet().synset(synset) in open_wordnet().synsets(form)


@pytest.mark.parametrize(
    ("reference", "message"),
    [("dog.n.99", "Try dog.n.01"), ("girafe.n.01", "giraffe.n.01"), ("n02086723", "Offsets differ between versions")],
)
def test_an_unknown_reference_gets_help(reference, message):
    with pytest.raises(InputError, match=message):
        open_wordnet().synset(reference)


def test_a_hypernym_cycle_ends(miniature, bare_machine):
    wordnet = WordNet(miniature)
    assert wordnet.lineage.toarray().tolist() == [[1, 0, 0, 0], [2, 1, 0, 0], [0, 0, 1, 2], [0, 0, 2, 1]]
    assert wordnet.depths.tolist() == [0, 1, 0, 0]


def test_places_are_tried_in_order(miniature, bare_machine, tmp_path, monkeypatch):
    monkeypatch.setenv("WNSEARCHDIR", str(miniature))
    assert locate.find_wordnet() == miniature
    zipped(miniature, tmp_path / "nltk_data/corpora/wordnet.zip")
    assert isinstance(locate.find_wordnet(), zipfile.Path)
    assert WordNet(locate.find_wordnet()).checksum == WordNet(miniature).checksum
    monkeypatch.setenv("LABELGRAPH_WORDNET", str(tmp_path))
    with pytest.raises(WordNetError, match="holds no WordNet"):
        locate.find_wordnet()


def test_fetching_can_be_forbidden(bare_machine, monkeypatch):
    monkeypatch.setenv("LABELGRAPH_NO_FETCH", "1")
    with pytest.raises(WordNetError, match=r"(?s)--wordnet.*nltk.downloader.*wordnet-base"):
        locate.find_wordnet()


def test_without_apt_nltk_fetches_once(miniature, bare_machine, tmp_path, monkeypatch, caplog):
    # NLTK's downloader refuses loopback addresses, so a stand-in with its signature talks to the mock server.
    def download(package, download_dir, **_):
        (Path(download_dir) / "corpora").mkdir(parents=True)
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{server.server_port}/{package}.zip") as reply:
            (Path(download_dir) / f"corpora/{package}.zip").write_bytes(reply.read())

    zipped(miniature, tmp_path / "site/wordnet.zip")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site"))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setattr(fetch.shutil, "which", lambda _: None)
    monkeypatch.setattr(nltk, "download", create_autospec(nltk.download, side_effect=download))
    try:
        assert open_wordnet().version == "0.1"
    finally:
        server.shutdown()
    assert locate.find_wordnet() is not None
    assert caplog.text.count("Fetching it, once") == 1


@pytest.fixture
def nltk_offers_the_miniature(miniature, monkeypatch):
    def download(package, download_dir, **_):
        zipped(miniature, Path(download_dir) / f"corpora/{package}.zip")

    monkeypatch.setattr(nltk, "download", create_autospec(nltk.download, side_effect=download))


def test_when_apt_fails_nltk_is_tried(bare_machine, nltk_offers_the_miniature, monkeypatch):
    failure = subprocess.CompletedProcess([], 100, "", "no such package")
    monkeypatch.setattr(fetch.shutil, "which", lambda _: "apt-get")
    monkeypatch.setattr(fetch.subprocess, "run", create_autospec(subprocess.run, return_value=failure))
    assert locate.version_of(locate.find_wordnet()) == "0.1"


@pytest.mark.parametrize("has_lists", [True, False])
def test_apt_updates_its_lists_only_if_it_must(miniature, bare_machine, monkeypatch, has_lists):
    commands = []

    def run(command, cwd=None, **_):
        commands.append(command)
        if command[0] == "dpkg-deb":
            shutil.copytree(miniature, cwd / "package/usr/share/wordnet")
        fails = "download" in command and not has_lists and "-o" not in command
        return subprocess.CompletedProcess(command, 100 * fails, "", "")

    monkeypatch.setattr(fetch.shutil, "which", lambda _: "apt-get")
    monkeypatch.setattr(fetch.subprocess, "run", run)
    assert locate.version_of(locate.find_wordnet()) == "0.1"
    assert any("update" in command for command in commands) != has_lists


def test_wordnet_3_1_is_a_last_resort(
    miniature, bare_machine, nltk_offers_the_miniature, tmp_path, monkeypatch, caplog
):
    brewed = shutil.copytree(miniature, tmp_path / "homebrew/dict")
    (brewed / "data.noun").write_text((miniature / "data.noun").read_text().replace("WordNet 0.1", "WordNet 3.1"))
    monkeypatch.setattr(locate, "SYSTEM_FOLDERS", (brewed.parent,))
    monkeypatch.setattr(fetch.shutil, "which", lambda _: None)
    monkeypatch.setenv("LABELGRAPH_NO_FETCH", "1")
    assert locate.find_wordnet() == brewed
    assert "Using WordNet 3.1" in caplog.text
    monkeypatch.delenv("LABELGRAPH_NO_FETCH")
    assert locate.version_of(locate.find_wordnet()) == "0.1"
    assert locate.find_wordnet(brewed) == brewed


def test_a_damaged_wordnet_is_named(miniature, bare_machine):
    (miniature / "data.noun").write_text("00000010 05 n")
    with pytest.raises(WordNetError, match="damaged"):
        WordNet(miniature)


def test_the_cache_is_reused_and_rebuilt_if_damaged(bare_machine, tmp_path):
    calls = []

    def compute():
        calls.append(1)
        return {"values": np.arange(1000)}

    cached("abc", "test", compute)
    assert not cached("abc", "test", compute)["values"].flags.writeable
    assert len(calls) == 1
    file = next(tmp_path.glob("cache/*/test/values.npy"))
    file.write_bytes(file.read_bytes()[:-1] + b"\1")
    assert cached("abc", "test", compute)["values"][-1] == 999
    assert len(calls) == 2


def test_an_unwritable_cache_only_costs_time(tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setenv("LABELGRAPH_CACHE", str(tmp_path / "file/cache"))
    assert cached("abc", "test", lambda: {"values": np.arange(3)})["values"].sum() == 3
    assert "LABELGRAPH_CACHE" in caplog.text


def test_two_first_runs_compute_once(tmp_path):
    program = """
import time, numpy
from labelgraph.wordnet.cache import cached
def compute():
    print(1, end=",")
    time.sleep(0.5)
    return {"values": numpy.arange(5)}
print(cached("abc", "test", compute)["values"].sum())"""
    environment = os.environ | {"LABELGRAPH_CACHE": str(tmp_path)}
    runs = [
        subprocess.Popen([sys.executable, "-c", program], env=environment, stdout=subprocess.PIPE) for _ in range(2)
    ]
    assert sorted(json.loads(b"[%s]" % run.communicate()[0]) for run in runs) == [[1, 10], [10]]
