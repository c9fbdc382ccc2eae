"""Text files, plain or gzipped."""

import gzip
import re
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader, TextIOWrapper
from pathlib import Path
from typing import IO

from labelgraph.errors import InputError
from labelgraph.files import PathLike

MAX_TEXT_CHARACTERS = 1 << 30
"""For files that are read whole. Tables of features are streamed, and have no limit."""

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE_BYTES = 1 << 22
# A sign that joins two words is spelling. Elsewhere it has meaning, as in `C++`, `A-` and `1-2`.
_SPELLING = re.compile(r"(?<=[^\W\d])[+-](?=\w)|(?<=\d)[+-](?=[^\W\d])|(?<=\w) [+-] (?=\w)|[\s_]+")


def suffix_of(path: PathLike) -> str:
    """The suffix that tells the format: `.arff` for `Train.ARFF.gz`."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_text(path: PathLike) -> Iterator[IO[str]]:
    if not Path(path).exists() or Path(path).is_dir():
        raise InputError(f"{path}: {'is a folder, not a file' if Path(path).is_dir() else 'no such file'}.")
    opener = gzip.open if Path(path).suffix.lower() == ".gz" else open
    try:
        with opener(path, "rb") as raw:
            buffered = BufferedReader(raw, _SAMPLE_BYTES)
            yield TextIOWrapper(buffered, _encoding(buffered.peek()))
    except UnicodeDecodeError:
        raise InputError(
            f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it again with the UTF-8 encoding."
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is damaged or cut off ({error}). Copy it again.") from None


def _encoding(start: bytes) -> str:
    if start.isascii():
        return "utf-8"
    from charset_normalizer import from_bytes

    is_cut = len(start) == _SAMPLE_BYTES and b"\0" not in start
    matches = from_bytes(start.rpartition(b"\n")[0] if is_cut else start, cp_isolation=_ENCODINGS, threshold=1)
    possible = {name for match in matches for name in match.could_be_from_charset}
    return next((name for name in _ENCODINGS if name in possible), "utf_8").replace("utf_8", "utf-8-sig")


def read_text(path: PathLike) -> str:
    with open_text(path) as file:
        too_large = Path(path).stat().st_size > MAX_TEXT_CHARACTERS
        text = "" if too_large else file.read(MAX_TEXT_CHARACTERS + 1)
    if too_large or len(text) > MAX_TEXT_CHARACTERS:
        raise InputError(f"{path} is larger than the limit of {MAX_TEXT_CHARACTERS >> 20} MiB.")
    if not text.strip():
        raise InputError(f"{path} is empty.")
    if (place := text.find("\0")) >= 0:
        line = text.count("\n", 0, place) + 1
        raise InputError(f"{path}, line {line}: a NUL character. Save the file as plain UTF-8 text.")
    if text.lstrip().startswith("```"):
        raise InputError(f"{path} starts with a Markdown code fence. Remove the ``` lines.")
    return unicodedata.normalize("NFC", text)


def folded(name: str) -> str:
    """A name without the differences that spelling habits make.

    >>> folded("Grizzly+Bear") == folded("grizzly_bear") == folded("GrizzlyBear")
    True
    >>> folded("C++") == folded("C")
    False
    """
    return _SPELLING.sub("", unicodedata.normalize("NFKC", name).casefold()).rstrip(".")
