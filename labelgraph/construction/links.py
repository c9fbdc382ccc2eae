"""Which synsets each node could join, and how well it suits them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from labelgraph.construction.candidates import ANIMAL_FILE, THING_FILES
from labelgraph.construction.scoring import Meaning, Scorer
from labelgraph.graph.edges import best_of_each
from labelgraph.graph.structure import mask
from labelgraph.progress import track
from labelgraph.wordnet.database import WordNet
from labelgraph.wordnet.measure import blocks

_SIDE_STEPS = 3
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


def scored(nodes: Sequence[Meaning], rows: np.ndarray, synsets: np.ndarray, scorer: Scorer, threshold: float) -> Links:
    """All pairs of these nodes and synsets that reach the threshold."""
    columns = [Meaning(scorer.wordnet.words(s)[0].replace("_", " "), (s,)) for s in synsets.tolist()]
    links = [NO_LINKS]
    for block in blocks(len(rows) if columns else 0, len(columns)):
        scores = scorer.between([nodes[row] for row in rows[block]], columns)
        row, column = np.nonzero((scores >= threshold) & (scores > 0))
        links.append(Links(rows[block][row], synsets[column], scores[row, column]))
    return Links.joined(*links)


def candidates(nodes: Sequence[Meaning], scorer: Scorer, threshold: float) -> Links:
    """A node's own synsets and their ancestors, also by way of a derived word or a topic."""
    wordnet = scorer.wordnet
    own = own_synsets(nodes, wordnet)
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
        links = scored(nodes, block, np.unique(reach[block].indices), scorer, threshold)
        parts.append(links.where(reach[links.node, links.synset]) if len(links.node) else links)
    return Links.joined(*parts)


def with_lookalikes(links: Links, nodes: Sequence[Meaning], scorer: Scorer, threshold: float) -> Links:
    """A thing also joins any candidate that it passes the threshold for with room to spare: a bus joins `vehicle`.

    Animals don't, since WordNet's zoology is strict. Nor do actions: rival sports are described alike.
    """
    if not len(links.node):
        return links
    rows = np.unique(links.node)
    things = rows[np.isin(scorer.wordnet.lexfiles[[nodes[row].synsets[0] for row in rows]], _LOOSELY_FILED)]
    pointed = np.bincount(links.synset)
    alike = scored(nodes, things, np.flatnonzero(pointed), scorer, _LOOKALIKE_MARGIN * threshold)
    alike = alike.where(~np.isin(alike.node << 32 | alike.synset, links.node << 32 | links.synset))
    # They never outnumber the members that WordNet vouches for, so the concept's name stays true.
    return links.joined(alike.where(best_of_each(alike.synset, alike.score, pointed[alike.synset])))


def is_a(nodes: Sequence[Meaning], wordnet: WordNet) -> csr_array:
    """Nodes × synsets: each node's head synset and its ancestors."""
    heads = own_synsets([node._replace(synsets=node.synsets[:1]) for node in nodes], wordnet)
    return csr_array(heads @ wordnet.lineage.astype(bool))


def own_synsets(nodes: Sequence[Meaning], wordnet: WordNet) -> csr_array:
    rows = [row for row, node in enumerate(nodes) for _ in node.synsets]
    return mask(rows, [synset for node in nodes for synset in node.synsets], (len(nodes), len(wordnet)))
