"""Each synset's text as a bag of lemmas: the raw material of the gloss-based measures."""

import re
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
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


@cache
def gloss_bags(wordnet: WordNet) -> dict[str, csr_array]:
    """For each of `PARTS`, the counts of synsets × `wordnet.lemmas`."""
    arrays = wordnet.cached("gloss words", lambda: _count(wordnet))
    return {part: unpacked(part, arrays) for part in PARTS}


def words_in(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def term_splitter(wordnet: WordNet) -> Callable[[str], Iterator[str]]:
    """A function from text to its terms: WordNet's compounds joined, function words dropped."""
    compounds = (lemma.split("_") for lemma in wordnet.lemmas if "_" in lemma)
    openings = {"_".join(words[:end]) for words in compounds for end in range(2, len(words) + 1)}

    def terms(text: str) -> Iterator[str]:
        words, start = words_in(text), 0
        while start < len(words):
            term = longer = words[start]
            start = end = start + 1
            while end < len(words) and (longer := f"{longer}_{words[end]}") in openings:
                end += 1
                if longer in wordnet.lemmas:
                    term, start = longer, end
            if term not in FUNCTION_WORDS:
                yield term

    return terms


@cache
def compound_parts(wordnet: WordNet) -> csr_array:
    """Lemmas × lemmas: the words that each compound is made of."""
    lemmas = wordnet.lemmas
    parts = (lemma.split("_") if "_" in lemma else () for lemma in lemmas)
    rows = [[lemmas[word] for word in words if word in lemmas and word not in FUNCTION_WORDS] for words in parts]
    return count_rows(rows, len(lemmas))


def count_rows(rows: list[list[int]], width: int) -> csr_array:
    """How each row lists each number."""
    indices = np.array([number for row in rows for number in row], np.int32)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    counts = csr_array((np.ones(len(indices), np.float32), indices, starts), shape=(len(rows), width))
    counts.sum_duplicates()
    return counts


@cache
def lemma_reader(wordnet: WordNet) -> Callable[[str], list[int]]:
    """A function from text to the numbers of its lemmas."""
    terms = term_splitter(wordnet)

    @cache
    def lemma(term: str) -> int | None:
        forms = [(form, pos) for pos in "nvar" for form in wordnet.base_forms(term, pos)]
        # The commonest reading wins: "leaves" is "leave", but "building" is itself.
        best = max(forms, key=lambda form: wordnet.sense_counts[wordnet.senses(*form)].sum(), default=None)
        return wordnet.lemmas[best[0]] if best else None

    return lambda text: [number for number in map(lemma, terms(text)) if number is not None]


def _count(wordnet: WordNet) -> Arrays:
    lemmas = lemma_reader(wordnet)
    rows: dict[str, list[list[int]]] = {part: [] for part in PARTS}
    for synset in track(range(len(wordnet)), "Reading glosses"):
        definition = wordnet.definition(synset)
        rows["synonyms"].append([wordnet.lemmas[word.lower()] for word in wordnet.words(synset)])
        rows["definition"].append(lemmas(definition))
        rows["examples"].append(lemmas(wordnet.glosses[synset][len(definition) :]))
    arrays: Arrays = {}
    for part in PARTS:
        arrays |= packed(part, count_rows(rows[part], len(wordnet.lemmas)))
    return arrays
