"""`gloss`, the default measure: a dense vector for each synset, learned from WordNet alone.

Words and synsets define each other. A word's vector is the sum of the synsets that mention it, or whose
neighbours do; a synset's is the sum of its words and its neighbours' words. Repeating the two steps, with
whitening in between, is a subspace iteration that settles on the main topics of the glosses.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, eye_array

from labelgraph.progress import track
from labelgraph.wordnet.bags import count_rows, gloss_bags, lemma_reader
from labelgraph.wordnet.cache import Arrays
from labelgraph.wordnet.database import HYPERNYMS, Synsets, WordNet
from labelgraph.wordnet.measure import Cosine, Scores, scaled_rows, unit

DIMENSIONS = 256
ROUNDS = 6
NEIGHBOUR_WEIGHT = 0.7
_NAME_WEIGHT = 1.5
_SIDEWAYS = ("#m", "#s", "#p", "%m", "%s", "%p", "=", "+", ";c", "-c", "*", ">", "^", "$", "&", "<", "\\", "!")


class Gloss(Cosine):
    def __init__(self, wordnet: WordNet) -> None:
        super().__init__(wordnet)
        self.vectors = gloss_vectors(wordnet)

    def between(self, rows: Synsets, columns: Synsets | slice) -> Scores:
        """The square root of the cosine, so that about one random pair in a hundred reaches 0.5."""
        scores = super().between(rows, columns)
        return np.sqrt(scores, out=scores)


@cache
def gloss_vectors(wordnet: WordNet) -> Scores:
    return wordnet.cached("gloss vectors", lambda: _learn(wordnet))["vectors"]


def word_vectors(lemmas: NDArray[np.integer], wordnet: WordNet) -> Scores:
    """Lemmas as unit vectors: the sum of the synsets that they name or help to define."""
    bags = gloss_bags(wordnet)
    mentions = _NAME_WEIGHT * bags["synonyms"][:, lemmas] + bags["definition"][:, lemmas]
    return unit(mentions.T @ gloss_vectors(wordnet))


def text_vectors(texts: Sequence[str], wordnet: WordNet) -> Scores:
    """Free text as unit vectors beside the synsets'. Rare words weigh most, and unknown ones nothing."""
    counts = count_rows(list(map(lemma_reader(wordnet), texts)), len(wordnet.lemmas)).sqrt()
    used = np.unique(counts.indices)
    mentions = np.bincount(gloss_bags(wordnet)["definition"].indices, minlength=len(wordnet.lemmas))[used]
    rarity = np.log1p(len(wordnet) / (mentions + 1)).astype(np.float32)
    return unit(counts[:, used] @ (rarity[:, None] * word_vectors(used, wordnet)))


def _learn(wordnet: WordNet) -> Arrays:
    bags = gloss_bags(wordnet)
    text = _tf_idf(_NAME_WEIGHT * bags["synonyms"] + bags["definition"].sqrt() + 0.5 * bags["examples"].sqrt())
    mentions, nearby = csr_array(text.T), _neighbourhoods(wordnet)
    synsets = np.random.default_rng(0).standard_normal((len(wordnet), DIMENSIONS), np.float32)
    for _ in track(range(ROUNDS), "Learning gloss vectors"):
        synsets = _whitened(_centred(nearby @ (text @ unit(mentions @ (nearby.T @ synsets)))))
    words = unit(mentions @ synsets)
    # A synset is, in equal parts, its own text, its neighbours' text and its names.
    synsets = _centred(text @ words)
    synsets += _centred(nearby @ synsets)
    synsets += _centred(bags["synonyms"] @ words)
    return {"vectors": unit(synsets)}


def _tf_idf(counts: csr_array) -> csr_array:
    mentions = np.bincount(counts.indices, minlength=counts.shape[1])
    weighted = csr_array(counts @ diags_array(np.log1p(counts.shape[0] / (mentions + 1))))
    return scaled_rows(weighted, (weighted * weighted).sum(axis=1) ** -0.5)


def _neighbourhoods(wordnet: WordNet) -> csr_array:
    """Each synset and its direct neighbours, which weigh less the more of them there are."""
    parents = wordnet.related(*HYPERNYMS)
    nearby = eye_array(len(wordnet), dtype=np.float32, format="csr")
    for links, damping in ((parents, 0.5), (csr_array(parents.T), 0.7), (wordnet.related(*_SIDEWAYS), 0.7)):
        nearby += scaled_rows(links, NEIGHBOUR_WEIGHT * np.diff(links.indptr).clip(1) ** -damping)
    return nearby


def _centred(vectors: Scores) -> Scores:
    vectors -= unit(vectors).mean(axis=0, dtype=np.float64).astype(np.float32)
    return unit(vectors)


def _whitened(vectors: Scores) -> Scores:
    variances, axes = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
    return unit(vectors @ (axes / np.sqrt(variances.clip(variances[-1] * 1e-6))).astype(np.float32))
