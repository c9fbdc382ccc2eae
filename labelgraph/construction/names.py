"""Label names as data sets spell them, read into phrases that WordNet knows."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from string import ascii_lowercase

from labelgraph.wordnet.bags import FUNCTION_WORDS
from labelgraph.wordnet.database import WordNet

MAX_WORDS = 32
"""Words of a name past this many are ignored."""

_LONGEST_COMPOUND = 5
_LONGEST_WORD = 30
_NEGATIONS = frozenset(("no", "not", "non", "without"))
_PREPOSITIONS = frozenset(("of", "with", "in", "on", "at", "to", "for", "from", "into", "onto", "by"))
_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+|\d+")
_BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]")


@dataclass(frozen=True)
class Phrase:
    """One or more words that form a WordNet entry."""

    words: tuple[str, ...]
    senses: tuple[int, ...]
    as_written: frozenset[int]
    """The senses that need no change of ending."""
    is_guess: bool = False
    follows_preposition: bool = False


@dataclass(frozen=True)
class Name:
    phrases: tuple[Phrase, ...]
    synonyms: tuple[Phrase, ...] = ()
    hints: tuple[Phrase, ...] = ()
    is_partial: bool = False
    """Whether some word was lost: unknown to WordNet, or negated."""


def read_name(label: str, wordnet: WordNet) -> Name:
    """Split a label into phrases, synonyms (after commas) and hints (in brackets, or later parts of a path)."""
    text = unicodedata.normalize("NFKD", label[:1000]).encode("ascii", "ignore").decode().replace("'", "")
    hints = _BRACKETED.findall(text)
    text = _BRACKETED.sub(" ", text)
    if text.startswith("/"):
        text, *rest = re.sub(r"^/(\w/)?", "", text).split("/")
        hints += rest
    readings = [_phrases(_WORD.findall(form), wordnet) for form in re.split("[,;]", text)[:MAX_WORDS]]
    entries = [phrases[0] for phrases, lost in readings if len(phrases) == 1 and not (lost or phrases[0].is_guess)]
    hinted = tuple(_phrases(_WORD.findall(" ".join(hints)), wordnet)[0])
    if entries:
        return Name((entries[0],), tuple(entries[1:]), hinted)
    phrases, lost = next((reading for reading in readings if reading[0]), readings[0])
    return Name(tuple(phrases), hints=hinted, is_partial=lost)


def _phrases(words: Sequence[str], wordnet: WordNet) -> tuple[list[Phrase], bool]:
    """The longest entries from left to right, and whether a word was lost."""
    words = words[:MAX_WORDS]
    if whole := _entry(words, wordnet):
        return [whole], False
    phrases: list[Phrase] = []
    start, lost, follows_preposition = 0, False, False
    while start < len(words):
        word = words[start].lower()
        if word in _NEGATIONS:  # "NoHuman" is not about a human
            return phrases, True
        found = []
        if word not in FUNCTION_WORDS and not word.isdigit():
            ends = range(min(start + _LONGEST_COMPOUND, len(words)), start, -1)
            entry = next(filter(None, (_entry(words[start:end], wordnet) for end in ends)), None)
            found = [entry] if entry else _guesses(word, wordnet)
            lost |= not found
            start += len(entry.words) - 1 if entry else 0
        follows_preposition |= bool(phrases) and word in _PREPOSITIONS
        phrases += [replace(phrase, follows_preposition=follows_preposition) for phrase in found]
        start += 1
    return phrases, lost


def _entry(words: Sequence[str], wordnet: WordNet) -> Phrase | None:
    lower = [word.lower() for word in words]
    if not lower or "".join(lower).isdigit():
        return None

    def senses(words: list[str], pos: str) -> list[int]:
        exact = wordnet.senses("_".join(words), pos) or wordnet.senses("-".join(words), pos)
        if len(words) > 1 and words[-1] in _PREPOSITIONS:  # "sit in" is no glued word
            return exact
        letters = "".join(words)
        glued = wordnet.senses(letters, pos) or wordnet.senses(wordnet.lemmas_by_letters.get(letters, ""), pos)
        if not glued or glued == exact:
            return exact
        # "cell phone" is a verb, and the noun is "cellphone".
        covered = set(wordnet.pos[wordnet.sense_synsets[exact]])
        return exact + [sense for sense in glued if wordnet.pos[wordnet.sense_synsets[sense]] not in covered]

    written = senses(lower, "nvar")
    inflected = []
    for pos, place in (("n", -1), ("v", 0), ("a", -1), ("n", 0)):  # "hot dogs", "picking up", "attorneys general"
        for stem in wordnet.stems(lower[place], pos):
            changed = list(lower)
            changed[place] = stem
            inflected += senses(changed, pos)
    found = tuple(dict.fromkeys(written + inflected))
    return Phrase(tuple(words), found, frozenset(written)) if found else None


def _guesses(word: str, wordnet: WordNet) -> list[Phrase]:
    """An unknown word as two glued words or, failing that, as a near misspelling."""
    if not 5 <= len(word) <= _LONGEST_WORD:
        return []

    def count(*phrases: Phrase) -> int:
        return min(int(wordnet.sense_counts[list(phrase.senses)].sum()) for phrase in phrases)

    halves = []
    for cut in range(2, len(word) - 2):
        first = _entry([word[:cut]], wordnet)
        second = first and _entry([word[cut:]], wordnet)
        # WordNet is full of rare abbreviations, so a short half must be a word in use.
        if first and second and all(len(half.words[0]) > 3 or count(half) for half in (first, second)):
            halves.append([first, second])
    known = (edit for edit in _edits(word) if edit in wordnet.lemmas_by_letters)
    near = [[entry] for edit in dict.fromkeys(known) if (entry := _entry([edit], wordnet))]
    near = [[entry] for [entry] in near if wordnet.senses(entry.words[0], "nv")] or near  # as most labels are
    sound = [pair for pair in halves if min(len(half.words[0]) for half in pair) > 3]
    best = max(sound or near or halves, key=lambda phrases: count(*phrases), default=[])
    return [replace(phrase, is_guess=True) for phrase in best]


def _edits(word: str) -> Iterator[str]:
    """The spellings one slip away. The first letter is rarely the wrong one."""
    yield word.replace("f", "ph")
    for cut in range(1, len(word) + 1):
        head, tail = word[:cut], word[cut:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in ascii_lowercase:
            yield head + letter + tail
            yield head + letter + tail[1:]
