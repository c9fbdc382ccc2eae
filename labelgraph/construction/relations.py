"""The edges that WordNet suggests between nodes that are already in place."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from labelgraph.construction.exclusion import Rivalry
from labelgraph.construction.opposition import opposed_pairs
from labelgraph.construction.scoring import Meaning, Scorer, meanings, synsets_of
from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import Edges, Reason, best_of_each
from labelgraph.graph.structure import mask
from labelgraph.wordnet.database import WordNet

MOST_POSITIVES_A_NODE = 5

_SHARE_OF_BEST = 0.85
# The kinds of these are alternatives: one sport or game is played at a time. Kinds of things are not,
# since a picture of a fork often shows a knife.
_OCCASIONS = ("sport%1:04:00::", "game%1:04:00::", "contest%1:11:00::")


def related_edges(graph: LabelGraph, layer: str, other: str, scorer: Scorer, threshold: float) -> Edges:
    """From each node of `layer` to its few best related nodes of `other`, which may be the same layer."""
    # Sorting settles ties the same way in any order of the labels.
    rows, columns = (
        np.array(sorted(range(len(graph.names))[graph.span(name)], key=graph.names.__getitem__))
        for name in (layer, other)
    )
    own = meanings(graph, rows.tolist(), scorer.wordnet)
    others = own if layer == other else meanings(graph, columns.tolist(), scorer.wordnet)
    parts = [Edges()]
    for row, column, score in scorer.pairs_over(own, others, threshold):
        others_only = np.flatnonzero(rows[row] != columns[column])
        best = others_only[best_of_each(row[others_only], score[others_only], MOST_POSITIVES_A_NODE)]
        # In a list about one thing, all pairs pass the threshold. Only those near a node's best then say anything.
        top = np.zeros(len(rows), np.float32)
        np.maximum.at(top, row[best], score[best])
        best = best[score[best] >= _SHARE_OF_BEST * top[row[best]]]
        parts.append(Edges(rows[row[best]], columns[column[best]], 1, exact(score[best]), Reason.RELATEDNESS))
    return Edges.join(*parts)


def exact(scores: np.ndarray) -> np.ndarray:
    """Rounded float32 scores as the float64 numbers that print the same."""
    return scores.astype(np.float64).round(3)


def with_exclusions(graph: LabelGraph, related: Edges, wordnet: WordNet) -> Edges:
    """Negative edges between opposed nodes and between rival occasions, and the `related` edges that remain."""
    nodes = meanings(graph, range(len(graph.names)), wordnet)
    labels = [nodes[node] for node in graph.label_nodes]
    options = _occasions(labels, wordnet)
    first = [min(row, default=-1) for row in options.tolil().rows]
    rivalry = Rivalry(graph, options, np.lexsort((graph.labels, first)))
    alike_but_rivals = related[rivalry.excludes(related.source, related.target)]
    rivals = Edges(alike_but_rivals.source, alike_but_rivals.target, sign=-1, reason=Reason.SIBLING)
    opposed, undecided = opposed_pairs(nodes, wordnet)
    negative = _without_contradictions(Edges.join(opposed, rivals, rivalry.edges()), graph)
    never_positive = np.r_[opposed.pair_codes, undecided.pair_codes]
    return Edges.join(negative, related[~np.isin(related.pair_codes, never_positive)])


def _occasions(labels: Sequence[Meaning], wordnet: WordNet) -> csr_array:
    """Labels × synsets: the kinds of occasion that each label may be part of."""
    roots = wordnet.with_keys(_OCCASIONS)
    is_occasion = wordnet.lineage[:, roots].sum(axis=1) > 0
    own = synsets_of([label.synsets for label in labels], wordnet)
    named = csr_array(own.multiply(is_occasion))
    named.eliminate_zeros()
    # WordNet may list one sport twice, as an act and as an event, under the same word.
    senses = np.flatnonzero(is_occasion[wordnet.sense_synsets])
    words = mask(wordnet.sense_synsets[senses], wordnet.sense_lemmas[senses], (len(wordnet), len(wordnet.lemmas)))
    return csr_array(named @ words @ words.T @ wordnet.lineage.astype(bool).T)


def _without_contradictions(negative: Edges, graph: LabelGraph) -> Edges:
    """The negative edges, but for those between nodes that one label turns on together."""
    members = csr_array(graph.turns_on(close_labels=True).T)
    return negative[members[negative.source].multiply(members[negative.target]).sum(axis=1) == 0]
