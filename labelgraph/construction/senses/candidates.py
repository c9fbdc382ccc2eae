"""The senses that each label might have: which phrase is its head, and in which part of speech."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

import numpy as np

from labelgraph.construction.senses.names import Name, read_words
from labelgraph.construction.senses.phrases import Phrase, entry
from labelgraph.wordnet import lexfiles
from labelgraph.wordnet.database import WordNet

_MOST = 0.5
_VERB_FIRST_SHARE = 0.65
_QUALITY_SHARE = 0.05
_SELDOM = 0.2
_NEAR_STEPS = 2
_NEVER_PARTICLES = ("at", "with", "for", "to", "from")


@dataclass(frozen=True)
class Slot:
    """One phrase of one label, and the senses that it may take."""

    label: int
    phrase: Phrase
    senses: tuple[int, ...]
    is_head: bool = False
    is_hint: bool = False
    takes_object: bool = False


class Grammar(NamedTuple):
    """How a list words its labels."""

    pos: str
    """"v" for actions, "a" for qualities, otherwise "n"."""
    is_forced: bool = False
    is_verb_first: bool = False
    """Whether actions read "ride horse" rather than "HorseRide"."""
    has_qualities: bool = False
    """Whether a fair share of the labels can only be adjectives."""


class _Use(NamedTuple):
    """The shares of a phrase's use."""

    n: float
    v: float
    a: float
    action: float
    """As a verb, or as a noun for an act."""


def list_grammar(names: Sequence[Name], forced_pos: str | None, wordnet: WordNet) -> Grammar:
    known = [name.phrases for name in names if name.phrases]
    if not known:
        return Grammar(forced_pos or "n")
    actions = fmean(_use(phrases[_action_head(phrases, wordnet)], wordnet).action for phrases in known)
    qualities = fmean(_use(phrases[-1], wordnet).a for phrases in known)
    pos = forced_pos or ("v" if actions >= _MOST else "a" if qualities >= _MOST else "n")
    leads = [_action_head(phrases, wordnet) == 0 for phrases in known if len(phrases) > 1]
    is_verb_first = pos == "v" and bool(leads) and fmean(leads) >= _VERB_FIRST_SHARE
    adjectives = fmean(len(phrases) == 1 and _use(phrases[0], wordnet).a > 1 - _SELDOM for phrases in known)
    return Grammar(pos, bool(forced_pos), is_verb_first, adjectives >= _QUALITY_SHARE)


def slots_of(label: int, name: Name, grammar: Grammar, wordnet: WordNet) -> list[Slot]:
    """The label's slots, its head first."""
    phrases = name.phrases
    if not phrases:
        return []
    if grammar.pos == "v":
        phrases = _verb_apart(phrases, wordnet) if grammar.is_verb_first else phrases
        place = 0 if grammar.is_verb_first and _leads(phrases, wordnet) else _action_head(phrases, wordnet)
        head = _action_slot(label, phrases, place, grammar, wordnet)
    else:
        place = _last_head(phrases, grammar.pos, wordnet)
        head = Slot(label, phrases[place], _head_senses(phrases[place], grammar, wordnet))
        if place and (kinds := _kinds_among(phrases[place - 1], head.senses, wordnet)):  # "tuna fish" is a tuna
            place -= 1
            head = Slot(label, phrases[place], kinds)
    slots = [replace(head, senses=_agreed(head.senses, name.synonyms, wordnet), is_head=True)]
    for other, phrase in enumerate(phrases):
        describes = grammar.pos != "v" or other + 1 < len(phrases)
        if other != place and (senses := _modifier_senses(phrase, describes, wordnet)):
            slots.append(Slot(label, phrase, senses))
    hints = (Slot(label, hint, _modifier_senses(hint, False, wordnet), is_hint=True) for hint in name.hints)
    return slots + [hint for hint in hints if hint.senses]


