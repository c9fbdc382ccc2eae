"""Writing files whole, and finding the cache and the files that ship with the package."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

PathLike = str | os.PathLike[str]

_PACKAGE = Path(__file__).parent
# A wheel holds the folder inside the package; a checkout holds it beside the package.
SHIPPED = _PACKAGE / "_graphs" if (_PACKAGE / "_graphs").is_dir() else _PACKAGE.parent / "graphs"


def cache_folder() -> Path:
    return Path(os.environ.get("LABELGRAPH_CACHE") or user_cache_path("labelgraph")).absolute()


@contextmanager
def written_whole(path: PathLike) -> Iterator[Path]:
    """Yield a draft path, with the same suffix, that replaces `path` only if the block ends well."""
    target = Path(path).resolve()
    if target.is_char_device() or target.is_fifo():  # /dev/null must stay a device
        yield target
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".draft-{secrets.token_hex(4)}{target.suffix}")
    try:
        yield draft
        draft.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):  # name the user's file, not the draft
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        draft.unlink(missing_ok=True)


def spreadsheet_text(text: str) -> str:
    """`text` as a cell that no spreadsheet runs as a formula.

    >>> spreadsheet_text("=1+1"), spreadsheet_text("dog")
    ("'=1+1", 'dog')
    """
    return f"'{text}" if _is_formula(text) else text


def from_spreadsheet_text(cell: str) -> str:
    """Undo `spreadsheet_text`."""
    return cell[1:] if cell.startswith("'") and _is_formula(cell) else cell


def _is_formula(text: str) -> bool:
    return text.lstrip("'").startswith(("=", "+", "-", "@", "\t", "\r"))
