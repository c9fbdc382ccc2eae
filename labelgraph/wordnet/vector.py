"""`vector`, the paper's measure: second-order gloss vectors (Patwardhan and Pedersen, 2006).

With G for synsets × words and C for words × words, a synset's vector is its row of G C. That product has a
billion entries, so only its row norms are kept, and scores are G (C Qᵀ) for a block Q of rows.
"""

import numpy as np
from scipy.sparse import csr_array, eye_array

from labelgraph.blocks import blocks
from labelgraph.progress import track
from labelgraph.wordnet.bags import terms_of
from labelgraph.wordnet.cache import Arrays, packed, unpacked
from labelgraph.wordnet.database import HYPERNYMS, Synsets, WordNet
from labelgraph.wordnet.measure import Measure, Scores, scaled_rows

FREQUENCY_RANGE = (5, 1000)
_NEIGHBOURS = (*HYPERNYMS, "~", "~i", "#m", "#s", "#p", "%m", "%s", "%p", "=", "&", "^", "\\")
_COMMON_WORDS = 2000


class Vector(Measure):
    def __init__(self, wordnet: WordNet) -> None:
        super().__init__(wordnet)
        arrays = wordnet.cached("second-order vectors", lambda: _prepare(wordnet))
        self._texts, self._contexts = unpacked("texts", arrays), unpacked("contexts", arrays)

    def between(self, rows: Synsets, columns: Synsets | slice) -> Scores:
        texts = self._texts[columns]
        words = np.unique(texts.indices)
        texts, contexts = texts[:, words], self._contexts[words]
        scores = np.empty((len(rows), texts.shape[0]), np.float32)
        for block in blocks(len(rows), self._contexts.shape[0]):
            vectors = (self._texts[rows[block]] @ self._contexts).T.toarray(order="C")
            scores[block] = (texts @ (contexts @ vectors)).T
        return scores.clip(0, 1, out=scores)


def _prepare(wordnet: WordNet) -> Arrays:
    # As in WordNet::Similarity, contexts are counted over lemmas, but a text takes its words as they stand.
    terms = terms_of(track(wordnet.glosses, "Reading glosses"), wordnet)
    vocabulary = {term: number for number, term in enumerate(terms.vocabulary)}
    lemmas = [vocabulary.setdefault(_lemma(wordnet, term), len(vocabulary)) for term in terms.vocabulary]
    glosses = terms.counts(lemmas, len(vocabulary))
    frequency = glosses.sum(axis=0)
    kept = (frequency >= FREQUENCY_RANGE[0]) & (frequency <= FREQUENCY_RANGE[1])
    contexts = csr_array(glosses.T @ glosses[:, kept])
    nearby = wordnet.related(*_NEIGHBOURS) + eye_array(len(wordnet), dtype=np.float32)
    texts = csr_array(nearby @ terms.counts(np.arange(len(lemmas)), len(vocabulary))).sign()
    commonest_first = np.argsort(-frequency, kind="stable")[: np.count_nonzero(frequency)]
    texts, contexts = texts[:, commonest_first], contexts[commonest_first]
    texts = scaled_rows(texts, 1 / _norms(texts, contexts).clip(1e-9))
    return packed("texts", texts) | packed("contexts", contexts)


def _lemma(wordnet: WordNet, term: str) -> str:
    forms = (form for pos in "nvar" for form in wordnet.base_forms(term, pos))
    return term if term in wordnet.lemmas else next(forms, term)


def _norms(texts: csr_array, contexts: csr_array) -> Scores:
    """The row norms of `texts @ contexts`. The common words, which come first, go through a dense Gram matrix."""
    common_contexts, rare_contexts = contexts[:_COMMON_WORDS], contexts[_COMMON_WORDS:]
    gram = contexts @ common_contexts.T.toarray(order="C")
    gram[_COMMON_WORDS:] *= 2  # the cross term of (common + rare)²
    squares = np.empty(texts.shape[0], np.float32)
    for block in track(list(blocks(texts.shape[0], 2 * _COMMON_WORDS)), "Measuring gloss vectors"):
        common, rare = texts[block, :_COMMON_WORDS], texts[block, _COMMON_WORDS:] @ rare_contexts
        rare.data **= 2
        squares[block] = common.multiply(texts[block] @ gram).sum(axis=1) + rare.sum(axis=1)
    return np.sqrt(squares)
