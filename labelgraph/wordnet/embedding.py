"""`embedding`: the cosine between a user's word vectors, read by gensim."""

import re
import struct
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from labelgraph.errors import InputError, MissingExtraError
from labelgraph.wordnet.bags import FUNCTION_WORDS, gloss_bags
from labelgraph.wordnet.database import WordNet, is_reference
from labelgraph.wordnet.measure import Cosine, Scores, unit

_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_DEFINITION_WEIGHT = 0.5


class Embedding(Cosine):
    """`vectors` is a word2vec, GloVe or fastText file, or gensim `KeyedVectors`."""

    def __init__(self, wordnet: WordNet, vectors: Any) -> None:
        super().__init__(wordnet)
        self._words = vectors if hasattr(vectors, "key_to_index") else _read_vectors(Path(vectors))

    @cached_property
    def vectors(self) -> Scores:  # type: ignore[override]
        """A synset is its names plus, to tell their senses apart, the words of its definition."""
        bags = gloss_bags(self.wordnet)
        lemmas = self.of_phrases(list(self.wordnet.lemmas))
        return unit(unit(bags["synonyms"] @ lemmas) + _DEFINITION_WEIGHT * unit(bags["definition"] @ lemmas))

    def of_phrases(self, phrases: Sequence[str]) -> Scores:
        """Each phrase's own vector, or else the mean of its words'. Zero if none is known."""
        vectors = np.zeros((len(phrases), self._words.vector_size), np.float32)
        for row, phrase in enumerate(phrases):
            joined = phrase.replace(" ", "_")
            whole = [form for form in (joined, joined.lower()) if form in self._words.key_to_index][:1]
            for word in whole or re.findall(r"[^\W_]+", phrase.lower()):
                if word in self._words and (whole or word not in FUNCTION_WORDS):
                    vectors[row] += self._words[word]
        return unit(vectors)

    def of_terms(self, terms: Sequence[str]) -> Scores:
        """Like `of_phrases`, but a synset reference stands for its synset."""
        vectors = self.of_phrases(terms)
        for row, term in enumerate(terms):
            if is_reference(term):
                vectors[row] = self.vectors[self.wordnet.synset(term)]
        return vectors


def _read_vectors(path: Path) -> Any:
    try:
        from gensim.models import KeyedVectors, fasttext
        from gensim.utils import open as open_unpacked
    except ModuleNotFoundError:
        raise MissingExtraError(
            "--vectors needs gensim, which labelgraph installs only on Python 3.13 and older. "
            "Run `pip install gensim`, which may need a compiler, or use an older Python."
        ) from None

    file = str(path.resolve())  # absolute, so that gensim never takes it for a URL
    with open_unpacked(file, "rb") as stream:
        first, second = stream.readline(1 << 16), stream.read(1024)
    try:
        # Older fastText files have no mark, and open with their dimension as four bytes.
        if first.startswith(_FASTTEXT_MAGIC) or (first + second)[2:4] == b"\0\0":
            return fasttext.load_facebook_vectors(file)
        has_header = re.fullmatch(rb"\d+ \d+\s*", first) is not None
        is_binary = has_header and re.search(rb"[\0-\x08\x0e-\x1f]", second) is not None
        return KeyedVectors.load_word2vec_format(file, binary=is_binary, no_header=not has_header)
    except (ValueError, EOFError, TypeError, AssertionError, NotImplementedError, struct.error) as error:
        raise InputError(
            f"{path} is not a word2vec, GloVe or fastText file ({error}). gensim's own files are pickles, "
            "which are never loaded: write them again with `save_word2vec_format`."
        ) from None
