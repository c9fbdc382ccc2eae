"""ARFF: dense or sparse, with a hierarchical class (Clus), labels named in XML (Mulan) or counted by -C (Meka)."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import count, islice, pairwise
from operator import call
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from labelgraph.errors import InputError
from labelgraph.files import PathLike
from labelgraph.progress import log
from labelgraph.readers.samples.arff_syntax import (
    Attribute,
    lines_of,
    read_header,
    sparse_entries,
    values_of,
    without_weight,
)
from labelgraph.readers.samples.dataset import Dataset, Targets
from labelgraph.readers.samples.mulan import read_mulan_labels
from labelgraph.readers.samples.storage import spooled
from labelgraph.readers.taxonomies.hierarchy import Hierarchy
from labelgraph.readers.text.decoding import open_text
from labelgraph.readers.text.documents import boolean

UNSCORED_TERMS = frozenset(("root", "GO0003674", "GO0005575", "GO0008150"))
"""The published protocol scores neither the root nor the Gene Ontology's three top terms: they are concepts."""

_BLOCK_CELLS = 1 << 20


def read_arff_hierarchy(path: PathLike) -> Hierarchy:
    """The hierarchy in the header: paths for a tree, `parent/child` pairs for a graph."""
    with open_text(path) as file:
        _, attributes = read_header(lines_of(file), path)
    entries = next((a.values for a in attributes if a.kind == "hierarchical"), None)
    if entries is None:
        raise InputError(f"{path} has no hierarchical attribute. Pass it, or its XML file, with --labels.")
    hierarchy = Hierarchy(str(path))
    paths = [entry.split("/") for entry in entries]
    # A tree lists its top terms alone; pairs never do, and chain instead.
    is_pairs = {len(path) for path in paths} == {2} and bool(
        {p[0] for p in paths} & {p[1] for p in paths} or paths[0][0] == "root"
    )
    for steps in paths:
        names = steps if is_pairs else ["/".join(steps[: end + 1]) for end in range(len(steps))]
        nodes = [hierarchy.node(name, name, name) for name in names]
        for parent, child in pairwise(nodes):
            hierarchy.link(parent, child)
    hierarchy.labels = [node for node, name in enumerate(hierarchy.names) if name not in UNSCORED_TERMS]
    return hierarchy


