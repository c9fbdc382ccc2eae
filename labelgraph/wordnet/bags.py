"""Each synset's text as a bag of lemmas: the raw material of the gloss-based measures."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from operator import itemgetter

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
    return {part: unpacked(part, arrays) for part in (*PARTS, "compound parts")}


def words_in(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def term_splitter(wordnet: WordNet) -> Callable[[str], Iterator[str]]:
    """A function from text to its terms: WordNet's compounds joined, function words dropped."""
    compounds = (lemma.split("_") for lemma in wordnet.lemmas if "_" in lemma)
    openings = {"_".join(words[:end]) for words in compounds for end in range(2, len(words) + 1)}

    first_words = {opening.partition("_")[0] for opening in openings}

    def terms(text: str) -> Iterator[str]:
        words, start = words_in(text), 0
        for place, term in enumerate(words):
            if place < start:  # part of the last compound
                continue
            if term in first_words:
                longer, end = term, place + 1
                while end < len(words) and (longer := f"{longer}_{words[end]}") in openings:
                    end += 1
                    if longer in wordnet.lemmas:
                        term, start = longer, end
            if term not in FUNCTION_WORDS:
                yield term

    return terms


def compound_parts(wordnet: WordNet) -> csr_array:
    """Lemmas × lemmas: the words that each compound is made of."""
    return gloss_bags(wordnet)["compound parts"]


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
    terms, counts = term_splitter(wordnet), wordnet.sense_counts.tolist()

    @cache
    def lemma(term: str) -> int | None:
        stems = [(stem, pos) for pos in "nva" for stem in wordnet.stems(term, pos)]
        if not stems:
            return wordnet.lemmas.get(term)
        forms = [(term, pos) for pos in "nvar"] + stems
        uses = [(sum(counts[s] for s in senses), form) for form, pos in forms if (senses := wordnet.senses(form, pos))]
        # The commonest reading wins: "leaves" is "leave", but "building" is itself.
        return wordnet.lemmas[max(uses, key=itemgetter(0))[1]] if uses else None

    return lambda text: [number for number in map(lemma, terms(text)) if number is not None]


def _count(wordnet: WordNet) -> Arrays:
    lemmas_in, number = lemma_reader(wordnet), wordnet.lemmas
    rows: dict[str, list[list[int]]] = {part: [] for part in PARTS}
    for synset in track(range(len(wordnet)), "Reading glosses"):
        definition = wordnet.definition(synset)
        examples = wordnet.glosses[synset][len(definition) :]
        rows["synonyms"].append([number[word.lower()] for word in wordnet.words(synset)])
        rows["definition"].append(lemmas_in(definition))
        rows["examples"].append(lemmas_in(examples) if examples else [])
    parts = (lemma.split("_") if "_" in lemma else () for lemma in number)
    rows["compound parts"] = [[number[w] for w in words if w in number and w not in FUNCTION_WORDS] for words in parts]
    arrays: Arrays = {}
    for part, own in rows.items():
        arrays |= packed(part, count_rows(own, len(number)))
    return arrays
