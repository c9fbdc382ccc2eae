"""The negative edges that WordNet vouches for, and their last word over the positive ones."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from labelgraph.construction.meanings.scoring import meanings, synsets_of
from labelgraph.construction.signs.exclusion import Rivalry
from labelgraph.construction.signs.opposition import opposed_pairs
from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import Edges, Reason
from labelgraph.graph.structure import mask
from labelgraph.wordnet.database import WordNet

# The kinds of these are alternatives: one sport or game is played at a time. Kinds of things are not,
# since a picture of a fork often shows a knife.
_OCCASIONS = ("sport%1:04:00::", "game%1:04:00::", "contest%1:11:00::")
_LIKELY = 0.5


def with_exclusions(graph: LabelGraph, related: Edges, wordnet: WordNet) -> Edges:
    """Negative edges between opposed nodes and between rival occasions, and the `related` edges that remain."""
    nodes = meanings(graph, range(len(graph.names)), wordnet)
    # A head that is probably wrong must not set a label against a whole list of sports.
    guessed = {node for node, sense in graph.senses.items() if sense.is_doubtful and sense.confidence < _LIKELY}
    trusted = [
        nodes[node].synsets[1:] if node in guessed else nodes[node].synsets for node in graph.label_nodes.tolist()
    ]
    options = _occasions(trusted, wordnet)
    first = [min(row, default=-1) for row in options.tolil().rows]
    rivalry = Rivalry(graph, options, np.lexsort((graph.labels, first)))
    alike_but_rivals = related[rivalry.excludes(related.source, related.target)]
    rivals = Edges(alike_but_rivals.source, alike_but_rivals.target, sign=-1, reason=Reason.SIBLING)
    opposed, undecided = opposed_pairs(nodes, wordnet)
    negative = _without_contradictions(Edges.join(opposed, rivals, rivalry.edges()), graph)
    never_positive = np.r_[opposed.pair_codes, undecided.pair_codes]
    return Edges.join(negative, related[~np.isin(related.pair_codes, never_positive)])


def _occasions(labels: Sequence[Sequence[int]], wordnet: WordNet) -> csr_array:
    """Labels × synsets: the kinds of occasion that each label may be part of."""
    roots = wordnet.with_keys(_OCCASIONS)
    is_occasion = wordnet.lineage[:, roots].sum(axis=1) > 0
    own = synsets_of(labels, wordnet)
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
