"""The errors that a user can repair. A message names the place, the cause and the remedy."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class LabelGraphError(Exception):
    """Base of every error that labelgraph raises on purpose."""


class InputError(LabelGraphError, ValueError):
    """A file, array or argument can't be used as it is."""


class WordNetError(LabelGraphError):
    """WordNet can't be found, fetched or read."""


class MissingExtraError(LabelGraphError, ImportError):
    """An optional dependency is not installed."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into one line with the install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'{error.name} is not installed. In your labelgraph checkout, run: pip install ".[{extra}]"'
        ) from None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing if no known word is close.

    >>> did_you_mean("lables", ["labels", "concepts"])
    " Did you mean 'labels'?"
    """
    by_folded = {name.casefold(): name for name in known}
    close = get_close_matches(word.casefold(), by_folded, n=3)
    return f" Did you mean {' or '.join(repr(by_folded[name]) for name in close)}?" if close else ""


def some(items: Iterable[object], most: int = 5) -> str:
    """The first few items, for a message.

    >>> some("abcd", most=2)
    'a, b and 2 more'
    """
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest
