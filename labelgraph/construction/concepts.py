"""Choosing the synsets that group a layer's nodes."""

import heapq
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from labelgraph.construction.candidates import ANIMAL_FILE, THING_FILES
from labelgraph.construction.scoring import Meaning, Scorer
from labelgraph.edges import best_of_each
from labelgraph.progress import track
from labelgraph.structure import mask
from labelgraph.wordnet.bags import gloss_bags
from labelgraph.wordnet.database import WordNet
from labelgraph.wordnet.gloss import gloss_vectors
from labelgraph.wordnet.measure import blocks, unit

MOST_CONCEPTS_A_NODE = 4
LARGEST_SHARE = 0.3
LITERAL_CAP = 1000

_MOST_DESCENDANTS = 12_000
_SIDE_STEPS = 3
_LEAST_GAIN = 0.01
_REPEAT_OVERLAP = 0.8
_BLOCK = 128
_LOOSELY_FILED = sorted(set(THING_FILES) - {ANIMAL_FILE})
_LOOKALIKE_MARGIN = 1.3


class Links(NamedTuple):
    """Which synsets each node may join."""

    node: NDArray[np.int64]
    synset: NDArray[np.int64]
    score: NDArray[np.float32]

    def where(self, chosen: np.ndarray) -> "Links":
        return Links(self.node[chosen], self.synset[chosen], self.score[chosen])

    def joined(self, *others: "Links") -> "Links":
        return Links(*map(np.concatenate, zip(self, *others, strict=True)))


NO_LINKS = Links(np.zeros(0, int), np.zeros(0, int), np.zeros(0, np.float32))


def usual_concept_count(nodes: int) -> int:
    """
    >>> [usual_concept_count(nodes) for nodes in (10, 100, 1000, 20000)]
    [5, 32, 101, 1000]
    """
    return max(1, min(nodes // 2, max(round(3.2 * math.sqrt(nodes)), nodes // 20)))


def group(nodes: Sequence[Meaning], scorer: Scorer, threshold: float, most: int, kept: Sequence[int] = ()) -> Links:
    """Link nodes to the `kept` synsets and, where those cover none, to at most `most` new ones."""
    links = _candidates(nodes, scorer, threshold)
    to_kept = links.where(np.isin(links.synset, kept))
    links = links.where(~np.isin(links.node, to_kept.node))
    if most < 1:
        return to_kept
    links = _with_lookalikes(links.where(~_is_too_general(links.synset, scorer.wordnet)), nodes, scorer, threshold)
    # A short list may be all about one or two things.
    largest = max(math.ceil(LARGEST_SHARE * len(nodes)) - 1, min(len(nodes), 8))
    reached = mask(links.node, links.synset, (len(nodes), len(scorer.wordnet)))
    members = (reached + is_a(nodes, scorer.wordnet)).sum(axis=0)[links.synset]
    links = links.where((reached.sum(axis=0)[links.synset] >= np.maximum(2, members / 2)) & (members <= largest))
    links = links.where(
        np.isin(links.synset, _cover(links, _worth(links, nodes, scorer.wordnet, most), len(nodes), most))
    ).joined(to_kept)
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
    links = [NO_LINKS]
    for block in blocks(len(rows) if columns else 0, len(columns)):
        scores = scorer.between([nodes[row] for row in rows[block]], columns)
        row, column = np.nonzero((scores >= threshold) & (scores > 0))
        links.append(Links(rows[block][row], synsets[column], scores[row, column]))
    return Links.joined(*links)


def _candidates(nodes: Sequence[Meaning], scorer: Scorer, threshold: float) -> Links:
    """A node's own synsets and their ancestors, also by way of a derived word or a topic."""
    wordnet = scorer.wordnet
    own = _own_synsets(nodes, wordnet)
    near = wordnet.lineage.copy()
    near.data = near.data <= 1 + _SIDE_STEPS
    # From a thing, side links lead astray: "bicycle" to the verb, "body" to the topic "animal".
    abstract = csr_array(own.multiply(~np.isin(wordnet.lexfiles, THING_FILES)))
    reach = csr_array(
        own @ wordnet.lineage.astype(bool)
        + abstract @ near @ wordnet.related(";c")
        + abstract @ wordnet.related("+", "&", "=") @ near
    )
    parts = [NO_LINKS]
    # Kindred nodes share candidates, so blocks of them waste few scores.
    order = np.argsort([node.synsets[0] if node.synsets else -1 for node in nodes], kind="stable")
    for start in track(range(0, len(nodes), _BLOCK), "Scoring concepts"):
        block = order[start : start + _BLOCK]
        links = _scored(nodes, block, np.unique(reach[block].indices), scorer, threshold)
        parts.append(links.where(reach[links.node, links.synset]) if len(links.node) else links)
    return Links.joined(*parts)


def _with_lookalikes(links: Links, nodes: Sequence[Meaning], scorer: Scorer, threshold: float) -> Links:
    """A thing also joins any candidate that it passes the threshold for with room to spare: a bus joins `vehicle`.

    Animals don't, since WordNet's zoology is strict. Nor do actions: rival sports are described alike.
    """
    if not len(links.node):
        return links
    rows = np.unique(links.node)
    things = rows[np.isin(scorer.wordnet.lexfiles[[nodes[row].synsets[0] for row in rows]], _LOOSELY_FILED)]
    pointed = np.bincount(links.synset)
    alike = _scored(nodes, things, np.flatnonzero(pointed), scorer, _LOOKALIKE_MARGIN * threshold)
    alike = alike.where(~np.isin(alike.node << 32 | alike.synset, links.node << 32 | links.synset))
    # They never outnumber the members that WordNet vouches for, so the concept's name stays true.
    return links.joined(alike.where(best_of_each(alike.synset, alike.score, pointed[alike.synset])))


def _is_too_general(synsets: np.ndarray, wordnet: WordNet) -> NDArray[np.bool_]:
    is_noun = wordnet.pos[synsets] == "n"
    return (wordnet.descendant_counts[synsets] > _MOST_DESCENDANTS) | (is_noun & (wordnet.depths[synsets] <= 2))


def _worth(links: Links, nodes: Sequence[Meaning], wordnet: WordNet, most: int) -> NDArray[np.int64]:
    """How well each link's group suits its node: the node's mean likeness to the other members."""
    vectors = unit(_own_synsets(nodes, wordnet).astype(np.float32) @ gloss_vectors(wordnet))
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


def is_a(nodes: Sequence[Meaning], wordnet: WordNet) -> csr_array:
    """Nodes × synsets: each node's head synset and its ancestors."""
    heads = _own_synsets([node._replace(synsets=node.synsets[:1]) for node in nodes], wordnet)
    return csr_array(heads @ wordnet.lineage.astype(bool))


def _own_synsets(nodes: Sequence[Meaning], wordnet: WordNet) -> csr_array:
    rows = [row for row, node in enumerate(nodes) for _ in node.synsets]
    return mask(rows, [synset for node in nodes for synset in node.synsets], (len(nodes), len(wordnet)))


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
    strays = _scored(nodes, np.setdiff1d(np.arange(len(nodes)), links.node), synsets, scorer, threshold)
    strays = strays.where(best_of_each(strays.node, strays.score, 1))
    sizes = np.bincount(np.r_[links.synset, strays.synset], minlength=1)
    return links.joined(strays.where(sizes[strays.synset] <= largest))