def _modifier_senses(phrase: Phrase, describes: bool, wordnet: WordNet) -> tuple[int, ...]:
    """A word that describes a noun is an adjective if it is often one. An adverb says too little to count."""
    use = _use(phrase, wordnet)
    if use.a > (_SELDOM if describes else 0.6):
        return _first_available(phrase, ("a",), wordnet)
    if describes and _is_gerund(phrase, wordnet) and use.v > 1 - _SELDOM:  # "wearing hat"
        return _first_available(phrase, ("v",), wordnet)
    return _first_available(phrase, ("n", "a", "v"), wordnet) if use.n + use.v + use.a else ()


def _head_senses(phrase: Phrase, grammar: Grammar, wordnet: WordNet) -> tuple[int, ...]:
    # Beside "Bald" and "Chubby", "Young" is a quality too.
    is_quality = not grammar.is_forced and _use(phrase, wordnet).a > (0.4 if grammar.has_qualities else 1)
    return _first_available(phrase, ("a" if is_quality else grammar.pos, "n"), wordnet)


def _kinds_among(phrase: Phrase, general: Sequence[int], wordnet: WordNet) -> tuple[int, ...]:
    """The phrase's senses that are near kinds of one of the `general` senses."""
    above = set(wordnet.sense_synsets[list(general)].tolist())
    nouns = (sense for sense in phrase.senses if wordnet.sense_pos[sense] == "n")
    return tuple(s for s in nouns if above.intersection(wordnet.ancestors(wordnet.sense_synsets[s], _NEAR_STEPS)))


def _last_head(phrases: Sequence[Phrase], pos: str, wordnet: WordNet) -> int:
    """The last phrase before any preposition that is usual in this part of speech: "breast" in "duck breast raw"."""
    uses = [_use(phrase, wordnet) for phrase in phrases if not phrase.follows_preposition]
    possible = [place for place, use in enumerate(uses) if getattr(use, pos)]
    usual = [place for place in possible if pos == "a" or uses[place].a < 3 * uses[place].n]
    return (usual or possible or [len(uses) - 1])[-1]


def _action_head(phrases: Sequence[Phrase], wordnet: WordNet) -> int:
    """The phrase that names the action: a leading verb, or else the last before any preposition."""
    uses = [_use(phrase, wordnet) for phrase in phrases if not phrase.follows_preposition]
    last = max((place for place, use in enumerate(uses) if use.a < 1), default=len(uses) - 1)
    # A leading compound may only set the scene, as in "PoleVaultPlantPole".
    first = int(last > 1 and len(phrases[0].words) > 1 and not uses[0].v)
    if first == last or _is_participle(phrases[first]):
        return last
    return first if uses[first].v > uses[last].action or (uses[first].v and uses[last].action < _SELDOM) else last


def _leads(phrases: Sequence[Phrase], wordnet: WordNet) -> bool:
    """Whether the first phrase can be the verb. Not in "rock climbing"."""
    is_outdone = _is_gerund(phrases[-1], wordnet) and not _is_gerund(phrases[0], wordnet)
    return _use(phrases[0], wordnet).v > 0 and not is_outdone and not _is_participle(phrases[0])


def _verb_apart(phrases: tuple[Phrase, ...], wordnet: WordNet) -> tuple[Phrase, ...]:
    """Among actions, "milk cow" is no kind of cow."""
    first, *rest = phrases[0].words
    verb = entry((first,), wordnet)
    files = wordnet.lexfiles[wordnet.sense_synsets[list(phrases[0].senses)]] if rest else ()
    if rest and verb and _use(verb, wordnet).v and not np.isin(files, lexfiles.ACTIONS).any():
        return (verb, *read_words(rest, wordnet).phrases, *phrases[1:])
    return phrases


