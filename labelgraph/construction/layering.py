"""Putting WordNet concept layers on top of a graph."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from labelgraph.construction import concepts
from labelgraph.construction.growth import with_concepts
from labelgraph.construction.links import Links, is_a
from labelgraph.construction.relations import exact, related_edges, with_exclusions
from labelgraph.construction.scoring import Meaning, Scorer, meanings
from labelgraph.construction.senses import sense_of
from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import Edges, Reason
from labelgraph.graph.structure import mask
from labelgraph.readers.taxonomies.labels import Vocabulary
from labelgraph.wordnet.database import WordNet


@dataclass(frozen=True)
class Layering:
    scorer: Scorer
    threshold: float
    levels: int = 1
    max_concepts: int | None = None
    literal: bool = False

    def apply(self, graph: LabelGraph, base: str, fresh: Sequence[int] | None = None) -> LabelGraph:
        """Group the nodes of `base`, or only the `fresh` places in it, and add the edges of all new nodes.

        Layers above `base` keep their concepts, and gain more only for nodes that none of those suits.
        """
        above = list(graph.layers)[: graph.layer_number(base)][::-1]
        names = above or ["concepts", *(f"concepts{n + 1}" for n in range(1, self.levels))][: self.levels]
        known = {layer: len(nodes) for layer, nodes in graph.layers.items()}
        places = list(range(known[base]) if fresh is None else fresh)
        new_places, lower = {base: places}, base
        for upper in names:
            graph = self._grouped(graph, lower, new_places[lower], upper)
            if upper not in graph.layers:
                break
            new_places[upper], lower = list(range(known.get(upper, 0), len(graph.layers[upper]))), upper
        related = Edges.join(*(related_edges(graph, n, n, self.scorer, self.threshold) for n in new_places))
        derived = with_exclusions(graph, related, self.scorer.wordnet)
        new_nodes = [graph.span(layer).start + place for layer in new_places for place in new_places[layer]]
        touches_new = np.isin(derived.source, new_nodes) | np.isin(derived.target, new_nodes)
        return graph.replace(edges=Edges.join(graph.edges, derived[touches_new]))

    def _grouped(self, graph: LabelGraph, lower: str, places: list[int], upper: str) -> LabelGraph:
        wordnet = self.scorer.wordnet
        nodes = graph.span(lower).start + np.array(places, int)
        members = meanings(graph, nodes.tolist(), wordnet)
        node_of = _nodes_by_synset(graph, upper, wordnet)
        links = self._links(members, list(node_of))
        added = np.setdiff1d(links.synset, list(node_of)).tolist()
        node_of |= {synset: len(graph.names) + n for n, synset in enumerate(added)}
        is_kind = is_a(members, wordnet)[links.node, links.synset] if len(links.node) else False
        edges = Edges(
            nodes[links.node],
            [node_of[synset] for synset in links.synset.tolist()],
            score=exact(links.score),
            reason=np.where(is_kind, Reason.HYPERNYM, Reason.RELATEDNESS),
        )
        is_new = edges.target >= len(graph.names)
        graph = graph.replace(edges=Edges.join(graph.edges, edges[~is_new]))
        if added:
            names = _readable_names(added, set(graph.names), wordnet)
            senses = [sense_of(name, [synset], wordnet) for name, synset in zip(names, added, strict=True)]
            vocabulary = Vocabulary(tuple(names), tuple(wordnet.names[synset] for synset in added))
            graph = with_concepts(graph, upper, vocabulary, edges[is_new], senses, on_top=True)
        return _with_members(graph, lower, upper, wordnet) if upper in graph.layers else graph

    def _links(self, nodes: Sequence[Meaning], kept: list[int]) -> Links:
        if self.literal:
            most = self.max_concepts or concepts.LITERAL_CAP
            return concepts.every_synset_over(nodes, self.scorer, self.threshold, most)
        most = self.max_concepts - len(kept) if self.max_concepts else concepts.usual_concept_count(len(nodes))
        return concepts.group(nodes, self.scorer, self.threshold, min(most, len(nodes)), kept)


def _nodes_by_synset(graph: LabelGraph, layer: str, wordnet: WordNet) -> dict[int, int]:
    nodes = range(len(graph.names))[graph.span(layer)] if layer in graph.layers else range(0)
    found = zip(nodes, meanings(graph, nodes, wordnet), strict=True)
    return {meaning.synsets[0]: node for node, meaning in found if meaning.synsets}


def _with_members(graph: LabelGraph, lower: str, upper: str, wordnet: WordNet) -> LabelGraph:
    """A concept's members are those linked to it and all its kinds: a tiger is a mammal at any threshold."""
    edges, span, node_of = graph.edges, graph.span(lower), _nodes_by_synset(graph, upper, wordnet)
    grouped = np.isin(edges.source, list(node_of.values())) & (
        graph.layer_of[edges.target] == graph.layer_number(lower)
    )
    up = edges[grouped & np.isin(edges.reason, (Reason.HYPERNYM, Reason.RELATEDNESS))]
    nodes = meanings(graph, range(span.start, span.stop), wordnet)
    kinds, columns = is_a(nodes, wordnet)[:, list(node_of)].nonzero()
    above = np.array(list(node_of.values()), int)[columns]
    steps = mask(np.r_[up.target, span.start + kinds], np.r_[up.source, above], (len(graph.names),) * 2)
    return graph.replace(membership=graph.membership + graph.turns_on(close_labels=True) @ steps)


def _readable_names(synsets: Sequence[int], taken: set[str], wordnet: WordNet) -> list[str]:
    """Each synset's first lemma or, if a node has that name, its full name."""
    names = []
    for synset in synsets:
        word = wordnet.words(synset)[0]
        names.append(wordnet.names[synset] if word in taken else word)
        taken.add(names[-1])
    return names
