"""Relatedness between words or synsets, under any of the measures."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from labelgraph.errors import InputError, some
from labelgraph.files import PathLike
from labelgraph.progress import log
from labelgraph.wordnet import classic
from labelgraph.wordnet.database import WordNet, open_wordnet
from labelgraph.wordnet.embedding import Embedding
from labelgraph.wordnet.gloss import Gloss
from labelgraph.wordnet.measure import Measure, Scores
from labelgraph.wordnet.vector import Vector

MEASURES: dict[str, Any] = {
    "gloss": Gloss,
    "vector": Vector,
    "path": classic.PathLength,
    "wup": classic.WuPalmer,
    "lch": classic.LeacockChodorow,
    "res": classic.Resnik,
    "jcn": classic.JiangConrath,
    "lin": classic.Lin,
    "embedding": Embedding,
}


def relatedness(
    rows: Iterable[str],
    columns: Iterable[str] | None = None,
    measure: str | None = None,
    *,
    vectors: Any = None,
    ic: PathLike | None = None,
    wordnet: PathLike | None = None,
) -> Scores:
    """The matrix of scores between words or synsets. A word takes its best sense, and an unknown one scores 0.

    Args:
        rows: Words, synset names, ids or sense keys.
        columns: The same, or None for all WordNet, in the order of `synset_names()`.
        measure: One of `MEASURES`. Default: `gloss`, or `embedding` if `vectors` is given.
        vectors: For `embedding`: a word2vec, GloVe or fastText file, or gensim `KeyedVectors`.
        ic: For `res`, `jcn` and `lin`: an NLTK `.dat` file, or "add1" to smooth WordNet's own counts.
        wordnet: A folder or zip, if not the usual one.

    >>> relatedness(["dog.n.01"], ["cat.n.01", "wolf"], measure="path").round(2)
    array([[0.2 , 0.33]], dtype=float32)
    """
    database = open_wordnet(wordnet)
    scorer = make_measure(measure, database, vectors, ic)
    rows = [rows] if isinstance(rows, str) else list(rows)
    columns = None if columns is None else [columns] if isinstance(columns, str) else list(columns)
    if isinstance(scorer, Embedding):
        others = scorer.vectors if columns is None else scorer.of_terms(columns)
        return scorer.of_terms(rows) @ others.T
    return scorer.best_between(_synsets(database, rows), None if columns is None else _synsets(database, columns))


def synset_names(wordnet: PathLike | None = None) -> list[str]:
    """Every synset's name: nouns, verbs, adjectives, then adverbs."""
    return list(open_wordnet(wordnet).names)


def make_measure(name: str | None, wordnet: WordNet, vectors: Any = None, ic: PathLike | None = None) -> Measure:
    name = name or ("gloss" if vectors is None else "embedding")
    if name not in MEASURES:
        raise InputError(f"There is no measure {name!r}. Use one of: {', '.join(MEASURES)}.")
    if (name == "embedding") != (vectors is not None):
        raise InputError("The embedding measure, and only that one, takes word vectors: --vectors FILE.")
    if ic is not None and not issubclass(MEASURES[name], classic.Resnik):
        raise InputError(f"--ic is for the measures res, jcn and lin, not {name}.")
    source = ic if vectors is None else vectors
    return _plain_measure(name, wordnet) if source is None else MEASURES[name](wordnet, source)


@cache
def _plain_measure(name: str, wordnet: WordNet) -> Measure:
    return MEASURES[name](wordnet)


def _synsets(wordnet: WordNet, terms: list[str]) -> list[list[int]]:
    groups = [wordnet.synsets(term) for term in terms]
    if unknown := [repr(term) for term, group in zip(terms, groups, strict=True) if not group]:
        log.warning(f"WordNet lacks {some(unknown)}, so their scores are 0.")
    return groups
