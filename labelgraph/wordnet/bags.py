"""Each synset's text as a bag of lemmas: the raw material of the gloss-based measures."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import chain, compress, count, pairwise, repeat
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from labelgraph.progress import track
from labelgraph.wordnet.cache import Arrays, packed, unpacked
from labelgraph.wordnet.database import WordNet

FUNCTION_WORDS = frozenset(
    """a about above across after again against all along also although am among an and another any anyone
    anything are around as at be because been before being below between both but by can could did do does
    doing done down during each eg either else etc even ever every few for from had has have
    having he her here hers herself him himself his how i ie if in into is it its itself just many may me
    might more most much must my neither no nor not of off on once oneself only onto or other our
    out over own per s same several shall she should so some somebody someone something sometimes such t than
    that the their them themselves then there these they this those though through thus to too toward towards
    under until up upon us very via was we were what when where whether which while who
    whom whose why will with within without would you your yours yourself""".split()  # noqa: SIM905
)
PARTS = ("synonyms", "definition", "examples")

_WORD = re.compile(r"[a-z0-9]+")
_BREAK = " "
"""No word, so that no compound reaches across it."""


@cache
def gloss_bags(wordnet: WordNet) -> dict[str, csr_array]:
    """For each of `PARTS`, the counts of synsets × `wordnet.lemmas`."""
    arrays = wordnet.cached("gloss words", lambda: _count(wordnet))
    return {part: unpacked(part, arrays) for part in (*PARTS, "compound parts")}


def words_in(text: str) -> list[str]:
    return _WORD.findall(text.lower())


class Terms(NamedTuple):
    """The terms of some texts, text after text."""

    vocabulary: list[str]
    """In the order of their first use."""
    numbers: NDArray[np.int32]
    texts: NDArray[np.int32]
    text_count: int

    def counts(self, columns: ArrayLike, width: int) -> csr_array:
        """Texts × `width`, given the column of each term of the vocabulary, or -1 for none."""
        return _counted(self.texts, np.asarray(columns, np.int32)[self.numbers], (self.text_count, width))


def terms_of(texts: Iterable[str], wordnet: WordNet) -> Terms:
    """WordNet's compounds are joined, and function words dropped."""
    by_text = list(map(words_in, texts))
    words = list(chain.from_iterable([*text, _BREAK] for text in by_text))
    _join_compounds(words, wordnet)
    vocabulary = [word for word in dict.fromkeys(words) if word != _BREAK and word not in FUNCTION_WORDS]
    number = dict(zip(vocabulary, count()))
    numbers = np.fromiter(map(number.get, words, repeat(-1)), np.int32, len(words))
    text_of = np.repeat(np.arange(len(by_text), dtype=np.int32), [len(text) + 1 for text in by_text])
    return Terms(vocabulary, numbers[numbers >= 0], text_of[numbers >= 0], len(by_text))


def _join_compounds(words: list[str], wordnet: WordNet) -> None:
    """In place, from the left, and the longest first. Each further word of a compound becomes a break."""
    openings = _openings(wordnet)
    for start in list(compress(count(), map(openings.__contains__, pairwise(words)))):
        length, longest = 2, 0
        while (span := tuple(words[start : start + length])) in openings:
            longest = length if "_".join(span) in wordnet.lemmas else longest
            length += 1
        if longest:
            words[start : start + longest] = ["_".join(words[start : start + longest])] + [_BREAK] * (longest - 1)


@cache
def _openings(wordnet: WordNet) -> set[tuple[str, ...]]:
    """The first two or more words of each compound."""
    compounds = (tuple(lemma.split("_")) for lemma in wordnet.lemmas if "_" in lemma)
    return {words[:end] for words in compounds for end in range(2, len(words) + 1)}


def compound_parts(wordnet: WordNet) -> csr_array:
    """Lemmas × lemmas: the words that each compound is made of."""
    return gloss_bags(wordnet)["compound parts"]


def lemma_counts(texts: Iterable[str], wordnet: WordNet) -> csr_array:
    """Texts × `wordnet.lemmas`."""
    terms, uses = terms_of(texts, wordnet), wordnet.sense_counts.tolist()

    def lemma(term: str) -> int:
        stems = [(stem, pos) for pos in "nva" for stem in wordnet.stems(term, pos) if stem in wordnet.lemmas]
        if not stems:
            return wordnet.lemmas.get(term, -1)
        forms = [(term, pos) for pos in "nvar"] + stems
        found = [(sum(uses[s] for s in senses), form) for form, pos in forms if (senses := wordnet.senses(form, pos))]
        # The commonest reading wins: "leaves" is "leave", but "building" is itself.
        return wordnet.lemmas[max(found, key=itemgetter(0))[1]] if found else -1

    return terms.counts(list(map(lemma, terms.vocabulary)), len(wordnet.lemmas))


def _count(wordnet: WordNet) -> Arrays:
    size, number = len(wordnet), wordnet.lemmas
    definitions = list(map(wordnet.definition, range(size)))
    examples = map(str.removeprefix, wordnet.glosses, definitions)
    counts = lemma_counts(track(chain(definitions, examples), "Reading glosses", 2 * size), wordnet)
    synonyms = ((synset, word.lower()) for synset in range(size) for word in wordnet.words(synset))
    compounds = ((row, lemma) for row, lemma in enumerate(number) if "_" in lemma)
    parts = ((row, word) for row, lemma in compounds for word in lemma.split("_") if word not in FUNCTION_WORDS)
    return (
        packed("synonyms", _listed(synonyms, size, wordnet))
        | packed("definition", counts[:size])
        | packed("examples", counts[size:])
        | packed("compound parts", _listed(parts, len(number), wordnet))
    )


def _listed(pairs: Iterable[tuple[int, str]], row_count: int, wordnet: WordNet) -> csr_array:
    """Rows × lemmas: how often each row is paired with each."""
    listed = list(pairs)
    lemmas = np.array([wordnet.lemmas.get(word, -1) for _, word in listed], np.int32)
    return _counted(np.array([row for row, _ in listed], np.int32), lemmas, (row_count, len(wordnet.lemmas)))


def _counted(rows: NDArray[np.int32], columns: NDArray[np.int32], shape: tuple[int, int]) -> csr_array:
    """How often each place comes up. The column -1 is none."""
    places = rows[columns >= 0], columns[columns >= 0]
    return csr_array((np.ones(len(places[0]), np.float32), places), shape=shape)
