"""Arrays that are slow to compute, kept memory-mapped in the user's cache."""

import json
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from labelgraph.collector import collector_paused
from labelgraph.files import cache_folder, written_whole
from labelgraph.progress import log

INDEX_VERSION = 3
"""Raise this whenever the code that computes a cached array changes."""

Arrays = dict[str, NDArray[Any]]


def cached(checksum: str, name: str, compute: Callable[[], Arrays]) -> Arrays:
    """The arrays that `compute` makes from the WordNet with this checksum, computed once for all processes."""
    folder = cache_folder() / f"{checksum[:16]}-v{INDEX_VERSION}" / name
    if arrays := _read(folder):
        return arrays
    from filelock import FileLock

    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            if arrays := _read(folder):  # another process was first
                return arrays
            log.info(f"Preparing WordNet's {name}, once.")
            with collector_paused():
                arrays = compute()
            _write(folder, arrays)
    except OSError as error:
        log.warning(f"Can't cache in {folder} ({error}). Set LABELGRAPH_CACHE to a writable folder.")
        return arrays or compute()
    return _read(folder) or arrays


def packed(name: str, matrix: csr_array) -> Arrays:
    parts = {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr, "shape": matrix.shape}
    return {f"{name}.{part}": np.asarray(values) for part, values in parts.items()}


def unpacked(name: str, arrays: Arrays) -> csr_array:
    parts = tuple(arrays[f"{name}.{part}"] for part in ("data", "indices", "indptr"))
    return csr_array(parts, shape=tuple(arrays[f"{name}.shape"]))


def _read(folder: Path) -> Arrays | None:
    """The arrays, or None if any is absent or damaged."""
    try:
        checks = json.loads((folder / "checks.json").read_bytes())
        files = {name: folder / f"{name}.npy" for name in checks}
        if all(_check(file) == checks[name] for name, file in files.items()):
            return {name: np.asarray(np.load(file, mmap_mode="r")) for name, file in files.items()}
    except (OSError, ValueError, TypeError):
        pass
    return None


def _write(folder: Path, arrays: Arrays) -> None:
    for name, array in arrays.items():
        with written_whole(folder / f"{name}.npy") as draft:
            np.save(draft, array)
    with written_whole(folder / "checks.json") as draft:
        draft.write_text(json.dumps({name: _check(folder / f"{name}.npy") for name in arrays}))


def _check(file: Path) -> int:
    return zlib.crc32(np.memmap(file, mode="r").data)
