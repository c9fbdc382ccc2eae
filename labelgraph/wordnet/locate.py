"""Where WordNet is on this machine."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from labelgraph.errors import WordNetError
from labelgraph.files import PathLike, cache_folder
from labelgraph.progress import log
from labelgraph.wordnet.folder import WAYS_TO_SUPPLY, Folder, database_in, version_of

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
