"""What each node is a kind of. WordNet's is-a links say most of it, and its definitions and twin senses the rest."""

import re
from collections.abc import Iterator, Sequence

from scipy.sparse import csr_array

from labelgraph.construction.meanings.scoring import Meaning, synsets_of
from labelgraph.wordnet import lexfiles
from labelgraph.wordnet.bags import FUNCTION_WORDS, words_in
from labelgraph.wordnet.database import WordNet
from labelgraph.wordnet.gloss import gloss_vectors

_OPENING = re.compile(
    r"(\(.*?\) )?((any|one|either) of )?((an?|the|various|several|numerous|many) )*((kind|type) of )?"
)
_REFILED = ("wheeled_vehicle%1:06:00::", "container%1:06:00::", "food%1:13:00::", "food%1:03:00::")
_COUSIN_STEPS = 2
_OCCURRENCES = (lexfiles.ACT, lexfiles.EVENT)
_TWIN_FILES = {lexfiles.ACT: _OCCURRENCES, lexfiles.EVENT: _OCCURRENCES, lexfiles.PLANT: (lexfiles.FOOD,)}
_TWIN_COSINE = 0.75


def kinds(nodes: Sequence[Meaning], wordnet: WordNet) -> csr_array:
    """Nodes × synsets: each node's head synset, and all that it is a kind of."""
    direct = synsets_of([list(_classes(node.synsets[0], wordnet)) if node.synsets else [] for node in nodes], wordnet)
    lineage = direct @ wordnet.lineage.astype(bool)
    # WordNet files wheeled vehicles among containers, and solid food apart from food.
    vehicle, container, solid_food, food = (synsets_of([wordnet.with_keys([key])], wordnet) for key in _REFILED)
    return csr_array((lineage > lineage @ vehicle.T @ container) + lineage @ solid_food.T @ food)


def _classes(synset: int, wordnet: WordNet) -> Iterator[int]:
    yield synset
    if wordnet.pos[synset] == "n":
        yield from _twins(synset, wordnet)
        yield from _genus(synset, wordnet)
    elif wordnet.is_satellite(synset):  # "scalding" is a kind of "hot"
        yield from wordnet.targets(synset, "&")


def _twins(synset: int, wordnet: WordNet) -> Iterator[int]:
    """Senses that a label doesn't tell apart: the high jump as act and as contest, broccoli as plant and as food."""
    file, vectors = wordnet.lexfiles.item(synset), gloss_vectors(wordnet)
    twin_files = _TWIN_FILES.get(file, ())
    words = wordnet.words(synset) if twin_files else []
    namesakes = {wordnet.sense_synsets.item(sense) for word in words for sense in wordnet.senses(word.lower(), "n")}
    for other in namesakes - {synset}:
        is_alike = vectors[synset] @ vectors[other] > _TWIN_COSINE or other in wordnet.targets(synset, "%p")
        if is_alike and wordnet.lexfiles.item(other) in twin_files:
            yield other


def _genus(synset: int, wordnet: WordNet) -> Iterator[int]:
    """The class that a definition opens with, if WordNet files it nearby: a bus is "a vehicle carrying many..."."""
    if wordnet.lexfiles.item(synset) in (lexfiles.ANIMAL, lexfiles.PERSON):  # their filing is strict
        return
    word = _opening_noun(wordnet.definition(synset), wordnet)
    senses = [sense for form in wordnet.base_forms(word, "n") for sense in wordnet.senses(form, "n")]
    options = wordnet.sense_synsets[senses].tolist()
    above = set(wordnet.ancestors(synset))
    if above.isdisjoint(options) and synset not in options:
        nearby = (s for s in options if above.intersection(wordnet.ancestors(s, _COUSIN_STEPS)))
        same_file = (s for s in nearby if wordnet.lexfiles.item(s) == wordnet.lexfiles.item(synset))
        vectors = gloss_vectors(wordnet)
        yield from sorted(same_file, key=lambda s: -round(float(vectors[s] @ vectors[synset]), 3))[:1]


def _opening_noun(definition: str, wordnet: WordNet) -> str:
    """The last word of the noun phrase that opens a definition, unless that is "a part of" something."""
    clause = re.split(r"[;:,(]", _OPENING.sub("", definition.lower(), count=1))[0]
    noun = ""
    for word in words_in(clause):
        is_participle = word.endswith(("ing", "ed")) and bool(noun)
        if word in FUNCTION_WORDS or is_participle or word in ("usually", "especially", "made", "worn", "similar"):
            return "" if word in ("of", "or", "and") else noun
        noun = word if wordnet.base_forms(word, "n") and not wordnet.senses(word, "a") else ""
    return noun
