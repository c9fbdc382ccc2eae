"""What nodes derive from, and the topics that they belong to. Each result is nodes × synsets."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from labelgraph.construction.meanings.scoring import Meaning, synsets_of
from labelgraph.graph.structure import mask
from labelgraph.wordnet import lexfiles
from labelgraph.wordnet.bags import compound_parts, gloss_bags
from labelgraph.wordnet.database import HYPERNYMS, WordNet

_FIELD_STEPS = 3
_MENTION_STEPS = 2
_USUAL_SHARE = 0.15
_LEAST_FIELD_TERMS = 3


def derivations(own: csr_array, nodes: Sequence[Meaning], wordnet: WordNet) -> csr_array:
    """The other forms of each node's action or quality. From a thing, such as "bicycle", they lead astray."""
    is_abstract = ~is_tangible(wordnet)
    return csr_array(only(only(own, is_abstract) @ wordnet.related("+"), is_abstract) + _gerunds(nodes, wordnet))


def topics(heads: csr_array, modifiers: csr_array, wordnet: WordNet) -> csr_array:
    """The fields that WordNet files a node under or defines it by, an action's setting, and a quality's attribute."""
    is_abstract = ~is_tangible(wordnet)
    fields = only(_with_ancestors(heads + modifiers, _FIELD_STEPS, wordnet) @ wordnet.related(";c"), is_abstract)
    # "GolfSwing" is about sport, and "PlayingGuitar" about instruments.
    is_action = heads @ np.isin(wordnet.lexfiles, lexfiles.ACTIONS)
    settings = only(modifiers, is_abstract & (wordnet.pos == "n")) + modifiers.multiply(is_action[:, None])
    # "hot" is about temperature, and "angry", by way of anger, about emotion.
    qualities = only(heads, wordnet.pos == "a")
    nouns = only(qualities @ wordnet.related("+", "\\"), is_abstract & (wordnet.pos == "n"))
    scales = (qualities + qualities @ wordnet.related("&")) @ wordnet.related("=")
    attributes = _with_ancestors(nouns + scales, _FIELD_STEPS, wordnet)
    return csr_array(fields + settings @ wordnet.lineage.astype(bool) + attributes + _mentioned(heads, wordnet))


def is_tangible(wordnet: WordNet) -> NDArray[np.bool_]:
    return np.isin(wordnet.lexfiles, lexfiles.TANGIBLE)


def only(pairs: csr_array, is_kept: NDArray[np.bool_]) -> csr_array:
    """The pairs whose synset is marked."""
    rows, synsets = pairs.nonzero()
    return mask(rows[is_kept[synsets]], synsets[is_kept[synsets]], pairs.shape)


def _gerunds(nodes: Sequence[Meaning], wordnet: WordNet) -> csr_array:
    """The acts that bear the name of a node's action, which WordNet often leaves unlinked: "jumping" for "Jump"."""
    acts = defaultdict(list)
    for act in np.flatnonzero(wordnet.lexfiles == lexfiles.ACT).tolist():
        if (name := wordnet.words(act)[0]).endswith("ing"):
            for verb in wordnet.stems(name, "v"):
                acts[verb].append(act)

    def named_after(node: Meaning) -> list[int]:
        is_action = node.synsets and wordnet.lexfiles.item(node.synsets[0]) in lexfiles.ACTIONS
        return acts[wordnet.words(node.synsets[0])[0]] if is_action else []

    return synsets_of(list(map(named_after, nodes)), wordnet)


def _mentioned(heads: csr_array, wordnet: WordNet) -> csr_array:
    """The fields that a node's definition speaks of and, for an illness, the parts of the body.

    Other words of a definition are no topics: a squirrel is defined by its tail.
    """
    bags = gloss_bags(wordnet)
    words = _with_ancestors(heads, _MENTION_STEPS, wordnet) @ (bags["definition"] + bags["synonyms"]).astype(bool)
    words += words @ compound_parts(wordnet).astype(bool)
    use = wordnet.sense_counts + 1 / (1 + wordnet.sense_ranks)
    is_usual = use >= _USUAL_SHARE * np.bincount(wordnet.sense_lemmas, use)[wordnet.sense_lemmas]
    shape = len(wordnet.lemmas), len(wordnet)
    meant = words @ mask(wordnet.sense_lemmas[is_usual], wordnet.sense_synsets[is_usual], shape)

    has_terms = np.diff(wordnet.related("-c").indptr) >= _LEAST_FIELD_TERMS
    fields = only(meant + meant @ wordnet.related("+", "\\"), has_terms & np.isin(wordnet.lexfiles, lexfiles.PURSUITS))
    is_illness = heads @ (wordnet.lexfiles == lexfiles.STATE)
    return csr_array(fields + only(meant, wordnet.lexfiles == lexfiles.BODY).multiply(is_illness[:, None]))


def _with_ancestors(own: csr_array, steps: int, wordnet: WordNet) -> csr_array:
    for _ in range(steps):
        own = own + own @ wordnet.related(*HYPERNYMS)
    return own
