"""Choosing the synsets that group a layer's nodes."""

import heapq
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from labelgraph.construction.links import Links, candidates, is_a, own_synsets, scored, with_lookalikes
from labelgraph.construction.scoring import Meaning, Scorer
from labelgraph.graph.edges import best_of_each
from labelgraph.graph.structure import mask
from labelgraph.progress import track
from labelgraph.wordnet.bags import gloss_bags
from labelgraph.wordnet.database import WordNet
from labelgraph.wordnet.gloss import gloss_vectors
from labelgraph.wordnet.measure import blocks, unit

MOST_CONCEPTS_A_NODE = 4
LARGEST_SHARE = 0.3
LITERAL_CAP = 1000

_MOST_DESCENDANTS = 12_000
_LEAST_GAIN = 0.01
_REPEAT_OVERLAP = 0.8


def usual_concept_count(nodes: int) -> int:
    """
    >>> [usual_concept_count(nodes) for nodes in (10, 100, 1000, 20000)]
    [5, 32, 101, 1000]
    """
    return max(1, min(nodes // 2, max(round(3.2 * math.sqrt(nodes)), nodes // 20)))


def group(nodes: Sequence[Meaning], scorer: Scorer, threshold: float, most: int, kept: Sequence[int] = ()) -> Links:
    """Link nodes to the `kept` synsets and, where those cover none, to at most `most` new ones."""
    links = candidates(nodes, scorer, threshold)
    to_kept = links.where(np.isin(links.synset, kept))
    links = links.where(~np.isin(links.node, to_kept.node))
    if most < 1:
        return to_kept
    links = with_lookalikes(links.where(~_is_too_general(links.synset, scorer.wordnet)), nodes, scorer, threshold)
    # A short list may be all about one or two things.
    largest = max(math.ceil(LARGEST_SHARE * len(nodes)) - 1, min(len(nodes), 8))
    reached = mask(links.node, links.synset, (len(nodes), len(scorer.wordnet)))
    members = (reached + is_a(nodes, scorer.wordnet)).sum(axis=0)[links.synset]
    links = links.where((reached.sum(axis=0)[links.synset] >= np.maximum(2, members / 2)) & (members <= largest))
    chosen = _cover(links, _worth(links, nodes, scorer.wordnet, most), len(nodes), most)
    links = links.where(np.isin(links.synset, chosen)).joined(to_kept)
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
    return scored(nodes, np.arange(len(nodes)), synsets[best[synsets] >= threshold], scorer, threshold)


def _is_too_general(synsets: np.ndarray, wordnet: WordNet) -> NDArray[np.bool_]:
    is_noun = wordnet.pos[synsets] == "n"
    return (wordnet.descendant_counts[synsets] > _MOST_DESCENDANTS) | (is_noun & (wordnet.depths[synsets] <= 2))


def _worth(links: Links, nodes: Sequence[Meaning], wordnet: WordNet, most: int) -> NDArray[np.int64]:
    """How well each link's group suits its node: the node's mean likeness to the other members."""
    vectors = unit(own_synsets(nodes, wordnet).astype(np.float32) @ gloss_vectors(wordnet))
    synsets, column = np.unique(links.synset, return_inverse=True)
    members = mask(column, links.node, (len(synsets), len(nodes)))
    sums, worth = members @ vectors, np.empty(len(column))
    others = np.bincount(column)[column] - 1
    for block in blocks(len(column), 4 * vectors.shape[1]):
        own = vectors[links.node[block]]
        likeness = (np.einsum("ij,ij->i", sums[column[block]], own) - 1).clip(0)
        fit = np.einsum("ij,ij->i", gloss_vectors(wordnet)[links.synset[block]], own).clip(0.01)
        # The extra share in the divisor keeps pairs of near twins from using up the concepts.
        worth[block] = likeness / (others[block] + 0.5 * len(nodes) / most) * fit**0.3
    # Of two synsets with the same members, the nearer and more familiar one is the better name.
    mentions = gloss_bags(wordnet)["definition"].sum(axis=0)
    names = [wordnet.lemmas[wordnet.words(synset)[0].lower()] for synset in synsets.tolist()]
    worth *= (1 + mentions[names].clip(max=100)[column]) ** 0.03
    return (1000 * worth).round().astype(np.int64)


def _cover(links: Links, values: NDArray[np.int64], node_count: int, most: int) -> list[int]:
    """Greedy facility location: add the synset that most raises the sum of each node's best score."""
    synsets, places = np.unique(links.synset, return_inverse=True)
    worth = csr_array((values, (places, links.node)), shape=(len(synsets), node_count))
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
    strays = scored(nodes, np.setdiff1d(np.arange(len(nodes)), links.node), synsets, scorer, threshold)
    strays = strays.where(best_of_each(strays.node, strays.score, 1))
    sizes = np.bincount(np.r_[links.synset, strays.synset], minlength=1)
    return links.joined(strays.where(sizes[strays.synset] <= largest))
