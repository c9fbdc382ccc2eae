"""Choosing the synsets that group a layer's nodes."""

import heapq
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from labelgraph.construction.scoring import Meaning, Scorer
from labelgraph.edges import best_of_each
from labelgraph.progress import track
from labelgraph.structure import mask
from labelgraph.wordnet.database import WordNet
from labelgraph.wordnet.measure import blocks

MOST_CONCEPTS_A_NODE = 4
LARGEST_SHARE = 0.3
LITERAL_CAP = 1000

_MOST_DESCENDANTS = 12_000
_SIDE_STEPS = 3
_LEAST_GAIN = 0.04
_REPEAT_OVERLAP = 0.8
_BLOCK = 128


class Links(NamedTuple):
    """Which synsets each node may join."""

    node: NDArray[np.int64]
    synset: NDArray[np.int64]
    score: NDArray[np.float32]

    def where(self, chosen: np.ndarray) -> "Links":
        return Links(self.node[chosen], self.synset[chosen], self.score[chosen])

    def joined(self, *others: "Links") -> "Links":
        return Links(*map(np.concatenate, zip(self, *others, strict=True)))


def usual_concept_count(nodes: int) -> int:
    """
    >>> [usual_concept_count(nodes) for nodes in (10, 100, 1000, 20000)]
    [5, 32, 101, 1000]
    """
    return max(1, min(nodes // 2, max(round(3.2 * math.sqrt(nodes)), nodes // 20)))


def group(
    nodes: Sequence[Meaning], scorer: Scorer, threshold: float, most: int, kept: Sequence[int] = ()
) -> Links:
    """Link nodes to the `kept` synsets and, where those cover none, to at most `most` new ones."""
    links = _candidates(nodes, scorer, threshold)
    to_kept = links.where(np.isin(links.synset, kept))
    links = links.where(~np.isin(links.node, to_kept.node))
    # A short list may be all about one or two things.
    largest = max(math.ceil(LARGEST_SHARE * len(nodes)) - 1, min(len(nodes), 8))
    sizes = np.bincount(links.synset, minlength=1)[links.synset]
    links = links.where((sizes >= 2) & (sizes <= largest) & ~_is_too_general(links.synset, scorer.wordnet))
    links = links.where(np.isin(links.synset, _cover(links, len(nodes), most))).joined(to_kept)
    links = links.where(best_of_each(links.node, links.score, MOST_CONCEPTS_A_NODE))
    links = links.where(np.isin(links.synset, kept) | (np.bincount(links.synset, minlength=1)[links.synset] >= 2))
    return _with_strays(links, nodes, np.union1d(links.synset, kept).astype(int), scorer, threshold, largest)


def every_synset_over(nodes: Sequence[Meaning], scorer: Scorer, threshold: float, most: int) -> Links:
    """The paper's rule: all synsets that pass the threshold for any node, best first, up to `most`."""
    best = np.full(len(scorer.wordnet), -np.inf, np.float32)
    for block in track(list(blocks(len(nodes), len(best))), "Scoring all WordNet"):
        np.maximum(best, scorer.between(nodes[block], None).max(axis=0), out=best)
    best[[synset for node in nodes for synset in node.synsets]] = -np.inf
    synsets = np.argsort(-best, kind="stable")[:most]
    return _scored(nodes, np.arange(len(nodes)), synsets[best[synsets] >= threshold], scorer, threshold)


def _scored(nodes: Sequence[Meaning], rows: np.ndarray, synsets: np.ndarray, scorer: Scorer, threshold: float) -> Links:
    """All pairs of these nodes and synsets that reach the threshold."""
    columns = [Meaning(scorer.wordnet.words(s)[0].replace("_", " "), (s,)) for s in synsets.tolist()]
    links = [Links(np.zeros(0, int), np.zeros(0, int), np.zeros(0, np.float32))]
    for block in blocks(len(rows) if columns else 0, len(columns)):
        scores = scorer.between([nodes[row] for row in rows[block]], columns)
        row, column = np.nonzero((scores >= threshold) & (scores > 0))
        links.append(Links(rows[block][row], synsets[column], scores[row, column]))
    return Links.joined(*links)


def _candidates(nodes: Sequence[Meaning], scorer: Scorer, threshold: float) -> Links:
    """A node's own synsets and their ancestors, also by way of a derived word or a topic."""
    wordnet = scorer.wordnet
    rows = [row for row, node in enumerate(nodes) for _ in node.synsets]
    own = mask(rows, [synset for node in nodes for synset in node.synsets], (len(nodes), len(wordnet)))
    near = wordnet.lineage.copy()
    near.data = near.data <= 1 + _SIDE_STEPS
    reach = own @ wordnet.lineage.astype(bool) + own @ near @ wordnet.related(";c") + own @ wordnet.related("+", "&", "=") @ near
    reach = csr_array(reach)
    parts = []
    # Kindred nodes share candidates, so blocks of them waste few scores.
    order = np.argsort([node.synsets[0] if node.synsets else -1 for node in nodes], kind="stable")
    for start in track(range(0, len(nodes), _BLOCK), "Scoring concepts"):
        block = order[start : start + _BLOCK]
        links = _scored(nodes, block, np.unique(reach[block].indices), scorer, threshold)
        parts.append(links.where(reach[links.node, links.synset]) if len(links.node) else links)
    return Links.joined(*parts)


def _is_too_general(synsets: np.ndarray, wordnet: WordNet) -> NDArray[np.bool_]:
    is_noun = wordnet.pos[synsets] == "n"
    return (wordnet.descendant_counts[synsets] > _MOST_DESCENDANTS) | (is_noun & (wordnet.depths[synsets] <= 2))


def _cover(links: Links, node_count: int, most: int) -> list[int]:
    """Greedy facility location: add the synset that most raises the sum of each node's best score."""
    synsets, column = np.unique(links.synset, return_inverse=True)
    # Ranks make the choice alike on every measure's scale; whole numbers make it exact in any order.
    ranks = np.searchsorted(np.sort(links.score), links.score) * 1000 // max(len(links.score), 1)
    worth = csr_array((1000 + ranks, (column, links.node)), shape=(len(synsets), node_count))
    best = np.zeros(node_count, np.int64)
    groups_of: list[list[set[int]]] = [[] for _ in range(node_count)]
    queue = sorted((-int(total), column) for column, total in enumerate(worth.sum(axis=1)))
    chosen: list[int] = []
    while queue and len(chosen) < most:
        _, column = heapq.heappop(queue)
        span = slice(*worth.indptr[column : column + 2])
        members, values = worth.indices[span], worth.data[span]
        gain = int((values - best[members]).clip(0).sum())
        if queue and (-gain, column) > queue[0]:  # gains only fall, so a stale one is an upper bound
            heapq.heappush(queue, (-gain, column))
            continue
        own = set(members.tolist())
        rivals = {id(other): other for node in own for other in groups_of[node]}.values()
        if gain >= _LEAST_GAIN * 1000 and all(len(own & o) < _REPEAT_OVERLAP * len(own | o) for o in rivals):
            chosen.append(int(synsets[column]))
            best[members] = np.maximum(best[members], values)
            for node in own:
                groups_of[node].append(own)
    return chosen


def _with_strays(
    links: Links, nodes: Sequence[Meaning], synsets: np.ndarray, scorer: Scorer, threshold: float, largest: int
) -> Links:
    """A node that no pointer ties to a concept joins the best related one, if that has room."""
    strays = _scored(nodes, np.setdiff1d(np.arange(len(nodes)), links.node), synsets, scorer, threshold)
    strays = strays.where(best_of_each(strays.node, strays.score, 1))
    sizes = np.bincount(np.r_[links.synset, strays.synset], minlength=1)
    return links.joined(strays.where(sizes[strays.synset] <= largest))
