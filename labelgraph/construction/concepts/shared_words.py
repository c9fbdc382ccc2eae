"""Words and phrases that several names share, whether or not WordNet has them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from labelgraph.construction.meanings.scoring import Meaning
from labelgraph.construction.meanings.terms import Term, singular, wording
from labelgraph.construction.senses.phrases import entry
from labelgraph.wordnet import lexfiles
from labelgraph.wordnet.bags import FUNCTION_WORDS, words_in
from labelgraph.wordnet.database import WordNet
from labelgraph.wordnet.gloss import gloss_vectors

_MOST_TERMS = 4
_LEAST_LETTERS = 3
_NEAR_STEPS = 3

Words = tuple[str, ...]


class SharedWord(NamedTuple):
    text: str
    nodes: list[int]
    synset: int | None


class _Use(NamedTuple):
    synset: int | None = None
    is_head: bool = False


def shared_words(nodes: Sequence[Meaning], wordnet: WordNet) -> list[SharedWord]:
    """Each word or phrase that two nodes or more hold in one meaning. Of those with the same nodes, the longest."""
    uses: dict[Words, dict[int, _Use]] = defaultdict(dict)
    for row, node in enumerate(nodes):
        for terms in wording(node, wordnet).forms:
            for words, use in _uses(terms, node, wordnet):
                uses[words].setdefault(row, use)
    found: dict[tuple[int, ...], SharedWord] = {}
    shared = (words for words, users in uses.items() if len(users) > 1 and _is_telling(words, users))
    for words in sorted(shared, key=lambda words: (-len(words), words)):
        synset = _usual_sense(words, uses[words], nodes, wordnet)
        rows = [row for row, use in uses[words].items() if not _is_homonym(use, synset, wordnet)]
        if len({nodes[row].name for row in rows}) > 1:
            found.setdefault(tuple(rows), SharedWord("_".join(words), rows, synset))
    return list(found.values())


def _uses(terms: Sequence[Term], node: Meaning, wordnet: WordNet) -> Iterator[tuple[Words, _Use]]:
    for place, term in enumerate(terms):
        is_head = term.synset is not None and term.synset == node.synsets[0]
        yield term.words, _Use(term.synset, is_head)
        if is_head and len(term.words) > 1:
            yield from _parts(term.words, node.synsets[0], wordnet)
        for end in range(place + 2, min(place + _MOST_TERMS, len(terms)) + 1):
            yield tuple(word for other in terms[place:end] for word in other.words), _Use()


def _parts(words: Words, synset: int, wordnet: WordNet) -> Iterator[tuple[Words, _Use]]:
    """The words of a compound that keep their meaning in it. A sea lion is no lion."""
    above = {name.lower(): a for a in wordnet.ancestors(synset, _NEAR_STEPS) for name in wordnet.words(a)}
    defined_by = {singular(word, wordnet) for word in words_in(wordnet.definition(synset))}
    is_action = wordnet.lexfiles[synset] in lexfiles.ACTIONS
    head = words[0] if wordnet.pos[synset] == "v" else words[-1]  # "stand up", "hammer throw"
    for word in words:
        is_head = word == head
        if word in above:
            yield (word,), _Use(above[word], is_head)
        elif (is_action and is_head) or (word in defined_by and not is_head and not _is_quality(word, wordnet)):
            yield (word,), _Use()


def _is_quality(word: str, wordnet: WordNet) -> bool:
    senses = wordnet.senses(word)
    return bool(senses) and wordnet.sense_pos[max(senses, key=wordnet.sense_counts.item)] == "a"


def _is_telling(words: Words, users: dict[int, _Use]) -> bool:
    """Whether the words could name a concept: "wind up" and "talk to camera", but not "talk to"."""
    is_entry = any(use.synset is not None for use in users.values())
    is_whole = is_entry or FUNCTION_WORDS.isdisjoint((words[0], words[-1]))
    return is_whole and not words[0].isdigit() and len("".join(words).encode()) >= _LEAST_LETTERS


def _usual_sense(words: Words, users: dict[int, _Use], nodes: Sequence[Meaning], wordnet: WordNet) -> int | None:
    """The synset that most nodes gave the words or, if none gave any, the one nearest to the nodes."""
    votes = Counter(use.synset for use in users.values() if use.synset is not None)
    if votes:
        return min(votes, key=lambda synset: (-votes[synset], synset))
    if not (phrase := entry(words, wordnet)):
        return None
    synsets, vectors = wordnet.sense_synsets[list(phrase.senses)], gloss_vectors(wordnet)
    centre = vectors[sorted(synset for row in users for synset in nodes[row].synsets)].sum(axis=0)
    return int(synsets[(vectors[synsets] @ centre).round(3).argmax()])


def _is_homonym(use: _Use, usual: int | None, wordnet: WordNet) -> bool:
    """Whether a node is another kind of thing than the word usually means: a fruit bat among baseball bats."""
    if not use.is_head or usual is None:
        return False
    files = {wordnet.lexfiles[use.synset], wordnet.lexfiles[usual]}
    return len(files) > 1 and not files.isdisjoint(lexfiles.TANGIBLE)
