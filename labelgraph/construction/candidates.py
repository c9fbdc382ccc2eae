"""The senses that each label might have: which phrase is its head, and in which part of speech."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from labelgraph.construction.names import Name, Phrase
from labelgraph.wordnet.database import WordNet

# Numbers from lexnames(5).
ACT_FILE, ANIMAL_FILE, ARTIFACT_FILE, PERSON_FILE = 4, 5, 6, 18
THING_FILES = (5, 6, 8, 13, 17, 20)  # animal, artifact, body, food, object, plant

_ACTION_SHARE = 0.5


@dataclass(frozen=True)
class Slot:
    """One phrase of one label, and the senses that it may take."""

    label: int
    phrase: Phrase
    senses: tuple[int, ...]
    is_head: bool
    is_hint: bool = False


def list_pos(names: Sequence[Name], wordnet: WordNet) -> str:
    """The part of speech that the list suggests: "v" for actions, "a" for qualities, otherwise "n"."""
    known = [name for name in names if name.phrases]
    if not known:
        return "n"
    actions = np.mean([_share(name.phrases[_head(name, "v", wordnet)], "v", wordnet, acts=True) for name in known])
    qualities = np.mean([_share(name.phrases[-1], "a", wordnet) for name in known])
    return "v" if actions >= _ACTION_SHARE else "a" if qualities >= _ACTION_SHARE else "n"


def slots_of(label: int, name: Name, pos: str, is_forced: bool, wordnet: WordNet) -> list[Slot]:
    """The label's slots, its head first."""
    if not name.phrases:
        return []
    head = _head(name, pos, wordnet)
    phrase = name.phrases[head]
    senses = _first_available(phrase, (pos, "n"), wordnet)
    # "GolfSwing" and "Fencing" name an action by a noun; "Run" and "PlayingGuitar" by a verb.
    if pos == "v" and not is_forced and (head > 0 or (len(name.phrases) == 1 and _is_named_activity(phrase, wordnet))):
        either = _first_available(phrase, ("nv",), wordnet)
        synsets = wordnet.sense_synsets[list(either)]
        is_action = (wordnet.pos[synsets] == "v") | (wordnet.lexfiles[synsets] == ACT_FILE)
        senses = tuple(compress(either, is_action)) or senses
    slots = [Slot(label, phrase, _agreed(senses, name.synonyms, wordnet), is_head=True)]
    for others, is_hint in ((name.phrases[:head] + name.phrases[head + 1 :], False), (name.hints, True)):
        for other in others:
            order = ("a", "n") if _share(other, "a", wordnet) > 0.6 else ("n", "a")
            slots.append(Slot(label, other, _first_available(other, order, wordnet), False, is_hint))
    return slots


def _head(name: Name, pos: str, wordnet: WordNet) -> int:
    """The phrase that says what the label is: a leading verb, else the last before any preposition."""
    before = [phrase for phrase in name.phrases if not phrase.follows_preposition]
    first, last = before[0], len(before) - 1
    if pos != "v":
        return max((n for n, phrase in enumerate(before) if _share(phrase, pos, wordnet)), default=last)
    last = max((n for n, phrase in enumerate(before) if _share(phrase, "a", wordnet) < 1), default=last)
    if last == 0 or first.words[0].endswith("ed"):  # a participle describes what follows
        return last
    as_verb, last_as_action = _share(first, "v", wordnet), _share(before[last], "v", wordnet, acts=True)
    return 0 if as_verb > last_as_action or (as_verb > 0 and last_as_action < 0.2) else last


def _is_named_activity(phrase: Phrase, wordnet: WordNet) -> bool:
    """Whether a phrase is an entry of its own beside its verb, as "fencing" is beside "fence"."""
    written = wordnet.sense_synsets[list(phrase.as_written)]
    return bool((wordnet.lexfiles[written] == ACT_FILE).any()) and "v" not in wordnet.pos[written]


def _share(phrase: Phrase, pos: str, wordnet: WordNet, acts: bool = False) -> float:
    """The share of the phrase's use that falls to one part of speech, with nouns for acts if asked."""
    senses = list(phrase.senses)
    synsets = wordnet.sense_synsets[senses]
    use: NDArray[np.float64] = np.sqrt(wordnet.sense_counts[senses] + 1 / (1 + wordnet.sense_ranks[senses]))
    chosen = (wordnet.pos[synsets] == pos) | (acts & (wordnet.lexfiles[synsets] == ACT_FILE))
    return float(use[chosen].sum() / use.sum())


def _first_available(phrase: Phrase, choices: Sequence[str], wordnet: WordNet) -> tuple[int, ...]:
    """The phrase's senses in the first of these parts of speech that has any, one for each synset."""
    synsets = wordnet.sense_synsets[list(phrase.senses)]
    options = list(zip(phrase.senses, synsets.tolist(), wordnet.pos[synsets].tolist(), strict=True))
    for allowed in (*choices, "nvar"):
        if found := {synset: sense for sense, synset, pos in reversed(options) if pos in allowed}:
            break
    return tuple(sorted(found.values(), key=phrase.senses.index))


def _agreed(senses: tuple[int, ...], synonyms: Sequence[Phrase], wordnet: WordNet) -> tuple[int, ...]:
    """The senses that the most synonyms share."""
    if not synonyms:
        return senses
    others = [set(wordnet.sense_synsets[list(phrase.senses)].tolist()) for phrase in synonyms]
    votes = [sum(int(wordnet.sense_synsets[sense]) in other for other in others) for sense in senses]
    return tuple(sense for sense, count in zip(senses, votes, strict=True) if count == max(votes))
