"""What a folder of WordNet's database files looks like."""

import os
import re
import zipfile
from pathlib import Path

Folder = Path | zipfile.Path

WAYS_TO_SUPPLY = """Supply WordNet 3.0 in one of these ways:
  pass --wordnet PATH or set LABELGRAPH_WORDNET: a folder or zip that holds data.noun
  python -m nltk.downloader wordnet
  sudo apt install wordnet-base, or set WNSEARCHDIR"""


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
