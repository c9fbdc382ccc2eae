"""Where WordNet is on this machine."""

import os
import re
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

from labelgraph.errors import WordNetError
from labelgraph.files import PathLike, cache_folder
from labelgraph.progress import log

Folder = Path | zipfile.Path

WAYS_TO_SUPPLY = """Supply WordNet 3.0 in one of these ways:
  pass --wordnet PATH or set LABELGRAPH_WORDNET: a folder or zip that holds data.noun
  python -m nltk.downloader wordnet
  sudo apt install wordnet-base, or set WNSEARCHDIR"""

_OTHER_RELEASES = ("1.7.1", "2.0", "2.1", "3.1")
"""Homebrew's is 3.1. ImageNet's ids and most published synset names hold only in 3.0, so these are a last resort."""

SYSTEM_FOLDERS = (
    "/usr/share/wordnet",
    "/opt/homebrew/opt/wordnet",
    "/usr/local/opt/wordnet",
    "/home/linuxbrew/.linuxbrew/opt/wordnet",
    "/usr/local/WordNet-3.0",
)


def find_wordnet(path: PathLike | None = None) -> Folder:
    """The folder of WordNet's database files, fetched first if there is none."""
    if path := path or os.environ.get("LABELGRAPH_WORDNET"):
        if folder := database_in(Path(path).expanduser()):
            return folder
        raise WordNetError(f"{path} holds no WordNet database. {WAYS_TO_SUPPLY}")
    fetched = cache_folder() / "wordnet"
    system = [os.environ.get("WNSEARCHDIR"), os.environ.get("WNHOME"), *SYSTEM_FOLDERS]
    other_release = None
    for place in (*_nltk_folders(), *map(Path, filter(None, system)), fetched):
        if folder := database_in(place):
            if version_of(folder) not in _OTHER_RELEASES:
                return folder
            other_release = other_release or folder
    from labelgraph.wordnet.fetch import fetch_wordnet

    try:
        fetch_wordnet(fetched)
    except WordNetError as error:
        if other_release is None:
            raise
        log.warning(
            f"{error}\nUsing WordNet {version_of(other_release)} in {other_release}. Its ids and graphs differ."
        )
        return other_release
    return find_wordnet(fetched)


def version_of(folder: Folder) -> str:
    with (folder / "data.noun").open("rb") as file:
        version = re.search(rb"WordNet (\S+) Copyright", file.read(4096))
    return version[1].decode() if version else "unknown"


def database_in(place: Path) -> Folder | None:
    """The folder with `data.noun` in a database folder, an installation, an NLTK data folder or a zip."""
    for candidate in (place, place / "dict", place / "corpora/wordnet", place / "corpora/wordnet.zip"):
        if os.access(candidate / "data.noun", os.R_OK):
            return candidate
        if zipfile.is_zipfile(candidate):
            archive = zipfile.ZipFile(candidate)
            for name in archive.namelist():
                if name.rpartition("/")[2] == "data.noun":
                    return zipfile.Path(archive, name.removesuffix("data.noun"))
    return None


def _nltk_folders() -> Iterator[Path]:
    """NLTK's data path. Importing NLTK to ask for it would take longer than a whole build."""
    if "nltk.data" in sys.modules:
        yield from (Path(str(folder)) for folder in sys.modules["nltk.data"].path)
    yield from (Path(f).expanduser() for f in os.environ.get("NLTK_DATA", "").split(os.pathsep) if f)
    prefix = Path(sys.prefix)
    parents = [Path.home(), prefix, prefix / "share", prefix / "lib"]
    if sys.platform == "win32":
        parents += map(Path, (os.environ.get("APPDATA", "C:/"), "C:/", "D:/", "E:/"))
    else:
        parents += map(Path, ("/usr/share", "/usr/local/share", "/usr/lib", "/usr/local/lib"))
    yield from (parent / "nltk_data" for parent in parents)
