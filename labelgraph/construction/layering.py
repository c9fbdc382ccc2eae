"""Putting concept layers on top of a graph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from labelgraph.construction.concepts.choice import best_concepts, usual_concept_count
from labelgraph.construction.concepts.groups import Concept
from labelgraph.construction.concepts.links import Links, memberships
from labelgraph.construction.concepts.literal import LITERAL_CAP, every_synset_over
from labelgraph.construction.growth import with_concepts
from labelgraph.construction.meanings.scoring import Meaning, Scorer, meanings
from labelgraph.construction.senses import sense_of
from labelgraph.construction.signs.negative import with_exclusions
from labelgraph.construction.signs.positive import exact, related_edges
from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import Edges, Reason
from labelgraph.graph.sense import Sense
from labelgraph.graph.structure import mask
from labelgraph.readers.taxonomies.labels import Vocabulary
from labelgraph.wordnet.database import WordNet

_GROUP = " (group)"
_OR = " or "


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
        """The graph with the nodes at these places of `lower` grouped under the concepts of `upper`."""
        wordnet, span = self.scorer.wordnet, graph.span(lower)
        nodes = meanings(graph, range(span.start, span.stop), wordnet)
        nodes = [
            _as_a_whole(node, wordnet) if _OR in (graph.ids[n] or "") else node
            for n, node in enumerate(nodes, span.start)
        ]
        possible, words = memberships(nodes, self.scorer, self.threshold)
        kept = _concepts_of(graph, upper, words, wordnet)
        find = self._by_relatedness if self.literal else self._by_reason
        added, links = find(possible, words, nodes, places, list(kept))
        numbers = np.array([*kept.values(), *range(len(graph.names), len(graph.names) + len(added))], int)
        # A membership is a fact, so its edge stands at any threshold: a tiger is a mammal.
        scores = np.maximum(exact(links.score), self.threshold)
        edges = Edges(span.start + links.node, numbers[links.concept], 1, scores, links.reason)
        to_new = edges.target >= len(graph.names)
        graph = _with_members(graph, edges[~to_new])
        if not added:
            return graph
        vocabulary, senses = _described(added, words, set(graph.names), wordnet)
        return with_concepts(graph, upper, vocabulary, edges[to_new], senses, on_top=True)

    def _by_reason(
        self,
        possible: Links,
        words: Mapping[int, str],
        nodes: Sequence[Meaning],
        places: list[int],
        kept: list[Concept],
    ) -> tuple[list[Concept], Links]:
        """The best new concepts for the nodes that no `kept` one takes, and the links to both, numbered in turn."""
        wordnet = self.scorer.wordnet
        to_kept = _links_to(kept, possible.where(np.isin(possible.node, places)))
        for_the_rest = possible.where(np.isin(possible.node, np.setdiff1d(places, to_kept.node)))
        most = self.max_concepts - len(kept) if self.max_concepts else usual_concept_count(len(places))
        added = sorted(best_concepts(for_the_rest, words, nodes, self.threshold, min(most, len(places)), wordnet))
        links = _links_to(kept + added, possible)
        return added, links.where((links.concept >= len(kept)) | np.isin(links.node, places))

    def _by_relatedness(
        self, possible: Links, _: Mapping[int, str], nodes: Sequence[Meaning], places: list[int], kept: list[Concept]
    ) -> tuple[list[Concept], Links]:
        """The same by the paper's rule. A synset that it takes still has all its kinds as members."""
        fresh = [nodes[place] for place in places]
        related = every_synset_over(fresh, self.scorer, self.threshold, self.max_concepts or LITERAL_CAP)
        related = related._replace(node=np.array(places, int)[related.node])
        added: list[Concept] = sorted({(synset,) for synset in related.concept.tolist()}.difference(kept))
        return added, _links_to(kept + added, possible.where(possible.reason == Reason.HYPERNYM).joined(related))


def _as_a_whole(union: Meaning, wordnet: WordNet) -> Meaning:
    """Only what holds for all parts holds for a union: "insect or caterpillar" is an animal, and no caterpillar."""
    return (
        Meaning(wordnet.names[union.synsets[0]], union.synsets[:1]) if union.synsets and union.label is None else union
    )


def _links_to(concepts: Sequence[Concept], links: Links) -> Links:
    """The links to any part of these concepts, with each concept's place in the list as its number."""
    places = [place for place, concept in enumerate(concepts) for _ in concept]
    parts = [part for concept in concepts for part in concept]
    width = max([*parts, links.concept.max(initial=0)]) + 1
    rows, place = mask(parts, places, (width, len(concepts)))[links.concept].nonzero()
    found = links.where(rows)._replace(concept=place.astype(np.int64))
    return found.where(np.lexsort((-found.score, found.reason))).joined()


def _concepts_of(graph: LabelGraph, layer: str, words: Mapping[int, str], wordnet: WordNet) -> dict[Concept, int]:
    """The concepts that a layer has already, and their nodes. One that WordNet lacks is known by its word."""
    nodes = range(len(graph.names))[graph.span(layer)] if layer in graph.layers else range(0)
    by_word = {word: (concept,) for concept, word in words.items()}
    found = {}
    for node, (name, synsets, _) in zip(nodes, meanings(graph, nodes, wordnet), strict=True):
        if concept := synsets[1:] or synsets or by_word.get(name.removesuffix(_GROUP)):
            found[concept] = node
    return found


def _with_members(graph: LabelGraph, edges: Edges) -> LabelGraph:
    """The graph with more edges from its concepts to nodes below, and with the memberships that those make."""
    steps = mask(edges.target, edges.source, (len(graph.names),) * 2)
    membership = graph.membership + graph.turns_on(close_labels=True) @ steps
    return graph.replace(edges=Edges.join(graph.edges, edges), membership=membership)


def _described(
    concepts: Sequence[Concept], words: Mapping[int, str], taken: set[str], wordnet: WordNet
) -> tuple[Vocabulary, list[Sense]]:
    """Each concept's name, id and sense. Its name is a shared word or a lemma, or a longer one if a node has that."""
    names, ids, senses = [], [], []
    for concept in concepts:
        synsets = [part for part in concept if part < len(wordnet)]
        word = _OR.join(words.get(part) or wordnet.words(part)[0] for part in concept)
        synset_name = _OR.join(wordnet.names[synset] for synset in synsets) or None
        name = word if word not in taken else synset_name or word + _GROUP
        # Like any compound, one of several parts leads with what it is a kind of.
        head = wordnet.common_ancestor(synsets) if len(synsets) > 1 else None
        gloss = "; or ".join(map(wordnet.definition, synsets))
        senses.append(sense_of(name, synsets if head is None else [head, *synsets], wordnet, gloss=gloss))
        names.append(name)
        ids.append(synset_name)
        taken.add(name)
    return Vocabulary(tuple(names), tuple(ids)), senses
