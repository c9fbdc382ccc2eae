"""The graph file: sparse masks and JSON metadata in one `.npz`, with no pickle. See docs/formats.md."""

import json
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile, is_zipfile

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from labelgraph.errors import InputError, some
from labelgraph.files import SHIPPED, PathLike, written_whole
from labelgraph.graph.edges import Edges
from labelgraph.graph.label_graph import LabelGraph
from labelgraph.graph.sense import Sense

FORMAT_VERSION = 2
"""Version 2 only adds to version 1, so one reader opens both."""
MAX_UNPACKED_BYTES = 8 << 30
_METADATA = "labelgraph"
# zipfile raises RuntimeError and NotImplementedError for damaged flags, and OSError for damaged offsets.
_DAMAGE = (BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, RuntimeError, OSError)


def save(graph: LabelGraph, path: PathLike) -> None:
    """Write the graph, whole or not at all. The same graph gives the same bytes."""
    with written_whole(path) as draft, draft.open("wb") as file:
        write_graph(graph, file)


def load(path: PathLike) -> LabelGraph:
    """Read a graph file or, where there is no such file, the shipped graph of that name."""
    file = Path(path)
    if not file.is_file():
        shipped = {graph.stem: graph for graph in sorted(SHIPPED.glob("*.npz"))}
        if str(path) not in shipped:
            raise InputError(f"{path}: no such graph file. The shipped graphs are: {some(shipped, 20)}.")
        file = shipped[str(path)]
    with file.open("rb") as stream:
        return read_graph(stream, str(path))


def is_graph_file(path: PathLike) -> bool:
    try:
        with ZipFile(path) as archive:
            return f"{_METADATA}.npy" in archive.namelist()
    except _DAMAGE:
        return False


def write_graph(graph: LabelGraph, file: IO[bytes]) -> None:
    metadata = {
        "format_version": FORMAT_VERSION,
        "layers": [{"name": layer, "nodes": names} for layer, names in graph.layers.items()],
        "ids": graph.ids,
        "label_nodes": graph.label_nodes.tolist(),
        "ordered": graph.ordered,
        "exclusive": graph.exclusive,
        "senses": {node: vars(sense) for node, sense in graph.senses.items()},
        "provenance": graph.provenance,
    }
    arrays: dict[str, Any] = {_METADATA: np.array(json.dumps(metadata).encode())}
    arrays |= _csr_arrays("membership", graph.membership)
    if graph.vectors is not None:
        arrays["vectors"] = graph.vectors.astype("<f2")
    edges, count = graph.edges, len(graph.names)
    numbered = {}
    for sign in (1, -1):
        chosen = np.flatnonzero(edges.sign == sign)
        one_way = csr_array((chosen + 1, (edges.source[chosen], edges.target[chosen])), shape=(count, count))
        numbered[sign] = csr_array(one_way + one_way.T)
    for prefix, sign, rows, columns in _blocks(graph.offsets.tolist()):
        block = numbered[sign][rows, columns]
        arrays |= _csr_arrays(prefix, block)
        arrays[f"{prefix}/score"] = edges.score[block.data - 1]
        arrays[f"{prefix}/reason"] = edges.reason[block.data - 1]
    np.savez_compressed(file, **arrays)


def read_graph(file: IO[bytes], name: str) -> LabelGraph:
    if not is_zipfile(file):
        raise InputError(f"{name} is not a graph file, or is cut off. Make one with `labelgraph build`.")
    file.seek(0)
    try:
        with np.lib.npyio.NpzFile(file) as arrays:
            refusal = _refusal(arrays)
            if not refusal:
                return _graph(arrays)
    except _DAMAGE as error:
        refusal = f"is damaged ({error}). Copy or build it again."
    raise InputError(f"{name} {refusal}")


def _refusal(arrays: Any) -> str | None:
    if _METADATA not in arrays:
        return f"is not a graph file: it holds {some(arrays) or 'nothing'}. Make one with `labelgraph build`."
    if sum(member.file_size for member in arrays.zip.infolist()) > MAX_UNPACKED_BYTES:
        return f"unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GiB."
    version = json.loads(arrays[_METADATA].item())["format_version"]
    if version > FORMAT_VERSION:
        return f"has format version {version}, newer than this release's {FORMAT_VERSION}. Upgrade labelgraph."
    return None


def _graph(arrays: Mapping[str, NDArray[Any]]) -> LabelGraph:
    metadata = json.loads(arrays[_METADATA].item())
    layers = {layer["name"]: layer["nodes"] for layer in metadata["layers"]}
    parts = []
    for prefix, sign, rows, columns in _blocks(np.cumsum([0, *map(len, layers.values())]).tolist()):
        block = _csr(arrays, prefix).tocoo()
        if block.shape != (rows.stop - rows.start, columns.stop - columns.start):
            raise ValueError(f"the shape of {prefix} does not fit its layers")
        source, target = block.col + columns.start, block.row + rows.start
        edges = Edges(source, target, sign, arrays[f"{prefix}/score"], arrays[f"{prefix}/reason"])
        parts.append(edges[source <= target].columns)  # H holds each edge twice
    return LabelGraph(
        layers,
        Edges(*map(np.concatenate, zip(*parts, strict=True))),
        membership=_csr(arrays, "membership"),
        senses={int(node): Sense.from_json(fields) for node, fields in metadata["senses"].items()},
        vectors=arrays.get("vectors"),
        **{key: metadata[key] for key in ("label_nodes", "ids", "exclusive", "ordered", "provenance")},
    )


def _blocks(offsets: list[int]) -> Iterator[tuple[str, int, slice, slice]]:
    """Each mask's name, sign, rows and columns. S holds the edges from all layers above V's."""
    for number in range(len(offsets) - 1):
        own = slice(offsets[number], offsets[number + 1])
        above = slice(offsets[max(number - 1, 0)], own.start)
        kinds = {"V": above, "H": own} | ({"S": slice(0, above.start)} if number > 1 else {})
        for kind, columns in kinds.items():
            yield f"{number}/{kind}_p", 1, own, columns
            yield f"{number}/{kind}_n", -1, own, columns


def _csr_arrays(prefix: str, matrix: csr_array) -> dict[str, NDArray[Any]]:
    return {
        f"{prefix}/data": matrix.data.astype(bool),
        f"{prefix}/indices": matrix.indices.astype("<i4"),
        f"{prefix}/indptr": matrix.indptr.astype("<i4"),
        f"{prefix}/shape": np.array(matrix.shape, "<i8"),
    }


def _csr(arrays: Mapping[str, NDArray[Any]], prefix: str) -> csr_array:
    data, indices, indptr, shape = (arrays[f"{prefix}/{part}"] for part in ("data", "indices", "indptr", "shape"))
    matrix = csr_array((data, indices, indptr), shape=tuple(shape))
    matrix.check_format(full_check=True)
    return matrix
