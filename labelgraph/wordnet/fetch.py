"""Fetching WordNet once, into the user's cache."""

import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from labelgraph.errors import WordNetError
from labelgraph.progress import log
from labelgraph.wordnet.folder import WAYS_TO_SUPPLY, database_in

_TIMEOUT_SECONDS = 300


def fetch_wordnet(target: Path) -> None:
    """Put WordNet in the folder `target`: from apt or, if that is absent or fails, with NLTK's downloader."""
    if os.environ.get("LABELGRAPH_NO_FETCH", "0") not in ("", "0"):
        raise WordNetError(f"WordNet 3.0 was not found, and LABELGRAPH_NO_FETCH forbids fetching. {WAYS_TO_SUPPLY}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"), TemporaryDirectory(dir=target.parent) as scratch:
            if database_in(target):  # another process was first
                return
            log.warning(f"WordNet 3.0 was not found. Fetching it, once, into {target}")
            fetched = _from_any_source(Path(scratch))
            shutil.rmtree(target, ignore_errors=True)
            fetched.rename(target)
    except OSError as error:
        raise WordNetError(f"WordNet could not be fetched ({error}). {WAYS_TO_SUPPLY}") from None


def _from_any_source(scratch: Path) -> Path:
    failures = []
    for source in (_from_apt, _from_updated_apt, _from_nltk) if shutil.which("apt-get") else (_from_nltk,):
        try:
            return source(scratch)
        except (OSError, ValueError, subprocess.SubprocessError) as error:
            failures.append(str(error))
    raise OSError("; ".join(dict.fromkeys(failures)))


def _from_apt(scratch: Path, *options: str) -> Path:
    def run(*command: str | Path) -> None:
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, timeout=_TIMEOUT_SECONDS)
        if done.returncode:
            raise OSError(f"{command[0]}: {done.stderr.strip()}")

    run("apt-get", *options, "download", "wordnet-base")
    run("dpkg-deb", "-x", *scratch.glob("wordnet-base*.deb"), "package")
    return scratch / "package/usr/share/wordnet"


def _from_updated_apt(scratch: Path) -> Path:
    """For a system whose package lists are absent or stale. Private ones need no root, and leave those alone."""
    (scratch / "lists/partial").mkdir(parents=True)
    options = ["-o", f"Dir::State::Lists={scratch}/lists", "-o", f"Dir::Cache={scratch}"]
    options += ["-o", "Dir::Cache::pkgcache=pkgcache.bin"]  # containers turn this off, and so read the lists twice
    # One broken source fails `update` though the others were read, so only `download` decides.
    subprocess.run(["apt-get", *options, "update"], capture_output=True, timeout=_TIMEOUT_SECONDS)
    return _from_apt(scratch, *options)


def _from_nltk(scratch: Path) -> Path:
    import nltk

    nltk.download("wordnet", download_dir=str(scratch / "nltk_data"), quiet=True, raise_on_error=True)
    return scratch / "nltk_data"
