"""A small vector for each node, so that a model can tell which labels are alike without WordNet."""

from collections.abc import Mapping

import numpy as np

from labelgraph.construction.senses import choose_senses
from labelgraph.files import PathLike
from labelgraph.graph import LabelGraph
from labelgraph.graph.sense import Sense
from labelgraph.readers.taxonomies.labels import Vocabulary
from labelgraph.wordnet.database import WordNet, open_wordnet
from labelgraph.wordnet.gloss import gloss_vectors, text_vectors
from labelgraph.wordnet.measure import Scores, summed, unit

MOST_DIMENSIONS = 128

_LEAST_VARIANCE = 1e-6


def with_vectors(
    graph: LabelGraph, descriptions: Mapping[str | int, str] | None = None, *, wordnet: PathLike | WordNet | None = None
) -> LabelGraph:
    """The graph with `vectors` computed from its nodes' senses or, where they have none, their names.

    A dot product is the cosine behind the `gloss` measure, so the square of that relatedness where it is positive.
    That is exact for up to 128 nodes of one synset each. A node that WordNet knows nothing of gets zeros.

    Args:
        descriptions: `{node name, id or number: a sentence or two on what it means}`.
        wordnet: A folder or zip, if not the usual one.

    >>> dog, wolf, bus = with_vectors(LabelGraph({"labels": ["dog", "wolf", "bus"]})).vectors
    >>> bool(dog @ wolf > dog @ bus)
    True
    """
    database = open_wordnet(wordnet)
    senses = _senses(graph, database)
    synsets = [[database.synset(key) for key in senses[node].keys] for node in range(len(graph.names))]
    vectors = summed(gloss_vectors(database), synsets)
    if descriptions:
        described = [graph.node(node) if isinstance(node, str) else node for node in descriptions]
        # A description outweighs a doubtful sense, as for a product or a band that is named by a common word.
        vectors[described] *= np.array([[senses[node].confidence] for node in described], np.float32)
        vectors[described] += text_vectors(list(descriptions.values()), database)
    return graph.replace(vectors=_on_main_axes(unit(vectors)))


def _senses(graph: LabelGraph, wordnet: WordNet) -> dict[int, Sense]:
    senses = graph.senses
    if lacking := [node for node in range(len(graph.names)) if node not in senses]:
        names = Vocabulary(tuple(graph.names[node] for node in lacking), tuple(graph.ids[node] for node in lacking))
        senses |= dict(zip(lacking, choose_senses(names, wordnet=wordnet), strict=True))
    return senses


def _on_main_axes(vectors: Scores) -> Scores:
    """The vectors along the few axes that keep the most of their dot products."""
    exact = vectors.astype(np.float64)
    variances, axes = np.linalg.eigh(exact.T @ exact)
    count = np.clip(np.count_nonzero(variances > _LEAST_VARIANCE), 1, MOST_DIMENSIONS)
    reduced = exact @ axes[:, : -count - 1 : -1]
    # An axis may point either way. Its skew settles that alike on every machine, and in any order of the nodes.
    reduced *= np.where((reduced * reduced * reduced).sum(axis=0) < 0, -1, 1)
    return unit(reduced.astype(np.float32))
