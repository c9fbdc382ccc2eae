"""ARFF: dense or sparse, with a hierarchical class (Clus), labels named in XML (Mulan) or counted by -C (Meka)."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from labelgraph.errors import InputError
from labelgraph.files import PathLike
from labelgraph.readers.dataset import Dataset, Targets
from labelgraph.readers.hierarchy import Hierarchy
from labelgraph.readers.mulan import read_mulan_labels
from labelgraph.readers.storage import spooled
from labelgraph.readers.text import open_text

UNSCORED_TERMS = frozenset(("root", "GO0003674", "GO0005575", "GO0008150"))
"""The published protocol scores neither the root nor the Gene Ontology's three top terms: they are concepts."""

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_VALUE = re.compile(rf"""(?:{_QUOTED}|[^,])+""")
_BLOCK_CELLS = 1 << 20
Lines = Iterator[tuple[int, str]]


@dataclass
class _Attribute:
    name: str
    kind: str
    values: list[str]


def read_arff_hierarchy(path: PathLike) -> Hierarchy:
    """The hierarchy in the header: paths for a tree, `parent/child` pairs for a graph."""
    with open_text(path) as file:
        _, attributes = _header(_lines(file), path)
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
    """Nominal features are one-hot, and missing ones NaN."""
    with open_text(path) as file:
        lines = _lines(file)
        relation, attributes = _header(lines, path)
        places = _label_places(path, relation, attributes, known_labels)
        inputs = [n for n, a in enumerate(attributes) if n not in places and a.kind in ("numeric", "nominal")]
        labels = [attributes[n] for n in places]
        is_matrix = len(labels) > 1 or labels[0].values == ["0", "1"]
        cells_of_labels: list[Any] = []

        def blocks() -> Iterator[NDArray[np.float32]]:
            while block := list(islice(lines, max(1, _BLOCK_CELLS // len(attributes)))):
                numbers, rows = zip(*block, strict=True)
                cells = np.array([_row(text, attributes, f"{path}, line {n}") for n, text in block], object)
                columns = [_columns(attributes[n], cells[:, n], numbers, path) for n in inputs]
                if is_matrix:
                    marks = [_columns(attributes[n], cells[:, n], numbers, path)[:, -1] for n in places]
                    cells_of_labels.append(csr_array(np.column_stack(marks)))
                else:
                    cells_of_labels.extend(cells[:, next(iter(places))])
                yield np.hstack([np.zeros((len(rows), 0), np.float32), *columns])

        width = sum(_width(attributes[n]) for n in inputs)
        features = spooled(blocks(), width)
    if not len(features):
        raise InputError(f"{path} has no rows after @data.")
    is_hierarchical = labels[0].kind == "hierarchical"
    if is_matrix:
        targets = Targets.of_array(vstack(cells_of_labels), str(path), [label.name for label in labels])
    else:
        sets = (set(cell.split("@")) - UNSCORED_TERMS if is_hierarchical else {cell} for cell in cells_of_labels)
        targets = Targets.of_sets((sorted(names - {"?", ""}) for names in sets), str(path))
    return Dataset(str(path), features, targets, width, is_hierarchical=is_hierarchical, has_missing=True)


def _lines(file: Iterator[str]) -> Lines:
    return ((number, line) for number, line in enumerate(map(str.strip, file), 1) if line and line[0] != "%")


def _header(lines: Lines, path: PathLike) -> tuple[str, list[_Attribute]]:
    relation, attributes = "", list[_Attribute]()
    for number, line in lines:
        if line.lower().startswith("@data") and attributes:
            return relation, attributes
        if line.lower().startswith("@relation"):
            relation = line
        elif match := _ATTRIBUTE.fullmatch(line):
            kind, _, rest = (
                ("nominal", "", match[2].strip("{} \t"))
                if match[2][0] == "{"
                else re.sub(r"\s", " ", match[2]).partition(" ")
            )
            kind = "numeric" if kind.lower() in ("real", "integer") else kind.lower()
            attributes.append(_Attribute(_unquoted(match[1]), kind, _values(rest) if rest else []))
        else:
            raise InputError(f"{path}, line {number}: {line[:40]!r} is no @relation, @attribute or @data line.")
    raise InputError(f"{path} is empty or cut off: it has no @data line.")


def _label_places(path: PathLike, relation: str, attributes: list[_Attribute], known: Sequence[str]) -> dict[int, None]:
    names = [attribute.name for attribute in attributes]
    if hierarchical := [n for n, attribute in enumerate(attributes) if attribute.kind == "hierarchical"]:
        return dict.fromkeys(hierarchical[-1:])
    if counted := re.search(r"-C\s+(-?[1-9]\d*)", relation):
        count = int(counted[1])
        return dict.fromkeys(range(len(names))[:count] if count > 0 else range(len(names))[count:])
    # Mulan's XML file lies beside the data, under the start of its name.
    beside = [xml for xml in sorted(Path(path).parent.glob("*.xml")) if Path(path).name.startswith(xml.stem)]
    wanted = set(read_mulan_labels(beside[-1])[0] if beside else known)
    return dict.fromkeys([n for n, name in enumerate(names) if name in wanted] or [len(names) - 1])


def _values(text: str) -> list[str]:
    if "'" in text or '"' in text:
        return [_unquoted(value.strip()) for value in _VALUE.findall(text)]
    return [value.strip() for value in text.split(",")] if " " in text or "\t" in text else text.split(",")


def _unquoted(value: str) -> str:
    return re.sub(r"\\(.)", r"\1", value[1:-1]) if value[:1] in ("'", '"') and len(value) > 1 else value


def _row(text: str, attributes: list[_Attribute], place: str) -> list[str]:
    text = re.sub(r",\s*\{[\d.]+\}$", "", text) if text[-1] == "}" else text  # an instance weight
    if text[0] != "{":
        cells = _values(text)
        if len(cells) != len(attributes):
            raise InputError(f"{place} has {len(cells)} values, but there are {len(attributes)} attributes.")
        return cells
    # What a sparse row leaves out is 0, which for a nominal attribute is its first value.
    cells = [a.values[0] if a.kind == "nominal" else "0" for a in attributes]
    for entry in _VALUE.findall(text[1:-1].strip()):
        index, _, value = entry.strip().replace("\t", " ").partition(" ")
        if not (index.isdigit() and int(index) < len(cells) and value and text[-1] == "}"):
            raise InputError(f"{place}: {entry.strip()!r} is cut off, or names no attribute.")
        cells[int(index)] = _unquoted(value.strip())
    return cells


def _width(attribute: _Attribute) -> int:
    return len(attribute.values) if attribute.kind == "nominal" and len(attribute.values) > 2 else 1


def _columns(attribute: _Attribute, cells: np.ndarray, lines: Sequence[int], path: PathLike) -> NDArray[np.float32]:
    codes = {value: float(n) for n, value in enumerate(attribute.values)} if attribute.kind == "nominal" else None
    if attribute.values == ["1", "0"]:
        codes = {"0": 0.0, "1": 1.0}
    values: list[float] = []
    try:
        values.extend(np.nan if cell == "?" else codes[cell] if codes else float(cell) for cell in cells)
    except (KeyError, ValueError):
        row = len(values)
        raise InputError(f"{path}, line {lines[row]}: {cells[row]!r} is no value of {attribute.name!r}.") from None
    numbers = np.array(values, np.float32)[:, None]
    return numbers if _width(attribute) == 1 else (numbers == np.arange(_width(attribute))).astype(np.float32)
