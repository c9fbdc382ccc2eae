"""The words of a node's name, matched with the synsets that were chosen for it."""

from functools import lru_cache
from typing import NamedTuple

from labelgraph.construction.meanings.scoring import Meaning
from labelgraph.construction.senses.names import name_parts, negation_place, segments
from labelgraph.construction.senses.phrases import Phrase, entry
from labelgraph.wordnet.bags import FUNCTION_WORDS
from labelgraph.wordnet.database import WordNet, is_reference


class Term(NamedTuple):
    words: tuple[str, ...]
    """In lower case, and singular."""
    synset: int | None
    """The node's synset for these words, if it has one."""
    phrase: Phrase | None


class Wording(NamedTuple):
    forms: list[list[Term]]
    """What each form of the name states, and last, its hints."""
    denied: list[Term]
    """What the name denies: "beard" in "No_Beard"."""


@lru_cache(1 << 16)
def wording(node: Meaning, wordnet: WordNet) -> Wording:
    if is_reference(node.name):
        return Wording([[], []], [])
    forms, hints = name_parts(node.name)
    stated, denied = [], []
    for words in forms:
        place = negation_place(words)
        if place < len(words) and _own_synset(entry(tuple(words), wordnet), node, wordnet) is not None:
            place = len(words)  # "no ball" is an entry
        stated.append(_terms(words[:place], node, wordnet))
        denied += _terms(words[place + 1 :], node._replace(synsets=()), wordnet, keeps_compounds=True)
    return Wording([*stated, _terms(hints, node, wordnet, keeps_compounds=True)], content(denied))


def _terms(words: list[str], node: Meaning, wordnet: WordNet, keeps_compounds: bool = False) -> list[Term]:
    whole = entry(tuple(words), wordnet)
    terms = []
    for word, phrase in [(words[0], whole)] if whole else segments(words, wordnet):
        synset = _own_synset(phrase, node, wordnet)
        if phrase and len(phrase.words) > 1 and synset is None and not keeps_compounds:  # "milk cow" as an action
            terms += [term for part in phrase.words for term in _terms([part], node, wordnet)]
        else:
            singular_words = tuple(singular(part.lower(), wordnet) for part in (phrase.words if phrase else [word]))
            terms.append(Term(singular_words, synset, phrase))
    return terms


def content(terms: list[Term]) -> list[Term]:
    """The terms without the function words."""
    return [term for term in terms if term.synset is not None or " ".join(term.words) not in FUNCTION_WORDS]


def _own_synset(phrase: Phrase | None, node: Meaning, wordnet: WordNet) -> int | None:
    possible = [wordnet.sense_synsets.item(sense) for sense in phrase.senses] if phrase else []
    return next((synset for synset in node.synsets if synset in possible), None)


@lru_cache(1 << 16)
def singular(word: str, wordnet: WordNet) -> str:
    return word if word in FUNCTION_WORDS else (wordnet.base_forms(word, "n") or [word])[-1]