def read_arff(path: PathLike, known_labels: Sequence[str] = ()) -> Dataset:
    """Nominal features are one-hot, and missing ones NaN. Strings and dates are no features."""
    with open_text(path) as file:
        lines = lines_of(file)
        relation, attributes = read_header(lines, path)
        places = _label_places(path, relation, attributes, known_labels)
        labels = [attributes[n] for n in places]
        is_matrix = len(labels) > 1 or sorted(labels[0].values) == ["0", "1"]
        rows = _Rows(attributes, path, None if is_matrix else places[0])
        columns, one_hot = _feature_columns(attributes, set(places))
        label_blocks = []

        def blocks() -> Iterator[NDArray[np.float32]]:
            while block := list(islice(lines, max(1, _BLOCK_CELLS // len(attributes)))):
                numbers = rows.numbers(block)
                label_blocks.append(csr_array(numbers[:, places]))
                features = numbers.take(columns, axis=1)
                yield np.where(one_hot < 0, features, features == one_hot)

        features = spooled(blocks(), len(columns))
    if not len(features):
        raise InputError(f"{path} has no rows after @data.")
    if rows.weighted:
        log.warning(f"{path}: {rows.weighted:,} rows have weights, which are not used. Every row counts alike.")
    is_hierarchical, marks = labels[0].kind == "hierarchical", vstack(label_blocks)
    if is_matrix:
        targets = Targets.of_array(marks, str(path), [label.name for label in labels])
    else:
        sets = [set(cell.split("@")) - UNSCORED_TERMS if is_hierarchical else {cell} for cell in rows.classes]
        targets = Targets.of_sets((sorted(sets[int(n)] - {"?", ""}) for n in marks.toarray()[:, 0]), str(path))
    return Dataset(str(path), features, targets, len(columns), is_hierarchical=is_hierarchical, has_missing=True)


class _Rows:
    """Rows as a number for each attribute. The attribute at `class_place` gives a place in `classes`."""

    def __init__(self, attributes: list[Attribute], path: PathLike, class_place: int | None) -> None:
        self._attributes, self._path, self.weighted = attributes, path, 0
        self.classes: dict[str, int] = defaultdict(count().__next__)
        self._readers = [
            self.classes.__getitem__ if n == class_place else _reader(attribute)
            for n, attribute in enumerate(attributes)
        ]
        # What a sparse row leaves out is 0, which for a nominal attribute is its first value.
        firsts = ((attribute.values[:1] if attribute.kind == "nominal" else []) or ["0"] for attribute in attributes)
        self._zeros = np.array([read(first) for read, [first] in zip(self._readers, firsts, strict=True)], np.float32)

    def numbers(self, lines: Sequence[tuple[int, str]]) -> NDArray[np.float32]:
        numbers = np.tile(self._zeros, (len(lines), 1))
        for row, (line, text) in zip(numbers, lines, strict=True):
            bare = without_weight(text)
            self.weighted += bare != text
            try:
                self._fill(row, bare)
            except InputError as error:
                raise InputError(f"{self._path}, line {line}: {error}.") from None
        return numbers

    def _fill(self, row: NDArray[np.float32], text: str) -> None:
        if text.startswith("{"):
            entries = sparse_entries(text, len(row))
        elif len(cells := values_of(text)) != len(row):
            raise InputError(f"it has {len(cells)} values, but there are {len(row)} attributes")
        else:
            with suppress(KeyError, ValueError):  # else a value is missing or wrong, and each is looked at
                row[:] = list(map(call, self._readers, cells))
                return
            entries = enumerate(cells)
        for place, cell in entries:
            try:
                row[place] = self._readers[place](cell)
            except (KeyError, ValueError):
                if cell != "?":
                    raise InputError(f"{cell!r} is no value of {self._attributes[place].name!r}") from None
                row[place] = np.nan


def _reader(attribute: Attribute) -> Callable[[str], float]:
    if attribute.kind != "nominal" or not attribute.values:
        return float if attribute.kind == "numeric" else len
    with suppress(KeyError):  # `{yes,no}` and `{no,yes}` mean the same
        if sorted(marks := list(map(boolean, attribute.values))) == [False, True]:
            return dict(zip(attribute.values, marks, strict=True)).__getitem__
    return {value: n for n, value in enumerate(attribute.values)}.__getitem__


def _feature_columns(attributes: list[Attribute], label_places: set[int]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each feature's attribute, and the value that it stands for if it is one-hot, or else -1."""
    pairs = [
        (n, value)
        for n, attribute in enumerate(attributes)
        if n not in label_places and attribute.kind in ("numeric", "nominal")
        for value in (range(len(attribute.values)) if attribute.kind == "nominal" and attribute.values[2:] else [-1])
    ]
    columns, values = np.array(pairs, np.intp).reshape(-1, 2).T
    return columns, values


def _label_places(path: PathLike, relation: str, attributes: list[Attribute], known: Sequence[str]) -> list[int]:
    names = [attribute.name for attribute in attributes]
    if hierarchical := [n for n, attribute in enumerate(attributes) if attribute.kind == "hierarchical"]:
        return hierarchical[-1:]
    if counted := re.search(r"-C\s+(-?[1-9]\d*)", relation):
        count = int(counted[1])
        return list(range(len(names))[:count] if count > 0 else range(len(names))[count:])
    # Mulan's XML file lies beside the data, under the start of its name.
    beside = [xml for xml in sorted(Path(path).parent.glob("*.xml")) if Path(path).name.startswith(xml.stem)]
    wanted = set(read_mulan_labels(beside[-1])[0] if beside else known)
    return [n for n, name in enumerate(names) if name in wanted] or [len(names) - 1]
