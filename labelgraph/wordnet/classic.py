"""The six measures that follow the is-a hierarchy.

Each is a formula on the nearest, deepest or rarest common ancestor of two synsets. A row is
filled by visiting its few ancestors and scoring all the columns below each at once.
"""

from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from labelgraph.errors import InputError
from labelgraph.files import PathLike
from labelgraph.wordnet.database import HYPERNYMS, Synsets, WordNet
from labelgraph.wordnet.measure import Measure, Scores

_UNLINKED = np.float32(np.inf)
_SMALLEST_DISTANCE = 1e-6


class _Columns:
    """The columns of a score matrix, indexed by their ancestors."""

    def __init__(self, wordnet: WordNet, columns: Synsets | slice) -> None:
        self.synsets = np.arange(len(wordnet))[columns]
        self.is_verb = wordnet.pos[columns] == "v"
        self._lineage = wordnet.lineage
        lineage = wordnet.lineage[columns]
        self._steps_to_top = lineage.max(axis=1).toarray()[self.is_verb] if len(self.synsets) else 0
        below = csr_array(lineage.T)
        self._starts, self._columns = below.indptr, below.indices.astype(np.intp)
        self._steps = (below.data - 1).astype(np.float32)

    def meetings(self, synset: int) -> Iterator[tuple[int, NDArray[np.intp], Scores]]:
        """Each ancestor of `synset`, the columns below it, and the steps to them by way of it."""
        own = slice(*self._lineage.indptr[synset : synset + 2])
        for ancestor, up in zip(self._lineage.indices[own], self._lineage.data[own].tolist(), strict=True):
            below = slice(*self._starts[ancestor : ancestor + 2])
            if below.start < below.stop:
                yield ancestor, self._columns[below], self._steps[below] + (up - 1)

    def steps_over_top(self, verb: int) -> NDArray[Any]:
        """Verbs have hundreds of roots: the steps to each verb column by way of one root above them all."""
        return self._steps_to_top + self._lineage.data[slice(*self._lineage.indptr[verb : verb + 2])].max()


class _Hierarchical(Measure):
    def between(self, rows: Synsets, columns: Synsets | slice) -> Scores:
        indexed = _Columns(self.wordnet, columns)
        scores = np.empty((len(rows), len(indexed.synsets)), np.float32)
        for place, synset in enumerate(rows.tolist()):
            scores[place] = self._row(synset, indexed)
        return scores

    @abstractmethod
    def _row(self, synset: int, columns: _Columns) -> Scores: ...


class PathLength(_Hierarchical):
    """1 / (1 + the fewest is-a steps between the synsets)."""

    usual_threshold = 0.25

    def _row(self, synset: int, columns: _Columns) -> Scores:
        fewest = np.full(len(columns.synsets), _UNLINKED)
        if self.wordnet.pos[synset] == "v":
            fewest[columns.is_verb] = columns.steps_over_top(synset)
        for _, below, steps in columns.meetings(synset):
            fewest[below] = np.minimum(fewest[below], steps)
        return np.reciprocal(fewest + np.float32(1))


class LeacockChodorow(PathLength):
    """−log((1 + steps) / twice the depth of the hierarchy)."""

    usual_threshold = 2.2

    def __init__(self, wordnet: WordNet) -> None:
        super().__init__(wordnet)
        self._depth = {p: int(wordnet.depths[wordnet.pos == p].max(initial=0)) + (p != "n") for p in "nvar"}

    def _row(self, synset: int, columns: _Columns) -> Scores:
        return np.log((super()._row(synset, columns) * (2 * self._depth[self.wordnet.pos[synset]])).clip(1))


class WuPalmer(_Hierarchical):
    """2 × depth / (2 × depth + steps), for the depth of the common ancestor and the steps by way of it."""

    usual_threshold = 0.8

    def _row(self, synset: int, columns: _Columns) -> Scores:
        best = np.zeros(len(columns.synsets), np.float32)
        if self.wordnet.pos[synset] == "v":
            best[columns.is_verb] = 2 / (2 + columns.steps_over_top(synset))
        # The lowest ancestor comes last and overwrites the rest. As in NLTK and WordNet::Similarity, that is
        # the one farthest from a root by its shortest path, while its depth is that of its longest.
        shallowest, depths = self.wordnet.least_depths, self.wordnet.depths
        for ancestor, below, steps in sorted(
            columns.meetings(synset), key=lambda meeting: (shallowest[meeting[0]], depths[meeting[0]], -meeting[0])
        ):
            depth = 2 * (int(depths[ancestor]) + 1)
            best[below] = depth / (depth + steps)
        best[columns.synsets == synset] = 1
        return best


