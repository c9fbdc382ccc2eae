"""What all figures share: colours, plain text, and the way they are saved."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from matplotlib import rc_context
from matplotlib.figure import Figure

from labelgraph.errors import InputError
from labelgraph.files import PathLike, written_whole
from labelgraph.views.text import printable

# Blue and vermilion stay apart for colour-blind readers; negative lines are dashed as well.
POSITIVE, NEGATIVE, DOUBTFUL, MUTED = "#0072b2", "#d55e00", "#e6a800", "#777777"
FORMATS = (".svg", ".png", ".pdf")

_LONGEST_NAME = 34


@contextmanager
def canvas(target: PathLike | IO[str], width: float, height: float) -> Iterator[Figure]:
    """A figure of this size in inches, saved when the block ends. A text stream gets SVG."""
    is_stream = hasattr(target, "write")
    suffix = ".svg" if is_stream else Path(str(target)).suffix.lower()
    if suffix not in FORMATS:
        raise InputError(f"{target}: a figure is one of {', '.join(FORMATS)}.")
    style = {
        "font.size": 8,
        "text.parse_math": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "labelgraph",
        "pdf.fonttype": 42,
    }
    style |= {"axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False}
    with rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((width, height), dpi=200)
        yield figure
        options = {
            "format": suffix[1:],
            "bbox_inches": "tight",
            "metadata": {"Date": None} if suffix == ".svg" else None,
        }
        if is_stream:
            figure.savefig(target, **options)  # type: ignore[arg-type]
        else:
            with written_whole(str(target)) as draft:
                figure.savefig(draft, **options)  # type: ignore[arg-type]


def short(name: str) -> str:
    text = printable(name)
    return text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + "…"
