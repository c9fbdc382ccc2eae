"""ARFF: dense or sparse, with a hierarchical class (Clus), labels named in XML (Mulan) or counted by -C (Meka)."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import count, islice
from operator import call
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from labelgraph.errors import InputError
from labelgraph.files import PathLike
from labelgraph.progress import log
from labelgraph.readers.reading import Reading
from labelgraph.readers.samples.by_format.arff_syntax import (
    Attribute,
    lines_of,
    read_header,
    sparse_entries,
    values_of,
    without_weight,
)
from labelgraph.readers.samples.by_format.mulan import read_mulan_labels
from labelgraph.readers.samples.cells.lexicon import Lexicon
from labelgraph.readers.samples.cells.marks import mark_of
from labelgraph.readers.samples.cells.series import Series
from labelgraph.readers.samples.cells.titles import Title
from labelgraph.readers.samples.content.dataset import Dataset
from labelgraph.readers.samples.content.request import FeatureColumn, Request
from labelgraph.readers.samples.content.splits import has_split_title, names_splits, splits_of
from labelgraph.readers.samples.content.targets import Targets
from labelgraph.readers.samples.storage import spooled
from labelgraph.readers.samples.tables.features import unique_titles
from labelgraph.readers.text.decoding import open_text

UNSCORED_TERMS = frozenset(("root", "GO0003674", "GO0005575", "GO0008150"))
"""The published protocol scores neither the root nor the Gene Ontology's three top terms: they are concepts."""

_ROLES = ("id", "split", "feature", "labels", "label", "ignore")
_TEXT_ROLES = ("id", "split", "labels")
_BLOCK_CELLS = 1 << 20


