"""Words as WordNet entries: inflected, glued together or misspelt."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from labelgraph.wordnet.database import WordNet

PREPOSITIONS = frozenset("of with in on at to for from into onto by under above below between through".split())  # noqa: SIM905

_GUESSED_LENGTHS = range(5, 31)
_SHORT_WORD = 3
_INFLECTED_PLACES = (("n", -1), ("v", 0), ("a", -1), ("n", 0))  # "hot dogs", "picking up", "attorneys general"


@dataclass(frozen=True)
class Phrase:
    """One or more words that form a WordNet entry."""

    words: tuple[str, ...]
    senses: tuple[int, ...]
    as_written: frozenset[int]
    """The senses that need no change of ending."""
    is_guess: bool = False
    follows_preposition: bool = False


@lru_cache(1 << 16)
def entry(words: tuple[str, ...], wordnet: WordNet) -> Phrase | None:
    """The entry that the words form, in any inflection."""
    lower = [word.lower() for word in words]
    if not lower or "".join(lower).isdigit():
        return None
    written = _senses(lower, "nvar", wordnet)
    inflected = []
    for pos, place in _INFLECTED_PLACES:
        for stem in wordnet.stems(lower[place], pos):
            changed = list(lower)
            changed[place] = stem
            inflected += _senses(changed, pos, wordnet)
    if written:  # "plier" for "pliers"
        inflected += wordnet.senses("_".join(lower) + "s", "n")
    found = tuple(dict.fromkeys(written + inflected))
    return Phrase(words, found, frozenset(written)) if found else None


def _senses(words: list[str], pos: str, wordnet: WordNet) -> list[int]:
    exact = wordnet.senses("_".join(words), pos) or wordnet.senses("-".join(words), pos)
    if len(words) > 1 and words[-1] in PREPOSITIONS:  # "sit in" is no glued word
        return exact
    letters = "".join(words)
    glued = wordnet.senses(letters, pos) or wordnet.senses(wordnet.lemmas_by_letters.get(letters, ""), pos)
    if not glued or glued == exact:
        return exact
    # "cell phone" is a verb, and the noun is "cellphone".
    covered = {wordnet.sense_pos[sense] for sense in exact}
    return exact + [sense for sense in glued if wordnet.sense_pos[sense] not in covered]


def glued_words(word: str, wordnet: WordNet, sound_only: bool = False) -> list[Phrase]:
    """An unknown word as two words. Halves of a few letters are seldom sound, as WordNet is full of abbreviations."""
    if len(word) not in _GUESSED_LENGTHS:
        return []
    cuts = range(_SHORT_WORD + 1, len(word) - _SHORT_WORD) if sound_only else range(2, len(word) - 2)
    pairs = []
    for cut in cuts:
        first = entry((word[:cut],), wordnet)
        second = first and entry((word[cut:],), wordnet)
        if (
            first
            and second
            and all(len(half.words[0]) > _SHORT_WORD or _use(half, wordnet) for half in (first, second))
        ):
            pairs.append([first, second])
    best = max(pairs, key=lambda pair: min(_use(half, wordnet) for half in pair), default=[])
    return [replace(half, is_guess=True) for half in best]


def near_spelling(word: str, wordnet: WordNet) -> list[Phrase]:
    """An unknown word as one phrase with the senses of all words that are one slip away, or nothing."""
    if len(word) not in _GUESSED_LENGTHS:
        return []
    spellings = sorted(wordnet.lemmas_by_letters.keys() & _edits(word, wordnet))
    near = [phrase for spelling in spellings if (phrase := entry((spelling,), wordnet))]
    senses = tuple(dict.fromkeys(sense for phrase in near for sense in phrase.senses if sense in phrase.as_written))
    return [Phrase((word,), senses, frozenset(senses), is_guess=True)] if senses else []


def _use(phrase: Phrase, wordnet: WordNet) -> int:
    return int(wordnet.sense_counts[list(phrase.senses)].sum())


def _edits(word: str, wordnet: WordNet) -> Iterator[str]:
    """The spellings one slip away. The first letter is rarely the wrong one."""
    yield word.replace("f", "ph")
    for cut in range(1, len(word) + 1):
        head, tail = word[:cut], word[cut:]
        if not _opens_a_lemma(head, wordnet):
            break
        rest = tail[1:]
        yield head + rest
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in _next_letters(head, wordnet):
            yield head + letter + tail
            yield head + letter + rest


@lru_cache(1 << 16)
def _next_letters(head: str, wordnet: WordNet) -> str:
    """The letters that follow `head` in any lemma."""
    spellings, letters = _sorted_spellings(wordnet), ""
    place = bisect_left(spellings, head + "a")
    while place < len(spellings) and spellings[place].startswith(head):
        letters += spellings[place][len(head)]
        place = bisect_left(spellings, head + chr(ord(letters[-1]) + 1), place)
    return letters


def _opens_a_lemma(letters: str, wordnet: WordNet) -> bool:
    spellings = _sorted_spellings(wordnet)
    place = bisect_left(spellings, letters)
    return place < len(spellings) and spellings[place].startswith(letters)


@cache
def _sorted_spellings(wordnet: WordNet) -> list[str]:
    return sorted(wordnet.lemmas_by_letters)
