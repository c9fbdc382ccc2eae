"""Arrays that may be larger than memory."""

import mmap
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO, Any
from zipfile import ZIP_STORED, BadZipFile, ZipFile

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from labelgraph.errors import InputError
from labelgraph.files import PathLike

IN_MEMORY_BYTES = 64 << 20
"""Larger arrays are memory-mapped."""

_ZIP_HEADER_BYTES = 30


class MappedArray:
    """A read-only array in a file. Indexing copies the rows out and lets their pages go, so memory stays flat."""

    def __init__(self, file: IO[bytes], offset: int, shape: tuple[int, ...], dtype: np.dtype, fortran: bool = False):
        self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        flat = np.frombuffer(self._map, dtype, int(np.prod(shape)), offset)
        self.whole = flat.reshape(shape, order="F" if fortran else "C")
        self.shape, self.dtype, self.ndim = shape, dtype, len(shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> NDArray[Any]:
        if isinstance(index, np.ndarray) and len(index) > 32:  # the system maps far more than each row
            return np.concatenate([self[part] for part in np.array_split(index, -(-len(index) // 32))])
        rows = np.array(self.whole[index])
        if hasattr(mmap, "MADV_DONTNEED"):
            self._map.madvise(mmap.MADV_DONTNEED)
        return rows


Array = NDArray[Any] | MappedArray


@dataclass
class Joined:
    """Arrays side by side along their last axis."""

    parts: list[Array]

    def __post_init__(self) -> None:
        first = self.parts[0]
        self.shape = (*first.shape[:-1], sum(part.shape[-1] for part in self.parts))
        self.dtype, self.ndim = first.dtype, first.ndim

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> NDArray[Any]:
        return np.concatenate([part[index] for part in self.parts], axis=-1)


@dataclass
class SparseRows:
    matrix: csr_array

    def __len__(self) -> int:
        return self.matrix.shape[0]

    def __getitem__(self, rows: NDArray[np.int64]) -> NDArray[Any]:
        return self.matrix[rows].toarray()


def spooled(blocks: Iterable[NDArray[np.float32]], width: int) -> Array:
    """The blocks as one array, which lies in a temporary file if it is large."""
    pending, held, size = iter(blocks), [np.zeros((0, width), np.float32)], 0
    for block in pending:
        held.append(block)
        size += block.nbytes
        if size > IN_MEMORY_BYTES:
            break
    else:
        return np.concatenate(held, out=np.empty((sum(map(len, held)), width), np.float32))
    with TemporaryFile() as file:
        rows = 0
        for block in chain(held, pending):
            file.write(np.ascontiguousarray(block, np.float32).data)
            rows += len(block)
        file.flush()
        return MappedArray(file, 0, (rows, width), np.dtype(np.float32))


@contextmanager
def _reading(path: PathLike) -> Iterator[None]:
    if not Path(path).is_file():
        raise InputError(f"{path}: no such file.")
    try:
        yield
    except (BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
        cause = "holds Python objects, which are never loaded" if "pickle" in str(error) else "is damaged or cut off"
        raise InputError(f"{path} {cause} ({error}). Save it again with numpy, as plain arrays.") from None


def read_npy(path: PathLike) -> Array:
    with _reading(path), Path(path).open("rb") as file:
        return _mapped(file) if Path(path).stat().st_size > IN_MEMORY_BYTES else np.lib.format.read_array(file)


def read_npz(path: PathLike, keys: Iterable[str]) -> tuple[dict[str, Array], list[str]]:
    """Those of `keys` that the file has, and the names of all its arrays."""
    arrays: dict[str, Array] = {}
    with _reading(path), ZipFile(path) as archive:
        members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
        for key in filter(members.__contains__, keys):
            member = members[key]
            with archive.open(member) as stream:
                if member.file_size <= IN_MEMORY_BYTES:
                    arrays[key] = np.lib.format.read_array(stream)
                elif member.compress_type == ZIP_STORED:
                    with Path(path).open("rb") as file:
                        file.seek(member.header_offset + _ZIP_HEADER_BYTES - 4)
                        file.seek(int(np.frombuffer(file.read(4), "<u2").sum()), 1)  # past the name and extras
                        arrays[key] = _mapped(file)
                else:
                    with TemporaryFile() as file:
                        copyfileobj(stream, file, 1 << 22)
                        file.seek(0)
                        arrays[key] = _mapped(file)
    return arrays, list(members)


def _mapped(file: IO[bytes]) -> MappedArray:
    major, _ = np.lib.format.read_magic(file)
    read_header = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
    shape, fortran, dtype = read_header(file)
    if dtype.hasobject:
        raise ValueError("it needs pickle")
    return MappedArray(file, file.tell(), shape, dtype, fortran)
