"""The edges that WordNet suggests between nodes that are already in place."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from labelgraph.construction.candidates import PERSON_FILE, THING_FILES
from labelgraph.construction.exclusion import MOST_NEGATIVES_A_NODE, Rivalry
from labelgraph.construction.scoring import Meaning, Scorer, meanings
from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import Edges, Reason
from labelgraph.graph.structure import mask
from labelgraph.progress import track
from labelgraph.wordnet.database import WordNet
from labelgraph.wordnet.measure import blocks

MOST_POSITIVES_A_NODE = 5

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
    most, parts = min(MOST_POSITIVES_A_NODE, len(columns)), []
    for block in track(list(blocks(len(rows), len(columns))), "Scoring pairs"):
        scores = scorer.between(own[block], others)
        places = np.arange(len(scores))
        if layer == other:
            scores[places, places + block.start] = -np.inf
        for _ in range(most):
            best = scores.argmax(axis=1)
            score = scores[places, best]
            passed = (score >= threshold) & (score > 0)
            parts.append(Edges(rows[block], columns[best], 1, exact(score), Reason.RELATEDNESS)[passed])
            scores[places, best] = -np.inf
    return Edges.join(*parts)


def exact(scores: np.ndarray) -> np.ndarray:
    """Rounded float32 scores as the float64 numbers that print the same."""
    return scores.astype(np.float64).round(3)


def with_exclusions(graph: LabelGraph, related: Edges, wordnet: WordNet) -> Edges:
    """Negative edges between antonyms and between rival occasions, and the `related` edges that remain."""
    nodes = meanings(graph, range(len(graph.names)), wordnet)
    labels = [nodes[node] for node in graph.label_nodes]
    options = _occasions(labels, wordnet)
    first = [min(row, default=-1) for row in options.tolil().rows]
    rivalry = Rivalry(graph, options, np.lexsort((graph.labels, first)))
    alike_but_rivals = related[rivalry.excludes(related.source, related.target)]
    rivals = Edges(alike_but_rivals.source, alike_but_rivals.target, sign=-1, reason=Reason.SIBLING)
    return Edges.join(_antonyms(graph, nodes, wordnet), rivals, rivalry.edges(), related)


def _occasions(labels: Sequence[Meaning], wordnet: WordNet) -> csr_array:
    """Labels × synsets: the kinds of occasion that each label may be part of."""
    roots = [s for key in _OCCASIONS for s in wordnet.synsets(key.partition("%")[0]) if wordnet.key(s) == key]
    is_occasion = wordnet.lineage[:, roots].sum(axis=1) > 0
    rows = [row for row, label in enumerate(labels) for _ in label.synsets]
    own = mask(rows, [synset for label in labels for synset in label.synsets], (len(labels), len(wordnet)))
    named = csr_array(own.multiply(is_occasion))
    named.eliminate_zeros()
    # WordNet may list one sport twice, as an act and as an event, under the same word.
    senses = np.flatnonzero(is_occasion[wordnet.sense_synsets])
    words = mask(wordnet.sense_synsets[senses], wordnet.sense_lemmas[senses], (len(wordnet), len(wordnet.lemmas)))
    return csr_array(named @ words @ words.T @ wordnet.lineage.astype(bool).T)


def _antonyms(graph: LabelGraph, nodes: Sequence[Meaning], wordnet: WordNet) -> Edges:
    """Opposite actions and qualities, said of the same thing. A man and a woman can share a picture."""
    by_meaning = defaultdict(list)
    for node, meaning in enumerate(nodes):
        if meaning.synsets and wordnet.lexfiles[meaning.synsets[0]] not in (*THING_FILES, PERSON_FILE):
            by_meaning[meaning.synsets].append(node)
    opposites = wordnet.related("!")
    pairs = [
        (node, other, -1, 1.0, Reason.ANTONYM)
        for (head, *rest), alike in by_meaning.items()
        for opposite in opposites.indices[opposites.indptr[head] : opposites.indptr[head + 1]].tolist()
        for other in by_meaning.get((opposite, *rest), [])[:MOST_NEGATIVES_A_NODE]
        for node in alike
    ]
    edges = Edges.from_rows(pairs)
    members = csr_array(graph.turns_on(close_labels=True).T)
    return edges[members[edges.source].multiply(members[edges.target]).sum(axis=1) == 0]