def _action_slot(label: int, phrases: Sequence[Phrase], place: int, grammar: Grammar, wordnet: WordNet) -> Slot:
    phrase = phrases[place]
    has_object = place + 1 < len(phrases) and not phrases[place + 1].follows_preposition
    if has_object and phrase.words[-1].lower() in _NEVER_PARTICLES and (verb := entry(phrase.words[:-1], wordnet)):
        # "eat at table" need not be the entry "eat at".
        senses = tuple(dict.fromkeys(phrase.senses + verb.senses))
        phrase, has_object = replace(phrase, senses=senses, as_written=phrase.as_written | verb.as_written), False
    senses = _first_available(phrase, ("v", "n"), wordnet)
    # "GolfSwing" and "Fencing" may name an action by a noun; "Run" and "PlayingGuitar" name it by a verb.
    may_be_noun = place + 1 == len(phrases) and (place > 0 or _is_named_activity(phrase, wordnet))
    if may_be_noun and not grammar.is_forced:
        either = _first_available(phrase, ("nv",), wordnet)
        senses = tuple(sense for sense in either if _may_be_action(wordnet.sense_synsets[sense], wordnet)) or senses
    return Slot(label, phrase, senses, takes_object=has_object)


def _may_be_action(synset: int, wordnet: WordNet) -> bool:
    """An act or event, or else a field's own term, such as a penalty in games."""
    file, fields = wordnet.lexfiles[synset], wordnet.related(";c").indptr
    return file in lexfiles.ACTIONS or (file not in lexfiles.TANGIBLE and fields[synset + 1] > fields[synset])


def _is_participle(phrase: Phrase) -> bool:
    """A participle describes what follows: "raised arm", but not "feed cow"."""
    word = phrase.words[0].lower()
    return word.endswith("ed") and not word.endswith("eed") and len(word) > 4


def _is_gerund(phrase: Phrase, wordnet: WordNet) -> bool:
    word = phrase.words[0].lower()
    return word.endswith("ing") and any(form != word for form in wordnet.base_forms(word, "v"))


def _is_named_activity(phrase: Phrase, wordnet: WordNet) -> bool:
    """Whether a phrase is an entry of its own beside its verb, as "fencing" is beside "fence"."""
    written = wordnet.sense_synsets[list(phrase.as_written)]
    return bool((wordnet.lexfiles[written] == lexfiles.ACT).any()) and "v" not in wordnet.pos[written]


def _use(phrase: Phrase, wordnet: WordNet) -> _Use:
    return _use_of(phrase.senses, wordnet)


@lru_cache(1 << 16)
def _use_of(senses: tuple[int, ...], wordnet: WordNet) -> _Use:
    shares = dict.fromkeys(("n", "v", "a", "r", "act"), 0.0)
    for sense in senses:
        use = (wordnet.sense_counts.item(sense) + 1 / (1 + wordnet.sense_ranks.item(sense))) ** 0.5
        shares[wordnet.sense_pos[sense]] += use
        if wordnet.lexfiles.item(wordnet.sense_synsets.item(sense)) == lexfiles.ACT:
            shares["act"] += use
    total = sum(shares[pos] for pos in "nvar")
    return _Use(shares["n"] / total, shares["v"] / total, shares["a"] / total, (shares["v"] + shares["act"]) / total)


def _first_available(phrase: Phrase, choices: Sequence[str], wordnet: WordNet) -> tuple[int, ...]:
    """The phrase's senses in the first of these parts of speech that has any, one for each synset."""
    by_synset: dict[int, int] = {}
    for allowed in (*choices, "nvar"):
        for sense in phrase.senses:
            if wordnet.sense_pos[sense] in allowed:
                by_synset.setdefault(wordnet.sense_synsets.item(sense), sense)
        if by_synset:
            break
    return tuple(by_synset.values())


def _agreed(senses: tuple[int, ...], synonyms: Sequence[Phrase], wordnet: WordNet) -> tuple[int, ...]:
    """The senses that the most synonyms share."""
    if not synonyms:
        return senses
    others = [set(wordnet.sense_synsets[list(phrase.senses)].tolist()) for phrase in synonyms]
    votes = [sum(int(wordnet.sense_synsets[sense]) in other for other in others) for sense in senses]
    return tuple(sense for sense, count in zip(senses, votes, strict=True) if count == max(votes))
