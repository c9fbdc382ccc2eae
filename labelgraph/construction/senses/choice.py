"""From names to WordNet senses."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from labelgraph.collector import collector_paused
from labelgraph.construction.senses.candidates import Grammar, Slot, list_grammar, slots_of
from labelgraph.construction.senses.disambiguation import weigh
from labelgraph.construction.senses.doubt import Verdicts
from labelgraph.construction.senses.evidence import Evidence
from labelgraph.construction.senses.names import Name, read_name
from labelgraph.construction.senses.phrases import Phrase
from labelgraph.construction.senses.table import Overrides, given_synsets
from labelgraph.errors import InputError, some
from labelgraph.files import PathLike
from labelgraph.graph.sense import Sense
from labelgraph.progress import log, track
from labelgraph.readers.taxonomies.labels import Labels, read_labels
from labelgraph.wordnet.database import WordNet, is_reference, open_wordnet, pos_code

_MOST_ALTERNATIVES = 4
_MOST_SYNSETS = 4
_GUESS_CONFIDENCE = 0.7
_FALSE_FRIEND_CONFIDENCE = 0.5

_Key = str | tuple[int, ...]
"""A label's name, or the synsets that it was given."""


@collector_paused()
def choose_senses(
    labels: Labels,
    *,
    senses: Overrides | None = None,
    pos: str | None = None,
    about: str | None = None,
    wordnet: PathLike | WordNet | None = None,
) -> list[Sense]:
    """One `Sense` for each label, chosen jointly. The order of the labels plays no part.

    Args:
        labels: Names, or a label file. A WordNet id, synset name or sense key is taken as given.
        senses: `{label: synsets}` or the path of a sense table. `"none"` leaves a label without a sense.
        pos: "noun", "verb" or "adjective", if not what the list suggests.
        about: A few words on the list's field, such as "chest radiology".
        wordnet: A folder or zip, if not the usual one.

    >>> [sense.synsets for sense in choose_senses(["crane", "heron", "stork", "Xqzt"])]
    [('crane.n.05',), ('heron.n.02',), ('stork.n.01',), ()]
    """
    database, vocabulary = open_wordnet(wordnet), read_labels(labels)
    given = given_synsets(vocabulary, senses, database)
    keys = [given.get(row, label) for row, label in enumerate(vocabulary.names)]
    distinct = sorted(set(keys), key=str)
    names, is_english = _read(distinct, database)
    grammar = list_grammar(names, pos_code(pos), database)
    chosen = dict(zip(distinct, _choose(names, grammar, about, database), strict=True))
    counts, trust = Counter(keys), 1 if is_english else _FALSE_FRIEND_CONFIDENCE
    return [
        sense_of(label, key, database)
        if isinstance(key, tuple)
        # Labels of one name probably differ in meaning, and nothing tells which is which.
        else _discounted(replace(chosen[key], label=label), trust / counts[key])
        for label, key in zip(vocabulary.names, keys, strict=True)
    ]


def sense_of(label: str, synsets: Sequence[int], wordnet: WordNet, **fields: Any) -> Sense:
    """The record for synsets that are certain, unless `fields` says otherwise."""
    if not synsets:
        return Sense(label, confidence=1.0)
    names, keys = tuple(wordnet.names[s] for s in synsets), tuple(map(wordnet.key, synsets))
    certain: dict[str, Any] = {"confidence": 1.0, "gloss": wordnet.definition(synsets[0])}
    return Sense(label, names, keys, **certain | fields)


def _read(keys: Sequence[_Key], wordnet: WordNet) -> tuple[list[Name], bool]:
    """Each label's reading, and whether the list is in English."""
    names = [_name(key, wordnet) for key in track(keys, "Reading names")]
    unknown = [place for place, name in enumerate(names) if name.is_unknown]
    if len(unknown) < 2 or len(unknown) <= len(names) / 2:
        return names, True
    log.warning(
        f"This list seems not to be in English: WordNet lacks {len(unknown):,} of its {len(names):,} names "
        f"({some(keys[place] for place in unknown)}), so no spelling is corrected. "
        "Give those labels synsets with --senses, or use --vectors or a --taxonomy."
    )
    return [_name(key, wordnet, corrects_spelling=False) for key in keys], False


def _name(key: _Key, wordnet: WordNet, corrects_spelling: bool = True) -> Name:
    """A label's reading. Given synsets take part too, as evidence for the other labels."""
    if isinstance(key, str):
        # A reference that is still text is one that WordNet lacks. Its spelling is no name to guess from.
        return Name(()) if is_reference(key) else read_name(key, wordnet, corrects_spelling)
    senses = map(wordnet.first_sense, key[:1])
    return Name(tuple(Phrase((wordnet.written(s),), (s,), frozenset([s])) for s in senses))


def _choose(names: Sequence[Name], grammar: Grammar, about: str | None, wordnet: WordNet) -> list[Sense]:
    field = [] if about is None else _field_slots(about, len(names), wordnet)
    slots = [slot for label, name in enumerate(names) for slot in slots_of(label, name, grammar, wordnet)]
    chosen = [Sense("")] * len(names)
    if not slots:
        return chosen
    evidence = Evidence(slots + field, grammar.pos, wordnet, about=len(names))
    verdicts = Verdicts(evidence, *weigh(evidence))
    places = defaultdict(list)
    for place, slot in enumerate(slots):
        if not slot.is_hint:
            places[slot.label].append(place)
    for label, (head, *modifiers) in places.items():
        sense = _sense(head, modifiers, evidence, verdicts)
        is_guess = names[label].is_partial or any(phrase.is_guess for phrase in names[label].phrases)
        chosen[label] = _discounted(sense, _GUESS_CONFIDENCE if is_guess else 1)
    return chosen


def _field_slots(about: str, label: int, wordnet: WordNet) -> list[Slot]:
    """The words on the list's field, read like one more label."""
    phrases = read_name(about.replace(",", " ").replace(";", " "), wordnet).phrases
    if not phrases:
        raise InputError(f"--about takes a few English words, and WordNet knows none of {about!r}.")
    return [replace(slot, is_head=False) for slot in slots_of(label, Name(phrases), Grammar("n"), wordnet)]


def _sense(head: int, modifiers: list[int], evidence: Evidence, verdicts: Verdicts) -> Sense:
    """The sense of one label, given the places of its slots."""
    best, *others = verdicts.ranking[evidence.starts[head] : evidence.starts[head + 1]].tolist()
    rows, confidence = [best, *verdicts.best[modifiers].tolist()], verdicts.confidence[head]
    scenes = [row for row in rows[1:] if evidence.is_scene[row]]
    if scenes and verdicts.lacking[head] > confidence:  # WordNet has no volleyball spike, but it has volleyball
        rows, others, confidence = scenes, [best, *others], verdicts.lacking[head]
    return sense_of(
        "",
        list(dict.fromkeys(evidence.synsets[rows].tolist()))[:_MOST_SYNSETS],
        evidence.wordnet,
        confidence=float(confidence),
        doubt=float(verdicts.doubt[head]),
        alternatives=tuple(evidence.wordnet.names[s] for s in evidence.synsets[others[:_MOST_ALTERNATIVES]]),
    )


def _discounted(sense: Sense, trust: float) -> Sense:
    """The sense, if there is only this chance that the name was read rightly."""
    if not sense.synsets:
        return sense
    return replace(sense, confidence=round(sense.confidence * trust, 2), doubt=round(1 - (1 - sense.risk) * trust, 2))