class Resnik(_Hierarchical):
    """The information content of the most informative common ancestor."""

    usual_threshold = 6.0

    def __init__(self, wordnet: WordNet, ic: PathLike | None = None) -> None:
        super().__init__(wordnet)
        self._content, self._is_counted = _information_content(wordnet, ic)

    def _row(self, synset: int, columns: _Columns) -> Scores:
        shared = np.zeros(len(columns.synsets), np.float32)
        for ancestor, below, _ in sorted(columns.meetings(synset), key=lambda m: self._content[m[0]]):
            shared[below] = self._content[ancestor]
        return shared

    def _unshared(self, synset: int, columns: _Columns, shared: Scores) -> Scores:
        """The content that the two don't share. Infinite if either was never counted, unless they are one."""
        unshared = self._content[synset] + self._content[columns.synsets] - 2 * shared
        comparable = self.wordnet.pos[columns.synsets] == self.wordnet.pos[synset]
        unshared[~(comparable & self._is_counted[columns.synsets] & self._is_counted[synset])] = _UNLINKED
        unshared[columns.synsets == synset] = 0
        return unshared


class JiangConrath(Resnik):
    """1 / the information content that the synsets don't share."""

    usual_threshold = 0.15

    def _row(self, synset: int, columns: _Columns) -> Scores:
        return 1 / self._unshared(synset, columns, super()._row(synset, columns)).clip(_SMALLEST_DISTANCE)


class Lin(Resnik):
    """The share of their information content that the synsets have in common."""

    usual_threshold = 0.6

    def _row(self, synset: int, columns: _Columns) -> Scores:
        shared = super()._row(synset, columns)
        unshared = self._unshared(synset, columns, shared)
        return np.where(unshared > 0, 2 * shared / (2 * shared + unshared).clip(_SMALLEST_DISTANCE), 1)


def _information_content(wordnet: WordNet, ic: PathLike | None) -> tuple[Scores, NDArray[np.bool_]]:
    """−log of each synset's share of the counts, or 0 if it has none; and whether it has any."""
    if ic is None or ic == "add1":
        counts = _propagated(wordnet, np.bincount(wordnet.sense_synsets, wordnet.sense_counts) + (ic == "add1"))
    else:
        counts = _read_counts(wordnet, Path(ic))
    content = np.zeros(len(wordnet), np.float32)
    for pos in "nv":
        counted = (wordnet.pos == pos) & (counts > 0)
        content[counted] = np.log(counts[counted & (wordnet.depths == 0)].sum() / counts[counted])
    return content, (counts > 0) & np.isin(wordnet.pos, ["n", "v"])


def _propagated(wordnet: WordNet, counts: NDArray[Any]) -> NDArray[np.float64]:
    """Counts passed up along every path, as in the files of WordNet::Similarity and NLTK."""
    children, parents = wordnet.related(*HYPERNYMS).nonzero()
    for depth in range(wordnet.depths.max(), 0, -1):
        step = (wordnet.depths[children] == depth) & (wordnet.depths[parents] < depth)
        np.add.at(counts, parents[step], counts[children[step]])
    return counts


def _read_counts(wordnet: WordNet, path: Path) -> NDArray[np.float64]:
    """An NLTK `.dat` file: a header line, then `1740n 128767 ROOT` for each noun and verb."""
    try:
        rows = [line.split() for line in path.read_text(errors="replace").splitlines()[1:] if line.strip()]
        listed = {(row[0][-1], int(row[0][:-1])): float(row[1]) for row in rows}
    except (ValueError, IndexError):
        listed = {}
    counts = np.zeros(len(wordnet))
    for pos in "nv":
        synsets = np.flatnonzero(wordnet.pos == pos)
        offsets = sorted(offset for listed_pos, offset in listed if listed_pos == pos)
        # Builds of one version shift offsets but keep their order, so a full list is matched by place.
        if len(offsets) != len(synsets):
            if not listed or not np.isin(offsets, wordnet.offsets[synsets]).all():
                raise InputError(f"{path} is not an information content file for WordNet {wordnet.version}.")
            offsets = wordnet.offsets[synsets].tolist()
        counts[synsets] = [listed.get((pos, offset), 0) for offset in offsets]
    return counts
