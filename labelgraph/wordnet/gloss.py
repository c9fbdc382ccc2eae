"""`gloss`, the default measure: a dense vector for each synset, learned from WordNet alone.

Words and synsets define each other. A word's vector is the sum of the synsets that mention it; a synset's is the
sum of its words and its neighbours' words. Repeating the two steps, with whitening in between, is a subspace
iteration that settles on the main topics of the glosses.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, eye_array

from labelgraph.blocks import blocks, in_threads
from labelgraph.progress import track
from labelgraph.wordnet.bags import compound_parts, gloss_bags, lemma_counts
from labelgraph.wordnet.cache import Arrays
from labelgraph.wordnet.database import HYPERNYMS, Synsets, WordNet
from labelgraph.wordnet.measure import (
    CACHED_CELLS,
    BlockScorer,
    Cosine,
    Groups,
    Pairs,
    Scores,
    norms,
    scaled_rows,
    unit,
)

DIMENSIONS = 256

_ROUNDS = 3
_NAME_SHARES = (1.5, 0.75)
"""The weight of a synset's names in each last step. Names spread topics, but make a word's senses alike."""
_COMMON_WORDS = 5000
_CELLS_A_THREAD = 1 << 19
_NEIGHBOUR_WEIGHT = 0.7
_NAME_WEIGHT = 1.5
_EXAMPLE_WEIGHT = 0.5
_PART_WEIGHT = 0.4
_SIDEWAYS = ("#m", "#s", "#p", "%m", "%s", "%p", "=", "+", ";c", "-c", "*", ">", "^", "$", "&", "<", "\\", "!")


class Gloss(Cosine):
    def __init__(self, wordnet: WordNet) -> None:
        super().__init__(wordnet)
        self.vectors = gloss_vectors(wordnet)

    def between(self, rows: Synsets, columns: Synsets | slice) -> Scores:
        """The square root of the cosine, so that about one random pair in a hundred reaches 0.5."""
        scores = super().between(rows, columns)
        return np.sqrt(scores, out=scores)

    def compound_scorer(self, groups: Groups) -> BlockScorer:
        by_cosine = super().compound_scorer(groups)

        def score(rows: slice, columns: slice, least: float) -> Pairs:
            row, column, cosines = by_cosine(rows, columns, max(least, 0) ** 2)
            return row, column, np.sqrt(cosines)

        return score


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
    counts = lemma_counts(texts, wordnet).sqrt()
    used = np.unique(counts.indices)
    mentions = np.bincount(gloss_bags(wordnet)["definition"].indices, minlength=len(wordnet.lemmas))[used]
    rarity = np.log1p(len(wordnet) / (mentions + 1)).astype(np.float32)
    return unit(counts[:, used] @ (rarity[:, None] * word_vectors(used, wordnet)))


def _learn(wordnet: WordNet) -> Arrays:
    bags = gloss_bags(wordnet)
    counts = _NAME_WEIGHT * bags["synonyms"] + bags["definition"].sqrt() + _EXAMPLE_WEIGHT * bags["examples"].sqrt()
    text = _tf_idf(counts + _PART_WEIGHT * counts @ compound_parts(wordnet))
    nearby = _neighbourhoods(wordnet)
    synsets, spare = np.empty((2, len(wordnet), DIMENSIONS), np.float32)
    _find_topics(text, nearby, synsets, spare)
    words = np.empty((text.shape[1], DIMENSIONS), np.float32)
    mentions = text.T.tocsr()
    for name_share in track(_NAME_SHARES, "Learning gloss vectors"):
        unit(_product(mentions, synsets, words))
        # A synset is its own text, its neighbours' text and its names.
        _centred(_product(text, words, synsets))
        synsets += _centred(_product(nearby, synsets, spare), length=_NEIGHBOUR_WEIGHT)
        synsets += _centred(_product(bags["synonyms"], words, spare), length=name_share)
        unit(synsets)
    return {"vectors": synsets}


def _find_topics(text: csr_array, nearby: csr_array, out: Scores, spare: Scores) -> None:
    """Synsets × the main topics of the glosses. The common words suffice to find those, and cost far less."""
    mentions = np.bincount(text.indices, minlength=text.shape[1])
    common = csr_array(text[:, np.argsort(-mentions, kind="stable")[:_COMMON_WORDS]])
    by_word = common.T.tocsr()
    words = np.random.default_rng(0).standard_normal((common.shape[1], DIMENSIONS), np.float32)
    for _ in track(range(_ROUNDS), "Finding the glosses' topics"):
        synsets = unit(_product(nearby, _product(common, words, out), spare))
        words = _whitened(_centred(_product(by_word, synsets, words)))
    _whitened(_centred(_product(nearby, _product(common, words, out), spare)), out)


def _product(matrix: csr_array, vectors: Scores, out: Scores) -> Scores:
    """`matrix @ vectors` on several cores, into memory that is in use already, since new pages cost as much again."""

    def multiply(block: slice) -> None:
        out[block] = matrix[block] @ vectors

    list(in_threads(multiply, blocks(len(out), DIMENSIONS, _CELLS_A_THREAD)))
    return out


def _tf_idf(counts: csr_array) -> csr_array:
    mentions = np.bincount(counts.indices, minlength=counts.shape[1])
    weighted = csr_array(counts @ diags_array(np.log1p(counts.shape[0] / (mentions + 1))))
    return scaled_rows(weighted, (weighted * weighted).sum(axis=1) ** -0.5)


def _neighbourhoods(wordnet: WordNet) -> csr_array:
    """Each synset and its direct neighbours, which weigh less the more of them there are."""
    parents = wordnet.related(*HYPERNYMS)
    nearby = eye_array(len(wordnet), dtype=np.float32, format="csr")
    for links, damping in ((parents, 0.5), (csr_array(parents.T), 0.7), (wordnet.related(*_SIDEWAYS), 0.7)):
        nearby += scaled_rows(links, _NEIGHBOUR_WEIGHT * np.diff(links.indptr).clip(1) ** -damping)
    return nearby


def _centred(vectors: Scores, length: float = 1) -> Scores:
    """Each row's direction less the mean direction, at this length, in place."""
    lengths = norms(vectors)
    mean = (1 / lengths * (lengths > 1e-9)) @ vectors / len(vectors)
    for block in blocks(len(vectors), vectors.shape[1], CACHED_CELLS):
        rows = vectors[block]
        rows /= lengths[block, None]
        rows -= mean
        rows *= (length / norms(rows))[:, None]
    return vectors


def _whitened(vectors: Scores, out: Scores | None = None) -> Scores:
    variances, axes = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
    whitening = axes / np.sqrt(variances.clip(variances[-1] * 1e-6))
    return unit(np.matmul(vectors, whitening.astype(np.float32), out=out))
