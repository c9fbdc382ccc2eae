"""Which concepts each node could join, and why."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from labelgraph.construction.concepts.associations import derivations, is_tangible, only, topics
from labelgraph.construction.concepts.kinds import kinds
from labelgraph.construction.concepts.shared_words import SharedWord, shared_words
from labelgraph.construction.meanings.scoring import Meaning, Scorer, synsets_of
from labelgraph.graph.edges import Reason
from labelgraph.graph.structure import mask
from labelgraph.wordnet.database import WordNet


class Links(NamedTuple):
    """Nodes and concepts in pairs. A concept is a synset or, numbered after those, a word that WordNet lacks."""

    node: NDArray[np.int64]
    concept: NDArray[np.int64]
    score: NDArray[np.float32]
    reason: NDArray[np.uint8]

    @classmethod
    def of(cls, node: np.ndarray, concept: np.ndarray, score: np.ndarray | float, reason: Reason) -> "Links":
        scores, reasons = np.full(len(node), score, np.float32), np.full(len(node), reason, np.uint8)
        return cls(node.astype(np.int64), concept.astype(np.int64), scores, reasons)

    @classmethod
    def none(cls) -> "Links":
        return cls.of(np.zeros(0), np.zeros(0), 0, Reason.RELATEDNESS)

    def where(self, chosen: np.ndarray) -> "Links":
        return Links(*(column[chosen] for column in self))

    def joined(self, *others: "Links") -> "Links":
        """All links. Of several between one pair, the first stays."""
        links = Links(*map(np.concatenate, zip(self, *others, strict=True)))
        return links.where(np.unique(links.node << 32 | links.concept, return_index=True)[1])


def memberships(nodes: Sequence[Meaning], scorer: Scorer, threshold: float) -> tuple[Links, dict[int, str]]:
    """Every concept that a node has a reason to join, and the names of the concepts that are shared words.

    Being a kind of a concept, or naming it, is a fact. A derivation or a topic must also reach the threshold.
    """
    wordnet = scorer.wordnet
    heads = synsets_of([node.synsets[:1] for node in nodes], wordnet)
    modifiers = synsets_of([node.synsets[1:] for node in nodes], wordnet)
    is_a = kinds(nodes, wordnet)
    named, words = _named(shared_words(nodes, wordnet), is_a, wordnet)
    of_wordnet = named.where(named.concept < len(wordnet))
    own = heads + mask(of_wordnet.node, of_wordnet.concept, heads.shape)

    def scored(pairs: csr_array, reason: Reason) -> Links:
        rows, synsets = pairs.nonzero()
        return Links.of(rows, synsets, scorer.to_synsets(nodes, rows, synsets), reason)

    stated = scored(only(modifiers, ~is_tangible(wordnet)), Reason.WORD)
    derived = scored(derivations(own, nodes, wordnet), Reason.DERIVATION)
    likely = derived.joined(scored(topics(heads, modifiers, wordnet), Reason.TOPIC))
    return scored(is_a, Reason.HYPERNYM).joined(named, stated, likely.where(likely.score >= threshold)), words


def _named(words: Sequence[SharedWord], is_a: csr_array, wordnet: WordNet) -> tuple[Links, dict[int, str]]:
    kinds_of, is_thing = is_a.tocsc(), is_tangible(wordnet)
    rows: list[int] = []
    concepts: list[int] = []
    names: dict[int, str] = {}
    for number, word in enumerate(words, len(wordnet)):
        concept, joining = number if word.synset is None else word.synset, word.nodes
        if word.synset is not None and is_thing[concept]:
            # A class of things stays pure where the list is about its kinds: a dog sled is not among the dogs.
            own_kinds = set(kinds_of.indices[kinds_of.indptr[concept] : kinds_of.indptr[concept + 1]].tolist())
            if len(own_kinds) > len(set(joining) - own_kinds):
                joining = [row for row in joining if row in own_kinds]
        if len(joining) > 1:
            names.setdefault(concept, word.text)
            rows += joining
            concepts += [concept] * len(joining)
    return Links.of(np.array(rows), np.array(concepts), 1, Reason.WORD), names
