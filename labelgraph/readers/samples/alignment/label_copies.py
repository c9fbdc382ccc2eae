"""Features that are the labels in another form. A model that is given one scores well and has learned nothing."""

import numpy as np
from scipy.sparse import csc_array

from labelgraph.progress import log
from labelgraph.readers.samples.cells.lexicon import Lexicon
from labelgraph.readers.samples.cells.series import Series
from labelgraph.readers.samples.content.dataset import Dataset
from labelgraph.readers.samples.tables.labels import determines

_LEAST_REPEATS = 20
"""Rows that repeat an earlier row's labels. With fewer, a column may follow the labels by chance."""


def label_copies(data: Dataset, lexicon: Lexicon) -> set[str]:
    """The titles of columns that the labels determine, and that are titled as labels or number the classes."""
    if data.annotations is None or not data.discrete_columns or data.is_per_frame:
        return set()
    present = csc_array(data.annotations.present())
    checksums = present @ np.random.default_rng(0).integers(1 << 40, size=present.shape[1])
    label_sets, codes = np.unique(checksums, return_inverse=True)
    repeats, copies = len(codes) - len(label_sets), set()
    for column in data.discrete_columns:
        if not 1 < len(column.values) <= len(label_sets) or not determines(codes, column.codes):
            continue
        numbers_classes = column.is_integer and len(column.values) == len(label_sets) > 2
        if (repeats and _is_titled_as_copy(column, lexicon)) or (repeats >= _LEAST_REPEATS and numbers_classes):
            copies.add(str(column.title))
            outcome = f"is left out. If it is a true feature, pass --role {column.title}=feature"
        elif repeats >= _LEAST_REPEATS and np.sort(column.counts)[-2] >= _LEAST_REPEATS / 2:
            outcome = f"may be a copy of them. If so, pass --role {column.title}=ignore"
        else:
            continue
        log.warning(f"{data.source}: {column.title!r} follows from the labels alone, and {outcome}.")
    return copies


def _is_titled_as_copy(column: Series, lexicon: Lexicon) -> bool:
    words = [word for word in column.title.words if not word.isdecimal()]
    names_node = any(word in lexicon or word in lexicon.layer_names for word in words if len(word) > 1)
    return column.title.mentions_labels or names_node or not {"code", "encoded", "enc"}.isdisjoint(words)
