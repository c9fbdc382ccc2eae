"""Choosing the concepts that group a layer's nodes."""

import math
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from labelgraph.construction.concepts.cover import Bar, best_cover
from labelgraph.construction.concepts.groups import Concept, GroupRating, Groups
from labelgraph.construction.concepts.links import Links
from labelgraph.construction.concepts.unions import unions
from labelgraph.construction.meanings.scoring import Meaning
from labelgraph.graph.edges import Reason
from labelgraph.graph.structure import mask
from labelgraph.wordnet.bags import gloss_bags
from labelgraph.wordnet.database import WordNet
from labelgraph.wordnet.gloss import gloss_vectors
from labelgraph.wordnet.measure import Scores, row_dots, summed, unit

_MOST_DESCENDANTS = 12_000
_WORD_LIKENESS = 0.3
_WORD_WEIGHT = 0.3
_OWN_WORD_APTNESS = 1.05
_TOPIC_DISCOUNT = 0.1
_UNION_BAR = Bar(least_gain=0.3, overlap=0.6)
"""A union is clumsy, so it must add more than a plain concept."""


def usual_concept_count(nodes: int) -> int:
    """
    >>> [usual_concept_count(nodes) for nodes in (10, 100, 1000, 20000)]
    [5, 32, 101, 1000]
    """
    return max(1, min(nodes // 2, max(round(3.2 * math.sqrt(nodes)), nodes // 20)))


def best_concepts(
    links: Links, words: Collection[int], nodes: Sequence[Meaning], threshold: float, most: int, wordnet: WordNet
) -> list[Concept]:
    """At most so many concepts, chosen for how alike their members are. `words` are those that names share."""
    links = links.where(~_is_too_general(links.concept, wordnet))
    if most < 1 or not len(links.node):
        return []
    meanings = summed(gloss_vectors(wordnet), [node.synsets for node in nodes])
    rating = GroupRating(meanings, most)
    sizes = np.bincount(links.concept)[links.concept]
    passing = np.bincount(links.concept, links.score >= threshold)[links.concept]
    # A word that the user wrote into many names is worth a concept even so.
    largest = np.where(np.isin(links.concept, list(words)), max(rating.largest, len(nodes) // 2), rating.largest)
    plain = _groups(links.where((passing >= 2) & (sizes <= largest)), meanings, wordnet)
    plain.aptness[[concept in words for (concept,) in plain.concepts]] *= _OWN_WORD_APTNESS
    heads = np.array([node.synsets[0] if node.synsets else -1 for node in nodes])
    loners = _groups(links.where((sizes == 1) & (links.concept == heads[links.node])), meanings, wordnet)
    kind_counts = np.bincount(links.concept, links.reason == Reason.HYPERNYM)
    classes = plain.where(2 * kind_counts[[concept for (concept,) in plain.concepts]] >= plain.sizes)
    groups = plain.joined(unions(classes, loners, rating, wordnet))

    # A node counts twice: for its best concept of any kind, and for the best word that it shares.
    worth = hstack([rating.worth(groups), _word_worth(groups, words, rating)], format="csr")
    bars = [Bar() if len(concept) == 1 else _UNION_BAR for concept in groups.concepts]
    return groups.at(best_cover(groups.members, worth, most, bars)).concepts


def _is_too_general(concepts: NDArray[np.int64], wordnet: WordNet) -> NDArray[np.bool_]:
    is_near_root = (wordnet.pos == "n") & (wordnet.depths <= 2)
    return np.isin(concepts, np.flatnonzero(is_near_root | (wordnet.descendant_counts > _MOST_DESCENDANTS)))


def _groups(links: Links, meanings: Scores, wordnet: WordNet) -> Groups:
    concepts, rows = np.unique(links.concept, return_inverse=True)
    members = mask(rows, links.node, (len(concepts), len(meanings)))
    topic_share = np.bincount(rows, links.reason == Reason.TOPIC) / np.bincount(rows)
    aptness = _aptness(concepts, unit(members @ meanings), wordnet) * (1 - _TOPIC_DISCOUNT * topic_share)
    return Groups([(concept,) for concept in concepts.tolist()], members, aptness)


def _aptness(concepts: NDArray[np.int64], centres: Scores, wordnet: WordNet) -> NDArray[np.float64]:
    """Of two concepts with the same members, the nearer and more familiar one is the better name."""
    is_synset = concepts < len(wordnet)
    synsets = concepts[is_synset]
    nearness, familiarity = np.ones((2, len(concepts)))
    nearness[is_synset] = row_dots(gloss_vectors(wordnet)[synsets], centres[is_synset]).clip(0.01)
    names = [wordnet.lemmas[wordnet.words(synset)[0].lower()] for synset in synsets.tolist()]
    familiarity[is_synset] += gloss_bags(wordnet)["definition"].sum(axis=0)[names].clip(max=100)
    return nearness**0.2 * familiarity**0.01


def _word_worth(groups: Groups, words: Collection[int], rating: GroupRating) -> csr_array:
    """A shared word makes nodes alike, also where WordNet has no vectors to show it."""
    rows = [row for row, concept in enumerate(groups.concepts) if len(concept) == 1 and concept[0] in words]
    worth = _WORD_WEIGHT * rating.worth(groups.at(rows), _WORD_LIKENESS, size_bias=0.6)
    return csr_array(mask(rows, np.arange(len(rows)), (len(groups.concepts), len(rows))) @ worth)
