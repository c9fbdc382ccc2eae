"""Label names as data sets spell them, read into phrases that WordNet knows."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from labelgraph.construction.senses.phrases import PREPOSITIONS, Phrase, entry, glued_words, near_spelling
from labelgraph.wordnet.bags import FUNCTION_WORDS
from labelgraph.wordnet.database import WordNet

MAX_WORDS = 32
"""Words of a name past this many are ignored."""
NEGATIONS = frozenset(("no", "not", "non", "without"))

_MAX_LETTERS = 1000
_LONGEST_COMPOUND = 5
_MARKS = re.compile("(?<=[A-Za-z])[\u0300-\u036f]+|['’]")  # accents and apostrophes
_WORD = re.compile(r"[A-Z]+s?(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]")


@dataclass(frozen=True)
class Name:
    phrases: tuple[Phrase, ...]
    synonyms: tuple[Phrase, ...] = ()
    hints: tuple[Phrase, ...] = ()
    is_partial: bool = False
    """Whether some word was lost: unknown to WordNet, or negated."""
    is_unknown: bool = False
    """Whether it has words, and WordNet knows none of them as they are spelled."""


def name_parts(label: str) -> tuple[list[list[str]], list[str]]:
    """The words of each form of a name (forms stand between commas), and those of its hints.

    Hints stand in brackets, or in the later parts of a path.

    >>> name_parts("GolfSwing, drive (sport)")
    ([['Golf', 'Swing'], ['drive']], ['sport'])
    """
    text = unicodedata.normalize("NFC", _MARKS.sub("", unicodedata.normalize("NFKD", label[:_MAX_LETTERS])))
    hints = _BRACKETED.findall(text)
    text = _BRACKETED.sub(" ", text)
    if text.startswith("/"):
        text, *rest = re.sub(r"^/(\w/)?", "", text).split("/")
        hints += rest
    forms = [_WORD.findall(form)[:MAX_WORDS] for form in re.split("[,;]", text)[:MAX_WORDS]]
    return forms, _WORD.findall(" ".join(hints))[:MAX_WORDS]


def read_name(label: str, wordnet: WordNet, corrects_spelling: bool = True) -> Name:
    """Split a label into phrases, synonyms and hints."""
    if "'" in label and (with_marks := entry(tuple(label.split()[:MAX_WORDS]), wordnet)):  # "jack-o'-lantern"
        return Name((with_marks,))
    forms, hint_words = name_parts(label)
    hints = read_words(hint_words, wordnet, corrects_spelling).phrases
    readings = [read_words(words, wordnet, corrects_spelling) for words in forms]
    entries = [name.phrases[0] for name in readings if _is_one_entry(name)]
    if entries:
        return Name((entries[0],), tuple(entries[1:]), hints)
    name = next((name for name in readings if name.phrases), readings[0])
    return replace(name, hints=hints)


def read_words(words: Sequence[str], wordnet: WordNet, corrects_spelling: bool = True) -> Name:
    """The longest entries that the words form, up to any negation: "NoHuman" is not about a human."""
    if whole := entry(tuple(words), wordnet):
        return Name((whole,))
    stated = negation_place(words)
    phrases: list[Phrase] = []
    is_partial, follows_preposition, known = stated < len(words), False, []
    for word, phrase in segments(words[:stated], wordnet):
        if word in FUNCTION_WORDS or word.isdigit():
            follows_preposition |= bool(phrases) and word in PREPOSITIONS
            continue
        if len(word) == 1 and word.isascii() and not (phrase and len(phrase.words) > 1):  # "Class B" is no bacillus
            is_partial = True
            continue
        found = [phrase] if phrase else glued_words(word, wordnet, sound_only=True)
        known.append(bool(found))
        if not found and corrects_spelling:
            found = near_spelling(word, wordnet) or glued_words(word, wordnet)
        is_partial |= not found
        phrases += [replace(phrase, follows_preposition=True) for phrase in found] if follows_preposition else found
    return Name(tuple(phrases), is_partial=is_partial, is_unknown=bool(known) and not any(known))


def negation_place(words: Sequence[str]) -> int:
    """The place of the first word that negates what follows, or the number of words."""
    return next((place for place, word in enumerate(words) if word.lower() in NEGATIONS), len(words))


def segments(words: Sequence[str], wordnet: WordNet) -> list[tuple[str, Phrase | None]]:
    """Each segment's first word, and its entry if it is one. From the right: "open fire hydrant" has no "open fire"."""
    found: list[tuple[str, Phrase | None]] = []
    end = len(words)
    while end:
        starts = range(max(end - _LONGEST_COMPOUND, 0), end)
        spans = (tuple(words[start:end]) for start in starts if _may_open_entry(words[start]))
        phrase = next(filter(None, (entry(span, wordnet) for span in spans)), None)
        end -= len(phrase.words) if phrase else 1
        found.append((words[end].lower(), phrase))
    return found[::-1]


def _may_open_entry(word: str) -> bool:
    return word.lower() not in FUNCTION_WORDS and not word.isdigit()


def _is_one_entry(name: Name) -> bool:
    return len(name.phrases) == 1 and not (name.is_partial or name.phrases[0].is_guess)