def read_arff(path: PathLike, request: Request) -> Dataset:
    """Nominal features are one-hot, and missing ones NaN. Strings and dates are no features."""
    with open_text(path) as file:
        lines = lines_of(file)
        relation, attributes = read_header(lines, path)
        roles = _roles(path, relation, attributes, request)
        marked, texts, inputs = (
            [n for n, role in enumerate(roles) if role in wanted] for wanted in (("label",), _TEXT_ROLES, ("feature",))
        )
        rows = _Rows(attributes, path, texts)
        described = _feature_columns([attributes[n] for n in inputs])
        places = np.repeat(np.array(inputs, np.intp), [len(column.parts) for column in described])
        # The value that each one-hot feature stands for, and -1 for any other feature.
        one_hot = np.array([-1 if c.encoding == 1 else n for c in described for n in range(len(c.parts))])
        mark_blocks, code_blocks = [], []

        def blocks() -> Iterator[NDArray[np.float32]]:
            while block := list(islice(lines, max(1, _BLOCK_CELLS // len(attributes)))):
                numbers = rows.numbers(block)
                mark_blocks.append(csr_array(numbers[:, marked]))
                code_blocks.append(numbers[:, texts].astype(np.int64))
                features = numbers.take(places, axis=1)
                yield np.where((one_hot < 0) | np.isnan(features), features, features == one_hot)

        features = spooled(blocks(), len(places))
    if not len(features):
        raise InputError(f"{path} has no rows after @data.")
    if rows.weighted:
        log.warning(f"{path}: {rows.weighted:,} rows have weights, which are not used. Every row counts alike.")
    titles = unique_titles([attribute.name for attribute in attributes])
    data = Dataset(
        str(path), features if inputs else None, width=len(places), feature_columns=described, has_missing=True
    )
    data.reading = Reading(str(path), "ARFF", columns=dict(zip(titles, roles, strict=True)))
    by_role = defaultdict(list)
    for place, codes in zip(texts, np.concatenate(code_blocks).T, strict=True):
        by_role[roles[place]].append(Series.of(titles[place], np.array(list(rows.texts[place]), object)[codes]))
    data.splits = splits_of(by_role["split"], str(path))
    data.keys = {column.title.key: column.cells for column in by_role["id"]}
    data.sample_names = next(iter(data.keys.values()), None)
    data.is_hierarchical = any(attribute.kind == "hierarchical" for attribute in attributes)
    if marked:
        names = [attributes[n].name for n in marked]
        data.targets = Targets.of_array(vstack(mark_blocks), str(path), names, request.options)
    elif by_role["labels"]:
        data.targets = _class_targets(by_role["labels"][0], data)
    return data


def _class_targets(column: Series, data: Dataset) -> Targets:
    sets = [set(cell.split("@")) - UNSCORED_TERMS if data.is_hierarchical else {cell} for cell in column.values]
    distinct = Targets.of_sets([sorted(labels - {"?", ""}) for labels in sets], data.source)
    is_unknown = np.array([cell == "?" for cell in column.values])[column.codes]
    return Targets(distinct.matrix[column.codes], distinct.names, False, is_incomplete=is_unknown)


class _Rows:
    """Rows as a number for each attribute. Those at `text_places` give a place in their `texts`."""

    def __init__(self, attributes: list[Attribute], path: PathLike, text_places: Sequence[int]) -> None:
        self._attributes, self._path, self.weighted = attributes, path, 0
        self.texts = {place: defaultdict[str, int](count().__next__) for place in text_places}
        self._readers = [
            self.texts[n].__getitem__ if n in self.texts else _reader(attribute)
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
    if _are_marks(attribute.values):  # `{yes,no}` and `{no,yes}` mean the same
        return {value: mark_of(value) == 1 for value in attribute.values}.__getitem__
    return {value: n for n, value in enumerate(attribute.values)}.__getitem__


def _are_marks(values: Sequence[str]) -> bool:
    return len(values) <= 2 and set(map(mark_of, values)) in ({0, 1}, {-1, 1}, {0})


def _feature_columns(attributes: Sequence[Attribute]) -> list[FeatureColumn]:
    titles = unique_titles([attribute.name for attribute in attributes])
    encodings = (a.values if a.kind == "nominal" and len(a.values) > 2 else 1 for a in attributes)
    return list(map(FeatureColumn, titles, encodings))


def _roles(path: PathLike, relation: str, attributes: list[Attribute], request: Request) -> list[str]:
    stated = request.options.roles_among([attribute.name for attribute in attributes], _ROLES)
    labels = [n for n, role in stated.items() if role in ("label", "labels")]
    labels = labels or [n for n in _label_places(path, relation, attributes, request) if n not in stated]
    is_class = len(labels) == 1 and _is_class(attributes[labels[0]], request.lexicon)
    roles = stated | dict.fromkeys(labels, "labels" if is_class else "label")
    first = min(set(range(len(attributes))) - set(labels), default=0)
    return [roles.get(n) or _other_role(attribute, n == first) for n, attribute in enumerate(attributes)]


def _is_class(attribute: Attribute, lexicon: Lexicon) -> bool:
    """Whether its values name labels, rather than mark the one that it is named after."""
    names_labels = not _are_marks(attribute.values) or attribute.values[0] in lexicon
    return names_labels and (attribute.kind == "hierarchical" or attribute.name not in lexicon)


def _other_role(attribute: Attribute, is_first: bool) -> str:
    """Among the words of a text collection, `id` and `split` are features. Those are 0 or 1, or far from the front."""
    title = Title(attribute.name)
    if attribute.kind == "nominal" and not _are_marks(attribute.values):
        values = Series.of(title, attribute.values)
        if names_splits(values) or (has_split_title(title) and not values.is_integer):
            return "split"
    if title.is_id and (attribute.kind == "string" or (is_first and not _are_marks(attribute.values))):
        return "id"
    return "feature" if attribute.kind in ("numeric", "nominal") else "ignore"


def _label_places(path: PathLike, relation: str, attributes: list[Attribute], request: Request) -> list[int]:
    """By the first that applies: a hierarchy, Mulan's XML, the graph, Meka's count, or Weka's last attribute."""
    if hierarchical := [n for n, attribute in enumerate(attributes) if attribute.kind == "hierarchical"]:
        return hierarchical[-1:]
    lexicon, places = request.lexicon, {attribute.name: n for n, attribute in enumerate(attributes)}
    # Mulan's XML file lies beside the data, under the start of its name.
    for xml in sorted(Path(path).parent.glob("*.xml"), reverse=True):
        if Path(path).name.lower().startswith(xml.stem.lower()):
            return sorted(places[name] for name in read_mulan_labels(xml)[0] if name in places)
    last = attributes[-1]
    if last.values and not _are_marks(last.values) and all(value in lexicon for value in last.values):
        return [len(attributes) - 1]
    known = [n for name, n in places.items() if lexicon.labels(name) and not name.isdecimal()]
    if counted := re.search(r"-C\s+(-?[1-9]\d*)", relation):
        count, everything = int(counted[1]), range(len(attributes))
        by_count = list(everything[:count] if count > 0 else everything[count:])
        if not known or not set(known).isdisjoint(by_count):
            return by_count
    return known or ([len(attributes) - 1] if last.kind == "nominal" or Title(last.name).label_rank else [])
